"""The part of a sweep that compares rows with git: the audit, a renamed trunk, and conflicts between rows."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host.git import locate
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.seats.failures import Task
from supervisor.work import audit, branch_renames, draft_rows, overlaps
from supervisor.workers import Workers

AUDIT_EVERY = 30
AUDIT_AFTER_FIX = 2  # Seconds between audits when a seat may have just fixed a row.
COMPARE_EVERY = 5


class RowAudits:
    """Remembers, for each rig, what it last looked at."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._audited_at: dict[str, float] = {}
        self._found_at: dict[str, dict[int, str]] = {}  # What the audit remembers of landed rows.
        self._trunk_stamps: dict[str, object] = {}
        self._compared_stamps: dict[str, object] = {}  # The rows' branches when they were last tried together.
        self._tried: dict[str, dict[int, overlaps.Tried]] = {}

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row]) -> None:
        self._audit(context, rig, rows)
        self.watch_trunk(rig)
        self._look_for_conflicts(rig, rows)

    def _audit(self, context: Context, rig: Rig, rows: Sequence[Row]) -> None:
        now = time.monotonic()
        faulty = [row for row in rows if row.problems.fault and not row.blocked.on_ask]
        may_be_fixed = any(not draft_rows.is_request_pending(context.store, row) for row in faulty)
        interval = AUDIT_AFTER_FIX if may_be_fixed else AUDIT_EVERY
        if now - self._audited_at.get(rig.name, -interval) >= interval:
            self._audited_at[rig.name] = now
            job = partial(audit.run, rig=rig, found_at=self._found_at.setdefault(rig.name, {}))
            self.workers.start([f"audit of {rig.name}"], job, Task("the audit of its rows", rig))

    def watch_trunk(self, rig: Rig) -> None:
        """Follow a rename of the trunk as soon as the branch's file is gone. That cannot wait for the audit."""
        repo = Path(rig.repo)
        ref = rig.rules.tip_of(rig.rules.trunk)
        key = f"trunk of {rig.name}"
        stamp = locate.stamp(repo, ref)
        task = Task("looking for a renamed trunk", rig)
        is_due = task.failure or stamp != self._trunk_stamps.get(rig.name)
        if not is_due or key in self.workers.busy():
            return
        self._trunk_stamps[rig.name] = stamp
        if not locate.has_ref_file(repo, ref) and (repo / ".git").exists():
            self.workers.start([key], partial(branch_renames.follow, name=rig.name), task)

    def _look_for_conflicts(self, rig: Rig, rows: Sequence[Row]) -> None:
        """Try the rows' branches together when one has moved. Rows that all have scopes cannot conflict."""
        in_flight = overlaps.in_flight(rows)
        key = f"conflicts in {rig.name}"
        if len(in_flight) < 2 or all(row.scope for row in in_flight) or key in self.workers.busy():
            return
        stamps = [locate.stamp(Path(rig.repo), f"refs/heads/{row.branch}") for row in in_flight]
        task = Task("looking for conflicts", rig)
        if task.failure or stamps != self._compared_stamps.get(rig.name):
            self._compared_stamps[rig.name] = stamps
            job = partial(overlaps.warn_of_conflicts, rig=rig, tried=self._tried.setdefault(rig.name, {}))
            self.workers.start([key], job, task)
            self.workers.rest(key, seconds=COMPARE_EVERY)
