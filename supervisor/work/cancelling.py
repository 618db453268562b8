"""Cancelling a row, with the rows that go with it."""

from collections.abc import Collection

from supervisor.inbox import messages
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.rules import cancelling, holds, pull_requests
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import attempts, epics, other_rigs
from supervisor.work.row_access import changeable_row
from supervisor.work.transitions import move


def effects_of(store: Store, rig: str, numbers: Collection[int]) -> cancelling.Effects:
    """Work out what cancelling these rows would do to others, in any rig."""
    rows = store.rows.open(rig)
    with_done_child = {row.id for row in rows if epics.has_done_child(store, row)}
    chosen = {row.id for row in rows if row.id in numbers}
    every_row = [*rows, *other_rigs.open_rows_outside(store, rig)]
    return cancelling.effects(chosen, every_row, with_done_child)._replace(rig=rig)


def cancel(session: Session, rig: Rig, row: Row, why: str = "") -> cancelling.Effects:
    """Cancel a row and what goes with it. Call it in a transaction, so that one refusal leaves them all."""
    effects = effects_of(session.store, rig.name, [row.id])
    _cancel_one(
        session, rig, row, f"cancelled by {session.actor}, as {why}" if why else f"cancelled by {session.actor}"
    )
    for child in effects.children:
        reason = f"cancelled by {session.actor}, with its epic, row {row.id}"
        _cancel_one(session, rig, changeable_row(session, child.id), reason)
    for epic in effects.emptied:
        _cancel_one(session, rig, epic, "all its children were cancelled")
    return effects


def _require_may_cancel(session: Session, row: Row) -> None:
    """Keep a seat from escaping a hold or a `verify` command by landing a cancelled row's commits in another."""
    others = holds.of_others(row, session.actor)
    if others:
        session.require_human(f"cancel a row that another holds ({holds.describe(others)})")
    if row.verify:
        session.require_human("cancel a row that their own commands verify")


def _cancel_one(session: Session, rig: Rig, row: Row, reason: str) -> None:
    store = session.store
    _require_may_cancel(session, row)
    owner = messages.owner_at_work(store, row)
    reason += pull_requests.left_behind(row)
    if row.race.is_on:
        row = attempts.end_without_winner(store, rig, row, f"{reason}, with row {row.id}", session.actor)
    findings = "" if row.attempt_of else row.findings
    cancelled = move(store, row, Move.CANCEL, session.actor, reason=reason, holds=(), findings=findings)
    if not owner:
        return
    if owner.name == session.actor:  # It is in the middle of this very command.
        messages.notify(store, rig, owner, "cancelled", {"row": cancelled}, now=True)
    else:
        messages.call_off(store, rig, owner, "cancelled", cancelled)
