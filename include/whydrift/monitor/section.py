"""What all sections of a monitor file have in common."""

import re
from collections.abc import Iterable
from datetime import date
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def suggestion(word: str, known: Iterable[str]) -> str:
    """The fix for a word that is not one of the known ones."""
    choices = list(known)
    if close := get_close_matches(word[:100], choices, n=1):
        return f"did you mean `{close[0]}`?"
    return f"use one of {', '.join(choices[:40])}{', ...' if len(choices) > 40 else ''}"


def plain_key(key: object) -> str:
    """`Wait-Days` and `wait days` are both `wait_days`."""
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


class Section(BaseModel):
    # A misspelt key must be an error, and a column or a class may be named with digits alone.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,  # or each section's validator is built once for itself, and again inside the monitor's
    )

    @model_validator(mode="before")
    @classmethod
    def _as_people_type(cls, given: Any) -> Any:
        """Keys in any letter case. A key with no value is as good as absent."""
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        values = {}
        for key, value in given.items():
            if (name := plain_key(key)) not in known:
                raise ValueError(f"`{str(key)[:60]}` is not a key here; {suggestion(name, known)}")
            if name in values:
                raise ValueError(f"`{name}` is given twice; remove one")
            values[name] = value
        return {name: value for name, value in values.items() if value is not None}


def as_list(value: Any) -> Any:
    """One item may stand for a list of one."""
    return [value] if isinstance(value, str | int | float | dict) else value


def _day(value: Any) -> date:
    try:
        parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ]00:00(:00)?)?", str(value).strip())
        day = date(*map(int, parts.groups()[:3])) if parts else None
    except ValueError:
        day = None
    if not day or not 1900 <= day.year < 2200:
        raise ValueError(f"{str(value)[:40]!r} is not a day; write year-month-day, such as 2024-01-31")
    return day


def _increasing(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if any(later <= earlier for earlier, later in pairwise(numbers)):
        raise ValueError("each number must be greater than the one before")
    return numbers


IsoDate = Annotated[date, BeforeValidator(_day)]
Name = Annotated[
    str, Field(min_length=1, max_length=500), BeforeValidator(lambda name: str(name) if type(name) is bool else name)
]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Increasing = AfterValidator(_increasing)
