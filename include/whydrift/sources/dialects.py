"""What a database's description of a column says about its type. PEP 249 leaves that to each driver."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from whydrift.sources.batches import TimeForm

_MYSQL = {7: "timestamptz", 12: "datetime", 10: "date", 16: "bit", 3: "int", 8: "int", 5: "double", 253: "char"}
# These drivers number their types. Most others name them.
_NUMBERED: dict[str, dict[int, str]] = {
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "postgresql": {
        1184: "timestamptz",
        1114: "timestamp",
        1082: "date",
        20: "int",
        23: "int",
        25: "text",
        1043: "text",
    },
    "snowflake": {0: "int", 1: "double", 2: "text", 3: "date", 6: "timestamptz", 7: "timestamptz", 8: "timestamp"},
}
_FORMS: dict[str, TimeForm] = {
    r"timestamptz|timestamp.* with time zone": "instant",
    r"datetime|timestamp(\(\d+\)|_\w+)?": "wall clock",
    r"date": "date",
    r"text|string|(var)?char(\(\d+\))?": "text",
    r"(u?big)?int(eger|64)?|long|double|float(64)?|(decimal|numeric)(\(.*\))?": "number",
}
_OWN_MEANINGS: dict[tuple[str, str], TimeForm] = {
    ("bigquery", "timestamp"): "instant",
    ("databricks", "timestamp"): "instant or wall clock",  # TIMESTAMP_NTZ is described in the same way
}


def type_name(dialect: str, code: Any) -> str:
    return _NUMBERED.get(dialect, {}).get(code, "") if isinstance(code, int) else str(code).lower()


def form_of_type(dialect: str, name: str) -> TimeForm | None:
    """None if the type does not show it, as in SQLite, whose columns have none."""
    general = next((form for pattern, form in _FORMS.items() if re.fullmatch(pattern, name)), None)
    return _OWN_MEANINGS.get((dialect, name), general)


def form_of_value(time: object) -> TimeForm | None:
    if isinstance(time, datetime):
        return "instant" if time.tzinfo else "wall clock"
    if isinstance(time, date):
        return "date"
    return "text" if isinstance(time, str) else "number" if isinstance(time, int | float | Decimal) else None
