"""The landing part of a sweep: one train at a time for each repository."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.github import polling
from supervisor.github.client import Limited
from supervisor.github.lander import PullRequestLander
from supervisor.host.git import locate
from supervisor.landing import broken_trunk, locked_tests, no_check
from supervisor.landing.checker import Checker
from supervisor.landing.examiner import Examiner
from supervisor.landing.train import Train
from supervisor.loop.row_dispatch import key, set_aside
from supervisor.model.errors import Interrupted
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind, Via
from supervisor.rules import checks, submitted
from supervisor.rules.pull_requests import on_github
from supervisor.rules.transitions import Move
from supervisor.seats import detection, workspace
from supervisor.seats.failures import Task
from supervisor.work import draft_rows
from supervisor.work.transitions import find, move
from supervisor.workers import Workers

LATER = 30  # Before a row that could not land is first tried again.


class Landings:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.pulls = polling.PullRequestPolling(workers)
        self.red_stamps: dict[tuple[str, str], object] = {}  # Each red trunk, as it was when it was last checked.
        self.detected: dict[str, object] = {}  # Each rig's trunk, as it was when its commands were last detected.

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], held: set[str]) -> None:
        landing = [
            row
            for row in rows
            if row.current_stage.kind == StageKind.LAND and row.state in (RowState.QUEUED, RowState.ACTIVE)
        ]
        waiting = [row for row in landing if not row.hold and not draft_rows.is_request_pending(context.store, row)]
        github = rig.rules.via == Via.GITHUB
        waiting = [row for row in waiting if not (github and on_github(row))]
        pause = self.pulls.account.pause * github
        ready = [row for row in waiting if not pause and not {key(row), polling.key(row)} & held]
        ready.sort(key=lambda row: (not row.landing.sealed, -row.priority.rank, row.id))
        unproven = next(
            (
                row
                for row in rows
                if row.locked_tests.unproven and row.state == RowState.QUEUED and key(row) not in held
            ),
            None,
        )
        handed = [
            row for row in rows if submitted.is_due(row, rig.rules) and not (row.hold or row.pause or key(row) in held)
        ]
        no_check.release(context.store, rig, rows)
        if rig.repo not in held and rig.state == RigState.UP:
            self._look_at_trunk(rig, held)
        if rig.repo not in held and rig.state == RigState.UP:
            base = ready[0].base if ready else self._to_check_again(rig)
            # Tests go first: their builder waits, and there is only one run of the check for each.
            if unproven:
                self.start(
                    rig, held, partial(self.prove_red, rig=rig, row=unproven), f"trying the tests of {key(unproven)}"
                )
            elif base:
                going = [row for row in ready if row.base == base and (not github or row.on_mission_branch)]
                going = going or ready[:1]
                self.start(
                    rig,
                    held,
                    partial(self.trip, rig=rig, base=base, rows=going),
                    f"landing on {base}",
                    *map(polling.key, going),
                )
            elif handed:
                first = min(handed, key=lambda row: (-row.priority.rank, row.moved_at))
                self.start(rig, held, partial(self.examine, name=rig.name, row=first), f"checking {key(first)}")
        if github and rig.state == RigState.UP:
            self.pulls.sweep(context, rig, rows, held)
        for row in waiting:
            reason = pause or ((not github or row.on_mission_branch) and row.reason) or "waits for its turn to land"
            if row.state == RowState.QUEUED and row.reason != reason:
                context.store.rows.explain(row, reason)

    def start(self, rig: Rig, held: set[str], job: partial[None], what: str, *keys: str) -> None:
        if self.workers.start([rig.repo, *keys], job, Task(what, rig)):
            held |= {rig.repo, *keys}

    def _look_at_trunk(self, rig: Rig, held: set[str]) -> None:
        """Detect its commands when it has moved, and try them when they are new."""
        job = f"the first check of {rig.name}"
        if rig.kind != RigKind.TEAM or job in held:
            return
        detects = {"check", "setup"}.intersection(rig.rules.detected)
        mark = (locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk)), rig.rules) if detects else None
        detecting = f"detection in {rig.name}"
        task = Task("detecting its check", rig)
        if (task.failure or self.detected.get(rig.name) != mark) and detecting not in held:
            self.detected[rig.name] = mark
            self.workers.start([detecting], partial(detection.follow_trunk, name=rig.name), task)
        if checks.is_untried(rig):
            self.start(rig, held, partial(self.first_check, name=rig.name, job=job), "the first check")

    def first_check(self, context: Context, name: str, job: str) -> None:
        def wanted() -> bool:
            now = context.rig(name)
            return self.workers.running() and context.leads(now) and now.state == RigState.UP and now.rules == rig.rules

        try:
            tip = workspace.trunk_tip(context.rig(name))
            rig = detection.follow_trunk(context, name)
            if checks.is_untried(rig):
                broken_trunk.first_check(context, Checker(context, rig, wanted), tip)
        except Interrupted:
            raise
        except Exception:
            self.workers.rest(job, seconds=LATER)  # So that rows get their turn meanwhile.
            raise

    def _to_check_again(self, rig: Rig) -> str | None:
        for base, red in rig.broken_trunks.items():
            mark = (locate.stamp(Path(rig.repo), rig.rules.tip_of(base)), red.commit)
            overdue = abs(time.time() - red.at) > broken_trunk.RECHECK_AFTER
            if self.workers.errors.is_pausing(Task(f"landing on {base}", rig)):
                continue
            if self.red_stamps.get((rig.name, base)) != mark or overdue:
                self.red_stamps[rig.name, base] = mark
                return base
        return None

    def prove_red(self, context: Context, rig: Rig, row: Row) -> None:
        def wanted() -> bool:
            return (
                self.workers.running()
                and context.rig(rig.name).state == RigState.UP
                and not find(context.store, row.id).finished
            )

        try:
            locked_tests.prove_failing(Checker(context, rig, wanted), row)
        except Exception as error:  # noqa: BLE001
            self._set_aside(context, row, error)

    def examine(self, context: Context, name: str, row: Row) -> None:
        def wanted() -> bool:
            now = context.rig(name)
            is_running = self.workers.running() and context.leads(now) and now.state == RigState.UP
            latest = find(context.store, row.id)
            return is_running and now.rules == rig.rules and latest.moved_at == row.moved_at and not latest.hold

        try:
            rig = detection.follow_trunk(context, name)
            if wanted() and submitted.is_due(find(context.store, row.id), rig.rules):
                Examiner(Checker(context, rig, wanted), row).examine()
        except Exception as error:  # noqa: BLE001
            self._set_aside(context, row, error)

    def trip(self, context: Context, rig: Rig, base: str, rows: Sequence[Row]) -> None:
        troubles: dict[int, Exception] = {}
        train = None
        by_pull = rig.rules.via == Via.GITHUB and not any(row.on_mission_branch for row in rows)
        kind = partial(PullRequestLander, account=self.pulls.account) if by_pull else Train
        try:
            train = kind(context, rig.name, base, self.workers.running)
            train.run([row.id for row in rows])
        except Exception as error:
            if not rows:
                raise
            troubles = dict.fromkeys(
                [car.row.id for car in train.cars] if train and train.cars else [row.id for row in rows], error
            )
        troubles |= train.troubles if train else {}
        for row in rows:
            if row.id in troubles:
                self._set_aside(context, row, troubles[row.id])
                continue
            with context.store.transaction():  # Those behind a culprit go with the next train.
                now = find(context.store, row.id)
                if (now.stage, now.state) == (row.stage, RowState.ACTIVE) and not now.landing.sealed:
                    move(context.store, now, Move.RELEASE, SUPERVISOR)

    def _set_aside(self, context: Context, row: Row, error: Exception) -> None:
        error = Interrupted() if isinstance(error, Limited) else error  # That passes without the human.
        set_aside(self.workers, context, row, error, LATER)
