"""python -m benchmarks.accuracy causes|other-models|over-time|real-time|releases|retraining [--seeds 1 2 3]"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import causes, other_models, over_time, real_time, releases, retraining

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


def over_time_summary(rows):
    return rows.set_index("seed").T.round(3).to_string()


def real_time_summary(rows):
    total = rows.sum(numeric_only=True)
    shares = ", ".join(f"{name} {total[name] / total.faults:.0%}" for name in ("named", "new incident"))
    yearly = ", ".join(f"{365 * total[name] / total.days:.1f} {name}" for name in ("incidents", "false fixes"))
    return f"{rows.to_string()}\n{total.faults:.0f} faults: {shares}; a year as it happened: {yearly}"


def releases_summary(rows):
    return rows.groupby(["release", "labels"], sort=False)[["count", "paged"]].sum().unstack().to_string()


def retraining_summary(rows):
    by_log = rows.pivot_table(["gain", "retrains"], "log", "policy")
    return f"{by_log.round(3).to_string()}\n{by_log.sum().round(3).unstack().to_string()}"


SUMMARIES = {
    "over-time": (over_time, over_time_summary),
    "real-time": (real_time, real_time_summary),
    "releases": (releases, releases_summary),
    "retraining": (retraining, retraining_summary),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["causes", "other-models", *SUMMARIES])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--only", nargs="+", default=(), help="kinds of fault, or for `other-models` of model too")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the logs and warehouses")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        if planted := {"causes": causes, "other-models": other_models}.get(arguments.benchmark):
            show_causes(row for seed in arguments.seeds for row in planted.run(folder, seed, arguments.only))
        else:
            benchmark, summary = SUMMARIES[arguments.benchmark]
            print(summary(pd.DataFrame(row for seed in arguments.seeds for row in benchmark.run(folder, seed))))


if __name__ == "__main__":
    main()
