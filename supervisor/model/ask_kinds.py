"""The kinds of ask, and what each kind is like. What an answer does is in `answers/effects.py`."""

from enum import Enum, StrEnum, auto
from functools import cache
from typing import NamedTuple, assert_never


class AskKind(StrEnum):
    # A seat raises these.
    QUESTION = "question"  # It wants a decision.
    ASSUMPTION = "assumption"  # It has answered its own question, and gone on.
    EXIT = "exit"  # It finds that its row is not needed, or cannot be done.
    OVERRIDE = "override"  # It wants one commit let past one gate.
    FOLDER = "folder"  # It wants to write outside its worktree.
    PLAN = "plan"  # It proposes a plan.

    # A row is blocked on these.
    PAUSE = "pause"  # Its plan stops here for the user.
    ROUNDS = "rounds"  # It has come back to its author too often.
    PARKED = "parked"  # Its seat has blocked it too often.
    MODEL = "model"  # Its seat could not run the model that it names, or has moved up to.
    APPROVAL = "approval"  # A gate needs the user's yes to its commit.
    FAULT = "fault"  # git and the store disagree about it. One that blocks no row only informs.
    ROW_BUDGET = "row_budget"  # It has used up its budget, or a seat's work without a row has.

    # These are about the trunk.
    CHECK = "check"  # The check cannot run there, or has never passed.
    FAILING = "failing"  # Some of its tests fail, perhaps only on this machine.
    RED = "red"  # It fails the check, and the row that was to fix it has ended.
    UNTESTED = "untested"  # There is no check.

    # These are about an item of a source.
    OUTSIDER = "outsider"  # Its text is from outside the project, and no row has it yet.
    REPORT = "report"  # It is not known whether the source was told that its row has landed.

    # These stand for as long as their cause does.
    DAY_BUDGET = "day_budget"  # The team has used up the day's budget.
    FRUITLESS = "fruitless"  # The team has taken many turns and finished no row.
    FALLBACK = "fallback"  # The reviewers of another model family are away.
    LOGIN = "login"  # A CLI's login was refused.
    LIMIT = "limit"  # A CLI stays rate-limited.
    SCHEDULE = "schedule"  # A schedule has stopped.
    FAILED = "failed"  # A seat keeps crashing, or cannot start.
    STUCK = "stuck"  # A seat has stopped, and the recovery steps have not helped.
    DIALOG = "dialog"  # A seat waits at a dialog.
    UNKNOWN = "unknown"  # A seat's screen is not recognised.
    UNSENT_TEXT = "draft"  # Text in a seat's input box holds up its work.
    ROW = "row"  # A row, or a mission's branch, cannot move.
    CIRCLE = "circle"  # Rows wait for each other.
    DRAFTS = "drafts"  # Draft rows will not start as they are.
    PULL = "pull"  # A pull request needs a person.
    MERGED = "merged"  # A pull request was merged in spite of a late objection, or of its row's cancelling.
    HOST = "host"  # A host is out of reach.
    DISK = "disk"  # A disk is full.
    ERROR = "error"  # Something that the supervisor does keeps failing.

    # These report something that has happened.
    LOOP = "loop"  # A seat was stopped from doing something too often.
    DENIED = "denied"  # A seat's CLI keeps refusing its tool calls.
    MESSAGE = "message"  # A message did not reach its seat.
    BREACH = "breach"  # A seat got past the guard.
    TEMPLATE = "template"  # One of the repository's prompt templates is broken.
    NOTIFY = "notify"  # A notification could not be sent.
    UNSURE = "unsure"  # The decider was not sure, and there is no lead to ask.

    @property
    def traits(self) -> "Traits":
        return _traits_of(self)


class Option(StrEnum):
    """An answer that rig itself acts on."""

    APPROVE = "approve"
    GRANT = "grant"
    ALWAYS = "always"  # Agrees, now and in the same case later.
    ACCEPT = "accept"
    CONTINUE = "continue"
    YES = "yes"
    CLOSE = "close"
    RETRY = "retry"
    RESTART = "restart"
    RESET = "reset"
    FIX = "fix"
    REJECT = "reject"
    REFUSE = "refuse"
    DENY = "deny"
    NO = "no"
    SEEN = "seen"


# The options that grant nothing. Only these may be followed by words.
REFUSALS = (Option.REJECT, Option.REFUSE, Option.DENY, Option.NO, Option.SEEN)


class Takes(Enum):
    """What an ask takes for an answer."""

    NOTHING = auto()  # It closes when its cause has gone.
    WORDS = auto()  # Any. Its options are only suggestions.
    OPTION = auto()  # One of its options, or any words if it has none.
    OPTION_OR_WORDS = auto()  # rig acts on its option. Other words are for a seat to read.
    GO_AHEAD = auto()  # Any words but `no`, since every answer makes rig try again.


