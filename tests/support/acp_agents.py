"""The real ACP agents that the tests run: how to seat each, and what its tools are called."""

from typing import NamedTuple

from supervisor.runtimes.acp import agents
from tests.support.world import AGENTS


class Agent(NamedTuple):
    program: str
    member: dict
    read: tuple[str, str] | None  # The tool, and its argument for the path.
    write: tuple[str, str, str]  # And its argument for the text.
    search: tuple[str, str] | None
    mcp: str  # Its name for the tool `look` of the server `probe`.
    conversations: str  # A pattern for the files that hold them, from the world's root.
    settings: str  # The user's, from their home.
    model: str = "claude-opus-4-6"  # Other than its default.

    def log_in(self, world, model):
        assert (AGENTS / self.program).exists(), "the agent CLIs are missing; run scripts/test"
        world.install(self.program, AGENTS / self.program)
        world.env |= agents.recognise([self.program]).use_scripted_model(world.home, model.url)
        if self.program == "kimi":
            other = f'[models.other]\nprovider = "local"\nmodel = "{self.model}"\nmax_context_size = 200000\n'
            with (world.home / self.settings).open("a") as file:
                file.write(f"{other}[loop_control]\nmax_attempts_per_step = 1\n")


OWN = "state/rigs/*/seats/*/own"
REAL = {
    "copilot": Agent(
        "copilot",
        {"runtime": "copilot"},
        ("view", "path"),
        ("create", "path", "file_text"),
        ("grep", "paths"),
        "probe-look",
        "home/.copilot/session-state/*",
        ".copilot/settings.json",
    ),
    "qwen": Agent(
        "qwen",
        {"runtime": "qwen-code"},
        ("read_file", "file_path"),
        ("write_file", "file_path", "content"),
        ("grep_search", "path"),
        "mcp__probe__look",
        "home/.qwen/projects/*",
        ".qwen/settings.json",
    ),
    "kimi": Agent(
        "kimi",
        {"runtime": "kimi"},
        ("Read", "path"),
        ("Write", "path", "content"),
        ("Grep", "path"),
        "mcp__probe__look",
        f"{OWN}/.kimi-code",
        ".kimi-code/config.toml",
    ),
    "goose": Agent(
        "goose",
        {"runtime": "goose"},
        None,
        ("write", "path", "content"),
        None,
        "probe__look",
        f"{OWN}/goose/data",
        ".config/goose/config.yaml",
    ),
    "claude-adapter": Agent(
        "claude-agent-acp",
        {"runtime": "acp", "command": "claude-agent-acp", "env": {"CLAUDE_CODE_MAX_RETRIES": "0"}},
        ("Read", "file_path"),
        ("Write", "file_path", "content"),
        None,
        "mcp__probe__look",
        "home/.claude/projects/*",
        ".claude/settings.json",
    ),
}
