"""A row: one piece of work."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.settings import Stage, StageKind


class RowState(StrEnum):
    DRAFT = "draft"
    QUEUED = "queued"
    ACTIVE = "active"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


class Part(StrEnum):
    """What a row is to a mission that is built on a branch of its own."""

    NONE = ""
    TASK = "task"  # It is cut from that branch, and lands there.
    CATCH_UP = "catch-up"  # The same, and its work is to merge the trunk.
    DELIVERED = "delivered"  # It was one of those, and the whole has brought it to the trunk.
    WHOLE = "whole"  # It takes that branch to the trunk.


PRIORITIES = ("routine", "urgent", "critical")


class Pull(NamedTuple):
    """A row's pull request, as of the last look."""

    number: int = 0  # The store finds it by this being first.
    url: str = ""
    branch: str = ""
    head: str = ""
    before: str = ""  # The head that we pushed over, which GitHub may go on showing for a while.
    pushed_at: float = 0
    watched: bool = False  # Somebody else opened it.
    shared: bool = False  # It has had commits that are not ours.
    offered: str | None = None  # The row's `checked`, while the next move is GitHub's.
    vouched: str = ""  # The commit whose status says that our gates are open.
    outdated: bool = False  # Our statuses there rest on verdicts that are void.
    told_at: float = 0  # Work that is begun after this is answered in a comment.
    counted: tuple[int, ...] = ()  # The proofs that GitHub still stands by.
    awaited: tuple[str, ...] = ("a first look",)
    call: str = ""  # What it needs a person for.
    unknown: str = ""  # Why the last look failed.
    seen: tuple[str, ...] = ()  # The failures and comments that have started work.
    chases: int = 0  # How often the trunk has moved from under its merge.
    changed_at: float = 0


class Checkpoint(NamedTuple):
    """What the remote has of a row's work, for the other hosts."""

    host: str = ""  # Where it was last worked on.
    tip: str | None = None
    files: str | None = None  # A commit of what was uncommitted, on top of that.
    pushed: tuple[str, ...] = ()


class Hold(NamedTuple):
    """Somebody's word that a row is to go no further."""

    by: str
    reason: str
    cause: str = ""  # Tells rig's own apart.


class Row(NamedTuple):
    rig: str
    summary: str
    flow: str
    stages: tuple[Stage, ...]  # Its own copy, so that editing a flow strands no row.
    stage: str
    state: RowState
    created_by: str
    created_at: float
    moved_at: float
    base: str  # The branch that it is cut from and lands on.
    id: int = 0
    body: str = ""
    contract: dict[str, str] = {}  # Fields given as options; the body's sections supply the rest.
    reason: str = ""
    owner: str | None = None
    authors: tuple[str, ...] = ()  # The latest is last.
    family: str | None = None  # The latest author's.
    holders: dict[str, str] = {}  # Who last held each stage.
    destination: str | None = None
    assignee: str | None = None  # Who is to hold this stage next.
    priority: str = "routine"
    scope: tuple[str, ...] = ()
    lock: int = 0  # Its claim on that scope; see waits.py.
    after: tuple[int, ...] = ()
    children: tuple[int, ...] = ()  # An epic's. It needs no seat, and is done when they are.
    mission: str | None = None
    slice: str | None = None
    key: str | None = None
    branch: str | None = None
    head: str | None = None
    fork: str | None = None  # The latest commit of the trunk that it is known to be built on.
    tests: str | None = None  # The commit at which its tests were locked,
    locked: tuple[str, ...] = ()  # and their files.
    unproven: bool = False  # They have yet to be seen to fail.
    examined: str = ""  # What it was when it was last checked for review.
    fresh: bool = False  # It has come back so often that a new conversation is to have it.
    afresh: bool = True  # Each seat that takes it up begins a new conversation.
    unwitnessed: bool = False
    exit: str = ""  # The stage at which it was found not to be needed, if a reviewer has not denied that.
    carried: str | None = None  # A salvage ref with uncommitted work for the next holder.
    rounds: int = 0  # Returns to its author since the human last had a say.
    findings: str = ""  # For the next brief.
    notes: dict[str, str] = {}  # The author's, for the reviewer.
    warned: tuple[int, ...] = ()  # Rows that it has been told it conflicts with.
    avoid: tuple[str, ...] = ()  # Seats that got stuck on this stage.
    waived: tuple[str, ...] = ()
    blocked_on: int | None = None
    blocked_until: float | None = None
    blocked_ask: int | None = None
    holds: tuple[Hold, ...] = ()
    pause: str = ""  # What the human must be asked about before it starts.
    errand: int | None = None  # The message that asked a seat to ground or to mend it.
    fault: str = ""  # The code of what the audit found.
    faults: int = 0
    depth: int = 0  # How many schedules, one upon another, led to it.
    trouble: str = ""  # Why the supervisor's last try to move it failed.
    merged: str | None = None  # The merge of `head` that is on its way, or that landed.
    checked: str | None = None  # That, or a later merge of the same train, on which the check ran.
    sealed: bool = False  # The trunk is being moved to `merged`: too late to change the row.
    pull: Pull = Pull()
    saved: Checkpoint = Checkpoint()
    offer: str | None = None  # A seat on another host than the leader's, which is to set its worktree and take it.
    part: Part = Part.NONE
    verify: tuple[str, ...] = ()  # Commands that must exit 0. Only the user's word puts one here.

    @property
    def hold(self) -> str:
        """Why it is to go no further. Empty if nobody holds it."""
        return "; ".join(hold.reason for hold in self.holds) if self.holds else ""

    @property
    def on_mission_branch(self) -> bool:
        return self.part in (Part.TASK, Part.CATCH_UP)

    @property
    def step(self) -> Stage:
        for stage in self.stages:  # Asked of every open row in every sweep, where a generator costs thrice as much.
            if stage.name == self.stage:
                return stage
        raise LookupError(self.stage)

    @property
    def finished(self) -> bool:
        return self.state in (RowState.DONE, RowState.CANCELLED)

    @property
    def lands(self) -> bool:
        return self.stages[-1].kind == StageKind.LAND


class Assignment(NamedTuple):
    """One time that a seat held a stage."""

    row_id: int
    seat: str
    family: str
    stage: str
    commit: str  # What the worktree was put on.
    brief: str
    started_at: float
    id: int = 0
    ended_at: float | None = None
    outcome: str | None = None
    summary: str = ""
    conversation: str | None = None  # The latest in which the seat worked on it,
    log: str | None = None  # and the CLI's own record of that, on the seat's host.
    note: str = ""  # With the next: that conversation's, as of when the seat left it.
    cost: float | None = None
