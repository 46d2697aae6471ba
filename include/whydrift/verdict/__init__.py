"""From a day's evidence and the days before it to problems, incidents, a cause, an action and a sentence. No I/O."""

from whydrift.verdict.records import LOOK_BACK_DAYS, Evidence, Incident, Verdict

__all__ = ["LOOK_BACK_DAYS", "Evidence", "Incident", "Verdict"]
