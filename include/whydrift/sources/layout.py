"""Work out from its first rows how a CSV file was saved: separator, header, decimal mark and words for null."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources.batches import ReadRequest
from whydrift.sources.nesting import needed
from whydrift.sources.values import DOUBTFUL_NULL_WORDS

SEPARATORS = ",;\t|"
_ROWS = 1_100  # more than skip_rows can be
_CELLS = 20_000
_NUMBER = re.compile(r"[-+−]?\d[\d.,\s]*(e[-+]?\d+)?", re.I)
_EITHER_MARK = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = {
    mark: re.compile(rf"[-+−]?(\d+|\d{{1,3}}([\s{other}]\d{{3}})+)[{mark}]\d+(e[-+]?\d+)?", re.I)
    for mark, other in (".,", ",.")
}

CsvRow = tuple[int, list[str]]  # the line on which it ends, and its cells


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    header_line: int
    decimal: str
    nulls: tuple[str, ...]


def is_filler(line: str, separator: str) -> bool:
    """An empty row or a comment."""
    return not line.replace(separator, "").strip() or line.startswith(("# ", "sep="))


def find_layout(head: str, name: str, source: Source, request: ReadRequest) -> Layout | None:
    """None for a file with nothing in it. The source's settings overrule what the rows show."""
    separator = source.separator or max(SEPARATORS, key=lambda candidate: _fit(head, candidate, source))
    if not (rows := list(_rows(head, separator, source))):
        return None
    at = 0 if source.skip_rows is not None else _header_position(rows, request)
    line, header = rows[at]
    body = [cells for _, cells in rows[at + 1 : at + 1 + max(_CELLS // len(header), 20)]]
    if body and len(body[0]) > len(header) and not any(any(cells[len(header) :]) for cells in body):
        header += [""] * (len(body[0]) - len(header))  # each row but the header ends in a separator
    columns = [
        cells for title, *cells in zip(header, *(row for row in body if len(row) == len(header)), strict=True) if title
    ]
    decimal = source.decimal or _decimal_mark(columns, separator, name)
    return Layout(separator, header, line, decimal, _null_words(columns) if source.nulls is None else source.nulls)


def _rows(head: str, separator: str, source: Source) -> Iterator[CsvRow]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in islice(reader, _ROWS):
            line = separator.join(cells)
            # A header may start with "# of items"; a comment leaves the other cells empty.
            filler = is_filler(line, separator) and not (reader.line_num == 1 and len(cells) > 2 and all(cells))
            if reader.line_num > (source.skip_rows or 0) and not filler:
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error:  # one huge cell: the wrong separator, or a fault that the full read will name
        return


def _fit(head: str, separator: str, source: Source) -> tuple[int, int]:
    """How many rows the separator cuts into the same number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in islice(_rows(head, separator, source), 50) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_position(rows: list[CsvRow], request: ReadRequest) -> int:
    """The first row that names a wanted column, or else the first that is mostly filled: a title is neither."""
    top = [cells for _, cells in rows[:50]]
    width = Counter(map(len, top)).most_common(1)[0][0]
    filled = [at for at, cells in enumerate(top) if len(cells) >= width - 1 and 2 * sum(map(bool, cells)) >= width]
    wide = [at for at in filled if sum(map(bool, top[at])) >= min(width, 2)] or filled or [0]
    return next((at for at in wide[:5] if needed(request, list(dict.fromkeys(top[at])))), wide[0])


def _decimal_mark(columns: list[list[str]], separator: str, name: str) -> str:
    numbers = [cell for cells in columns for cell in cells if _NUMBER.fullmatch(cell)]
    doubtful = [cell for cell in numbers if _EITHER_MARK.fullmatch(cell)]
    clear = set(numbers) - set(doubtful)
    votes = {mark: sum(bool(pattern.fullmatch(cell)) for cell in clear) for mark, pattern in _DECIMAL.items()}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if doubtful := [cell for cell in doubtful if separator == ";" or (separator != "," and "," in cell)]:
        raise WhydriftError(
            f"{name} holds {doubtful[0]}, which is ambiguous: the mark may stand for thousands or for decimals. "
            "Set the source's decimal to '.' or ','."
        )
    return "."


def _null_words(columns: list[list[str]]) -> tuple[str, ...]:
    """NA can be a category. It is the file's word for null if it stands among numbers, and no cell is left empty."""
    words: set[str] = set()
    for cells in columns:
        if "" in cells:
            return ()
        others = {cell for cell in cells if not _NUMBER.fullmatch(cell)}
        if len(others) == 1 < len(set(cells)):
            words |= {word for word in others if word.lower() in DOUBTFUL_NULL_WORDS}
    return tuple(sorted(words))
