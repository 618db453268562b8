"""Answers that let the rows go on that are blocked on an ask."""

import time

from supervisor.model.ask_kinds import Option
from supervisor.model.asks import Ask
from supervisor.model.missions import BranchState
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault, Hold, MissionPart, Row
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import holding, races, remarks, wakeups
from supervisor.work.transitions import move, restarted


def unblock(session: Session, ask: Ask) -> None:
    """Let the rows go on as they were."""
    for row in session.store.rows.blocked_on(ask):
        _attach_words(session.store, row, ask)
        move(session.store, row, Move.UNBLOCK, session.actor)


def unblock_with_guidance(session: Session, ask: Ask) -> None:
    """Let the rows go on with the answer in their next brief. Their rounds are counted afresh."""
    for row in session.store.rows.blocked_on(ask):
        _attach_words(session.store, row, ask)
        findings = wakeups.findings_with(row, f"The user says: {ask.answer}")
        move(session.store, row, Move.UNBLOCK, session.actor, findings=findings, rounds=0)


def continue_or_hold(session: Session, ask: Ask) -> None:
    """Let the rows behind a pause start, or put them on hold."""
    if ask.chosen == Option.CONTINUE:
        unblock_with_guidance(session, ask)
        return
    reason = f"no, {ask.words}" if ask.words else "no"
    hold = Hold(session.actor, " ".join(reason.split())[:200])
    for row in session.store.rows.blocked_on(ask):
        _attach_words(session.store, row, ask)
        move(session.store, row, Move.UNBLOCK, session.actor)
        holding.place(session.store, row, hold)


def retry_or_reset_model(session: Session, ask: Ask) -> None:
    """Let a row try its model again, or start again on its seat's first. That holds for all of a race."""
    store = session.store
    for row in store.rows.blocked_on(ask):
        if ask.chosen == Option.RESET:
            whole = races.root_row(store, row)
            for one in (whole, *races.open_attempts(store, whole)):
                store.rows.update(one, model=None, model_family="", effort=None, setbacks={})
        move(store, row, Move.UNBLOCK, session.actor)


def retry_or_restart(session: Session, rig: Rig, ask: Ask) -> None:
    """Let a broken row try again, or begin it again from nothing."""
    for row in session.store.rows.blocked_on(ask):
        _attach_words(session.store, row, ask)
        if ask.chosen == Option.RESTART:
            _restart(session, rig, row)
        else:
            move(session.store, row, Move.UNBLOCK, session.actor, rounds=0)


def _restart(session: Session, rig: Rig, row: Row) -> None:
    store = session.store
    branch = store.mission_branches.latest(rig.name, row.mission) if row.part and row.mission else None
    if (
        branch and row.part == MissionPart.FINAL
    ):  # Built from nothing it would have none of its mission, so another is made.
        move(store, row, Move.CANCEL, session.actor, reason=f"begun again by {session.actor}, as a new row")
        store.mission_branches.update(branch, state=BranchState.BUILDING, final_row=None, gathered_at=time.time())
        return
    changes = restarted(row.flow, row.stages)
    if row.problems.fault == Fault.BASE_MISSING:
        if branch:  # On the trunk it would land a part of its mission alone.
            store.mission_branches.update(branch, state=BranchState.UNCUT)
        else:
            changes["base"] = rig.rules.trunk
    move(store, row, Move.DIVERT, session.actor, to=row.stages[0].name, **changes)


def _attach_words(store: Store, row: Row, ask: Ask) -> None:
    """Keep the answer with the row, unless it is only an option."""
    is_bare_option = ask.answer in (*ask.options, Option.CONTINUE)
    if ask.files or not is_bare_option:
        remarks.attach(store, row, [remarks.of_answer(ask)])
