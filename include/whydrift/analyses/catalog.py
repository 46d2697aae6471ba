"""Every analysis of a night."""

from datetime import date
from typing import get_args

from whydrift.analyses import structure
from whydrift.analyses.cause import diagnose
from whydrift.analyses.drift import measure_drift
from whydrift.analyses.estimate import estimate_performance, usual_performance
from whydrift.analyses.performance import measure_performance
from whydrift.analyses.statistics import summarise
from whydrift.analyses.study import Analysis, Day, Stage, Study
from whydrift.cores import serial_algebra
from whydrift.findings import Results
from whydrift.tasks import Supervised

ANALYSES = (
    Analysis("psi", measure_drift),
    Analysis("summary_statistics", summarise),
    Analysis("performance", measure_performance),
    Analysis("performance", estimate_performance, Supervised),
    Analysis("performance", usual_performance, Supervised),
    Analysis("error_model", diagnose, days_needed=lambda study, day: study.pooled_days),
    *structure.ANALYSES,
)


def _for_task(study: Study) -> list[Analysis]:
    """In the order of the stages, so that the DAG, which runs them apart, gives the same results."""
    chosen = [analysis for analysis in ANALYSES if isinstance(study.task, analysis.tasks)]
    return sorted(chosen, key=lambda analysis: get_args(Stage).index(analysis.stage))


def days_needed(study: Study, day: date) -> int:
    """How many days, ending with this one, must be read to analyse it."""
    return max(analysis.days_needed(study, day) for analysis in _for_task(study))


@serial_algebra
def analyse(study: Study, day: Day, *stages: Stage) -> Results:
    """Run the named stages, or all of them."""
    if not day.scan.row_count:
        return Results()
    return Results.join(each.examine(study, day) for each in _for_task(study) if not stages or each.stage in stages)
