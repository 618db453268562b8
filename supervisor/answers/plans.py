"""The answer to a plan that a seat has proposed."""

from collections.abc import Sequence

from supervisor.imports.markdown import plan as markdown_plan
from supervisor.imports.upload import Upload, of_text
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
from supervisor.work import plan_importing
from supervisor.work.importing import Imported

PROPOSAL = "the plan"  # What errors call a plan that has no file.


def approve_or_reject(session: Session, rig: Rig, ask: Ask) -> None:
    """Add the plan's rows, or tell the seat why not. A plain yes costs the seat no turn."""
    store = session.store
    plan, upload = _take_proposal(store, ask)
    if ask.chosen == Option.APPROVE:
        imported = _import(Session(session.context, None, actor=session.actor), rig, plan, upload)
        _require_commands_were_shown(ask, [*imported.added, *imported.updated])
        return
    seat = store.seats.get(ask.seat)
    if seat:
        first_paragraph = ask.text.partition("\n\n")[0]
        values = {"question": first_paragraph, "answer": ask.answer, "asker": seat.name}
        messages.notify(store, session.context.rig(seat.rig), seat, Notice.ANSWERED, values)


def add_rows(session: Session, rig: Rig, plan: Plan, upload: Upload) -> list[int]:
    """Add the rows of a plan that the user has approved, and return their numbers."""
    imported = _import(session, rig, plan, upload)
    session.wake_for(rig)
    return [row.id for row in imported.added]


def _import(session: Session, rig: Rig, plan: Plan, upload: Upload) -> Imported:
    quiet = Session(session.context, None, actor=session.actor)
    # A plan with no file is known only by its name, which is not always in its text.
    reading = markdown_plan.read(upload, None if upload["path"] else plan.mission)
    with session.store.transaction():
        matched = plan_importing.match(session, rig, upload, reading, plan.mission)
        imported = plan_importing.apply(quiet, rig, matched, plan.request, plan.branch).imported
        numbers = [row.id for row in imported.added[:1000]]
        session.store.log("plan.approved", rig, session.actor, mission=plan.mission, rows=numbers)
    return imported


def _take_proposal(store: Store, ask: Ask) -> tuple[Plan, Upload]:
    """Return the plan of an ask that has been closed, and forget what was kept beside the ask."""
    plan = store.plans.proposed_in(ask)
    assert plan
    upload = of_text(plan.text, PROPOSAL, plan.path)
    for document in store.plan_documents.of(plan):
        upload["beside"].append({"name": document.path, "path": document.path, "text": document.text})
    store.plans.delete(plan)
    return plan, upload


def _require_commands_were_shown(ask: Ask, rows: Sequence[Row]) -> None:
    """Refuse a plan with a command that the ask did not list. A yes covers only those that it did."""
    for row in rows:
        if not set(row.verify).issubset(ask.verify):
            raise RigError(
                f"That plan has VERIFY commands that ask {ask.id} does not show, so nothing was changed. "
                f"Have it proposed again: rig answer {ask.id} reject"
            )
