"""An ask: a question that only the user can answer."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class AskState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"  # Its cause went away first.


# Asks that only removing the cause settles.
UNANSWERABLE = ("row", "circle", "drafts", "dialog", "draft", "unknown", "pull", "host", "disk", "error")
DELEGABLE = ("question", "plan", "pause", "rounds")  # Asks that the operator can be given leave to answer.


class Ask(NamedTuple):
    """A question that only the human can answer."""

    rig: str
    kind: str
    text: str
    created_at: float = 0
    id: int = 0
    cause: str | None = None  # Set while the condition that raised it stands, so that it is asked once.
    seat: str | None = None
    row_id: int | None = None
    options: tuple[str, ...] = ()
    gate: str | None = None  # With the next: exactly what an approval or an override is for.
    commit: str | None = None
    subject: str | None = None  # What a yes is for, such as a folder or a plan.
    lead: str | None = None  # The seat that may answer it too.
    errand: int | None = None  # The message that put it to that seat, until the user is told of it.
    state: AskState = AskState.OPEN
    answer: str | None = None
    answered_by: str | None = None
    files: tuple[str, ...] = ()  # The answer's.
    closed_at: float | None = None


class AskChanges(TypedDict, total=False):
    """The fields of an ask that an update may write."""

    text: str
    cause: str | None
    seat: str | None
    row_id: int | None
    commit: str | None
    subject: str | None
    lead: str | None
    errand: int | None
    state: AskState
    answer: str | None
    answered_by: str | None
    files: tuple[str, ...]
    closed_at: float | None
