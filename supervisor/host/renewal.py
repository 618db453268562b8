"""How a process that runs for days notices that rig has been upgraded under it, and becomes the new one."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NoReturn

from supervisor.host.home import Home
from supervisor.host.installation import THIS, Installation
from supervisor.model.text import tail

LOOK_EVERY = 60.0  # Seconds between checks of every file, for edits that `_glance` misses.
SETTLE = 1.0
TRY_AGAIN = 15.0
TRIAL_SECONDS = 90


class Renewal:
    def __init__(self, home: Home, module: str, *, must_serve: bool = False) -> None:
        """Watch for a new rig that can import `module`. With `must_serve`, this one gives way to any other."""
        self.must_serve = must_serve
        self.serving_at_start = (Installation.load(home) or THIS)[:2]
        self.home = home
        self.module = module
        self.stamp = THIS.stamp()
        self.glance = _glance()
        self.looked_at = time.monotonic()
        self.changed = False
        self.trouble = ""  # Why the new one did not start.
        self.tried: Installation | None = None  # The one that was last tried.
        self.tried_at = 0.0

    def is_due(self, *, thorough: bool = False) -> bool:
        """Say whether rig has been changed, removed or replaced since this process began."""
        if thorough or _glance() != self.glance or time.monotonic() - self.looked_at > LOOK_EVERY:
            self.glance = _glance()
            self.looked_at = time.monotonic()
            self.changed = THIS.stamp() != self.stamp
        serving = Installation.load(self.home)
        # Two rigs may be installed side by side. Only one that has taken over since this process began replaces it.
        replaced = (
            serving is not None and not serving.is_this() and (self.must_serve or serving[:2] != self.serving_at_start)
        )
        return replaced or (serving is not None and (self.changed or not THIS.is_there()))

    def has_successor(self) -> bool:
        """Wait for the installer to finish, and see that what it has installed starts. It takes some seconds."""
        serving = Installation.load(self.home)
        if not serving:
            return False
        if serving == self.tried and THIS.is_there() and time.monotonic() - self.tried_at < TRY_AGAIN:
            return False
        if serving.is_this():
            _wait_until_unchanged(serving)
        self.trouble = self._try()
        self.tried = serving
        self.tried_at = time.monotonic()
        return not self.trouble

    def _try(self) -> str:
        """Return why the new rig does not start, if it does not."""
        command = [str(self.home.python), "-EP", "-c", f"import {self.module}"]
        try:
            # Not with sh, which is imported late: the upgrade may have taken our own libraries away.
            result = subprocess.run(command, cwd="/", capture_output=True, text=True, timeout=TRIAL_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if not result.returncode:
            return ""
        return tail(result.stderr, 1) or f"it exited with status {result.returncode}"

    def become(self, words: Sequence[str], env: Mapping[str, str]) -> NoReturn:
        """Replace this process with the new rig, so that one started in the foreground stays there."""
        os.execve(self.home.command, [str(self.home.command), *words], {**env, "RIG_HOME": str(self.home.root)})


def _wait_until_unchanged(installation: Installation) -> None:
    stamp = installation.stamp()
    while True:
        time.sleep(SETTLE)
        later = installation.stamp()
        if later == stamp:
            return
        stamp = later


@cache
def _telltales() -> list[str]:
    """List the few paths whose times show an upgrade.

    Installers and git replace files, which changes the folders that they are in. `cp` changes every file.
    """
    package = Path(THIS.package)
    folders = [path for path in package.iterdir() if path.is_dir() and path.name != "__pycache__"]
    return list(map(str, [package / "__main__.py", package, package / "store/migrations", *folders]))


def _glance() -> list[int] | None:
    """Return the modification times that show an upgrade, or None if a path is missing."""
    try:
        return [os.stat(path).st_mtime_ns for path in _telltales()]
    except OSError:
        return None
