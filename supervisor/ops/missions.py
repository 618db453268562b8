"""Groups of rows: how they stand, and building one on a branch of its own."""

import time

from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.missions import BranchState
from supervisor.model.text import MAX_LABEL, one_line, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.missions import (
    BranchedMissionView,
    MissionDetailView,
    MissionView,
    PlanDocumentView,
    branched_mission_view,
    describe_branch,
    mission_detail_view,
    mission_views,
)
from supervisor.work.mission_branching import branch_name, put_on_branch


@operation(open_to=OpenTo.SEATS)
def list_missions(session: Session, rig: str | None) -> list[MissionView]:
    return mission_views(session.store, session.rig(rig))


@operation(open_to=OpenTo.SEATS)
def show(session: Session, name: str, rig: str | None) -> MissionDetailView:
    store = session.store
    team = session.rig(rig)
    rows = store.rows.of_mission(team.name, name)
    if not rows and not store.mission_branches.latest(team.name, name):
        known = [mission["name"] for mission in mission_views(store, team)]
        raise RigError(f"There is no mission {name}. {suggest(name, known)}")
    return mission_detail_view(store, team, name, rows)


@operation(open_to=OpenTo.SEATS)
def document(session: Session, mission: str, path: str, rig: str | None) -> PlanDocumentView:
    """Return the copy of a document that lay beside a mission's plan when it was imported."""
    store = session.store
    plans = store.plans.of(session.rig(rig).name, mission)
    copies = {copy.path: copy.text for plan in plans for copy in store.plan_documents.of(plan)}
    if path not in copies:
        advice = suggest(path, copies) if copies else "It keeps only those that the trunk lacked."
        raise NotFound(f"Mission {mission} has no copy of {path}. {advice}")
    return {"path": path, "text": copies[path]}


@operation(open_to=OpenTo.SEATS)
def branch(session: Session, mission: str, name: str, rig: str | None) -> BranchedMissionView:
    """Have a mission built on a branch of its own."""
    team = session.team(rig)
    mission = one_line(mission, "mission", MAX_LABEL)
    session.require_lead_or_human(team, "put a mission on a branch")
    accepted = branch_name(team, name)
    if not accepted:
        raise BadInput(f"Name a branch other than {team.rules.trunk}, like feature/refunds.")
    with session.store.transaction():
        put_on_branch(session, team, mission, accepted)
    session.wake_for(team)
    return branched_mission_view(session.store, team, mission)


@operation("land a mission that was called off")
def land(session: Session, mission: str, rig: str | None) -> BranchedMissionView:
    """Have a mission's final row made again, after it was cancelled."""
    store = session.store
    team = session.team(rig)
    with store.transaction():
        mission_branch = store.mission_branches.latest(team.name, mission)
        if not mission_branch:
            raise RigError(f"No mission {mission} has a branch of its own. See: rig mission list")
        if mission_branch.state != BranchState.RESTING or not store.rows.count_on_branch(team.name, mission):
            raise RigError(f"Mission {mission} was not called off: {describe_branch(store, team, mission_branch)}.")
        store.mission_branches.update(mission_branch, state=BranchState.BUILDING, gathered_at=time.time())
        store.log("mission.resumed", team, session.actor, mission=mission)
    session.wake_for(team)
    return branched_mission_view(store, team, mission)
