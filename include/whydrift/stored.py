"""Typed records as bytes, without pickle: JSON, with arrays in NumPy's format and tables in Arrow's."""

import io
from base64 import b64decode, b64encode
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np
import pyarrow as pa
from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter

T = TypeVar("T")


def _write_array(array: np.ndarray) -> str:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return b64encode(buffer.getvalue()).decode()


def _write_table(table: pa.Table) -> str:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)
    return b64encode(sink.getvalue()).decode()


Array = Annotated[
    np.ndarray,
    PlainValidator(lambda text: np.load(io.BytesIO(b64decode(text)), allow_pickle=False)),
    PlainSerializer(_write_array),
]
Table = Annotated[
    pa.Table,
    PlainValidator(lambda text: pa.ipc.open_stream(b64decode(text)).read_all()),
    PlainSerializer(_write_table),
]


@cache
def _adapter(kind: Any) -> TypeAdapter:
    # Inside a tuple, because Pydantic takes no config for a bare dataclass.
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_inf_nan="constants"))


def to_bytes(record: Any) -> bytes:
    return _adapter(record.__class__).dump_json((record,))[1:-1]


def from_bytes(kind: type[T], payload: bytes) -> T:
    return _adapter(kind).validate_json(b"[%b]" % payload)[0]  # type: ignore[arg-type]
