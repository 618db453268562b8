"""Rows that wait to land because something in the user's checkout is in their way.

One look at the checkout serves them all. A row goes through its gates and is merged again only when it may get further.
"""

import time
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git.advancing import InTheWay, Way
from supervisor.host.git.repository import Git
from supervisor.loop import row_errors
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row

TRY_ANYWAY_AFTER = 600  # What it would change is remembered from one merge, and the next may differ.


class _Obstructed(NamedTuple):
    row: Row
    obstacle: InTheWay
    tip: str  # Of its base, as of the last look.
    since: float


class ObstructedRows:
    """One rig's. It is used by the job that has the repository, or by the sweep while no job has."""

    def __init__(self) -> None:
        self._rows: dict[int, _Obstructed] = {}

    def add(self, row: Row, obstacle: InTheWay, tip: str) -> None:
        self._rows[row.id] = _Obstructed(row, obstacle.with_traceback(None), tip, time.monotonic())

    def numbers(self) -> set[int]:
        return set(self._rows)

    def keep_only(self, rig: Rig, waiting: Sequence[Row]) -> None:
        """Forget the rows that no longer wait to land as they did."""
        now = time.monotonic()
        current = {(row.id, row.head, row.base) for row in waiting if row.problems.last_error}
        for row, _, _, since in list(self._rows.values()):
            if rig.rules.push or (row.id, row.head, row.base) not in current or now - since > TRY_ANYWAY_AFTER:
                del self._rows[row.id]

    def look(self, context: Context, rig: Rig) -> None:
        """Forget the rows whose way is clear, so that the next train takes them."""
        for base in {entry.row.base for entry in self._rows.values()}:
            on_base = [entry for entry in self._rows.values() if entry.row.base == base]
            for entry in on_base:
                del self._rows[entry.row.id]
            try:
                self._keep_obstructed(context, Git(rig.repo), base, on_base)
            except (RigError, OSError):
                continue  # Their train will meet the same error, and report it.

    def _keep_obstructed(self, context: Context, git: Git, base: str, entries: Sequence[_Obstructed]) -> None:
        tip = git.tip(base)
        changed_since = cache(partial(git.differing, other=tip))
        try:
            way = Way(git, base)
        except InTheWay as obstacle:
            for entry in entries:
                self._keep(context, entry, obstacle)
            return
        for entry in entries:
            if entry.tip != tip and _meet(changed_since(entry.tip), entry.obstacle.changes):
                continue  # Its merge would now be another, or a conflict.
            try:
                way.require_clear(entry.obstacle.changes)
            except InTheWay as obstacle:
                self._keep(context, entry._replace(tip=tip), obstacle)

    def _keep(self, context: Context, entry: _Obstructed, obstacle: InTheWay) -> None:
        if str(obstacle) != str(entry.obstacle):
            row_errors.record(context, entry.row, obstacle)
            entry = entry._replace(obstacle=InTheWay(str(obstacle), entry.obstacle.changes))
        self._rows[entry.row.id] = entry


def _meet(first: Iterable[str], second: Iterable[str]) -> bool:
    """Say whether a path of one list is a path of the other, or a folder above one. The disk may ignore case."""
    ours = {PurePosixPath(path.lower()) for path in first}
    theirs = {PurePosixPath(path.lower()) for path in second}
    is_below_ours = any(not ours.isdisjoint([path, *path.parents]) for path in theirs)
    return is_below_ours or any(not theirs.isdisjoint(path.parents) for path in ours)
