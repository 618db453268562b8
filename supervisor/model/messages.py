"""A message on its way to a seat."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class MessageState(StrEnum):
    QUEUED = "queued"
    TYPED = "typed"
    DELIVERED = "delivered"
    FAILED = "failed"


class Notice(StrEnum):
    """The supervisor's own messages that code tells apart. Each of the others has only its template's name."""

    BRIEF = "brief"  # A row that the seat now owns.
    STARTUP = "startup"  # What it reads first in a new conversation.
    REMINDER = "reminder"  # It has stopped before its work was finished.
    ROOM = "room"  # A turn in the rig's room, which itself asks again if the turn is lost.
    ANSWERED = "answered"  # The answer to an ask.
    ADDED = "added"  # Comments on the row that it owns.
    MERGE = "merge"  # The lead is asked about a merge that the decider doubts.


class News(NamedTuple):
    """Something that a seat is told with its next prompt."""

    text: str
    topic: str = ""


class Message(NamedTuple):
    rig: str
    seat: str
    sender: str
    text: str
    created_at: float
    id: int = 0
    row_id: int | None = None  # Set when it only makes sense while the seat owns that row.
    notice: str = ""  # For one of the supervisor's: a `Notice`, or another name in `templates/notices`.
    now: bool = False  # It may be typed during a turn.
    joined: int | None = None  # The row that it has become part of. It is typed whatever happens to that row.
    separate: bool = False  # It is about no row, whatever the seat is working on.
    files: tuple[str, ...] = ()
    state: MessageState = MessageState.QUEUED
    reason: str = ""
    keys_unread: bool = False  # The reason is that the agent has not read the keys that were typed before.
    pending: bool = True  # The supervisor still has something to do for it.
    pastes: int = 0  # How often its text has been pasted.
    enters: int = 0  # How often Enter has been pressed since the latest paste.
    typed_at: float | None = None  # The latest keystroke.
    delivered_at: float | None = None
    answered_at: float | None = None  # The end of the turn that it started.
    answer: str | None = None
    preface: tuple[News, ...] = ()  # The seat's news, as typed before the text in the latest paste.
    depth: int = 0  # Its place in a chain of seats' messages, each sent in the turn that the one before began.


class MessageOptions(TypedDict, total=False):
    """The fields of a message that its sender may set."""

    row_id: int | None
    notice: str
    now: bool
    joined: int | None
    separate: bool
    files: tuple[str, ...]
    depth: int


class MessageChanges(TypedDict, total=False):
    """The fields of a message that an update may write."""

    sender: str
    text: str
    row_id: int | None
    now: bool
    joined: int | None
    files: tuple[str, ...]
    state: MessageState
    reason: str
    keys_unread: bool
    pending: bool
    pastes: int
    enters: int
    typed_at: float | None
    delivered_at: float | None
    answered_at: float | None
    answer: str | None
    preface: tuple[News, ...]
