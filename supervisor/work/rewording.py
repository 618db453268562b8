"""What becomes of a row's verdicts, and of its place in its flow, when what it asks for changes."""

import time

from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import AskState
from supervisor.model.names import HUMAN
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import exits, voiding
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import proofs
from supervisor.work.transitions import move


def void_verdicts(store: Store, row: Row, actor: str, why: str) -> Row:
    """Void the row's verdicts so far, and close the asks for one. Call it in a transaction."""
    for ask in store.asks.open(row.rig):
        if ask.row_id == row.id and (ask.kind == AskKind.APPROVAL or ask.gate in voiding.GATES):
            asks.close(store, ask, None)
    verdicts = [proof for proof in voiding.in_force(row, store.proofs.of(row.id)) if voiding.is_verdict(row, proof)]
    if not verdicts:
        return row
    summary = f"{why}, so the verdicts before this no longer count"
    proofs.add(store, row, ProofKind.VOIDED, True, row.head or verdicts[-1].commit, summary, by=actor)
    if not row.pull.number:
        return row
    pull = (store.rows.get(row.id) or row).pull
    return store.rows.update(row, pull=pull._replace(outdated=True, changed_at=time.time()))


def judge_again(store: Store, rig: Rig, row: Row, actor: str) -> Row:
    """Have a row that has just been edited judged again. It counts as no round. Call it in a transaction."""
    why = f"{actor} changed what it asks for"
    row = void_verdicts(store, row, actor, why)
    awaited = store.asks.get(row.blocked.on_ask)
    if row.exit or (awaited and (awaited.kind, awaited.subject) == (AskKind.EXIT, exits.NOT_NEEDED)):
        findings = f"It was found not to be needed, but since then {why}."
        return _send_to(store, rig, row, row.exit or row.stage, actor, findings)
    review = voiding.review_to_repeat(row)
    is_withdrawn = awaited is not None and awaited.state != AskState.OPEN
    is_untold = row.owner is not None and not (row.owner == HUMAN and actor == HUMAN)
    if not review or (review == row.current_stage and not (is_untold or is_withdrawn)):
        return row
    before = row
    row = _send_to(store, rig, row, review.name, actor, f"{why}. Judge all of it by what it asks for now.")
    return _block_again(store, before, row, actor)


def _block_again(store: Store, before: Row, row: Row, actor: str) -> Row:
    """Block the row again if its review was waiting for something. Landing blocks a row again by itself."""
    awaited = store.asks.get(before.blocked.on_ask)
    is_over = awaited is not None and awaited.state != AskState.OPEN
    if before.state != RowState.BLOCKED or before.current_stage.kind == StageKind.LAND or is_over:
        return row
    return move(
        store, row, Move.BLOCK, actor, blocked=before.blocked, fault=before.problems.fault, reason=before.reason
    )


def _send_to(store: Store, rig: Rig, row: Row, stage: str, actor: str, findings: str) -> Row:
    """Send the row to a stage. Its owner loses it, so that no verdict comes from somebody with the old brief."""
    owner = messages.owner_at_work(store, row)
    if row.owner:
        row = move(store, row, Move.RELEASE, actor, "the row was edited")
    row = move(
        store,
        row,
        Move.DIVERT,
        actor,
        "it was edited",
        to=stage,
        findings=findings,
        merged=None,
        checked=None,
        exit="",
        pending_request=None,
    )
    if owner:
        messages.notify(store, rig, owner, "reworded", {"row": row}, now=True)
    return row
