"""A row: one piece of work."""

from enum import StrEnum
from typing import NamedTuple, TypedDict, Unpack, cast

from supervisor.model.plan_entries import PlanEntry
from supervisor.model.pulls import Pull
from supervisor.model.races import Race
from supervisor.model.settings import Stage, StageKind
from supervisor.model.steps import Choice


class RowState(StrEnum):
    DRAFT = "draft"
    QUEUED = "queued"
    ACTIVE = "active"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


ANY_OPEN = "open"  # In a filter, it stands for every state that is not finished.
STATE_FILTERS = (*map(str, RowState), ANY_OPEN)


class MissionPart(StrEnum):
    """What a row is to a mission that is built on a branch of its own."""

    NONE = ""
    TASK = "task"  # It is cut from that branch, and lands there.
    CATCH_UP = "catch-up"  # It merges the trunk into that branch.
    DELIVERED = "delivered"  # It was a task or a catch-up, and the final row has brought it to the trunk.
    FINAL = "whole"  # It takes that branch to the trunk.


class Ending(StrEnum):
    """How a finished row ended."""

    LANDED = "landed"
    WITH_MISSION = "with_mission"  # It landed on its mission's branch, which has since landed.
    ON_MISSION_BRANCH = "on_mission_branch"  # It landed there, and the trunk does not have it.
    NOTHING_TO_LAND = "nothing_to_land"  # Such as a task, an epic, or a change that the trunk already had.
    NOT_NEEDED = "not_needed"
    CANCELLED = "cancelled"
    IMPORTED = "imported"  # It was done or cancelled before rig knew of it.


class Priority(StrEnum):
    """How pressing a row or a heavy job is. The least pressing is first."""

    ROUTINE = "routine"  # The default.
    URGENT = "urgent"  # Also what rig gives to reverts and to a witness's findings.
    CRITICAL = "critical"  # Also what rig gives to the fix of a broken trunk.

    @property
    def rank(self) -> int:
        """A number that is higher for a more pressing priority."""
        return PRIORITIES.index(self)


PRIORITIES = tuple(priority.value for priority in Priority)


class Fault(StrEnum):
    """What the audit has found wrong with a row."""

    NONE = ""
    BASE_MISSING = "base-missing"  # The branch that it is to land on is gone.
    HEAD_MISSING = "head-missing"  # The commit that was submitted is gone.
    BRANCH_MISSING = "branch-missing"  # Its own branch is gone.
    OFF_TRUNK = "off-trunk"  # It landed, and the trunk no longer has it.


class HoldCause(StrEnum):
    """Why rig itself has put a row on hold."""

    UNTESTED = "untested"  # There is no check, and the user will not have rows land without one.
    STRANGER = "stranger"  # Somebody who is no collaborator has pushed to its pull request.
    UNLISTED = "unlisted"  # Its source's command no longer lists its item, and has not said why.
    FLOOD = "flood"  # A seat has filed too many rows.


class Checkpoint(NamedTuple):
    """What the remote has of a row's work, for the other hosts."""

    host: str = ""  # Where it was last worked on.
    tip: str | None = None
    files: str | None = None  # A commit of what was uncommitted, on top of `tip`.
    pushed: tuple[str, ...] = ()  # The commits that have a ref on the remote.


class Hold(NamedTuple):
    """Somebody's order that a row is to go no further."""

    by: str
    reason: str
    cause: str = ""  # A `HoldCause` if rig placed it. An imported hold may have any word here.


class Routing(NamedTuple):
    """What decides which seat takes the row next, and how it begins."""

    assignee: str | None = None  # The seat that is to own this stage next.
    avoid: tuple[str, ...] = ()  # Seats that got stuck on this stage.
    stage_owners: dict[str, str] = {}  # The seat that last owned each stage.
    author_family: str | None = None  # The model family of the latest author.
    earlier_families: tuple[str, ...] = ()  # Those that had that author's stage before.
    scope_claim: int = 0  # Its place among the rows that claim a scope, or 0. See rules/waits.py.
    offered_to: str | None = None  # A seat on another host, which is to prepare its worktree and take the row.
    new_conversation_per_seat: bool = True  # Each seat that takes the row up begins a new conversation.
    retry_in_new_conversation: bool = False  # The row has come back so often that the next try starts afresh.
    setbacks: dict[str, int] = {}  # How often it has come back to each stage or stuck there. See rules/steps.py.
    model_family: str = ""  # That of the model that it names, if the name tells.


class Blocked(NamedTuple):
    """What a blocked row waits for."""

    on_row: int | None = None
    until: float | None = None
    on_ask: int | None = None


class LockedTests(NamedTuple):
    """The tests that the row's tests stage wrote, which its builder may not change."""

    commit: str | None = None
    files: tuple[str, ...] = ()
    unproven: bool = False  # They have yet to be seen to fail without the build.


