"""Moving a seat between conversations, and keeping track of them.

A move is stored as `focus.next`. The seat's messages then wait until the sweep has launched it again, there.
"""

import time
from collections.abc import Iterable, Sequence

from supervisor import runtimes
from supervisor.inbox import news
from supervisor.model.messages import Message
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Conversation, Focus, Launch, LaunchCause, Seat
from supervisor.model.steps import Choice
from supervisor.rules import focus, steps
from supervisor.store.store import Store


def can_resume(seat: Seat) -> bool:
    return runtimes.of(seat).resumes and not seat.spec.forgets


def take_row(store: Store, name: str, row: Row, choice: Choice, *, anew: bool, in_turn: bool) -> bool:
    """Choose the conversation for a row that a seat is given. Return whether its brief must wait for a change.

    It is called in the transaction that gives the seat the row.
    """
    seat = store.seats.get(name)
    assert seat
    resumes = can_resume(steps.running(seat, choice))
    target = focus.for_row(seat, row, store.assignments.of(row.id), choice, resumes=resumes, anew=anew)
    if in_turn and seat.focus.row is None and choice == seat.choice:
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
    """Make the seat's conversation that of a row made from its work. A lead's stays the lead's own."""
    seat = store.seats.get(name)
    if seat:
        if seat.role != "lead":
            seat = store.seats.update(seat, focus=seat.focus._replace(row=row.id))
        _record_here(store, seat)


def _record_here(store: Store, seat: Seat) -> None:
    launch = store.launches.get(seat.launch)
    record(store, seat, launch.log if launch else None)


def record(store: Store, seat: Seat, log: str | None) -> None:
    """Note, on the seat's assignment, which conversation the current turn is in."""
    assignment = store.assignments.owned_by(seat.name)
    if (
        assignment
        and not (seat.fresh or seat.focus.next)
        and (assignment.conversation, assignment.log) != (seat.conversation, log)
    ):
        store.assignments.update(assignment, conversation=seat.conversation, log=log)


def mark_used(store: Store, name: str, *, by_human: bool) -> None:
    """Note that something was said in the seat's conversation.

    If the user goes on talking in the conversation of a past row, it becomes the seat's own.
    """
    seat = store.seats.get(name)
    if not seat:
        return
    new_focus = seat.focus._replace(blank=False)
    if focus.becomes_own(seat, by_human=by_human):
        new_focus = new_focus._replace(row=None)
    if new_focus != seat.focus:
        store.seats.update(seat, focus=new_focus)


def leave_row(store: Store, seat: Seat, pending: Sequence[Message], *, attended: bool) -> Seat:
    """Have a resting seat that owns no row leave its last row's conversation, if that is due."""
    target = focus.after_row(seat, pending, time.time() - seat.rested_at, attended=attended)
    return _head_for(store, seat, target) if target else seat


def get_ready(store: Store, seat: Seat, pending: Sequence[Message], owned_rows: Iterable[Row]) -> Seat:
    """Have a resting reviewer begin a new conversation before the row comes that will need it."""
    if not focus.may_get_ready(seat, pending, owned_rows):
        return seat
    last = store.rows.get(seat.focus.row)
    return _head_for(store, seat, Conversation()) if last and last.finished else seat


def _head_for(store: Store, seat: Seat, target: Conversation) -> Seat:
    with store.transaction():
        current = store.seats.get(seat.name)
        if not current or (current.focus, current.checkout) != (seat.focus, seat.checkout):
            return seat
        return store.seats.update(current, focus=current.focus._replace(next=target))


def next_choice(store: Store, seat: Seat) -> Choice:
    """Return what the seat's next launch is to run."""
    if seat.focus.next and not (seat.fresh and seat.focus.next.row is None):
        return seat.focus.next.choice
    if seat.fresh and not store.rows.owned_by(seat.name):
        return Choice()
    return seat.choice


def launched(store: Store, rig: Rig, before: Seat, launch: Launch, *, relayed: bool) -> Focus:
    """Put aside the conversation that a launch leaves, and return the seat's new focus.

    It is called in the launch's transaction.
    """
    old = before.focus
    is_blank = not (launch.resumed or relayed)
    if not launch.resumed or old.next:
        news.forget_worktree(store, before.name)
    if not old.next and not before.fresh:  # It stays on the same work.
        return old._replace(blank=is_blank or (old.blank and not relayed))

    own = _put_aside(store, before)
    if old.next and not before.fresh:
        if old.next.row:
            return Focus(old.next.row, is_blank, own)
        if launch.resumed:
            news.about_worktree(store, rig, before._replace(focus=Focus()), "away")
        return Focus(old.next.row, is_blank)
    row = store.rows.owned_by(before.name)
    if row:
        return Focus(row.id, is_blank, own)
    if launch.cause == LaunchCause.STUCK and own:  # It was the row's conversation that got stuck.
        return Focus(old.row, is_blank, own)
    return Focus(blank=is_blank)


def _put_aside(store: Store, seat: Seat) -> Conversation | None:
    """Note how the conversation that a seat leaves stands. Return the seat's own, for it to come back to."""
    cost = seat.usage.cost
    for assignment in store.assignments.in_conversation(seat.name, seat.conversation):
        store.assignments.update(assignment, note=seat.note, cost=cost)
    is_leaving_own = seat.focus.next and seat.focus.row is None and not seat.focus.blank
    if is_leaving_own and seat.conversation and can_resume(seat):
        return Conversation(seat.conversation, None, seat.note, cost, seat.choice)
    return seat.focus.own
