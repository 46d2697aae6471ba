"""The monitor file: what it may say, and how it is read. Imports no numeric library."""

from whydrift.monitor.loading import load_monitor, make_monitor, monitor_files
from whydrift.monitor.schema import ColumnSettings, Monitor, Mute
from whydrift.monitor.source import Source

__all__ = ["ColumnSettings", "Monitor", "Mute", "Source", "load_monitor", "make_monitor", "monitor_files"]
