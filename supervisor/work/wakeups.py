"""The moves that nobody asks for: unblocking rows, and taking rows back from seats that are gone."""

from collections.abc import Mapping

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.rules import staffing
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import epics, mission_rows, other_rigs, refused_models, witness
from supervisor.work.transitions import block_on_ask, find, move


def wake(store: Store, row: Row, now: float) -> Row:
    """Move a row whose wait has ended, and return it as it now is."""
    if row.state == RowState.BLOCKED:
        return _unblock_if_due(store, row, now)
    if row.state != RowState.QUEUED or row.hold:
        return row
    if row.pause and all(_done(store, other) for other in row.after) and not _awaits_other_rig(store, row):
        return row if witness.comes_first(store, row) else _ask_to_go_on(store, row)
    return epics.end_if_due(store, row) if row.children else row


def _unblock_if_due(store: Store, row: Row, now: float) -> Row:
    if row.blocked.until is not None and row.blocked.until <= now:
        findings = findings_with(row, "It was blocked, and its time has come.")
        return move(store, row, Move.UNBLOCK, SUPERVISOR, findings=findings)
    other = store.rows.get(row.blocked.on_row) if row.blocked.on_row else None
    if not other or not other.finished:
        return row
    is_elsewhere = other.rig != row.rig and other.state == RowState.DONE
    if is_elsewhere and other_rigs.delay_of(store, other):
        return row
    findings = row.findings
    if row.current_stage.role:
        findings = findings_with(row, f"It waited for row {other.id} ({other.summary}), which is now {other.state}.")
    after = row.after
    # It must not start again until its base has the other's work. If that is another rig's, its brief shows the work.
    if (is_elsewhere and row.part != MissionPart.FINAL) or mission_rows.landed_elsewhere(other, row):
        after = tuple(dict.fromkeys([*row.after, other.id]))
    return move(store, row, Move.UNBLOCK, SUPERVISOR, findings=findings, after=after)


def is_stranded(store: Store, row: Row) -> bool:
    """Say whether the row is blocked with nothing that would unblock it."""
    if row.state != RowState.BLOCKED or row.blocked.on_row or row.blocked.until is not None or row.hold:
        return False
    ask = store.asks.get(row.blocked.on_ask) if row.blocked.on_ask else None
    return ask.state != AskState.OPEN if ask else not row.problems.fault


def _done(store: Store, number: int) -> bool:
    other = store.rows.get(number)
    return other is not None and other.state == RowState.DONE


def _awaits_other_rig(store: Store, row: Row) -> bool:
    return bool(other_rigs.awaited(store, row.rig, [row]))


def _ask_to_go_on(store: Store, row: Row) -> Row:
    """Block a row at a plan's pause. The rows behind one pause share one ask."""
    # An epic that has just ended may have added to it.
    row = row._replace(pause=find(store, row.id).pause or row.pause)
    text = f"{row.pause}. Answer `continue` to let it go on, or `no` to put it on hold."
    text += witness.report_at_stop(store, row)
    with store.transaction():
        ask = asks.raise_or_share(store, Ask(row.rig, AskKind.PAUSE, text, subject=row.pause))
        return store.rows.update(block_on_ask(store, row, ask, SUPERVISOR), pause="", pause_is_step=False)


def reclaim(store: Store, rig: Rig, row: Row, seats: Mapping[str, Seat]) -> Row:
    """Release the row of a seat that is gone. A failed or stopped seat keeps it unless another could take it."""
    if not row.owner or row.owner == HUMAN:
        return row
    owner = seats.get(row.owner)
    if owner is None or (owner.wanted == DesiredState.GONE and not owner.launch):
        return move(store, row, Move.RELEASE, SUPERVISOR, "its seat was removed")
    if refused_models.has_been_refused(owner, row):
        return refused_models.block(store, row, owner)
    stopped = (owner.wanted, owner.state) == (DesiredState.DOWN, SeatState.STOPPED)
    if stopped or owner.state == SeatState.FAILED:
        if staffing.has_stand_in(row, list(seats.values()), rig.rules):
            return move(store, row, Move.RELEASE, SUPERVISOR, f"{owner.local_name} {owner.state}")
        reason = f"its seat is {owner.state}, and no other can take it: rig launch {owner.name}"
    else:
        reason = ""
    if reason != row.reason:
        store.rows.explain(row, reason)
    return row


def findings_with(row: Row, news: str) -> str:
    """Return the row's findings with a paragraph added."""
    return f"{row.findings}\n\n{news}".strip()
