"""Messages, as callers see them."""

from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.messages import Message, MessageState
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.text import iso
from supervisor.session import Session
from supervisor.views.choices import Choices


class MessageView(TypedDict):
    """Text on its way to a seat, with the seat's answer once there is one."""

    id: int
    seat: str
    sender: str
    state: Annotated[str, Choices(MessageState)]
    text: str
    answer: str | None
    reason: str | None
    settled: bool
    row: int | None
    files: list[str]
    created_at: str
    delivered_at: str | None
    answered_at: str | None


def message_view(message: Message) -> MessageView:
    return {
        "id": message.id,
        "seat": message.seat,
        "sender": message.sender,
        "state": message.state,
        "text": message.text,
        "answer": message.answer,
        "reason": message.reason or None,
        "settled": not message.pending,
        "row": message.joined,
        "files": [stored.partition("/")[2] for stored in message.files],
        "created_at": iso(message.created_at),
        "delivered_at": iso(message.delivered_at),
        "answered_at": iso(message.answered_at),
    }


def why_delayed(session: Session, seat: Seat) -> str | None:
    """Say why a message to this seat cannot be typed yet, if the seat is not running."""
    if seat.wanted == DesiredState.UP and seat.state != SeatState.FAILED:
        return None
    down = session.context.rig(seat.rig).state == RigState.DOWN
    command = f"rig up {seat.rig}" if down else f"rig launch {seat.name}"
    return f"the seat is {seat.state}; it will be typed after `{command}`"
