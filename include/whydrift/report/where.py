"""A suspect segment as standard SQL."""

import json

from sqlalchemy import ColumnElement, and_, column, or_

from whydrift.base.findings import Row


def where_clause(conditions: str | None) -> str | None:
    """Of the JSON in `suspect_segments.conditions`. Names and values are quoted, so they stay names and values.

    There is none where the user's rows lack a column, such as the topic of a text.
    """
    parts = json.loads(conditions or "[]")
    if not parts or any("derived_from" in each for each in parts):
        return None
    whole = and_(*map(_condition, parts))
    return f"WHERE {whole.compile(compile_kwargs={'literal_binds': True})}"


def _condition(condition: Row) -> ColumnElement[bool]:
    name: ColumnElement = column(condition["column"])
    match condition["op"], condition.get("value", []):
        case "<=", value:
            return name <= value
        case ">", value:
            return name > value
        case "in", values:
            return name.in_(values) if len(values) > 1 else name == values[0]
        case "not in", values:  # which a null meets here, but not in SQL
            return or_(name.not_in(values) if len(values) > 1 else name.op("<>")(values[0]), name.is_(None))
        case op, _:
            return {"is null": name.is_(None), "is not null": name.is_not(None)}[op]
