"""Read times, however they are stored, as the wall clock of the monitor's time zone."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor
from whydrift.sources.values import Typed, matches, only, to_numbers, to_text

WALL_CLOCK = pa.timestamp("us")
EPOCH_SECONDS = (10**8, 10**10)  # 1973 to 2286: in that span the size of a number shows its unit
TICKS_A_SECOND = (1, 10**3, 10**6, 10**9)
_INSTANT = pa.timestamp("us", "UTC")

_ZONED = r"(?i)\d:?\d\d(\.\d+)?\s*([ap]m\s*)?(z|utc|gmt|[+-]\d\d(:?\d\d)?)$"
_CLOCK = r"\d:\d\d|\dT\d{4}"
_YEAR_FIRST = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?(\D|$)|\d{8}T\d)"
_YEAR_LAST = r"^(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?:\d{4}|\d\d)(?:\D|$)"
_DOTTED = r"^\d\d?\. ?\d\d?\. ?(\d{4}|\d\d)(\D|$)"  # day first, wherever it is used
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED_MONTH = rf"(?i)^([a-z]+,? )?(\d\d?[a-z]*[ -]?{_MONTH}[ ,-]*\d\d|{_MONTH} \d\d?[a-z]*,? \d{{4}})"


class AmbiguousDate(WhydriftError):
    """A date whose day and month could be either way round."""


@dataclass(frozen=True)
class Clock:
    column: str
    timezone: str
    format: str | None = None
    day_first: bool | None = None  # for dates such as 01/09/2018
    stored_zone: str | None = None  # of times that are stored without one, if it is not `timezone`

    @classmethod
    def of(cls, monitor: Monitor, column: str) -> "Clock":
        return cls(column, monitor.timezone, monitor.timestamp_format, stored_zone=monitor.timestamp_timezone)

    def read(self, stored: pa.Array) -> pa.Array:
        """Times with no zone. Those that cannot be read are null."""
        kind = stored.type
        if pa.types.is_timestamp(kind) and not kind.tz and self.stored_zone:
            return self.read(pc.assume_timezone(stored, self.stored_zone, ambiguous="earliest", nonexistent="latest"))
        if pa.types.is_timestamp(kind) and kind.tz:
            instants = stored.cast(pa.timestamp("us", self.timezone), safe=False)
            return instants.cast(WALL_CLOCK) if self.timezone == "UTC" else pc.local_timestamp(instants)
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return stored.cast(WALL_CLOCK, safe=False)
        if not self.format and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return self._from_numbers(to_numbers(stored).values.to_numpy())
        text = to_text(stored)
        for iso in () if self.format else (WALL_CLOCK, _INSTANT):
            try:
                text[:64].cast(iso)  # a failing cast is slow, so find out on a few
                return self.read(text.cast(iso))
            except pa.ArrowInvalid:
                continue
        encoded = text.dictionary_encode()
        return self._from_text(pc.utf8_trim_whitespace(encoded.dictionary)).take(encoded.indices)

    def with_dates(self, stored: pa.Array, typed: Typed) -> Typed:
        """A numeric feature, with the dates that a spreadsheet respelt. `format` gives the order of 01/09/2018."""
        if typed.unreadable is None or not typed.unreadable.any():
            return typed
        encoded = only(to_text(stored), typed.unreadable).dictionary_encode()
        text = pc.utf8_trim_whitespace(encoded.dictionary)
        dated = matches(text, "|".join(f"(?:{form})" for form in (_YEAR_FIRST, _YEAR_LAST, _DOTTED, _NAMED_MONTH)))
        order = re.search(r"^%([dm])\W%[dm]", self.format or "")
        if not order:
            dated &= ~date_orders(text)[2]
        if not dated.any():
            return typed
        clock = replace(
            self, timezone="UTC", stored_zone=None, format=None, day_first=order[1] == "d" if order else None
        )
        days = to_numbers(clock._from_text(only(text, dated)).take(encoded.indices)).values.to_numpy()
        return Typed(pa.array(np.where(typed.unreadable, days, typed.values)), typed.unreadable & np.isnan(days))

    def _from_numbers(self, numbers: np.ndarray) -> pa.Array:
        """Time since 1970 in the unit that its size implies, 20240131, or a spreadsheet's count of days."""
        least, most = EPOCH_SECONDS
        fits = [(numbers >= float(least * ticks)) & (numbers < float(most * ticks)) for ticks in TICKS_A_SECOND]
        to_microseconds = np.select(fits, [1e6 / ticks for ticks in TICKS_A_SECOND], np.nan)
        times = self.read(_ticks(numbers * to_microseconds, ~np.isnan(to_microseconds)).cast(_INSTANT))
        if (serial := (numbers >= 20_000) & (numbers < 80_000)).any():
            written = _ticks(np.round((numbers - 25_569) * 86_400) * 1e6, serial).cast(WALL_CLOCK)
            times = pc.coalesce(times, self.read(written))
        if (compact := (numbers >= 19000101) & (numbers < 3e7)).any():
            dates = replace(self, stored_zone=None)._parse(to_text(pa.array(numbers)), compact, format="%Y%m%d")
            times = pc.coalesce(times, dates)
        return times

    def _from_text(self, text: pa.Array) -> pa.Array:
        times = pa.nulls(len(text), WALL_CLOCK)
        if self.format:
            times = self._parse(text, np.ones(len(text), bool), format=self.format)
            text = pc.if_else(times.is_null(), text, pa.scalar(None, pa.string()))
        times = pc.coalesce(times, self._parse(text, matches(text, _YEAR_FIRST), format="ISO8601"))
        numbers = only(text, matches(text, r"^\d+(\.\d*)?([eE]\+?\d+)?$"))
        times = pc.coalesce(times, self._from_numbers(to_numbers(numbers).values.to_numpy()))
        text = pc.if_else(times.is_null(), text, pa.scalar(None, pa.string()))
        day_first, month_first, either = date_orders(text)
        if either.any() and self.day_first is None and not self.format:
            raise AmbiguousDate(
                f"{self.column} holds {text.filter(either)[0].as_py()!r}, which is ambiguous: the day or the month may "
                "come first. Set timestamp_format in the monitor file, such as '%d/%m/%Y %H:%M' or '%m-%d-%Y'."
            )
        if self.day_first is not None:
            day_first, month_first = (
                (day_first | either, month_first) if self.day_first else (day_first, month_first | either)
            )
        day_first |= matches(text, _DOTTED)
        month_first |= matches(text, _NAMED_MONTH) | matches(text, _YEAR_FIRST)
        return pc.coalesce(
            times,
            self._parse(text, day_first, format="mixed", dayfirst=True),
            self._parse(text, month_first, format="mixed"),
        )

    def _parse(self, text: pa.Array, chosen: np.ndarray, **options: Any) -> pa.Array:
        times = pa.nulls(len(text), WALL_CLOCK)
        zoned = matches(text, _ZONED) & matches(text, _CLOCK)
        # pandas reads times with a zone and times without one, but not in the same call.
        for rows, kind in ((chosen & zoned, _INSTANT), (chosen & ~zoned, WALL_CLOCK)):
            if rows.any():
                import pandas as pd

                parsed = pd.to_datetime(only(text, rows).to_pandas(), errors="coerce", utc=True, **options)
                times = pc.coalesce(times, self.read(pa.array(parsed).cast(kind, safe=False)))
        return times


def date_orders(text: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of dates such as 13/01/2024: those that must be day first, those that must be month first, and the rest."""
    parts = pc.extract_regex(text, _YEAR_LAST).flatten()
    first, second = (part.cast(pa.float64()).to_numpy(zero_copy_only=False) for part in parts)
    return (first > 12) & (second <= 12), (second > 12) & (first <= 12), (first <= 12) & (second <= 12)


def _ticks(microseconds: np.ndarray, valid: np.ndarray) -> pa.Array:
    return pa.array(np.where(valid, microseconds, 0).round().astype(np.int64), mask=~valid)
