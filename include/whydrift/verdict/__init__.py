"""From the findings of a day and of the days before it to a cause, an action and a sentence. No I/O."""

from whydrift.verdict.incidents import Incident, incidents_of
from whydrift.verdict.judging import judge
from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence, Verdict

__all__ = ["LOOK_BACK_DAYS", "Evidence", "Incident", "Verdict", "incidents_of", "judge"]
