"""A day whose rows all weigh nothing."""

from whydrift.analyses.analysis import Day
from whydrift.base.findings import Finding, Results, Suspect
from whydrift.reference.fitted import Reference


def check_weights(reference: Reference, day: Day) -> Results:
    if not (name := reference.monitor.weight) or day.scan.total_weight:
        return Results()
    evidence = f"{name} is 0 in every row, so nothing could be measured"
    return Results(findings=[Finding("weightless", "data", "now", f"{evidence}.", (Suspect(name, evidence),))])
