"""The gate, and the human's say in it: overrides and approvals."""

from supervisor.history import judge
from supervisor.host.git.repository import Git
from supervisor.inbox import asks, messages
from supervisor.landing import evidence, gates, known_failures
from supervisor.model import examinations
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import MAX_REASON, accept, choice
from supervisor.ops import OpenTo, approvals, operation
from supervisor.rules import checks, gate, scope
from supervisor.rules.transitions import Move
from supervisor.seats import screening
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work import answers, changed_tests, proofs, questions
from supervisor.work.row_access import landing_row
from supervisor.work.transitions import find, move

GRANT = "grant"
REFUSE = "refuse"
WIDENING = "`always` adds those files to the row's scope, so that it need not ask again."


@operation(open_to=OpenTo.SEATS)
def show(session: Session, number: int) -> list[Data]:
    gates = gate.evaluate(evidence.gather(session.context, *landing_row(session, number)))
    return [{"gate": one.name, "verdict": one.verdict, "reason": one.reason} for one in gates]


@operation(open_to=OpenTo.SEATS)
def override(session: Session, number: int, name: str, reason: str) -> Data:
    """A seat's request is an ask. The human's own is recorded as one too, granted at once."""
    store = session.store
    (rig, row) = landing_row(session, number)
    reason = accept(reason, "reason", limit=MAX_REASON)
    name = choice(name, "gate", tuple(gate.GATES))
    if name in gate.FINAL:
        instead = f"Release it: rig queue release {number}" if name == "hold" else "Make it pass"
        raise RigError(f"The {name} gate cannot be overridden. {instead}.")
    session.context.sharing.receive(rig, row)
    building = row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)
    if building:
        session.context.sharing.require_here(rig, row)
    commit = Git(rig.repo).commit(f"refs/heads/{row.branch}") if building and row.branch else row.head
    if not commit or row.finished or (session.caller and session.caller.rig != rig.name):
        raise RigError(f"Row {number} has no commit that an override could be for. See: rig queue show {number}")
    text = f"{session.actor} asks to override the {name} gate of row {number} ({row.summary}), "
    text += f"for {commit[:12]} only: {reason}"
    can_widen = name == "scope" and session.caller is not None
    if can_widen:
        text += f"\n{WIDENING}"
    ask = Ask(
        rig.name,
        "override",
        text,
        seat=session.caller and session.actor,
        row_id=number,
        options=(GRANT, gates.ALWAYS, REFUSE) if can_widen else (GRANT, REFUSE),
        gate=name,
        commit=commit,
    )
    with store.transaction():
        same = (
            other
            for other in store.asks.open(rig.name)
            if (other.kind, other.row_id, other.gate, other.commit) == ("override", number, name, commit)
        )
        if session.caller:
            ask = next(same, None) or questions.put(store, rig, ask, routine=name == "scope")
        else:
            ask = next(same, None) or asks.raise_ask(store, ask, session.actor)
            ask = asks.close(store, ask, f"{GRANT} {reason}", session.actor)
            settle(session, rig, ask)
            if ask.seat:
                answers.deliver(store, rig, ask)
    session.wake_for(rig)
    return payloads.ask(ask)


def settle(session: Session, rig: Rig, ask: Ask) -> None:
    """Record the human's answer about one gate on one commit."""
    assert ask.row_id
    assert ask.gate
    assert ask.commit
    store = session.store
    row = find(session.store, ask.row_id)
    word, _, words = (ask.answer or "").partition(" ")
    by_lead = ask.answered_by == ask.lead
    if ask.kind == "override" and (word == gates.ALWAYS or (word == GRANT and by_lead)):
        _widen_scope(session, rig, row, ask.commit)
    elif ask.kind == "override" and word == GRANT:
        reason = words or ask.text.partition(f"for {ask.commit[:12]} only: ")[2].removesuffix(f"\n{WIDENING}")
        proofs.add(store, row, gate.OVERRIDE, True, ask.commit, reason, by=HUMAN, family=HUMAN, code=ask.gate)
        _go_past(session, rig, row, ask)
    elif ask.kind == "approval":
        proofs.add(store, row, ask.gate, word != gates.REJECT, ask.commit, words or word, by=HUMAN, family=HUMAN)
        if word == gates.ALWAYS and ask.gate == examinations.HIDDEN:
            found = changed_tests.examination(store, row)
            known_failures.accept(store, rig, [checks.as_hidden(name) for name in (found.hidden if found else ())])
            _release_alike(session, rig)
        elif word == gates.ALWAYS:
            files = gate.unapproved(evidence.gather(session.context, rig, row))
            approvals.add(
                Session(session.context, None, actor=session.actor),
                rig.name,
                [scope.literal(path) for path in files],
                None,
                None,
                f"from ask {ask.id}",
            )


def _release_alike(session: Session, rig: Rig) -> None:
    """Let other rows go on that wait on the same failures of the hidden check."""
    store = session.store
    excused = session.context.rig(rig.name).excused
    for ask in store.asks.open(rig.name):
        for row in store.rows.parked_on(ask) if (ask.kind, ask.gate) == ("approval", examinations.HIDDEN) else ():
            found = changed_tests.examination(store, row)
            if found and row.head and all(checks.as_hidden(name) in excused for name in found.hidden):
                proofs.add(store, row, examinations.HIDDEN, True, row.head, gates.ALWAYS, by=HUMAN, family=HUMAN)
                asks.close(store, ask, None)
                move(store, row, Move.UNBLOCK, session.actor)


def _widen_scope(session: Session, rig: Rig, row: Row, commit: str) -> None:
    """Add the files that a commit changes to a row's scope. This is all that a lead's grant does."""
    touched = judge.touched(screening.case_of(session.context, rig, row, commit)).touched
    wider = scope.accept([*row.scope, *map(scope.literal, scope.outside(row.scope, touched))])
    session.store.log("row.edited", session.store.rows.update(row, scope=wider), session.actor, fields=["scope"])


def _go_past(session: Session, rig: Rig, row: Row, ask: Ask) -> None:
    """A row that waits for that very gate waits no longer, and one that it sent back need not be reworked."""
    store = session.store
    if row.head != ask.commit or row.landing.sealed:
        return
    waits_on = store.asks.get(row.blocked.on_ask) if row.blocked.on_ask else None
    if waits_on and (waits_on.gate == ask.gate or waits_on.kind == "rounds"):
        asks.close(store, waits_on, None)
        row = move(store, row, Move.UNBLOCK, session.actor)
    judged = gate.judged_at(row, ask.gate or "")
    if row.state not in (RowState.QUEUED, RowState.ACTIVE):
        return
    now = evidence.gather(session.context, rig, row)
    sent_back = (
        row.current_stage.kind == StageKind.BUILD and gate.GATES[ask.gate or ""](now)[0] == gate.GateVerdict.FAIL
    )
    if not (row.current_stage in judged or sent_back):
        return
    unjudged = (
        stage for name in ("qa", "review") for stage in gate.judged_at(row, name) if not gate.judge(name, now).open
    )
    to = min(unjudged, key=row.stages.index, default=row.stages[-1])
    move(store, row, Move.DIVERT, session.actor, f"{ask.gate} was overridden", to=to.name, findings="")
    holder = store.seats.get(row.owner)
    if holder:
        messages.notify(store, rig, holder, "overridden", {"row": row}, now=True)
