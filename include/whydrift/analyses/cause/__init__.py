"""Did the model get worse, and why? docs/method.md walks through the steps."""

from whydrift.analyses.cause.diagnosis import diagnose

__all__ = ["diagnose"]
