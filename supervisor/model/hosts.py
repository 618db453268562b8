"""The records that only a store shared by several hosts needs."""

from typing import NamedTuple, TypedDict


class Host(NamedTuple):
    name: str
    token: str
    home: str
    ssh: str
    capacity: int  # How many seats it takes.
    labels: tuple[str, ...] = ()
    draining: bool = False
    seen_at: float = 0  # Its latest heartbeat, by the database's clock.
    up_since: float = 0  # The start of its unbroken run of heartbeats, by the same clock.


class HostChanges(TypedDict, total=False):
    """The fields of a host that an update may write."""

    home: str
    ssh: str
    capacity: int
    labels: tuple[str, ...]
    draining: bool


class RemoteScreen(NamedTuple):
    """A seat's screen and transcript, for other hosts."""

    seat: str
    asked: int = 0  # How many times it has been asked for.
    served: int = 0  # What `asked` was when its host last replied.
    lines: int = 0  # How many lines of the transcript are wanted.
    screen: str = ""
    transcript: str = ""
    at: float = 0


class RemoteScreenChanges(TypedDict, total=False):
    """The fields of a remote screen that an update may write."""

    asked: int
    served: int
    lines: int
    screen: str
    transcript: str
    at: float


class File(NamedTuple):
    """An attached file, kept in the store for other hosts."""

    rig: str
    name: str
    content: bytes
    id: int = 0
