"""Getting the answer to a seat's ask to its row, and to whoever needs it now."""

from supervisor.answers import seats
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import exits
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import early_exit, follow_ups, remarks, wakeups
from supervisor.work.transitions import move


def deliver(session: Session, rig: Rig, ask: Ask) -> None:
    """Add the answer to the ask's row, and get it to whoever works on that next. With no row, the asker gets it."""
    store = session.store
    row = _open_row(store, ask)
    if not row:
        seats.tell_seat(session, rig, ask)
        return
    remark = remarks.of_answer(ask)
    if row.landing.sealed and ask.kind == AskKind.QUESTION:
        follow_ups.after_landing(store, rig, row, [remark])
        return
    remarks.attach(store, row, [remark])
    if row.attempt_of and ask.kind == AskKind.QUESTION:
        follow_ups.tell_other_attempts(store, rig, row, remark)
    owner = store.seats.get(row.owner)
    if _went_on_without_answer(row, ask):
        follow_ups.join(store, rig, row, [], actor=session.actor)
    elif _is_blocked_on_a_seats_ask(store, row):
        rounds = 0 if session.actor == HUMAN else row.rounds
        move(
            store, row, Move.UNBLOCK, session.actor, findings=wakeups.findings_with(row, _for_brief(ask)), rounds=rounds
        )
    elif owner:
        seats.send_answer(store, rig, owner, ask, row)


def close_or_deliver(session: Session, rig: Rig, ask: Ask) -> None:
    """End the row that a seat has stopped on, or pass on what should be done instead."""
    store = session.store
    row = _open_row(store, ask)
    if not row or ask.answer != Option.CLOSE:
        deliver(session, rig, ask)
        return
    remarks.attach(store, row, [remarks.of_answer(ask)])
    if ask.subject == exits.NOT_NEEDED and row.part != MissionPart.FINAL:
        early_exit.end_unneeded(store, row, session.actor, f"{session.actor} agreed")
    else:
        move(store, row, Move.CANCEL, session.actor, reason=f"closed by {session.actor}: {ask.subject}")


def _open_row(store: Store, ask: Ask) -> Row | None:
    row = store.rows.get(ask.row_id)
    return row if row and not row.finished else None


def _for_brief(ask: Ask) -> str:
    """Word an ask and its answer for the top of a brief."""
    who = "The lead" if ask.answered_by == ask.lead else "The user"
    return f"{who} was asked: {ask.text}\n{who} says: {ask.answer}"


def _is_blocked_on_a_seats_ask(store: Store, row: Row) -> bool:
    """Say whether the row waits on any ask of a seat's. This answer could well settle another question too."""
    awaited = store.asks.get(row.blocked.on_ask)
    return row.state == RowState.BLOCKED and awaited is not None and awaited.kind.traits.is_from_seat


def _went_on_without_answer(row: Row, ask: Ask) -> bool:
    """Say whether a seat asked and then passed the row on, so that nobody ahead could act on the answer."""
    if ask.kind != AskKind.QUESTION:
        return False
    if row.current_stage.kind == StageKind.REVIEW:
        return ask.seat in row.authors
    return row.current_stage.kind == StageKind.LAND
