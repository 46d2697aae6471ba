from whydrift.report.classes import confusion
from whydrift.report.history import History


def panel_of(names, grown):
    cells = [
        {"actual": actual, "predicted": predicted, "row_count": 5, "reference_share": 0.01}
        | {"share": 0.2 if (actual, predicted) == grown else 0.01}
        for actual in names
        for predicted in names
    ]
    return next(confusion(History.of_comparison({"confusion": cells}))).data


def test_a_row_is_an_actual_class_and_a_column_a_predicted_one():
    shown = panel_of("ab", ("a", "b"))
    assert (shown["titles"][2], shown["rows"][0]) == (">Predicted b", ["a", "1.0% → 1.0%", "1.0% → 20%"])


def test_of_many_classes_the_mistake_that_grew_most_comes_first():
    assert panel_of("abcdefg", ("f", "c"))["rows"][0] == ["f", "c", "1.0% → 20%"]
