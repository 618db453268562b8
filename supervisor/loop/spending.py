"""The part of a sweep that holds teams and rows to their budgets."""

import time
from collections.abc import Sequence

from supervisor.loop.workers import Workers
from supervisor.model import budget
from supervisor.model.records import Ask, Rig
from supervisor.seats.site import Site
from supervisor.work import budgets

RECOUNT = 10  # Events between two counts of the turns that have landed nothing.


class Spending:
    def __init__(self, workers: Workers) -> None:
        self.guard = workers.guard
        self.halts: dict[str, Ask] = {}  # By rig, for those that may spend no more.
        self.counted: object = None  # The usage, the event and the day of the last count.
        self.turns_counted = -1

    def count(self, site: Site, rigs: Sequence[Rig]) -> None:
        store = site.store
        mark = (store.usage.newest_id(), store.events.newest_id(), budget.start_of_day(time.time()))
        if mark == self.counted:
            return
        turns = mark[1] // RECOUNT
        halts = {}
        for rig in rigs:
            is_due = any(rig.rules.per_day) or rig.name in self.halts or turns != self.turns_counted
            if is_due and (ask := budgets.halt(store, rig)):
                halts[rig.name] = ask
        self.halts, self.counted, self.turns_counted = halts, mark, turns
        for rig in filter(site.leads, rigs):
            with self.guard(site, "enforcing the rows' budgets", rig):
                budgets.park_overspent(store, rig)
                budgets.stop_overspent_requests(store, rig)
