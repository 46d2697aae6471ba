"""What results may say of the values in users' rows."""

import re

from whydrift.base.phrases import quoted

FEWEST_HOLDERS = 10  # a value is named only when this many rows hold it; with fewer it may point to a person
_LONGEST_SHAPE, _LONGEST_VALUE = 32, 80


def shape(value: str) -> str:
    """The form of a text without its content: `a` for a word and `9` for a digit, so a.a@a.a or 99/99/9999.

    A shape is its own shape.
    """
    masked = re.sub(r"[^\d\s!-/:-@\[-`{-~$€£¥…]+", "a", value)
    masked = re.sub(r"\s+", " ", re.sub(r"\d", "9", masked))
    return masked if len(masked) <= _LONGEST_SHAPE else f"{masked[: _LONGEST_SHAPE - 1]}…"


def shown(value: str, holders: int) -> str:
    return value[:_LONGEST_VALUE] if holders >= FEWEST_HOLDERS else shape(value)


def such_as(example: str | None) -> str:
    """The end of a sentence about a `DataProblem`, whose example is mostly a shape."""
    return f", {'shaped like' if shape(example) == example else 'such as'} {quoted(example)}" if example else ""
