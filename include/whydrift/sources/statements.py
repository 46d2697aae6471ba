"""The SELECT over a source's table or query."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlparse import lexer, tokens

from whydrift.monitor import Source


def select_from(source: Source, dialect: sa.Dialect, *columns: Any) -> sa.Select:
    if source.table:
        # Part by part, since SQLAlchemy would quote catalog.schema as one name.
        name = ".".join(map(dialect.identifier_preparer.quote, source.table.split(".")))
        return sa.select(*columns).select_from(sa.table(sa.quoted_name(name, False)))
    words = _trimmed(source.query or "")
    at = _main_select(words) if dialect.name == "mssql" else 0  # SQL Server allows WITH only at the very start
    # A colon is the user's text, not a parameter.
    before, main = (sa.text("".join(text for _, text in part).replace(":", r"\:")) for part in (words[:at], words[at:]))
    select = _SelectAfter(*columns).select_from(main.columns().subquery("log"))
    select.before = before
    return select


def _trimmed(query: str) -> list[tuple[Any, str]]:
    """Its tokens, without the semicolons and comments at its end, or the semicolon that may come before WITH."""
    words = list(lexer.tokenize(query.lstrip("; \t\r\n")))
    while words and (words[-1][0] in tokens.Comment or not words[-1][1].strip("; \t\r\n")):
        words.pop()
    return [*words, (tokens.Newline, "\n")]  # which ends a comment of a form that only this database knows


def _main_select(words: list[tuple[Any, str]]) -> int:
    """The position of the SELECT that follows any WITH clause."""
    depth = 0
    for at, (_, text) in enumerate(words):
        depth += (text == "(") - (text == ")")
        if not depth and text.upper() == "SELECT":
            return at if any(kind is tokens.CTE for kind, _ in words[:at]) else 0
    return 0


class _SelectAfter(sa.Select):
    inherit_cache = False
    before: sa.TextClause


@compiles(_SelectAfter)
def _compile(select: _SelectAfter, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(select.before, **options) + compiler.visit_select(select, **options)
