"""One number, stored at two precisions: the float32 0.1 reads as 0.10000000149 from Parquet and as 0.1 from CSV."""

from collections.abc import Iterable

import numpy as np

_WHOLE_NUMBERS = 2**23  # from here on a float32 has no fraction, and its text would round a true integer


def _spellings(value: float) -> tuple[float, float]:
    """As a float32's shortest text, and as that float32 widened. Any other number has only itself."""
    if abs(value) < _WHOLE_NUMBERS:
        single = np.float32(value)
        if value in (both := (float(str(single)), float(single))):
            return both
    return value, value


def lowest_spelling(value: float) -> float:
    return min(_spellings(value))


def highest_spelling(value: float) -> float:
    return max(_spellings(value))


def is_any_of(values: np.ndarray, wanted: Iterable[float]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for spelling in {spelling for value in wanted for spelling in _spellings(value)}:
        found |= values == spelling
    return found


def number_text(value: float) -> str:
    """Short, but with every digit of a whole number."""
    short = _spellings(float(value))[0] + 0.0  # + 0.0 turns -0.0 into 0.0
    return f"{short:.0f}" if short.is_integer() and abs(short) < 1e16 else f"{short:.10g}"
