"""A notification on its way to the user."""

from typing import NamedTuple, TypedDict


class Notification(NamedTuple):
    rig: str
    cause: str
    title: str
    text: str
    destination: str = ""
    ask_id: int | None = None
    until: float = 0  # When it is stale and its cause can come again; 0 is never.
    next_at: float | None = None  # None once it is sent, stale or given up on.
    tries: int = 0
    last_error: str = ""
    id: int = 0


class NotificationChanges(TypedDict, total=False):
    """The fields of a notification that an update may write."""

    next_at: float | None
    tries: int
    last_error: str
