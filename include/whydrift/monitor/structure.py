"""Settings for feature importance and for the unsupervised tasks."""

from whydrift.monitor.section import Section


class StructureSettings(Section):
    """Top-level keys of the monitor file that shape what is learnt from the reference."""
