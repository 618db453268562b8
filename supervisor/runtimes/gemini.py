"""Gemini CLI."""

import glob
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

from supervisor.model.seats import Launch, LimitKind, Seat, SeatState
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.screen import Screen
from supervisor.rules.status import Signal
from supervisor.runtimes import gemini_checks, gemini_home
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, option, own_program
from supervisor.runtimes.parsing import (
    counts,
    json_object,
    last_lines,
    limit_in,
    model_name,
    objects,
    provider_error,
    time_of,
    tool_call,
)
from supervisor.runtimes.results import HeadlessLine, Health, TokenUsage

ERROR_PATTERNS = {  # For errors that the status, if there is one, does not tell apart.
    LimitKind.LOGIN: r"UNAUTHENTICATED|API.key.(not.valid|invalid|expired)|invalid_grant",
    LimitKind.REFUSED: r"spend(ing)? cap",
    LimitKind.USAGE: r"RESOURCE_EXHAUSTED|exceeded your current quota",  # The words go on to mention billing.
    LimitKind.OUTAGE: r"Status: (UNAVAILABLE|INTERNAL)",
}
OVERFLOW = "might exceed the context window"  # It then sends no request, and logs no error.
DENIALS = r"denied by policy|requires user confirmation|Path not in workspace|ignored by configured ignore patterns"
BILLING = {
    gemini_checks.GOOGLE_LOGIN: "the Code Assist licence of your Google Cloud project (not checked)",
    "vertex-ai": "your Vertex AI project",
    "gemini-api-key": "the API key that it has stored (not checked)",
}
# A box at the bottom of the screen, with a selected choice such as `│ ● 1. Allow once`.
DIALOG = r"^ ?│ +● +\d+\. .*\n(?: ?│.*\n)* ?╰─+╯\Z"
# Even in yolo mode it asks before it edits a build file, builds after that, or passes on words from a tool's output.
# A question with no such warning comes from a rule of the user's, and is theirs to answer.
CONFIRMATION = Dialog(
    "a warning about a tool call",
    r"^ ?│ ⚠.*(SECURITY WARNING|CAUTION): .*\n( ?│.*\n)*? ?│ +(● +)?1\. Allow once\b",
    "Allow once",
)


