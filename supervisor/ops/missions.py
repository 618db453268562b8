"""Groups of rows: how they stand, and building one on a branch of its own."""

import shlex
import time
from collections import Counter

from supervisor.model.errors import BadInput, RigError
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import RowState
from supervisor.model.text import MAX_LABEL, iso, one_line, suggest
from supervisor.ops import OpenTo, operation
from supervisor.rules import missions
from supervisor.session import Data, Session
from supervisor.store.store import Store
from supervisor.views import payloads
from supervisor.work import mission_plans, witness
from supervisor.work.mission_branching import branch_name, put_on_branch


def progress(name: str, states: Counter[str]) -> Data:
    total = states.total() - states[RowState.CANCELLED]
    return {"name": name, "done": states[RowState.DONE], "total": total, "row_states": dict(states)}


def _standing(store: Store, rig: Rig, name: str) -> Data:
    """Say where a mission's work is, and what its latest witness made of it."""
    branch = store.mission_branches.latest(rig.name, name)
    proof = store.proofs.last_witnessed(rig.name, name)
    shown: Data = {"branch": None, "witness": None}
    if branch:
        text = _where(store, rig, branch)
        shown["branch"] = {"name": branch.name, "state": branch.state, "row": branch.final_row, "text": text}
    if proof:
        shown["witness"] = {
            "row": proof.row_id,
            "passed": proof.passed,
            "at": iso(proof.created_at),
            "summary": proof.summary,
            "filed": [row.id for row in witness.findings(store, proof)],
            "text": witness.describe(store, proof, 160),
        }
    return shown


def _where(store: Store, rig: Rig, branch: MissionBranch) -> str:
    trunk = rig.rules.trunk
    whole = store.rows.get(branch.final_row)
    if branch.state == BranchState.LANDED or (whole and whole.state == RowState.DONE and whole.landing.merged):
        return f"built on {branch.name}, and landed on {trunk}" + (f" as row {whole.id}" if whole else "")
    count = store.rows.count_on_branch(rig.name, branch.mission)
    text = f"{count} on its branch {branch.name}, and not on {trunk}" if count else f"nothing is on {branch.name} yet"
    if whole and not whole.finished:
        return f"{text}. The whole is row {whole.id}, {whole.state} at {whole.stage}"
    if branch.state == BranchState.RESTING and count:
        return f"{text}. To land it after all: rig mission land {shlex.quote(branch.mission)}"
    return text


@operation(open_to=OpenTo.SEATS)
def list_missions(session: Session, rig: str | None) -> list[Data]:
    store = session.store
    found = session.rig(rig)
    counts: dict[str, Counter[str]] = {}
    for name, state, count in store.rows.missions(found.name):
        counts.setdefault(name, Counter())[state] = count
    return [progress(name, states) | _standing(store, found, name) for name, states in sorted(counts.items())]


def to_report(session: Session, rig: Rig, since: float) -> list[Data]:
    """List, for a summary, those that their witness has lately failed, and then the others that are under way."""
    failed = []
    under_way = []
    for one in list_missions(session, rig.name):
        branch = one["branch"]
        verdict = one["witness"]
        is_open = one["done"] < one["total"]
        if branch and branch["state"] != BranchState.LANDED:
            is_open = is_open or session.store.rows.count_on_branch(rig.name, one["name"]) > 0
        if verdict and not verdict["passed"] and (is_open or verdict["at"] >= iso(since)):
            failed.append(one)
        elif is_open:
            under_way.append(one)
    return [*failed, *under_way]


@operation(open_to=OpenTo.SEATS)
def show(session: Session, name: str, rig: str | None) -> Data:
    store = session.store
    found = session.rig(rig)
    now = time.time()
    rows = store.rows.of_mission(found.name, name)
    if not rows and not store.mission_branches.latest(found.name, name):
        raise RigError(
            f"There is no mission {name}. {suggest(name, (one['name'] for one in list_missions(session, rig)))}"
        )
    before = missions.predecessors([row for row in rows if row.flow != WITNESS])
    waves = missions.waves(before)
    wave_of = {number: wave for wave, numbers in enumerate(waves, 1) for number in numbers}
    worked = {row.id: missions.worked(store.assignments.of(row.id), now) for row in rows}
    waited = {row.id: missions.waited(row, worked[row.id], now) for row in rows}
    done = {row.id for row in rows if row.state == RowState.DONE}
    keys = ("id", "summary", "state", "stage", "owner", "reason", "slice", "base", "part")
    plans = store.plans.of(found.name, name)
    return progress(name, Counter(row.state for row in rows)) | {
        **_standing(store, found, name),
        "plan": "\n\n".join(plan.text for plan in plans) or None,
        "request": [remark.text for remark in mission_plans.request_of(plans)],
        "waves": waves,
        "critical_path": missions.critical_path(before, worked, done),
        "worked_seconds": round(sum(worked.values())),
        "waited_seconds": round(sum(waited.values())),
        "rows": [
            {key: value for key, value in payloads.row(row, found.state).items() if key in keys}
            | {
                "wave": wave_of.get(row.id),
                "worked_seconds": round(worked[row.id]),
                "waited_seconds": round(waited[row.id]),
            }
            for row in rows
        ],
    }


def _require_leader(session: Session, rig: Rig, action: str) -> None:
    if not (session.caller and (session.caller.role, session.caller.rig) == ("lead", rig.name)):
        session.require_human(action)


@operation(open_to=OpenTo.SEATS)
def branch(session: Session, mission: str, name: str, rig: str | None) -> Data:
    found = session.team(rig)
    mission = one_line(mission, "mission", MAX_LABEL)
    _require_leader(session, found, "put a mission on a branch")
    checked = branch_name(found, name)
    if not checked:
        raise BadInput(f"Name a branch other than {found.rules.trunk}, like feature/refunds.")
    with session.store.transaction():
        put_on_branch(session, found, mission, checked)
    session.wake_for(found)
    return {"name": mission, "trunk": found.rules.trunk} | _standing(session.store, found, mission)


@operation("land a mission that was called off")
def land(session: Session, mission: str, rig: str | None) -> Data:
    """Have the whole offered again, after its row was cancelled."""
    store = session.store
    found = session.team(rig)
    with store.transaction():
        own = store.mission_branches.latest(found.name, mission)
        if not own:
            raise RigError(f"No mission {mission} has a branch of its own. See: rig mission list")
        if own.state != BranchState.RESTING or not store.rows.count_on_branch(found.name, mission):
            raise RigError(f"Mission {mission} was not called off: {_where(store, found, own)}.")
        store.mission_branches.update(own, state=BranchState.BUILDING, gathered_at=time.time())
        store.log("mission.resumed", found, session.actor, mission=mission)
    session.wake_for(found)
    return {"name": mission, "trunk": found.rules.trunk} | _standing(store, found, mission)
