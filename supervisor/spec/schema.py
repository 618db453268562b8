"""The keys of a team file and of a flow."""

import re
from itertools import groupby
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    ValidationError,
    model_validator,
)

from supervisor.model.errors import BadInput
from supervisor.model.races import MAX_ATTEMPTS
from supervisor.model.settings import Amount, StageKind
from supervisor.model.steps import MAX_STEPS
from supervisor.spec import values
from supervisor.spec.document import Document, fold, with_full_stop
from supervisor.spec.values import (
    Duration,
    Folded,
    Globs,
    Keyword,
    Name,
    Paths,
    Patterns,
    Permissions,
    Question,
    Share,
    Text,
    Texts,
    Topic,
    Variables,
    Words,
)

MAX_SEATS = 1000
MAX_STAGES = 32
MAX_SOURCES = 20


class Section(BaseModel):
    """A mapping in a team file. Its keys may be written in any case, and with - for _."""

    @model_validator(mode="before")
    @classmethod
    def fold_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = [field.alias or key for key, field in cls.model_fields.items()]
        folded = {}
        for key, value in given.items():
            if fold(key) not in keys:
                raise values.unknown(key, keys)
            if fold(key) in folded:
                raise ValueError(f"{key} is given twice. Remove one")
            folded[fold(key)] = value
        return {key: value for key, value in folded.items() if value is not None}


class Worktree(Section):
    copied: Paths | None = Field(default=None, alias="copy")
    setup: Text | None = None
    setup_on: Paths | None = None
    teardown: Text | None = None


class Supervise(Section):
    stuck_after: Duration | None = Field(default=None, gt=0)
    max_restarts: int | None = Field(default=None, ge=0, le=1000)
    restart_window: Duration | None = None
    max_turn: Duration | None = Field(default=None, gt=0)
    lost_after: Duration | None = Field(default=None, ge=10)
    checkpoint_every: Duration | None = Field(default=None, ge=1)
    retry_after: Duration | None = Field(default=None, ge=1)
    move_after: Annotated[float, BeforeValidator(values.seconds_or_never)] | None = None
    relaunch_idle_after: Annotated[float, BeforeValidator(values.seconds_or_never)] | None = None
    sleep_after: Annotated[float, BeforeValidator(values.seconds_or_never)] | None = None
    relay_at: Annotated[float, BeforeValidator(values.percent)] | None = None


class Budget(Section):
    per_row: Annotated[Amount, BeforeValidator(values.amount)] | None = None
    per_day: Annotated[Amount, BeforeValidator(values.amount)] | None = None
    reserve: Annotated[dict[str, float], BeforeValidator(values.reserve)] | None = None


class Review(Section):
    independence: Annotated[Literal["family", "seat"], Folded] | None = None
    fallback_after: Duration | None = None
    notes: Annotated[list[str], BeforeValidator(values.required_notes)] | None = None
    max_rounds: int | None = Field(default=None, ge=1, le=1000)
    changed_tests: Annotated[Literal["reviewer", "user"], Folded] | None = None


class Server(Section):
    command: Words = []
    args: Words = []
    env: Variables = {}
    url: Text | None = None

    @model_validator(mode="after")
    def one_way(self) -> "Server":
        if bool(self.command) == bool(self.url):
            raise ValueError("give an MCP server a command or a url, but not both")
        return self


class Greeting(Section):
    send: Annotated[Text, Field(min_length=1)]
    on: Annotated[list[Annotated[Literal["fresh", "resume"], Folded]], BeforeValidator(values.as_list)] = [
        "fresh",
        "resume",
    ]


class Guard(Section):
    protect: Globs = []
    allow: Globs = []
    commands: Texts = []


class Step(Section):
    runtime: Keyword | None = None
    model: Text | None = None
    effort: Annotated[Text, Folded] | None = None
    family: Annotated[Text, Folded] | None = None
    args: Words | None = None
    command: Text | list[Text] | None = None
    guard: Annotated[bool, BeforeValidator(values.on_or_off)] | None = None
    attempts: int = Field(default=0, ge=2, le=MAX_ATTEMPTS)


# An error's place leaves out a name in brackets.
ONE = Tag("[one]")
ONE_OR_LIST = Discriminator(lambda value: "[list]" if isinstance(value, list) else "[one]")
Listed = BeforeValidator(values.one_or_steps)
StepList = Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]
Runtimes = Annotated[StepList, BeforeValidator(values.runtime_steps), Tag("[list]")]
Models = Annotated[StepList, BeforeValidator(values.model_steps), Tag("[list]")]
Efforts = Annotated[StepList, BeforeValidator(values.effort_steps), Tag("[list]")]


