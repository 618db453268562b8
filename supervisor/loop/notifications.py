"""The sweep's part in notifications: see what is new and what is due, and leave the rest to workers."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.cluster.peers import Peers
from supervisor.context import Context
from supervisor.loop.tap_polling import TapPolling
from supervisor.model.names import SUPERVISOR
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import Seat
from supervisor.ops import summary
from supervisor.rules import notifications as rules
from supervisor.seats.failures import Task
from supervisor.session import Session
from supervisor.work import notifications
from supervisor.workers import Workers


class Notifier:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.tap_polling = TapPolling(workers)
        self._queued_stamps: dict[str, set[object]] = {}  # By rig. It only saves asking the store, which decides.

    def sweep(
        self,
        context: Context,
        peers: Peers,
        rigs: Mapping[str, Rig],
        teams: Mapping[str, Sequence[Seat]],
        busy: set[str],
    ) -> None:
        """Queue the notifications that are new, send those whose time has come, and look for taps on their buttons."""
        self.tap_polling.sweep(context, peers, rigs, busy)
        now = time.time()
        for rig in rigs.values():
            if rig.rules.notify.to and rig.state != RigState.DOWN and context.leads(rig):
                self._look_for_news(context, rig, teams[rig.name], busy, now)

        ready = [queued for queued in context.store.notifications.waiting() if (queued.next_at or 0) <= now]
        for name, destination in {(queued.rig, queued.destination) for queued in ready}:
            key = f"notifications of {name} to {destination}"
            if name in rigs and key not in busy and peers.sends_notifications(context, rigs[name]):
                job = partial(notifications.deliver, rig=rigs[name], destination=destination)
                self.workers.start([key], job, Task(f"notifying {destination}", rigs[name]))

    def _look_for_news(self, context: Context, rig: Rig, team: Sequence[Seat], busy: set[str], now: float) -> None:
        key = f"news of {rig.name}"
        if key in busy:
            return
        hour = now // 3600  # So that a quota that is still high after its reset is looked at again.
        by_stamp: dict[object, Notification] = {}
        for notification in rules.due(rig, context.store.asks.open(rig.name), team, now):
            by_stamp[notification.cause, hour, rig.rules.notify, rig.created_at] = notification
        known_stamps = self._queued_stamps.get(rig.name, set())
        news = [notification for stamp, notification in by_stamp.items() if stamp not in known_stamps]
        if news:
            job = partial(self._queue, rig=rig, news=news, stamps=set(by_stamp))
            self.workers.start([key], job, Task("wording a notification", rig))

    def _queue(self, context: Context, rig: Rig, news: Sequence[Notification], stamps: set[object]) -> None:
        """Store notifications to be sent. One that has no text gets the rig's summary."""
        session = Session(context, None, actor=SUPERVISOR)
        worded = []
        for notification in news:
            text = notification.text or summary.summary(session, rig.name, brief=True)[0]["text"]
            worded.append(notification._replace(text=text))
        with context.store.transaction():
            for notification in worded:
                notifications.queue(context, rig, notification)
        self._queued_stamps[rig.name] = stamps
