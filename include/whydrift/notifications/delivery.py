"""Send one message through Apprise."""

import logging
import re
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

from whydrift.base.findings import Action
from whydrift.base.time_limits import TimeLimitError, within
from whydrift.errors import WhydriftError
from whydrift.monitor.source import expand

if TYPE_CHECKING:
    import apprise

TIMEOUT_SECONDS = 30
NO_ANSWER = "The service did not finish its answer in time."
MessageKind = Literal["opened", "changed", "reminded", "resolved", "dismissed", "withdrawn", "failed", "recovered"]
# A pager closes the alarm on a success.
LEVELS: dict[MessageKind, str] = {
    "opened": "failure",
    "changed": "warning",
    "reminded": "failure",
    "resolved": "success",
    "dismissed": "success",
    "withdrawn": "info",
    "failed": "failure",
    "recovered": "success",
}


@dataclass(frozen=True)
class Message:
    day: date
    kind: MessageKind
    action: Action | None
    title: str  # the same for all messages about one alarm: a pager makes its key from it
    body: str  # what matters most comes first, since a service may take only the start
    incident_day: date | None = None
    feature: str | None = None  # the broken column, which other models may share

    @property
    def is_alarm(self) -> bool:
        return LEVELS[self.kind] in ("failure", "warning")


def _sender(url: str) -> "apprise.Apprise":
    import apprise  # slow to import, and most nights have nothing to send
    from apprise.plugins.pagerduty import NotifyPagerDuty

    logging.getLogger("apprise").propagate = False  # its records can hold the URL
    logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)  # as can these, and a webhook's path is secret
    # Apprise's own time limit leaves a thread behind that Python waits for at exit.
    sender = apprise.Apprise(asset=apprise.AppriseAsset(service_timeout=0))
    if not sender.add(url := expand(url)):
        raise WhydriftError("It is not an Apprise URL. Write one such as slack://TOKEN/#channel or json://host/path.")
    for service in sender:
        if not re.search(r"[?&]overflow=", url):
            service.overflow_mode = apprise.OverflowMode.TRUNCATE  # by default it sends too much, and is refused
        if isinstance(service, NotifyPagerDuty) and not re.search(r"[?&]action=", url):
            service.action = "map"  # by default even "resolved" raises an alarm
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
    try:
        problem = within(TIMEOUT_SECONDS, lambda: _post(url, message), NO_ANSWER)
    except TimeLimitError:
        return NO_ANSWER
    parts = re.findall(r"[^/:@?&=,#]{4,}", expand(url).partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        problem = problem and problem.replace(part, "***")
    return problem


def _post(url: str, message: Message) -> str | None:
    # A category named @everyone must ping nobody.
    title, body = (re.sub(r"@(?=\w|&)", "@\N{WORD JOINER}", text) for text in (message.title, message.body))
    with _sender(url).notify(body, title, LEVELS[message.kind], body_format="text") as result:
        return None if result else " ".join(entry.message for entry in result.logs()) or "The service refused it."
