"""Seeing from git that a row is on the trunk, and recording that it is."""

from supervisor.context import Context
from supervisor.landing.trunk import Trunk
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import reverted
from supervisor.work.transitions import find, move


def is_on_trunk(trunk: Trunk, tip: str, commit: str | None) -> bool:
    return bool(commit and trunk.git.commit(commit) and trunk.git.is_ancestor(commit, tip))


def merge_on_trunk(context: Context, trunk: Trunk, tip: str, row: Row) -> str | None:
    """Find a merge that rig has made of the row, and that is on the trunk."""
    merges = [row.landing.merged]
    if context.is_shared:  # A leader that has been replaced may still have pushed an earlier one.
        for proof in context.store.proofs.of(row.id):
            if proof.kind == ProofKind.MERGE and proof.passed:
                merges.append(proof.code)
    for commit in dict.fromkeys(merges):
        if is_on_trunk(trunk, tip, commit):
            return commit
    return None


def finish(store: Store, rig: Rig, trunk: Trunk, row: Row, merged: str | None) -> None:
    """Mark a row as landed. `merged` is rig's merge of it, if rig made one."""
    with store.transaction():
        row = find(store, row.id)
        if row.finished:
            return
        if row.state == RowState.QUEUED:
            row = move(store, store.rows.update(row, sealed=False), Move.START, SUPERVISOR)
        reason = f"landed on {trunk.name} as {merged[:12]}" if merged else f"was already on {trunk.name}"
        unwitnessed = bool(rig.rules.witness.on and row.mission)
        move(store, row, Move.ADVANCE, SUPERVISOR, reason, reason=reason, merged=merged, unwitnessed=unwitnessed)
        if not merged:  # Somebody merged it by hand, which `move` cannot tell from a row that lands nothing.
            reverted.take_effect(store, row)
