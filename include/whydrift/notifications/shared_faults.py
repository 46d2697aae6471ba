"""When several models break on one column on one day, the fault is upstream of them all, and is told once."""

from collections.abc import Mapping
from dataclasses import replace

from whydrift.notifications.delivery import Message

_LONGEST_NAME = 60  # so that the title fits every service


def is_shared(one: Message, other: Message) -> bool:
    """Later news is shared only by those that were paged together."""
    same = (one.kind, one.feature, one.incident_day) == (other.kind, other.feature, other.incident_day)
    return bool(one.feature) and same and (one.kind == "opened" or one.title == other.title)


def merged(messages: Mapping[str, Message]) -> Message:
    """By model."""
    first = next(iter(messages.values()))
    if len(messages) == 1:
        return first
    feature = " ".join((first.feature or "").split())[:_LONGEST_NAME]
    headline = first.body.partition("\n")[0]
    summary = f"{headline}\n{len(messages)} models share this fault in {feature}: {', '.join(messages)}"
    stories = [f"{model}\n" + message.body.partition("\n")[2] for model, message in messages.items()]
    title = f"whydrift: {feature} in several models, incident of {first.incident_day}"
    return replace(first, title=title, body="\n\n".join([summary, *stories]))
