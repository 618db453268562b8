"""When each pull request is looked at: less often the longer it is quiet, and at once after a webhook."""

import threading
import time
from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.github.client import Account
from supervisor.github.tracker import PullRequestTracker
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules import pull_requests
from supervisor.rules.transitions import Move
from supervisor.seats.failures import Task
from supervisor.work.transitions import find, move
from supervisor.workers import Workers


def key(row: Row) -> str:
    return f"the pull request of row {row.id}"


class PullRequestPolling:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.account = Account()
        self.one_at_a_time = threading.Lock()  # As GitHub asks.
        self.due: dict[str, dict[int, float]] = {}  # By rig and row.
        self.heard: dict[str, int] = {}

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], held: set[str]) -> None:
        following = [row for row in rows if row.pull.number and not row.finished]
        now = time.time()
        old = self.due.get(rig.name, {})
        due = self.due[rig.name] = {
            row.id: min(
                old.get(row.id, row.pull.changed_at + pull_requests.SOONEST), now + pull_requests.next_look(row, now)
            )
            for row in following
        }
        for row in self._woken(context, rig, following):
            due[row.id] = 0
        for row in following:
            if (
                pull_requests.on_github(row)
                and row.state == RowState.ACTIVE
                and key(row) not in held
                and not row.landing.sealed
            ):
                move(context.store, row, Move.RELEASE, SUPERVISOR)  # Its trip was cut short.
            if row.pull.outdated and not row.pull.unknown:
                due[row.id] = 0
            if due[row.id] <= now and key(row) not in held and not self.account.pause:
                due[row.id] = now + pull_requests.next_look(row, now)
                held.add(key(row))
                self.workers.start(
                    [key(row)],
                    partial(self.look, rig=rig, number=row.id),
                    Task(f"looking at {key(row)}", rig),
                    self.one_at_a_time,
                )
            if pull_requests.on_github(row) and row.state == RowState.QUEUED:
                reason = "; ".join(
                    filter(None, [pull_requests.reason(row), self.account.pause * (not row.pull.unknown)])
                )
                if reason != row.reason:
                    context.store.rows.explain(row, reason)

    def _woken(self, context: Context, rig: Rig, rows: Sequence[Row]) -> list[Row]:
        """An event only says where to look. Nothing in it is believed."""
        events = context.store.events
        cursor = self.heard.get(rig.name)
        self.heard[rig.name] = events.newest_id() if rows else 0
        heard = events.since(cursor, 1000, types=["github.*"]) if cursor and rows else []
        numbers = [event.data.get("numbers") for event in heard if event.rig in (rig.name, None)]
        return [row for row in rows if any(not some or row.pull.number in some for some in numbers)]

    def look(self, context: Context, rig: Rig, number: int) -> None:
        row = find(context.store, number)
        if row.finished:
            return
        shepherd = PullRequestTracker(context, rig, row, self.account)
        try:
            if shepherd.look():
                shepherd.note(offered=None)
        except Interrupted:
            raise
        except RigError as error:
            shepherd.note(unknown=str(error))
