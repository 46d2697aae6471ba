import pytest

from whydrift.report.wording import figure, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "not computed"), (0.0, "0"), (0.8, "0.800"), (-12.34, "−12.3"), (99.97, "100"), (52341.7, "52,342")]
    + [(7, "7"), (0.3 - 0.1 - 0.2, "0"), (1e15, "1.00e+15")],
)
def test_figures(value, text):
    assert figure(value) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1e-6, "<0.1%"), (0.002, "0.2%"), (0.41, "41%"), (0.9999, ">99%"), (1, "100%")]
)
def test_a_share_never_rounds_to_none_or_all(share, text):
    assert percent(share) == text
