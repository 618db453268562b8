"""Running a command on the user's own terminal, for a program that must clean up however it is told to stop."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from supervisor.host import processes, shell

STOPS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)
GRACE = 5  # Seconds for a command to end by itself after a signal.


class Foreground:
    """Inside this block, a signal to stop is only noted. The caller looks at `stopped_by` between its steps."""

    def __init__(self) -> None:
        self.stopped_by: int | None = None

    def __enter__(self) -> Self:
        self._handlers = {number: signal.getsignal(number) for number in STOPS}
        for number, handler in self._handlers.items():
            if handler != signal.SIG_IGN or number != signal.SIGHUP:  # As under nohup.
                signal.signal(number, self._note)
        return self

    def __exit__(self, *details: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        self.stopped_by = number

    def goes_on(self) -> bool:
        return self.stopped_by is None

    def ignore_terminal(self) -> None:
        """From here on, keys and a hang-up do not reach the programs that we start either."""
        for number in (*FROM_KEYS, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)

    def run(self, words: Sequence[str], folder: Path, env: Mapping[str, str]) -> int:
        """Run a command, and return its status as a shell would. `shell.end_leftovers` finds what it leaves behind."""
        child = subprocess.Popen(words, cwd=folder, env={**env, shell.TAG: str(folder)})
        while child.poll() is None:
            if self.stopped_by in FROM_KEYS and _has_terminal():
                self.stopped_by = None  # The command has had the key too, and decides what it means.
            if self.stopped_by:
                self._stop(child, folder, self.stopped_by)
                return 128 + self.stopped_by
            with suppress(subprocess.TimeoutExpired):
                child.wait(shell.LOOK_EVERY)
        return child.returncode if child.returncode >= 0 else 128 - child.returncode

    def _stop(self, child: subprocess.Popen[bytes], folder: Path, number: int) -> None:
        family = processes.family(shell.TAG, str(folder), child.pid)  # While its children can still be found by it.
        child.send_signal(number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE)
        processes.end_family(shell.TAG, str(folder), others=family)
        child.wait()


def _has_terminal() -> bool:
    """Say whether keys on a terminal send their signals to us."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
