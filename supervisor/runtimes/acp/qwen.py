"""Qwen Code. Its hook comes from a file that stands in for the system-wide settings."""

import json
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from supervisor.runtimes import gemini_home
from supervisor.runtimes.acp.journal import Tokens
from supervisor.runtimes.acp.runtime import Acp, Setup
from supervisor.runtimes.acp.user_files import home_of, text_of, users_path
from supervisor.runtimes.launching import LaunchContext, SandboxNeeds, option
from supervisor.runtimes.results import Health

SYSTEM = Path("/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
ESCAPES = "In these instructions, the HTML entities for less-than and greater-than stand for the plain signs."
SETTINGS = ("settings.json", ".env", "QWEN.md", "agents", "commands", "extensions", "skills", "trustedFolders.json")
FIXED = {
    "disableAllHooks": False,
    "general": {"enableAutoUpdate": False},
    # Each of these calls the model after a turn, for nobody, and the last writes into the worktree.
    "ui": {"enableFollowupSuggestions": False},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
    # These would start turns that rig knows nothing of.
    "experimental": {"cron": False},
    "agents": {"crossSessionMessaging": False},
    "tools": {"disabled": ["enter_plan_mode"]},
}


class Qwen(Acp):
    start = ("qwen", "--acp")
    install_advice = "Install it, with Node.js 22 or newer: npm install -g @qwen-code/qwen-code"
    login_advice = "Run `qwen`, then /auth"
    tested_with = "0.24.4"
    child_variables = r"QWEN_CODE(_NO_RELAUNCH|_SESSION_ID|_AGENT_ID|_PROMPT_ID|_PROJECT_DIR)?"
    reports = ("tokens",)
    question_tools = ("ask_user_question",)
    notice_pattern = r"✗ \*\*PreToolUse blocked"
    own_tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "run_shell_command": {"command": "command", "directory": "folder"},
        "monitor": {"command": "command", "directory": "folder"},
        "read_file": {"file_path": "read"},
        "grep_search": {"path": "search", "glob": "glob"},
        "write_file": {"file_path": "write"},
        "edit": {"file_path": "write"},
        "notebook_edit": {"notebook_path": "write"},
    }

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        system = users_path(plan.env, "QWEN_CODE_SYSTEM_SETTINGS_PATH", SYSTEM / "settings.json")
        defaults = users_path(plan.env, "QWEN_CODE_SYSTEM_DEFAULTS_PATH", system.with_name("system-defaults.json"))
        # It would load the project's .env into the environment of every command.
        names = re.findall(r"(?m)^\s*(?:export\s+)?([\w.-]+)\s*[=:]", text_of(Path(self.seat.worktree, ".env")))
        ours: dict[str, Any] = FIXED | self.hook_settings(plan.hook, pre_tool)
        # What this hook prints joins the system prompt. On the command line, an agent's `pkill -f` would match it.
        show_role = f"{shlex.join(['cat', str(plan.role_file)])} && {shlex.join(['echo', ESCAPES])}"
        ours["hooks"]["SessionStart"] = [{"hooks": [{"type": "command", "command": show_role}]}]
        ours["advanced"] = {"excludedEnvVars": ["DEBUG", "DEBUG_MODE", *names]}
        if self.spec.effort:
            ours["model"] = {"reasoningEffort": self.spec.effort}
        path = plan.folder / "qwen-settings.json"
        files = {path: json.dumps(gemini_home.merged(gemini_home.read(system), ours), indent=1)}
        env = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(path), "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(defaults)}
        return Setup(option("--model", self.spec.model), files, env, gives=("role", "model", "effort"))

    def tokens_in(self, message: Mapping[str, Any]) -> Tokens | None:
        match message:
            case {"params": {"update": {"sessionUpdate": "agent_message_chunk", "_meta": {"usage": usage}}}}:
                return Tokens.reported(usage)
        return None

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        health = super().check_health(env, repo)
        if self.spec.effort and self.spec.effort not in EFFORTS:
            problem = f"qwen has no effort {self.spec.effort!r}. Use one of {', '.join(EFFORTS)}"
            return health._replace(problems=[*health.problems, problem])
        return health

    def chosen_model(self, env: Mapping[str, str]) -> str:
        match gemini_home.read(_folder(env) / "settings.json"):
            case {"model": {"name": str(name)}}:
                return name
            case {"security": {"auth": {"selectedType": str(kind)}}}:
                return env.get(f"{kind.partition('-')[0].upper()}_MODEL", "")
        return env.get("OPENAI_MODEL", "")

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = _folder(env)
        named = re.findall(r'"envKey"\s*:\s*"(\w+)"', text_of(folder / "settings.json"))
        return SandboxNeeds(
            fixed=[folder / name for name in SETTINGS],
            private=[folder],
            variables="|".join([SandboxNeeds().variables, *named]),
            copied=[folder / "oauth_creds.json"],
        )

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        settings = {"privacy": {"usageStatisticsEnabled": False}, "security": {"auth": {"selectedType": "anthropic"}}}
        (home / ".qwen").mkdir(exist_ok=True)
        (home / ".qwen/settings.json").write_text(json.dumps(settings | {"$version": 4}))
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_MODEL": "claude-sonnet-4-5"}


def _folder(env: Mapping[str, str]) -> Path:
    return users_path(env, "QWEN_HOME", home_of(env) / ".qwen")
