"""Keeping what seats do by themselves within bounds. Each loop ends in one ask."""

from collections.abc import Sequence

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.rows import PRIORITIES, Priority, Row
from supervisor.model.seats import Seat
from supervisor.rules import bounds
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import holding


def user_acted_at(store: Store, rig: str, seats: Sequence[Seat]) -> float:
    """By a command, or by speaking to one of these seats."""
    return max([store.events.last_of_user(rig), *(seat.human_at for seat in seats)])


def depth_of_reply(store: Store, sender: Seat) -> int:
    cause = next(iter(store.messages.lately_typed(sender.name)), None)
    return cause.depth + 1 if cause and (cause.typed_at or 0) > sender.human_at else 1


def limit_messages(store: Store, sender: Seat, seat: Seat) -> None:
    if depth_of_reply(store, sender) > bounds.REPLIES:
        what = f"is one of seats that have answered each other {bounds.REPLIES} times in a row"
        raise _stopped(store, sender, "messages", what, f"rig inbox --seat {seat.name}")
    since = user_acted_at(store, seat.rig, [sender, seat])
    for name in (sender.name, seat.name):
        latest = store.assignments.latest(name)
        if latest:
            since = max(since, latest.ended_at or latest.started_at)
    if store.messages.count_between(sender.name, seat.name, since) >= bounds.MESSAGES:
        what = f"has sent {seat.name} {bounds.MESSAGES} messages with no row moving"
        raise _stopped(store, sender, "messages", what, f"rig inbox --seat {seat.name}")


def limit_priority_raises(store: Store, seat: Seat, row: Row, priority: str) -> None:
    if not is_raised(row.priority, priority):
        return
    since = user_acted_at(store, row.rig, [seat])
    edits = store.events.lately(store.events.cursor_at(since), bounds.MOST_FILED, type="row.edited", actor=seat.name)
    most = bounds.allowance(seat).raised
    if sum(bool(event.data.get("raised")) for event in edits) >= most:
        raise _stopped(store, seat, "priority", f"has raised the priority of rows {most} times", "rig queue list")


def is_raised(old: Priority, new: str) -> bool:
    """Say whether a priority that a caller has given is higher than the old one."""
    return new in PRIORITIES and Priority(new).rank > old.rank


def limit_schedules(store: Store, seat: Seat) -> None:
    since = user_acted_at(store, seat.rig, [seat])
    if store.events.count_since(since, bounds.SCHEDULES, type="schedule.added", actor=seat.name) >= bounds.SCHEDULES:
        raise _stopped(store, seat, "schedules", f"has made {bounds.SCHEDULES} schedules", "rig schedule list")


def _stopped(store: Store, seat: Seat, subject: str, what: str, where: str) -> RigError:
    """Ask the user, once for the whole rig. Outside any transaction, which the error would undo."""
    with store.transaction():
        if not any((ask.kind, ask.subject) == (AskKind.LOOP, subject) for ask in store.asks.open(seat.rig)):
            text = (
                f"{seat.name} {what}, and was stopped. Your answer goes to it, and lets all seats go on. See: {where}"
            )
            asks.raise_ask(store, Ask(seat.rig, AskKind.LOOP, text, seat=seat.name, subject=subject))
    return RigError(
        f"That was not done: your seat {what}, and the user has been asked. Do not try again. Go on without."
    )


def hold_surplus(store: Store, seat: Seat, rows: Sequence[Row]) -> list[Row]:
    """Put on hold those of a seat's new rows that are past its allowance. They are its latest in the store."""
    if not rows:
        return []
    filed = store.rows.filed_since(rows[0].rig, seat.name, user_acted_at(store, rows[0].rig, [seat]))
    if len(filed) > bounds.MOST_FILED:
        raise RigError(f"A seat may file at most {bounds.MOST_FILED:,} rows. Leave the rest to the user: rig ask")
    most = bounds.allowance(seat)
    count = len(filed) - len(rows)
    raised = sum(map(_is_urgent, filed)) - sum(_is_urgent(row.priority) for row in rows)
    kept = []
    for row in rows:
        count += 1
        raised += _is_urgent(row.priority)
        is_surplus = count > most.rows or (raised > most.raised and _is_urgent(row.priority))
        kept.append(holding.place(store, row, bounds.flood_hold(seat)) if is_surplus and not row.finished else row)
    return kept


def _is_urgent(priority: str) -> bool:
    return priority != Priority.ROUTINE


def ask_if_blocked_too_often(store: Store, seat: Seat, row: Row) -> Ask | None:
    """The ask that a row waits for in place of a time or another row, once it has been parked too often."""
    since = max(store.asks.last_answered_by_user(row.id), seat.human_at)
    parkings = [past for past in store.assignments.of(row.id) if past.outcome == Move.BLOCK and past.started_at > since]
    if len(parkings) < bounds.PARKINGS:
        return None
    text = (
        f"Row {row.id} ({row.summary}) has been parked {len(parkings)} times, and {seat.local_name} wants to park it "
        f"again. Answer with guidance for it, or: rig queue cancel {row.id}"
    )
    return Ask(row.rig, AskKind.PARKED, text, row_id=row.id)