class Defaults(Section):
    runtime: Annotated[Annotated[Keyword, ONE] | Runtimes, ONE_OR_LIST, Listed] = "auto"
    model: Annotated[Annotated[Text, ONE] | Models, ONE_OR_LIST, Listed] | None = None
    effort: Annotated[Annotated[Text, Folded, ONE] | Efforts, ONE_OR_LIST, Listed] | None = None
    family: Annotated[Text, Folded] | None = None
    permissions: Permissions | None = None
    mode: Annotated[Literal["interactive", "headless"], Folded] = "interactive"
    command: Text | list[Text] | None = None
    args: Words = []
    env: Variables = {}
    screen: Patterns = {}
    guard: Annotated[bool, BeforeValidator(values.on_or_off)] = True
    sandbox: Annotated[bool, Folded] = False
    wrap: Words = []
    write_roots: Texts = []
    secrets: Annotated[list[Annotated[str, AfterValidator(values.variable)]], BeforeValidator(values.as_list)] = []
    skills: Texts | None = None
    mcp: dict[Name, Annotated[Server, BeforeValidator(values.server)]] = {}
    instructions: Texts = []
    startup: Annotated[
        list[Annotated[Greeting, BeforeValidator(values.greeting)]], BeforeValidator(values.as_list)
    ] = []
    restore: Annotated[Literal["resume", "fresh"], Folded] = "resume"
    host: Keyword | None = None


class Member(Defaults):
    id: Name
    count: int | None = Field(default=None, ge=1)
    role: Keyword | None = None
    after: Texts = []
    _where: str = PrivateAttr("")
    _has_own_command: bool = PrivateAttr(False)  # One that it inherits is only for `runtime: acp`.
    _layers: tuple[Defaults, ...] = PrivateAttr(())  # What its settings come from, with its own last.


class Pod(Section):
    id: Name
    members: list[Member]


class CustomRuntime(Section):
    command: Annotated[list[Text], Field(min_length=1)]
    resume: list[Text] = []
    quit: Text | None = None
    interrupt: Literal["Escape", "C-c"] = "Escape"
    hooks: Annotated[bool, Folded] = False
    screen: Patterns = {}


class Stage(Section):
    name: Keyword
    kind: Annotated[StageKind, Folded] | None = None
    role: Keyword | None = None
    gates: Annotated[list[Annotated[Keyword, AfterValidator(values.known_gate)]], BeforeValidator(values.as_list)] = []
    on_reject: Keyword | None = None
    outcomes: dict[Keyword, Annotated[Text, BeforeValidator(values.target)]] = {}
    limit: int = Field(default=0, ge=0)
    prompt: Text = ""


class Flow(Section):
    summary: Text | None = None
    stages: Annotated[list[Stage], Field(min_length=1, max_length=MAX_STAGES)]


class Land(Section):
    via: Annotated[Literal["local", "github", "gitea", "forgejo"], Folded] = "local"
    server: Annotated[Text, AfterValidator(values.forge_server)] = ""
    auto_merge: Annotated[bool, Folded] = False
    required_bots: Annotated[list[Annotated[Text, AfterValidator(values.login)]], BeforeValidator(values.as_list)] = []
    strategy: Annotated[Literal["merge", "squash"], Folded] = "merge"
    push: Annotated[Text, BeforeValidator(values.remote)] = ""
    approval: Annotated[bool, Folded] = False
    risky: Globs = []
    visual: Globs = []
    keep: Globs | None = None
    batch: int = Field(default=8, ge=1, le=256)


class Heavy(Section):
    slots: int = Field(default=0, ge=1, le=1000)
    timeout: Duration = Field(default=3600, gt=0)
    classes: dict[Keyword, Annotated[int, Field(ge=1)]] = {}


class Witness(Section):
    url: Text | None = None
    runtime: Keyword | None = None
    model: Text | None = None
    family: Annotated[Text, Folded] | None = None


class Decider(Section):
    runtime: Keyword
    model: Text | None = None
    url: Text | None = None
    questions: Annotated[list[Question], BeforeValidator(values.as_list)] = ["seat", "stuck", "merge"]
    bands: dict[Question, Annotated[tuple[Share, Share], AfterValidator(values.descending)]] = {}


class Queue(Section):
    age_after: Duration | None = Field(default=None, gt=0)
    wip: dict[Keyword, Annotated[int, Field(ge=0)]] | None = None


class Room(Section):
    max_turns: int | None = Field(default=None, ge=0, le=1000)


