"""Gemini CLI."""

import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from supervisor.model.records import Launch, LimitKind, SeatState
from supervisor.model.screen import Screen
from supervisor.model.status import Signal
from supervisor.runtimes import gemini_home
from supervisor.runtimes.base import Command, Footprint, Health, Narration, Plan, Reading, Runtime, option
from supervisor.runtimes.parsing import counts, json_object, last_lines, limit_in, time_of, tool_call

REFUSALS = {
    LimitKind.LOGIN: r"\b401\b|UNAUTHENTICATED|API.key.(not.valid|invalid|expired)|invalid_grant",
    LimitKind.USAGE: r"\b429\b|RESOURCE_EXHAUSTED|usage limit|quota|spending cap",
    LimitKind.OUTAGE: r"\b5\d\d\b|Status: (UNAVAILABLE|INTERNAL)|high demand|overloaded|fetch failed",
}
BILLING = {
    "oauth-personal": "your Google account",
    "vertex-ai": "your Vertex AI project",
    "gemini-api-key": "the API key that it has stored (not checked)",
}
DIALOG = r"^ ?│ +● +\d+\. .*\n(?: ?│.*\n)* ?╰─+╯\Z"


class Gemini(Runtime):
    program = "gemini"
    family = "google"
    install = "Install it: npm install -g @google/gemini-cli"
    tested_with = "0.72.0"
    markers = r"GEMINI_(CLI|PROJECT_DIR|PLANS_DIR|CWD|SESSION_ID|CLI_(NO_RELAUNCH|IDE_\w+|RIG_\w+))"
    reports = ("tokens",)
    clear_key = "C-c"
    settle = 0.3  # An early Enter is taken for a line of the paste.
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
    tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "run_shell_command": {"command": "command", "dir_path": "folder"},
        "read_file": {"file_path": "read"},
        "grep_search": {"dir_path": "search", "include_pattern": "glob"},
        "write_file": {"file_path": "write"},
        "replace": {"file_path": "write"},
    }

    def allows(self) -> str:
        if self.spec.permissions == "ask":
            return "asks in its pane before it edits or runs anything but `rig` and commands that only read"
        return "edits its worktree and runs any command as you, without asking and without a sandbox"

    def command(self, plan: Plan) -> Command:
        asks = self.spec.permissions == "ask"
        words = [self.program, "--approval-mode", "default" if asks else "yolo", *option("--model", self.spec.model)]
        words += option("--resume", plan.conversation) + ["--output-format", "stream-json"] * self.spec.headless
        env = {
            "GEMINI_CLI_HOME": str(plan.own),
            "RIG_GEMINI_HOME": str(gemini_home.users_home(plan.env)),  # For a `rig up` from inside the seat.
            "GEMINI_CLI_NO_RELAUNCH": "1",  # One Node process instead of two.
        }
        return Command([*words, *self.spec.args], gemini_home.furnish(plan), env)

    def launch(self, plan: Plan) -> Command:
        command = super().launch(plan)
        # Copied by a shell, so that no secret is written into a file.
        copies = "".join(f'export {gemini_home.PASSED}{name}="${name}"; ' for name in plan.passed)
        words = ["/bin/sh", "-c", f'{copies}exec "$@"', "sh", *command.words] if plan.servers else command.words
        files = {**command.files, plan.own / gemini_home.REMIND: plan.conversation or ""}
        return command._replace(words=words, files=files)

    def footprint(self, env: Mapping[str, str]) -> Footprint:
        """All of it read-only: a refreshed login goes into the seat's own home."""
        home = gemini_home.users_home(env)
        cloud = Path(env.get("HOME", "/"), ".config/gcloud/application_default_credentials.json")
        keys = [Path(env.get("GOOGLE_APPLICATION_CREDENTIALS") or cloud)] if login(env) == "vertex-ai" else []
        seen = [path for path in gemini_home.borrowed(env) if path != home / ".env"]
        return Footprint(fixed=[*seen, home / ".gemini/skills", *keys], variables=r"(GEMINI|GOOGLE)_\w+")

    def signal(self, event: Mapping[str, Any]) -> Signal:
        log = real_log(str(event.get("transcript_path") or ""))
        event = {**event, "transcript_path": log or None}
        # After falling back to another model it reports a new id, but only the one in the log's name can be resumed.
        if not log.endswith(f"{str(event.get('session_id'))[:8]}.jsonl"):
            event = {**event, "session_id": None}
        match event.get("hook_event_name"):
            case "BeforeAgent":
                return super().signal({**event, "hook_event_name": "UserPromptSubmit"})
            case "Notification" if event.get("notification_type") == "ToolPermission":
                return Signal(SeatState.NEEDS_INPUT)
            case "AfterTool":
                result = event.get("tool_response")
                said = result.get("llmContent") if isinstance(result, dict) else result
                return super().signal({**event, "hook_event_name": "PostToolUse", "tool_response": said})
            case "AfterAgent":
                return self.turn_ended(log, event.get("prompt_response"))
            case "Result":
                return failure(str(event["error"])) if event.get("error") else Signal(SeatState.IDLE)
        return super().signal(event)

    def turn_ended(self, log: str, said: object) -> Signal:
        """The hook fires alike for an answer and for a failed request. The log tells them apart."""
        last = next((entry for entry in latest(log) if entry["type"] in ("user", "gemini", "error")), None)
        if last and last["type"] == "error":
            return failure(str(last.get("content")))
        answer = said if isinstance(said, str) and said != "[no response text]" else None
        if last and last["type"] == "gemini" and answer and not last.get("toolCalls"):
            answer = last["content"] if isinstance(last.get("content"), str) else answer  # The hook joins all it said.
        elif self.spec.headless:
            return Signal(passive=True)  # Here errors are not logged, and the call's result follows.
        return Signal(SeatState.IDLE, answer=answer, served=bool(answer))

    def record(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """No hook fires on Esc, but that of the tool which it stopped may come after the log says so."""
        for entry in latest(launch.log or ""):
            text = str(entry.get("content"))
            if entry["at"] > launch.prompt_at and (
                entry["type"] == "error" or (entry["type"] == "info" and "cancelled" in text)
            ):
                signal = failure(text) if entry["type"] == "error" else Signal(SeatState.IDLE)
                return signal._replace(at=max(entry["at"], launch.hook_at + 0.001))
        return None

    def refusal(self, screen: Screen) -> Signal | None:
        dialog = screen.text.rpartition("╭")[2]
        if "✋" in screen.title or not re.search(r"\d\. Stop\b", dialog):
            return None
        signal = failure(next((line.strip("│ ") for line in dialog.split("\n") if re.search(r"\w", line)), ""))
        return signal if signal.state == SeatState.LIMITED else None

    def logs(self, log: Path) -> list[Path]:
        """Those of its subagents first, so that the context is the conversation's own."""
        return [*log.parent.glob(f"{log.stem[-8:]}-*/*.jsonl"), log]

    def reading(self, entry: Any) -> Reading | None:
        if entry["type"] != "gemini" or not entry["tokens"]:
            return None
        given, cached, output, thoughts, tool = counts(entry, "tokens", "input cached output thoughts tool")
        window = 256_000 if str(entry.get("model")).startswith("gemma-4") else 1 << 20
        fresh = max(0, given - cached) + tool
        return Reading(time_of(entry), str(entry["id"]), fresh, cached, output + thoughts, given + output, window)

    @staticmethod
    def one_question(model: str | None) -> list[str]:
        words = ["gemini", "--skip-trust", "--approval-mode", "default", "--output-format", "text"]
        words += ["--policy", str(Path(__file__).with_name("gemini_no_tools.toml")), "--extensions", "none"]
        return [*words, "--allowed-mcp-server-names", "none", *option("--model", model)]

    @staticmethod
    def narrate(line: str) -> Narration:
        match json_object(line):
            case None if fault := re.match(r"Error when talking to Gemini API .*Turn\.run\S*\.json (.*)", line):
                # The result leaves out the HTTP status.
                return Narration(fault[1], figures={"hook_event_name": "Result", "error": fault[1]})
            case None:
                return Narration(None if line.startswith("    at ") else line)
            case {"type": "init", "session_id": str(conversation)}:
                return Narration(conversation=conversation)
            case {"type": "message", "role": "assistant", "content": text}:
                return Narration(f"● {text}")
            case {"type": "tool_use", "tool_name": name, "parameters": dict(given)}:
                return Narration(tool_call(name, given))
            case {"type": "error", "message": text}:
                return Narration(str(text))
            case {"type": "result", "error": {"message": text}}:
                return Narration(str(text), figures={"hook_event_name": "Result", "error": text})
            case {"type": "result"}:
                return Narration(figures={"hook_event_name": "Result"})
        return Narration()

    def escape(self, text: str, env: Mapping[str, str]) -> str:
        """Even inside a word, `@name` gains a space and inlines any file that has `name` in its own."""
        return re.sub(r"(?<!\\)@(?=\S)", r"\\@", text)

    def folded(self, text: str) -> str:
        lines = text.count("\n") + 1
        size = f"{lines} lines" if lines > 5 else f"{len(text.encode('utf-16-le', 'replace')) // 2} chars"
        return rf" [>*] \[Pasted Text: {size}( #\d+)?\]\s*"

    def inspect(self, env: Mapping[str, str], repo: Path | None) -> Health:
        """From files, as it takes seconds to print even its version."""
        if missing := self.missing(self.program, env):
            return missing
        program = Path(shutil.which(self.program, path=env.get("PATH", "")) or "").resolve()
        package = gemini_home.read(program.parent.parent / "package.json")
        version = package["version"] if package.get("name") == "@google/gemini-cli" else self.probe(env, "--version")
        folder, method = gemini_home.users_home(env) / ".gemini", login(env)
        stored = (folder / "oauth_creds.json").exists() or env.get("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE")
        problems = []
        if not method or (method == "oauth-personal" and not stored):
            problems += ["gemini is not logged in. Run `gemini` and choose a login, or set GEMINI_API_KEY"]
        sandbox = env.get("GEMINI_SANDBOX") or gemini_home.users_settings(env).get("tools", {}).get("sandbox")
        if (sandbox.get("enabled") if isinstance(sandbox, dict) else sandbox) not in (None, False, "0", "false"):
            problems += ["gemini's own sandbox cannot reach rig. Set GEMINI_SANDBOX=false, and use `sandbox: true`"]
        if repo and not trusted(env, repo):
            problems += [f"gemini does not trust {repo}. Run `gemini` there once and trust the folder"]
        keyed = method == "gemini-api-key" and env.get("GEMINI_API_KEY")
        return Health(version, "the key in GEMINI_API_KEY" if keyed else BILLING.get(method, "its login"), problems)


def login(env: Mapping[str, str]) -> str:
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or "/etc/gemini-cli/settings.json")
    settings = gemini_home.merged(gemini_home.users_settings(env), gemini_home.read(system))
    return str(settings.get("security", {}).get("auth", {}).get("selectedType") or "")


