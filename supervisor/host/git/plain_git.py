"""git as the user would run it: in their environment, with their hooks, and with none of rig's own settings."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host.git.runner import TIMEOUT

MOST_OUTPUT = 1 << 16


class Answer(NamedTuple):
    status: int
    output: str  # The end of all that it and its hooks printed.


def run(folder: Path, env: Mapping[str, str], *words: str, seconds: float = TIMEOUT) -> Answer:
    """Run git with no terminal, so that nothing can wait for a password.

    It is not run with sh, whose time limit would end git but not its hooks.
    """
    env = {**env, "GIT_TERMINAL_PROMPT": "0"}
    # A file, since a daemon that a hook leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["git", *words],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        ending = ""
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has just ended.
                os.killpg(process.pid, signal.SIGTERM)  # Not a kill, so that it removes its lock files.
            process.wait()
            ending = f"\nIt was stopped after {seconds:.0f} seconds."
        log.seek(max(0, os.fstat(log.fileno()).st_size - MOST_OUTPUT))
        return Answer(process.returncode, log.read().decode(errors="replace") + ending)
