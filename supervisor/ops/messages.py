"""Sending and reading messages."""

from supervisor.inbox import messages
from supervisor.model.errors import NotFound, RigError
from supervisor.model.messages import Message
from supervisor.model.remarks import RemarkKind
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.text import accept, suggest
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.session import Data, Session
from supervisor.views import payloads

MAX_WAITING = 1000  # For one seat. More than this is a loop, and each one costs a turn.


@operation(open_to=OpenTo.SEATS)
def send(
    session: Session,
    text: str,
    seat: str | None = None,
    pod: str | None = None,
    rig: str | None = None,
    now: bool = False,
    separate: bool = False,
    files: Uploads = (),
) -> list[Data]:
    """To one seat, to a pod, or with neither to the whole rig. Only the first can be about a seat's row."""
    store = session.store
    text = accept(text, "message")
    attached: tuple[str, ...] = ()
    if files:
        from supervisor.seats import attachments

        attached = attachments.accept(
            session.context, session.seat(seat, rig).rig if seat else session.rig(rig).name, files
        )
    depth = 0
    if session.caller:
        from supervisor.work import bounds

        sender = session.context.seat(session.caller.name)
        for one in [session.seat(seat, rig)] if seat else _group(session, rig, pod):
            bounds.refuse_chatter(store, sender, one)
        depth = bounds.depth_of_reply(store, sender)
    with store.transaction():
        seats = [session.seat(seat, rig)] if seat else _group(session, rig, pod)
        sent = []
        for one in seats:
            if not one.is_agent:
                raise RigError(
                    f"{one.name} is a terminal, where text could run as a command. Use: rig attach {one.name}"
                )
            if store.messages.count_pending(one.name) >= MAX_WAITING:
                raise RigError(
                    f"{one.name} already has {MAX_WAITING} messages waiting. See why: rig seat status {one.name}"
                )
            message = messages.post(
                store, one, text, session.actor, now=now, separate=separate or not seat, files=attached, depth=depth
            )
            if not message.separate and store.assignments.latest(one.name):
                message = _join_its_row(session, one, message)
            sent.append(payloads.message(message) | {"reason": held_up(session, one)})
    if any(one.wanted == DesiredState.UP for one in seats):
        session.wake()
    return sent


def _join_its_row(session: Session, seat: Seat, message: Message) -> Message:
    from supervisor.work import follow_ups, remarks  # Late, as most messages are about no row.

    store = session.store
    if not remarks.speaks_for_user(store, message.sender) or not (row := follow_ups.row_meant(store, seat)):
        return message
    follow_ups.join(
        store, session.context.rig(seat.rig), row, [remarks.of_message(message, RemarkKind.FOLLOW_UP)], seat
    )
    return store.messages.update(message, joined=row.id)


def _group(session: Session, rig: str | None, pod: str | None) -> list[Seat]:
    everyone = session.store.seats.all(session.rig(rig).name)
    seats = [seat for seat in everyone if seat.is_agent and pod in (None, seat.pod) and seat.name != session.actor]
    if not seats:
        advice = suggest(pod, {seat.pod for seat in everyone}) if pod else "See: rig ps --nodes"
        raise RigError(f"There is no agent to send to{f' in the pod {pod}' if pod else ''}. {advice}")
    return seats


def held_up(session: Session, seat: Seat) -> str | None:
    if seat.wanted == DesiredState.UP and seat.state != SeatState.FAILED:
        return None
    down = session.context.rig(seat.rig).state == RigState.DOWN
    command = f"rig up {seat.rig}" if down else f"rig launch {seat.name}"
    return f"the seat is {seat.state}; it will be typed after `{command}`"


@operation(open_to=OpenTo.SEATS)
def show(session: Session, numbers: list[int]) -> list[Data]:
    found = []
    for number in numbers:
        message = session.store.messages.get(number)
        if not message:
            raise NotFound(f"There is no message {number}. See: rig inbox")
        found.append(payloads.message(message))
    return found


@operation(open_to=OpenTo.SEATS)
def inbox(session: Session, seat: str | None, rig: str | None, limit: int) -> list[Data]:
    """A seat sees its own by default, and the human the whole rig's."""
    one = session.seat(seat, rig) if seat else session.caller
    if one:
        session.require_of(rig, one.name, one.rig)
    messages = session.store.messages.latest(limit, None if one else session.rig(rig).name, one and one.name)
    return [payloads.message(message) for message in messages]
