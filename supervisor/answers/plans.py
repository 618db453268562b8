"""The answer to a plan that a seat has proposed."""

from collections.abc import Sequence

from supervisor.inbox import messages
from supervisor.model.ask_kinds import Option
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.messages import Notice
from supervisor.model.missions import Plan
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import importing
from supervisor.work.transitions import find

PROPOSAL = "the plan"  # What errors call a plan that has no file.


def approve_or_reject(session: Session, rig: Rig, ask: Ask) -> None:
    """Add the plan's rows, or tell the seat why not. A plain yes costs the seat no turn."""
    store = session.store
    plan = _take_proposal(store, ask)
    if ask.chosen == Option.APPROVE:
        numbers = add_rows(Session(session.context, None, actor=session.actor), rig, plan, PROPOSAL)
        _require_commands_were_shown(ask, [find(store, number) for number in numbers])
        return
    seat = store.seats.get(ask.seat)
    if seat:
        first_paragraph = ask.text.partition("\n\n")[0]
        values = {"question": first_paragraph, "answer": ask.answer, "asker": seat.name}
        messages.notify(store, session.context.rig(seat.rig), seat, Notice.ANSWERED, values)


def add_rows(session: Session, rig: Rig, plan: Plan, name: str) -> list[int]:
    """Add the rows of a plan that the user has approved, and return their numbers."""
    quiet = Session(session.context, None, actor=session.actor)
    with session.store.transaction():
        added = importing.import_file(quiet, rig, plan.text, name, plan.request, False, plan.mission, plan.branch).added
        numbers = [row.id for row in added]
        session.store.log("plan.approved", rig, session.actor, mission=plan.mission, rows=numbers[:1000])
    session.wake_for(rig)
    return numbers


def _take_proposal(store: Store, ask: Ask) -> Plan:
    """Return the plan of an ask that has been closed, and forget what was kept beside the ask."""
    plan = store.plans.proposed_in(ask)
    assert plan
    store.plans.delete(plan)
    return plan


def _require_commands_were_shown(ask: Ask, rows: Sequence[Row]) -> None:
    """Refuse a plan with a command that the ask did not list. A yes covers only those that it did."""
    for row in rows:
        if not set(row.verify).issubset(ask.verify):
            raise RigError(
                f"That plan has VERIFY commands that ask {ask.id} does not show, so nothing was changed. "
                f"Have it proposed again: rig answer {ask.id} reject"
            )
