"""Which commands may run while RIG_URL is set."""

from supervisor.cli.transport import remote_url
from supervisor.model.errors import RigError

REMOTE_COMMANDS = ("ps", "send", "inbox", "capture", "queue", "spawn", "end", "events", "wait", "asks", "answer")
LOCAL_COMMANDS = ("web", "completion", "templates")


def admit(command: str | None) -> None:
    """Refuse a command that cannot work on another machine, if RIG_URL is set."""
    if remote_url() and command not in (*REMOTE_COMMANDS, *LOCAL_COMMANDS):
        raise RigError(
            f"RIG_URL is set, and `rig {command}` cannot work on another machine; nothing was done. Run it there, "
            f"or here with: RIG_URL= rig {command} ...\nThese work remotely: {', '.join(REMOTE_COMMANDS)}."
        )