class Topic(StrEnum):
    """A word of the team file's `notify.on` under which an ask is sent to the user."""

    ASK = "ask"  # Every ask is sent under this one.
    FAILED = "failed"
    BUDGET = "budget"
    QUOTA = "quota"


class Traits(NamedTuple):
    """What one kind of ask is like."""

    takes: Takes
    options: tuple[Option, ...] = ()  # An ask has these, unless it is raised with options of its own.
    topic: Topic = Topic.ASK
    is_delegable: bool = False  # The user may permit the operator to answer it.
    is_from_seat: bool = False  # Its text is a seat's own words about its work.
    seat_waits: bool = False  # Its seat does nothing until the answer, and is not taken to be stuck.


@cache
def _traits_of(kind: AskKind) -> Traits:
    match kind:
        case AskKind.QUESTION:
            return Traits(Takes.WORDS, is_delegable=True, is_from_seat=True, seat_waits=True)
        case AskKind.ASSUMPTION:
            return Traits(Takes.NOTHING, is_from_seat=True)
        case AskKind.EXIT:
            return Traits(Takes.OPTION_OR_WORDS, (Option.CLOSE,), is_from_seat=True)
        case AskKind.OVERRIDE:
            return Traits(Takes.OPTION, (Option.GRANT, Option.REFUSE), is_from_seat=True, seat_waits=True)
        case AskKind.FOLDER:
            return Traits(Takes.OPTION, (Option.GRANT, Option.DENY), is_from_seat=True, seat_waits=True)
        case AskKind.PLAN:
            return Traits(Takes.OPTION, (Option.APPROVE, Option.REJECT), is_delegable=True, seat_waits=True)
        case AskKind.PAUSE:
            return Traits(Takes.OPTION, (Option.CONTINUE, Option.NO), is_delegable=True)
        case AskKind.ROUNDS:
            return Traits(Takes.WORDS, is_delegable=True)
        case AskKind.MODEL:
            return Traits(Takes.OPTION, (Option.RETRY, Option.RESET))
        case AskKind.REPORT:
            return Traits(Takes.OPTION, (Option.RETRY, Option.NO))
        case AskKind.APPROVAL | AskKind.OUTSIDER:
            return Traits(Takes.OPTION, (Option.APPROVE, Option.REJECT))
        case AskKind.FAULT:
            return Traits(Takes.OPTION)  # One that blocks a row is raised with `retry` and `restart`.
        case AskKind.ROW_BUDGET:
            return Traits(Takes.OPTION, (Option.CONTINUE,), Topic.BUDGET, seat_waits=True)
        case AskKind.DAY_BUDGET | AskKind.FRUITLESS:
            return Traits(Takes.OPTION, (Option.CONTINUE,), Topic.BUDGET)
        case AskKind.CHECK:
            return Traits(Takes.OPTION, (Option.RETRY, Option.FIX))
        case AskKind.FAILING:
            return Traits(Takes.OPTION, (Option.ACCEPT, Option.NO))
        case AskKind.RED:
            return Traits(Takes.GO_AHEAD)
        case AskKind.UNTESTED | AskKind.FALLBACK:
            return Traits(Takes.OPTION, (Option.YES, Option.NO))
        case AskKind.LOGIN | AskKind.LIMIT:
            return Traits(Takes.GO_AHEAD, topic=Topic.QUOTA)
        case AskKind.SCHEDULE:
            return Traits(Takes.OPTION, (Option.CONTINUE,))
        case AskKind.FAILED:
            return Traits(Takes.WORDS, topic=Topic.FAILED)
        case AskKind.BREACH | AskKind.TEMPLATE | AskKind.MERGED:
            return Traits(Takes.OPTION, (Option.SEEN,))
        case AskKind.PARKED | AskKind.STUCK | AskKind.LOOP | AskKind.DENIED | AskKind.MESSAGE:
            return Traits(Takes.WORDS)
        case AskKind.NOTIFY | AskKind.UNSURE:
            return Traits(Takes.WORDS)
        case AskKind.DIALOG | AskKind.UNKNOWN | AskKind.UNSENT_TEXT | AskKind.ROW | AskKind.CIRCLE:
            return Traits(Takes.NOTHING)
        case AskKind.DRAFTS | AskKind.PULL | AskKind.HOST | AskKind.DISK | AskKind.ERROR:
            return Traits(Takes.NOTHING)
        case _:
            assert_never(kind)


DELEGABLE = tuple(kind.value for kind in AskKind if kind.traits.is_delegable)
