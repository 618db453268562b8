"""A notification on its way to the user, and the buttons with which they can answer one."""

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
    closes_ask: int | None = None  # It silently takes the place of this ask's notification, and so of its buttons.
    id: int = 0


class NotificationChanges(TypedDict, total=False):
    """The fields of a notification that an update may write."""

    next_at: float | None
    tries: int
    last_error: str


class Button(NamedTuple):
    """One option of one ask, as it was sent to one destination. Only the notification has its secret."""

    rig: str
    destination: str
    ask_id: int
    option: str
    digest: str  # Of its secret.
    fingerprint: str  # Of all that the ask meant when it was sent.
    created_at: float
    is_live: bool = True  # Once it is not, it never is again.
    taps: tuple[str, ...] = ()  # ntfy's ids of the taps that have been dealt with, since ntfy may deliver one again.
    id: int = 0


class ButtonChanges(TypedDict, total=False):
    """The fields of a button that an update may write."""

    is_live: bool
    taps: tuple[str, ...]
