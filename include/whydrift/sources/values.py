"""Turn stored values into numbers, categories and labels.

Each value is read alone, and by the same rules whatever held it. So neither the format nor the batch changes a result.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.rows import Column, whole

NULL_WORDS = ("", "null", "nan", "nat", "n/a", "#n/a", "<na>", "\\n", "(null)")
# Missing where a number belongs, but they can be categories: NA is Namibia.
DOUBTFUL_NULL_WORDS = ("na", "none", "nil", "-", "--", "–", "—", "?", ".")
VERBATIM, WITH_POINT = ("verbatim",), ("0.0", "1.0")  # spellings, as the choices of a categorical column
_FLAGS = {"true": "1", "false": "0"}
_NUMBER_FLAGS = {**_FLAGS, "yes": "1", "no": "0", "t": "1", "f": "0", "y": "1", "n": "0"}

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(([ ,'’]\d{3})+|(,\d\d)+,\d{3})(\.\d*)?(e-2)?$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"
_RESPELT = rf"(?i)^\s*({'|'.join(map(re.escape, [*NULL_WORDS, *_FLAGS]))})\s*$|^-?\d+\.0$|^\d{{4}}-\d\d-\d\d[T ]"
_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Typed:
    values: pa.Array
    unreadable: np.ndarray | None = None  # a mask of the values that were there and did not fit


def read_column(stored: pa.Array, column: Column) -> Typed:
    if column.kind == "categorical":
        return Typed(to_categories(stored, column.choices))
    if column.choices:
        return _by_distinct_value(stored, lambda distinct: _read_choices(distinct, column))
    typed = to_numbers(stored)
    if column.kind == "numeric":
        return typed
    values = typed.values.to_numpy()
    unfit = ~np.isfinite(values) | (values < 0) if column.kind == "weight" else (values < 0) | (values > 1)
    if column.kind == "binary":
        unfit |= (values > 0) & (values < 1)
    if not unfit.any():
        return typed
    unreadable = unfit if typed.unreadable is None else unfit | typed.unreadable
    return Typed(pa.array(np.where(unfit, np.nan, values)), unreadable)


def to_numbers(stored: pa.Array) -> Typed:
    """Float64 with NaN for null. A flag is 1 or 0, a date is days since 1970, and a duration is days."""
    kind = stored.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return Typed(_nan_for_null(stored.cast(pa.float64(), safe=False)))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
        unit = pa.duration("us") if pa.types.is_duration(kind) else pa.timestamp("us")
        ticks = stored.cast(unit, safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
        return Typed(_nan_for_null(pc.divide(ticks, _MICROSECONDS_A_DAY)))
    if not pa.types.is_dictionary(kind):
        stored = to_text(stored)  # decimals too: Arrow's own cast can miss the nearest float
        try:
            stored[:64].cast(pa.float64())  # a failing cast is slow, so find out on a few
            return Typed(_nan_for_null(stored.cast(pa.float64())))
        except pa.ArrowInvalid:
            pass
        # Usually a few values are odd, and only those need the slow rules.
        plain = matches(stored, _NUMBER)
        odd = _by_distinct_value(only(stored, ~plain), _read_spelt_numbers)
        return Typed(pc.coalesce(only(stored, plain).cast(pa.float64()), odd.values), odd.unreadable)
    return _by_distinct_value(stored, _read_spelt_numbers)


def _nan_for_null(numbers: pa.Array) -> pa.Array:
    return numbers.fill_null(np.nan) if numbers.null_count else numbers


def _read_spelt_numbers(distinct: pa.Array) -> Typed:
    """Numbers as people and spreadsheets write them: 1,234.5, 12%, $3, (4), yes."""
    text = pc.replace_substring_regex(to_text(distinct), r"\p{No}", "^")  # or the next line would read 10² as 102
    text = pc.utf8_trim_whitespace(pc.utf8_normalize(text, "NFKC"))
    absent = is_word(text, NULL_WORDS + DOUBTFUL_NULL_WORDS)
    text = _translate(text, _NUMBER_FLAGS)
    for pattern, replacement in (
        (r"^\((.*)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
        ("−", "-"),
        (r"\s*\p{Sc}\s*", ""),
        (r"\s*%$", "e-2"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    text = pc.if_else(matches(text, _GROUPED), pc.replace_substring_regex(text, r"[^\d.e-]", ""), text)
    values = only(text, matches(text, _NUMBER)).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    if (dated := matches(text, _ISO_DATE)).any():
        import pandas as pd

        dates = pd.to_datetime(text.filter(dated).to_pandas(), format="ISO8601", errors="coerce")
        values[dated] = to_numbers(pa.array(dates)).values.to_numpy()
    return Typed(pa.array(values), np.isnan(values) & ~absent)


def _read_choices(distinct: pa.Array, column: Column) -> Typed:
    """A class as its position among the choices; a binary label as whether it is the first of them."""
    names, choices = category_names(distinct), category_names(pa.array(column.choices))
    position = pc.index_in(names, choices, skip_nulls=True)
    loose_names, loose_choices = (pc.utf8_lower(pc.utf8_trim_whitespace(text)) for text in (names, choices))
    if column.kind == "binary":
        loose_names, loose_choices = (_translate(text, _NUMBER_FLAGS) for text in (loose_names, loose_choices))
    position = pc.coalesce(position, pc.index_in(loose_names, loose_choices, skip_nulls=True))
    values = position.cast(pa.float64()).to_numpy(zero_copy_only=False)
    unmatched = np.isnan(values)
    absent = unmatched & is_word(loose_names, NULL_WORDS)
    if column.kind == "binary":
        absent |= unmatched & is_word(loose_names, [word for word in DOUBTFUL_NULL_WORDS if word != "none"])
        unknown = unmatched & ~absent & (len(column.choices) > 1)
        return Typed(pa.array(np.where(absent | unknown, np.nan, values == 0)), unknown)
    return Typed(pa.array(values), unmatched & ~absent & ~is_word(loose_names, DOUBTFUL_NULL_WORDS))


def _by_distinct_value(stored: pa.Array, read: Callable[[pa.Array], Typed]) -> Typed:
    encoded = _encode(stored)
    distinct = read(encoded.dictionary)
    values = _nan_for_null(distinct.values.take(encoded.indices))
    if distinct.unreadable is None or not distinct.unreadable.any():
        return Typed(values)
    return Typed(values, mask(pa.array(distinct.unreadable).take(encoded.indices)))


def to_categories(stored: pa.Array, spelling: tuple[str, ...] = ()) -> pa.DictionaryArray:
    """Dictionary-encoded text. Only the dictionary is cleaned, so the cost follows the distinct values."""
    encoded = _encode(stored)
    names = category_names(encoded.dictionary, spelling)
    merged = names.dictionary_encode()
    unchanged = len(merged.dictionary) == len(names)
    indices = encoded.indices.cast(pa.int32()) if unchanged else merged.indices.take(encoded.indices)
    return pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)


def category_names(stored: pa.Array, spelling: tuple[str, ...] = ()) -> pa.Array:
    """Text in a column's spelling: VERBATIM, WITH_POINT, its words for false and true, or by default the plainest."""
    text = to_text(stored)
    if spelling == VERBATIM:
        return only(text, ~is_word(text, ("", "nan") if pa.types.is_floating(stored.type) else ("",)))
    text = _plainest(text)
    if spelling == WITH_POINT:
        return pc.replace_substring_regex(text, r"^(0|-?[1-9]\d*)$", r"\1.0")
    if spelling:
        false, true = spelling
        return _translate(text, {"0": false, "no": false, "1": true, "yes": true})
    return text


