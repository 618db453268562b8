"""Ending an epic once all of its children have ended."""

from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Ending, Row, RowState
from supervisor.model.text import listed
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import other_rigs
from supervisor.work.transitions import find, move


def end_if_due(store: Store, epic: Row) -> Row:
    """End an epic whose children have all ended. It is done only if one of them is."""
    if not all(find(store, child).finished for child in epic.children):
        return epic
    with store.transaction():
        if not has_done_child(store, epic):
            return move(store, epic, Move.CANCEL, SUPERVISOR, reason="all its children were cancelled")
        missing = _cancelled_parts(store, epic)
        reason = "its children are done"
        if missing:
            reason += f", apart from row {listed(missing)} (cancelled)"
            _pause_followers(store, epic, missing)
        return move(store, epic, Move.DIVERT, SUPERVISOR, to=RowState.DONE, reason=reason)


def has_done_child(store: Store, epic: Row) -> bool:
    return any(find(store, child).state == RowState.DONE for child in epic.children)


def _cancelled_parts(store: Store, epic: Row) -> list[int]:
    """List the cancelled rows under an epic. One that was dropped before the import was never counted on."""
    cancelled = []
    unseen = list(epic.children)
    while unseen:
        child = find(store, unseen.pop())
        if child.ending == Ending.CANCELLED:
            cancelled.append(child.id)
        elif not child.imported_finished:
            unseen += child.children
    return sorted(cancelled)


def _pause_followers(store: Store, epic: Row, missing: list[int]) -> None:
    """Have the user asked before a row starts that comes after the epic, since it may need what was cancelled."""
    named = f"row {epic.id} ({epic.summary[:100]})"
    pause = f"Work follows {named}, which is done without row {listed(missing)} (cancelled)"
    for row in (*store.rows.open(epic.rig), *other_rigs.open_rows_outside(store, epic.rig)):
        if epic.id in row.after and not row.branch:
            store.rows.update(row, pause=f"{row.pause}. {pause}" if row.pause else pause)
