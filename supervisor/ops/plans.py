"""From a plan to a mission, on the human's yes, and back to its checkboxes."""

import os

from supervisor.answers.plans import add_rows
from supervisor.imports import markdown_plan
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.missions import Plan
from supervisor.model.rigs import Rig
from supervisor.model.rows import RowState
from supervisor.ops import OpenTo, operation
from supervisor.planning import sessions
from supervisor.planning.council import PLAN
from supervisor.planning.plan_requests import request_for
from supervisor.session import Session
from supervisor.views.asks import ask_view
from supervisor.views.plans import ApprovedPlanView, PlanView, TaskProgressView, plan_view
from supervisor.work import importing
from supervisor.work.transitions import find


@operation(open_to=OpenTo.SEATS)
def latest(session: Session, rig: str | None) -> str:
    """Return the path of the council's latest plan for this repository, or else of a plan in the caller's folder."""
    repo = session.rig(rig).repo if rig or not session.repo() else str(session.repo())
    councils = [council for council, _ in sessions.sessions(session) if council.repo == repo]
    paths = [session.home.plan(council.name) / PLAN for council in councils]
    written = [path for path in paths if path.is_file()]
    if written:
        return str(max(written, key=os.path.getmtime))
    if session.folder and (session.folder / PLAN).is_file():
        return str(session.folder / PLAN)
    raise RigError(f"There is no plan for {repo}. Name its file, or make one with: rig plan")


def _team_for(session: Session, rig: str | None) -> Rig:
    """Return the team to build a plan. A plan is for one repository, so a team on another is never assumed."""
    repo = None if rig or session.caller else session.repo()
    if repo and all(team.repo != str(repo) for team in session.likely_rigs()):
        raise RigError(f"There is no team on {repo} to build it. Start one, then approve again: rig up core")
    return session.team(rig)


@operation(open_to=OpenTo.SEATS)
def preview(session: Session, text: str, name: str, rig: str | None, branch: str | None = None) -> PlanView:
    """Show what approving would do. It does the same work, and rolls it back."""
    store = session.store
    team = _team_for(session, rig)
    markdown_plan.read(text, name)  # An import takes JSON too, and a plan is only ever Markdown.
    quiet = session.quietly()
    quiet.has_users_word = True  # As it would after a yes.
    others = store.rows.open(team.name)
    with importing.rolled_back(store):
        rehearsed = importing.import_file(quiet, team, text, name, (), branch=branch)
        rehearsed = rehearsed._replace(added=[find(store, row.id) for row in rehearsed.added])
    return plan_view(session, team, text, name, rehearsed, others)


@operation(open_to=OpenTo.SEATS)
def approve(session: Session, text: str, name: str, rig: str | None, branch: str | None = None) -> ApprovedPlanView:
    """Add a plan's rows; or, for a seat, ask the user to.

    The ask keeps the plan, so that a yes is for just what was shown.
    """
    store = session.store
    team = _team_for(session, rig)
    shown = preview(session, text, name, team.name, branch)
    request = tuple(request_for(session, team, text))
    plan = Plan(team.name, shown["mission"], text, request=request, branch=branch)
    seat = session.caller
    if not seat:
        return {**shown, "ask": None, "added_rows": add_rows(session, team, plan, name)}
    if not shown["rows"]:
        raise RigError("Every task of that plan is done or already on the board. See: rig mission list")
    commands: list[str] = []
    for row in shown["rows"]:
        commands += row["verify"]
    ask = Ask(
        team.name,
        AskKind.PLAN,
        f"{seat.name} proposes this plan.\n{shown['text']}",
        seat=seat.name,
        subject=f"**Thread:** {plan.mission}\n{text}",  # It may have been named after its file.
        verify=tuple(commands),
    )
    with store.transaction():
        _withdraw_earlier_proposals(session, plan)
        ask = asks.raise_ask(store, ask, seat.name)
        store.plans.add(plan._replace(ask_id=ask.id))
    return {**shown, "ask": ask_view(ask), "added_rows": []}


@operation(open_to=OpenTo.SEATS)
def progress(session: Session, text: str, name: str, rig: str | None) -> list[TaskProgressView]:
    """List each task that is on the board, with its line and whether its row is done."""
    team = _team_for(session, rig)
    rows = [(item, session.store.rows.keyed(team.name, item.key)) for item in markdown_plan.read(text, name)]
    return [{"line": item.line, "row": row.id, "done": row.state == RowState.DONE} for item, row in rows if row]


def _withdraw_earlier_proposals(session: Session, plan: Plan) -> None:
    """Withdraw what the calling seat has proposed before for the same mission."""
    store = session.store
    for ask in store.asks.open(plan.rig):
        earlier = store.plans.proposed_in(ask) if ask.seat == session.actor else None
        if earlier and earlier.mission == plan.mission:
            asks.close(store, ask, None, session.actor)
            store.plans.delete(earlier)
