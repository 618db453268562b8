"""Which commands may run while RIG_URL is set."""

from supervisor.cli.transport import remote_url
from supervisor.model.errors import RigError

TRAVELLING = ("ps", "send", "inbox", "capture", "queue", "spawn", "end", "events", "wait", "asks", "answer")
PLAINLY_LOCAL = ("web", "completion", "templates")


def admit(command: str | None) -> None:
    if remote_url() and command not in (*TRAVELLING, *PLAINLY_LOCAL):
        raise RigError(
            f"RIG_URL is set, and `rig {command}` cannot work on another machine; nothing was done. Run it there, "
            f"or here with: RIG_URL= rig {command} ...\nThese work remotely: {', '.join(TRAVELLING)}."
        )
