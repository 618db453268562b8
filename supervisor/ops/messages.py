"""Sending and reading messages."""

from supervisor.inbox import messages
from supervisor.model.errors import NotFound, RigError
from supervisor.model.messages import Message
from supervisor.model.remarks import RemarkKind
from supervisor.model.seats import DesiredState, Seat
from supervisor.model.text import accept, suggest
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.messages import MessageView, message_view, why_delayed
from supervisor.views.paging import Page, page_of
from supervisor.work.row_access import refuse_look_at_entrant

# The late imports keep the code for files, limits and rows out of a plain `rig send`.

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
) -> list[MessageView]:
    """Send a message to one seat, to a pod, or with neither to the whole rig.

    Only a message to one seat can be about that seat's row.
    """
    store = session.store
    text = accept(text, "message")
    attached = _store_files(session, seat, rig, files) if files else ()
    depth = _check_limits(session, session.caller, seat, pod, rig) if session.caller else 0
    is_separate = separate or not seat
    with store.transaction():
        recipients = _recipients(session, seat, pod, rig)
        sent: list[MessageView] = []
        for recipient in recipients:
            _require_can_receive(session, recipient)
            message = messages.post(
                store, recipient, text, session.actor, now=now, separate=is_separate, files=attached, depth=depth
            )
            if not message.separate and store.assignments.latest(recipient.name):
                message = _join_its_row(session, recipient, message)
            sent.append({**message_view(message), "reason": why_delayed(session, recipient)})
    if any(recipient.wanted == DesiredState.UP for recipient in recipients):
        session.wake()
    return sent


def _store_files(session: Session, seat: str | None, rig: str | None, files: Uploads) -> tuple[str, ...]:
    from supervisor.seats import attachments

    rig_name = session.seat(seat, rig).rig if seat else session.rig(rig).name
    return attachments.accept(session.context, rig_name, files)


def _check_limits(session: Session, caller: Seat, seat: str | None, pod: str | None, rig: str | None) -> int:
    """Refuse a seat that sends too much. Return how deep in a chain of replies its message is."""
    from supervisor.work import limits

    sender = session.context.seat(caller.name)
    for recipient in _recipients(session, seat, pod, rig):
        limits.limit_messages(session.store, sender, recipient)
    return limits.depth_of_reply(session.store, sender)


def _require_can_receive(session: Session, seat: Seat) -> None:
    if not seat.is_agent:
        raise RigError(f"{seat.name} is a terminal, where text could run as a command. Use: rig attach {seat.name}")
    if session.store.messages.count_pending(seat.name) >= MAX_WAITING:
        raise RigError(f"{seat.name} already has {MAX_WAITING} messages waiting. See why: rig seat status {seat.name}")


def _join_its_row(session: Session, seat: Seat, message: Message) -> Message:
    """Add the user's message to the row that the seat is working on, if there is one."""
    from supervisor.work import follow_ups, remarks

    store = session.store
    if not remarks.speaks_for_user(store, message.sender):
        return message
    row = follow_ups.row_meant(store, seat)
    if not row:
        return message
    follow_ups.join(
        store, session.context.rig(seat.rig), row, [remarks.of_message(message, RemarkKind.FOLLOW_UP)], seat
    )
    return store.messages.update(message, joined=row.id)


def _recipients(session: Session, name: str | None, pod: str | None, rig: str | None) -> list[Seat]:
    if name:
        return [session.seat(name, rig)]
    everyone = session.store.seats.all(session.rig(rig).name)
    seats = [seat for seat in everyone if seat.is_agent and pod in (None, seat.pod) and seat.name != session.actor]
    if seats:
        return seats
    if pod:
        advice = suggest(pod, {seat.pod for seat in everyone})
        raise RigError(f"There is no agent to send to in the pod {pod}. {advice}")
    raise RigError("There is no agent to send to. See: rig ps --nodes")


@operation(open_to=OpenTo.SEATS)
def show(session: Session, numbers: list[int]) -> list[MessageView]:
    views = []
    for number in numbers:
        message = session.store.messages.get(number)
        if not message:
            raise NotFound(f"There is no message {number}. See: rig inbox")
        views.append(message_view(message))
    return views


@operation(open_to=OpenTo.SEATS)
def list_messages(
    session: Session,
    rig: str | None,
    seat: str | None,
    *,
    since: int | None = None,
    before: int | None = None,
    limit: int,
    every_rig: bool = False,
) -> Page[MessageView]:
    """List messages. By default a seat sees its own, and the user the whole rig's.

    Without `since` they are the latest, or the latest `before` a message. With `every_rig`, no rig is assumed when
    none is named.
    """
    table = session.store.messages
    recipient = session.seat(seat, rig) if seat else session.caller
    rig_name = None
    seat_name = None
    if recipient:
        session.require_of(rig, recipient.name, recipient.rig)
        refuse_look_at_entrant(session, recipient)
        seat_name = recipient.name
    elif rig or not every_rig:
        rig_name = session.rig(rig).name
    if since is None:
        return page_of(table.latest(limit + 1, rig_name, seat_name, before), limit, message_view, latest=True)
    return page_of(table.after(since, limit + 1, rig=rig_name, seat=seat_name), limit, message_view, latest=False)
