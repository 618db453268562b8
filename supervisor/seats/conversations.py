"""Moving a seat between conversations, and keeping track of them.

A move is stored as `focus.next`. The seat's mail then waits until the sweep has launched it again, there.
"""

import time
from collections.abc import Sequence

from supervisor import runtimes
from supervisor.inbox import news
from supervisor.model.messages import Message
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Conversation, Focus, Launch, LaunchCause, Seat
from supervisor.rules import focus
from supervisor.store.store import Store


def can_resume(seat: Seat) -> bool:
    return runtimes.of(seat).resumes and not seat.spec.forgets


def take_row(store: Store, name: str, row: Row, *, anew: bool, in_turn: bool) -> bool:
    """In the transaction that gives a seat a row. Returns whether the brief must wait for another conversation."""
    seat = store.seats.get(name)
    assert seat
    target = focus.for_row(seat, row, store.assignments.of(row.id), resumes=can_resume(seat), anew=anew)
    if in_turn and seat.focus.row is None:
        target = None  # It was asked to claim the row here, and what was said about it is here too.
    if target:
        store.seats.update(seat, focus=seat.focus._replace(next=target))
        return True
    is_own = seat.focus.row is None and not seat.focus.blank
    seat = store.seats.update(seat, focus=seat.focus._replace(row=None if is_own else row.id, next=None))
    if in_turn:
        _record_here(store, seat)
    return False


def became_row(store: Store, name: str, row: Row) -> None:
    """Work that began without a row keeps its conversation. A lead's stays its own as well."""
    seat = store.seats.get(name)
    if seat:
        if seat.role != "lead":
            seat = store.seats.update(seat, focus=seat.focus._replace(row=row.id))
        _record_here(store, seat)


def _record_here(store: Store, seat: Seat) -> None:
    launch = store.launches.get(seat.launch)
    record(store, seat, launch.log if launch else None)


def record(store: Store, seat: Seat, log: str | None) -> None:
    """In a turn: note on the seat's assignment where the work is being done."""
    held = store.assignments.owned_by(seat.name)
    if held and not (seat.fresh or seat.focus.next) and (held.conversation, held.log) != (seat.conversation, log):
        store.assignments.update(held, conversation=seat.conversation, log=log)


def mark_used(store: Store, name: str, *, by_human: bool) -> None:
    """Something was said. If the user goes on talking in the conversation of a past row, it becomes the seat's own."""
    seat = store.seats.get(name)
    if not seat:
        return
    now = seat.focus._replace(blank=False)
    if focus.becomes_own(seat, by_human=by_human):
        now = now._replace(row=None)
    if now != seat.focus:
        store.seats.update(seat, focus=now)


def leave_row(store: Store, seat: Seat, mail: Sequence[Message], *, attended: bool) -> Seat:
    """For a seat that rests and holds no row: have it leave its last row's conversation, if that is due."""
    target = focus.after_row(seat, mail, time.time() - seat.rested_at, attended=attended)
    if not target:
        return seat
    with store.transaction():
        now = store.seats.get(seat.name)
        if not now or (now.focus, now.checkout) != (seat.focus, seat.checkout):
            return seat
        return store.seats.update(now, focus=now.focus._replace(next=target))


def launched(store: Store, rig: Rig, before: Seat, launch: Launch, *, relayed: bool) -> Focus:
    """In the transaction of a launch: put aside the conversation that it leaves, and return the seat's new focus."""
    old = before.focus
    held = store.rows.owned_by(before.name)
    blank = not (launch.resumed or relayed)
    if not launch.resumed or old.next:
        news.forget_worktree(store, before.name)
    if not old.next and not before.fresh:
        return old._replace(blank=blank or (old.blank and not relayed))
    own = old.own
    cost = before.usage.cost
    for past in store.assignments.in_conversation(before.name, before.conversation):
        store.assignments.update(past, note=before.note, cost=cost)
    if old.next and old.row is None and not old.blank and before.conversation and can_resume(before):
        own = Conversation(before.conversation, None, before.note, cost)
    if old.next and not before.fresh:
        if launch.resumed and not old.next.row:
            news.about_worktree(store, rig, before._replace(focus=Focus()), "away")
        return Focus(old.next.row, blank, own if old.next.row else None)
    if held:
        return Focus(held.id, blank, own)
    if launch.cause == LaunchCause.STUCK and own:  # It was the row's conversation that got stuck.
        return Focus(old.row, blank, own)
    return Focus(blank=blank)
