"""What a launch tells the program in the pane, and the words by which the supervisor knows that program's state."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.model.settings import Server

LABEL = "acp> "
WORKING = "(working) "
STARTING = "(starting) "
ASKING = "Allow it? Type y or n, then Enter: "
LOST = "The conversation could not be resumed"
HOPELESS = "Another start would end the same way."  # In words, since tmux may not know the exit status in time.


class PanePlan(NamedTuple):
    runtime: str
    named: Sequence[str]  # The command as the team file has it, by which an agent is recognised.
    words: Sequence[str]  # The command that is run.
    own: str  # The folder for what the pane and the agent write.
    hook: str
    guard: str | None
    pre_tool: str | None  # The command that the agent must run before each tool call, if it can.
    role: str
    role_is_given: bool  # The agent gets its role from its launch, and so not over the protocol.
    conversation: str | None
    asks: bool
    model: str | None  # What is left to set over the protocol.
    effort: str | None
    servers: Mapping[str, Server]
    passed: Sequence[str]
    meta: Mapping[str, Any]  # The agent's own additions to the request that opens a session.

    def dump(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def load(cls, path: Path) -> "PanePlan":
        plan = cls(**json.loads(path.read_bytes()))
        return plan._replace(servers={name: Server(*server) for name, server in plan.servers.items()})


def guard_mark(own: Path) -> Path:
    """Return the file that the pre-tool hook makes, which shows that the agent runs it."""
    return own / "guard-was-asked"