class Gemini(Runtime):
    program = "gemini"
    family = "google"
    install_advice = "Install it: npm install -g @google/gemini-cli"
    tested_with = "0.72.0"
    child_variables = (
        r"GEMINI_(CLI|PROJECT_DIR|PLANS_DIR|CWD|SESSION_ID|CLI_(NO_RELAUNCH|TRUST_WORKSPACE|IDE_\w+|RIG_\w+))"
    )
    skill_folder = ".gemini/skills"
    reports = ("tokens",)
    reports_start = True
    hooks_advice = "See whether hooksConfig in the project's .gemini/settings.json switches them off"
    question_tools = (gemini_home.QUESTION_TOOL,)
    dialogs: tuple[Dialog, ...] = (
        # Every other choice would change the model, spend credits or try again at once. See `limit_on_screen` too.
        Dialog("a limit", r"^ ?│ +(● +)?\d\. Stop\b", r"Stop\b"),
        Dialog("the project's own agents", r"│ New Agents Discovered", "Do not enable"),
        Dialog("a missing theme", r"│ +(> )?Select Theme\b"),
        Dialog("a possible loop", r"A potential loop was detected[\s\S]*Keep loop detection", "Disable loop detection"),
        Dialog("an extension's update", r"│.*(?i:extension)[\s\S]*│ Do you want to continue\?", r"No\b"),
    )
    clear_key = "C-c"
    paste_delay = 0.3  # An early Enter is taken for a line of the paste.
    lacks = ("effort",)
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": r"^ [>*]   Type your message or @path/to/file\s*\n─",
        "draft": r"^─+\n [>*] .*(\n(?!─).*)*\Z",
        # The box is drawn before start-up is over, and a prompt sent then would race the resumed history.
        "booted": r"\A(?![\s\S]*Resuming session\.\.\.)[\s\S]* \d+ context files?\b",
        "working": rf"\Atitle: [✦⏲](?![\s\S]*{DIALOG})",  # The title stays so at a dialog about a limit.
        "needs_input": rf"\Atitle: ✋|{DIALOG}",
        "limited": r"^ \S Rate limit reached\. .*\(Attempt \d",
        "spinner": r"\(esc to cancel|\? for shortcuts|F12 for details",
        "lost": r"Error resuming session",
    }
    tools: Mapping[str, Mapping[str, str]] = {
        "run_shell_command": {"command": "command", "dir_path": "folder"},
        "read_file": {"file_path": "read"},
        "grep_search": {"dir_path": "search", "include_pattern": "glob"},
        "write_file": {"file_path": "write"},
        "replace": {"file_path": "write"},
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        if seat.spec.permissions != "ask":
            self.dialogs = (*self.dialogs, CONFIRMATION)

    def describe_permissions(self) -> str:
        if self.spec.permissions == "ask":
            return "asks in its pane before it edits or runs anything but `rig` and commands that only read"
        return "edits its worktree and runs any command as you, without asking and without a sandbox"

    def command(self, plan: LaunchContext) -> Command:
        asks = self.spec.permissions == "ask"
        words = [self.program, "--approval-mode", "default" if asks else "yolo", *option("--model", self.spec.model)]
        words += option("--resume", plan.conversation)
        if self.spec.headless:
            words += ["--output-format", "stream-json"]
        env = {
            "GEMINI_CLI_HOME": str(plan.own),
            "RIG_GEMINI_HOME": str(gemini_home.users_home(plan.env)),  # For a `rig up` from inside the seat.
            "GEMINI_CLI_NO_RELAUNCH": "1",  # One Node process instead of two.
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "TMPDIR": str(plan.writable[0] / "tmp"),  # Its file tools would refuse the user's.
        }
        Path(env["TMPDIR"]).mkdir(parents=True, exist_ok=True)
        if self.spec.headless:
            words = [*own_program("gemini_call"), plan.locate(self.program), *words[1:]]
        return Command([*words, *self.spec.args], gemini_home.prepare(plan), env)

    def launch(self, plan: LaunchContext) -> Command:
        command = super().launch(plan)
        # Copied by a shell, so that no secret is written into a file.
        copies = "".join(f'export {gemini_home.PASSED}{name}="${name}"; ' for name in plan.passed)
        words = ["/bin/sh", "-c", f'{copies}exec "$@"', "sh", *command.words] if plan.servers else command.words
        files = {**command.files, plan.own / gemini_home.REMIND: plan.conversation or ""}
        return command._replace(words=words, files=files)

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        """Return the user's Gemini files, all read-only. A refreshed login goes into the seat's own home."""
        home = gemini_home.users_home(env)
        cloud = Path(env.get("HOME", "/"), ".config/gcloud/application_default_credentials.json")
        keys = []
        if gemini_checks.login(env) == "vertex-ai":
            keys.append(Path(env.get("GOOGLE_APPLICATION_CREDENTIALS") or cloud))
        seen = [path for path in gemini_home.borrowed(env) if path != home / ".env"]
        return SandboxNeeds(fixed=[*seen, home / ".gemini/skills", *keys], variables=r"(GEMINI|GOOGLE)_\w+")

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        log = _real_log(str(event.get("transcript_path") or ""))
        event = {**event, "transcript_path": log or None}
        # After falling back to another model it reports a new id, but only the one in the log's name can be resumed.
        if not log.endswith(f"{str(event.get('session_id'))[:8]}.jsonl"):
            event = {**event, "session_id": None}
        match event.get("hook_event_name"):
            case "BeforeAgent":
                return super().parse_hook_event({**event, "hook_event_name": "UserPromptSubmit"})
            case "Notification" if event.get("notification_type") == "ToolPermission":
                return Signal(SeatState.NEEDS_INPUT) if self.spec.permissions == "ask" else Signal()
            case "PreCompress":
                return Signal(passive=True, denied=_denied_calls(log, event))
            case "AfterTool":
                result = event.get("tool_response")
                response = result.get("llmContent") if isinstance(result, dict) else result
                return super().parse_hook_event({**event, "hook_event_name": "PostToolUse", "tool_response": response})
            case "AfterAgent":
                return self._turn_ended(log, event.get("prompt_response"))
            case "Result":
                return _failure(str(event["error"])) if event.get("error") else Signal(SeatState.IDLE)
        return super().parse_hook_event(event)

    def _turn_ended(self, log: str, response: object) -> Signal:
        """Say how a turn ended.

        The hook fires alike for an answer and for a failed request. The log tells them apart.
        """
        last = next(
            (entry for entry in _latest_entries(log) if entry["type"] in ("user", "gemini") or _has_failed(entry)), None
        )
        if last and _has_failed(last):
            return _failure(str(last.get("content")))
        answer = response if isinstance(response, str) and response != "[no response text]" else None
        if last and last["type"] == "gemini" and answer and not last.get("toolCalls"):
            answer = last["content"] if isinstance(last.get("content"), str) else answer  # The hook joins all it said.
        elif self.spec.headless:
            return Signal(passive=True)  # Here errors are not logged, and the call's result follows.
        return Signal(SeatState.IDLE, answer=answer, served=bool(answer))

    def read_state(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """Look in the log for a turn that failed or was cancelled.

        No hook fires on Esc. The hook of the tool that it stopped may fire after the log entry.
        """
        for entry in _latest_entries(launch.log or ""):
            text = str(entry.get("content"))
            was_cancelled = entry["type"] == "info" and "cancelled" in text
            if entry["at"] > launch.prompt_at and (_has_failed(entry) or was_cancelled):
                signal = _failure(text) if _has_failed(entry) else Signal(SeatState.IDLE)
                return signal._replace(at=max(entry["at"], launch.hook_at + 0.001))
        return None

    def limit_on_screen(self, screen: Screen) -> Signal | None:
        dialog = screen.text.rpartition("╭")[2]
        if not re.search(r"\d\. (Stop|Verify your account)\b", dialog) or "1. Allow once" in dialog:
            return None
        lines = [line.strip("│ ") for line in dialog.split("\n") if re.search(r"\w", line)]
        if "Verify your account" in dialog:
            return Signal(SeatState.LIMITED, answer=lines[0], limit=LimitKind.LOGIN)
        return _failure(lines[0])._replace(until=_reset_time(dialog))

    def usage_logs(self, log: Path) -> list[Path]:
        """List the sub-agents' logs first, so that the last context read is the conversation's own."""
        return [*log.parent.glob(f"{log.stem[-8:]}-*/*.jsonl"), log]

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        if entry["type"] != "gemini" or not entry["tokens"]:
            return None
        all_input, cached, output, thoughts, tool = counts(entry, "tokens", "input cached output thoughts tool")
        window = 256_000 if str(entry.get("model")).startswith("gemma-4") else 1 << 20
        fresh = max(0, all_input - cached) + tool
        usage = TokenUsage(
            time_of(entry), str(entry["id"]), fresh, cached, output + thoughts, all_input + output, window
        )
        return usage._replace(model=model_name(entry.get("model")))

    @staticmethod
    def one_shot_command(model: str | None) -> list[str]:
        words = ["gemini", "--skip-trust", "--approval-mode", "default", "--output-format", "text"]
        words += ["--policy", str(Path(__file__).with_name("gemini_no_tools.toml")), "--extensions", "none"]
        return [*words, "--allowed-mcp-server-names", "none", *option("--model", model)]

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        fault = re.match(r"Error when talking to Gemini API .*Turn\.run\S*\.json (.*)", line)
        match json_object(line):
            case None if fault:
                # The result leaves out the HTTP status. For this kind of error, it follows on a line of its own.
                if fault[1].startswith("RetryableQuotaError"):
                    return HeadlessLine(fault[1])
                return HeadlessLine(fault[1], figures={"hook_event_name": "Result", "error": fault[1]})
            case None if re.fullmatch(r"  status: (429|5\d\d),?", line):
                return HeadlessLine(line, figures={"hook_event_name": "Result", "error": line})
            case None:
                return HeadlessLine(None if line.startswith("    at ") else line)
            case {"type": "init", "session_id": str(conversation)}:
                return HeadlessLine(conversation=conversation)
            case {"type": "message", "role": "assistant", "content": text}:
                return HeadlessLine(f"● {text}")
            case {"type": "tool_use", "tool_name": name, "parameters": dict(arguments)}:
                return HeadlessLine(tool_call(name, arguments))
            case {"type": "error", "message": text}:
                return HeadlessLine(str(text))
            case {"type": "result", "error": {"message": text}}:
                if str(text).startswith("[API Error"):  # That was reported above, with its status.
                    return HeadlessLine(str(text))
                return HeadlessLine(str(text), figures={"hook_event_name": "Result", "error": text})
            case {"type": "result"}:
                return HeadlessLine(figures={"hook_event_name": "Result"})
        return HeadlessLine()

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"maxAttempts": 1},
            "model": {"name": "gemini-2.5-pro"},  # With `auto`, a model chooses the model, and retries take minutes.
        }
        (home / ".gemini").mkdir(parents=True, exist_ok=True)
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}

    def escape_prompt(self, text: str, env: Mapping[str, str]) -> str:
        """Put a backslash before every at sign.

        Even inside a word, `@name` gains a space and inlines any file that has `name` in its own.
        """
        return re.sub(r"(?<!\\)@(?=\S)", r"\\@", text)

    def paste_label_pattern(self, text: str) -> str:
        lines = text.count("\n") + 1
        size = f"{lines} lines" if lines > 5 else f"{len(text.encode('utf-16-le', 'replace')) // 2} chars"
        return rf" [>*] \[Pasted Text: {size}( #\d+)?\]\s*"

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        """Check the CLI by reading its files, since it takes seconds to print even its version."""
        missing = self.check_installed(self.program, env)
        if missing:
            return missing
        program = Path(shutil.which(self.program, path=env.get("PATH", "")) or "").resolve()
        package = gemini_home.read(program.parent.parent / "package.json")
        version = package["version"] if package.get("name") == "@google/gemini-cli" else self.probe(env, "--version")
        problems = list(gemini_checks.problems(env, repo, asks=self.spec.permissions == "ask"))
        if not version.startswith("0."):
            problems.append(
                f"rig cannot guard gemini {version}. Run: npm install -g @google/gemini-cli@{self.tested_with}"
            )
        method = gemini_checks.login(env)
        has_key = method == "gemini-api-key" and env.get("GEMINI_API_KEY")
        return Health(version, "the key in GEMINI_API_KEY" if has_key else BILLING.get(method, "its login"), problems)


