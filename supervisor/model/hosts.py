"""The records that only a store shared by several hosts needs."""

from typing import NamedTuple, TypedDict


class Host(NamedTuple):
    name: str
    token: str
    home: str
    ssh: str
    capacity: int
    labels: tuple[str, ...] = ()
    draining: bool = False
    seen_at: float = 0  # By the database's clock, like the next:
    up_since: float = 0  # since when it has beaten without a break.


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
    asked: int = 0  # It is wanted anew while this is above the next.
    served: int = 0
    lines: int = 0  # Of the transcript.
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
    """An attached one, for other hosts."""

    rig: str
    name: str
    content: bytes
    id: int = 0
