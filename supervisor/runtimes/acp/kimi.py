"""Kimi Code. It finds hooks only in its one file of settings, so each seat gets a home with a copy of the user's.

Over the protocol it reports neither its tokens nor most of its provider's errors. Those are read from its own log.
"""

import glob
import json
import re
import time
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from supervisor.host import files
from supervisor.model.errors import RigError
from supervisor.runtimes.acp.plan import PanePlan
from supervisor.runtimes.acp.runtime import Acp, Setup
from supervisor.runtimes.acp.user_files import borrow, home_of, text_of, users_path
from supervisor.runtimes.launching import LaunchContext, SandboxNeeds
from supervisor.runtimes.parsing import counts, json_object, last_lines
from supervisor.runtimes.results import Health, TokenUsage

HOME = ".kimi-code"  # The guard knows the copy of the settings by this name.
LOGINS = ("credentials", "oauth")  # The second has the locks by which processes take turns to refresh a login.
BORROWED = ("device_id", "region", "mcp.json", "SYSTEM.md", "agents", "bin", "plugins", "skills")
LOG_SECONDS = 3  # For which the end of a turn may be missing from its log.


class Kimi(Acp):
    start = ("kimi", "acp")
    install_advice = "Install it, with Node.js 22 or newer: npm install -g @moonshot-ai/kimi-code"
    login_advice = "Run: kimi login"
    tested_with = "2.1.0"
    reports = ("tokens",)
    question_tools = ("AskUserQuestion",)
    exit_pattern = r"\n?Command failed with exit code: (\d+)\.\Z"
    own_tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "Bash": {"command": "command", "cwd": "folder"},
        "Read": {"path": "read"},
        "ReadMediaFile": {"path": "read"},
        "Grep": {"path": "search", "glob": "glob"},
        "Write": {"path": "write"},
        "Edit": {"path": "write"},
    }

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        return Setup(env={"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_CRON": "1"}, gives=("role",))

    def prepare(self, plan: PanePlan, env: Mapping[str, str]) -> Mapping[str, str]:
        home = Path(plan.own, HOME)
        users = _folder(env)
        borrow([users / name for name in (*LOGINS, *BORROWED)], home)
        settings = with_hooks(text_of(users / "config.toml"), self.pre_tool_hooks(plan.hook, plan.pre_tool))
        files.write(home / "config.toml", settings, durable=False)
        files.write(home / "AGENTS.md", f"{text_of(users / 'AGENTS.md')}\n\n{plan.role}", durable=False)
        return {"KIMI_CODE_HOME": str(home)}

    def usage_logs(self, log: Path) -> list[Path]:
        return [log, *_own_logs(log, "*")]

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        if "type" not in entry:
            return super().parse_usage(entry)
        if entry["type"] != "usage.record":
            return None
        fresh, written, cached, output = counts(entry, "usage", "inputOther inputCacheCreation inputCacheRead output")
        return TokenUsage(entry["time"] / 1000, str(entry["time"]), fresh + written, cached, output)

    def unreported_error(self, log: Path, since: float) -> str:
        deadline = time.monotonic() + LOG_SECONDS
        while time.monotonic() < deadline:
            lines = [line for path in _own_logs(log, "main") for line in last_lines(str(path), 1 << 20)]
            for entry in (json_object(line) for line in lines if '"turn.ended"' in line):
                match entry:
                    case {"type": "turn.ended", "time": int(at), "error": {"message": text}} if at >= since * 1000:
                        return str(text)
                    case {"type": "turn.ended", "time": int(at)} if at >= since * 1000:
                        return ""
            time.sleep(0.05)
        return ""

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        health = super().check_health(env, repo)
        if re.match(r"[01]\.", health.version):
            problem = f"rig can guard only Kimi Code 2 and later, and this is {health.version}. {self.install_advice}"
            return health._replace(problems=[problem])
        return health

    def chosen_model(self, env: Mapping[str, str]) -> str:
        path = _folder(env) / "config.toml"
        try:
            settings = tomllib.loads(text_of(path))
        except tomllib.TOMLDecodeError as error:
            raise RigError(f"{path} is damaged ({error}). Correct it") from error
        name = str(settings.get("default_model", ""))
        return env.get("KIMI_MODEL_NAME") or str(settings.get("models", {}).get(name, {}).get("model", name))

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = _folder(env)
        return SandboxNeeds(
            shared=[folder / name for name in LOGINS],
            fixed=[folder / name for name in ("config.toml", "AGENTS.md", *BORROWED)],
            variables=rf"{SandboxNeeds().variables}|KIMI_\w+",
        )

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        lines = ['default_model = "test"']
        lines += ["[providers.local]", 'type = "anthropic"', f'base_url = "{url}"', 'api_key = "dummy"']
        lines += ["[models.test]", 'provider = "local"', 'model = "claude-sonnet-4-5"', "max_context_size = 200000"]
        files.write(home / HOME / "config.toml", "\n".join(lines) + "\n")
        return {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0"}


def with_hooks(settings: str, hooks: list[tuple[str, str]]) -> str:
    """Add pre-tool hooks to the text of its settings. TOML has two ways to write a list, which cannot be mixed."""
    entries = [
        [
            'event = "PreToolUse"',
            f"matcher = {json.dumps(tools)}",
            f"command = {json.dumps(command, ensure_ascii=False)}",
        ]
        for tools, command in hooks
    ]
    inline = re.search(r"(?m)^[ \t]*hooks\s*=\s*\[", settings)
    if inline:
        ours = "".join(f"{{{', '.join(entry)}}}, " for entry in entries)
        return settings[: inline.end()] + ours + settings[inline.end() :]
    return settings + "".join("\n".join(["", "[[hooks]]", *entry, ""]) for entry in entries)


def _own_logs(log: Path, agent: str) -> list[Path]:
    """Find Kimi's logs of a conversation, given ours."""
    return list(log.parents[1].glob(f"{HOME}/sessions/*/{glob.escape(log.stem)}/agents/{agent}/wire.jsonl"))


def _folder(env: Mapping[str, str]) -> Path:
    return users_path(env, "KIMI_CODE_HOME", home_of(env) / HOME)