def _has_failed(entry: Mapping[str, Any]) -> bool:
    return bool(entry["type"] == "error" or (entry["type"] == "info" and OVERFLOW in str(entry.get("content"))))


def _failure(text: str) -> Signal:
    limit = limit_in(ERROR_PATTERNS, text) or provider_error(text)
    return Signal(SeatState.LIMITED, answer=" ".join(text.split()), limit=limit)


def _reset_time(dialog: str) -> float | None:
    """Return when the limit ends, if the dialog says.

    The dialog gives a time of day on this machine's clock.
    """
    match = re.search(r"Access resets at (\d\d?):(\d\d)\s([AP])M", dialog)
    if not match:
        return None
    now = datetime.now()
    hour = int(match[1]) % 12 + (12 if match[3] == "P" else 0)
    reset = now.replace(hour=hour, minute=int(match[2]), second=59)
    return (reset if reset > now - timedelta(minutes=5) else reset + timedelta(days=1)).timestamp()


def _denied_calls(log: str, event: Mapping[str, Any]) -> str:
    """Say which calls Gemini CLI itself refused, of those that it is about to answer to the model."""
    with suppress(ValueError, KeyError, TypeError):
        earlier = (
            entry for entry in _latest_entries(log) if entry["type"] == "gemini" and entry["at"] <= time_of(event)
        )
        calls = objects(next(earlier, {}).get("toolCalls"))
        errors = [(call["name"], str(call.get("resultDisplay"))) for call in calls if call["status"] == "error"]
        return "; ".join(f"{tool}: {error}" for tool, error in errors if re.search(DENIALS, error))
    return ""


def _real_log(named: str) -> str:
    """Return the log that the conversation is really written to.

    While it resumes, its hooks name a new log, which it then deletes.
    """
    with suppress(OSError, ValueError):
        logs = Path(named).parent.glob(f"session-*-{glob.escape(named[-14:])}") if named else ()
        return str(max(logs, key=os.path.getsize))
    return named


def _latest_entries(log: str) -> Iterator[dict[str, Any]]:
    """Yield the messages at the end of a conversation's log, newest first, each with its time as `at`."""
    lines = []
    if os.path.isfile(log):
        with suppress(OSError):
            lines = last_lines(log, 256 << 10)
    for entry in map(json_object, lines):
        with suppress(ValueError, KeyError, TypeError):
            if entry and "type" in entry:
                yield entry | {"at": time_of(entry)}
