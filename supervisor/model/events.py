"""An entry in the log of everything that has happened."""

import re
from typing import Any, NamedTuple

from supervisor.model.errors import BadInput


class Event(NamedTuple):
    at: float
    type: str
    actor: str
    rig: str | None
    seat: str | None
    row_id: int | None
    data: dict[str, Any]
    id: int = 0


def accept_event_type(text: str) -> str:
    """Check a caller's type of event, which may have wildcards."""
    word = text.strip().lower()
    if not re.fullmatch(r"[\w*][\w.:*-]{0,99}", word, re.A):
        raise BadInput(
            f"{text[:100]!r} is not a type of event. Write it like deploy.finished, or with a wildcard: row.*"
        )
    return word
