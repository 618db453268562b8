"""What the store holds. Named tuples, because dataclasses would cost every command a millisecond each to define."""

from enum import StrEnum
from typing import Any, NamedTuple

from supervisor.model.examinations import Examination
from supervisor.model.settings import (
    Rules,
    SeatSpec,
    Stage,
    StageKind,
)

HUMAN = "human"
SUPERVISOR = "rig"
WITNESS = "witness"  # The name of its flow, its role and its pod.
SHEPHERD = "shepherd"  # The role and the pod of a seat that looks after one pull request.
MAIN, CAUCUS = "main", "caucus"  # A room's channels.


class RigState(StrEnum):
    UP = "up"
    PAUSED = "paused"  # The seats run; nothing is dispatched or landed.
    DOWN = "down"


class RigKind(StrEnum):
    TEAM = "team"
    COUNCIL = "council"  # One session of `rig plan`. Like the next, it has no rows.
    OPERATOR = "operator"


class Wanted(StrEnum):
    """What the user wants of a seat."""

    UP = "up"
    DOWN = "down"
    GONE = "gone"  # To be stopped, salvaged and forgotten.


class SeatState(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    NEEDS_INPUT = "needs_input"  # A dialog waits for the human.
    LIMITED = "limited"  # A rate or usage limit, or an expired login.
    STUCK = "stuck"
    ASLEEP = "asleep"  # No process; a message or a row wakes it.
    STOPPED = "stopped"
    FAILED = "failed"  # Given up on until the human launches it.
    UNKNOWN = "unknown"  # Never typed into, killed or deleted.


class Ending(StrEnum):
    """How a launch ended."""

    STOPPED = "stopped"  # By us.
    CRASHED = "crashed"  # The agent exited by itself.
    LOST = "lost"  # Its pane vanished: tmux or the machine went down.


class Cause(StrEnum):
    """Why a seat is launched."""

    ASKED = "asked"  # By the human, who is waiting.
    CHANGED = "changed"  # Its settings did.
    RESTART = "restart"  # It died.
    STUCK = "stuck"
    LIMIT = "limit"  # A limit is over, but has left it unable to take a prompt.
    IDLE = "idle"
    WOKEN = "woken"
    RELAY = "relay"
    SWITCH = "switch"  # To another conversation: a row's, or its own after a row.


class Reminder(StrEnum):
    """Whether a seat may be told that its turn ended with no verdict or hand-in."""

    ALLOWED = "allowed"  # It has read a message, and has not been told since.
    DUE = "due"  # Besides, a turn has just ended and has yet to be looked at.


class LimitKind(StrEnum):
    USAGE = "usage"
    LOGIN = "login"
    OUTAGE = "outage"
    CONTEXT = "context"  # The conversation is too long for the model, so only a new one can go on.
    REFUSED = "refused"  # Any other error, such as a spend limit, a barred account or a model that is gone.


class RelayStage(StrEnum):
    WANTED = "wanted"  # At the end of this turn.
    SELF = "self"  # The seat has been asked for a note.
    PEER = "peer"  # Another has.
    READY = "ready"  # The next launch starts a new conversation, from the note.


class MessageState(StrEnum):
    QUEUED = "queued"
    TYPED = "typed"
    DELIVERED = "delivered"
    FAILED = "failed"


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


class BranchState(StrEnum):
    UNCUT = "uncut"  # The supervisor has yet to make it.
    BUILDING = "building"
    OFFERED = "offered"  # A row for the whole is open, and has all of its work.
    RESTING = "resting"  # It has nothing to land, or that row was cancelled.
    LANDED = "landed"


class AskState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"  # Its cause went away first.


class RemarkKind(StrEnum):
    REQUEST = "request"  # What the user said before there was a row.
    FOLLOW_UP = "follow_up"
    ANSWER = "answer"
    ASSUMPTION = "assumption"  # An agent's, on which it went on without an answer.


# Asks that only removing the cause settles.
UNANSWERABLE = ("row", "circle", "drafts", "dialog", "draft", "unknown", "pull", "host", "disk", "error")
DELEGABLE = ("question", "plan", "pause", "rounds")  # Asks that the operator can be given leave to answer.
PRIORITIES = ("routine", "urgent", "critical")
REJECT_CODES = (
    "spec-mismatch",
    "regression-risk",
    "missing-verification",
    "security-risk",
    "integration-breakage",
    "defect",
    "other",
)


class Red(NamedTuple):
    """A trunk that fails the check by itself."""

    commit: str
    row: int  # Filed to fix it; 0 while it is the user's to see to.
    at: float
    output: str = ""  # Kept until there is a row to hold it.


class TrunkCheck(NamedTuple):
    """The latest run of the check on the trunk."""

    check: str | None = None
    setup: str | None = None
    commit: str = ""
    passed: bool = False
    judged: bool = True  # False if it could not run as it should.
    has_passed: bool = False  # This run or an earlier one of the same command.
    seconds: float = 0
    tests_run: int | None = None  # With the next two: None if its output has no counts that we know.
    tests_failed: int | None = None
    tests_skipped: int | None = None
    at: float = 0
    waived: bool = False  # There is no check, and the user has let rows land all the same.


class Standing(NamedTuple):
    """An approval that the human has given in advance."""

    id: int
    paths: tuple[str, ...]
    mission: str | None
    until: float | None
    reason: str


class StandingRule(NamedTuple):
    """Something that the user has told every seat, now and later."""

    id: int
    text: str
    by: str  # The user, or the seat that passed their words on.
    at: float


class Delegation(NamedTuple):
    kinds: tuple[str, ...] = ()
    until: float | None = None


class Source(NamedTuple):
    """How a rig was last brought up, for `rig up RIG` to repeat."""

    word: str
    runtime: str | None = None
    vars: dict[str, str] = {}


class Failure(NamedTuple):
    """Of something that the supervisor does. It stands until that has worked."""

    text: str
    at: float
    tries: int = 1


class Rig(NamedTuple):
    name: str
    repo: str  # This host's clone; on a host that has none, HOST:PATH of another.
    state: RigState
    rules: Rules
    source: Source
    port: int  # The first of the landing worktree's ten.
    created_at: float
    served: dict[str, float] = {}  # When a row of each stage and priority was last started.
    red: dict[str, Red] = {}  # By branch.
    approvals: tuple[Standing, ...] = ()
    kind: RigKind = RigKind.TEAM
    delegated: Delegation = Delegation()
    origin: str = ""  # These three are for a shared store: the host of the latest `rig up`,
    leader: str = ""  # the one that dispatches and lands,
    clones: dict[str, str] = {}  # and each one's repository.
    checked: TrunkCheck = TrunkCheck()
    standing_rules: tuple[StandingRule, ...] = ()
    excused: tuple[str, ...] = ()  # Tests that fail on the trunk, and that the user has accepted.
    failures: dict[str, Failure] = {}  # By what was being done.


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


class Ladder(NamedTuple):
    """What has been tried on a seat that stopped."""

    rung: int = 0
    steps: int = 0  # In all, on this work.
    at: float = 0
    work: float = 0


class Limit(NamedTuple):
    kind: LimitKind | None = None  # Until a request succeeds.
    detail: str = ""
    at: float = 0
    until: float = 0  # 0 once it is being tried again.
    tries: int = 0
    tried_at: float = 0
    cut: bool = False  # A turn was cut short, and is to be taken up again.


class Relay(NamedTuple):
    stage: RelayStage | None = None
    why: str = ""
    at: float = 0
    message: int = 0  # The request for the note.
    by: str = ""
    text: str = ""


class Quota(NamedTuple):
    used: float  # Percent.
    resets_at: float


class Cursor(NamedTuple):
    """How far one of a CLI's logs has been counted. A response can be written several times as it grows."""

    offset: int = 0
    response: str = ""
    output: int = 0


class Gauge(NamedTuple):
    """What the CLI has reported about the conversation."""

    context: float | None = None  # Percent used.
    occupied: int = 0  # Tokens, for a CLI that gives no percentage, and
    window: int = 0  # how many would fit.
    quota: dict[str, Quota] = {}
    cost: float | None = 0  # Its running total as last counted, or None if it began without us.
    since: float = 0  # Entries before this were not spent by this seat.
    cursors: dict[str, Cursor] = {}


class Calls(NamedTuple):
    """The latest tool calls, as digests of what was run and what came back."""

    recent: tuple[str, ...] = ()
    repeats: int = 0
    novel_at: float = 0
    repeated_at: float = 0
    what: str = ""


class News(NamedTuple):
    """Something that a seat is told with its next prompt."""

    text: str
    topic: str = ""


class Conversation(NamedTuple):
    """One for a seat to go to."""

    id: str | None = None  # None is a new one.
    row: int | None = None  # None is the seat's own.
    note: str = ""  # The hand-over note that it began with.
    cost: float | None = 0  # Its running total when it was left.


class Focus(NamedTuple):
    """What a seat's conversation is about."""

    row: int | None = None  # None is the seat's own, for whatever is no row.
    blank: bool = False  # Nothing has been said in it.
    own: Conversation | None = None  # Put aside while the seat is in a row's.
    next: Conversation | None = None  # Where its next launch goes. Its mail waits for that.


class Seat(NamedTuple):
    name: str
    rig: str
    pod: str
    member: str
    role: str
    runtime: str
    family: str
    spec: SeatSpec
    host: str = ""
    port: int = 0
    worktree: str = ""
    wanted: Wanted = Wanted.UP
    state: SeatState = SeatState.STARTING
    reason: str = "waiting for the supervisor"
    since: float = 0
    checked: bool = False  # The supervisor has looked at it since it was last asked for.
    conversation: str | None = None
    launch: str | None = None  # The live one.
    relaunch: Cause | None = None  # Why the next launch was asked for, until it starts.
    fresh: bool = False  # The next launch starts a new conversation.
    not_before: float = 0  # Backoff after a crash.
    forgiven_at: float = 0  # Earlier crashes no longer count.
    checkout: int | None = None  # The row that the worktree was last set for.
    detached: bool = False  # On that row's commit, rather than its branch.
    loose: bool = False  # The worktree holds work that belongs to no row.
    human_at: float = 0  # The human's latest prompt.
    rested_at: float = 0  # The start of its idle spell, which only a turn ends.
    refreshed_at: float = 0  # Its latest relaunch for being idle.
    note: str = ""  # The hand-over note that its conversation began with.
    ladder: Ladder = Ladder()
    limit: Limit = Limit()
    relay: Relay = Relay()
    gauge: Gauge = Gauge()
    granted: tuple[str, ...] = ()  # Folders that the human has let it write.
    adrift: bool = False  # It was given up or moved, and its host has yet to see to that.
    news: tuple[News, ...] = ()  # Unread.
    focus: Focus = Focus()
    failures: dict[str, Failure] = {}  # By what was being done.

    @property
    def local_name(self) -> str:
        return self.name.partition("@")[0]

    @property
    def is_agent(self) -> bool:
        return self.runtime != "terminal"


class Launch(NamedTuple):
    """One start of a seat's process."""

    id: str
    seat: str
    host: str
    cause: Cause
    started_at: float
    resumed: str | None = None
    pid: int | None = None
    ready_at: float | None = None
    hook: SeatState | None = None  # What the agent last reported, and when.
    hook_at: float = 0
    prompt_at: float = 0
    turn_at: float | None = None  # The start of the turn that it is in.
    calls: Calls = Calls()
    confirmed: bool = False  # The CLI has said which conversation it resumed.
    interrupt: bool = False  # Wanted, and not yet typed.
    interrupted_at: float = 0
    log: str | None = None  # The CLI's own record of the conversation.
    ended_at: float | None = None
    ending: Ending | None = None
    output: str = ""
    guarded: bool = False  # A canary has shown that its CLI obeys the guard.
    reminder: Reminder | None = None
    reminded_of: str = ""  # The commit that it was last told to hand in, when it held no row.
    leftovers_before: float | None = None  # It claimed a row then, in a turn; what it had started is to be ended.


class Message(NamedTuple):
    rig: str
    seat: str
    sender: str
    text: str
    created_at: float
    id: int = 0
    row_id: int | None = None  # Set when it only makes sense while the seat holds that row.
    notice: str = ""  # The template, for one of the supervisor's.
    now: bool = False
    joined: int | None = None  # The row that it has become part of. It is typed whatever happens to that row.
    separate: bool = False  # It is about no row, whatever the seat is working on.
    files: tuple[str, ...] = ()
    state: MessageState = MessageState.QUEUED
    reason: str = ""
    pending: bool = True  # The supervisor still has something to do for it.
    pastes: int = 0
    enters: int = 0
    typed_at: float | None = None  # The latest keystroke.
    delivered_at: float | None = None
    answered_at: float | None = None  # The end of the turn that it started.
    answer: str | None = None
    preface: tuple[News, ...] = ()  # The seat's news, as typed before the text in the latest paste.
    depth: int = 0  # Its place in a chain of seats' messages, each sent in the turn that the one before began.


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


class Saved(NamedTuple):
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
    saved: Saved = Saved()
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


class ActionKind(StrEnum):
    COMMAND = "command"
    EDIT = "edit"
    SCREEN = "screen"  # What the pane showed, for a runtime with no session file.


class ActionState(StrEnum):
    OK = "ok"
    FAILED = "failed"
    RUNNING = "unfinished"  # Its CLI has not written down that it ended.


class Action(NamedTuple):
    """Something that a seat did. Its texts are masked and cut."""

    rig: str
    seat: str
    session: str  # With the next, what its CLI knows it by.
    call: str
    at: float
    kind: ActionKind
    command: str  # Of an edit, the files.
    state: ActionState = ActionState.RUNNING
    status: int | None = None
    output: str = ""
    subagent: bool = False
    row_id: int | None = None
    assignment: int | None = None
    id: int = 0


class Proof(NamedTuple):
    """A verdict about one exact commit."""

    row_id: int
    kind: str
    passed: bool
    commit: str
    by: str
    family: str | None
    summary: str
    created_at: float
    id: int = 0
    code: str | None = None  # A reason for rejecting, a gate, a page or a command, as its kind has it.
    files: tuple[str, ...] = ()
    examination: Examination = Examination()  # The tests that it speaks of.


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


class Remark(NamedTuple):
    """Words that bear on what a row is to be, exactly as they were said. Every stage is shown them."""

    kind: RemarkKind
    by: str
    text: str
    at: float
    to: str = ""  # The seat that was told.
    question: str = ""
    files: tuple[str, ...] = ()
    source: str = ""  # Such as `message 12`. Rows that share one came from the same request.
    row_id: int = 0
    id: int = 0


class Schedule(NamedTuple):
    """A message to send or a row to make: at a time, at an interval, by a cron expression or on an event."""

    rig: str
    created_by: str
    seat: str | None = None
    text: str = ""
    fields: dict[str, Any] = {}  # Of the row, when there is no seat.
    every: float | None = None
    cron: str | None = None
    on: str | None = None
    next_at: float | None = None
    cursor: int = 0
    fired_at: float | None = None
    made: int | None = None  # The latest message or row.
    unattended: int = 0
    trouble: str = ""
    id: int = 0


class Plan(NamedTuple):
    """A mission's plan, as it was approved or imported."""

    rig: str
    mission: str
    text: str
    summary: str = ""  # Its success criteria.
    request: tuple[Remark, ...] = ()  # What the user had asked for.
    branch: str | None = None  # With the next: only while it is a proposal that waits for a yes.
    ask_id: int | None = None
    id: int = 0


class MissionBranch(NamedTuple):
    """The branch that a mission is built on, until its whole has landed."""

    rig: str
    mission: str
    name: str
    state: BranchState = BranchState.UNCUT
    ours: bool = False  # rig made it, so `rig gc` may remove it.
    whole: int | None = None  # The latest row for the whole.
    followed_at: float = 0  # It has what the trunk had then.
    gathered_at: float = 0  # When the whole last took in its work, or the user said to land it as it is.
    trouble: str = ""
    id: int = 0


class Job(NamedTuple):
    """A heavy command that runs, or waits for a slot."""

    kind: str
    priority: str
    command: str
    seconds: float
    lock: str = ""
    seat: str | None = None
    host: str = ""
    slots: int = 0  # The limits under which it was queued: in all,
    kind_slots: int = 0  # and of its kind.
    queued_at: float = 0
    started_at: float | None = None
    id: int = 0


class Post(NamedTuple):
    """Something said in a rig's room."""

    rig: str
    channel: str
    sender: str
    text: str
    to: tuple[str, ...]  # The seats that it gave a turn.
    at: float
    id: int = 0


class Call(NamedTuple):
    """A seat's turn in a room."""

    seat: str
    message: int
    purpose: str
    since: int  # The last post that the seat had seen before.
    tries: int = 1


class Step(NamedTuple):
    """Where a council stands in a caucus, a draft or finalizing."""

    kind: str = ""
    phase: str = ""
    topic: str = ""  # Or a digest of the plan as it was before a draft; or, in finalizing, the lead's account.
    round: int = 0
    rounds: int = 0
    mends: int = 0
    answers: dict[str, str] = {}  # This round's.


class Room(NamedTuple):
    rig: str
    updated_at: float
    seen: dict[str, int] = {}  # The last post that each seat was given.
    calls: tuple[Call, ...] = ()
    busy: bool = False
    turns: int = 0  # That agents have asked of each other since the human last spoke.
    title: str = ""  # From here to `outcomes`: a council's.
    addressed: tuple[str, ...] = ()
    lead: str | None = None
    appointed: bool = False  # By the human, whose choice no vote replaces.
    research: bool = False  # The next message goes with the research brief.
    step: Step = Step()
    outcomes: tuple[str, ...] = ()
    told: int = 0  # These two are the operator's: the last ask that it was told of,
    summed_at: float = 0  # and its last daily summary.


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
    trouble: str = ""
    id: int = 0


class Glimpse(NamedTuple):
    """A seat's screen and transcript, for other hosts."""

    seat: str
    asked: int = 0  # It is wanted anew while this is above the next.
    served: int = 0
    lines: int = 0  # Of the transcript.
    screen: str = ""
    transcript: str = ""
    at: float = 0


class File(NamedTuple):
    """An attached one, for other hosts."""

    rig: str
    name: str
    content: bytes
    id: int = 0


class Receipt(NamedTuple):
    """An HTTP request that has been served, and must not act again if it is repeated."""

    key: str
    at: float
    digest: str = ""  # Of the request, to tell a repeat from another use of the key.
    reply: str = ""


class Usage(NamedTuple):
    at: float
    rig: str
    seat: str
    row_id: int | None
    input: int = 0  # Apart from what was read from the cache.
    cached: int = 0
    output: int = 0
    cost: float | None = None
    id: int = 0


class Event(NamedTuple):
    at: float
    type: str
    actor: str
    rig: str | None
    seat: str | None
    row_id: int | None
    data: dict[str, Any]
    id: int = 0
