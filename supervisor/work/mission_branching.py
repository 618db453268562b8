"""Putting a mission on a branch of its own."""

import re

from supervisor.model.errors import BadInput, RigError
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row
from supervisor.model.text import MAX_LABEL, listed
from supervisor.session import Session
from supervisor.work import mission_rows

NO_BRANCH = ("none", "no", "n/a", "-")
BRANCH = r"\w[\w+.-]*(/\w[\w+.-]*)*"  # Fewer than git allows, so that a brief's commands need no quoting.


def branch_name(rig: Rig, given: str | None) -> str | None:
    """Check a name for a mission's branch. The trunk's own says that it has none."""
    name = (given or "").strip()
    if not name or name.lower() in NO_BRANCH or name in (rig.rules.trunk, rig.rules.onto(rig.rules.trunk)):
        return None
    is_plain = len(name) <= MAX_LABEL and re.fullmatch(BRANCH, name) and not re.search(r"\.\.|\.(lock)?(/|$)", name)
    if not is_plain or name == "HEAD":
        raise BadInput(f"{name[:80]!r} cannot name the mission's branch. Give a name like feature/refunds.")
    if name.partition("/")[0] in ("rig", "refs", rig.rules.trunk, rig.rules.push):
        raise BadInput(f"A mission's branch cannot start with {name.partition('/')[0]}. Give another name.")
    return name


def put_on_branch(session: Session, rig: Rig, mission: str, name: str) -> None:
    """Put a mission on a branch, with its unstarted rows and each that joins it later. Call it in a transaction."""
    store = session.store
    for other in store.mission_branches.open(rig.name):
        if (other.mission, other.name) == (mission, name):
            return
        if other.name == name or (other.mission == mission and other.state != BranchState.UNCUT):
            raise RigError(f"Mission {other.mission} is already being built on {other.name}. See: rig mission list")
        if other.mission == mission:  # git may have refused its first name.
            store.mission_branches.delete(other)
    # The trunk is merged into it and rows land there with no approval, which is wrong for a branch such as `release`.
    if session.caller and _exists(rig, name):
        session.require_human(f"build a mission on a branch that already exists, as {name} does")
    open_rows = store.rows.open(rig.name)
    _require_movable(open_rows, mission, name)
    store.mission_branches.add(MissionBranch(rig.name, mission, name))
    for row in open_rows:
        if row.mission == mission and not row.branch and row.flow != WITNESS:
            placed = mission_rows.place_anew(store, rig, row, keep_base=row.part != MissionPart.TASK)
            store.rows.update(row, base=placed.base, part=placed.part)
    store.log("mission.branched", rig, session.actor, mission=mission, branch=name)


def _require_movable(open_rows: list[Row], mission: str, name: str) -> None:
    """Refuse a branch that other work is to land on, and a mission that has started."""
    unrelated = [row.id for row in open_rows if row.base == name and row.mission != mission]
    if unrelated:
        raise RigError(f"Row {listed(unrelated)}, of other work, is to land on {name}. Give another name.")
    started = [row.id for row in open_rows if row.mission == mission and row.branch and row.lands]
    if started:
        raise RigError(
            f"Row {listed(started)} of {mission} has started, so the mission cannot move to a branch. "
            "Wait until that has landed, or cancel it."
        )


def _exists(rig: Rig, name: str) -> bool:
    from supervisor.host.git.repository import Git  # Late, as it loads GitPython.

    return any(map(Git(rig.repo).commit, (f"refs/heads/{name}", rig.rules.tip_of(name))))
