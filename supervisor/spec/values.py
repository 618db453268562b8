"""The kinds of value in a team file, and the ways in which people write each."""

import re
import shlex
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from supervisor.model.errors import BadInput
from supervisor.model.settings import EVERY_WINDOW
from supervisor.model.text import age, duration, suggest
from supervisor.rules import budget, contract, gate, notifications, scope, screen
from supervisor.spec.document import fold

MAX_NAME = 48
ON = ("true", "yes", "on")
OFF = ("false", "no", "off", "none")
VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
NEVER = ("never", "none", "off")
NAME = rf"[A-Za-z0-9_][A-Za-z0-9_-]{{0,{MAX_NAME - 1}}}"


def keyword(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def name(value: str) -> str:
    value = value.strip()
    if not re.fullmatch(NAME, value):
        raise ValueError(
            f"{value[:80]!r} is not a name. Use up to {MAX_NAME} letters, digits, _ and -, not starting with -"
        )
    return value


def _text(value: str) -> str:
    if "\0" in value:
        raise ValueError("it holds a NUL character. Remove it")
    return value


def _converted(convert: Callable[[Any], Any], value: Any) -> Any:
    """Call a parser, and turn its BadInput into the ValueError that pydantic expects."""
    try:
        return convert(value)
    except BadInput as error:
        raise ValueError(str(error).removesuffix(".")) from None


def seconds(value: Any) -> Any:
    return _converted(duration, str(value))


def seconds_or_never(value: Any) -> Any:
    return 0 if keyword(value) in NEVER else seconds(value)


def percent(value: Any) -> float:
    """Read a percentage.

    `80`, `80%` and `0.8` are the same.
    """
    if keyword(value) in NEVER:
        return 0
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(%?)", str(value).strip())
    if not match or not 0 < float(match[1]) <= 100:
        raise ValueError(f"{value!r} is not a percentage. Write it like 80%, or never")
    number = float(match[1])
    is_fraction = number < 1 and not match[2]
    return number * 100 if is_fraction else number


def reserve(given: Any) -> dict[str, float]:
    """Read the share that is kept of every quota window, or of each window by its length."""
    if not isinstance(given, dict):
        return {EVERY_WINDOW: _reserved_share(given)}
    shares = {}
    for length, share in given.items():
        window = _window(str(length))
        if window in shares:
            raise ValueError(f"the window {window} is given twice. Remove one")
        shares[window] = _reserved_share(share)
    return shares


def _window(length: str) -> str:
    """Name a quota window as the runtimes do."""
    if not re.fullmatch(r"[1-9]\d{0,5} *[dhm]", keyword(length)):
        raise ValueError(f"{length[:80]!r} is not a quota window. Give its length, such as 5h or 7d")
    return age(seconds(length))


def _reserved_share(value: Any) -> float:
    if re.fullmatch(r"0+ *%?|false", str(value).strip().lower()):
        return 0
    share = percent(value)
    if share == 100:
        raise ValueError("a reserve of 100% leaves the team nothing. Write a smaller one, such as 20%")
    return share


def amount(value: Any) -> Any:
    return _converted(budget.parse, map(str, value if isinstance(value, list) else [value]))


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def one_or_steps(value: Any) -> Any:
    """Read `haiku, opus` or `haiku -> opus` as the list that it is. A gateway's `provider,model` is one name."""
    names = re.split(r",\s+|\s*(?:->|→)\s*", value.strip()) if isinstance(value, str) else []
    return names if len(names) > 1 else value


def _steps(key: str, items: list[Any]) -> list[Any]:
    """Expand the steps that are given as one word."""
    return [{key: item} if isinstance(item, str) else item for item in items]


def runtime_steps(items: list[Any]) -> list[Any]:
    return _steps("runtime", items)


def model_steps(items: list[Any]) -> list[Any]:
    return _steps("model", items)


def effort_steps(items: list[Any]) -> list[Any]:
    return _steps("effort", items)


def single_spaced(value: str) -> str:
    return " ".join(value.split())


def one_or_more(value: Any) -> Any:
    """Expand a list of sections that is given as its only one."""
    return [value] if isinstance(value, dict) else value


def as_words(value: Any) -> Any:
    """Split a command as a shell would. One that was copied from a web page may have no-break spaces."""
    return shlex.split(value.replace("\N{NO-BREAK SPACE}", " ")) if isinstance(value, str) else value


def _inside(path: str) -> str:
    if path.startswith(("/", "~")) or {"..", ".git"} & set(path.split("/")) or not path.strip("./ "):
        raise ValueError(f"{path!r} is not a path inside the repository. Give it from the root, without ..")
    return path.removeprefix("./")


def variable(key: str) -> str:
    if not re.fullmatch(VARIABLE, key):
        raise ValueError(f"{key!r} is not a variable's name. Use letters, digits and _")
    return key


def variables(env: dict[str, str]) -> dict[str, str]:
    return {variable(key): value for key, value in env.items()}


def server(given: Any) -> Any:
    """Expand an MCP server that is given as only its command or its address."""
    if isinstance(given, str) and given.startswith(("http://", "https://")):
        return {"url": given}
    return {"command": given} if isinstance(given, str | list) else given


def patterns(given: dict[str, str]) -> dict[str, str]:
    """Check a runtime's patterns for reading its screen."""
    for key, pattern in given.items():
        if fold(key) not in screen.PATTERNS:
            raise unknown(key, screen.PATTERNS)
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"{key} is not a regular expression: {error}") from None
    return {fold(key): pattern for key, pattern in given.items()}


