"""The part of a sweep that holds teams and rows to their budgets."""

import math
import time
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig
from supervisor.rules import budget
from supervisor.work import budgets
from supervisor.workers import Workers

# Turns that have landed nothing are counted again after so many events, or so many seconds after any.
RECOUNT_EVENTS = 10
RECOUNT_SECONDS = 3


class BudgetLimits:
    def __init__(self, workers: Workers) -> None:
        self.errors = workers.errors
        self.halts: dict[str, Ask] = {}  # By rig, for those that may spend no more.
        self.counted: object = None  # The usage, the event and the day of the last count.
        self.turns_counted_to = 0  # The newest event when the turns were last counted,
        self.turns_counted_at = -math.inf  # and when that was.

    def count(self, context: Context, rigs: Sequence[Rig]) -> None:
        store = context.store
        mark = (store.usage.newest_id(), store.events.newest_id(), budget.start_of_day(time.time()))
        unseen = abs(mark[1] - self.turns_counted_to)
        is_overdue = unseen > 0 and time.monotonic() - self.turns_counted_at > RECOUNT_SECONDS
        counts_turns = is_overdue or unseen >= RECOUNT_EVENTS
        if mark == self.counted and not counts_turns:
            return
        halts = {}
        for rig in rigs:
            is_due = counts_turns or any(rig.rules.per_day) or rig.name in self.halts
            if is_due and (ask := budgets.pausing_ask(store, rig)):
                halts[rig.name] = ask
        self.halts = halts
        self.counted = mark
        if counts_turns:
            self.turns_counted_to = mark[1]
            self.turns_counted_at = time.monotonic()
        for rig in filter(context.leads, rigs):
            with self.errors(context, "enforcing the rows' budgets", rig):
                budgets.block_overspent(store, rig)
                budgets.stop_overspent_requests(store, rig)
