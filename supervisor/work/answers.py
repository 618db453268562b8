"""Getting the answer to a seat's ask to its row, and to whoever needs it now."""

import time

from supervisor.inbox import messages
from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Part, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.rules import exits
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import early_exit, follow_ups, remarks, wakeups
from supervisor.work.questions import AWAITED
from supervisor.work.transitions import move

FROM_SEATS = (*AWAITED, "exit")


def deliver(store: Store, rig: Rig, ask: Ask) -> None:
    row = store.rows.get(ask.row_id) if ask.row_id else None
    if not row or row.finished:
        asker = store.seats.get(ask.seat)
        if asker:
            tell(store, rig, asker, ask, None)
        return
    said = [remarks.of_answer(ask)]
    if row.landing.sealed and ask.kind == "question":
        follow_ups.after_landing(store, rig, row, said)
        return
    remarks.attach(store, row, said)
    if ask.kind == "exit" and ask.answer == early_exit.CLOSE:
        _close(store, row, ask)
    elif _went_on_without(row, ask):
        follow_ups.join(store, rig, row, [], actor=ask.answered_by or HUMAN)
    elif _is_parked_for_a_seat(store, row):
        rounds = 0 if ask.answered_by == HUMAN else row.rounds
        move(store, row, Move.UNBLOCK, ask.answered_by or HUMAN, findings=wakeups.add(row, _told(ask)), rounds=rounds)
    elif owner := store.seats.get(row.owner):
        tell(store, rig, owner, ask, row)


def _told(ask: Ask) -> str:
    """Put an ask and its answer for the top of a brief."""
    who = "The user" if ask.answered_by != ask.lead else "The lead"
    return f"{who} was asked: {ask.text}\n{who} says: {ask.answer}"


def tell(store: Store, rig: Rig, seat: Seat, ask: Ask, row: Row | None) -> None:
    values = {"question": ask.text, "answer": ask.answer, "asker": ask.seat, "ask": ask}
    messages.notify(store, rig, seat, "answered", values, joined=row and row.id, files=ask.files)
    if ask.answered_by != ask.lead:
        store.seats.update(seat, human_at=time.time())


def _close(store: Store, row: Row, ask: Ask) -> None:
    actor = ask.answered_by or HUMAN
    if ask.subject == exits.NOT_NEEDED and row.part != Part.WHOLE:
        early_exit.end_unneeded(store, row, actor, f"{actor} agreed")
    else:
        move(store, row, Move.CANCEL, actor, reason=f"closed by {actor}: {ask.subject}")


def _is_parked_for_a_seat(store: Store, row: Row) -> bool:
    """It may be parked on another of its questions, which this answer could well settle too."""
    awaited = store.asks.get(row.blocked.on_ask) if row.blocked.on_ask else None
    return row.state == RowState.BLOCKED and awaited is not None and awaited.kind in FROM_SEATS


def _went_on_without(row: Row, ask: Ask) -> bool:
    """Say whether a seat asked and then passed the row on, so that nobody ahead could act on the answer."""
    if ask.kind != "question":
        return False
    if row.current_stage.kind == StageKind.REVIEW:
        return ask.seat in row.authors
    return row.current_stage.kind == StageKind.LAND
