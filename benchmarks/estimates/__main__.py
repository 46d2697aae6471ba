"""Both tools read the same log, in which only the reference has labels. scikit-learn gives the truth."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from sklearn.metrics import roc_auc_score

import whydrift
from benchmarks.estimates import logs
from benchmarks.peers import QUIET, peer_python

FIRST_LIVE_DAY = logs.DAYS[logs.REFERENCE_DAYS]
MONITOR = {
    "name": "employment",
    "task": "binary",
    "source": {"path": "log.parquet"},
    "timestamp": "day",
    "prediction": "score",
    "target": "employed",
    "features": {"numeric": logs.NUMERIC, "categorical": logs.CATEGORICAL},
    "reference": {"start": logs.DAYS[0].date(), "end": logs.DAYS[logs.REFERENCE_DAYS - 1].date()},
}
TARGETS = {"as shipped": 1.0, "reshuffled": 1.0, "leaning": 0.5}  # the most that our error may be, over CBPE's


def nannyml(*arguments: str | Path) -> None:
    script = Path(__file__).with_name("nannyml_side.py")
    subprocess.run([peer_python("nannyml"), "-W", "ignore", script, *arguments], env=os.environ | QUIET, check=True)


def errors(log: pd.DataFrame, folder: Path) -> dict[str, float]:
    """Mean absolute errors over the live days, and the share of them that our interval covers."""
    folder.mkdir()
    live, warehouse = log["day"] >= FIRST_LIVE_DAY, f"sqlite:///{folder}/warehouse.db"
    log.assign(employed=log["employed"].mask(live)).to_parquet(folder / "log.parquet")
    (folder / "monitor.yaml").write_text(yaml.safe_dump(MONITOR))
    whydrift.backfill(folder / "monitor.yaml", FIRST_LIVE_DAY, logs.DAYS[-1], warehouse=warehouse)
    ours = pd.read_sql("SELECT * FROM performance WHERE segment = 'all' AND metric = 'auc' ORDER BY day", warehouse)
    nannyml("cbpe", folder)
    truth = pd.Series([roc_auc_score(day["employed"], day["score"]) for _, day in log[live].groupby("day")])
    estimates = {
        "whydrift": ours["estimate"],
        "CBPE": json.loads((folder / "cbpe.json").read_text()),
        "no change": ours["reference_value"],
    }
    covered = truth.between(ours["estimate_lower"], ours["estimate_upper"]).mean()
    return {name: (truth - each).abs().mean(skipna=False) for name, each in estimates.items()} | {"covered": covered}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.estimates", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        nannyml("census", folder / "census.parquet")
        sketch = pd.read_parquet(folder / "census.parquet")
        runs = {("as shipped", ""): errors(logs.as_shipped(sketch), folder / "shipped")}
        for name, make in (("reshuffled", logs.reshuffled), ("leaning", logs.leaning)):
            runs |= {(name, str(seed)): errors(make(sketch, seed), folder / f"{name}{seed}") for seed in seeds}
    by_run = pd.DataFrame(runs).T.rename_axis(["days", "seed"])
    means = by_run.groupby("days", sort=False).mean(skipna=False).eval("ratio = whydrift / CBPE")
    means["target"] = pd.Series(TARGETS)
    means["result"] = (means["ratio"] <= means["target"]).map({True: "met", False: "missed"})
    print(by_run.to_string(float_format="%.5f"), means.to_string(float_format="%.5f"), sep="\n\n")


if __name__ == "__main__":
    main()
