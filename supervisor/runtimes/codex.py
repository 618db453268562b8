"""Codex."""

import hashlib
import json
import re
import shlex
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from supervisor.model.seats import Launch, Quota, Seat, SeatState
from supervisor.model.text import age
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.screen import Screen
from supervisor.rules.status import Signal
from supervisor.runtimes.base import PROBE_SECONDS, Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, option
from supervisor.runtimes.parsing import (
    counts,
    json_object,
    last_lines,
    model_name,
    number,
    objects,
    provider_error,
    time_of,
    tool_call,
)
from supervisor.runtimes.results import HeadlessLine, Health, TokenUsage

EVENTS = ("SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "Interrupt")
CACHES = (".cache", ".npm")  # Package managers fail without these, so they are made if missing.
MORE_CACHES = (".cargo/registry", ".cargo/git", "go/pkg", ".local/share/pnpm/store", ".yarn/berry", "Library/Caches")
PROTECTED = (".codex", ".agents", ".aws")  # Read-only in its sandbox, even in the worktree, unless they are named.
QUIET = {  # Each of these keeps a dialog from opening.
    "check_for_update_on_startup": False,
    "notice.hide_rate_limit_model_nudge": True,
    "notice.hide_full_access_warning": True,
    "notice.external_config_migration_prompts.home": True,
    "tui.resume_cwd": "current",
    "features.goals": False,  # A goal also starts turns without end.
    "features.tool_suggest": False,
    "features.skill_mcp_dependency_install": False,
}
THRIFTY = {
    "tui.auto_recap": False,  # It would call the model for a seat that is idle.
    "features.sleep_tool": False,  # A seat waits by ending its turn.
    # It lists each writable folder five times over, in every call. The permissions' own text has them once.
    "include_environment_context": False,
}
DIALOGS = (
    Dialog("cheaper model", r"^  Approaching rate limits$", r"Keep current model(\s{2}|$)"),
    Dialog("newer model", r"^[› ] \d\. Use existing model", "Use existing model"),
    Dialog("update", r"^[› ] \d\. Skip until next version", r"Skip$"),
    Dialog("others' hooks", r"^ +Hooks need review$", "Continue without trusting"),
    Dialog("slow answer", r"^[› ] \d\. Dismiss and keep waiting", "Dismiss and keep waiting"),
    Dialog("paused goal", r"^  Resume paused goal\?$"),
    Dialog("more credit", r"^  (Your workspace is out of credits|Request a limit increase from your owner)"),
)
# Its rules and its sandbox, in a tool's output. The sandbox counts only where the command failed,
# and has other words on macOS.
# For example: `patch rejected: writing outside of the project`.
REJECTED = r"(?:\A|Script error:\n)((?:patch rejected|exec_command failed.*[Rr]ejected).*)"
SANDBOX_ERRORS = "Read-only file system|Operation not permitted"
# For example: `exited with code 1 ... touch: x: Read-only file system`.
SANDBOXED = rf"""(?:exit_code":|exited with code )[1-9].*?([^\n"]{{0,200}}(?:{SANDBOX_ERRORS})[^\n"]*)"""
TURNS = {"task_started": SeatState.WORKING, "task_complete": SeatState.IDLE, "turn_aborted": SeatState.IDLE}


class Codex(Runtime):
    program = "codex"
    family = "openai"
    install_advice = "Install it: npm install -g @openai/codex"
    tested_with = "0.177.3"
    child_variables = r"CODEX_(CI|VERSION|THREAD_ID|SESSION_ID|TOOL_CALL_ID|SANDBOX\w*|MANAGED_\w+|APPLY_PATCH_\w+)"
    skill_folder = ".codex/skills"
    reports = ("tokens",)
    keeps_old_role = True
    hooks_advice = "Take whatever switches hooks off out of its `args`, or have your administrator allow them"
    question_tools = ("request_user_input", "request_user_input_async")
    dialogs = DIALOGS
    denial_marks = (b"rejected", b"Rejected", *SANDBOX_ERRORS.encode().split(b"|"))
    lacks = ("skills",)  # It takes them only from the repository and the user's home.
    tools: Mapping[str, Mapping[str, str]] = {
        "Bash": {"command": "command", "workdir": "folder"},
        "apply_patch": {"command": "patch"},
        "view_image": {"path": "read"},
    }
    clear_key = "C-c"  # C-u takes only one line.
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": r"^›\s*\n─",
        "draft": r"^─+\n›.*(\n(?!─).*)*\Z",
        "booted": r"\Atitle: Ready",  # The box is drawn before start-up is over.
        "working": r"\Atitle: [⠀-⣿] (?!Starting)",
        "needs_input": r"\Atitle: .*Action Required|^› \d\. .*\n(?:  .*\n)*  .*\b(?:confirm|continue|select)\b.*\Z",
        "spinner": r"esc to interrupt|Tip:|Reconnecting",
        "limited": r"^Error: account/read failed",  # With a subscription, it will not start offline.
        "lost": r"No saved session found|no rollout found",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.sandboxed = seat.spec.permissions != "unrestricted" and not seat.spec.sandbox  # Ours replaces its own.

    def describe_permissions(self) -> str:
        return {
            "ask": "edits its worktree in a sandbox, and asks in its pane for anything else, commits included",
            "workspace": "runs commands without asking, in a sandbox that has the network and can write only "
            "its worktree, the repository's git data, package caches and temporary files",
            "unrestricted": "may do anything that you can, without asking",
        }[self.spec.permissions]

    def command(self, plan: LaunchContext) -> Command:
        settings = self._settings(plan)
        servers, files = self._mcp_servers(plan)
        settings |= servers
        settings["approval_policy"] = "on-request" if self.spec.permissions == "ask" else "never"
        # A shared daemon would run every seat's tools in the first seat's environment.
        arguments = [] if self.spec.headless else ["--no-daemon"]
        arguments += [*option("-m", self.spec.model), "--disable", "instant_interrupt"]
        arguments += ["-s", "workspace-write" if self.sandboxed else "danger-full-access"]
        env = {}
        if self.sandboxed:
            settings["sandbox_workspace_write.network_access"] = self.spec.permissions != "ask"
            if _state_is_in_tmp(plan):  # The temporary folder is writable by default, which would expose the store.
                settings["sandbox_workspace_write.exclude_slash_tmp"] = True
                env["TMPDIR"] = str(plan.writable[0] / "tmp")
            for folder in self._writable_folders(plan):
                arguments += ["--add-dir", str(folder)]
        arguments += [*_as_overrides(settings), *self.spec.args]
        resume = option("resume", plan.conversation)
        if self.spec.headless:
            return Command([self.program, "exec", "--json", *arguments, *resume, "-"], files, env)
        return Command([self.program, *resume, *arguments], files, env)

    def _settings(self, plan: LaunchContext) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "developer_instructions": plan.role,
            "projects": {str(plan.repo): {"trust_level": "trusted"}},
            **QUIET,
            **THRIFTY,
            "allow_login_shell": False,  # A login shell would drop `rig` from the PATH.
            "tui.terminal_title": ["spinner", "status", "session-id"],
        }
        if self.spec.effort:
            settings["model_reasoning_effort"] = self.spec.effort
        return settings | _hook_settings([*_hook_commands(plan), *self._folder_hooks()])

    def _mcp_servers(self, plan: LaunchContext) -> tuple[dict[str, Any], dict[Path, str]]:
        """Return the settings for the seat's MCP servers, and the scripts that start them."""
        settings: dict[str, Any] = {}
        scripts = {}
        if plan.servers:  # Otherwise a turn starts without the tools of a server that takes over a second to start.
            settings["mcp_optional_startup_grace_ms"] = 0
        approval = {"default_tools_approval_mode": "prompt" if self.spec.permissions == "ask" else "approve"}
        for name, (command, env, url) in plan.servers.items():
            if env:  # Every user of the machine can read a command line, and these may be credentials.
                script = plan.folder / f"codex-mcp-{name}.sh"
                exports = "".join(f"export {shlex.quote(f'{key}={value}')}\n" for key, value in env.items())
                scripts[script] = f'{exports}exec "$@"\n'
                command = ("/bin/sh", str(script), *command)
            local = {"command": "".join(command[:1]), "args": list(command[1:]), "env_vars": list(plan.passed)}
            settings[f"mcp_servers.{name}"] = ({"url": url} if url else local) | approval
        return settings, scripts

    def _writable_folders(self, plan: LaunchContext) -> list[Path]:
        """List what Codex's sandbox may write beside the worktree. No folder that holds rig's state is listed."""
        folders = list(
            plan.shared[:1] if self.spec.permissions == "ask" else [*plan.shared, *_make_cache_folders(plan.env)]
        )
        folders += [*_make_protected_folders(Path(self.seat.worktree)), *plan.writable]
        return [folder for folder in folders if not plan.state.is_relative_to(folder)]

    def _folder_hooks(self) -> list["Hook"]:
        """Return the hook that makes the protected folders again before each prompt.

        Switching the worktree removes empty folders, and Codex's sandbox would keep them from being made.
        """
        folders = [str(Path(self.seat.worktree, name)) for name in PROTECTED]
        return [Hook("UserPromptSubmit", f"mkdir -p {shlex.join(folders)} 2>/dev/null; true")] if self.sandboxed else []

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        provider = {"name": "local", "base_url": f"{url}/v1", "env_key": "MODEL_KEY", "wire_api": "responses"}
        settings = {
            "model_provider": "local",
            "model_providers.local": provider,
            "analytics.enabled": False,
            "features.plugins": False,  # It would fetch their catalogue.
        }
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(
            "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())
        )
        return {"MODEL_KEY": "dummy"}

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = Path(env.get("CODEX_HOME") or Path(env.get("HOME", "/"), ".codex"))
        keys = []
        with suppress(OSError):
            keys = re.findall(r"""env_key["']?\s*=\s*["'](\w+)""", (folder / "config.toml").read_text(errors="replace"))
        settings = ("config.toml", "hooks.json", "AGENTS.md", "AGENTS.override.md", "rules", "prompts", "agents")
        return SandboxNeeds(
            shared=[folder / "auth.json", folder / ".credentials.json"],  # It rewrites them in place.
            fixed=[*(folder / name for name in settings), *folder.glob("*.config.toml"), *folder.glob("skills/[!.]*")],
            private=[folder, folder / "sessions"],
            variables="|".join([r"(OPENAI|CODEX)_\w+", *keys]),
        )

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        signal = super().parse_hook_event(event)
        return signal._replace(model=model_name(event.get("model"))) if signal.prompt is not None else signal

    def read_state(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """Read the state from the end of the rollout file.

        No hook fires when a request to the model fails, but the rollout file says so.
        """
        with suppress(OSError):
            for line in last_lines(launch.log or "", 64 << 10):
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(line)
                    error = entry["payload"].get("error") or {}
                    signal = Signal(TURNS[entry["payload"]["type"]], time_of(entry), answer=error.get("message"))
                    if not error:
                        return signal
                    limit = provider_error(signal.answer or "", str(error.get("codex_error_info")))
                    return signal._replace(state=SeatState.LIMITED, limit=limit)
        return None

    def parse_denial(self, entry: Any) -> str:
        if not entry["payload"]["type"].endswith("_call_output"):
            return ""
        output = entry["payload"]["output"]
        text = output if isinstance(output, str) else "\n".join(part.get("text", "") for part in output)
        match = re.search(REJECTED, text)
        if not match and self.sandboxed:
            match = re.search(SANDBOXED, text.replace("\\n", "\n"), re.S)
        return match[1] if match else ""

    def shows_conversation(self, screen: Screen, conversation: str) -> bool:
        return conversation[:24] in screen.title  # The title cuts the id short.

    def reports_quota(self) -> bool:
        return True

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        payload = entry["payload"]
        if payload["type"] != "token_count":
            return None
        names = "input_tokens cached_input_tokens output_tokens total_tokens"
        all_input, cached, output, total = counts(payload, "info.last_token_usage", names)
        quota = {}
        for name in ("primary", "secondary"):
            limit = (payload.get("rate_limits") or {}).get(name)
            used = number(limit, "used_percent")
            if used is not None:
                length = age(60 * (number(limit, "window_minutes") or 0))
                quota[length] = Quota(used, number(limit, "resets_at") or 0)
        # The entry is repeated when only the limits change, and the running total tells repeats apart.
        response = str(number(payload, "info", "total_token_usage", "total_tokens"))
        window = int(number(payload, "info", "model_context_window") or 0)
        return TokenUsage(
            time_of(entry), response, max(0, all_input - cached), cached, output, total or None, window, quota
        )

    @staticmethod
    def one_shot_command(model: str | None) -> list[str]:
        return ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", *option("-m", model), "-"]

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        event = json_object(line)
        if event is None:
            return HeadlessLine(line)
        match event.get("type"), event.get("item", {}):
            case "item.started", {"command": command}:
                return HeadlessLine(tool_call(command, {}))
            case "item.completed", {"type": "agent_message", "text": text}:
                return HeadlessLine(f"● {text}")
            case "error", _:
                return HeadlessLine(str(event.get("message")))
        return HeadlessLine(conversation=event.get("thread_id"))

    def paste_label_pattern(self, text: str) -> str:
        return rf"› \[Pasted Content {len(text)} chars\]( #\d+)?\s*"

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        missing = self.check_installed(self.program, env)
        if missing:
            return missing
        version = self.probe(env, "--version").split()[-1]
        if {"-p", "--profile", "--oss"} & set(self.spec.args):
            return Health(version, "the provider that its arguments choose (not checked)")
        calls = {"account/read": {}, "config/read": {}, "hooks/list": {"cwds": ["/"]}}
        account, config, listed = self._ask_server(env, calls)
        if listed.get("data") and not any(map(_would_run_sample, objects(listed["data"][0].get("hooks")))):
            return Health(
                version, problems=[f"codex would not run rig's hooks, so it has no guard. {self.hooks_advice}"]
            )
        if "requiresOpenaiAuth" not in account:
            return Health(version, "its login (which could not be checked)")
        config = config.get("config", {})
        if (config.get("projects") or {}).get(str(repo), {}).get("trust_level") == "untrusted":
            return Health(version, problems=[f"Codex's config.toml marks {repo} as untrusted. Remove that entry"])
        if not account["requiresOpenaiAuth"]:
            provider = config.get("model_provider")
            key = (config.get("model_providers") or {}).get(provider, {}).get("env_key")
            if key and not env.get(key):
                return Health(version, problems=[f"codex's provider {provider} has no key. Set {key}"])
            return Health(version, f"the key in {key}" if key else f"the provider {provider}")
        if not account.get("account"):
            return Health(version, problems=["codex is not logged in. Run: codex login"])
        return Health(version, "your ChatGPT subscription" if account["account"]["type"] == "chatgpt" else "an API key")

    def _ask_server(self, env: Mapping[str, str], calls: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Call methods of Codex's app server, and return their results.

        `codex login status` knows nothing of other providers. The app server applies every layer of settings.
        """
        overrides = _as_overrides(_hook_settings([SAMPLE]))
        for flag, value in pairwise(self.spec.args):
            if flag in ("-c", "--config", "--disable"):
                overrides += [flag, value]
        requests = {"initialize": {"clientInfo": {"name": "rig", "version": "0"}}, **calls}
        replies = {}
        # Not `programs.run`: each request is written only after the reply to the last one.
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with (
            suppress(OSError, ValueError),
            subprocess.Popen([self.program, "app-server", *overrides], env=env, cwd="/", **pipes) as server,
        ):
            assert server.stdin
            assert server.stdout
            timer = threading.Timer(PROBE_SECONDS, server.terminate)
            timer.start()
            try:
                for method, parameters in requests.items():
                    server.stdin.write(
                        json.dumps({"id": method, "method": method, "params": parameters}).encode() + b"\n"
                    )
                    server.stdin.flush()
                    reply: dict[str, Any] = next(
                        (reply for reply in map(json.loads, server.stdout) if reply.get("id") == method), {}
                    )
                    replies[method] = reply.get("result", {})
            finally:
                timer.cancel()
                server.terminate()
        return [replies.get(method, {}) for method in calls]


class Hook(NamedTuple):
    event: str
    command: str
    tools: Sequence[str] = ()  # With none, it is for all.


SAMPLE = Hook("PreToolUse", "true rig")  # No hook fires before a first prompt, so Codex is asked if this one would.


def _would_run_sample(hook: Mapping[str, Any]) -> bool:
    is_trusted = hook.get("trustStatus") == "trusted"
    return hook.get("command") == SAMPLE.command and is_trusted and bool(hook.get("enabled"))


def _hook_commands(plan: LaunchContext) -> list[Hook]:
    hooks = [Hook(event, plan.hook_for(event)) for event in EVENTS]
    if plan.guard:
        hooks.append(Hook("PreToolUse", plan.guard))
    return [*hooks, Hook("PreToolUse", f"{plan.hook} question", Codex.question_tools)]


def _hook_settings(wanted: Sequence[Hook]) -> dict[str, Any]:
    """Return the settings that add these hooks and trust exactly them.

    The flag that skips the review would trust the repository's hooks too.
    """
    settings: dict[str, Any] = {"features.hooks": True, "hooks.state": {}}
    for event, command, tools in wanted:
        handler = {"type": "command", "command": command, "timeout": 3 if event == "Interrupt" else 30}
        matcher = {"matcher": "|".join(tools)} if tools else {}
        groups = settings.setdefault(f"hooks.{event}", [])
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        identity = {"event_name": name, "hooks": [{**handler, "async": False}], **matcher}
        digest = hashlib.sha256(
            json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
        )
        trusted = {"trusted_hash": f"sha256:{digest.hexdigest()}", "enabled": True}
        settings["hooks.state"][f"/<session-flags>/config.toml:{name}:{len(groups)}:0"] = trusted
        groups.append({"hooks": [handler], **matcher})
    return settings


def _make_protected_folders(worktree: Path) -> list[Path]:
    """Make the protected folders, and return those that are real folders.

    Its sandbox can only be given what exists. git takes no notice of an empty folder.
    """
    folders = [worktree / name for name in PROTECTED]
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
    return [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]


def _make_cache_folders(env: Mapping[str, str]) -> list[Path]:
    home = Path(env.get("HOME", "/nonexistent"))
    for name in CACHES:
        with suppress(OSError):
            (home / name).mkdir(exist_ok=True)
    folders = [home / name for name in (*CACHES, *MORE_CACHES)] + [Path(env.get("XDG_CACHE_HOME") or home / ".cache")]
    return [folder.resolve() for folder in dict.fromkeys(folders) if folder.is_dir()]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _as_overrides(settings: Mapping[str, Any]) -> list[str]:
    arguments = []
    for key, value in settings.items():
        arguments += ["-c", f"{key}={_toml(value)}"]
    return arguments


def _state_is_in_tmp(plan: LaunchContext) -> bool:
    folders = ("/tmp", plan.env.get("TMPDIR") or "/tmp")
    return any(plan.state.is_relative_to(Path(folder).resolve()) for folder in folders)
