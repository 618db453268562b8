"""The moves that nobody asks for: waking parked rows, and taking rows back from seats that are gone."""

from collections.abc import Mapping

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.rules import staffing
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import mission_rows, witness
from supervisor.work.transitions import block_on_ask, find, move


def wake(store: Store, row: Row, now: float) -> Row:
    if row.pause and row.state == RowState.QUEUED and not row.hold and all(_done(store, other) for other in row.after):
        return row if witness.comes_first(store, row) else _ask_to_go_on(store, row)
    if (
        row.children
        and row.state == RowState.QUEUED
        and not row.hold
        and all(find(store, child).finished for child in row.children)
    ):
        return move(store, row, Move.DIVERT, SUPERVISOR, to=RowState.DONE, reason="its children have finished")
    if row.state != RowState.BLOCKED:
        return row
    if row.blocked.until is not None and row.blocked.until <= now:
        return move(
            store, row, Move.UNBLOCK, SUPERVISOR, findings=findings_with(row, "It was parked, and its time has come.")
        )
    if row.blocked.on_row and (other := store.rows.get(row.blocked.on_row)) and other.finished:
        news = f"It waited for row {other.id} ({other.summary}), which is now {other.state}."
        findings = findings_with(row, news) if row.current_stage.role else row.findings
        # A row that comes after another is not started again until its base has that one's work.
        after = tuple(dict.fromkeys([*row.after, other.id])) if mission_rows.landed_elsewhere(other, row) else row.after
        return move(store, row, Move.UNBLOCK, SUPERVISOR, findings=findings, after=after)
    return row


def is_stranded(store: Store, row: Row) -> bool:
    """Parked, with nothing that would wake it."""
    if row.state != RowState.BLOCKED or row.blocked.on_row or row.blocked.until is not None or row.hold:
        return False
    ask = store.asks.get(row.blocked.on_ask) if row.blocked.on_ask else None
    return ask.state != AskState.OPEN if ask else not row.problems.fault


def _done(store: Store, number: int) -> bool:
    other = store.rows.get(number)
    return other is not None and other.state == RowState.DONE


def _ask_to_go_on(store: Store, row: Row) -> Row:
    """The rows behind one gate of a plan share one ask."""
    text = f"{row.pause}. Answer `continue` to let it go on, or `no` to put it on hold."
    text += witness.report_at_stop(store, row)
    with store.transaction():
        ask = asks.raise_or_share(store, Ask(row.rig, AskKind.PAUSE, text, subject=row.pause))
        return store.rows.update(block_on_ask(store, row, ask, SUPERVISOR), pause="", pause_is_step=False)


def reclaim(store: Store, rig: Rig, row: Row, seats: Mapping[str, Seat]) -> Row:
    """A failed or stopped seat keeps its row unless another could take it, so that launching it again carries on."""
    if not row.owner or row.owner == HUMAN:
        return row
    owner = seats.get(row.owner)
    if owner is None or (owner.wanted == DesiredState.GONE and not owner.launch):
        return move(store, row, Move.RELEASE, SUPERVISOR, "its seat was removed")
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
    return f"{row.findings}\n\n{news}".strip()
