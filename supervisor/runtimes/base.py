"""What the supervisor needs to know about an agent CLI."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from supervisor.host import programs
from supervisor.model.errors import RigError
from supervisor.model.seats import Launch, Quota, Seat, SeatState
from supervisor.model.settings import Server
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.progress import mask
from supervisor.rules.screen import Screen
from supervisor.rules.status import Signal
from supervisor.runtimes import input_box
from supervisor.runtimes.parsing import objects

PROBE_SECONDS = 120  # A CLI's first start on a busy machine can take over half a minute.
CONVERSATION = "RIG-CONVERSATION"  # Stands for its id in a headless seat's command.


class LaunchContext(NamedTuple):
    """The surroundings of one launch."""

    repo: Path
    folder: Path  # The seat's own, outside its worktree.
    role: str
    role_file: Path
    hook: str  # A shell command that files a hook event. See `hook_for` for what else it can do.
    conversation: str | None  # To resume.
    shared: Sequence[Path]  # What a sandbox must let the agent write, to commit and to call `rig`.
    state: Path  # What it must not.
    env: Mapping[str, str]
    render: Callable[[str, str], str]  # A command's word, given the conversation.
    guard: str | None  # A shell command for the pre-tool hook; see `Runtime.tools`.
    own: Path  # For what the CLI itself writes. Unlike the rest of `folder`, it is writable inside our sandbox.
    writable: Sequence[Path]  # Beside the worktree: the scratch folder, `write_roots` and what the human has granted.
    skills: Path  # Holds NAME/SKILL.md for each of `spec.skills`. It is `skills`, alone in its parent.
    servers: Mapping[str, Server]
    passed: Sequence[str]  # Variables of the seat's that its MCP servers need too.
    locate: Callable[[str], str] = str  # The path of a program of the user's.

    def hook_for(self, event: str) -> str:
        """With `start` it may print a reminder; with `prompt`, the seat's news; with `stop`, JSON to go on with."""
        argument = {"SessionStart": " start", "UserPromptSubmit": " prompt", "Stop": " stop"}
        return self.hook + argument.get(event, "")


class Command(NamedTuple):
    words: Sequence[str]
    files: Mapping[Path, str] = {}
    env: Mapping[str, str] = {}
    conversation: str | None = None  # When we chose its id.


class Footprint(NamedTuple):
    """What a CLI needs of the user's home inside our sandbox. Paths that do not exist are passed over."""

    shared: Sequence[Path] = ()  # Its login, which it must be able to refresh.
    fixed: Sequence[Path] = ()  # Read-only, even inside those: settings that would run code outside the sandbox.
    private: Sequence[Path] = ()  # Folders inside those of which each seat gets its own, such as conversations.
    variables: str = r"\w+_API_KEY|(ANTHROPIC|OPENAI|GEMINI|GOOGLE)_\w+"  # Credentials that it keeps.
    copied: Sequence[Path] = ()  # JSON logins in a private folder, which it replaces. Each is kept in step with a copy.


class Health(NamedTuple):
    version: str = ""
    billing: str = ""
    problems: Sequence[str] = ()  # Each with its fix.
    untrusted: bool = False
    model: str = ""  # The one that its own settings choose, where that decides its family.


class Reading(NamedTuple):
    """One response of the model, from the CLI's own log."""

    at: float
    response: str
    input: int
    cached: int
    output: int
    occupied: int | None = None  # Tokens of the context, where the log is the place to learn that.
    window: int = 0
    quota: dict[str, Quota] | None = None


class Narration(NamedTuple):
    """What one line of a headless call's output comes to."""

    text: str | None = None
    conversation: str | None = None
    figures: dict[str, Any] | None = None  # To be filed as a hook event.


class Question(NamedTuple):
    """What a model wants to ask the user through its CLI's own tool."""

    text: str
    options: tuple[str, ...] = ()


