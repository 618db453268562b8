"""The gate, and the human's say in it: overrides and approvals."""

from supervisor.answers import gates as gate_answers
from supervisor.answers.questions import deliver
from supervisor.host.git.repository import Git
from supervisor.inbox import asks
from supervisor.landing import evidence
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.gates import GateName
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.model.text import MAX_REASON, accept, choice
from supervisor.ops import OpenTo, operation
from supervisor.rules import gate
from supervisor.session import Session
from supervisor.views.asks import AskView, ask_view
from supervisor.views.gates import GateView
from supervisor.work import questions
from supervisor.work.row_access import landing_row


@operation(open_to=OpenTo.SEATS)
def show(session: Session, number: int) -> list[GateView]:
    """Evaluate each of a row's gates."""
    results = gate.evaluate(evidence.gather(session.context, *landing_row(session, number)))
    return [{"gate": result.name, "verdict": result.verdict, "reason": result.reason} for result in results]


@operation(open_to=OpenTo.SEATS)
def override(session: Session, number: int, name: str, reason: str) -> AskView:
    """Ask for one commit to be let past one gate. The user's own request is an ask too, granted at once."""
    store = session.store
    rig, row = landing_row(session, number)
    reason = accept(reason, "reason", limit=MAX_REASON)
    gate_name = _gate_to_override(name, row)
    commit = _commit_to_override(session, rig, row)
    with store.transaction():
        ask = _open_request(session, row, gate_name, commit)
        if not ask:
            ask = _raise_request(session, rig, row, gate_name, commit, reason)
        if not session.caller:
            ask = asks.close(store, ask, f"{Option.GRANT} {reason}", session.actor)
            gate_answers.override(session, rig, ask)
            if ask.seat:
                deliver(session, rig, ask)
    session.wake_for(rig)
    return ask_view(ask)


def _gate_to_override(given: str, row: Row) -> GateName:
    name = GateName(choice(given, "gate", tuple(GateName)))
    if name == GateName.HOLD:
        raise RigError(f"The {name} gate cannot be overridden. Release it: rig queue release {row.id}.")
    if name in gate.FINAL:
        raise RigError(f"The {name} gate cannot be overridden. Make it pass.")
    return name


def _commit_to_override(session: Session, rig: Rig, row: Row) -> str:
    """Return the commit that was submitted, or the tip of the row's branch while it is being built."""
    session.context.sharing.receive(rig, row)
    is_being_built = row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)
    if is_being_built:
        session.context.sharing.require_here(rig, row)
    commit = row.head
    if is_being_built and row.branch:
        commit = Git(rig.repo).commit(f"refs/heads/{row.branch}")
    is_from_other_rig = session.caller is not None and session.caller.rig != rig.name
    if not commit or row.finished or row.race.is_on or is_from_other_rig:
        raise RigError(f"Row {row.id} has no commit that an override could be for. See: rig queue show {row.id}")
    return commit


def _open_request(session: Session, row: Row, name: GateName, commit: str) -> Ask | None:
    for ask in session.store.asks.open(row.rig):
        if (ask.kind, ask.row_id, ask.gate, ask.commit) == (AskKind.OVERRIDE, row.id, name, commit):
            return ask
    return None


def _raise_request(session: Session, rig: Rig, row: Row, name: GateName, commit: str, reason: str) -> Ask:
    text = (
        f"{session.actor} asks to override the {name} gate of row {row.id} ({row.summary}), "
        f"for {commit[:12]} only: {reason}"
    )
    ask = Ask(rig.name, AskKind.OVERRIDE, text, row_id=row.id, gate=name, commit=commit, reason=reason)
    if not session.caller:
        return asks.raise_ask(session.store, ask, session.actor)
    ask = ask._replace(seat=session.actor)
    is_for_scope = name == GateName.SCOPE
    if is_for_scope:
        text += "\n`always` adds those files to the row's scope, so that it need not ask again."
        ask = ask._replace(text=text, options=(Option.GRANT, Option.ALWAYS, Option.REFUSE))
    return questions.raise_question(session.store, rig, ask, routine=is_for_scope)
