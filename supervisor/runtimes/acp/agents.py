"""The agents that rig knows."""

from collections.abc import Sequence
from pathlib import Path

from supervisor.runtimes.acp.claude_adapter import ClaudeAdapter
from supervisor.runtimes.acp.copilot import Copilot
from supervisor.runtimes.acp.cursor import Cursor
from supervisor.runtimes.acp.goose import Goose
from supervisor.runtimes.acp.kimi import Kimi
from supervisor.runtimes.acp.qwen import Qwen
from supervisor.runtimes.acp.runtime import Acp

NAMED: dict[str, type[Acp]] = {"copilot": Copilot, "qwen": Qwen, "kimi": Kimi, "goose": Goose, "cursor": Cursor}


def recognise(command: Sequence[str]) -> type[Acp]:
    """Return the agent that a command starts, by the name of its program or of the package that `npx` runs."""
    names = [Path(word).name for word in command if not word.startswith("-")]
    if names[:1] == ["npx"]:
        names = [name.partition("@")[0] for name in names[1:]]
    known: list[type[Acp]] = [*NAMED.values(), ClaudeAdapter]
    return next((agent for agent in known if names[:1] == [agent.start[0]]), Acp)
