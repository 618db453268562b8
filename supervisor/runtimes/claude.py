"""Claude Code."""

import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from supervisor.model.errors import RigError
from supervisor.model.seats import Launch, LimitKind, Quota, SeatState
from supervisor.rules.status import Signal
from supervisor.runtimes import claude_dialogs
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, option, own_program
from supervisor.runtimes.parsing import (
    counts,
    json_object,
    model_name,
    number,
    objects,
    provider_error,
    time_of,
    tool_call,
)
from supervisor.runtimes.results import HeadlessLine, Health, TokenUsage

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
)
TOOLS = ("Bash", "Read", "WebFetch", "WebSearch", "Skill")
STATES = {"idle": SeatState.IDLE, "busy": SeatState.WORKING, "waiting": SeatState.NEEDS_INPUT}
# By the name that it gives an error. The others are told apart by their words.
REFUSALS = {
    "rate_limit": LimitKind.USAGE,
    "authentication_failed": LimitKind.LOGIN,
    "server_error": LimitKind.OUTAGE,
    "overloaded": LimitKind.OUTAGE,
}
DENIALS = (  # How a tool's result starts when Claude Code has refused the call.
    r"Permission to use .* has been denied"
    r"|<tool_use_error>.* denied by your permission settings"
    r"|Claude Code wants a person to allow this"
)
DECLINE = {"hookSpecificOutput": {"hookEventName": "Elicitation", "action": "decline"}}
WINDOWS = {"five_hour": "5h", "seven_day": "7d"}
# The `@` of `@src/a.py` or `@"my file"`, at the start of a word.
MENTION = r"""(?<![^\s。、？！])@(?=("[^"\n]+"|\S+))"""


