"""Cursor's CLI, from its documentation: it has not been run. Its hooks are not known to fire over the protocol."""

from collections.abc import Mapping
from pathlib import Path

from supervisor.runtimes.acp.runtime import Acp
from supervisor.runtimes.acp.user_files import home_of
from supervisor.runtimes.launching import SandboxNeeds

SETTINGS = ("hooks.json", "mcp.json", "rules", "skills", "agents", "commands")


class Cursor(Acp):
    start = ("cursor-agent", "acp")
    install_advice = "Install it, as https://cursor.com/cli describes"
    login_advice = "Run: cursor-agent login"
    login_method = "cursor_login"
    child_variables = "CURSOR_AGENT"

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        folder = home_of(env) / ".cursor"
        config = Path(env.get("XDG_CONFIG_HOME") or home_of(env) / ".config", "cursor")
        return SandboxNeeds(
            fixed=[folder / name for name in SETTINGS],
            private=[folder, config],
            variables=r"CURSOR_\w+",
            copied=[config / "auth.json", folder / "auth.json"],
        )
