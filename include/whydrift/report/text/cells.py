"""Values and tables in which users' text is only ever text."""

import re
from collections.abc import Iterable, Sequence
from io import StringIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from whydrift.base.findings import PAGES

# Control codes, and the marks that reorder text or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = (
    dict.fromkeys([*PAGES, "major"], "bold red")
    | dict.fromkeys(["watch", "no_data", "false_alarm", "moderate"], "yellow")
    | dict.fromkeys(["ok", "stable"], "green")
)


def plain(value: object) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def coloured(word: str | None) -> Text:
    """An action or a band."""
    return Text(plain(word or "-"), _STYLES.get(word or "", ""))


def figure(value: float | None, form: str = ".4g") -> str | None:
    if value is None:
        return None
    return format(value, ",.0f" if form.endswith("g") and 1000 <= abs(value) < 1e12 else form)


def table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[object]], note: str = "", unbroken: Sequence[int] = ()
) -> Table:
    """A header that starts with `>` is aligned to the right. A cell that is None shows as a dash."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, min_width=len(title))
    grid.title, grid.title_justify = Text(plain(title), "bold"), "left"
    grid.caption, grid.caption_justify = Text(plain(note), "dim"), "left"
    for position, header in enumerate(headers):
        grid.add_column(
            Text(plain(header.removeprefix(">"))),
            justify="right" if header.startswith(">") else "left",
            overflow="fold",
            no_wrap=position in unbroken,
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else Text(plain("-" if cell is None else cell)) for cell in row))
    return grid


def as_text(view: RenderableType) -> str:
    """With no colour, for a log or `print`."""
    Console(file=(written := StringIO()), width=110, color_system=None, force_jupyter=False).print(view)
    return "\n".join(line.rstrip() for line in written.getvalue().splitlines())
