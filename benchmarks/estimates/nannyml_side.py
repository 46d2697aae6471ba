"""Run by NannyML's own Python, as `nannyml_side.py census FILE` or `nannyml_side.py cbpe FOLDER...`."""

import sys
from pathlib import Path

import nannyml
import pandas as pd


def sketch(file: str) -> None:
    reference, analysis, labels = nannyml.load_us_census_ma_employment_data()
    pd.concat([reference, analysis.merge(labels, on="id")], ignore_index=True).to_parquet(file)


def cbpe(*folders: str) -> None:
    """With its default settings, and a chunk for each day."""
    for folder in map(Path, folders):
        log = pd.read_parquet(folder / "log.parquet").eval("guess = 1 * (score >= 0.5)")
        labelled = log["employed"].notna()
        estimator = nannyml.CBPE(
            problem_type="classification_binary",
            metrics=["roc_auc"],
            y_pred_proba="score",
            y_pred="guess",
            y_true="employed",
            timestamp_column_name="day",
            chunk_period="D",
        )
        estimator.fit(log[labelled].astype({"employed": int}))
        result = estimator.estimate(log[~labelled].drop(columns="employed"))
        result.filter(period="analysis").to_df()["roc_auc", "value"].to_json(folder / "cbpe.json", orient="values")


if __name__ == "__main__":
    {"census": sketch, "cbpe": cbpe}[sys.argv[1]](*sys.argv[2:])
