"""Paths into structs, maps, lists and JSON text, such as request.user.age and scores[1]."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import whole
from whydrift.errors import SettingsError
from whydrift.sources.batches import Batch, ReadRequest, WantedDays, blank_table
from whydrift.sources.json_text import from_json, parse_cells
from whydrift.sources.payloads import PAYLOADS, payload_columns, unpack
from whydrift.sources.times import AmbiguousDate
from whydrift.sources.values import is_list, mask, matches, only, to_text

DEEPEST = 20  # steps in a path
_MOST_KEYS = 1_000  # a map with more has data for keys, and is not listed key by key
_LOOKED_AT = 100  # cells that show whether a column holds JSON objects
_STEP = re.compile(r"\.|\[(\d+)\]")

R = TypeVar("R")
Members = Mapping[str, Callable[[], pa.Array]]  # each is taken out only if it is wanted


def needed(request: ReadRequest, stored: Sequence[str]) -> dict[str, str]:
    """The columns to read, as `match` gives them: the wanted ones, and those that the wanted paths lead into."""
    found = request.match(stored)
    paths = {name: _splits(name) for name in request.names or () if name not in found}
    if deep := [path for path, splits in paths.items() if len(splits) >= DEEPEST]:
        raise SettingsError(f"The path `{deep[0][:80]}` has over {DEEPEST} steps. Log the value nearer the top.")
    heads = [head for splits in paths.values() for head, _ in splits]
    around = ReadRequest((*heads, *payload_columns(stored))).match(stored)
    return around | found


def unnesting(read: Callable[[R, ReadRequest], Iterator[Batch]]) -> Callable[[R, ReadRequest], Iterator[Batch]]:
    """Turns a reader of the `needed` columns into one of the wanted paths, or of every leaf."""

    @wraps(read)
    def unnested(reader: R, request: ReadRequest) -> Iterator[Batch]:
        seen: dict[str, None] = {}
        origin = None
        for batch in read(reader, request):
            if batch.origin != origin:  # so that a file reads the same alone as among others
                seen, origin = {}, batch.origin
            stored = batch.table
            if payload_columns(stored.column_names):
                stored = unpack(
                    _of_the_days(stored, request.window) if request.window and not batch.file_day else stored
                )
            table = leaves(stored) if request.names is None else follow(stored, request.names)
            present, roots = set(table.column_names), set(stored.column_names)
            for path in seen:  # many writers leave out a key whose value is null
                if path not in present and root_of(path, roots):
                    table = table.append_column(path, pa.nulls(len(table)))
            seen |= dict.fromkeys(name for name in table.column_names if name not in roots)
            yield replace(batch, table=table)

    return unnested


def _of_the_days(requests: pa.Table, window: WantedDays) -> pa.Table:
    """Unpacking is slow, so requests that are known to be of other days leave first."""
    clock, days = window.clock, window.days
    outside = requests.select([name for name in requests.column_names if name not in PAYLOADS])
    if not (times := follow(outside, [clock.column])).num_columns:
        return requests
    try:
        dates = clock.read(whole(times[0])).cast(pa.date32())
    except AmbiguousDate:
        return requests
    return requests.filter(~mask(pc.or_(pc.less(dates, days.start), pc.greater(dates, days.end))))


def follow(table: pa.Table, paths: Sequence[str]) -> pa.Table:
    """A column for each path that leads somewhere. A name that a column has as it stands is that column."""
    if set(table.column_names) <= set(paths) and not any(map(_STEP.search, paths)):
        return table
    found = _follow({name: partial(whole, table[name]) for name in table.column_names}, paths)
    return pa.table({path: found[path] for path in paths if path in found}) if found else blank_table(len(table))


def _follow(members: Members, paths: Sequence[str]) -> dict[str, pa.Array]:
    splits = {path: _splits(path) for path in paths}
    found = {path: members[key]() for path, key in ReadRequest(tuple(paths)).match(list(members)).items()}
    heads = {head for path in paths if path not in found for head, _ in splits[path]}
    known = {head: head for head in heads if head in members}
    known |= ReadRequest(tuple(heads - known.keys())).match(list(members))
    within: dict[str, dict[str, str]] = {}
    for path in (path for path in paths if path not in found):
        for head, rest in [split for split in splits[path] if split[0] in known][-1:]:  # a key may have a dot in it
            within.setdefault(known[head], {})[path] = rest
    for key, rests in within.items():
        inner = _follow(_members(members[key]()), list(rests.values()))
        found |= {path: inner[rest] for path, rest in rests.items() if rest in inner}
    return found


def root_of(path: str, columns: Collection[str]) -> str | None:
    """The column that a path leads into."""
    return next((head for head, _ in reversed(_splits(path)) if head in columns), None)


def _splits(path: str) -> list[tuple[str, str]]:
    """Each way to cut a path into a first step and the rest, shortest step first. [0] is the same as .0."""
    return [(path[: step.start()], (step[1] or "") + path[step.end() :]) for step in _STEP.finditer(path)]


def leaves(table: pa.Table) -> pa.Table:
    """With each struct, map and JSON object replaced by its members, named by their paths. A list is a leaf."""
    columns: dict[str, pa.Array] = {}

    def add(path: str, values: pa.Array, depth: int) -> None:
        members = _members(values) if depth < DEEPEST and _holds_objects(values) else {}
        if not 0 < len(members) <= _MOST_KEYS:
            columns.setdefault(path, values)
            return
        for key, member in members.items():
            add(f"{path}.{key}", member(), depth + 1)

    for name in table.column_names:
        add(name, whole(table[name]), 1)
    flat = {name: table[name] for name in table.column_names if name in columns}
    return pa.table(columns | flat) if columns else table


def _holds_objects(values: pa.Array) -> bool:
    if not _is_text(values.type):
        return pa.types.is_struct(values.type) or pa.types.is_map(values.type)
    first = to_text(values.drop_null()[:_LOOKED_AT])
    return bool(2 * matches(first, r'^\s*\{\s*["}]').sum() > len(first))


def _is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _members(values: pa.Array) -> Members:
    if _is_text(values.type):
        parsed = parse_cells(values)
        if isinstance(parsed, list):
            return _members_of_objects(parsed)
        values = parsed
    kind = values.type
    if pa.types.is_struct(kind):
        return {field.name: partial(pc.struct_field, values, at) for at, field in enumerate(kind)}
    if pa.types.is_map(kind):
        return {str(key): partial(pc.map_lookup, values, key, "last") for key in values.keys.unique()}
    if is_list(kind):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        items, starts = values.flatten(), np.cumsum(lengths) - lengths
        return {str(at): partial(_items_at, items, starts, lengths, at) for at in range(lengths.max(initial=0))}
    return {}


def _items_at(items: pa.Array, starts: np.ndarray, lengths: np.ndarray, position: int) -> pa.Array:
    return items.take(only(pa.array(starts + position), position < lengths))


def _members_of_objects(values: list[Any]) -> Members:
    records = [
        {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value for value in values
    ]
    records = [record if isinstance(record, dict) else {} for record in records]

    def member(key: str) -> pa.Array:
        return from_json([record.get(key) for record in records])

    return {key: partial(member, key) for key in dict.fromkeys(key for record in records for key in record)}
