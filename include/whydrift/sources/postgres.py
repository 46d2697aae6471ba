"""Read a PostgreSQL query through COPY, so that its values reach Arrow without becoming Python objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv as csv
import sqlalchemy as sa

from whydrift.errors import WhydriftError

_OLDEST_SERVER = (13,)  # the first with trim_scale
_TYPES = {
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us"),
    **dict.fromkeys(("int2", "int4", "int8"), pa.int64()),
    **dict.fromkeys(("float4", "float8"), pa.float64()),
    **dict.fromkeys(("text", "varchar", "bpchar", "uuid", "numeric"), pa.string()),
}
_LINES = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)  # an empty line is one null


@dataclass(frozen=True)
class Copy:
    connection: sa.Connection
    types: dict[str, str]  # PostgreSQL's name for the type of each wanted column

    @classmethod
    def of(cls, connection: sa.Connection, type_codes: Mapping[str, Any]) -> "Copy | None":
        """None for another database, and for a type such as JSON, whose text is not that of its Python value."""
        dialect = connection.dialect
        if (dialect.name, dialect.driver) != ("postgresql", "psycopg"):
            return None
        known = connection.connection.adapters.types
        types = {name: _name(known.get(code), code) for name, code in type_codes.items()}
        fits = types and set(types.values()) <= _TYPES.keys() and (dialect.server_version_info or ()) >= _OLDEST_SERVER
        return cls(connection, types) if fits else None

    def tables(self, query: sa.Select, rows_at_once: int) -> Iterator[pa.Table]:
        """`query` selects the wanted columns, in their order."""
        from psycopg import ClientCursor

        connection, kinds = self.connection, list(self.types.values())
        compiled = query.with_only_columns(*map(_plainly, query.selected_columns, kinds)).compile(connection)
        connection.exec_driver_sql("SET LOCAL DateStyle TO ISO")
        with ClientCursor(connection.connection.driver_connection) as cursor:  # type: ignore[arg-type]
            # COPY takes no parameters, so the driver quotes the days into it.
            select = cursor.mogrify(str(compiled), compiled.params)
            with cursor.copy(f"COPY ({select}) TO STDOUT (FORMAT csv, ENCODING 'UTF8')") as copy:
                lines = iter(copy)
                while some := list(islice(lines, rows_at_once)):
                    yield self._parsed(some)

    def _parsed(self, lines: list[Any]) -> pa.Table:
        text = b"".join([b"\n", *lines])  # a line to skip, or Arrow would take a first value's BOM for the file's
        reading = csv.ReadOptions(use_threads=False, block_size=len(text), skip_rows=1, column_names=list(self.types))
        values = csv.ConvertOptions(
            column_types={name: _TYPES[kind] for name, kind in self.types.items()},
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        try:
            table = csv.read_csv(pa.BufferReader(text), reading, _LINES, values)
        except pa.ArrowInvalid:  # every value of the other types can be read
            dated = [name for name, kind in self.types.items() if pa.types.is_temporal(_TYPES[kind])]
            raise WhydriftError(
                f"One of the columns {dated} holds infinity, or a year before 1 or after 9999. "
                "Give a `query` that leaves such values out, or makes them null."
            ) from None
        for position, (name, kind) in enumerate(self.types.items()):
            if kind == "timestamptz":
                table = table.set_column(position, name, table[name].cast(pa.timestamp("us", "UTC")))
        return table


def _name(info: Any, code: int) -> str:
    """The driver gives a type that it does not know, such as an enum, as text."""
    if info is None:
        return "text"
    return info.name if code == info.oid else f"{info.name}[]"


def _plainly(column: sa.ColumnElement[Any], kind: str) -> sa.ColumnElement[Any]:
    """An instant in UTC, whatever the session's zone, and 5.00 as 5."""
    if kind == "timestamptz":
        return sa.func.timezone("UTC", column)
    return sa.func.trim_scale(column) if kind == "numeric" else column
