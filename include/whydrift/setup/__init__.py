"""Help with writing a monitor file: a draft from a scored log, and a check against the data."""

from whydrift.setup.checking import Check, check_monitor
from whydrift.setup.drafting import draft_monitor

__all__ = ["Check", "check_monitor", "draft_monitor"]
