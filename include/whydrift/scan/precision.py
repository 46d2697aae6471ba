"""One number, stored at two precisions: as a float32, 1/3 reads as 0.3333333433 from Parquet and 0.33333334 from CSV.

So numbers that round to the same float32 count as one value.
"""

from collections.abc import Iterable

import numpy as np

_WHOLE_NUMBERS = 2**23  # from here on a float32 has no fraction, and rounding to one would merge true integers


def as_single(values: np.ndarray) -> np.ndarray:
    """The same for every spelling of a value."""
    with np.errstate(over="ignore"):
        return np.where(np.abs(values) < _WHOLE_NUMBERS, values.astype(np.float32), values)


def spellings(value: float) -> tuple[float, float]:
    """The lowest and the highest number that count as this value."""
    if not 0 < abs(value) < _WHOLE_NUMBERS:
        return value, value
    single = np.float32(value)
    below, above = (float(np.nextafter(single, np.float32(end))) for end in (-np.inf, np.inf))
    return (below + float(single)) / 2, (float(single) + above) / 2


def is_any_of(values: np.ndarray, wanted: Iterable[float]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for lowest, highest in map(spellings, wanted):
        found |= (lowest <= values) & (values <= highest)
    return found


def number_text(value: float) -> str:
    """Short, but with every digit of a whole number."""
    short = float(value) + 0.0  # + 0.0 turns -0.0 into 0.0
    if abs(short) < _WHOLE_NUMBERS and float(single := np.float32(short)) == short:
        short = float(str(single))
    return f"{short:.0f}" if short.is_integer() and abs(short) < 1e16 else f"{short:.10g}"