class Claude(Runtime):
    program = "claude"
    family = "anthropic"
    install_advice = "Install it: npm install -g @anthropic-ai/claude-code"
    tested_with = "2.1.358"
    child_variables = (
        r"CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)"
        r"|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|(CHILD|SESSION|MESSAGING|STARTER|PERSONS)_\w+)"
    )
    skill_folder = ".claude/skills"
    reports = ("tokens", "dollars")
    reports_start = True
    hooks_advice = "Take `--bare` or `--safe-mode` out of its `args`, or have your administrator allow hooks"
    question_tools = ("AskUserQuestion",)
    dialogs = claude_dialogs.DIALOGS
    denial_marks = (b'"is_error":true',)
    clear_key = "C-c"  # C-u takes only one line.
    tools: Mapping[str, Mapping[str, str]] = {
        "Bash": {"command": "command"},
        "Monitor": {"command": "command"},
        "Read": {"file_path": "read"},
        "Grep": {"path": "search", "glob": "glob"},
        "NotebookEdit": {"notebook_path": "write"},
        **{name: {"file_path": "write"} for name in ("Write", "Edit", "MultiEdit")},
    }
    # The conversation is indented or follows a bullet, so words in it cannot pass for these.
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": r"^❯\xa0\s*\n─",
        "draft": r"^─.*\n❯\xa0.*(\n(?!─).*)*\Z",
        "working": r"^─+\n(?:[^─].*\n)*[^─\n]*esc to interrupt[^─]*\Z",
        "needs_input": r"^ \S.*\b[Ee]sc to (cancel|exit|go back)|^ ❯ \d\. "
        r"|^ +(\S.* · )?[Ee]sc to (cancel|exit|go back|disable|reject|skip).*(\n─.*)?\Z",
        "limited": r"^[·✢✳✶✻✽*] (429|Rate limit).* · retrying in ",
        "spinner": r"^[·✢✳✶✻✽*] |^ +⎿\s+Tip:|^ {30}|shift\+tab",
        "lost": r"No conversation found",
    }

    def _permission_mode(self) -> str:
        """Return the value for `--permission-mode`."""
        # Claude Code refuses to bypass permissions as root, and that refusal is its own to make.
        if self.spec.permissions == "unrestricted" and os.geteuid() != 0:
            return "bypassPermissions"
        return "manual"

    def describe_permissions(self) -> str:
        if self._permission_mode() == "bypassPermissions":
            return "may do anything that you can, without asking"
        return super().describe_permissions()

    def command(self, plan: LaunchContext) -> Command:
        servers = {
            name: {"type": "http", "url": url} if url else {"command": command[0], "args": command[1:], "env": env}
            for name, (command, env, url) in plan.servers.items()
        }
        path = plan.folder / "claude-settings.json"
        mcp = plan.folder / "claude-mcp.json"
        words = [self.program]
        if servers:
            words += ["--mcp-config", str(mcp)]
        if self.spec.skills:
            words += ["--plugin-dir", str(plan.skills.parent)]
        words += ["--settings", str(path), "--append-system-prompt-file", str(plan.role_file)]
        words += ["--name", self.seat.name, "--permission-mode", self._permission_mode()]
        words += option("--model", self.spec.model) + option("--effort", self.spec.effort)
        if self.spec.headless:
            words += ["-p", "--output-format", "stream-json", "--verbose"]
        if plan.conversation:  # With the snapshot on, it would keep the role prompt that the conversation began with.
            words += ["--resume", plan.conversation, "--system-prompt-snapshot", "off"]
        files = {path: json.dumps(self._settings(plan), indent=1), mcp: json.dumps({"mcpServers": servers})}
        return Command([*words, *self.spec.args], files, claude_dialogs.VARIABLES)

    def _settings(self, plan: LaunchContext) -> dict[str, Any]:
        permissions = {"allow": self._allowed(plan), "deny": claude_dialogs.DENIED_TOOLS, "disableAutoMode": "disable"}
        settings = {"permissions": permissions, "hooks": self._hooks(plan), "statusLine": _status_line(plan)}
        if self._permission_mode() == "bypassPermissions":
            return {**settings, **claude_dialogs.SETTINGS, "skipDangerousModePermissionPrompt": True}
        return {**settings, **claude_dialogs.SETTINGS}

    def _writable(self, plan: LaunchContext) -> list[str]:
        """List the folders that the seat may write, the worktree first.

        The guard protects whatever else lies under a temporary folder.
        """
        if self.spec.permissions == "unrestricted":
            return [self.seat.worktree, "/"]
        return [self.seat.worktree, *map(str, plan.writable), "/tmp", plan.env.get("TMPDIR") or "/tmp"]

    def _allowed(self, plan: LaunchContext) -> list[str]:
        if self.spec.permissions == "ask":
            return ["Bash(rig *)"]
        tools = [*TOOLS, *(f"mcp__{name}" for name in plan.servers)]
        if self.spec.permissions == "unrestricted":
            return [*tools, "Edit"]
        folders = [re.sub(r"([*?\[\]\\])", r"\\\1", str(folder)) for folder in (self.seat.worktree, *plan.writable)]
        return [*tools, *(f"Edit(/{folder}/**)" for folder in folders)]

    def _hooks(self, plan: LaunchContext) -> dict[str, list[dict[str, Any]]]:
        hooks = {event: [_handler(plan.hook_for(event))] for event in EVENTS}
        hooks["PreToolUse"] = [_handler(f"{plan.hook} question", self.question_tools)]
        if plan.guard:
            hooks["PreToolUse"].append(_handler(plan.guard, self.tools))
        if self.spec.permissions != "ask":
            hooks["PermissionRequest"] = [_handler(shlex.join([*own_program("claude_prompts"), *self._writable(plan)]))]
            hooks["Elicitation"] = [_handler(shlex.join(["echo", json.dumps(DECLINE)]))]  # An MCP server's form.
        return hooks

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        (home / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True}))
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = _config_folder(env)
        settings = ("settings.json", "CLAUDE.md", "plugins", "skills", "agents", "commands", "hooks", "rules")
        cloud = r"|AWS_\w+" if "CLAUDE_CODE_USE_BEDROCK" in env else ""
        return SandboxNeeds(
            fixed=[*(folder / name for name in settings), _config_path(env)],
            private=[folder, folder / "projects", folder / "sessions"],
            variables=rf"(ANTHROPIC|CLAUDE)_\w+{cloud}",
            copied=[folder / ".credentials.json"],
        )

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        window = int(number(event, "context_window", "context_window_size") or 0)
        if "hook_event_name" not in event:  # The status line, or the result of a headless call.
            quota = _quota(event.get("rate_limits"))
            context = number(event, "context_window", "used_percentage")
            cost = number(event, "cost", "total_cost_usd")
            model = model_name(event["model"].get("id")) if isinstance(event.get("model"), dict) else ""
            return Signal(passive=True, context=context, cost=cost, quota=quota, model=model)
        signal = super().parse_hook_event(event)._replace(window=window)
        if event["hook_event_name"] == "StopFailure":
            name = str(event.get("error"))
            limit = REFUSALS.get(name) or provider_error(name, signal.answer or "")
            return signal._replace(state=SeatState.LIMITED, limit=limit)
        return signal

    def parse_denial(self, entry: Any) -> str:
        for block in objects(entry["message"]["content"]):
            text = block.get("content")
            if block.get("is_error") and isinstance(text, str) and re.match(DENIALS, text, re.S):
                return text
        return ""

    def read_state(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """Read the state from Claude Code's session file, because no hook fires on Esc.

        Anything unexpected in the file counts as no answer.
        """
        wrapped_log = Path(launch.log) if launch.log and (self.spec.sandbox or self.spec.wrap) else None
        with suppress(OSError, ValueError, LookupError, TypeError):
            # Under a wrapper it is not the pane's own process, and is known by its conversation.
            folder = (wrapped_log.parents[2] if wrapped_log else _config_folder(env)) / "sessions"
            pattern = "*.json" if wrapped_log else f"{launch.pid}.json"
            for path in sorted(folder.glob(pattern), key=os.path.getmtime)[::-1]:
                session = json.loads(path.read_bytes())
                if session and (not wrapped_log or session["sessionId"] == wrapped_log.stem):
                    return Signal(STATES[session["status"]], session["statusUpdatedAt"] / 1000)
        return None

    def usage_logs(self, log: Path) -> list[Path]:
        return [log, *log.with_suffix("").glob("subagents/**/*.jsonl")]

    def reports_quota(self) -> bool:
        return not self.seat.spec.headless  # Only its status line has them.

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        if entry["type"] != "assistant" or entry.get("isApiErrorMessage"):
            return None
        names = "input_tokens cache_creation_input_tokens cache_read_input_tokens output_tokens"
        fresh, written, cached, output = counts(entry, "message.usage", names)
        # With a screen there is the status line, whose percentage allows for the room that Claude Code keeps back.
        occupied = fresh + written + cached + output if self.spec.headless and not entry.get("isSidechain") else None
        model = model_name(entry["message"].get("model")) if occupied else ""
        response = str(entry["message"]["id"])
        return TokenUsage(time_of(entry), response, fresh + written, cached, output, occupied, model=model)

    @staticmethod
    def one_shot_command(model: str | None) -> list[str]:
        words = ["claude", "-p", "--no-session-persistence", "--strict-mcp-config"]
        return [*words, *option("--model", model), "--tools", ""]

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        event = json_object(line)
        if event is None:
            return HeadlessLine(line)
        if event.get("type") == "result":
            errors = "\n".join(map(str, event.get("errors") or ()))
            return HeadlessLine(errors or None, figures={"cost": {"total_cost_usd": event.get("total_cost_usd")}})
        blocks = event.get("message", {}).get("content", ()) if event.get("type") == "assistant" else ()
        lines = []
        for block in blocks:
            if block.get("type") not in ("text", "tool_use"):
                continue
            lines.append(tool_call(block["name"], block["input"]) if "input" in block else f"● {block['text']}")
        return HeadlessLine("\n".join(lines) or None, event.get("session_id") if blocks else None)

    def escape_prompt(self, text: str, env: Mapping[str, str]) -> str:
        """Put a backslash before each mention of a file.

        `@path` would inline that file. Only names that exist get a backslash, so `@decorator` stays as written.
        """

        def escape_mention(mention: re.Match[str]) -> str:
            word = re.sub(r"^~(?=/|$)", lambda _: env.get("HOME", "~"), mention[1].strip('"'))[:1000]
            names = (word[: end.start()] for end in re.finditer(r"[^A-Za-z0-9_]|$", word) if end.start())
            return "\\@" if any(os.path.lexists(os.path.join(self.seat.worktree, name)) for name in names) else "@"

        return re.sub(MENTION, escape_mention, text)

    def paste_label_pattern(self, text: str) -> str:
        newlines = text.count("\n")
        return rf"❯\xa0\[Pasted text #\d+ \+{newlines} lines\]\s*"

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        missing = self.check_installed(self.program, env)
        if missing:
            return missing
        version = self.probe(env, "--version").split()[0]
        config = _read_config(env)
        try:
            login = json.loads(self.probe(env, "auth", "status"))
        except ValueError:
            return Health(version, problems=[f"claude {version} is too old to report its login. {self.install_advice}"])
        if not login.get("loggedIn"):
            return Health(version, problems=["claude is not logged in. Run: claude auth login"])
        if not config.get("hasCompletedOnboarding"):
            return Health(version, problems=["claude has not been set up. Run `claude` once and answer its questions"])
        trusted = config.get("projects", {}).get(str(repo), {}).get("hasTrustDialogAccepted")
        return Health(version, _billing(login, env), untrusted=bool(repo and not trusted))

    def trust(self, env: Mapping[str, str], repo: Path) -> Path:
        path = _config_path(env).resolve()
        with _config_lock(_config_path(env)):
            config = _read_config(env)
            config.setdefault("projects", {}).setdefault(str(repo), {})["hasTrustDialogAccepted"] = True
            temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
            try:
                temporary.touch(path.stat().st_mode & 0o777)
                with temporary.open("w", encoding="utf-8", errors="backslashreplace") as file:
                    json.dump(config, file, indent=2, ensure_ascii=False)
                    file.flush()
                    os.fsync(file.fileno())
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)
        return path


