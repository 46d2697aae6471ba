"""Send one message through Apprise."""

import logging
import re
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

from whydrift.base.findings import Action
from whydrift.errors import WhydriftError
from whydrift.monitor.source import expand

if TYPE_CHECKING:
    import apprise

TIMEOUT_SECONDS = 30
_LEVELS = {"opened": "failure", "changed": "warning", "resolved": "success", "failed": "failure"}


@dataclass(frozen=True)
class Message:
    day: date
    kind: Literal["opened", "changed", "resolved", "failed"]
    action: Action | None
    title: str
    body: str


def _sender(url: str) -> "apprise.Apprise":
    import apprise  # slow to import, and most nights have nothing to send

    logging.getLogger("apprise").propagate = False  # its records can hold the URL
    logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)  # as can these, and a webhook's path is secret
    if not (sender := apprise.Apprise()).add(expand(url)):
        raise WhydriftError("It is not an Apprise URL. Write one such as slack://TOKEN/#channel or json://host/path.")
    return sender


def check(url: str) -> str | None:
    """What is wrong with an entry of `notify`. Sends nothing."""
    try:
        _sender(url)
    except WhydriftError as error:
        return str(error)
    return None


def send(url: str, message: Message) -> str | None:
    """Returns what went wrong, with no part of the URL."""
    if problem := check(url):
        return problem
    body = re.sub(r"@(?=\w|&)", "@\N{WORD JOINER}", message.body)  # a category named @everyone must ping nobody
    level = _LEVELS[message.kind]
    with _sender(url).notify(body, message.title, level, body_format="text", timeout=TIMEOUT_SECONDS) as result:
        if result:
            return None
        problem = " ".join(entry.message for entry in result.logs()) or "The service refused it."
    parts = re.findall(r"[^/:@?&=,#]{4,}", expand(url).partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        problem = problem.replace(part, "***")
    return problem
