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
from supervisor.model.rows import Part, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules.pull_requests import on_github
from supervisor.seats.failures import Task
from supervisor.work import branch_renames, mission_rows
from supervisor.workers import Workers

LOOK_AGAIN = 120  # A remote's trunk moves unseen, and trains must not put off a merge of the trunk for ever.
AFTER_TROUBLE = 20


def _key(branch: MissionBranch) -> str:
    return f"the branch of mission {branch.mission} in {branch.rig}"


class Missions:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.seen: dict[int, tuple[object, float]] = {}  # For each branch, the trunk at the last look, and when.

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], held: set[str]) -> list[MissionBranch]:
        branches = []
        for branch in context.store.mission_branches.open(rig.name):
            with self.workers.errors(context, f"following mission {branch.mission}", rig):
                branch = mission_landing.follow(context.store, rig, branch, rows)
                if (
                    rig.state == RigState.UP
                    and not {rig.repo, _key(branch)} & held
                    and self.is_due(context, rig, branch, rows)
                ):
                    held |= {rig.repo, _key(branch)}
                    self.seen[branch.id] = _mark(rig, branch, rows), time.monotonic()
                    self.workers.start(
                        [rig.repo, _key(branch)],
                        partial(self._tend, rig=rig, number=branch.id),
                        Task(f"keeping up {_key(branch)}", rig),
                    )
            branches.append(branch)
        return branches

    def is_due(self, context: Context, rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> bool:
        if (
            branch.state == BranchState.UNCUT
            or branch.last_error
            or mission_landing.is_due(context.store, rig, branch, rows)
        ):
            return True
        if branch.state != BranchState.BUILDING:
            return False
        seen, at = self.seen.get(branch.id, (None, 0))
        if seen is None or time.monotonic() - at > LOOK_AGAIN:
            return True
        return seen != _mark(rig, branch, rows) and not any(map(_wants_train, rows))

    def _tend(self, context: Context, rig: Rig, number: int) -> None:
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
            self.seen.pop(number, None)
            raise
        except Exception as error:  # noqa: BLE001
            self.workers.errors.report(_key(branch), error)
            if not branch_renames.follow(context, rig.name):
                table.update(branch, last_error=explain(error))
                self.workers.back_off(_key(branch), AFTER_TROUBLE)
            return
        if branch.last_error:
            table.update(branch, last_error="")


def _mark(rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> object:
    """All that decides whether the trunk can be merged."""
    merging = any(row.part == Part.CATCH_UP for row in mission_rows.on_branch(branch, rows))
    return (
        locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk)),
        rig.rules.trunk in rig.broken_trunks,
        merging,
    )


def _wants_train(row: Row) -> bool:
    is_stopped = row.hold or row.problems.last_error or on_github(row)
    return row.current_stage.kind == StageKind.LAND and row.state == RowState.QUEUED and not is_stopped
