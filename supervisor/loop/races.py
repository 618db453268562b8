"""The part of a sweep that follows the races."""

import time
from collections.abc import Sequence
from functools import partial

from supervisor.loop.snapshot import Pass
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.rules import race_progress
from supervisor.rules.race_progress import RaceStep, Standing
from supervisor.seats.failures import Task
from supervisor.store.store import Store
from supervisor.work import attempts, race_results
from supervisor.work.transitions import find
from supervisor.workers import Workers, row_key


def sweep(workers: Workers, this_pass: Pass, rig: Rig, rows: list[Row], seats: Sequence[Seat]) -> list[Row]:
    """Take each race's next step. Return the open rows as they are after that."""
    store = this_pass.context.store
    racing = {row.id: row for row in rows if row.race.is_on and not row.finished}
    orphaned = {row.attempt_of for row in rows if row.attempt_of and row.attempt_of not in racing}
    for number in orphaned:
        _end_with_row(store, rig, number)
    has_moved = bool(orphaned)
    for row in racing.values():
        own = [attempt for attempt in rows if attempt.attempt_of == row.id and not attempt.finished]
        standing = race_progress.judge(row, own, seats, rig.rules, time.time())
        is_waiting = standing.step in (RaceStep.REST, RaceStep.WAIT, RaceStep.STALL)
        # While the team may not work, no attempt is to blame for standing still.
        is_paused = bool(standing.unfinished) and not this_pass.snapshot.is_working(rig)
        if is_waiting or (is_paused and standing.step not in (RaceStep.REOPEN, RaceStep.ABANDON)):
            _note_wait(store, row, standing, is_stalled=standing.step == RaceStep.STALL and not is_paused)
        elif standing.step != RaceStep.ADOPT:
            race_results.take_step(store, rig, row.id, standing.step)
            has_moved = True
        elif row_key(row) not in this_pass.busy:
            job = partial(race_results.adopt_survivor, name=rig.name, number=row.id)
            workers.start([row_key(row)], job, Task(f"ending the race of {row_key(row)}", rig))
    return store.rows.open(rig.name) if has_moved else rows


def _end_with_row(store: Store, rig: Rig, number: int) -> None:
    """End the attempts at a row that has ended without them, as when its pull request was merged."""
    with store.transaction():
        row = find(store, number)
        if row.finished:
            attempts.end_race(store, rig, row, f"row {row.id} is {row.state}")


def _note_wait(store: Store, row: Row, standing: Standing, *, is_stalled: bool) -> None:
    if is_stalled != (row.race.stalled_at is not None):
        with store.transaction():
            current = find(store, row.id)
            store.rows.update(current, race=current.race._replace(stalled_at=time.time() if is_stalled else None))
    if row.state == RowState.ACTIVE and not row.owner:
        reason = race_progress.describe(row, standing)
        if reason != row.reason:
            store.rows.explain(row, reason)