def contract_fields(given: list[str]) -> list[str]:
    names = [fold(field) for field in given if fold(field) != "none"]
    for field in names:
        if field not in (*contract.FIELDS, *contract.OPTIONAL, "full"):
            raise ValueError(f"{field} is not a field. {suggest(field, contract.FIELDS)}")
    return list(contract.FIELDS) if "full" in names else names


def required_notes(given: Any) -> Any:
    if keyword(given) in ("true", "yes", "required", "full", "all"):
        return list(contract.NOTES)
    if keyword(given) in ("false", "no", "none", "optional"):
        return []
    names = [fold(note) for note in as_list(given)] if isinstance(given, str | list) else given
    for note in names:
        if note not in contract.NOTES:
            raise ValueError(f"{note} is not a note. {suggest(note, contract.NOTES)}")
    return names


def target(value: Any) -> Any:
    """Read where an outcome leads.

    `flow bug`, `flow:bug` and `{flow: bug}` are the same.
    """
    if isinstance(value, dict) and list(map(fold, value)) == ["flow"]:
        value = f"flow {next(iter(value.values()))}"
    return re.sub(r"^flow[\s:]+", "flow ", keyword(value)) if isinstance(value, str) else value


def remote(value: Any) -> Any:
    """Read `land.push`: a remote's name, or a switch for origin."""
    if isinstance(value, str) and value.startswith("-"):
        raise ValueError(f"{value!r} is not a remote's name")
    if keyword(value) in ON:
        return "origin"
    return "" if keyword(value) in OFF else value


def forge_server(value: str) -> str:
    """Read `land.server`, which has no place for a password."""
    address = value.strip().rstrip("/").removesuffix("/api/v1")
    if address and not re.fullmatch(r"https?://[A-Za-z0-9.-]+(:\d+)?(/[\w.~-]+)*", address):
        raise ValueError("it must be a server's address with no login in it, like https://git.example.com")
    return address


def login(value: str) -> str:
    name = value.strip().removeprefix("@")
    if not re.fullmatch(r"[\w-]{1,100}(\[bot\])?", name):
        raise ValueError(f"{value!r} is not a name on a forge. Write it like review-bot or review-bot[bot]")
    return name


def _switch(key: str) -> Callable[[Any], Any]:
    """Return a converter for a section that can also be on, off, or just the value of its main key."""

    def expand(given: Any) -> Any:
        if keyword(given) in OFF:
            return None
        if keyword(given) in ON:
            return {}
        return {key: given} if isinstance(given, str) else given

    return expand


def on_or_off(given: Any) -> Any:
    """Read a switch in any of the words that a section takes."""
    return keyword(given) in ON if keyword(given) in (*ON, *OFF) else given


