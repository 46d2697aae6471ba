"""What to expect of a day's metrics: an estimate from its inputs alone, and the range of an ordinary day."""

from whydrift.analyses.estimate.daily import estimate_performance, usual_performance

__all__ = ["estimate_performance", "usual_performance"]
