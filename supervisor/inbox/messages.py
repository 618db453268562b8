"""Messages as records: posting them and settling them."""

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
    with store.transaction():
        message = store.messages.add(Message(seat.rig, seat.name, sender, text, time.time(), **fields))
        store.log("message.queued", message, sender, message=message.id)
        template_errors.report_replaced(store, seat.rig)  # A command's process ends before any sweep could.
    return message


def notify(
    store: Store, rig: Rig, seat: Seat, notice: str, values: dict[str, Any], /, **fields: Unpack[MessageOptions]
) -> Message:
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    fields["notice"] = notice
    return post(store, seat, prompts.render(f"notices/{notice}", rig, seat, **values), **fields)


def post_reminder(
    store: Store, rig: Rig, seat: Seat, why: str, row: Row | None, **fields: Unpack[MessageOptions]
) -> Message:
    """It names the work, because Esc can take the prompt that asked for it out of the conversation."""
    values = {"why": why, "row": row, "request": store.messages.last_request(seat.name), "trouble": seat.reason}
    fields["row_id"] = row.id if row else None
    return notify(store, rig, seat, Notice.REMINDER, values, **fields)


def set_state(
    store: Store, message: Message, state: MessageState, reason: str = "", /, **changes: Unpack[MessageChanges]
) -> Message:
    with store.transaction():
        changes.setdefault("pending", state in (MessageState.QUEUED, MessageState.TYPED))
        if state == MessageState.FAILED:
            changes["answered_at"] = time.time()
        if state == MessageState.DELIVERED:
            news.mark_read(store, message.seat, message.preface)
        store.log(f"message.{state}", message, message=message.id, **({"reason": reason} if reason else {}))
        changes["state"] = state
        changes["reason"] = reason
        return store.messages.update(message, **changes)


def drop(store: Store, message: Message, why: str) -> None:
    set_state(store, message, MessageState.FAILED, why)


def withdraw_reminders(store: Store, seat: str) -> None:
    for message in store.messages.pending(seat):
        if message.notice == Notice.REMINDER and message.state == MessageState.QUEUED:
            drop(store, message, "it was overtaken")


def report_loss(store: Store, message: Message, what: str) -> None:
    """Nobody may be waiting on `rig send` to hear of it. The ladder follows up the supervisor's own messages."""
    asked = any((ask.kind, ask.seat) == (AskKind.MESSAGE, message.seat) for ask in store.asks.open(message.rig))
    if message.sender != SUPERVISOR and message.notice != Notice.ROOM and not asked:
        text = f"Message {message.id} to {message.seat} {what}. Your answer goes to the seat. See: rig inbox"
        asks.raise_ask(store, Ask(message.rig, AskKind.MESSAGE, text, seat=message.seat))


def withdraw(store: Store, seat: str, why: str, row: int | None = None) -> None:
    """Drop what has not been typed yet: all of it, or only what concerns one row."""
    for message in store.messages.pending(seat):
        if row is None or (message.row_id == row and message.state == MessageState.QUEUED):
            drop(store, message, why)


def brief_is_unread(store: Store, row: Row) -> bool:
    """Say whether a row's owner has yet to hear of it, and so need not be told that it has lost it."""
    return any(one.row_id == row.id and not one.pastes for one in store.messages.pending(row.owner))


def end_turn(store: Store, seat: str, answer: str | None, before: float) -> None:
    """Tell whoever waits for a reply that the turn is over."""
    for message in store.messages.unanswered(seat):
        if (message.delivered_at or message.typed_at or 0) <= before:
            whole = "\n\n".join(filter(None, (message.answer, answer))) or answer
            store.messages.update(message, answered_at=time.time(), answer=whole)


def keep_answer(store: Store, seat: str, answer: str | None) -> None:
    """A stop hook keeps the turn going. What the agent has said is still the answer, and what follows is added."""
    for message in store.messages.unanswered(seat):
        store.messages.update(message, answer=answer)


def cut_turn(store: Store, seat: str, why: str) -> list[Message]:
    cut = store.messages.unanswered(seat)
    return [store.messages.update(message, answered_at=time.time(), reason=why) for message in cut]


def launch_ended(store: Store, seat: str) -> list[Message]:
    """What was in the input box went with the process, and is typed again. Returns those whose turn was cut short."""
    for message in store.messages.pending(seat):
        if message.state == MessageState.TYPED:
            set_state(store, message, MessageState.QUEUED, pastes=0, enters=0)
    return cut_turn(store, seat, "the agent ended before its turn did")
