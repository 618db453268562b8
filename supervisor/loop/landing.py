"""The landing part of a sweep: one train at a time for each repository, and beside it the checks of submitted rows."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.forge import polling
from supervisor.forge.interface import Limited
from supervisor.forge.lander import PullRequestLander
from supervisor.host.git import locate
from supervisor.host.git.advancing import InTheWay
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.landing import broken_trunk, locked_tests, no_check
from supervisor.landing.checker import Checker
from supervisor.landing.examiner import Examiner
from supervisor.landing.lanes import Lanes
from supervisor.landing.train import Train
from supervisor.loop import row_errors
from supervisor.loop.obstructed_rows import ObstructedRows
from supervisor.model.errors import Interrupted
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import checks, submitted
from supervisor.rules.pull_requests import on_forge
from supervisor.rules.row_order import RowOrder
from supervisor.rules.transitions import Move
from supervisor.seats import detection, workspace
from supervisor.seats.failures import Task
from supervisor.work import draft_rows
from supervisor.work.transitions import find, move
from supervisor.workers import Workers, row_key

RETRY_AFTER = 30  # Before a row that could not land is first tried again.


class Landings:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.pulls = polling.PullRequestPolling(workers)
        self._broken_stamps: dict[tuple[str, str], object] = {}  # Each broken trunk, as it was when last checked.
        self._failed_stamps: dict[str, object] = {}  # Likewise each that has only failed its first check.
        self._detected_stamps: dict[str, object] = {}  # Each trunk, as it was when its commands were detected.
        self._obstructed: defaultdict[str, ObstructedRows] = defaultdict(ObstructedRows)  # By rig.

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], busy: set[str]) -> None:
        """Start the repository's next job if it is free, and say why the other rows wait."""
        uses_forge = rig.rules.via.is_forge
        waiting = [row for row in rows if _waits_to_land(context, rig, row)]
        forge_pause = self.pulls.memories[rig.rules.via].pause if uses_forge else ""
        no_check.release(context.store, rig, rows)
        if rig.state == RigState.UP:
            if rig.repo not in busy:
                self._look_at_trunk(rig, busy)
            if rig.repo not in busy:
                self._start_next_job(rig, rows, [] if forge_pause else waiting, busy)
            self._start_examinations(context, rig, rows, busy)
            if rig.repo not in busy and self._obstructed[rig.name].numbers() and _look_key(rig) not in busy:
                self._start(rig, busy, partial(self._look_at_checkout, rig=rig), "looking at your checkout")
            if uses_forge:
                self.pulls.sweep(context, rig, rows, busy)
        if uses_forge and not forge_pause:  # A pause is often followed by cancels.
            self.pulls.close_leftovers(context, rig, busy)
        for row in waiting:
            reason = forge_pause or _why_waiting(rig, row)
            if row.state == RowState.QUEUED and row.reason != reason:
                context.store.rows.explain(row, reason)

    def _start_next_job(self, rig: Rig, rows: Sequence[Row], waiting: Sequence[Row], busy: set[str]) -> None:
        """Try a row's locked tests, or else run a train."""
        self._obstructed[rig.name].keep_only(rig, waiting)
        obstructed = self._obstructed[rig.name].numbers()
        ready = [
            row for row in waiting if row.id not in obstructed and busy.isdisjoint([row_key(row), polling.key(row)])
        ]
        ready.sort(key=lambda row: (not row.landing.sealed, -row.priority.rank, row.id))
        base = ready[0].base if ready else self._broken_trunk_to_recheck(rig)
        free_rows = [row for row in rows if row_key(row) not in busy]

        # Tests go first: their builder waits, and there is only one run of the check for each.
        for row in free_rows:
            if row.locked_tests.unproven and row.state == RowState.QUEUED:
                job = partial(self._try_locked_tests, rig=rig, row=row)
                self._start(rig, busy, job, f"trying the tests of {row_key(row)}")
                return
        if base:
            batch = _next_batch(rig, ready, base)
            job = partial(self.run_train, rig=rig, base=base, rows=batch)
            self._start(rig, busy, job, f"landing on {base}", *map(polling.key, batch))

    def _start_examinations(self, context: Context, rig: Rig, rows: Sequence[Row], busy: set[str]) -> None:
        """Check the rows that were submitted, as many at once as there are lanes."""
        unchecked = [
            row
            for row in rows
            if submitted.is_due(row, rig.rules)
            and not (row.hold or row.pause)
            and busy.isdisjoint([row_key(row), _examination_key(row)])
        ]
        if not unchecked:
            return
        lanes = Lanes(context, rig).count()
        keys = [f"examiner {number} of {rig.name}" for number in range(lanes)]
        if lanes == 1 or _must_examine_between_trains(rig, rows):
            keys = [rig.repo]
        free_keys = [key for key in keys if key not in busy]
        if free_keys and len(unchecked) > 1:
            unchecked.sort(key=RowOrder(rows, rig.rules.age_after).place)
        for key, row in zip(free_keys, unchecked, strict=False):
            job = partial(self._examine, name=rig.name, row=row)
            if self.workers.start([key, _examination_key(row)], job, Task(f"checking {row_key(row)}", rig)):
                busy.update([key, _examination_key(row)])

    def _look_at_checkout(self, context: Context, rig: Rig) -> None:
        """See which rows are no longer kept from landing by the user's files, unless that was done a moment ago."""
        if _look_key(rig) not in self.workers.busy():
            self._obstructed[rig.name].look(context, rig)
            self.workers.rest(_look_key(rig))

    def _start(self, rig: Rig, busy: set[str], job: partial[None], what: str, *keys: str) -> None:
        """Start a job that has the repository to itself."""
        if self.workers.start([rig.repo, *keys], job, Task(what, rig)):
            busy.update([rig.repo, *keys])

    def _look_at_trunk(self, rig: Rig, busy: set[str]) -> None:
        """Detect the trunk's commands when it has moved, and try them when they are new."""
        key = f"the first check of {rig.name}"
        if rig.kind != RigKind.TEAM or key in busy:
            return
        self._detect_commands(rig, busy)
        if checks.is_untried(rig):
            self._start(rig, busy, partial(self._first_check, name=rig.name, key=key), "the first check")
        elif broken_trunk.has_failed_first_check(rig):
            stamp = locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk))
            if self._failed_stamps.get(rig.name) != stamp:
                self._failed_stamps[rig.name] = stamp
                self._start(rig, busy, partial(self._first_check, name=rig.name, key=key), "the first check")

    def _detect_commands(self, rig: Rig, busy: set[str]) -> None:
        stamp = None
        if {"check", "setup"}.intersection(rig.rules.detected):
            stamp = (locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk)), rig.rules)
        key = f"detection in {rig.name}"
        task = Task("detecting its check", rig)
        is_due = task.failure or self._detected_stamps.get(rig.name) != stamp
        if is_due and key not in busy:
            self._detected_stamps[rig.name] = stamp
            self.workers.start([key], partial(detection.follow_trunk, name=rig.name), task)

    def _first_check(self, context: Context, name: str, key: str) -> None:
        try:
            tip = workspace.trunk_tip(context.rig(name))
            rig = detection.follow_trunk(context, name)
            should_continue = partial(self._is_unchanged, context, rig)
            if checks.is_untried(rig):
                broken_trunk.first_check(context, Checker(context, rig, should_continue), tip)
            elif broken_trunk.has_failed_first_check(rig) and rig.trunk_check.commit != tip:
                broken_trunk.check_again(Checker(context, rig, should_continue), tip)
        except Interrupted:
            self._failed_stamps.pop(name, None)
            raise
        except Exception:
            self._failed_stamps.pop(name, None)
            self.workers.rest(key, seconds=RETRY_AFTER)  # So that rows get their turn meanwhile.
            raise

    def _is_unchanged(self, context: Context, rig: Rig) -> bool:
        """Say whether this supervisor still runs the rig, with the same settings."""
        current = context.rig(rig.name)
        is_running = self.workers.running() and context.leads(current) and current.state == RigState.UP
        return is_running and current.rules == rig.rules

    def _broken_trunk_to_recheck(self, rig: Rig) -> str | None:
        """Return a broken branch that has moved, or that has not been checked for some time."""
        for base, broken in rig.broken_trunks.items():
            stamp = (locate.stamp(Path(rig.repo), rig.rules.tip_of(base)), broken.commit)
            is_overdue = abs(time.time() - broken.at) > broken_trunk.RECHECK_AFTER
            if self.workers.errors.is_pausing(Task(f"landing on {base}", rig)):
                continue
            if self._broken_stamps.get((rig.name, base)) != stamp or is_overdue:
                self._broken_stamps[rig.name, base] = stamp
                return base
        return None

    def _try_locked_tests(self, context: Context, rig: Rig, row: Row) -> None:
        """See that a row's new tests fail before it is built."""

        def should_continue() -> bool:
            is_running = self.workers.running() and context.rig(rig.name).state == RigState.UP
            return is_running and not find(context.store, row.id).finished

        try:
            locked_tests.prove_failing(Checker(context, rig, should_continue), row)
        except Exception as error:  # noqa: BLE001
            self._retry_later(context, row, error)

    def _examine(self, context: Context, name: str, row: Row) -> None:
        """Run the check on a row that was submitted, before it is reviewed."""
        try:
            rig = detection.follow_trunk(context, name)
            should_continue = partial(self._is_row_unchanged, context, rig, row)
            if should_continue() and submitted.is_due(find(context.store, row.id), rig.rules):
                Examiner(Checker(context, rig, should_continue), row).examine()
        except Exception as error:  # noqa: BLE001
            self._retry_later(context, row, error)

    def _is_row_unchanged(self, context: Context, rig: Rig, row: Row) -> bool:
        is_rig_unchanged = self._is_unchanged(context, rig)
        current = find(context.store, row.id)
        return is_rig_unchanged and current.moved_at == row.moved_at and not current.hold

    def run_train(self, context: Context, rig: Rig, base: str, rows: Sequence[Row]) -> None:
        """Land a batch of rows. With no rows, only check a broken base again."""
        errors: dict[int, Exception] = {}
        train = None
        try:
            train = self._make_train(context, rig, base, rows)
            train.run([row.id for row in rows])
        except Exception as error:
            if not rows:
                raise
            blamed = [entry.row for entry in train.batch] if train and train.batch else rows
            errors = {row.id: error for row in blamed}
        self._look_at_checkout(context, rig)  # Or a run of trains would put it off.
        for row in rows:
            own_error = train.errors.get(row.id) if train else None
            if train and isinstance(own_error, InTheWay):
                row_errors.record(context, row, own_error)
                self._obstructed[rig.name].add(row, own_error, train.tip)
            elif own_error or row.id in errors:
                self._retry_later(context, row, own_error or errors[row.id])
            else:
                _requeue_if_left_behind(context, row)

    def _make_train(self, context: Context, rig: Rig, base: str, rows: Sequence[Row]) -> Train:
        if rig.rules.via.is_forge and not any(row.on_mission_branch for row in rows):
            return PullRequestLander(
                context, rig.name, base, self.workers.running, memory=self.pulls.memories[rig.rules.via]
            )
        return Train(context, rig.name, base, self.workers.running)

    def _retry_later(self, context: Context, row: Row, error: Exception) -> None:
        if isinstance(error, Limited):  # A forge's rate limit passes without the user.
            error = Interrupted()
        row_errors.retry_later(self.workers, context, row, error, RETRY_AFTER)