def trusted(env: Mapping[str, str], repo: Path) -> bool:
    """A repository's own settings can run code, so for those the user must have said yes."""
    if gemini_home.users_settings(env).get("security", {}).get("folderTrust", {}).get("enabled") is False:
        return True
    path = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or gemini_home.users_home(env) / ".gemini/trustedFolders.json"
    rules = gemini_home.read(Path(path))
    for folder in sorted(rules, key=len, reverse=True):
        if repo.is_relative_to(Path(folder).parent if rules[folder] == "TRUST_PARENT" else folder):
            return bool(rules[folder] != "DO_NOT_TRUST")
    return not any((repo / ".gemini" / name).exists() for name in ("settings.json", ".env"))


def failure(text: str) -> Signal:
    if limit := limit_in(REFUSALS, text):
        return Signal(SeatState.LIMITED, answer=" ".join(text.split()), limit=limit)
    return Signal(SeatState.IDLE, answer=text)


def real_log(named: str) -> str:
    """While it resumes, its hooks name a new log, which it then deletes."""
    with suppress(OSError, ValueError):
        logs = Path(named).parent.glob(f"session-*-{glob.escape(named[-14:])}") if named else ()
        return str(max(logs, key=os.path.getsize))
    return named


def latest(log: str) -> Iterator[dict[str, Any]]:
    """The messages at the end of a conversation's log, newest first, each with its time as `at`."""
    lines = []
    if os.path.isfile(log):
        with suppress(OSError):
            lines = last_lines(log, 256 << 10)
    for entry in map(json_object, lines):
        with suppress(ValueError, KeyError, TypeError):
            if entry and "type" in entry:
                yield entry | {"at": time_of(entry)}
