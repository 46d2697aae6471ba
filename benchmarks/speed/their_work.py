"""The peers' side, run in each peer's own environment: `python -m benchmarks.speed.their_work PEER WORK FOLDER`.

NannyML and deepchecks compute drift for every feature and the score, summary statistics and performance, on all rows.
Categories are given in the type that the peer is fastest with, and converting them is not timed.
"""

import pickle
import re
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.clock import report_best


def features(frame: pd.DataFrame, prefix: str) -> list[str]:
    return [name for name in frame if re.fullmatch(prefix + r"\d+", name)]


def load(*paths: Path) -> pd.DataFrame:
    frame = pd.concat([pd.read_parquet(path) for path in paths], ignore_index=True)
    frame["predicted"] = (frame["score"] >= 0.5).astype(int)
    return frame.astype(dict.fromkeys(features(frame, "c"), "category"))


class NannyML:
    def __init__(self, reference: pd.DataFrame, day_rows: int) -> None:
        import nannyml

        numeric, categorical = [*features(reference, "x"), "score"], features(reference, "c")
        outputs = {"y_pred_proba": "score", "y_pred": "predicted", "y_true": "label"}
        calculators = [
            partial(nannyml.UnivariateDriftCalculator, numeric + categorical, treat_as_categorical=categorical),
            partial(nannyml.SummaryStatsAvgCalculator, numeric),
            partial(nannyml.SummaryStatsStdCalculator, numeric),
            partial(nannyml.MissingValuesCalculator, numeric + categorical),
            partial(
                nannyml.PerformanceCalculator,
                ["roc_auc", "accuracy", "precision", "recall", "f1"],
                problem_type="classification_binary",
                **outputs,
            ),
        ]
        chunk_rows = max(day_rows, len(reference) // 14)
        self.calculators = [make(chunk_size=chunk_rows).fit(reference) for make in calculators]

    def measure(self, day: pd.DataFrame) -> None:
        for calculator in self.calculators:
            calculator.calculate(day)


class Deepchecks:
    def __init__(self, reference: pd.DataFrame, day_rows: int) -> None:
        self.reference = reference

    @staticmethod
    def dataset(frame: pd.DataFrame) -> object:
        from deepchecks.tabular import Dataset

        return Dataset(frame, label="label", features=features(frame, "[xc]"), cat_features=features(frame, "c"))

    @staticmethod
    def outputs(frame: pd.DataFrame, role: str) -> dict[str, object]:
        scores = pd.concat([1 - frame["score"], frame["score"]], axis=1).to_numpy()
        return {f"y_proba_{role}": scores, f"y_pred_{role}": frame["predicted"].to_numpy()}

    def measure(self, day: pd.DataFrame) -> None:
        from deepchecks.tabular import checks

        both = self.dataset(self.reference), self.dataset(day)
        outputs = self.outputs(self.reference, "train") | self.outputs(day, "test")
        checks.FeatureDrift(n_samples=10**9).run(*both, with_display=False)
        checks.PredictionDrift(n_samples=10**9).run(*both, with_display=False, **outputs)
        day[features(day, "x")].agg(["mean", "std", "count"])
        performance = checks.SingleDatasetPerformance(["roc_auc", "accuracy", "precision", "recall", "f1"], 10**9)
        performance.run(both[1], with_display=False, **self.outputs(day, "train"))


def evidently(kind: str, folder: Path) -> None:
    """The drift of one embedding or text, by the default method, which trains a classifier to tell the two apart."""
    from evidently import DataDefinition, Dataset, Report, metrics

    frames = [pd.read_parquet(folder / name, columns=[kind]) for name in ("days", "reference")]
    if kind == "text":
        definition, metric = DataDefinition(text_columns=[kind]), metrics.ValueDrift(column=kind)
    else:
        frames = [pd.DataFrame(np.stack(frame[kind])).add_prefix("e") for frame in frames]
        definition = DataDefinition(embeddings={kind: list(frames[0])})
        metric = metrics.EmbeddingsDrift(embeddings_name=kind)
    report_best(lambda: Report([metric]).run(*(Dataset.from_pandas(frame, definition) for frame in frames)), 2)


def main(peer: str, work: str, folder: Path) -> None:
    if peer == "evidently":
        evidently(work, folder)
        return
    paths, stored = sorted((folder / "days").iterdir()), folder / f"{peer}.pickle"
    if work == "night":  # timed from outside, as a whole process
        pickle.loads(stored.read_bytes()).measure(load(*paths))
        return
    days = [load(path) for path in paths]
    kind = {"nannyml": NannyML, "deepchecks": Deepchecks}[peer]
    fitted = kind(load(*sorted((folder / "reference").iterdir())), len(days[0]))
    if work == "fit":
        stored.write_bytes(pickle.dumps(fitted))
        return
    import_module("deepchecks.tabular.checks" if kind is Deepchecks else peer)  # so that it is not timed
    if kind is NannyML and len(days) > 1:
        days = [pd.concat(days, ignore_index=True)]  # it splits them into days itself, which is faster
    report_best(lambda: [getattr(fitted, work)(day) for day in days], 3 if sum(map(len, days)) < 10_000 else 2)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
