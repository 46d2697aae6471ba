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
_ALIGNED = pa.ipc.IpcReadOptions(ensure_alignment=pa.ipc.Alignment.DataTypeSpecific)
_CONFIG = ConfigDict(ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64")


def _write(sink: io.BytesIO, table: pa.Table, compression: str | None = None) -> None:
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)


def _attach(value: np.ndarray | pa.Table, info: SerializationInfo) -> int:
    attachments: Any = info.context
    bounds, sink = attachments
    if isinstance(value, pa.Table):
        _write(sink, value)
    else:
        np.save(sink, value, allow_pickle=False)
    bounds.append(sink.tell())
    return len(bounds) - 2


def _attachment(position: int, info: ValidationInfo) -> pa.Buffer:
    """Without the copy that taking an item makes."""
    attachments: Any = info.context
    _, bounds, attached = attachments.buffers()
    start, end = np.frombuffer(bounds, np.int64, 2, 8 * position)
    return attached[start:end]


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
    PlainValidator(lambda position, info: _array(_attachment(position, info).to_pybytes())),
    PlainSerializer(_attach),
]
Table = Annotated[
    pa.Table,
    PlainValidator(lambda position, info: pa.ipc.open_stream(_attachment(position, info), options=_ALIGNED).read_all()),
    PlainSerializer(_attach),
]


@cache
def _adapter(kind: Any) -> TypeAdapter:
    # Inside a tuple, because Pydantic takes no config for a bare dataclass.
    return TypeAdapter(tuple[kind], config=_CONFIG)


def to_bytes(record: Any) -> bytes:
    bounds, attached = [0], io.BytesIO()
    text = _adapter(record.__class__).dump_json((record,), context=(bounds, attached))[1:-1]
    if len(bounds) == 1:
        return text
    buffers = [None, pa.py_buffer(np.array(bounds, np.int64)), pa.py_buffer(attached.getvalue())]
    (whole := io.BytesIO()).write(text + b"\0")
    _write(whole, pa.table({"": pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)}), "lz4")
    return whole.getvalue()


def from_bytes(kind: type[T], payload: bytes) -> T:
    end = payload.find(b"\0")
    text = payload if end < 0 else payload[:end]
    attachments = None if end < 0 else pa.ipc.open_stream(pa.py_buffer(payload)[end + 1 :]).read_next_batch()[0]
    return _adapter(kind).validate_json(b"[%b]" % text, context=attachments)[0]  # type: ignore[arg-type]
