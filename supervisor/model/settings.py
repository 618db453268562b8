"""What a team file comes to, once it is read and checked. Rigs, seats and rows each store their own copy."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.gates import GateName

EVERY_WINDOW = "*"  # In a reserve, it stands for any quota window.


class StageKind(StrEnum):
    WORK = "work"  # Ends with `rig done`; nothing is submitted.
    TESTS = "tests"  # Like a build, of tests that must fail until a later build.
    BUILD = "build"  # Ends with `rig done`, which fixes the row's head.
    REVIEW = "review"  # Ends with a verdict on the head.
    LAND = "land"  # The supervisor's own.


class Via(StrEnum):
    """Where rows are merged."""

    LOCAL = "local"  # In the user's repository.
    GITHUB = "github"  # Through pull requests.
    GITEA = "gitea"  # The same, on Gitea or Forgejo.

    @property
    def is_forge(self) -> bool:
        return self != Via.LOCAL

    @property
    def label(self) -> str:
        """What a sentence calls the forge."""
        return {Via.GITHUB: "GitHub", Via.GITEA: "Gitea"}.get(self, "the forge")


class Strategy(StrEnum):
    """How a row's commits reach the trunk."""

    MERGE = "merge"  # As they are, with a merge commit.
    SQUASH = "squash"  # As one commit.


class Stage(NamedTuple):
    """One step of a flow."""

    name: str
    kind: StageKind
    role: str | None = None
    gates: tuple[GateName, ...] = ()
    on_reject: str | None = None
    outcomes: dict[str, str] = {}  # Where each named ending leads.
    limit: int = 0  # On rows in progress here.
    prompt: str = ""  # Added to the brief.


class Amount(NamedTuple):
    """Money and tokens. In a budget, 0 is no limit."""

    dollars: float = 0
    tokens: int = 0


class Heavy(NamedTuple):
    slots: int = 0  # 0 is by the number of cores.
    timeout: float = 3600
    classes: dict[str, int] = {}


class Witness(NamedTuple):
    on: bool = False
    url: str | None = None
    member: dict[str, str] = {}  # How its seat differs from the reviewers'.


class Decider(NamedTuple):
    runtime: str | None = None
    model: str | None = None
    url: str | None = None
    command: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    bands: dict[str, tuple[float, ...]] = {}


class GuardSettings(NamedTuple):
    on: bool = True
    protect: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


class Notify(NamedTuple):
    to: tuple[str, ...] = ()  # Names of addresses; an address itself only until the rig is stored.
    on: tuple[str, ...] = ()
    summary_at: int = 0  # Minutes after local midnight.
    answers: bool = False  # An ask that goes to ntfy has buttons, and a tap on one answers it.


class WorkSource(NamedTuple):
    """Where rows come from by themselves: a label on the forge, or else a command."""

    name: str
    every: float
    label: str = ""
    command: str = ""
    report: str = ""  # The command that is told of each landing.
    secrets: tuple[str, ...] = ()
    trusted: bool = False  # For the items that do not say.
    flow: str = ""
    priority: str = ""


