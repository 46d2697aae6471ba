"""Settings for running a monitor in production."""

from whydrift.monitor.section import Section


class OperationSettings(Section):
    """Top-level keys of the monitor file that shape no result."""
