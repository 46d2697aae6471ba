"""What all tables share."""

from typing import Any

from sqlalchemy import BigInteger, Column, Date, Double, Index, MetaData, Table

from whydrift.warehouse.tables.text import AnyText, KeyText

metadata = MetaData(naming_convention={"pk": "pk_%(table_name)s", "ix": "ix_%(table_name)s_%(column_0_N_name)s"})


def key(name: str, kind: Any = KeyText) -> Column:
    return Column(name, kind, primary_key=True, autoincrement=False)


def columns(kind: Any, names: str) -> list[Column]:
    return [Column(name, kind) for name in names.split()]


def texts(names: str) -> list[Column]:
    return columns(AnyText, names)


def counts(names: str) -> list[Column]:
    return columns(BigInteger, names)


def figures(names: str) -> list[Column]:
    return columns(Double, names)


def daily(name: str, *parts: Column | Index, written_by: str | None = "analyses") -> Table:
    """A table keyed by model and day. Those written by `analyses` are replaced whenever the day is published."""
    return Table(name, metadata, key("model"), key("day", Date), *parts, info={"written_by": written_by})
