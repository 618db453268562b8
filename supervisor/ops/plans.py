"""From a plan to a mission, on the human's yes, and back to its checkboxes."""

import os

from supervisor.answers.plans import add_rows
from supervisor.imports import ticking
from supervisor.imports.item import FINISHED
from supervisor.imports.markdown import plan as markdown_plan
from supervisor.imports.upload import Upload
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput, RigError
from supervisor.model.missions import Plan, PlanDocument
from supervisor.model.rigs import Rig
from supervisor.model.rows import RowState
from supervisor.model.text import clean
from supervisor.ops import OpenTo, operation
from supervisor.planning import sessions
from supervisor.planning.council import PLAN
from supervisor.planning.plan_requests import request_for
from supervisor.rules.races import without_attempts
from supervisor.session import Session
from supervisor.views.asks import ask_view
from supervisor.views.plans import ApprovedPlanView, PlanView, ProgressView, plan_view
from supervisor.work import importing, plan_importing
from supervisor.work.plan_importing import ImportedPlan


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


def _rehearse(session: Session, team: Rig, upload: Upload, branch: str | None) -> tuple[PlanView, ImportedPlan]:
    """Do what approving would, and roll it back."""
    if len(upload["files"]) != 1:
        raise BadInput(f"{upload['name']} is not one Markdown file. Use: rig queue import --dry-run")
    reading = markdown_plan.read(upload)  # An import takes JSON too, and a plan is only ever Markdown.
    quiet = session.quietly()
    quiet.has_users_word = True  # As it would after a yes.
    others = without_attempts(session.store.rows.open(team.name))
    with importing.rolled_back(session.store):
        rehearsed = plan_importing.apply(
            quiet, team, plan_importing.match(session, team, upload, reading, None), (), branch
        )
    return plan_view(session, team, rehearsed, others), rehearsed


@operation(open_to=OpenTo.SEATS)
def preview(session: Session, upload: Upload, rig: str | None, branch: str | None = None) -> PlanView:
    """Show what approving would do."""
    return _rehearse(session, _team_for(session, rig), upload, branch)[0]


@operation(open_to=OpenTo.SEATS)
def approve(session: Session, upload: Upload, rig: str | None, branch: str | None = None) -> ApprovedPlanView:
    """Add a plan's rows; or, for a seat, ask the user to.

    The ask keeps the plan, so that a yes is for just what was shown.
    """
    store = session.store
    team = _team_for(session, rig)
    shown, rehearsed = _rehearse(session, team, upload, branch)
    text = upload["files"][0]["text"]
    path = plan_importing.file_of(session, team, upload, upload["path"])
    plan = Plan(
        team.name, shown["mission"], text, request=tuple(request_for(session, team, text)), branch=branch, path=path
    )
    seat = session.caller
    if not seat:
        return {**shown, "ask": None, "added_rows": add_rows(session, team, plan, upload)}
    if not shown["rows"] and not shown["changes"]:
        raise RigError("Every task of that plan is done or already on the board. See: rig mission list")
    ask = Ask(
        team.name,
        AskKind.PLAN,
        f"{seat.name} proposes this plan.\n{shown['text']}",
        seat=seat.name,
        subject=f"**Thread:** {plan.mission}\n{text}",  # It may have been named after its file.
        verify=tuple(
            command for row in [*rehearsed.imported.added, *rehearsed.imported.updated] for command in row.verify
        ),
    )
    with store.transaction():
        _withdraw_earlier_proposals(session, plan)
        ask = asks.raise_ask(store, ask, seat.name)
        plan = store.plans.add(plan._replace(ask_id=ask.id))
        for file in upload["beside"]:
            path = plan_importing.file_of(session, team, upload, file["path"])
            store.plan_documents.add(PlanDocument(plan.id, path, clean(file["text"])))
    return {**shown, "ask": ask_view(ask), "added_rows": []}


@operation(open_to=OpenTo.SEATS)
def progress(session: Session, upload: Upload, exact: dict[str, str], rig: str | None) -> dict[str, ProgressView]:
    """Say, for each of a plan's files, which of its tasks are done. `exact` has each one's text, unchanged."""
    team = _team_for(session, rig)
    matched = plan_importing.match(session, team, upload, plan_importing.read(upload, None), None)
    if not matched.entry.plan:
        raise BadInput(f"{upload['name']} is an export, which has nothing to tick. Name a plan.")
    owners = matched.matches.owners
    views: dict[str, ProgressView] = {}
    for file in upload["files"]:
        path = plan_importing.file_of(session, team, upload, file["path"])
        items = [item for item in matched.reading.items if item.file in ("", path)]
        tasks = [task for item in items for task in item.tasks if task in owners]
        done = [task for task in tasks if owners[task].state == RowState.DONE and not owners[task].reverted_by]
        ticked = {task for item in items for task in (item.tasks if item.state in FINISHED else item.ticked)}
        entry = matched.entry._replace(tasks=tuple(task for task in done if task not in ticked))
        text = ticking.ticked(exact[file["name"]].encode(), [entry] if entry.tasks else []).decode()
        views[file["name"]] = {"tasks": len(tasks), "done": len(done), "text": text, "changed": len(entry.tasks)}
    return views


def _withdraw_earlier_proposals(session: Session, plan: Plan) -> None:
    """Withdraw what the calling seat has proposed before for the same mission."""
    store = session.store
    for ask in store.asks.open(plan.rig):
        earlier = store.plans.proposed_in(ask) if ask.seat == session.actor else None
        if earlier and earlier.mission == plan.mission:
            asks.close(store, ask, None, session.actor)
            store.plans.delete(earlier)
