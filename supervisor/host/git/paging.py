"""The user's pager and colours, as `git diff` would use them."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from supervisor.host.git.repository import Git

# Each of git's `color.diff.*` settings that rig uses, and its default.
COLOURS = {"meta": "bold", "frag": "cyan", "old": "red", "new": "green", "commit": "yellow"}
PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}


def colours(git: Git) -> dict[str, str]:
    """Return the sequence that begins each colour on a terminal. There are none if the user has turned them off."""
    if git.run("config", "--get-colorbool", "color.diff", "true") != "true":
        return {}
    return {slot: git.run("config", "--get-color", f"color.diff.{slot}", default) for slot, default in COLOURS.items()}


def pager(git: Git) -> str | None:
    """Return the command of the pager for diffs, if there is one. `pager.diff` is a yes, a no or a command."""
    status, wanted, _ = git.call("config", "--type=bool", "pager.diff")
    if wanted == "false":
        return None
    own = git.configured("pager.diff") if status and "GIT_PAGER" not in os.environ else None
    command = own or git.call("var", "GIT_PAGER").output
    return None if command in ("", "cat") else command


def page(command: str | None, data: bytes) -> None:
    """Show text through a pager. Without one, or if it cannot be run, it goes to standard output."""
    if command:
        # Ctrl-C is the pager's to handle. If we left at that, it would stay behind on the terminal.
        previous = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            status = subprocess.run(command, shell=True, input=data, env=PAGER_DEFAULTS | dict(os.environ)).returncode
        finally:
            signal.signal(signal.SIGINT, previous)
        if status not in (126, 127):
            return
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
