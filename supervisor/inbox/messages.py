"""Messages as records: queueing them, and recording what becomes of them."""

import time
from typing import Any, Unpack

from supervisor.inbox import asks, news, template_errors
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.messages import Message, MessageChanges, MessageOptions, MessageState, Notice
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.store.store import Store


def post(store: Store, seat: Seat, text: str, sender: str = SUPERVISOR, **fields: Unpack[MessageOptions]) -> Message:
    """Queue a message for a seat."""
    with store.transaction():
        message = store.messages.add(Message(seat.rig, seat.name, sender, text, time.time(), **fields))
        store.log("message.queued", message, sender, message=message.id)
        template_errors.report_replaced(store, seat.rig)  # A command's process ends before any sweep could.
    return message


def notify(
    store: Store, rig: Rig, seat: Seat, notice: str, values: dict[str, Any], /, **fields: Unpack[MessageOptions]
) -> Message:
    """Queue one of rig's own messages, from its template in `templates/notices`."""
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    fields["notice"] = notice
    return post(store, seat, prompts.render(f"notices/{notice}", rig, seat, **values), **fields)


def call_off(store: Store, rig: Rig, seat: Seat, notice: str, row: Row) -> None:
    """Interrupt a seat's turn, and then tell it that it no longer has a row.

    A message typed during the turn would wait for the running command or reply, however long that takes.
    """
    notify(store, rig, seat, notice, {"row": row})
    interrupt(store, seat)


def interrupt(store: Store, seat: Seat) -> None:
    """Have the sweep interrupt a seat's turn, if the seat is running."""
    launch = store.launches.get(seat.launch)
    if launch:
        store.launches.update(launch, interrupt=True)


def post_reminder(
    store: Store, rig: Rig, seat: Seat, why: str, row: Row | None, **fields: Unpack[MessageOptions]
) -> Message:
    """Tell a seat to go on.

    The message names the work, because Esc can take the original prompt out of the conversation. In Gemini CLI, so can
    a provider's error.
    """
    values = {"why": why, "row": row, "request": _request_to_name(store, seat, row), "trouble": seat.reason}
    fields["row_id"] = row.id if row else None
    return notify(store, rig, seat, Notice.REMINDER, values, **fields)


def _request_to_name(store: Store, seat: Seat, row: Row | None) -> Message | None:
    """Return the seat's latest request. Beside a row, that must have come since the row did, and been cut short."""
    request = store.messages.last_request(seat.name)
    if not (request and row):
        return request
    assignment = store.assignments.current(row.id)
    if assignment and request.reason and (request.typed_at or 0) >= assignment.started_at:
        return request
    return None


def set_state(
    store: Store, message: Message, state: MessageState, reason: str = "", /, **changes: Unpack[MessageChanges]
) -> Message:
    """Write a message's state and reason, and log the change."""
    with store.transaction():
        changes.setdefault("pending", state in (MessageState.QUEUED, MessageState.TYPED))
        if state == MessageState.FAILED:
            changes["answered_at"] = time.time()
        if state == MessageState.DELIVERED:
            news.mark_read(store, message.seat, message.preface)
        details = {"reason": reason} if reason else {}
        store.log(f"message.{state}", message, message=message.id, **details)
        changes["state"] = state
        changes["reason"] = reason
        return store.messages.update(message, **changes)


def drop(store: Store, message: Message, why: str) -> None:
    """Give up on a message."""
    set_state(store, message, MessageState.FAILED, why)


def withdraw_reminders(store: Store, seat: str) -> None:
    """Drop a seat's reminders that have not been typed yet."""
    for message in store.messages.pending(seat):
        if message.notice == Notice.REMINDER and message.state == MessageState.QUEUED:
            drop(store, message, "it was overtaken")


def report_loss(store: Store, message: Message, what: str) -> None:
    """Raise an ask about a message that was lost, since nobody may be waiting on `rig send` to hear of it.

    The supervisor's own messages need none, as the recovery steps follow them up.
    """
    asked = any((ask.kind, ask.seat) == (AskKind.MESSAGE, message.seat) for ask in store.asks.open(message.rig))
    if message.sender != SUPERVISOR and message.notice != Notice.ROOM and not asked:
        text = f"Message {message.id} to {message.seat} {what}. Your answer goes to the seat. See: rig inbox"
        asks.raise_ask(store, Ask(message.rig, AskKind.MESSAGE, text, seat=message.seat))


def withdraw(store: Store, seat: str, why: str, row: int | None = None) -> None:
    """Drop all of a seat's pending messages, or only the untyped ones that are about one row."""
    for message in store.messages.pending(seat):
        if row is None or (message.row_id == row and message.state == MessageState.QUEUED):
            drop(store, message, why)


def brief_is_unread(store: Store, row: Row) -> bool:
    """Say whether a row's owner has yet to hear of it, and so need not be told that it has lost it."""
    return any(message.row_id == row.id and not message.pastes for message in store.messages.pending(row.owner))


def owner_at_work(store: Store, row: Row) -> Seat | None:
    """Return the seat that owns a row and has read its brief. That seat must be told if it loses the row."""
    seat = store.seats.get(row.owner)
    return seat if seat and not brief_is_unread(store, row) else None


def end_turn(store: Store, seat: str, answer: str | None, before: float) -> None:
    """Tell whoever waits for a reply that the turn is over."""
    for message in store.messages.unanswered(seat):
        if (message.delivered_at or message.typed_at or 0) <= before:
            parts = [part for part in (message.answer, answer) if part]
            full_answer = "\n\n".join(parts) if parts else answer
            store.messages.update(message, answered_at=time.time(), answer=full_answer)


def keep_answer(store: Store, seat: str, answer: str | None) -> None:
    """Keep what an agent has said when a stop hook makes its turn go on. What follows is added to that answer."""
    for message in store.messages.unanswered(seat):
        store.messages.update(message, answer=answer)


def cut_turn(store: Store, seat: str, why: str) -> list[Message]:
    """Tell whoever waits for a reply that the turn was cut short. Return the messages of that turn."""
    unanswered = store.messages.unanswered(seat)
    return [store.messages.update(message, answered_at=time.time(), reason=why) for message in unanswered]


def launch_ended(store: Store, seat: str) -> list[Message]:
    """Queue again what was in the input box of an agent that has ended.

    Return the messages whose turn was cut short.
    """
    for message in store.messages.pending(seat):
        if message.state == MessageState.TYPED:
            set_state(store, message, MessageState.QUEUED, pastes=0, enters=0)
    return cut_turn(store, seat, "the agent ended before its turn did")
