"""Quotes in CSV: where a row ends, and how a quote is written inside a cell."""

import re

# What a cell holds between its quotes, by the character that escapes a quote. Spark writes the second.
_INSIDE = {'"': rb'[^"]*+(?:""[^"]*+)*+', "\\": rb'[^"\\]*+(?:\\.[^"\\]*+)*+'}
_NEAR = 2**16  # bytes


class Quoting:
    """Of one file. Without a setting, quotes are doubled until a cell shows that backslashes escape them."""

    def __init__(self, separators: str, escape: str | None) -> None:
        self.escape = escape
        edge = re.escape(separators.encode()) + rb"\r\n"
        cells = {mark: rb'(?<![^%b])"(%b)"' % (edge, inside) for mark, inside in _INSIDE.items()}

        def patterns(ending: bytes) -> dict[str, re.Pattern[bytes]]:
            """Text up to the first quote that opens a cell and does not close it. Any other quote is a character."""
            text = rb'(?:[^"]++|%b%b|(?<=[^%b])")*+'
            return {mark: re.compile(text % (cell, ending, edge), re.S) for mark, cell in cells.items()}

        self._closed, self._sound = patterns(b""), patterns(rb"(?= *+(?![^%b]))" % edge)
        self._cell_end = re.compile(rb'[^"\\%b]"(?=[%b])' % (edge, edge))  # whatever came before, no cell is open here
        self._escaped_cell = re.compile(cells["\\"], re.S)

    def whole_rows(self, text: bytes, is_all: bool) -> tuple[bytes, bytes]:
        """The rows that are complete, with their quotes doubled, and the rest as it was."""
        end = len(text) if is_all else _line_start(text, len(text))
        if b'"' not in text:
            return text[:end], text[end:]
        if not self.escape and b'\\"' in text:
            doubled, escaped = (_reach(pattern, text, end) for pattern in self._sound.values())
            is_broken = is_all or doubled < self._open_quote(text, end)  # and not merely cut by the end of the block
            self.escape = "\\" if is_broken and escaped > doubled else None
        while (opened := self._open_quote(text, end)) < end:
            end = _line_start(text, opened)
        return self._escaped_cell.sub(_doubled, text[:end]) if self.escape == "\\" else text[:end], text[end:]

    def _open_quote(self, text: bytes, end: int) -> int:
        """Where the cell starts that is still open at `end`, or else `end`."""
        near = self._cell_end.search(text, max(end - _NEAR, 0), end)
        return _reach(self._closed[self.escape or '"'], text, end, near.end() if near else 0)


def _reach(pattern: re.Pattern[bytes], text: bytes, end: int, start: int = 0) -> int:
    return found.end() if (found := pattern.match(text, start, end)) else start


def _line_start(text: bytes, position: int) -> int:
    start = text.rfind(b"\n", 0, position) + 1
    return max(start, text.rfind(b"\r", start, position) + 1)


def _doubled(cell: re.Match[bytes]) -> bytes:
    return b"\\".join(part.replace(b'\\"', b'""') for part in cell[0].split(b"\\\\"))
