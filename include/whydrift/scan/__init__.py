"""One pass over the rows: a tally that merges with any other, and a bounded sample."""

from whydrift.scan.plan import Plan
from whydrift.scan.reference import ReferenceScan, day_sample_size, fit_reference
from whydrift.scan.sample import KEY, Sample
from whydrift.scan.scanning import Scan, merge_scans, scan_rows

__all__ = [
    "KEY",
    "Plan",
    "ReferenceScan",
    "Sample",
    "Scan",
    "day_sample_size",
    "fit_reference",
    "merge_scans",
    "scan_rows",
]
