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
        self._counted_stamp: object = None  # The newest usage, the newest event and the day at the last count.
        self._turns_counted_to = 0  # The newest event when the turns were last counted.
        self._turns_counted_at = -math.inf

    def count(self, context: Context, rigs: Sequence[Rig]) -> None:
        """Find the rigs that must halt, and stop the rows that are over budget, if anything has happened."""
        store = context.store
        newest_usage = store.usage.newest_id()
        newest_event = store.events.newest_id()
        stamp = (newest_usage, newest_event, budget.start_of_day(time.time()))
        counts_turns = self._is_time_to_count_turns(newest_event)
        if stamp == self._counted_stamp and not counts_turns:
            return

        halts = {}
        for rig in rigs:
            if counts_turns or any(rig.rules.per_day) or rig.name in self.halts:
                ask = budgets.pausing_ask(store, rig)
                if ask:
                    halts[rig.name] = ask
        self.halts = halts
        self._counted_stamp = stamp
        if counts_turns:
            self._turns_counted_to = newest_event
            self._turns_counted_at = time.monotonic()

        for rig in rigs:
            if context.leads(rig):
                with self.errors(context, "enforcing the rows' budgets", rig):
                    budgets.block_overspent(store, rig)
                    budgets.stop_overspent_requests(store, rig)

    def _is_time_to_count_turns(self, newest_event: int) -> bool:
        new_events = abs(newest_event - self._turns_counted_to)
        is_overdue = new_events > 0 and time.monotonic() - self._turns_counted_at > RECOUNT_SECONDS
        return is_overdue or new_events >= RECOUNT_EVENTS
