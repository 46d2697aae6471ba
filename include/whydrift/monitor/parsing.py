"""YAML in which every value is text until the schema says otherwise, and whose size is bounded."""

import re
from typing import Any

import yaml

from whydrift.errors import WhydriftError
from whydrift.monitor import limits

_Fast: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Fast):
    """YAML's own guesses would turn the column `no` into false, the code 007 into 7 and the version 1.10 into 1.1."""

    yaml_implicit_resolvers: dict[str, Any] = {}


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


def parse_yaml(content: bytes) -> Any:
    if len(content) > limits.FILE_BYTES:
        raise WhydriftError(f"the limit is {limits.FILE_BYTES:,} bytes. Check that this is the monitor, not the data.")
    try:
        _check_events(content)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a password.
        problem = " ".join(filter(None, (error.context, error.problem)))
        lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
        raise WhydriftError(
            f"line {' to '.join(map(str, lines))} is not valid YAML: {problem}. Indent with spaces, not tabs; "
            "put a plain space after each colon; put 'single quotes' around text that holds { } [ ] * \\ or a colon."
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise WhydriftError("this is not UTF-8 text. Save it as UTF-8.") from None


def _check_events(content: bytes) -> None:
    """Refuse repeated keys and runaway size before anything is built: a few aliases can stand for billions."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[Any, int, list[str | None]]] = []  # each open collection: its start, `values` then, its items
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            start, before, items = opened.pop()
            sizes[start.anchor] = values - before
            if isinstance(start, yaml.MappingStartEvent):
                _check_unique(items[::2])
        elif isinstance(event, yaml.NodeEvent):
            line = f"line {event.start_mark.line + 1}" if event.start_mark else "a line"
            if getattr(event, "tag", None):
                raise WhydriftError(f"{line} has a YAML tag. Remove it, or put text that starts with ! in quotes.")
            if opened:
                opened[-1][2].append(getattr(event, "value", None))
            if isinstance(event, yaml.AliasEvent):
                values += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event, values, []))
                sizes[event.anchor] = limits.VALUES  # an alias inside its own anchor has no end
            else:
                sizes[event.anchor] = len(getattr(event, "value", "")) // 100
                values += sizes[event.anchor]
            values += 1
            if values > limits.VALUES or len(opened) > limits.NESTING:
                raise WhydriftError(
                    f"{line} passes the limit of {limits.VALUES:,} values, aliases included, or of {limits.NESTING} "
                    "levels of nesting. Write it out more plainly."
                )


def _check_unique(keys: list[str | None]) -> None:
    seen = set()
    for key in filter(None, keys):
        if key in seen:
            raise WhydriftError(f"`{key[:60]}` is given twice; remove one.")
        seen.add(key)