class Runtime:
    program: ClassVar[str] = ""
    family: ClassVar[str] = ""
    install: ClassVar[str] = "Install it, or correct the team file"
    tested_with: ClassVar[str] = ""
    markers: ClassVar[str] = ""
    default_patterns: ClassVar[Mapping[str, str]] = {}
    reports: ClassVar[tuple[str, ...]] = ()  # Which of `tokens` and `dollars` a budget can see.
    keeps_old_role: ClassVar[bool] = False  # A resumed conversation ignores a changed role prompt.
    clear_key: ClassVar[str] = "C-u"  # Empties an input box that holds text.
    interrupt_keys: ClassVar[tuple[str, ...]] = ("Escape",)  # Sent together, they stop a turn.
    settle: ClassVar[float] = 0.05  # Between a paste and its Enter.
    # Of `mcp`, `ask`, `effort`, `headless`, and `skills`, which its role then lists.
    lacks: ClassVar[tuple[str, ...]] = ()
    # The guard reads {"tool_name", "tool_input", "cwd"} on standard input, and refuses with status 2 and a reason on
    # standard error. This says what each tool's arguments are: a `command`, the `folder` that it runs in, a path to
    # `read` or `write`, a folder or file to `search`, the `glob` that narrows that, or a `patch` in Codex's format.
    tools: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    # Their calls go to `Plan.hook` with the argument `question`, which reads and refuses them as the guard does.
    question_tools: ClassVar[tuple[str, ...]] = ()
    dialogs: tuple[Dialog, ...] = ()
    denial_mark: ClassVar[bytes] = b""  # Only the lines of its log that match this pattern are given to `denial`.
    hooks_advice: ClassVar[str] = "See whether its settings or its arguments switch hooks off"
    reports_start: ClassVar[bool] = False  # A hook fires at start-up, so a seat is not ready until one has.

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.spec = seat.spec
        self.patterns = {**self.default_patterns, **seat.spec.screen}
        if seat.spec.headless:
            own = {name: self.patterns[name] for name in ("lost", "limited") if name in self.patterns}
            self.patterns = own | input_box.patterns("headless")
        self.own_hooks = True
        self.receipts = True
        self.resumes = True
        self.sandboxed = False
        self.quit: str | None = "/quit"

    def command(self, plan: LaunchContext) -> Command:
        raise NotImplementedError

    def _located(self, plan: LaunchContext) -> Command:
        command = self.command(plan)
        return command._replace(words=[plan.locate(command.words[0]), *command.words[1:]])

    def launch(self, plan: LaunchContext) -> Command:
        """What runs in the pane."""
        if not self.spec.headless:
            return self._located(plan)
        first = self._located(plan._replace(conversation=None))
        calls = {
            "runtime": self.seat.runtime,
            "first": first.words,
            "again": self._located(plan._replace(conversation=CONVERSATION)).words if self.resumes else None,
            "conversation": plan.conversation,
            "chosen": first.conversation,
            "hook": plan.hook,
            "hooks": self.own_hooks,
        }
        path = plan.folder / "headless.json"
        return first._replace(
            words=[*own_program("headless"), str(path)], files={**first.files, path: json.dumps(calls)}
        )

    @staticmethod
    def one_question(model: str | None) -> list[str]:
        """A command that answers a prompt on standard input, and can change nothing."""
        raise NotImplementedError

    @staticmethod
    def narrate(line: str) -> Narration:
        return Narration(line)

    @staticmethod
    def rehearse(home: Path, url: str) -> dict[str, str]:
        """Log the CLI in to a scripted model, in a throwaway home. Returns the variables to set."""
        raise NotImplementedError

    def questions(self, given: Mapping[str, Any]) -> list[Question]:
        """Read the arguments of one of `question_tools`, in the shape that the CLIs share."""
        found = []
        for asked in objects(given.get("questions")):
            options = objects(asked.get("options"))
            lines = [str(asked.get("question") or asked.get("title") or asked.get("header") or "")]
            lines += [f"- {one.get('label')}: {one['description']}" for one in options if one.get("description")]
            labels = tuple(str(one["label"]) for one in options if one.get("label"))
            if not options and isinstance(asked.get("options"), list):
                labels = tuple(map(str, asked["options"]))
            found.append(Question("\n".join(lines), labels))
        return found

    def footprint(self, env: Mapping[str, str]) -> Footprint:
        return Footprint()

    def allows(self) -> str:
        """What a seat may do, in words for the user."""
        return {
            "ask": "asks in its pane before it edits or runs anything but `rig`",
            "workspace": "edits its worktree and runs any command as you, without asking and without a sandbox",
            "unrestricted": "edits any file and runs any command as you, without asking",
        }[self.spec.permissions]

    def inspect(self, env: Mapping[str, str], repo: Path | None) -> Health:
        """Whether it could start. Changes nothing."""
        raise NotImplementedError

    def trust(self, env: Mapping[str, str], repo: Path) -> Path:
        """Mark one repository as trusted in the CLI's settings. Returns the file changed."""
        raise NotImplementedError

    def signal(self, event: Mapping[str, Any]) -> Signal:
        """From a hook event in the shape that Claude Code and Codex share."""

        def text(key: str) -> str | None:
            value = event.get(key)
            return value if isinstance(value, str) else None

        match event.get("hook_event_name"):
            case "SessionStart" if event.get("source") == "resume":
                return Signal(conversation=text("session_id"), log=text("transcript_path"), resumed=True)
            case "SessionStart":
                return Signal(restarted=event.get("source") == "clear")
            case "UserPromptSubmit":
                conversation = text("session_id")
                log = text("transcript_path")
                return Signal(SeatState.WORKING, conversation=conversation, prompt=text("prompt"), log=log)
            case "PermissionRequest":
                return Signal(SeatState.NEEDS_INPUT)
            case "PostToolUse" | "PostToolUseFailure":
                given = event.get("tool_input")
                command = given.get("command") if isinstance(given, dict) else None
                # The model's own label for a command changes from one try to the next, and so do timings in a result.
                call = repr(command or given) + mask(str(event.get("tool_response") or event.get("error"))[-4000:])
                digest = hashlib.sha256(call.encode(errors="replace")).hexdigest()[:8]
                return Signal(served=True, call=digest, command=str(command or text("tool_name"))[:80])
            case "Stop" | "StopFailure" | "Interrupt" as name:
                return Signal(SeatState.IDLE, answer=text("last_assistant_message"), served=name == "Stop")
        return Signal()

    def record(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """What the CLI's own files say, for the turns that end without a hook."""
        return None

    def shows(self, screen: Screen, conversation: str) -> bool:
        """Whether the screen proves that this conversation is open, for a CLI whose hooks do not say so at once."""
        return False

    def refusal(self, screen: Screen) -> Signal | None:
        """The limit that the open dialog is about, for a CLI that reports one in no other way."""
        return None

    def logs(self, log: Path) -> list[Path]:
        """The files that hold a conversation's usage, as JSON lines."""
        return [log]

    def reading(self, entry: Any) -> Reading | None:
        """May raise on an entry of a shape that it does not expect."""
        return None

    def denial(self, entry: Any) -> str:
        """The words with which the CLI refused a tool call, if this entry of its log has any. It may raise too."""
        return ""

    def escape(self, text: str, env: Mapping[str, str]) -> str:
        """Text that the CLI will pass to its model without acting on it."""
        return text

    def folded(self, text: str) -> str | None:
        """A pattern for the cursor's line when the box shows a label in place of this paste."""
        return None

    def missing(self, program: str, env: Mapping[str, str]) -> Health | None:
        if shutil.which(program, path=env.get("PATH", "")):
            return None
        return Health(problems=[f"{program} is not on the PATH. {self.install}"])

    def probe(self, env: Mapping[str, str], *words: str) -> str:
        try:
            result = programs.run([self.program, *words], seconds=PROBE_SECONDS, env=env, cwd="/")
        except TimeoutError:
            raise RigError(f"`{self.program} {' '.join(words)}` gave no answer in time. Run it to see why") from None
        except OSError as error:
            raise RigError(f"{self.program} does not run: {error}. {self.install}") from error
        if not result.output.strip():
            raise RigError(f"`{self.program} {' '.join(words)}` failed: {result.errors.strip()[-300:]}. {self.install}")
        return result.output.strip()


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def own_program(module: str) -> list[str]:
    return [sys.executable, "-EP", "-m", f"supervisor.runtimes.{module}"]
