"""Every gate but the merge and the check, and what is done about one that is closed. This comes before the train."""

from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.landing import evidence as gathering
from supervisor.landing import examiner, locked_tests, rebasing
from supervisor.landing.checker import Checker
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.gates import GateName
from supervisor.model.messages import Notice
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import gate, submitted
from supervisor.rules.confidence import Band
from supervisor.rules.gates.evidence import Evidence, Gate, GateVerdict
from supervisor.rules.gates.reviews import judged_at
from supervisor.rules.gates.testing import asks_user
from supervisor.rules.transitions import Move
from supervisor.work import decider, draft_rows
from supervisor.work.transitions import block_on_ask, find, move, send_back

MEANING_OF_ALWAYS = {
    GateName.APPROVAL: "`always` approves these files from now on.",
    GateName.HIDDEN_CHECK: "`always` accepts these failures for every row.",
}


def closed_gates(evidence: Evidence) -> list[Gate]:
    """List the gates that keep a row out of the train."""
    return [result for result in gate.evaluate(evidence) if not result.open and result.name not in gate.FROM_MERGING]


def pass_gates(context: Context, rig: Rig, row: Row, checker: Checker) -> Evidence | None:
    """Return the evidence if the row may join the train. Otherwise send it back or block it, and return None."""
    evidence = gathering.gather(context, rig, row)
    if evidence.history and evidence.history.movable:
        rebased = rebasing.carry_over(context, rig, row)
        if rebased:
            row = rebased
            evidence = gathering.gather(context, rig, row)
    if _is_to_be_examined(evidence, checker):
        examiner.Examiner(checker, evidence.row).examine()
        evidence = gathering.refreshed(context, evidence)
    while closed := closed_gates(evidence):
        # Failures come first, so that nobody is asked about a row that is going back.
        first = next((result for result in closed if result.verdict == GateVerdict.FAIL), closed[0])
        if evidence.row.moved_at != row.moved_at or evidence.row.hold:
            return None
        if not _produce_proof(context, rig, row, checker, evidence, first):
            with context.store.transaction():
                current = find(context.store, row.id)
                if current.moved_at == row.moved_at:
                    _stop_at_gate(context, rig, current, evidence, first)
            return None
        evidence = gathering.refreshed(context, evidence)
    return evidence if evidence.row.moved_at == row.moved_at else None


def _produce_proof(context: Context, rig: Rig, row: Row, checker: Checker, evidence: Evidence, closed: Gate) -> bool:
    """Produce the proof that a gate lacks, if rig can, and say whether it did. Raise if the row must wait for it."""
    is_missing = closed.verdict == GateVerdict.MISSING
    if closed.name == GateName.DECIDER and is_missing and not evidence.latest(ProofKind.DECIDER, row.head):
        decider.weigh_merge(context, rig, row)
        return True
    if closed.name == GateName.TESTS and is_missing and row.locked_tests.commit:
        locked_tests.prove_failing(checker, row)
        return True
    if closed.name in (GateName.TRUNK_TESTS, GateName.HIDDEN_CHECK) and not evidence.examination:
        raise Interrupted(f"row {row.id} has yet to be examined")
    if closed.name == GateName.HISTORY and is_missing:
        raise RigError(closed.reason)  # It waits with that reason, and is tried again.
    return False


def _is_to_be_examined(evidence: Evidence, checker: Checker) -> bool:
    """Say whether the row needs examining now. Most were examined when they were submitted."""
    row = evidence.row
    if row.hold or not submitted.has_anything_to_run(row, evidence.rules):
        return False
    for closed in closed_gates(evidence):
        if closed.verdict == GateVerdict.FAIL or closed.name == GateName.HISTORY:
            return False  # No code is run for a row that is going back, or whose history is in doubt.
    return not evidence.examination or examiner.is_outdated(checker, row, evidence.examination)


def _stop_at_gate(context: Context, rig: Rig, row: Row, evidence: Evidence, closed: Gate) -> None:
    """Ask whoever can open the gate, or else send the row back."""
    store = context.store
    is_missing = closed.verdict == GateVerdict.MISSING
    if is_missing and _is_for_user(evidence, closed):
        if closed.name == GateName.DECIDER and _refer_to_lead(context, rig, row, evidence, closed):
            return
        block_on_ask(store, row, _question(rig, row, evidence, closed), SUPERVISOR)
        return
    # A row that lacks only a verdict needs no more building.
    stage = _stage_that_opens(row, closed) if is_missing else None
    send_back(store, row, SUPERVISOR, f"It cannot land as it is. {closed.name}: {closed.reason}", rig.rules, stage)


def _is_for_user(evidence: Evidence, closed: Gate) -> bool:
    if closed.name == GateName.TRUNK_TESTS:
        return asks_user(evidence)
    return closed.name in (GateName.APPROVAL, GateName.VISUAL, GateName.DECIDER, GateName.HIDDEN_CHECK)


def _stage_that_opens(row: Row, closed: Gate) -> str | None:
    """Name the first stage that can give the proof that a gate lacks."""
    if closed.name == GateName.TESTS:
        stages = [stage for stage in row.stages if stage.kind == StageKind.TESTS]
    elif closed.name == GateName.TRUNK_TESTS:
        stages = [row.stages[-2]]
    else:
        stages = judged_at(row, closed.name)
    return stages[0].name if stages else None


def _refer_to_lead(context: Context, rig: Rig, row: Row, evidence: Evidence, closed: Gate) -> bool:
    """Pass the decider's doubt to a lead, and say whether one has it. The lead gets one turn before the user does."""
    store = context.store
    proof = evidence.latest(ProofKind.DECIDER, row.head)
    request = store.messages.get(row.problems.pending_request) if row.problems.pending_request else None
    if not proof or proof.code != Band.REVIEW:
        return False
    if request and request.notice == Notice.MERGE and request.created_at >= proof.created_at:
        return draft_rows.is_request_pending(store, row)
    lead = decider.lead_for(store, rig, row.authors)
    if not lead:
        return False
    if row.state == RowState.ACTIVE:
        row = move(store, row, Move.RELEASE, SUPERVISOR)
    notice = messages.notify(
        store, rig, lead, Notice.MERGE, {"row": row, "doubt": closed.reason, "onto": rig.rules.onto(row.base)}
    )
    store.rows.update(row, pending_request=notice.id, reason=f"{closed.reason}; {lead.local_name} has been asked")
    return True


def _question(rig: Rig, row: Row, evidence: Evidence, closed: Gate) -> Ask:
    """Word the ask for the user's approval at a gate."""
    assert row.head
    lines = [f"May row {row.id} ({row.summary}) land? {closed.reason[0].upper()}{closed.reason[1:]}."]
    lines += [f"{name.replace('_', ' ').capitalize()}: {text[:2000]}" for name, text in row.notes.items()]
    lines += [f"Files: {listed(evidence.changed, 20)}", f"See: git diff {rig.rules.onto(row.base)}...{row.head[:12]}"]
    if closed.name == GateName.TRUNK_TESTS and evidence.examination and evidence.examination.failure:
        lines.append(evidence.examination.failure[:1500])
    always = MEANING_OF_ALWAYS.get(closed.name)
    lines.append(f"Words after `reject` go to its author. {always or ''}".strip())
    ask = Ask(rig.name, AskKind.APPROVAL, "\n".join(lines), row_id=row.id, gate=closed.name, commit=row.head)
    if always:
        return ask._replace(options=(Option.APPROVE, Option.ALWAYS, Option.REJECT))
    return ask
