"""Read a PostgreSQL query through ADBC, so that its values reach Arrow without becoming Python objects."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, array

from whydrift.errors import WhydriftError

_OLDEST_SERVER = (13,)  # the first with trim_scale
_NATIVE = ("bool", "int2", "int4", "int8", "float8", "text", "varchar", "bpchar")
_NATIVE_ITEMS = (*_NATIVE, "float4")
_FEWEST_PACKED = 4  # columns: fewer do not repay the server's work


def is_postgres(connection: sa.Connection) -> bool:
    """Redshift and the like use the same driver, and give an older version."""
    dialect = connection.dialect
    version = dialect.server_version_info or ()
    return (dialect.name, dialect.driver) == ("postgresql", "psycopg") and version >= _OLDEST_SERVER


def read_postgres(
    connection: sa.Connection, query: sa.Select, type_codes: Sequence[Any]
) -> Generator[pa.Table, None, None]:
    """`type_codes` are those of the query's columns."""
    from psycopg import ClientCursor
    from psycopg.conninfo import make_conninfo

    try:
        from adbc_driver_postgresql import dbapi as adbc
    except ImportError:
        raise WhydriftError("A PostgreSQL source needs the ADBC driver. Install whydrift[postgres].") from None

    driver: Any = connection.connection.driver_connection
    types = [_name(driver.adapters.types.get(code), code) for code in type_codes]
    columns = [_readable(column, kind) for column, kind in zip(query.selected_columns, types, strict=True)]
    packed = [at for at, kind in enumerate(types) if kind in ("float4", "float8")]
    packed = packed if len(packed) >= _FEWEST_PACKED else []
    compiled = query.with_only_columns(*_pack(columns, packed)).compile(connection)
    with ClientCursor(driver) as quoting:  # ADBC streams through COPY, which takes no parameters
        select = quoting.mogrify(str(compiled), compiled.params)
    address = make_conninfo(driver.info.dsn, password=driver.info.password, client_encoding="UTF8")
    connection.rollback()  # which frees its place in a pool such as PgBouncer's
    try:
        with adbc.connect(address) as server, server.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            cursor.execute(select)
            try:
                yield from (_unpack(batch.columns, packed) for batch in cursor.fetch_record_batch())
            except GeneratorExit:
                cursor.adbc_cancel()  # or closing would wait for the last row
                raise
    except (adbc.Error, OSError, pa.ArrowException) as error:
        raise sa.exc.SQLAlchemyError(str(error)) from None


def _pack(columns: list[sa.ColumnElement[Any]], packed: list[int]) -> list[sa.ColumnElement[Any]]:
    """The driver's time goes by the number of values, so these floats travel last, as one. Null reads as NaN."""
    floats = [sa.func.coalesce(columns[at], sa.literal_column("'NaN'")) for at in packed]
    others = [column for at, column in enumerate(columns) if at not in packed]
    return [*others, sa.func.array_send(array(floats))] if packed else others


def _unpack(columns: list[pa.Array], packed: list[int]) -> pa.Table:
    if packed:
        # The binary form of an array without nulls: a header, then each item's length and value.
        layout = np.dtype([("header", "V20"), ("items", [("length", ">i4"), ("value", ">f8")], (len(packed),))])
        sent = columns.pop().cast(pa.binary(layout.itemsize))
        floats = np.frombuffer(sent.buffers()[1], layout, len(sent))["items"]["value"]
        for at, values in zip(packed, np.array(floats.T, float, order="C"), strict=True):
            columns.insert(at, pa.array(values))
    return pa.table(columns, list(map(str, range(len(columns)))))


def _name(info: Any, code: int) -> str:
    return "" if info is None else info.name if code == info.oid else f"{info.name}[]"


def _readable(column: sa.ColumnElement[Any], kind: str) -> sa.ColumnElement[Any]:
    """ADBC gives other types as their inner bytes, and an infinite date as one that has overflowed."""
    if kind in _NATIVE or kind in (f"{item}[]" for item in _NATIVE_ITEMS):
        return column
    if kind in ("date", "timestamp", "timestamptz"):
        return sa.case((sa.func.isfinite(column), column))
    if kind == "numeric[]":
        return column.cast(ARRAY(sa.Double))
    if kind == "interval":
        return sa.extract("epoch", column).cast(sa.Double) / 86_400  # a duration is read as days
    if kind == "float4":
        return column.cast(sa.Text).cast(sa.Double)  # 0.1, and not 0.10000000149
    if kind in ("numeric", "uuid", "json", "jsonb"):
        return (sa.func.trim_scale(column) if kind == "numeric" else column).cast(sa.Text)  # 5.00 as 5
    return sa.func.to_json(column).op("#>>")(sa.literal_column("'{}'"))  # text, or JSON for a composite