def _must_examine_between_trains(rig: Rig, rows: Sequence[Row]) -> bool:
    """Say whether a submitted row's check needs the repository to itself.

    It does until the first check and an interrupted landing are over. In a partial clone it needs the landing worktree.
    """
    if (rig.kind == RigKind.TEAM and checks.is_untried(rig)) or any(row.landing.sealed for row in rows):
        return True
    try:
        return Git(rig.repo).is_partial()
    except GitError:
        return True  # The check will meet the same error, and record it on its row.


def _examination_key(row: Row) -> str:
    return f"the check of {row_key(row)}"


def _look_key(rig: Rig) -> str:
    return f"the checkout of {rig.name}"


def _waits_to_land(context: Context, rig: Rig, row: Row) -> bool:
    """Say whether a row is at its last stage, and only needs its turn."""
    if row.current_stage.kind != StageKind.LAND or row.state not in (RowState.QUEUED, RowState.ACTIVE):
        return False
    if row.hold or draft_rows.is_request_pending(context.store, row):
        return False
    return not (rig.rules.via.is_forge and on_forge(row))


def _lands_locally(rig: Rig, row: Row) -> bool:
    return not rig.rules.via.is_forge or row.on_mission_branch


def _why_waiting(rig: Rig, row: Row) -> str:
    if _lands_locally(rig, row) and row.reason:
        return row.reason
    return "waits for its turn to land"


def _next_batch(rig: Rig, ready: Sequence[Row], base: str) -> Sequence[Row]:
    """Choose the rows for one train. A row that lands through a pull request goes alone."""
    return [row for row in ready if row.base == base and _lands_locally(rig, row)] or ready[:1]


def _requeue_if_left_behind(context: Context, row: Row) -> None:
    """Leave for the next train a row that was behind one that failed."""
    with context.store.transaction():
        current = find(context.store, row.id)
        if current.stage == row.stage and current.state == RowState.ACTIVE and not current.landing.sealed:
            move(context.store, current, Move.RELEASE, SUPERVISOR)
