"""Answers that act on seats."""

import time

from supervisor.inbox import messages
from supervisor.model.ask_kinds import Option
from supervisor.model.asks import Ask
from supervisor.model.messages import Notice
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Escalation, LaunchCause, Seat
from supervisor.rules import standing_asks
from supervisor.seats import guard_policy, rate_limits
from supervisor.seats.state import request_start
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import remarks


def tell_seat(session: Session, rig: Rig, ask: Ask) -> None:
    """Send the answer to the ask's own seat, if it has one."""
    seat = session.store.seats.get(ask.seat)
    if seat:
        send_answer(session.store, rig, seat, ask, None)


def send_answer(store: Store, rig: Rig, seat: Seat, ask: Ask, row: Row | None) -> None:
    """Send the answer to a seat. With a row, the message is part of that row."""
    values = {"question": ask.text, "answer": ask.answer, "asker": ask.seat, "ask": ask}
    joined = row.id if row else None
    messages.notify(store, rig, seat, Notice.ANSWERED, values, joined=joined, files=ask.files)
    if ask.answered_by != ask.lead:
        store.seats.update(seat, human_at=time.time())


def relaunch_with_guidance(session: Session, ask: Ask) -> None:
    """Start the seat again with the answer as the user's own message. Its recovery steps begin afresh."""
    store = session.store
    seat = store.seats.get(ask.seat)
    if not seat:
        return
    request_start(store, seat, session.actor, relaunch=LaunchCause.ASKED, escalation=Escalation())
    messages.post(store, seat, ask.answer or "", session.actor, files=ask.files)
    row = store.rows.owned_by(seat.name)
    if row:
        remarks.attach(store, row, [remarks.of_answer(ask)])


def resume_refused(session: Session, rig: Rig, ask: Ask, *, relaunch: bool) -> None:
    """Try again at once with each seat of the CLI whose requests are refused."""
    for seat in session.store.seats.all(rig.name):
        is_refused = seat.limit.kind and seat.wanted == DesiredState.UP
        if is_refused and ask.cause == standing_asks.cause_of_refusal(ask.kind, rig, seat.runtime):
            rate_limits.resume(session.store, rig, seat, relaunch=relaunch)


def grant_folder(session: Session, rig: Rig, ask: Ask) -> None:
    """Let the seat write in the folder, if the answer grants that."""
    seat = session.store.seats.get(ask.seat)
    if seat and ask.subject and ask.chosen == Option.GRANT:
        guard_policy.set_granted(session.context, rig, seat, (*seat.granted, ask.subject), session.actor)