class ChangedFiles(NamedTuple):
    """The files that a submitted commit changes. They are kept so that a summary needs no git."""

    head: str = ""
    names: tuple[str, ...] = ()  # Only the first few.
    total: int = 0


class Landing(NamedTuple):
    """How far the row's commit has come on its way to the trunk."""

    fork: str | None = None  # The latest commit of the trunk that the row is known to be built on.
    began_on: str | None = None  # The commit from which an attempt set out.
    examined: str = ""  # What the row was when it was last checked before review.
    changed: ChangedFiles = ChangedFiles()
    waived: tuple[str, ...] = ()  # Gates that the user has let it pass without.
    merged: str | None = None  # The merge of `head` that is on its way, or that landed.
    checked: str | None = None  # The commit that the check ran on: `merged`, or a later merge of the same batch.
    sealed: bool = False  # The trunk is being moved to `merged`, so it is too late to change the row.
    unwitnessed: bool = False  # It has landed, and no witness of its mission has tried it yet.


class Problems(NamedTuple):
    """What has gone wrong with the row, and what is being done about it."""

    last_error: str = ""  # Why the supervisor's last try to move it failed.
    fault: Fault = Fault.NONE
    fault_count: int = 0
    pending_request: int | None = None  # The message that asked a seat to fill it in or to fix it.
    conflicts_with: tuple[int, ...] = ()  # Rows that its owner has been warned of.


class Row(NamedTuple):
    """One piece of work.

    Its own fields are what users know of a row. The supervisor's bookkeeping is in the parts at the end.
    """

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

    # What is asked for.
    body: str = ""
    contract: dict[str, str] = {}  # Fields given as options; the body's sections supply the rest.
    verify: tuple[str, ...] = ()  # Commands that must exit 0. Only the user's word puts one here.
    scope: tuple[str, ...] = ()
    priority: Priority = Priority.ROUTINE
    destination: str | None = None
    key: str | None = None
    attempts: int = 1  # How many seats are to race to build it.
    model: str | None = None
    effort: str | None = None

    # Its place among other rows.
    after: tuple[int, ...] = ()
    children: tuple[int, ...] = ()  # An epic's. It needs no seat, and ends when they have.
    attempt_of: int | None = None  # The row whose race it is part of. See model/races.py.
    follows_up: int | None = None  # The finished row that the user has added to, which made this one.
    reverts: tuple[int, ...] = ()  # The landed rows that it takes back out, once it has landed itself.
    reverted_by: int | None = None  # The landed row that has taken it back out. See work/reverted.py.
    mission: str | None = None
    slice: str | None = None
    part: MissionPart = MissionPart.NONE
    schedule_depth: int = 0  # How many schedules, one upon another, led to it.
    plan_entry: PlanEntry = PlanEntry()
    unticked: bool = False  # Its plan's file is not yet known to say that it is done.

    # Where it stands.
    reason: str = ""
    owner: str | None = None
    holds: tuple[Hold, ...] = ()
    pause: str = ""  # What the user must be asked before it starts.
    pause_is_step: bool = False  # Its plan pauses before every task, so this pause ends no phase.
    exit: str = ""  # The stage at which it was found not to be needed, if a reviewer has not denied that.
    imported_finished: bool = False  # It was over before it was imported, so its times are only those of the import.

    # The work so far.
    authors: tuple[str, ...] = ()  # The latest is last.
    branch: str | None = None
    head: str | None = None
    salvage_ref: str | None = None  # Uncommitted work for the next owner.
    notes: dict[str, str] = {}  # The author's, for the reviewer.
    findings: str = ""  # For the next brief.
    rounds: int = 0  # Returns to its author since the user last had a say.

    routing: Routing = Routing()
    blocked: Blocked = Blocked()
    locked_tests: LockedTests = LockedTests()
    landing: Landing = Landing()
    problems: Problems = Problems()
    pull: Pull = Pull()
    checkpoint: Checkpoint = Checkpoint()
    race: Race = Race()

    @property
    def hold(self) -> str:
        """Why it is to go no further. Empty if nobody holds it."""
        return "; ".join(hold.reason for hold in self.holds) if self.holds else ""

    @property
    def on_mission_branch(self) -> bool:
        return self.part in (MissionPart.TASK, MissionPart.CATCH_UP)

    @property
    def awaited(self) -> tuple[int, ...]:
        """The rows that it was told to wait for, whether or not they have finished."""
        blocker = self.blocked.on_row
        return (*self.after, *self.children, blocker) if blocker else self.after + self.children

    def stage_names(self, kind: StageKind) -> set[str]:
        return {stage.name for stage in self.stages if stage.kind == kind}

    @property
    def current_stage(self) -> Stage:
        for stage in self.stages:  # Asked of every open row in every sweep, where a generator costs thrice as much.
            if stage.name == self.stage:
                return stage
        raise LookupError(self.stage)

    @property
    def finished(self) -> bool:
        return self.state in (RowState.DONE, RowState.CANCELLED)

    @property
    def landed_as(self) -> str | None:
        """The commit as which it has landed. Until the row is done, `landing.merged` is only a trial."""
        return self.landing.merged if self.state == RowState.DONE else None

    @property
    def ending(self) -> Ending | None:
        """What has become of it. None while it is open."""
        if not self.finished:
            return None
        if self.imported_finished:
            return Ending.IMPORTED
        if self.state == RowState.CANCELLED:
            return Ending.CANCELLED
        if self.exit:
            return Ending.NOT_NEEDED
        if not self.landed_as:
            return Ending.NOTHING_TO_LAND
        if self.on_mission_branch:
            return Ending.ON_MISSION_BRANCH
        return Ending.WITH_MISSION if self.part == MissionPart.DELIVERED else Ending.LANDED

    @property
    def lands(self) -> bool:
        return self.stages[-1].kind == StageKind.LAND

    def with_changes(self, **changes: "Unpack[RowChanges]") -> "Row":
        """Return the row as an update would leave it, without storing anything."""
        fields = self._asdict()
        for name, value in changes.items():
            part = PART_WITH_FIELD.get(name)
            if part:
                fields[part] = fields[part]._replace(**{name: value})
            else:
                fields[name] = value
        return Row(**fields)

    def changes_to(self, other: "Row") -> "RowChanges":
        """Return the changes that make this row into the other."""
        changes = {}
        for name in RowChanges.__annotations__:
            if self.value_of(name) != other.value_of(name):
                changes[name] = other.value_of(name)
        return cast(RowChanges, changes)

    def value_of(self, name: str) -> object:
        """Return a field by the name that it has in `RowChanges`."""
        part = PART_WITH_FIELD.get(name)
        record = getattr(self, part) if part else self
        return getattr(record, name)


