"""Time whydrift beside its peers, and print the tables of docs/speed.md.

The first run installs the peers and writes the logs, about 25 GB for all rows, into .benchmarks/.
"""

import argparse
from collections.abc import Callable

from benchmarks.speed import growth, headline, wide

Row = Callable[[], headline.Rows]
TABLES: dict[tuple[str, ...], list[Row]] = {
    ("Work", "whydrift", "Peers", "Faster by", "Target"): [
        headline.in_memory,
        headline.night,
        headline.root_cause,
        headline.backfill,
        headline.small_day,
    ],
    ("First night from", "1,000,000 rows", "10,000,000 rows", "Ratio", "Target"): [
        headline.large_parquet,
        headline.large_csv,
        headline.large_postgres,
    ],
    ("Ten times the", "Before", "After", "Ratio", "Target"): [
        growth.features,
        growth.segments,
        growth.history,
        growth.monitors,
        growth.reference,
        growth.large_backfill,
    ],
    ("Start-up", "Time", "Numeric libraries imported"): [growth.imports],
    ("Work", "1,000 rows", "200,000 rows"): [wide.sources, wide.tasks, wide.late_labels, wide.commands],
    ("Spark, local mode", "1,000,000 rows", "10,000,000 rows", "Each further million"): [wide.spark],
}


def name_of(row: Row) -> str:
    return row.__name__.replace("_", "-")


def main() -> None:
    names = [name_of(row) for rows in TABLES.values() for row in rows]
    groups = {"headline": [name for name in names[:8] if name != "small-day"], "all": names}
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
