"""What keeps a queued row from every seat alike: a hold, its order, its scope, or a limit on work in progress."""

from collections import Counter

from supervisor.model.rows import Row, RowState
from supervisor.model.settings import Stage, StageKind
from supervisor.model.text import listed
from supervisor.rules import holds, races, submitted
from supervisor.rules.queue_state import QueueState
from supervisor.rules.row_order import is_started
from supervisor.rules.waits import Wait, Waits, command_to_drop

REVIEWS_A_SEAT = 5  # The limit on a review stage that sets none, for each seat that could do it.


class Obstacles:
    """The obstacles of one rig's rows, which grow as rows are given out."""

    def __init__(self, queue: QueueState) -> None:
        self.queue = queue
        self.waits = Waits(queue.rows)
        # A race has as much in progress as it has attempts being built, but only one row of it goes on.
        active = [row for row in queue.rows if row.state == RowState.ACTIVE]
        self.active = Counter(row.stage for row in active if row.owner or not row.race.is_on)
        self.arrived = Counter(
            row.stage
            for row in queue.rows
            if row.state in (RowState.QUEUED, RowState.ACTIVE) and not (row.hold or row.attempt_of)
        )
        self.in_role = Counter(seat.role for seat in queue.seats)
        blocked = [row for row in queue.rows if row.blocked.on_row]
        self.needed = {number for row in blocked for number in self.waits.awaited(row, scopes=False)}

    def take(self, row: Row) -> None:
        """Count a row that is being given to a seat as in progress, and as the holder of its scope."""
        self.active[row.stage] += 1
        self.waits.take(row)

    def awaited(self, row: Row) -> list[int]:
        """List the open rows, of any rig, that a row was told to wait for, and its attempts while they are built."""
        wait = self.queue.elsewhere.get(row.id)
        attempts = self.waits.attempts_at(row) if row.race.is_on and not races.is_picking(row) else []
        return [*self.waits.named(row), *(wait.rows if wait else ()), *(attempt.id for attempt in attempts)]

    def of(self, row: Row) -> Wait | None:
        """Return what keeps a row from every seat alike, if anything does."""
        if row.hold:
            return Wait(holds.why_held(row))
        wait = self._held_by_race(row) or self._held_by_order(row)
        if wait:
            return wait
        if row.children:
            return Wait("its children have finished")
        if row.locked_tests.unproven:
            return Wait("its tests are being run, to see that they fail first")
        if row.pause:
            return Wait("waits for the human's go-ahead")
        if submitted.is_due(row, self.queue.rules):
            return Wait("it is being checked before its review")
        overlapping = self.waits.scope_holders(row)
        if overlapping:
            return Wait(f"its scope overlaps that of row {listed(overlapping)}", tuple(overlapping))
        return self._held_by_limit(row)

    def _held_by_race(self, row: Row) -> Wait | None:
        """Return the wait of an attempt that has been built, or whose race stands still."""
        if not row.attempt_of:
            return None
        if races.is_ready(row, self.queue.rules):
            return Wait(f"is ready, and waits for the race of row {row.attempt_of} to be decided")
        raced = self.waits.rows.get(row.attempt_of)
        if not raced or raced.state != RowState.ACTIVE or raced.hold:
            return Wait(f"waits for row {row.attempt_of} to go on")
        return None

    def _held_by_order(self, row: Row) -> Wait | None:
        """Return the wait of a row that comes after others."""
        earlier = self.waits.named(row)
        wait = self.queue.elsewhere.get(row.id)
        if wait and wait.needs_human:
            return Wait(wait.reason, (*earlier, *wait.rows), needs_human=True)
        cancelled = [other for other in row.after if other in self.queue.cancelled]
        if cancelled:
            go_on = command_to_drop(row, cancelled)
            advice = f"To go on without that: `{go_on}`. Or: `rig queue cancel {row.id}`"
            reason = f"comes after row {listed(cancelled)}, which was cancelled. {advice}"
            return Wait(reason, needs_human=True)
        if wait:
            reason = f"{wait.reason}, and for row {listed(earlier)}" if earlier else wait.reason
            return Wait(reason, (*earlier, *wait.rows))
        if earlier:
            return Wait(f"waits for row {listed(earlier)}", tuple(earlier))
        return self.queue.missions.get(row.id)

    def _held_by_limit(self, row: Row) -> Wait | None:
        """Return the wait of a row whose stage, or a later one, has too much in progress."""
        limit = self._limit(row.current_stage)
        if limit and self.active[row.stage] >= limit:
            return Wait(f"{row.stage} is at its limit of {limit} in progress")
        # A row that a blocked one waits for is let through, or the limit could close a circle.
        if is_started(row) or row.id in self.needed:
            return None
        for stage in row.stages[1:]:
            limit = self._limit(stage)
            if limit and self.arrived[stage.name] >= limit:
                return Wait(f"no more is started while {stage.name} is at its limit of {limit}")
        return None

    def _limit(self, stage: Stage) -> int:
        """Return how many rows may be in progress at a stage. 0 is no limit."""
        usual = REVIEWS_A_SEAT * self.in_role[stage.role or ""] if stage.kind == StageKind.REVIEW else 0
        return self.queue.rules.wip.get(stage.name, stage.limit or usual)
