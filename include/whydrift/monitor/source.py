"""Where rows come from."""

from whydrift.monitor.section import Section


class Source(Section):
    path: str | None = None
    url: str | None = None
    connection: str | None = None
    table: str | None = None
    query: str | None = None
