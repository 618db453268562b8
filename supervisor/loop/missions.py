"""The part of a sweep that sees to missions' branches. Like a train, each job has the repository to itself."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host.git import locate
from supervisor.landing import mission_branch, mission_landing
from supervisor.model.errors import Interrupted, explain
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules.pull_requests import on_forge
from supervisor.seats.failures import Task
from supervisor.work import branch_renames, mission_rows
from supervisor.workers import Workers

CATCH_UP_EVERY = 120  # A remote's trunk moves unseen, and trains must not put off a catch-up for ever.
RETRY_AFTER = 20


def _key(branch: MissionBranch) -> str:
    return f"the branch of mission {branch.mission} in {branch.rig}"


class Missions:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._last_looks: dict[int, tuple[object, float]] = {}  # By branch: a stamp, and when it was taken.

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], busy: set[str]) -> list[MissionBranch]:
        """Follow each open mission's branch, and start a job for one that needs it. Return the branches."""
        branches = []
        for branch in context.store.mission_branches.open(rig.name):
            with self.workers.errors(context, f"following mission {branch.mission}", rig):
                branch = mission_landing.follow(context.store, rig, branch, rows)
                keys = [rig.repo, _key(branch)]
                if rig.state == RigState.UP and busy.isdisjoint(keys) and self._is_due(context, rig, branch, rows):
                    busy.update(keys)
                    self._last_looks[branch.id] = (_stamp(rig, branch, rows), time.monotonic())
                    job = partial(self._update_branch, rig=rig, number=branch.id)
                    self.workers.start(keys, job, Task(f"keeping up {_key(branch)}", rig))
            branches.append(branch)
        return branches

    def _is_due(self, context: Context, rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> bool:
        if branch.state == BranchState.UNCUT or branch.last_error:
            return True
        if mission_landing.is_due(context.store, rig, branch, rows):
            return True
        if branch.state != BranchState.BUILDING:
            return False
        last_stamp, looked_at = self._last_looks.get(branch.id, (None, 0))
        if last_stamp is None or time.monotonic() - looked_at > CATCH_UP_EVERY:
            return True
        return last_stamp != _stamp(rig, branch, rows) and not any(_wants_train(row) for row in rows)

    def _update_branch(self, context: Context, rig: Rig, number: int) -> None:
        """Cut a mission's branch, merge the trunk into it, and make its final row when the work is done."""
        table = context.store.mission_branches
        running = self.workers.running
        branch = table.get(number)
        if not branch:
            return
        try:
            if branch.state == BranchState.UNCUT:
                branch = mission_branch.create(context, rig, branch, running)
            if branch.state == BranchState.BUILDING:
                mission_branch.catch_up(context, rig, branch, running)
                mission_landing.prepare_final_row(context, rig, branch, running)
        except Interrupted:
            self._last_looks.pop(number, None)
            raise
        except Exception as error:  # noqa: BLE001
            self.workers.errors.report(_key(branch), error)
            if not branch_renames.follow(context, rig.name):
                table.update(branch, last_error=explain(error))
                self.workers.back_off(_key(branch), RETRY_AFTER)
            return
        if branch.last_error:
            table.update(branch, last_error="")


def _stamp(rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> object:
    """Return all that decides whether the trunk can be merged into the branch."""
    merging = any(row.part == MissionPart.CATCH_UP for row in mission_rows.on_branch(branch, rows))
    return (
        locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk)),
        rig.rules.trunk in rig.broken_trunks,
        merging,
    )


def _wants_train(row: Row) -> bool:
    is_stopped = row.hold or row.problems.last_error or on_forge(row)
    return row.current_stage.kind == StageKind.LAND and row.state == RowState.QUEUED and not is_stopped