class Notify(Section):
    to: Annotated[
        list[Annotated[Text, AfterValidator(values.destination)]], BeforeValidator(values.as_list), Field(max_length=20)
    ]
    on: Annotated[list[Topic], BeforeValidator(values.as_list)] = ["ask", "failed", "budget", "quota", "summary"]
    summary_at: Annotated[int, BeforeValidator(values.time_of_day)] = 9 * 60
    answers: Annotated[bool, Folded] = False


class Source(Section):
    name: Keyword | None = None
    label: Annotated[Text, AfterValidator(values.single_spaced), Field(max_length=100)] = ""
    command: Annotated[Text, AfterValidator(str.strip)] = ""
    report: Annotated[Text, AfterValidator(str.strip)] = ""
    secrets: Annotated[list[Annotated[str, AfterValidator(values.variable)]], BeforeValidator(values.as_list)] = []
    trusted: Annotated[bool, Folded] = False
    every: Duration = Field(default=120, ge=1)
    flow: Keyword | None = None
    priority: Annotated[Literal["routine", "urgent", "critical"], Folded] | None = None

    @model_validator(mode="after")
    def one_way(self) -> "Source":
        if bool(self.label) == bool(self.command):
            raise ValueError("give a source a label or a command, but not both")
        if self.label and (self.report or self.secrets or self.trusted):
            raise ValueError("report, secrets and trusted are for a command. With a label, the forge does all that")
        if self.command and not self.name:
            raise ValueError("a command needs a name, such as `name: linear`. Its rows' keys begin with that")
        return self

    @property
    def known_as(self) -> str:
        return self.name or re.sub(r"\W+", "-", self.label.lower()).strip("-") or "label"


def _named_apart(sources: list[Source]) -> list[Source]:
    names = [source.known_as for source in sources]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two sources are called {name}. Give one another name")
    return sources


class Team(Section):
    name: Name | None = None
    summary: Text | None = None
    extends: Text | None = None
    trunk: Text | None = None
    check: Text | None = None
    check_timeout: Duration | None = Field(default=None, gt=0)
    hidden_check: Text | None = None
    flow: Keyword | None = None
    flows: dict[Keyword, Annotated[Flow, BeforeValidator(values.flow)]] = {}
    queue: Queue = Queue()
    room: Room = Room()
    land: Land = Land()
    sources: Annotated[
        list[Source], BeforeValidator(values.one_or_more), Field(max_length=MAX_SOURCES), AfterValidator(_named_apart)
    ] = []
    heavy: Annotated[Heavy, BeforeValidator(values.heavy)] = Heavy()
    witness: Annotated[Witness | None, BeforeValidator(values.witness)] = None
    decider: Annotated[Decider | None, BeforeValidator(values.decider)] = None
    notify: Annotated[Notify | None, BeforeValidator(values.destinations)] = None
    contract: Annotated[list[str], BeforeValidator(values.as_list), AfterValidator(values.contract_fields)] | None = (
        None
    )
    permissions: Permissions = "workspace"
    vars: Variables = {}
    worktree: Worktree = Worktree()
    supervise: Supervise = Supervise()
    review: Review = Review()
    budget: Budget = Budget()
    guard: Annotated[Guard | None, BeforeValidator(values.guard)] = Guard()
    culture_file: Text | None = None
    defaults: Defaults = Defaults()
    roles: dict[Keyword, Defaults] = {}
    pods: list[Pod] = []
    runtimes: dict[Keyword, CustomRuntime] = {}
    _warnings: tuple[str, ...] = PrivateAttr(())


Schema = TypeVar("Schema", bound=Section)
PLAIN_WORDS = {
    "missing": "this key is required",
    "model_type": "expected keys and values here",
    "dict_type": "expected keys and values here",
    "list_type": "expected a list here, like [a, b]",
    "string_type": "expected text here. Quote it if it starts with [ or {",
}


def validate(schema: type[Schema], document: Document) -> Schema:
    """Check a document against a model. Raise BadInput with the file and line of the first error."""
    try:
        return schema.model_validate({} if document.data is None else document.data)
    except ValidationError as failure:
        error = failure.errors()[0]
    place = [key for key in error["loc"] if key not in ("[one]", "[list]")]
    if error["type"] == "unknown_key":
        place.append(error["ctx"]["key"])
    keys = (key for key in error["loc"] if isinstance(key, str) and "[" not in key)
    path = ".".join(key for key, _ in groupby(keys))  # A step that is one word repeats the key of its list.
    problem = PLAIN_WORDS.get(
        error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    )
    if path:
        problem = f"{path}: {problem}"
    raise BadInput(f"{document.where(place)}: {with_full_stop(problem)}")
