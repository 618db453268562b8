"""What a row keeps of its pull request."""

from typing import NamedTuple, TypedDict


class Pull(NamedTuple):
    """A row's pull request, as of the last look."""

    number: int = 0
    url: str = ""
    branch: str = ""
    head: str = ""
    before: str = ""  # The head that we pushed over, which the forge may go on showing for a while.
    pushed_at: float = 0
    watched: bool = False  # Somebody else opened it.
    shared: bool = False  # It has had commits that are not ours.
    offered: str | None = None  # The checked merge that we have pushed, while we wait for the forge to act on it.
    vouched: str = ""  # The commit on which we have set the forge's status to say that our gates are open.
    outdated: bool = False  # Our statuses there rest on verdicts that are void.
    told_at: float = 0  # Work that is begun after this is answered in a comment.
    counted: tuple[int, ...] = ()  # The proofs that the forge still stands by.
    awaited: tuple[str, ...] = ("a first look",)
    call: str = ""  # Why a person must look at it, if one must.
    unknown: str = ""  # Why the last look failed.
    seen: tuple[str, ...] = ()  # The failures and comments that have started work.
    chases: int = 0  # How often we have merged again because the trunk moved first.
    changed_at: float = 0
    ours_to_close: bool = False  # We opened it, and close it if the row ends first.
    queued: bool = False  # It may be in the forge's merge queue.
    unqueued: str = ""  # How it came to leave that queue, if only a person may put it back.


class PullChanges(TypedDict, total=False):
    """The fields of a pull request that a look at it may change."""

    number: int
    url: str
    branch: str
    head: str
    before: str
    pushed_at: float
    watched: bool
    shared: bool
    offered: str | None
    vouched: str
    outdated: bool
    told_at: float
    counted: tuple[int, ...]
    awaited: tuple[str, ...]
    call: str
    unknown: str
    seen: tuple[str, ...]
    chases: int
    changed_at: float
    ours_to_close: bool
    queued: bool
    unqueued: str
