"""Stopping work that has used up its budget. The human's answer grants the same again."""

import time

from supervisor.model import budget
from supervisor.model.records import SUPERVISOR, Ask, Rig, RowState
from supervisor.model.settings import StageKind
from supervisor.store.tables import Store
from supervisor.work.moves import park_on_ask

PER_ROW, PER_DAY = "row_budget", "day_budget"
OPTIONS = ("continue",)
HALTED = "the day's budget is used up. See: rig asks"


def for_the_day(store: Store, rig: Rig) -> Ask | None:
    """The ask that stands while the day's budget is used up."""
    if not any(allowed := rig.rules.per_day):
        return None
    since = max(budget.start_of_day(time.time()), store.asks.last_answered(rig.name, PER_DAY))
    if not budget.used_up(allowed, store.usage.spent(rig.name, since)):
        return None
    text = (
        f"{rig.name} has used up its budget for the day, {budget.words(allowed)}, and its work is paused until "
        "midnight. Answer `continue` to allow the same again. See: rig usage --since today"
    )
    return Ask(rig.name, PER_DAY, text, cause=f"{PER_DAY}:{rig.name}:{since}", options=OPTIONS)


def park_overspent(store: Store, rig: Rig) -> None:
    """Landing costs nothing, and goes on."""
    for row in store.rows.locked(rig.name):
        if row.state not in (RowState.QUEUED, RowState.ACTIVE) or row.step.kind == StageKind.LAND:
            continue
        if not any(allowed := budget.of(row) or rig.rules.per_row):
            continue
        spent = store.usage.spent(rig.name, store.asks.last_answered(rig.name, PER_ROW, row.id), row.id)
        if budget.used_up(allowed, spent):
            text = (
                f"Row {row.id} ({row.summary}) has used {budget.words(spent, ' and ')}, and its budget is "
                f"{budget.words(allowed)}. Answer `continue` to allow the same again, or: rig queue cancel {row.id}"
            )
            with store.transaction():
                park_on_ask(store, row, Ask(rig.name, PER_ROW, text, row_id=row.id, options=OPTIONS), SUPERVISOR)
                if (seat := store.seats.get(row.owner)) and (launch := store.launches.get(seat.launch)):
                    store.launches.update(launch, interrupt=True)
