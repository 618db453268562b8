"""The protocol's adapter for Claude Code. Its hook comes with the request that opens a session."""

from collections.abc import Mapping
from pathlib import Path

from supervisor.runtimes import claude_dialogs
from supervisor.runtimes.acp.runtime import Acp, Setup
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.launching import LaunchContext, SandboxNeeds


class ClaudeAdapter(Acp):
    start = ("claude-agent-acp",)
    login_advice = "Run `claude`, then /login"
    tested_with = "0.117.1"
    reports = ("tokens", "dollars")
    exit_pattern = r"\AExit code (\d+)\n?"
    own_tools = Claude.tools

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        settings = claude_dialogs.SETTINGS | self.hook_settings(plan.hook, pre_tool)
        options = {"settings": settings, "disallowedTools": claude_dialogs.DENIED_TOOLS}
        # The protocol's list of models has only the short names.
        env = {"ANTHROPIC_MODEL": self.spec.model} if self.spec.model else {}
        return Setup(env=env, meta={"claudeCode": {"options": options}}, gives=("model",))

    def reports_quota(self) -> bool:
        return True

    def escape_prompt(self, text: str, env: Mapping[str, str]) -> str:
        return Claude(self.seat).escape_prompt(text, env)

    def chosen_model(self, env: Mapping[str, str]) -> str:
        return env.get("ANTHROPIC_MODEL", "claude")

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        return Claude(self.seat).sandbox_needs(env)

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        return Claude.use_scripted_model(home, url)
