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
        from supervisor.work import limits

        sender = session.context.seat(session.caller.name)
        for one in [session.seat(seat, rig)] if seat else _group(session, rig, pod):
            limits.limit_messages(store, sender, one)
        depth = limits.depth_of_reply(store, sender)
    with store.transaction():
        seats = [session.seat(seat, rig)] if seat else _group(session, rig, pod)
        sent: list[MessageView] = []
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
            sent.append({**message_view(message), "reason": why_delayed(session, one)})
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


@operation(open_to=OpenTo.SEATS)
def show(session: Session, numbers: list[int]) -> list[MessageView]:
    found = []
    for number in numbers:
        message = session.store.messages.get(number)
        if not message:
            raise NotFound(f"There is no message {number}. See: rig inbox")
        found.append(message_view(message))
    return found


@operation(open_to=OpenTo.SEATS)
def list_messages(
    session: Session,
    rig: str | None,
    seat: str | None,
    *,
    since: int | None = None,
    limit: int,
    every_rig: bool = False,
) -> Page[MessageView]:
    """List messages. By default a seat sees its own, and the user the whole rig's.

    With `every_rig`, no rig is assumed when none is named.
    """
    table = session.store.messages
    recipient = session.seat(seat, rig) if seat else session.caller
    rig_name = None
    seat_name = None
    if recipient:
        session.require_of(rig, recipient.name, recipient.rig)
        seat_name = recipient.name
    elif rig or not every_rig:
        rig_name = session.rig(rig).name
    if since is None:
        return page_of(table.latest(limit + 1, rig_name, seat_name), limit, message_view, latest=True)
    return page_of(table.after(since, limit + 1, rig=rig_name, seat=seat_name), limit, message_view, latest=False)
