"""A rig: one team on one repository."""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from supervisor.model.accounts import Account
from supervisor.model.ask_kinds import AskKind
from supervisor.model.failure import Failure
from supervisor.model.settings import RigSettings


class RigState(StrEnum):
    UP = "up"
    PAUSED = "paused"  # The seats run; nothing is dispatched or landed.
    DOWN = "down"


class RigKind(StrEnum):
    TEAM = "team"
    COUNCIL = "council"  # One session of `rig plan`. It has no rows.
    OPERATOR = "operator"  # The seat that works across all projects. It has no rows.


class BrokenTrunk(NamedTuple):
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
    has_passed: bool = False  # This run passed, or an earlier one of the same command did.
    seconds: float = 0
    tests_run: int | None = None  # Each count is None if the output has none that we know.
    tests_failed: int | None = None
    tests_skipped: int | None = None
    at: float = 0
    waived: bool = False  # There is no check, and the user has let rows land all the same.


class StandingApproval(NamedTuple):
    """An approval that the user has given in advance."""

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
    """The kinds of ask that the user has permitted the operator to answer."""

    kinds: tuple[AskKind, ...] = ()
    until: float | None = None


class Looked(NamedTuple):
    """When the user last read the rig's summary. See rules/looks.py."""

    at: float = 0
    since: float = 0  # Where that summary began.


class Source(NamedTuple):
    """How a rig was last brought up, for `rig up RIG` to repeat."""

    word: str  # What was given to `rig up`: a team file, or the name of a shipped team.
    runtime: str | None = None
    vars: dict[str, str] = {}


class Rig(NamedTuple):
    name: str
    repo: str  # This host's clone; on a host that has none, HOST:PATH of another.
    state: RigState
    rules: RigSettings  # The team file's settings.
    source: Source
    port: int  # The first of the landing worktree's ten.
    created_at: float
    last_started_at: dict[str, float] = {}  # When a row of each stage and priority was last started.
    broken_trunks: dict[str, BrokenTrunk] = {}  # By branch.
    approvals: tuple[StandingApproval, ...] = ()
    kind: RigKind = RigKind.TEAM
    delegated: Delegation = Delegation()
    origin: str = ""  # On a shared store, the host of the latest `rig up`.
    leader: str = ""  # On a shared store, the host that gives out and lands its rows.
    clones: dict[str, str] = {}  # On a shared store, each host's repository.
    trunk_check: TrunkCheck = TrunkCheck()
    standing_rules: tuple[StandingRule, ...] = ()
    excused_tests: tuple[str, ...] = ()  # Tests that fail on the trunk, and that the user has accepted.
    failures: dict[str, Failure] = {}  # By what was being done.
    looked: Looked = Looked()
    accounts: dict[str, Account] = {}  # By the names that rules/accounts.py gives them.


class RigChanges(TypedDict, total=False):
    """The fields of a rig that an update may write."""

    repo: str
    state: RigState
    rules: RigSettings  # The settings from its team file.
    source: Source
    last_started_at: dict[str, float]
    broken_trunks: dict[str, BrokenTrunk]
    approvals: tuple[StandingApproval, ...]
    delegated: Delegation
    origin: str
    leader: str
    clones: dict[str, str]
    trunk_check: TrunkCheck
    standing_rules: tuple[StandingRule, ...]
    excused_tests: tuple[str, ...]
    failures: dict[str, Failure]
    looked: Looked
    accounts: dict[str, Account]