def _handler(command: str, tools: Iterable[str] = ()) -> dict[str, Any]:
    """Return a hook's entry in the settings. With no tools named, it applies to all."""
    return {"matcher": "|".join(tools), "hooks": [{"type": "command", "command": command}]}


def _quota(rate_limits: object) -> dict[str, Quota]:
    if not isinstance(rate_limits, dict):
        return {}
    quota = {}
    for name, window in rate_limits.items():
        used = number(window, "used_percentage")
        if used is not None:
            quota[WINDOWS.get(name) or str(name)] = Quota(used, number(window, "resets_at") or 0)
    return quota


def _config_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", "/"), ".claude"))


def _status_line(plan: LaunchContext) -> dict[str, Any]:
    """Return the status line's setting, which is the only way to learn cost and quota.

    The user's own status line still gets its input, and is shown.
    """
    hook = plan.hook_for("StatusLine")
    try:
        users_line = dict(json.loads((_config_folder(plan.env) / "settings.json").read_bytes())["statusLine"])
        command = f'given=$(cat); printf %s "$given" | {hook}; printf %s "$given" | (\n{users_line["command"]}\n)'
    except (OSError, ValueError, KeyError, TypeError):
        return {"type": "command", "command": hook}
    return users_line | {"command": command}


def _billing(login: Mapping[str, Any], env: Mapping[str, str]) -> str:
    if login.get("apiProvider", "firstParty") != "firstParty":
        return f"your {login['apiProvider']} account"
    if env.get("ANTHROPIC_AUTH_TOKEN"):
        return "the key in ANTHROPIC_AUTH_TOKEN"
    if login.get("apiKeySource") or "api_key" in str(login.get("authMethod")):
        return "an API key"
    if login.get("authMethod") == "claude.ai" or env.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return "your Claude subscription"
    return f"its login ({login.get('authMethod')})"


def _config_path(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or env.get("HOME", "/"), ".claude.json")


def _read_config(env: Mapping[str, str]) -> dict[str, Any]:
    try:
        return dict(json.loads(_config_path(env).read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise RigError(f"{_config_path(env)} is damaged ({error}). Run `claude` once to repair it") from error


@contextmanager
def _config_lock(path: Path) -> Iterator[None]:
    """Take the lock that Claude Code holds while it rewrites its settings. The lock is a folder."""
    lock = path.with_name(f"{path.name}.lock")
    for _ in range(100):
        with suppress(FileExistsError):
            lock.mkdir()
            break
        time.sleep(0.05)
    else:
        raise RigError(f"{lock} stays locked. Quit Claude Code, or remove that folder if none is running")
    try:
        yield
    finally:
        lock.rmdir()