def _plainest(text: pa.Array) -> pa.Array:
    """One spelling for what storage spells in several ways: 3 and 3.0, true and 1, a date and its midnight."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():  # a Mac may store é as e and an accent
        text = pa.array([name and unicodedata.normalize("NFC", name) for name in text.to_pylist()], pa.string())
    if not matches(text, _RESPELT).any():  # most text is none of these, and one pass shows it
        return text
    text = pc.replace_substring_regex(text, r"^(0|-?[1-9]\d*)\.0$", r"\1")
    text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.0+)?$", r"\1 \2")
    text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
    return only(_translate(text, _FLAGS), ~is_word(pc.utf8_trim_whitespace(text), NULL_WORDS))


def to_text(stored: pa.Array) -> pa.Array:
    kind = stored.type
    if pa.types.is_dictionary(kind):
        return to_text(stored.dictionary).take(stored.indices)
    if pa.types.is_floating(kind):
        wide = stored.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        # Arrow writes 12345678901.0 with an exponent, which no code has.
        return pc.if_else(whole, wide.cast(pa.int64(), safe=False).cast(pa.string()), stored.cast(pa.string()))
    if not isinstance(kind, pa.BaseExtensionType):
        try:
            return stored.cast(pa.string())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            pass  # lists, structs, and bytes that are not text
    return pa.array([None if value is None else str(value) for value in stored.to_pylist()], pa.string())


def _encode(stored: pa.Array) -> pa.DictionaryArray:
    kind = stored.type
    if pa.types.is_dictionary(kind):
        return stored
    if pa.types.is_decimal(kind):
        stored = pc.replace_substring_regex(to_text(stored), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    elif not (pa.types.is_integer(kind) or pa.types.is_large_string(kind) or kind in (pa.float64(), pa.bool_())):
        stored = to_text(stored)
    return stored.dictionary_encode()


def _translate(text: pa.Array, words: dict[str, str]) -> pa.Array:
    position = pc.index_in(pc.ascii_lower(text), pa.array(list(words)))
    return pc.coalesce(pa.array(list(words.values())).take(position), text)


def mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(text, pattern))


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def is_word(text: pa.Array, words: Sequence[str]) -> np.ndarray:
    """Whether each value is null, or one of the words in any letter case."""
    return mask(pc.is_in(pc.ascii_lower(text), pa.array([*words, None], pa.string())))


def only(values: pa.Array, keep: np.ndarray) -> pa.Array:
    return pc.if_else(keep, values, pa.scalar(None, values.type))


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    """Tables end to end. A column whose types cannot be reconciled becomes text."""
    if not tables:
        return pa.table({})
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        texts = [pa.table({name: to_text(whole(table[name])) for name in table.column_names}) for table in tables]
        return pa.concat_tables(texts, promote_options="permissive")
