"""Goose. It finds hooks only under its root folder, so each seat gets a root with the user's settings in it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from supervisor.host import files
from supervisor.model.errors import RigError
from supervisor.runtimes.acp.journal import Tokens
from supervisor.runtimes.acp.plan import PanePlan
from supervisor.runtimes.acp.runtime import Acp, Setup
from supervisor.runtimes.acp.user_files import borrow, home_of, text_of, users_path
from supervisor.runtimes.launching import LaunchContext, SandboxNeeds

COPIED = ("config.yaml", "permission.yaml", ".goosehints")  # Goose writes the first two as it runs.


class Goose(Acp):
    start = ("goose", "acp")
    install_advice = "Install it: npm install -g @aaif/goose-acp"
    login_advice = "Run: goose configure"
    tested_with = "1.50.0"
    child_variables = r"GOOSE_TERMINAL|AGENT_SESSION_ID"
    reports = ("tokens", "dollars")
    capabilities: ClassVar[Mapping[str, Any]] = {"goose": {"customNotifications": True}}
    exit_pattern = r"\n*Command exited with code (\d+)\Z"
    error_pattern = r"Ran into this error|(?s:.*)\n\nPlease resend your message to try again\.\Z"
    own_tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "shell": {"command": "command"},
        "read": {"path": "read"},
        "read_image": {"source": "read"},
        "write": {"path": "write"},
        "edit": {"path": "write"},
    }

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        # A resumed conversation keeps its own model, unless the protocol sets another.
        if self.spec.model and not plan.conversation:
            return Setup(env={"GOOSE_MODEL": self.spec.model}, gives=("role", "model"))
        return Setup(env={"GOOSE_MODEL": self.spec.model} if self.spec.model else {}, gives=("role",))

    def prepare(self, plan: PanePlan, env: Mapping[str, str]) -> Mapping[str, str]:
        root = Path(plan.own, "goose")
        config, agents = _users_folders(env)
        borrow([path for path in config.glob("*") if path.name not in COPIED], root / "config")
        borrow([path for path in agents.glob("*") if path.name != "plugins"], root / ".agents")
        borrow(list(agents.glob("plugins/*")), root / ".agents/plugins")
        # It knows a plug-in that the user has switched off by its path.
        settings = text_of(config / "config.yaml").replace(f"{agents}/plugins/", f"{root}/.agents/plugins/")
        contents = {
            "config/config.yaml": settings,
            "config/.goosehints": f"{text_of(config / '.goosehints')}\n\n{plan.role}",
            ".agents/plugins/rig-seat/plugin.json": json.dumps({"name": "rig-seat"}),
            ".agents/plugins/rig-seat/hooks/hooks.json": json.dumps(self.hook_settings(plan.hook, plan.pre_tool)),
        }
        if (config / "permission.yaml").exists():
            contents["config/permission.yaml"] = text_of(config / "permission.yaml")
        for name, text in contents.items():
            files.write(root / name, text, durable=False)
        return {"GOOSE_PATH_ROOT": str(root)}

    def tokens_in(self, message: Mapping[str, Any]) -> Tokens | None:
        """Return the tokens of one call of the model. The reply to a prompt has only those of the last."""
        match message:
            case {"params": {"update": {"sessionUpdate": "message_usage", "usage": usage}}}:
                return Tokens.reported(usage, "cacheReadTokens")
        return None

    def version(self, env: Mapping[str, str]) -> str:
        shown = self.probe(env, "--version")
        if shown.startswith("goose version"):
            raise RigError(f"The goose on the PATH migrates databases, and is not the agent. {self.install_advice}")
        return shown.split()[-1]

    def chosen_model(self, env: Mapping[str, str]) -> str:
        match = re.search(r"(?m)^GOOSE_MODEL: *(\S+)", text_of(_users_folders(env)[0] / "config.yaml"))
        return env.get("GOOSE_MODEL") or (match[1] if match else "")

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        return SandboxNeeds(fixed=_users_folders(env), variables=rf"{SandboxNeeds().variables}|GOOSE_\w+")

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        settings = {"GOOSE_PROVIDER": "anthropic", "GOOSE_MODEL": "claude-sonnet-4-5", "ANTHROPIC_HOST": url}
        folder = home / ".config/goose"
        files.write(folder / "config.yaml", "".join(f"{key}: {value}\n" for key, value in settings.items()))
        files.write(folder / "secrets.yaml", "ANTHROPIC_API_KEY: dummy\n")
        return {"GOOSE_DISABLE_KEYRING": "1", "GOOSE_TELEMETRY_OFF": "1"}


def _users_folders(env: Mapping[str, str]) -> tuple[Path, Path]:
    """Return the folder of the user's settings, and that of their plug-ins and skills."""
    root = users_path(env, "GOOSE_PATH_ROOT", home_of(env))
    if root != home_of(env):
        return root / "config", root / ".agents"
    return Path(env.get("XDG_CONFIG_HOME") or root / ".config", "goose"), root / ".agents"
