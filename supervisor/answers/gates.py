"""Answers about one gate on one commit: overrides and approvals."""

from supervisor.commit_checks import judge
from supervisor.inbox import asks, messages
from supervisor.landing import evidence, known_failures, standing_approvals
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.gates import GateName
from supervisor.model.names import HUMAN
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import Stage, StageKind
from supervisor.rules import checks, gate, scope
from supervisor.rules.gates import reviews
from supervisor.rules.gates.evidence import Evidence, GateVerdict
from supervisor.rules.transitions import Move
from supervisor.seats import screening
from supervisor.session import Session
from supervisor.work import changed_tests, proofs
from supervisor.work.transitions import find, move


def override(session: Session, rig: Rig, ask: Ask) -> None:
    """Let the commit past the gate, if the answer grants that. A lead's grant only widens the row's scope."""
    row, name, commit = _asked_about(session, ask)
    is_granted = ask.chosen == Option.GRANT
    if ask.chosen == Option.ALWAYS or (is_granted and ask.answered_by == ask.lead):
        _widen_scope(session, rig, row, commit)
    elif is_granted:
        reason = ask.words or ask.reason
        proofs.add(session.store, row, ProofKind.OVERRIDE, True, commit, reason, by=HUMAN, family=HUMAN, code=name)
        if row.head == commit and not row.landing.sealed:
            _go_past(session, rig, row, name)


def approve_or_reject(session: Session, rig: Rig, ask: Ask) -> None:
    """Record the user's verdict, as the proof that has the gate's name."""
    row, name, commit = _asked_about(session, ask)
    passed = ask.chosen != Option.REJECT
    summary = ask.words or ask.chosen
    proofs.add(session.store, row, ProofKind(name), passed, commit, summary, by=HUMAN, family=HUMAN)
    if ask.chosen != Option.ALWAYS:
        return
    if name == GateName.HIDDEN_CHECK:
        _excuse_hidden_failures(session, rig, row)
    else:
        _approve_files_from_now_on(session, rig, row, ask)


def _asked_about(session: Session, ask: Ask) -> tuple[Row, GateName, str]:
    """Return the row, the gate and the commit."""
    assert ask.row_id
    assert ask.gate
    assert ask.commit
    return find(session.store, ask.row_id), ask.gate, ask.commit


def _approve_files_from_now_on(session: Session, rig: Rig, row: Row, ask: Ask) -> None:
    files = reviews.unapproved(evidence.gather(session.context, rig, row))
    patterns = scope.accept([scope.literal(path) for path in files])
    standing_approvals.add(session.context, rig, session.actor, patterns, f"from ask {ask.id}")


def _excuse_hidden_failures(session: Session, rig: Rig, row: Row) -> None:
    """Accept a row's failures of the hidden check, and let every row go on that waits on no others."""
    store = session.store
    examination = changed_tests.examination(store, row)
    failures = examination.hidden if examination else ()
    rig = known_failures.accept(store, rig, [checks.as_hidden(name) for name in failures])
    for ask in store.asks.open(rig.name):
        if ask.kind == AskKind.APPROVAL and ask.gate == GateName.HIDDEN_CHECK:
            for waiting in store.rows.blocked_on(ask):
                _release_if_excused(session, rig, waiting, ask)


def _release_if_excused(session: Session, rig: Rig, row: Row, ask: Ask) -> None:
    store = session.store
    examination = changed_tests.examination(store, row)
    if not examination or not row.head:
        return
    if all(checks.as_hidden(name) in rig.excused_tests for name in examination.hidden):
        proofs.add(store, row, ProofKind.HIDDEN_CHECK, True, row.head, Option.ALWAYS, by=HUMAN, family=HUMAN)
        asks.close(store, ask, None)
        move(store, row, Move.UNBLOCK, session.actor)


def _widen_scope(session: Session, rig: Rig, row: Row, commit: str) -> None:
    """Add the files that a commit changes to a row's scope."""
    touched = judge.touched(screening.case_of(session.context, rig, row, commit)).touched
    added = [scope.literal(path) for path in scope.outside(row.scope, touched)]
    row = session.store.rows.update(row, scope=scope.accept([*row.scope, *added]))
    session.store.log("row.edited", row, session.actor, fields=["scope"])


def _go_past(session: Session, rig: Rig, row: Row, name: GateName) -> None:
    """Move a row past an overridden gate. It waits for that gate no longer, and is not reworked for it."""
    store = session.store
    awaited = store.asks.get(row.blocked.on_ask)
    if awaited and (awaited.gate == name or awaited.kind == AskKind.ROUNDS):
        asks.close(store, awaited, None)
        row = move(store, row, Move.UNBLOCK, session.actor)
    if row.state not in (RowState.QUEUED, RowState.ACTIVE):
        return
    gathered = evidence.gather(session.context, rig, row)
    is_at_gate = row.current_stage in reviews.judged_at(row, name)
    if not is_at_gate and not _was_sent_back_by(name, row, gathered):
        return
    stage = _first_unjudged_stage(row, gathered)
    move(store, row, Move.DIVERT, session.actor, f"{name} was overridden", to=stage.name, findings="")
    owner = store.seats.get(row.owner)
    if owner:
        messages.notify(store, rig, owner, "overridden", {"row": row}, now=True)


def _was_sent_back_by(name: GateName, row: Row, gathered: Evidence) -> bool:
    if row.current_stage.kind != StageKind.BUILD:
        return False
    verdict, _ = gate.GATES[name](gathered)  # As it stands without the override.
    return verdict == GateVerdict.FAIL


def _first_unjudged_stage(row: Row, gathered: Evidence) -> Stage:
    """Return the first review that the row still needs, or else its last stage."""
    unjudged: list[Stage] = []
    for name in (GateName.QA, GateName.REVIEW):
        if not gate.judge(name, gathered).open:
            unjudged += reviews.judged_at(row, name)
    return min(unjudged, key=row.stages.index, default=row.stages[-1])
