"""python -m benchmarks.accuracy causes|other-models|over-time [--seeds 1 2 3]"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import causes, other_models, over_time

RATES = ["culprit", "top 3", "segment", "cause", "action", "highest PSI", "plain error model"]


def show_causes(rows):
    found = []
    for row in rows:
        found.append(row)
        if not all(row.get(name, True) for name in RATES[:5]):
            missed = [name for name in RATES[:5] if not row.get(name, True)]
            print(
                f"{row['seed']} {row['world']} {row['fault']} {row['planted']}, missed {missed}: {row['said']}",
                flush=True,
            )
    results = pd.DataFrame(found).set_index("fault")
    rates = results.reindex(columns=RATES).astype(float)
    print(rates.groupby("fault", sort=False).mean().round(2).to_string(na_rep=""))
    totals = [f"{name} {rate:.0%}" for name, rate in rates.mean().dropna().items()]
    totals += [f"{name} {results[name].sum()}" for name in ("false page", "retrain on bad data")]
    print(f"{len(results)} cases: {', '.join(totals)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["causes", "other-models", "over-time"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--only", nargs="+", default=(), help="kinds of fault, or for `other-models` of model too")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the logs and warehouses")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        if planted := {"causes": causes, "other-models": other_models}.get(arguments.benchmark):
            show_causes(row for seed in arguments.seeds for row in planted.run(folder, seed, arguments.only))
        else:
            rows = [row for seed in arguments.seeds for row in over_time.run(folder, seed)]
            print(pd.DataFrame(rows).set_index("seed").T.round(3).to_string())


if __name__ == "__main__":
    main()
