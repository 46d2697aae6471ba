"""Values and tables in which users' text is only ever text."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

# Control codes, and the marks that reorder text or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = (
    dict.fromkeys(["fix_data", "investigate", "retrain", "major"], "bold red")
    | dict.fromkeys(["watch", "no_data", "moderate"], "yellow")
    | dict.fromkeys(["ok", "stable"], "green")
)


def plain(value: object) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def coloured(word: str | None) -> Text:
    """An action or a band."""
    return Text(plain(word or "-"), _STYLES.get(word or "", ""))


def figure(value: float | None, form: str = ".4g") -> str | None:
    return None if value is None else format(value, form)


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A header that starts with `>` is aligned to the right. A cell that is None shows as a dash."""
    grid = Table(title=Text(plain(title), "bold") if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    grid.show_edge = grid.pad_edge = False
    grid.min_width = len(title)
    for header in headers:
        right = header.startswith(">")
        grid.add_column(Text(header.lstrip(">")), justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else Text(plain("-" if cell is None else cell)) for cell in row))
    return grid
