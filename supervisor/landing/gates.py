"""Before a row joins the train: every gate but the merge and the check, and what is done about one that is shut."""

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
from supervisor.rules.gate import Evidence, Gate, GateVerdict
from supervisor.rules.transitions import Move
from supervisor.work import decider, draft_rows
from supervisor.work.transitions import block_on_ask, find, move, send_back

MEANING_OF_ALWAYS = {
    GateName.APPROVAL: "`always` approves these files from now on.",
    GateName.HIDDEN_CHECK: "`always` accepts these failures for every row.",
}


def closed_gates(evidence: Evidence) -> list[Gate]:
    return [one for one in gate.evaluate(evidence) if not one.open and one.name not in gate.FROM_MERGING]


def pass_gates(context: Context, rig: Rig, row: Row, checker: Checker) -> Evidence | None:
    """The evidence, if the row may go on. Failures come first: nobody is asked about a row that is going back."""
    evidence = gathering.gather(context, rig, row)
    if evidence.history and evidence.history.movable and (moved := rebasing.carry_over(context, rig, row)):
        row = moved
        evidence = gathering.gather(context, rig, row)
    if _is_to_be_examined(evidence, checker):
        examiner.Examiner(checker, evidence.row).examine()
        evidence = gathering.refreshed(context, evidence)
    while gates := closed_gates(evidence):
        first = next((one for one in gates if one.verdict == GateVerdict.FAIL), gates[0])
        if evidence.row.moved_at != row.moved_at or evidence.row.hold:
            return None
        if (first.name, first.verdict) == (GateName.DECIDER, GateVerdict.MISSING) and not evidence.latest(
            ProofKind.DECIDER, row.head
        ):
            decider.weigh_merge(context, rig, row)
        elif (first.name, first.verdict) == (GateName.TESTS, GateVerdict.MISSING) and row.locked_tests.commit:
            locked_tests.prove_failing(checker, row)
        elif first.name in (GateName.TRUNK_TESTS, GateName.HIDDEN_CHECK) and not evidence.examination:
            raise Interrupted(f"row {row.id} has yet to be examined")
        elif (first.name, first.verdict) == (GateName.HISTORY, GateVerdict.MISSING):
            raise RigError(first.reason)  # It waits with that reason, and is tried again.
        else:
            with context.store.transaction():
                now = find(context.store, row.id)
                if now.moved_at == row.moved_at:
                    _stop_at_gate(context, rig, now, evidence, first)
            return None
        evidence = gathering.refreshed(context, evidence)
    return evidence if evidence.row.moved_at == row.moved_at else None


def _is_to_be_examined(evidence: Evidence, checker: Checker) -> bool:
    """Most rows were at hand-in. No code is run for one that is going back, or whose history is in doubt."""
    row = evidence.row
    if row.hold or not submitted.has_anything_to_run(row, evidence.rules):
        return False
    if any(one.verdict == GateVerdict.FAIL or one.name == GateName.HISTORY for one in closed_gates(evidence)):
        return False
    return not evidence.examination or examiner.is_outdated(checker, row, evidence.examination)


def _stop_at_gate(context: Context, rig: Rig, row: Row, evidence: Evidence, shut: Gate) -> None:
    store = context.store
    is_for_user = shut.name in (GateName.APPROVAL, GateName.VISUAL, GateName.DECIDER, GateName.HIDDEN_CHECK)
    is_for_user = is_for_user or (shut.name == GateName.TRUNK_TESTS and gate.asks_user(evidence))
    if shut.verdict == GateVerdict.MISSING and is_for_user:
        if not (shut.name == GateName.DECIDER and _with_the_lead(context, rig, row, evidence, shut)):
            block_on_ask(store, row, _question(rig, row, evidence, shut), SUPERVISOR)
        return
    # What lacks only a verdict needs no more building.
    if shut.name == GateName.TESTS:
        stages = [one for one in row.stages if one.kind == StageKind.TESTS]
    elif shut.name == GateName.TRUNK_TESTS:
        stages = [row.stages[-2]]
    else:
        stages = gate.judged_at(row, shut.name)
    again = stages[0].name if stages and shut.verdict == GateVerdict.MISSING else None
    send_back(store, row, SUPERVISOR, f"It cannot land as it is. {shut.name}: {shut.reason}", rig.rules, again)


def _with_the_lead(context: Context, rig: Rig, row: Row, evidence: Evidence, shut: Gate) -> bool:
    """Whether the lead has the question. It gets one turn, and then the human does."""
    store = context.store
    proof = evidence.latest(ProofKind.DECIDER, row.head)
    asked = store.messages.get(row.problems.pending_request) if row.problems.pending_request else None
    if not proof or proof.code != Band.REVIEW:
        return False
    if asked and asked.notice == Notice.MERGE and asked.created_at >= proof.created_at:
        return draft_rows.is_request_pending(store, row)
    lead = decider.lead_for(store, rig, row.authors)
    if not lead:
        return False
    if row.state == RowState.ACTIVE:
        row = move(store, row, Move.RELEASE, SUPERVISOR)
    notice = messages.notify(
        store, rig, lead, Notice.MERGE, {"row": row, "doubt": shut.reason, "onto": rig.rules.onto(row.base)}
    )
    store.rows.update(row, pending_request=notice.id, reason=f"{shut.reason}; {lead.local_name} has been asked")
    return True


def _question(rig: Rig, row: Row, evidence: Evidence, shut: Gate) -> Ask:
    assert row.head
    lines = [f"May row {row.id} ({row.summary}) land? {shut.reason[0].upper()}{shut.reason[1:]}."]
    lines += [f"{name.replace('_', ' ').capitalize()}: {text[:2000]}" for name, text in row.notes.items()]
    lines += [f"Files: {listed(evidence.changed, 20)}", f"See: git diff {rig.rules.onto(row.base)}...{row.head[:12]}"]
    if shut.name == GateName.TRUNK_TESTS and evidence.examination and evidence.examination.failure:
        lines.append(evidence.examination.failure[:1500])
    always = MEANING_OF_ALWAYS.get(shut.name)
    lines.append(f"Words after `reject` go to its author. {always or ''}".strip())
    ask = Ask(rig.name, AskKind.APPROVAL, "\n".join(lines), row_id=row.id, gate=shut.name, commit=row.head)
    if always:
        return ask._replace(options=(Option.APPROVE, Option.ALWAYS, Option.REJECT))
    return ask
