"""Whether rows and labels arrive as they usually do. It works on a few counts for each day, and does no I/O."""

from whydrift.feed.checking import FeedCheck, check_feed
from whydrift.feed.intake import FeedBaseline, Intake

__all__ = ["FeedBaseline", "FeedCheck", "Intake", "check_feed"]
