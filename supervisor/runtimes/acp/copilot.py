"""GitHub Copilot CLI. Its hook comes from a plug-in in the seat's folder."""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.runtimes import gemini_home
from supervisor.runtimes.acp.runtime import Acp, Setup
from supervisor.runtimes.acp.user_files import home_of, users_path
from supervisor.runtimes.launching import LaunchContext, SandboxNeeds, option

INSTRUCTIONS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
AS_DENIAL = "import json; print(json.dumps({'permissionDecision': 'deny', 'permissionDecisionReason': open(0).read()}))"
SETTINGS = ("settings.json", "mcp-config.json", "copilot-instructions.md", "agents", "skills", "hooks", "instructions")


class Copilot(Acp):
    start = ("copilot", "--acp")
    install_advice = "Install it: npm install -g @github/copilot"
    login_advice = "Run: copilot login"
    tested_with = "1.0.102"
    child_variables = r"COPILOT_(CLI|AGENT_SESSION_ID|CLI_BINARY_VERSION|LOADER_PID|RUN_APP)"
    reports = ("tokens",)
    counts_from_start = True
    exit_pattern = r"\n?<(?:shellId: \S+ completed|exited) with exit code (\d+)>\Z"
    error_pattern = r"Error: .{12}"
    notice_pattern = r"(Info|Warning): .{12}"
    # To a hook with a capital letter it gives its tools the names of Claude Code's.
    own_tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "Bash": {"command": "command"},
        "Read": {"path": "read"},
        "Write": {"path": "write"},
        "Edit": {"path": "write", "command": "patch", "input": "patch", "patch": "patch"},
        "Grep": {"paths": "search", "path": "search", "glob": "glob"},
    }

    def guard_script(self, guard: str) -> str:
        """Return the guard's refusal as JSON. After an exit status alone, the model is not told why."""
        as_denial = shlex.join([sys.executable, "-ISXutf8", "-c", AS_DENIAL])
        return f'reason=$({guard} 2>&1) && exit 0\nprintf %s "$reason" | {as_denial} || exit 2\n'

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        plugin = plan.folder / "copilot"
        hooks = {"PreToolUse": [{"type": "command", "bash": pre_tool}] if pre_tool else []}
        files = {
            plugin / "plugin.json": json.dumps({"name": "rig", "hooks": "hooks.json"}),
            plugin / "hooks.json": json.dumps({"version": 1, "hooks": hooks}),
            plugin / "role/rig.instructions.md": plan.role,
            plugin / "servers.json": json.dumps({"mcpServers": _servers(plan)}),
        }
        words = ["--plugin-dir", str(plugin), "--no-auto-update", "--no-ask-user"]
        words += option("--model", self.spec.model) + option("--reasoning-effort", self.spec.effort)
        if plan.servers:  # Over the protocol it takes only those with a url, and drops the others without a word.
            words += ["--additional-mcp-config", f"@{plugin / 'servers.json'}"]
        users_own = [path for path in plan.env.get(INSTRUCTIONS, "").split(",") if path]
        folders = [path for path in users_own if not Path(path).is_relative_to(plan.state)]
        env = {INSTRUCTIONS: ",".join([*folders, str(plugin / "role")])}
        return Setup(words, files, env, gives=("role", "model", "effort", "mcp"))

    def chosen_model(self, env: Mapping[str, str]) -> str:
        return env.get("COPILOT_MODEL") or str(gemini_home.read(_folder(env) / "settings.json").get("model") or "")

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = _folder(env)
        return SandboxNeeds(
            fixed=[folder / name for name in SETTINGS],
            private=[folder],
            variables=r"COPILOT_\w+",
            copied=[folder / "config.json"],
        )

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4-5",
        }


def _servers(plan: LaunchContext) -> dict[str, dict[str, object]]:
    passed = {name: f"${{{name}}}" for name in plan.passed}
    servers: dict[str, dict[str, object]] = {}
    for name, (command, env, url) in plan.servers.items():
        if url:
            servers[name] = {"type": "http", "url": url, "tools": ["*"]}
        else:
            local = {"command": command[0], "args": command[1:], "env": passed | env}
            servers[name] = {"type": "local", **local, "tools": ["*"]}
    return servers


def _folder(env: Mapping[str, str]) -> Path:
    return users_path(env, "COPILOT_HOME", home_of(env) / ".copilot")
