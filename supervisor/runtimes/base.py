"""The Runtime class. To add an agent CLI, subclass it and list it in `BUILT_IN`."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from supervisor.host import programs
from supervisor.model.errors import RigError
from supervisor.model.seats import Launch, Seat, SeatState
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.progress import mask
from supervisor.rules.screen import Screen
from supervisor.rules.status import Signal
from supervisor.runtimes import input_box
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, own_program
from supervisor.runtimes.parsing import objects
from supervisor.runtimes.results import HeadlessLine, Health, Question, TokenUsage

PROBE_SECONDS = 120  # A CLI's first start on a busy machine can take over half a minute.
CONVERSATION = "RIG-CONVERSATION"  # Stands for its id in a headless seat's command.


class Runtime:
    """How to start one kind of agent CLI, and how to read its screen, hooks and logs.

    A subclass must define `command` and `check_health`. The other methods have defaults, or serve optional features.
    """

    program: str = ""  # The name of the executable.
    family: ClassVar[str] = ""  # The maker of its models, if it has only one.
    install_advice: ClassVar[str] = "Install it, or correct the team file"
    tested_with: ClassVar[str] = ""  # The version that rig's tests run.
    child_variables: ClassVar[str] = ""  # A pattern for the variables that it sets for its children.
    default_patterns: ClassVar[Mapping[str, str]] = {}  # For reading its screen. See `rules.screen.PATTERNS`.
    reports: ClassVar[tuple[str, ...]] = ()  # Which of `tokens` and `dollars` a budget can see.
    skill_folder: ClassVar[str] = ""  # Where it keeps skills, in a home or a repository.
    keeps_old_role: ClassVar[bool] = False  # A resumed conversation ignores a changed role prompt.
    clear_key: ClassVar[str] = "C-u"  # Empties an input box that holds text.
    interrupt_keys: ClassVar[tuple[str, ...]] = ("Escape",)  # Sent together, they stop a turn.
    paste_delay: ClassVar[float] = 0.05  # Seconds between a paste and its Enter.
    # The features that it lacks: `mcp`, `ask`, `effort`, `headless` or `skills`. Without `skills`, its role lists them.
    lacks: ClassVar[tuple[str, ...]] = ()
    # The guard reads {"tool_name", "tool_input", "cwd"} on standard input, and refuses with status 2 and a reason on
    # standard error. This says what each tool's arguments are: a `command`, the `folder` that it runs in, a path to
    # `read` or `write`, a folder or file to `search`, the `glob` that narrows that, or a `patch` in Codex's format.
    tools: Mapping[str, Mapping[str, str]] = {}
    # Calls of these go to `LaunchContext.hook` with the argument `question`, which refuses them as the guard would.
    question_tools: ClassVar[tuple[str, ...]] = ()
    dialogs: tuple[Dialog, ...] = ()  # Those that rig knows how to answer.
    detaches_servers: ClassVar[bool] = False  # Its MCP servers get their own sessions, and its commands no input.
    denial_marks: ClassVar[tuple[bytes, ...]] = ()  # Only log lines with one of these are given to `parse_denial`.
    hooks_advice: ClassVar[str] = "See whether its settings or its arguments switch hooks off"
    reports_start: ClassVar[bool] = False  # A hook fires at start-up, so a seat is not ready until one has.

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.spec = seat.spec
        self.patterns = {**self.default_patterns, **seat.spec.screen}
        if seat.spec.headless:
            own = {name: self.patterns[name] for name in ("lost", "limited") if name in self.patterns}
            self.patterns = own | input_box.patterns("headless")
        self.own_hooks = True  # Whether the CLI itself calls rig's hooks.
        self.has_guard_hook = bool(self.tools)  # Whether it asks the guard before each tool call.
        self.receipts = True  # Whether a hook confirms each prompt.
        self.resumes = True  # Whether it can resume a conversation.
        self.sandboxed = False  # Whether it runs commands in a sandbox of its own.
        self.quit: str | None = "/quit"  # What to type to make it exit.

    def command(self, plan: LaunchContext) -> Command:
        """Return the command line that starts the CLI, or resumes `plan.conversation`."""
        raise NotImplementedError

    def _command_with_full_path(self, plan: LaunchContext) -> Command:
        command = self.command(plan)
        return command._replace(words=[plan.locate(command.words[0]), *command.words[1:]])

    def launch(self, plan: LaunchContext) -> Command:
        """Return what runs in the pane: the CLI itself, or for a headless seat the program that calls it."""
        if not self.spec.headless:
            return self._command_with_full_path(plan)
        first = self._command_with_full_path(plan._replace(conversation=None))
        calls = {
            "runtime": self.seat.runtime,
            "first": first.words,
            "again": self._command_with_full_path(plan._replace(conversation=CONVERSATION)).words
            if self.resumes
            else None,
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
    def one_shot_command(model: str | None) -> list[str]:
        """Return a command that answers one prompt on standard input, and can change nothing."""
        raise NotImplementedError

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        """Return what a line of a headless call's output means: text to show, a conversation's id or an event."""
        return HeadlessLine(line)

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        """Log the CLI in to a scripted model, in a throwaway home. Returns the variables to set."""
        raise NotImplementedError

    def parse_questions(self, arguments: Mapping[str, Any]) -> list[Question]:
        """Return the questions in the arguments of a call to one of `question_tools`."""
        return [_parse_question(question) for question in objects(arguments.get("questions"))]

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        """Return the files and variables that the CLI needs inside rig's sandbox."""
        return SandboxNeeds()

    def describe_permissions(self) -> str:
        """Return what a seat may do, in words for the user."""
        return {
            "ask": "asks in its pane before it edits or runs anything but `rig`",
            "workspace": "edits its worktree and runs any command as you, without asking and without a sandbox",
            "unrestricted": "edits any file and runs any command as you, without asking",
        }[self.spec.permissions]

    def guard_problem(self) -> str | None:
        """Say why the seat may not start unless the team file does without the guard."""
        return None

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        """Return the CLI's version, who pays for it, and whatever would keep it from starting. Change nothing."""
        raise NotImplementedError

    def trust(self, env: Mapping[str, str], repo: Path) -> Path:
        """Mark one repository as trusted in the CLI's settings. Returns the file changed."""
        raise NotImplementedError

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        """Return what a hook event says about the seat.

        The default reads the events that Claude Code and Codex share.
        """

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
                return _tool_call_signal(event, text("tool_name"))
            case "Stop" | "StopFailure" | "Interrupt" as name:
                return Signal(SeatState.IDLE, answer=text("last_assistant_message"), served=name == "Stop")
        return Signal()

    def read_state(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """Return the seat's state according to the CLI's own files, or None if they do not say.

        This catches the turns that end without a hook.
        """
        return None

    def shows_conversation(self, screen: Screen, conversation: str) -> bool:
        """Say whether the screen proves that this conversation is open, for a CLI whose hooks are late to say so."""
        return False

    def limit_on_screen(self, screen: Screen) -> Signal | None:
        """Return the limit that the open dialog is about, for a CLI that reports limits in no other way."""
        return None

    def usage_logs(self, log: Path) -> list[Path]:
        """Return the JSON Lines files that hold a conversation's usage, given its main log."""
        return [log]

    def reports_quota(self) -> bool:
        """Say whether the seat's CLI reports its quota windows, when it is on a subscription."""
        return False

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        """Return the tokens that a log entry reports, or None. It may raise on an entry of an unexpected shape."""
        return None

    def parse_denial(self, entry: Any) -> str:
        """Return the CLI's reason for refusing a tool call, or an empty string if this log entry has none.

        It may raise on an entry of an unexpected shape.
        """
        return ""

    def escape_prompt(self, text: str, env: Mapping[str, str]) -> str:
        """Return the text in a form that the CLI passes to its model without acting on it."""
        return text

    def paste_label_pattern(self, text: str) -> str | None:
        """Return a pattern for the label that the input box shows in place of this text, such as `[Pasted 9 lines]`."""
        return None

    def takes_model(self) -> bool:
        """Say whether the seat's `model` reaches its CLI."""
        return True

    def check_installed(self, program: str, env: Mapping[str, str]) -> Health | None:
        """Return the problem if a program is not on the PATH, and None if it is."""
        if shutil.which(program, path=env.get("PATH", "")):
            return None
        return Health(problems=[f"{program} is not on the PATH. {self.install_advice}"])

    def probe(self, env: Mapping[str, str], *arguments: str) -> str:
        """Run the CLI with these arguments and return its output. Raise RigError if there is none."""
        try:
            result = programs.run([self.program, *arguments], seconds=PROBE_SECONDS, env=env, cwd="/")
        except TimeoutError:
            raise RigError(
                f"`{self.program} {' '.join(arguments)}` gave no answer in time. Run it to see why"
            ) from None
        except OSError as error:
            raise RigError(f"{self.program} does not run: {error}. {self.install_advice}") from error
        if not result.output.strip():
            raise RigError(
                f"`{self.program} {' '.join(arguments)}` failed: {result.errors.strip()[-300:]}. {self.install_advice}"
            )
        return result.output.strip()


def _parse_question(question: Mapping[str, Any]) -> Question:
    choices = objects(question.get("options"))
    lines = [str(question.get("question") or question.get("title") or question.get("header") or "")]
    lines += [f"- {choice.get('label')}: {choice['description']}" for choice in choices if choice.get("description")]
    labels = tuple(str(choice["label"]) for choice in choices if choice.get("label"))
    if not choices and isinstance(question.get("options"), list):
        labels = tuple(map(str, question["options"]))
    return Question("\n".join(lines), labels)


def _tool_call_signal(event: Mapping[str, Any], tool_name: str | None) -> Signal:
    """Report a finished tool call, with a digest by which a repeat of it is recognised."""
    arguments = event.get("tool_input")
    command = arguments.get("command") if isinstance(arguments, dict) else None
    result = str(event.get("tool_response") or event.get("error"))[-4000:]
    # The model's own label for a command changes from one try to the next, and so do timings in a result.
    call = repr(command or arguments) + mask(result)
    digest = hashlib.sha256(call.encode(errors="replace")).hexdigest()[:8]
    return Signal(served=True, call=digest, command=str(command or tool_name)[:80])