greeting = _switch("send")
witness = _switch("url")
decider = _switch("runtime")
guard = _switch("protect")


def flow(given: Any) -> Any:
    """Expand a flow that is given as only its list of stages."""
    return {"stages": given} if isinstance(given, list) else given


def heavy(given: Any) -> Any:
    """Expand a `heavy` section that is given as only its number of slots."""
    return {"slots": given} if isinstance(given, str) else given


def destination(value: str) -> str:
    """Check where notifications go. The value stays out of the error, as it may hold a token."""
    if re.fullmatch(r"ntfys?(://)?", keyword(value)) and value.strip() != "NTFY":
        return notifications.NTFY
    if notifications.public_topic(value) == "my-topic":
        raise ValueError("anyone can read that topic. Write just ntfy, and rig makes one that nobody can guess")
    value = value.strip()
    # A URL such as `slack://token`, or a name such as `$HOOK`.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{1,31}://\S.{0,4000}|\$?[A-Za-z_]\w{0,99}", value, re.ASCII):
        raise ValueError("give an apprise URL, the name of a secret or a variable that holds one, ntfy or desktop")
    return "desktop" if keyword(value) == "desktop" else value.removeprefix("$")


def destinations(given: Any) -> Any:
    """Expand a `notify` section that is off, or is given as only its destinations."""
    if keyword(given) in OFF:
        return None
    return {"to": given} if isinstance(given, str | list) else given


def topic(value: Any) -> Any:
    return keyword(value).removesuffix("s") if isinstance(value, str) else value


def time_of_day(value: Any) -> int:
    """Return minutes after midnight, from `9`, `09:30` or `6pm`."""
    match = re.fullmatch(r"(\d\d?)(?::([0-5]\d))? *([ap]m)?", keyword(str(value)))
    if not match or int(match[1]) > (12 if match[3] else 23):
        raise ValueError(f"{value!r} is not a time of day. Write it like 09:00")
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + (12 if match[3] == "pm" else 0)
    return hour * 60 + int(match[2] or 0)


def descending(bands: tuple[float, float]) -> tuple[float, float]:
    if bands[0] < bands[1]:
        raise ValueError("give the confidence to act at, then the lower one to review at, like [0.6, 0.4]")
    return bands


def _globs(patterns: list[str]) -> list[str]:
    try:
        scope.matching(patterns, [])
    except ValueError as error:
        raise ValueError(f"{error}. Write patterns as in .gitignore") from None
    return [pattern.strip().removeprefix("./") for pattern in patterns]


def known_gate(value: str) -> str:
    if value not in gate.GATES:
        raise ValueError(f"{value} is not a gate. {suggest(value, gate.GATES)}")
    return value


def unknown(key: str, known: Any) -> PydanticCustomError:
    return PydanticCustomError(
        "unknown_key", "unknown key {key}. {advice}", {"key": key, "advice": suggest(key, known)}
    )


Folded = BeforeValidator(keyword)
Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[str, AfterValidator(name)]
Keyword = Annotated[Name, Folded]
Duration = Annotated[float, BeforeValidator(seconds)]
Words = Annotated[list[Text], BeforeValidator(as_words)]
Texts = Annotated[list[Text], BeforeValidator(as_list), Field(max_length=1000)]
Paths = Annotated[list[Annotated[Text, AfterValidator(_inside)]], BeforeValidator(as_list)]
Variables = Annotated[dict[str, Annotated[Text, BeforeValidator(lambda value: value or "")]], AfterValidator(variables)]
Patterns = Annotated[dict[str, str], AfterValidator(patterns)]
Globs = Annotated[list[Text], BeforeValidator(as_list), Field(max_length=1000), AfterValidator(_globs)]
Question = Annotated[Literal["seat", "stuck", "merge"], Folded]
Topic = Annotated[Literal["ask", "failed", "budget", "quota", "summary"], Folded, BeforeValidator(topic)]
Share = Annotated[float, Field(ge=0, le=1)]
Permissions = Annotated[Literal["ask", "workspace", "unrestricted"], Folded]
