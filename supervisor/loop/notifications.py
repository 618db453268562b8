"""The sweep's part in notifications: see what is new and what is due, and leave the rest to workers."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.context import Context
from supervisor.model.names import SUPERVISOR
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import Seat
from supervisor.ops import summary
from supervisor.rules import notifications as rules
from supervisor.rules.hosts import Cluster
from supervisor.seats.failures import Task
from supervisor.session import Session
from supervisor.work import notifications
from supervisor.workers import Workers


class Notifying:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.queued: dict[str, set[object]] = {}  # By rig. It only saves asking the store, which has the last word.

    def sweep(
        self,
        context: Context,
        rigs: Mapping[str, Rig],
        teams: Mapping[str, Sequence[Seat]],
        cluster: Cluster,
        held: set[str],
    ) -> None:
        now = time.time()
        for rig in rigs.values():
            key = f"news of {rig.name}"
            if rig.rules.notify.to and rig.state != RigState.DOWN and key not in held and context.leads(rig):
                due = rules.due(rig, context.store.asks.open(rig.name), teams[rig.name], now)
                # With the hour, so that a quota that is still high after its reset is looked at again.
                marked = {(one.cause, now // 3600, rig.rules.notify, rig.created_at): one for one in due}
                news = [one for mark, one in marked.items() if mark not in self.queued.get(rig.name, ())]
                if news:
                    self.workers.start(
                        [key],
                        partial(self.queue, rig=rig, news=news, marks=set(marked)),
                        Task("wording a notification", rig),
                    )
        ripe = {
            (one.rig, one.destination) for one in context.store.notifications.waiting() if (one.next_at or 0) <= now
        }
        for name, word in ripe:
            # The host of `rig up` is the one that is sure to have the address.
            ours = name in rigs and (
                rigs[name].origin == context.host if cluster.alive(rigs[name].origin) else context.leads(rigs[name])
            )
            key = f"notifications of {name} to {word}"
            if key not in held and ours:
                self.workers.start(
                    [key],
                    partial(notifications.deliver, rig=rigs[name], word=word),
                    Task(f"notifying {word}", rigs[name]),
                )

    def queue(self, context: Context, rig: Rig, news: Sequence[Notification], marks: set[object]) -> None:
        session = Session(context, None, actor=SUPERVISOR)
        news = [one._replace(text=one.text or summary.summary(session, rig.name)[0]["text"]) for one in news]
        with context.store.transaction():
            for one in news:
                notifications.queue(context, rig, one)
        self.queued[rig.name] = marks
