"""Take any number of days through the stages, in runs of two weeks."""

import gc
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import groupby

from whydrift.analyses.analysis import Day
from whydrift.base.cores import serial_algebra, side_by_side
from whydrift.base.findings import Results
from whydrift.base.memory import release_unused
from whydrift.monitor.schema import ReferenceSettings
from whydrift.pipeline.catalog import analyse, components_needed
from whydrift.pipeline.publishing import write_days
from whydrift.pipeline.references import References
from whydrift.pipeline.stages import completed, pull
from whydrift.reference.fitted import Reference

DAYS_AT_ONCE = 14  # read in one pass and published in one transaction; each holds a sample in memory


@serial_algebra  # here as well as in `analyse`, since threadpoolctl ignores a limit that a worker thread sets
def process(
    references: References,
    days: Iterable[date],
    on_day: Callable[[date], None] = lambda day: None,
    fork: bool = False,
    *,
    replacing: bool = False,
    night: date | None = None,
) -> None:
    """Every stage for each of the days. They are analysed side by side: in threads, or with `fork` in processes.

    `replacing` and `night` are as for `write_days`.
    """
    unwritten: dict[date, Results] = {}
    deferred: date | None = None

    def write(upcoming: date | None = None) -> None:
        """Verdicts from the `upcoming` run on stand until its turn, or each run would judge every later one again."""
        nonlocal deferred
        if (ready := {day: unwritten.pop(day) for day in sorted(unwritten)}) or deferred:
            write_days(references, ready, replacing, night, deferred, upcoming)
            deferred = upcoming

    def run(reference: Reference, pulled: list[Day]) -> None:
        for day in pulled:
            references.provide(reference, components_needed(reference, day))
        pulled.reverse()  # a Sunday takes longest, and should not be left to finish by itself
        with side_by_side(partial(analyse, reference), pulled, fork) as analysed:
            write(pulled[-1].date)  # the run before, while the workers are busy
            for day, results in zip(pulled, analysed, strict=True):
                unwritten[day.date] = completed(reference, day, results)
                on_day(day.date)

    try:
        for number, (reference, together) in enumerate(_runs(references, sorted(days))):
            if number > 1:
                gc.collect()  # a timeline's caches are in cycles, so the samples of each run's verdicts would pile up
                release_unused()
            run(reference, pull(reference, together))
    finally:
        write()


def _runs(references: References, days: list[date]) -> Iterator[tuple[Reference, list[date]]]:
    """Days that are close together and share a reference. A run ends on a Sunday, which looks back over its week."""

    def run_of(day: date) -> tuple[ReferenceSettings, int]:
        return references.settings_on(day), ((day - days[0]).days + days[0].weekday()) // DAYS_AT_ONCE

    for _, run in groupby(days, run_of):
        together = list(run)
        yield references.reference_on(together[0]), together
