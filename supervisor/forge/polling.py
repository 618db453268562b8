"""When each pull request is looked at: less often the longer it is quiet, and at once after a webhook."""

import threading
import time
from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.forge import closing
from supervisor.forge.interface import ForgeMemory
from supervisor.forge.looking import look
from supervisor.forge.tracker import PullRequestTracker
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import Via
from supervisor.rules import pull_requests
from supervisor.rules.transitions import Move
from supervisor.seats.failures import Task
from supervisor.work.transitions import find, move
from supervisor.workers import Workers


def key(row: Row) -> str:
    """Return the workers' key that keeps two of them off one row's pull request."""
    return f"the pull request of row {row.id}"


class PullRequestPolling:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.memories = {via: ForgeMemory() for via in Via}
        self.one_at_a_time = threading.Lock()  # As GitHub asks.
        self.due: dict[str, dict[int, float]] = {}  # By rig and row.
        self._event_cursors: dict[str, int] = {}

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], held: set[str]) -> None:
        """Start a poll of each pull request that is due. `held` are the keys that workers hold."""
        followed = [row for row in rows if row.pull.number and not row.finished]
        pause = self.memories[rig.rules.via].pause
        now = time.time()
        due = self._schedule(context, rig, followed, now)
        for row in followed:
            is_on_forge = pull_requests.on_forge(row)
            is_free = key(row) not in held
            if is_on_forge and is_free and row.state == RowState.ACTIVE and not row.landing.sealed:
                move(context.store, row, Move.RELEASE, SUPERVISOR)  # Its landing was cut short.
            is_withdrawn_from_queue = row.pull.queued and row.pull.vouched and (row.hold or not row.landing.checked)
            if (row.pull.outdated or is_withdrawn_from_queue) and not row.pull.unknown:
                due[row.id] = 0
            if due[row.id] <= now and is_free and not pause:
                due[row.id] = now + pull_requests.next_look(row, now)
                held.add(key(row))
                poll = partial(self._poll, rig=rig, number=row.id)
                self.workers.start([key(row)], poll, Task(f"looking at {key(row)}", rig), self.one_at_a_time)
            if is_on_forge and row.state == RowState.QUEUED:
                self._explain_wait(context, row, pause)

    def close_leftovers(self, context: Context, rig: Rig, held: set[str]) -> None:
        """Start closing the pull requests of rows that are over. The workers retry and report a failure."""
        for row in context.store.rows.left_on_forge(rig.name):
            if key(row) not in held:
                held.add(key(row))
                close = partial(self._close, rig=rig, number=row.id)
                self.workers.start([key(row)], close, Task(f"closing {key(row)}", rig), self.one_at_a_time)

    def _close(self, context: Context, rig: Rig, number: int) -> None:
        row = find(context.store, number)
        if row.finished and row.pull.ours_to_close:
            closing.close(PullRequestTracker(context, rig, row, self.memories[rig.rules.via]))

    def _schedule(self, context: Context, rig: Rig, rows: Sequence[Row], now: float) -> dict[int, float]:
        """Update and return the time at which each row is next polled."""
        earlier = self.due.get(rig.name, {})
        due: dict[int, float] = {}
        for row in rows:
            planned = earlier.get(row.id, row.pull.changed_at + pull_requests.SOONEST)
            due[row.id] = min(planned, now + pull_requests.next_look(row, now))
        self.due[rig.name] = due
        for row in self._named_by_webhooks(context, rig, rows):
            due[row.id] = 0
        return due

    def _explain_wait(self, context: Context, row: Row, pause: str) -> None:
        reasons = [pull_requests.reason(row)]
        if not row.pull.unknown:
            reasons.append(pause)
        reason = "; ".join(filter(None, reasons))
        if reason != row.reason:
            context.store.rows.explain(row, reason)

    def _named_by_webhooks(self, context: Context, rig: Rig, rows: Sequence[Row]) -> list[Row]:
        """List the rows that new webhooks are about. A webhook only says where to look, and is not believed."""
        events = context.store.events
        cursor = self._event_cursors.get(rig.name)
        self._event_cursors[rig.name] = events.newest_id() if rows else 0
        if not cursor or not rows:
            return []
        named: set[int] = set()
        for event in events.since(cursor, 1000, types=["github.*"]):
            if event.rig in (rig.name, None):
                if not event.data.get("numbers"):
                    return list(rows)
                named.update(event.data["numbers"])
        return [row for row in rows if row.pull.number in named]

    def _poll(self, context: Context, rig: Rig, number: int) -> None:
        row = find(context.store, number)
        if row.finished:
            return
        tracker = PullRequestTracker(context, rig, row, self.memories[rig.rules.via])
        try:
            if look(tracker):
                tracker.update_pull(offered=None)
        except Interrupted:
            raise
        except RigError as error:
            tracker.update_pull(unknown=str(error))
