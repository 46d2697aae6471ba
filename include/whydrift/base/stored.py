"""Typed records as bytes, without pickle.

A record is JSON. Its arrays (in NumPy's format) and tables (in Arrow's) follow the JSON, compressed, after a zero
byte, and the JSON holds their positions. A record that has none is plain JSON text.
"""

import io
from functools import cache, lru_cache
from typing import Annotated, Any, TypeVar

import numpy as np
import pyarrow as pa
from pydantic import ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, ValidationInfo

T = TypeVar("T")
_BEFORE_HEADER = 10  # bytes, in NumPy's format
_CONFIG = ConfigDict(ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64")


def _arrow_bytes(table: pa.Table, compression: str | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _attach(value: np.ndarray | pa.Table, info: SerializationInfo) -> int:
    attachments: Any = info.context
    if isinstance(value, pa.Table):
        attachments.append(_arrow_bytes(value).to_pybytes())  # `pa.array` never lets go of a memoryview
    else:
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        attachments.append(buffer.getvalue())
    return len(attachments) - 1


def _attachment(position: int, info: ValidationInfo) -> bytes:
    attachments: Any = info.context
    return attachments[position].as_py()


@lru_cache(1024)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    np.lib.format.read_magic(stream := io.BytesIO(header))
    return np.lib.format.read_array_header_1_0(stream)


def _array(saved: bytes) -> np.ndarray:
    """`np.load` spends most of its time on parsing the header, which many small arrays have in common."""
    start = saved.index(b"\n", _BEFORE_HEADER) + 1
    shape, by_column, kind = _layout(saved[:start])
    return np.frombuffer(saved, kind, offset=start).copy().reshape(shape, order="F" if by_column else "C")


Array = Annotated[
    np.ndarray,
    PlainValidator(lambda position, info: _array(_attachment(position, info))),
    PlainSerializer(_attach),
]
Table = Annotated[
    pa.Table,
    PlainValidator(lambda position, info: pa.ipc.open_stream(_attachment(position, info)).read_all()),
    PlainSerializer(_attach),
]


@cache
def _adapter(kind: Any) -> TypeAdapter:
    # Inside a tuple, because Pydantic takes no config for a bare dataclass.
    return TypeAdapter(tuple[kind], config=_CONFIG)


def to_bytes(record: Any) -> bytes:
    attachments: list[bytes] = []
    text = _adapter(record.__class__).dump_json((record,), context=attachments)[1:-1]
    if not attachments:
        return text
    return b"\0".join([text, _arrow_bytes(pa.table({"": pa.array(attachments, pa.large_binary())}), "lz4")])


def from_bytes(kind: type[T], payload: bytes) -> T:
    text, _, rest = payload.partition(b"\0")
    attachments = pa.ipc.open_stream(rest).read_all()[0] if rest else None
    return _adapter(kind).validate_json(b"[%b]" % text, context=attachments)[0]  # type: ignore[arg-type]
