"""Stopping work that has used up its budget. The user's answer grants the same budget again."""

import time
from collections.abc import Sequence

from supervisor import runtimes
from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rows import RowState
from supervisor.model.seats import Launch, Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import iso
from supervisor.rules import budget
from supervisor.rules.seat_limits import fruitless_turns
from supervisor.seats import guard_policy, hooks
from supervisor.store.store import Store
from supervisor.work import attempts
from supervisor.work.limits import user_acted_at
from supervisor.work.transitions import block_on_ask

REASONS = {
    AskKind.DAY_BUDGET: "the day's budget is used up",
    AskKind.FRUITLESS: "the team has spent many turns and landed nothing",
}
REPORTING_DELAY = 60  # A CLI may write down what a turn cost after it has ended.


def pausing_ask(store: Store, rig: Rig) -> Ask | None:
    """Return the ask that stands while the team may spend no more, if it may not."""
    ask = _day_budget_ask(store, rig) if any(rig.rules.per_day) else None
    if ask:
        return ask
    seats = [seat for seat in store.seats.all(rig.name) if seat.is_agent]
    if all(_is_under_daily_budget(rig, seat) for seat in seats):
        return None
    return _no_progress_ask(store, rig, seats)


def _is_under_daily_budget(rig: Rig, seat: Seat) -> bool:
    """Say whether the day's budget limits the seat. One in dollars cannot limit a CLI that reports only tokens."""
    return any(getattr(rig.rules.per_day, unit) for unit in runtimes.of(seat).reports)


def pause_reason(ask: Ask) -> str:
    return f"{REASONS[ask.kind]}. See: rig asks"


def _no_progress_ask(store: Store, rig: Rig, seats: Sequence[Seat]) -> Ask | None:
    """Return an ask if the team has taken many turns and finished nothing.

    Once it is asked, only the answer or a landing ends it, so that the user does not lift it unawares.
    """
    if rig.kind != RigKind.TEAM:
        return None
    for ask in store.asks.standing(rig.name):
        is_open = ask.kind == AskKind.FRUITLESS and ask.state == AskState.OPEN
        if is_open and store.rows.last_done_at(rig.name) < ask.created_at:
            return ask
    most = fruitless_turns(len(seats))
    since = max(user_acted_at(store, rig.name, seats), store.rows.last_done_at(rig.name))
    if _turns_since(store, rig, since, most) < most:
        return None
    since = max(since, _last_approved_at(store, rig))
    if _turns_since(store, rig, since, most) < most:
        return None
    text = (
        f"{rig.name} has taken {most} turns since {iso(since)} and finished no row, so its work is paused. "
        "Answer `continue` to allow as many again. See: rig summary"
    )
    return Ask(rig.name, AskKind.FRUITLESS, text, cause=f"{AskKind.FRUITLESS}:{rig.name}:{since}")


def _turns_since(store: Store, rig: Rig, since: float, most: int) -> int:
    unasked = store.events.count_since(since, most, rig=rig.name, type=hooks.WOKE_ITSELF)
    return store.messages.turns_since(rig.name, since, most) + unasked


def _last_approved_at(store: Store, rig: Rig) -> float:
    """Return when a row last passed its reviews. That is progress, though it may wait long to land."""
    times = [0.0]
    for row in store.rows.open(rig.name):
        if row.current_stage.kind == StageKind.LAND:
            times += [past.ended_at or 0 for past in store.assignments.of(row.id)]
    return max(times)


def _day_budget_ask(store: Store, rig: Rig) -> Ask | None:
    allowed = rig.rules.per_day
    since = max(budget.start_of_day(time.time()), store.asks.last_answered(rig.name, AskKind.DAY_BUDGET))
    if not budget.used_up(allowed, store.usage.spent(rig.name, since)):
        return None
    text = (
        f"{rig.name} has used up its budget for the day, {budget.words(allowed)}, and its work is paused until "
        "midnight. Answer `continue` to allow the same again. See: rig usage --since today"
    )
    return Ask(rig.name, AskKind.DAY_BUDGET, text, cause=f"{AskKind.DAY_BUDGET}:{rig.name}:{since}")


def block_overspent(store: Store, rig: Rig) -> None:
    """Block the rows that have used up their budgets, and interrupt their seats. Landing is free, and goes on."""
    for row in store.rows.claiming_scope(rig.name):
        if row.state not in (RowState.QUEUED, RowState.ACTIVE) or row.current_stage.kind == StageKind.LAND:
            continue
        allowed = budget.of(row) or rig.rules.per_row
        if not any(allowed) or row.attempt_of:  # What an attempt spends is its row's.
            continue
        spent = store.usage.spent(rig.name, store.asks.last_answered(rig.name, AskKind.ROW_BUDGET, row.id), row.id)
        if budget.used_up(allowed, spent):
            text = (
                f"Row {row.id} ({row.summary}) has used {budget.words(spent, ' and ')}, and its budget is "
                f"{budget.words(allowed)}. Answer `continue` to allow the same again, or: rig queue cancel {row.id}"
            )
            with store.transaction():
                block_on_ask(store, row, Ask(rig.name, AskKind.ROW_BUDGET, text, row_id=row.id), SUPERVISOR)
                attempts.interrupt(store, row, "the row's budget was used up")
                seat = store.seats.get(row.owner)
                if seat:
                    messages.interrupt(store, seat)


def stop_overspent_requests(store: Store, rig: Rig) -> None:
    """Apply a row's budget to seats that are at work on a plain request, with no row."""
    if not any(rig.rules.per_row):
        return
    open_asks = {
        ask.seat: ask for ask in store.asks.open(rig.name) if ask.kind == AskKind.ROW_BUDGET and not ask.row_id
    }
    for seat in store.seats.all(rig.name):
        ask = open_asks.get(seat.name)
        owns_row = store.rows.owned_by(seat.name) is not None
        if ask and (owns_row or seat.human_at > ask.created_at):
            asks.close(store, ask, None)  # It has other work now, or the user has told it to go on.
        elif not owns_row:
            launch = store.launches.get(seat.launch)
            if launch:
                _stop_if_overspent(store, rig, seat, launch, is_asked=ask is not None)


def _stop_if_overspent(store: Store, rig: Rig, seat: Seat, launch: Launch, *, is_asked: bool) -> None:
    if not launch.turn_at and time.time() - seat.rested_at > REPORTING_DELAY:
        return
    last = store.assignments.latest(seat.name)
    since = max(store.asks.last_closed(seat.name, AskKind.ROW_BUDGET), (last.ended_at or 0) if last else 0)
    if guard_policy.read_only(seat, None):  # It builds nothing, so each of its turns is a matter by itself.
        since = max(since, launch.prompt_at)
    spent = store.usage.spent_without_row(seat, since)
    if not budget.used_up(rig.rules.per_row, spent):
        return
    with store.transaction():
        if launch.turn_at and not launch.interrupt and launch.interrupted_at < launch.turn_at:
            store.launches.update(launch, interrupt=True)
        if not is_asked:
            text = (
                f"{seat.name} has used {budget.words(spent, ' and ')} on work that is no row yet, and a row's "
                f"budget is {budget.words(rig.rules.per_row)}. Answer `continue` to allow the same again."
            )
            asks.raise_ask(store, Ask(rig.name, AskKind.ROW_BUDGET, text, seat=seat.name))
