"""The user's pager and colours, as git would use them."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.host import programs

if TYPE_CHECKING:  # GitPython is slow to load, and only a diff needs it.
    from supervisor.host.git.repository import Git

# Each of git's `color.diff.*` settings that rig uses, and its default.
COLOURS = {"meta": "bold", "frag": "cyan", "old": "red", "new": "green", "commit": "yellow"}
PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}


def colours(git: "Git") -> dict[str, str]:
    """Return the sequence that begins each colour on a terminal. There are none if the user has turned them off."""
    if git.run("config", "--get-colorbool", "color.diff", "true") != "true":
        return {}
    return {slot: git.run("config", "--get-color", f"color.diff.{slot}", default) for slot, default in COLOURS.items()}


def pager(folder: Path | None = None) -> str | None:
    """Return the command of the pager that git would use in a folder, if there is one. It need not be a checkout."""
    try:
        return _unless_off(programs.run(["git", "var", "GIT_PAGER"], seconds=10, cwd=folder).output.strip())
    except OSError:  # A machine that only calls a team elsewhere may have no git.
        return None


def pager_for_diffs(git: "Git") -> str | None:
    """Return the command of the pager for diffs, if there is one. `pager.diff` is a yes, a no or a command."""
    status, wanted, _ = git.call("config", "--type=bool", "pager.diff")
    if wanted == "false":
        return None
    own = git.configured("pager.diff") if status and "GIT_PAGER" not in os.environ else None
    return _unless_off(own) if own else pager(git.path)


def _unless_off(command: str) -> str | None:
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
