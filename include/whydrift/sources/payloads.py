"""Logs of a model server's requests and responses: SageMaker's data capture, and Databricks' inference tables.

A request may score many records. Each becomes a row, with the record and its prediction in the payloads' places.
"""

import base64
import csv
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from whydrift.sources.json_text import from_json, loaded

PAYLOADS = ("captureData", "request", "response")
_SAGEMAKER = ("captureData", "eventMetadata")
_DATABRICKS = ("databricks_request_id", "request", "response", "status_code")
_SIDES = ("endpointInput", "endpointOutput")
_BATCH_KEYS = ("dataframe_records", "instances", "inputs", "predictions", "outputs")


def payload_columns(stored: Sequence[str]) -> tuple[str, ...]:
    """The columns that settle how many rows there are, and so are read whatever is wanted."""
    return next((names for names in (_SAGEMAKER, _DATABRICKS) if all(name in stored for name in names)), ())


def unpack(table: pa.Table) -> pa.Table:
    """A row for each record. Any other kind of table is left as it is."""
    if not (names := payload_columns(table.column_names)) or not len(table):
        return table
    if names == _SAGEMAKER:
        captures = [_parsed(capture) or {} for capture in table["captureData"].to_pylist()]
        requests, responses = ([_captured(capture.get(side) or {}) for capture in captures] for side in _SIDES)
    else:
        requests, responses = ([_parsed(cell) for cell in table[name].to_pylist()] for name in ("request", "response"))
        served = table["status_code"].cast(pa.string()).to_pylist()
        responses = [given if status == "200" else None for given, status in zip(responses, served, strict=True)]
    pairs = list(map(_paired, requests, responses))
    table = table.take(np.repeat(np.arange(len(table)), [len(records) for records, _ in pairs]))
    inputs, outputs = (from_json([record for pair in pairs for record in pair[side]]) for side in (0, 1))
    unpacked = {"request": inputs, "response": outputs}
    if names == _SAGEMAKER:
        sides = [pa.StructArray.from_arrays([side], ["data"]) for side in (inputs, outputs)]
        unpacked = {"captureData": pa.StructArray.from_arrays(sides, _SIDES)}
    return pa.table({name: unpacked.get(name, table[name]) for name in table.column_names})


def _parsed(cell: Any) -> Any:
    return loaded(cell) if isinstance(cell, str | bytes) else cell


def _captured(side: dict[str, Any]) -> Any:
    """SageMaker stores a payload as text, or in base64 if it was not told that the content type is text."""
    data, encoding = side.get("data"), side.get("encoding")
    if not isinstance(data, str):
        return data
    if encoding == "BASE64":
        data = base64.b64decode(data).decode(errors="replace")
    if encoding == "CSV" or "csv" in (side.get("observedContentType") or ""):
        rows = filter(None, csv.reader(data.splitlines()))
        return [
            cells[0] if len(cells) == 1 else _Cells(zip(map(str, range(len(cells))), cells, strict=True))
            for cells in rows
        ]
    if (document := loaded(data)) is not None:
        return document
    return [loaded(line) for line in data.splitlines() if line.strip()]  # JSON Lines


class _Cells(dict[str, str]):
    """A line of CSV, whose columns have only positions."""


def _records(payload: Any) -> list[Any]:
    """The shapes that MLflow, TensorFlow Serving and SageMaker's own algorithms take and give."""
    if isinstance(payload, dict) and isinstance(split := payload.get("dataframe_split"), dict):
        rows, names = split.get("data") or [], split.get("columns")
        return [dict(zip(names, row, strict=False)) if names and isinstance(row, list) else row for row in rows]
    for key in _BATCH_KEYS if isinstance(payload, dict) else ():
        if isinstance(batch := payload.get(key), list):
            return batch
        if isinstance(batch, dict) and batch and all(isinstance(column, list) for column in batch.values()):
            return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=False)]
    return payload if isinstance(payload, list) else [payload]


def _paired(request: Any, response: Any) -> tuple[list[Any], list[Any]]:
    """As many predictions as records. They are null where it is not clear which belongs to which."""
    inputs, outputs = _records(request) or [None], _records(response)
    if len(inputs) == len(outputs):
        return inputs, outputs
    if len(inputs) == 1:  # a probability for each class
        return inputs, [outputs or None]
    if len(outputs) == 1 and isinstance(outputs[0], _Cells) and len(outputs[0]) == len(inputs):  # scores on one line
        return inputs, list(outputs[0].values())
    if all(isinstance(value, int | float) for value in inputs):  # one record's features
        return [inputs], outputs if len(outputs) == 1 else [outputs or None]
    return inputs, [None] * len(inputs)
