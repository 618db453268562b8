"""What a forge shows, in the same terms for each. Times are ISO 8601 in UTC, so they compare as text."""

from enum import StrEnum
from typing import NamedTuple


class PullState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    MERGED = "merged"


class Mergeable(StrEnum):
    """The forge's own view of whether a pull request can be merged."""

    CLEAN = "clean"
    UNSTABLE = "unstable"  # Protection is satisfied, but some check has not passed.
    BLOCKED = "blocked"  # Protection wants more.
    BEHIND = "behind"  # Protection wants the trunk merged in.
    DIRTY = "dirty"  # It conflicts with the trunk.
    DOUBTFUL = "doubtful"  # It conflicts or is still being tried, and the forge does not say which.
    DRAFT = "draft"
    UNKNOWN = "unknown"


class MergeMethod(StrEnum):
    """In the order in which rig falls back on them."""

    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class PullRequest(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    state: PullState
    author: str
    base: str
    head: str
    branch: str
    fork: str | None  # The repository that has the branch, if it is another. Empty if that has been deleted.
    mergeable: Mergeable
    requested: tuple[str, ...]  # Who has been asked for a review, and has yet to give it.
    merged_as: str | None
    merged_by: str
    labels: tuple[str, ...] = ()


class IssueState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"


class CloseReason(StrEnum):
    COMPLETED = "completed"
    NOT_PLANNED = "not_planned"
    DUPLICATE = "duplicate"


class Issue(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    author: str
    by_member: bool  # Its author may write to the repository.
    state: IssueState
    reason: CloseReason | None  # Why it is closed. Gitea does not tell.
    updated_at: str  # A comment or a label moves this too.
    editors: tuple[str, ...]  # Who last changed its title, and who its body, if anybody. Always empty on Gitea.
    labels: tuple[str, ...]


class Check(NamedTuple):
    id: str
    name: str
    by: str
    state: str  # In the forge's words.
    passed: bool | None  # None while it runs, and if it was cancelled: that says nothing about the commit.
    text: str = ""
    url: str | None = None
    job: int = 0  # Where its log is.
    suite: str = ""  # Two workflows can each have a job of one name.
    commit: str = ""  # Where the forge needs it to find the log.


class RemarkState(StrEnum):
    """What kind of thing was said. Templates compare these values."""

    CONVERSATION = ""  # A comment outside any review.
    APPROVED = "APPROVED"
    CHANGES = "CHANGES_REQUESTED"
    COMMENTED = "COMMENTED"  # A review with no verdict.
    REPLIED = "REPLIED"  # An answer in a thread on a line.
    DISMISSED = "DISMISSED"  # A request for changes that somebody has set aside.
    LAPSED = "LAPSED"  # An approval that was dismissed, as a push does on many branches. What it says still stands.


class ThreadComment(NamedTuple):
    place: str
    text: str
    resolved: bool = False  # A collaborator has resolved its thread.


class PullRemark(NamedTuple):
    """A review with its comments on lines, or a comment in the conversation."""

    id: str
    by: str
    text: str
    url: str = ""
    state: RemarkState = RemarkState.CONVERSATION
    commit: str | None = None
    lines: tuple[ThreadComment, ...] = ()
    at: str = ""  # When it was made.
    edited_at: str = ""  # When any part of it was last changed, where the forge tells.


class Policy(NamedTuple):
    """How a branch may be merged into."""

    methods: tuple[MergeMethod, ...]
    has_queue: bool = False
    may_merge: bool = True  # With our login.
    needs_signatures: bool = False


class RemovalCause(StrEnum):
    MERGED = "merged"
    FAILED = "failed"  # A check failed on its merge with those ahead of it.
    CONFLICT = "conflict"
    OTHER = "other"  # A person took it out, or the queue gave up on it.


class Removal(NamedTuple):
    """A pull request's leaving of the merge queue."""

    id: str
    cause: RemovalCause
    by: str
    reason: str  # In the forge's words.
    commit: str | None  # The merge that the queue tried.


class QueuePlace(NamedTuple):
    """Where a pull request stands with the merge queue."""

    is_in: bool = False
    commit: str | None = None  # The merge that the queue is trying.
    removal: Removal | None = None  # The latest.