class RigSettings(NamedTuple):
    """A team file's settings as they stood at `rig up`, so that no branch can change the rules that judge it."""

    trunk: str
    check: str | None = None
    untested: bool = False  # The team file says `check: none`.
    check_timeout: float = 3600
    hidden_check: str | None = None
    hidden_paths: tuple[str, ...] = ()  # What that command names, which seats may not read.
    changed_tests: str = "reviewer"  # Who may let a row fail the trunk's tests: `reviewer` or `user`.
    flow: str = "change"
    flows: dict[str, tuple[Stage, ...]] = {}
    contract: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    wip: dict[str, int] = {}
    age_after: float = 3600
    copy: tuple[str, ...] = ()
    setup: str | None = None
    setup_on: tuple[str, ...] = ()
    teardown: str | None = None
    detected: tuple[str, ...] = ()  # The settings that the team file leaves to the repository's own files.
    stuck_after: float = 900
    max_restarts: int = 3
    restart_window: float = 1800
    max_turn: float = 4 * 3600
    retry_after: float = 60
    move_after: float = 1800  # A row that a limit would idle for longer goes to another account. 0 is never.
    relaunch_idle_after: float = 0  # 0 is never.
    sleep_after: float = 0  # 0 is never.
    relay_at: float = 80  # Percent of the context. 0 is never.
    per_row: Amount = Amount()
    per_day: Amount = Amount()
    reserve: dict[str, float] = {}  # The percent of each quota window that is the user's. See `EVERY_WINDOW`.
    independence: str = "family"
    fallback_after: float = 1800
    max_rounds: int = 5
    prompts: dict[str, str] = {}  # The repository's own templates, by name.
    vars: dict[str, str] = {}
    strategy: Strategy = Strategy.MERGE
    push: str | None = None  # A remote, whose branches are then the ones that count.
    url: str = ""  # The URL of that remote, without credentials, for other hosts to clone.
    lost_after: float = 300
    checkpoint_every: float = 120
    via: Via = Via.LOCAL
    server: str = ""  # Gitea's address, where the remote's URL does not tell it.
    auto_merge: bool = False
    required_bots: tuple[str, ...] = ()
    batch: int = 8
    approval: bool = False
    risky: tuple[str, ...] = ()
    visual: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    heavy: Heavy = Heavy()
    witness: Witness = Witness()
    decider: Decider = Decider()
    guard: GuardSettings = GuardSettings()
    sandbox: bool = False  # The team file gives one to some seat, so the check runs in one too.
    culture: str = ""
    room_turns: int = 8
    notify: Notify = Notify()
    sources: tuple[WorkSource, ...] = ()

    @property
    def limits_spending(self) -> bool:
        return any(self.per_row) or any(self.per_day) or bool(self.reserve)

    @property
    def forge_remote(self) -> str:
        """The remote whose forge has the pull requests and issues. A rig that lands by itself may have one too."""
        return self.push or "origin"

    def onto(self, base: str) -> str:
        """Name the branch that a row is cut from and lands on, as one would type it."""
        return f"{self.push}/{base}" if self.push else base

    def tip_of(self, base: str) -> str:
        """Return the full name of that branch's ref."""
        return f"refs/remotes/{self.push}/{base}" if self.push else f"refs/heads/{base}"


class Server(NamedTuple):
    """An MCP server: a command, or else an address."""

    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str | None = None


class Greeting(NamedTuple):
    """A message that a seat is sent when it starts."""

    text: str
    on: tuple[str, ...] = ("fresh", "resume")


class SeatSpec(NamedTuple):
    """Everything that a launch is made from. When it changes, the seat is relaunched."""

    prompt: str = ""
    model: str | None = None
    effort: str | None = None
    args: tuple[str, ...] = ()
    permissions: str = "workspace"
    headless: bool = False
    guard: bool = True  # False if the team file does without it here.

    # For custom runtimes, terminals and `acp`.
    command: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    quit: str | None = None
    interrupt: str = "Escape"
    hooks: bool = False
    screen: dict[str, str] = {}

    env_digest: str = ""  # The values stay out of the store.
    login: str = ""  # A digest of those of its variables that choose an account.
    sandbox: bool = False
    wrap: tuple[str, ...] = ()
    write_roots: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    own_skills: tuple[str, ...] = ()  # As the team file lists them.
    skills: dict[str, str] = {}  # All that it has: the folder of each, by name.
    instructions: str = ""
    mcp: dict[str, Server] = {}
    after: tuple[str, ...] = ()  # Seats that start first.
    forgets: bool = False  # Every launch starts a new conversation.
    startup: tuple[Greeting, ...] = ()
    host: str | None = None  # A host's name or label.
