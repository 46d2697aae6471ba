"""Rules that a numeric column has always kept, and breaks today."""

import numpy as np
import pyarrow as pa

from whydrift.base.phrases import figure, percent
from whydrift.base.rows import is_categorical, numbers
from whydrift.reference.design import days_of
from whydrift.reference.quality import Defect

ALWAYS, MANY = 0.002, 0.1  # the shares of rows that may break a rule before, and that must today
CALENDAR = 60  # a month, a week or a day of the month stays below this
FEWEST_DAYS = 14  # that show the range of a column with one value a day


def broken_rule(name: str, before: pa.Table, today: pa.Table, is_daily: bool | None) -> Defect | None:
    """A column that hardly varied, as rain in a dry month, has shown no rule."""
    defect = _breach(name, before, today, is_daily)
    varied = defect and before[name].value_counts().field("counts").to_numpy().max() <= (1 - MANY / 5) * len(before)
    return defect if varied else None


def _breach(name: str, before: pa.Table, today: pa.Table, is_daily: bool | None) -> Defect | None:
    if (
        is_daily
        and _share_unlike_their_day(name, before) <= ALWAYS
        and (share := _share_unlike_their_day(name, today)) >= MANY
    ):
        return Defect(
            "link",
            f"{name} used to have one value a day, and now differs from it in {percent(share)} of rows",
            share,
            True,
        )
    if is_categorical(today, name):
        return None
    old, new = (values[np.isfinite(values)] for values in (numbers(before, name), numbers(today, name)))
    if not (len(old) and len(new)):
        return None
    fractions = (old != np.rint(old)).mean()
    if fractions <= ALWAYS and (share := float((new != np.rint(new)).mean())) >= MANY:
        return Defect(
            "range", f"{name} used to be a whole number, and has a fraction in {percent(share)} of rows", share, True
        )
    has_floor = old.min() >= 0 and ((old == 0).mean() > MANY / 5 or not fractions)
    if has_floor and (share := float((new < 0).mean())) >= MANY:
        return Defect("range", f"{name} used never to be below 0, and is in {percent(share)} of rows", share, True)
    is_daily = is_daily and len(np.unique(days_of(before))) >= FEWEST_DAYS
    if is_daily and old.min() > 0 and not fractions and (share := float((new == 0).mean())) >= MANY:
        return Defect("stuck", f"{name} is 0 in {percent(share)} of rows, and never used to be", share, True)
    if is_daily and np.median(new) > max(20 * old.max(), CALENDAR) > 0:
        return Defect(
            "range",
            f"{name} is about {figure(float(np.median(new)))}, and used to be at most {figure(old.max())}",
            1,
            True,
        )
    return None


def has_one_value_a_day(name: str, rows: pa.Table) -> bool:
    """As the month has. A column that is merely 0 in most rows varies within a day when it varies at all."""
    return _share_unlike_their_day(name, rows) <= ALWAYS / 10


def _share_unlike_their_day(name: str, rows: pa.Table) -> float:
    """Of the rows that do not hold their day's commonest value."""
    counts = (
        pa.table({"day": days_of(rows), "value": rows[name]}).group_by(["day", "value"]).aggregate([([], "count_all")])
    )
    commonest = counts.group_by("day").aggregate([("count_all", "max")])
    return 1 - numbers(commonest, "count_all_max").sum() / len(rows)
