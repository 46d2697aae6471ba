"""Time whydrift beside its peers, and print the tables of docs/speed.md.

The first run installs the peers and writes the logs, about 25 GB for all rows, into .benchmarks/.
"""

import argparse
from collections.abc import Callable

from benchmarks.speed import growth, headline, interfaces, limits, scheduled

Row = Callable[[], headline.Rows]
TABLES: dict[tuple[str, ...], list[Row]] = {
    ("Work", "whydrift", "Beside", "Ratio", "Target"): [
        headline.in_memory,
        headline.night,
        headline.backfill,
        headline.small_day,
        headline.embedding_drift,
        headline.text_drift,
        limits.monitors,
        limits.report,
        limits.csv_backfill,
        limits.postgres,
        limits.classes,
        limits.many_features,
        limits.wide_embedding,
        scheduled.scheduler,
    ],
    ("Ten times the", "Before", "After", "Ratio", "Target"): [
        growth.large_day,
        growth.features,
        growth.segments,
        growth.history,
        growth.long_wait,
        growth.rows,
    ],
    ("A night with", "The first", "Command", "Python", "DAG", "Peak memory", "Target"): [interfaces.interfaces],
}


def name_of(row: Row) -> str:
    return row.__name__.replace("_", "-")


def main() -> None:
    names = [name_of(row) for rows in TABLES.values() for row in rows]
    groups = {"headline": names[:4], "all": names}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", default=["headline"], help=f"headline (the default), all, {', '.join(names)}"
    )
    chosen = {name for given in parser.parse_args().rows for name in groups.get(given, [given])}
    if unknown := chosen - set(names):
        parser.error(f"there is no row {', '.join(sorted(unknown))}; --help lists them")
    for header, rows in TABLES.items():
        if wanted := [row for row in rows if name_of(row) in chosen]:
            print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
            for cells in (cells for row in wanted for cells in row()):
                print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
