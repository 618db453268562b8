"""A seat, and each launch of its agent."""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from supervisor.model.failure import Failure
from supervisor.model.messages import News
from supervisor.model.settings import SeatSpec
from supervisor.model.steps import Choice, Step


class DesiredState(StrEnum):
    """What the user wants of a seat."""

    UP = "up"
    DOWN = "down"
    GONE = "gone"  # To be stopped, salvaged and forgotten.


class SeatState(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    NEEDS_INPUT = "needs_input"  # A dialog waits for the user.
    LIMITED = "limited"  # A rate or usage limit, or an expired login.
    STUCK = "stuck"
    ASLEEP = "asleep"  # No process; a message or a row wakes it.
    STOPPED = "stopped"
    FAILED = "failed"  # Given up on until the user launches it.
    UNKNOWN = "unknown"  # Never typed into, killed or deleted.


class ReasonCode(StrEnum):
    """The reasons for a seat's state that code acts on. `Seat.reason` says the same for people."""

    NONE = ""
    READY = "ready"  # It is idle, with an empty input box and nothing else to report.
    UNSENT_TEXT = "unsent-text"  # It is idle, and somebody has left text in its input box.
    AWAITS_HOOKS = "awaits-hooks"  # Its CLI has started, and no hook has fired yet.


class LaunchEnding(StrEnum):
    """How a launch ended."""

    STOPPED = "stopped"  # By us.
    CRASHED = "crashed"  # The agent exited by itself.
    LOST = "lost"  # Its pane vanished: tmux or the machine went down.


class LaunchCause(StrEnum):
    """Why a seat is launched."""

    ASKED = "asked"  # By the user, who is waiting.
    CHANGED = "changed"  # Its settings did.
    RESTART = "restart"  # It died.
    STUCK = "stuck"
    LIMIT = "limit"  # A limit is over, but has left it unable to take a prompt.
    IDLE = "idle"
    WOKEN = "woken"
    RELAY = "relay"
    SWITCH = "switch"  # To another conversation: a row's, or its own after a row.


class Reminder(StrEnum):
    """Whether a seat may be told that its turn ended with no verdict, or with nothing submitted."""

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


class Escalation(NamedTuple):
    """The recovery steps that have been tried on a seat that stopped."""

    rung: int = 0  # How far along the recovery steps it is.
    steps: int = 0  # How many have been taken in all, on this work.
    at: float = 0  # When the last was taken.
    work: float = 0  # When the work that they were taken for began.


class Limit(NamedTuple):
    """A rate limit or another refusal by the seat's provider, and the tries since."""

    kind: LimitKind | None = None  # Until a request succeeds.
    detail: str = ""
    at: float = 0
    until: float = 0  # 0 once it is being tried again.
    tries: int = 0
    tried_at: float = 0
    cut: bool = False  # A turn was cut short, and is to be taken up again.
    since: float = 0  # The first refusal since a request was last served.


class Relay(NamedTuple):
    """How far a seat's move to a fresh conversation has come."""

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


class ContextUsage(NamedTuple):
    """What the CLI has reported about the conversation."""

    context: float | None = None  # Percent used.
    occupied: int = 0  # Tokens in the context, for a CLI that gives no percentage.
    window: int = 0  # How many tokens would fit.
    quota: dict[str, Quota] = {}
    cost: float | None = 0  # Its running total as last counted, or None if it began without us.
    since: float = 0  # Entries before this were not spent by this seat.
    cursors: dict[str, Cursor] = {}  # By log file.
    model: str = ""  # The one that it last reported.


class ToolCalls(NamedTuple):
    """The latest tool calls, as digests of what was run and what came back."""

    recent: tuple[str, ...] = ()
    repeats: int = 0
    novel_at: float = 0
    repeated_at: float = 0
    what: str = ""


class Conversation(NamedTuple):
    """A conversation that a seat can go to."""

    id: str | None = None  # None is a new one.
    row: int | None = None  # None is the seat's own.
    note: str = ""  # The hand-over note that it began with.
    cost: float | None = 0  # Its running total when it was left.
    choice: Choice = Choice()


class Focus(NamedTuple):
    """What a seat's conversation is about."""

    row: int | None = None  # None is the seat's own, for whatever is no row.
    blank: bool = False  # Nothing has been said in it.
    own: Conversation | None = None  # Put aside while the seat is in a row's.
    next: Conversation | None = None  # Where its next launch goes. Its messages wait for that.


class Seat(NamedTuple):
    """One agent, with its own tmux session, worktree and conversation."""

    name: str
    rig: str
    pod: str
    member: str
    role: str
    runtime: str
    family: str
    spec: SeatSpec
    host: str = ""
    port: int = 0  # The first of its ten.
    worktree: str = ""
    wanted: DesiredState = DesiredState.UP
    state: SeatState = SeatState.STARTING
    reason: str = "waiting for the supervisor"
    reason_code: ReasonCode = ReasonCode.NONE
    since: float = 0  # When it entered its state.
    reconciled: bool = False  # The supervisor has looked at it since the user last asked for a change.
    conversation: str | None = None
    launch: str | None = None  # The live one.
    relaunch: LaunchCause | None = None  # Why the next launch was asked for, until it starts.
    fresh: bool = False  # The next launch starts a new conversation.
    not_before: float = 0  # Backoff after a crash.
    forgiven_at: float = 0  # Earlier crashes no longer count.
    checkout: int | None = None  # The row that the worktree was last set for.
    detached: bool = False  # On that row's commit, rather than its branch.
    has_unsubmitted_work: bool = False  # The worktree holds work that belongs to no row.
    human_at: float = 0  # The user's latest prompt.
    rested_at: float = 0  # The start of its idle spell, which only a turn ends.
    refreshed_at: float = 0  # Its latest relaunch for being idle.
    note: str = ""  # The hand-over note that its conversation began with.
    escalation: Escalation = Escalation()
    limit: Limit = Limit()
    relay: Relay = Relay()
    usage: ContextUsage = ContextUsage()
    granted: tuple[str, ...] = ()  # Folders that the user has let it write.
    evicted: bool = False  # It was given up on or moved, and its host has yet to clear up after it.
    news: tuple[News, ...] = ()  # Unread.
    focus: Focus = Focus()
    failures: dict[str, Failure] = {}  # By what was being done.
    steps: tuple[Step, ...] = ()  # Empty if it has only ever had one runtime, family and spec.
    choice: Choice = Choice()  # How those three follow from the steps. See rules/steps.py.
    closed_steps: tuple[int, ...] = ()  # Those that a long limit has closed, if another is open.

    @property
    def local_name(self) -> str:
        """Its name without the rig's."""
        return self.name.partition("@")[0]

    @property
    def is_agent(self) -> bool:
        return self.runtime != "terminal"

    @property
    def has_unsent_text(self) -> bool:
        """Whether text was in its input box when the supervisor last looked."""
        return self.reason_code == ReasonCode.UNSENT_TEXT


class SeatChanges(TypedDict, total=False):
    """The fields of a seat that an update may write."""

    role: str
    runtime: str
    family: str
    spec: SeatSpec
    host: str
    port: int
    worktree: str
    wanted: DesiredState
    state: SeatState
    reason: str
    reason_code: ReasonCode
    since: float
    reconciled: bool
    conversation: str | None
    launch: str | None
    relaunch: LaunchCause | None
    fresh: bool
    not_before: float
    forgiven_at: float
    checkout: int | None
    detached: bool
    has_unsubmitted_work: bool
    human_at: float
    rested_at: float
    refreshed_at: float
    note: str
    escalation: Escalation
    limit: Limit
    relay: Relay
    usage: ContextUsage
    granted: tuple[str, ...]
    evicted: bool
    news: tuple[News, ...]
    focus: Focus
    failures: dict[str, Failure]
    steps: tuple[Step, ...]
    choice: Choice
    closed_steps: tuple[int, ...]


class Launch(NamedTuple):
    """One start of a seat's process."""

    id: str
    seat: str
    host: str
    cause: LaunchCause
    started_at: float
    resumed: str | None = None  # The conversation that it was to resume.
    pid: int | None = None
    ready_at: float | None = None  # When it could first take a prompt.
    hook: SeatState | None = None  # The state that the agent last reported.
    hook_at: float = 0  # When it reported that.
    prompt_at: float = 0  # When it last reported a new prompt.
    turn_at: float | None = None  # The start of the turn that it is in.
    calls: ToolCalls = ToolCalls()
    confirmed: bool = False  # The CLI has said which conversation it resumed.
    interrupt: bool = False  # Wanted, and not yet typed.
    interrupted_at: float = 0
    log: str | None = None  # The CLI's own record of the conversation.
    ended_at: float | None = None
    ending: LaunchEnding | None = None
    output: str = ""
    guarded: bool = False  # A canary has shown that its CLI obeys the guard.
    reminder: Reminder | None = None
    reminded_of: str = ""  # The commit that it was last told to submit, when it owned no row.
    # When it claimed a row in mid-turn. What it had started by then is to be ended.
    leftovers_before: float | None = None


class LaunchChanges(TypedDict, total=False):
    """The fields of a launch that an update may write."""

    pid: int | None
    ready_at: float | None
    hook: SeatState | None
    hook_at: float
    prompt_at: float
    turn_at: float | None
    calls: ToolCalls
    confirmed: bool
    interrupt: bool
    interrupted_at: float
    log: str | None
    ended_at: float | None
    ending: LaunchEnding | None
    output: str
    guarded: bool
    reminder: Reminder | None
    reminded_of: str
    leftovers_before: float | None