# The parts of a row whose fields are each stored, and can each be changed, by themselves.
PARTS = ("routing", "blocked", "locked_tests", "landing", "problems")
PART_WITH_FIELD = {field: part for part in PARTS for field in Row.__annotations__[part]._fields}


class RowChanges(TypedDict, total=False):
    """What an update may write: a field of the row, a whole part, or one field of a part."""

    summary: str
    body: str
    contract: dict[str, str]
    verify: tuple[str, ...]
    scope: tuple[str, ...]
    priority: Priority
    destination: str | None
    key: str | None
    attempts: int
    model: str | None
    effort: str | None
    flow: str
    stages: tuple[Stage, ...]
    base: str
    after: tuple[int, ...]
    children: tuple[int, ...]
    follows_up: int | None
    reverts: tuple[int, ...]
    reverted_by: int | None
    mission: str | None
    slice: str | None
    part: MissionPart
    schedule_depth: int
    plan_entry: PlanEntry
    unticked: bool
    stage: str
    state: RowState
    moved_at: float
    reason: str
    owner: str | None
    holds: tuple[Hold, ...]
    pause: str
    pause_is_step: bool
    exit: str
    imported_finished: bool
    authors: tuple[str, ...]
    branch: str | None
    head: str | None
    salvage_ref: str | None
    notes: dict[str, str]
    findings: str
    rounds: int

    blocked: Blocked
    locked_tests: LockedTests
    pull: Pull
    checkpoint: Checkpoint
    race: Race

    # Routing
    assignee: str | None
    avoid: tuple[str, ...]
    stage_owners: dict[str, str]
    author_family: str | None
    earlier_families: tuple[str, ...]
    scope_claim: int
    offered_to: str | None
    new_conversation_per_seat: bool
    retry_in_new_conversation: bool
    setbacks: dict[str, int]
    model_family: str

    # LockedTests
    unproven: bool

    # Landing
    fork: str | None
    began_on: str | None
    examined: str
    changed: ChangedFiles
    waived: tuple[str, ...]
    merged: str | None
    checked: str | None
    sealed: bool
    unwitnessed: bool

    # Problems
    last_error: str
    fault: Fault
    fault_count: int
    pending_request: int | None
    conflicts_with: tuple[int, ...]


class Assignment(NamedTuple):
    """One time that a seat owned a row at one stage."""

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
    reopened: bool = False  # It ended because the user added to the row, so nothing was submitted.
    conversation: str | None = None  # The latest in which the seat worked on it.
    log: str | None = None  # The CLI's own record of that conversation, on the seat's host.
    note: str = ""  # The hand-over note that the conversation began with.
    cost: float | None = None  # The conversation's running total when the seat left it.
    # What the seat ran. Where it was left to its CLI, the effort is empty, and the model is the one that it reported.
    runtime: str = ""
    model: str = ""
    effort: str = ""
    choice: Choice = Choice()


class AssignmentChanges(TypedDict, total=False):
    """The fields of an assignment that an update may write."""

    commit: str
    brief: str
    ended_at: float | None
    outcome: str | None
    summary: str
    reopened: bool
    conversation: str | None
    log: str | None
    note: str
    cost: float | None
    model: str
