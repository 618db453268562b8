"""Limiting what seats do by themselves. Each kind of loop ends in one ask."""

from collections.abc import Sequence

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.rows import PRIORITIES, Priority, Row
from supervisor.model.seats import Seat
from supervisor.rules import seat_limits
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import holding


def user_acted_at(store: Store, rig: str, seats: Sequence[Seat]) -> float:
    """Return when the user last ran a command, or spoke to one of these seats."""
    return max([store.events.last_of_user(rig), *(seat.human_at for seat in seats)])


def depth_of_reply(store: Store, sender: Seat) -> int:
    """Count the messages in the chain of replies that the sender's next one would end."""
    typed = store.messages.lately_typed(sender.name)
    if typed and (typed[0].typed_at or 0) > sender.human_at:
        return typed[0].depth + 1
    return 1


def limit_messages(store: Store, sender: Seat, seat: Seat) -> None:
    """Refuse a message between seats that have talked for too long with no row moving."""
    if depth_of_reply(store, sender) > seat_limits.REPLIES:
        what = f"is one of seats that have answered each other {seat_limits.REPLIES} times in a row"
        raise _stopped(store, sender, "messages", what, f"rig inbox --seat {seat.name}")
    since = user_acted_at(store, seat.rig, [sender, seat])
    for name in (sender.name, seat.name):
        latest = store.assignments.latest(name)
        if latest:
            since = max(since, latest.ended_at or latest.started_at)
    if store.messages.count_between(sender.name, seat.name, since) >= seat_limits.MESSAGES:
        what = f"has sent {seat.name} {seat_limits.MESSAGES} messages with no row moving"
        raise _stopped(store, sender, "messages", what, f"rig inbox --seat {seat.name}")


def limit_priority_raises(store: Store, seat: Seat, row: Row, priority: str) -> None:
    """Refuse to raise a priority for a seat that has done so too often."""
    if not is_raised(row.priority, priority):
        return
    since = user_acted_at(store, row.rig, [seat])
    edits = store.events.lately(
        store.events.cursor_at(since), seat_limits.MOST_FILED, type="row.edited", actor=seat.name
    )
    most = seat_limits.allowance(seat).raised
    if sum(bool(event.data.get("raised")) for event in edits) >= most:
        raise _stopped(store, seat, "priority", f"has raised the priority of rows {most} times", "rig queue list")


def is_raised(old: Priority, new: str) -> bool:
    """Say whether a priority that a caller has given is higher than the old one."""
    return new in PRIORITIES and Priority(new).rank > old.rank


def limit_schedules(store: Store, seat: Seat) -> None:
    """Refuse a schedule from a seat that has made too many."""
    since = user_acted_at(store, seat.rig, [seat])
    if (
        store.events.count_since(since, seat_limits.SCHEDULES, type="schedule.added", actor=seat.name)
        >= seat_limits.SCHEDULES
    ):
        raise _stopped(store, seat, "schedules", f"has made {seat_limits.SCHEDULES} schedules", "rig schedule list")


def _stopped(store: Store, seat: Seat, subject: str, what: str, where: str) -> RigError:
    """Ask the user, once for the rig, and return the seat's error.

    Call it outside any transaction, which the error would undo.
    """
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
    if len(filed) > seat_limits.MOST_FILED:
        raise RigError(f"A seat may file at most {seat_limits.MOST_FILED:,} rows. Leave the rest to the user: rig ask")
    allowance = seat_limits.allowance(seat)
    count = len(filed) - len(rows)
    raised = sum(map(_is_urgent, filed)) - sum(_is_urgent(row.priority) for row in rows)
    updated = []
    for row in rows:
        count += 1
        raised += _is_urgent(row.priority)
        is_surplus = count > allowance.rows or (raised > allowance.raised and _is_urgent(row.priority))
        if is_surplus and not row.finished:
            row = holding.place(store, row, seat_limits.flood_hold(seat))
        updated.append(row)
    return updated


def _is_urgent(priority: str) -> bool:
    return priority != Priority.ROUTINE


def ask_if_blocked_too_often(store: Store, seat: Seat, row: Row) -> Ask | None:
    """Return an ask for a row that has been blocked too often. It then waits for that, not for a time or a row."""
    since = max(store.asks.last_answered_by_user(row.id), seat.human_at)
    blocks = [past for past in store.assignments.of(row.id) if past.outcome == Move.BLOCK and past.started_at > since]
    if len(blocks) < seat_limits.BLOCKS:
        return None
    text = (
        f"Row {row.id} ({row.summary}) has been blocked {len(blocks)} times, and {seat.local_name} wants to block it "
        f"again. Answer with guidance for it, or: rig queue cancel {row.id}"
    )
    return Ask(row.rig, AskKind.PARKED, text, row_id=row.id)
