"""How checks run side by side. Each has a lane, which gives it a clone, caches and ports of its own.

Checks can still get in each other's way, through a fixed port or a shared database. So only a first try may have
company. A run whose failure is to prove something runs alone.
"""

import fcntl
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from supervisor.context import Context
from supervisor.host import files
from supervisor.model.errors import Interrupted
from supervisor.model.rigs import Rig
from supervisor.rules import port_plan
from supervisor.work import job_slots

MAIN = 1  # Each rig has its own. The rigs of a RIG_HOME take turns at the others, whose ports are fixed.
ALL = range(MAIN, 9)
LOOK_AGAIN = 0.05


def port(rig: Rig, lane: int) -> int:
    if lane == MAIN:
        return rig.port
    return port_plan.of_lane(lane)


class Lanes:
    """The lanes of one rig. All that holds one is a lock on a file, so a killed supervisor holds none."""

    def __init__(self, context: Context, rig: Rig) -> None:
        self.rig = rig
        self.home = context.home
        self.folder = context.home.root / "lanes"
        self._collision = context.home.checks(rig.name) / "one-at-a-time"

    def count(self) -> int:
        """Return how many of the rig's checks may run at once."""
        heavy = self.rig.rules.heavy
        if self._has_collided():
            return 1
        return min(len(ALL), job_slots.count(heavy), heavy.classes.get("check") or len(ALL))

    def note_collision(self) -> None:
        """Run one check at a time, until the next `rig up`."""
        files.write(self._collision, "A check failed beside another, and passed alone.\n", durable=False)

    def _has_collided(self) -> bool:
        try:
            return self._collision.stat().st_mtime >= self.home.environment(self.rig.name).stat().st_mtime
        except FileNotFoundError:
            return False

    def trunk_at_rest(self) -> AbstractContextManager[None]:
        """Keep others from reading the trunk and its landed rows, or from changing them, during a block."""
        return files.locked(self._repos_file("trunk"))

    def if_free(self, lane: int) -> AbstractContextManager[bool]:
        """Hold a lane unless a check has it, and yield whether we do."""
        return files.locked_if_free(self._file(f"{self.rig.name}.main" if lane == MAIN else str(lane)))

    @contextmanager
    def take(self, wanted: Callable[[], bool]) -> Iterator[int]:
        """Hold the first lane that is free. A check by itself so gets the main one, whose caches are the warmest."""
        while True:
            for lane in ALL:
                with self.if_free(lane) as is_ours:
                    if is_ours:
                        yield lane
                        return
            _pause(wanted)

    @contextmanager
    def enter(self, wanted: Callable[[], bool], *, alone: bool) -> Iterator[Callable[[], bool]]:
        """Join the repository's running checks, or wait until there are none and keep others out.

        Yield a function that says whether there has been company.
        """
        with self._repos_file("running").open("ab", buffering=0) as running:
            # The door is held while waiting, or checks that keep coming would starve one that must be alone.
            with self._repos_file("door").open("ab") as door:
                while not _lock(door, fcntl.LOCK_EX):
                    _pause(wanted)
                is_alone = alone or self.count() == 1
                while not (is_first := _lock(running, fcntl.LOCK_EX)):
                    if not is_alone and _lock(running, fcntl.LOCK_SH):
                        break
                    _pause(wanted)
                if is_first:
                    running.truncate(0)
                running.write(b".")  # One for each check since there were none.
                if not is_alone:
                    fcntl.flock(running, fcntl.LOCK_SH)
            yield lambda: os.fstat(running.fileno()).st_size > 1

    def _repos_file(self, name: str) -> Path:
        return self._file(f"{zlib.crc32(os.fsencode(self.rig.repo)):08x}.{name}")

    def _file(self, name: str) -> Path:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return self.folder / name


def _lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _pause(wanted: Callable[[], bool]) -> None:
    if not wanted():
        raise Interrupted("the check is no longer wanted")
    time.sleep(LOOK_AGAIN)
