"""Groups of rows: how they stand, and building one on a branch of its own."""

import time

from supervisor.model.errors import BadInput, RigError
from supervisor.model.missions import BranchState
from supervisor.model.rigs import Rig
from supervisor.model.text import MAX_LABEL, one_line, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.missions import (
    BranchedMissionView,
    MissionDetailView,
    MissionView,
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


def _require_leader(session: Session, rig: Rig, action: str) -> None:
    if not (session.caller and (session.caller.role, session.caller.rig) == ("lead", rig.name)):
        session.require_human(action)


@operation(open_to=OpenTo.SEATS)
def branch(session: Session, mission: str, name: str, rig: str | None) -> BranchedMissionView:
    found = session.team(rig)
    mission = one_line(mission, "mission", MAX_LABEL)
    _require_leader(session, found, "put a mission on a branch")
    checked = branch_name(found, name)
    if not checked:
        raise BadInput(f"Name a branch other than {found.rules.trunk}, like feature/refunds.")
    with session.store.transaction():
        put_on_branch(session, found, mission, checked)
    session.wake_for(found)
    return branched_mission_view(session.store, found, mission)


@operation("land a mission that was called off")
def land(session: Session, mission: str, rig: str | None) -> BranchedMissionView:
    """Have the whole offered again, after its row was cancelled."""
    store = session.store
    found = session.team(rig)
    with store.transaction():
        own = store.mission_branches.latest(found.name, mission)
        if not own:
            raise RigError(f"No mission {mission} has a branch of its own. See: rig mission list")
        if own.state != BranchState.RESTING or not store.rows.count_on_branch(found.name, mission):
            raise RigError(f"Mission {mission} was not called off: {describe_branch(store, found, own)}.")
        store.mission_branches.update(own, state=BranchState.BUILDING, gathered_at=time.time())
        store.log("mission.resumed", found, session.actor, mission=mission)
    session.wake_for(found)
    return branched_mission_view(store, found, mission)
