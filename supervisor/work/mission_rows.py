"""The rows of a mission that is built on a branch of its own: where they go, and what they wait for."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from supervisor.model.errors import FieldName, NotFound, RigError
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed, suggest
from supervisor.rules import missions
from supervisor.rules.waits import Wait
from supervisor.store.store import Store

if TYPE_CHECKING:
    from supervisor.host.git.repository import Git


def place(store: Store, rig: Rig, row: Row) -> Row:
    """Put a row on a mission's branch, if it names that mission or that branch."""
    if row.part:
        return row
    for branch in store.mission_branches.open(rig.name):
        if row.base == branch.name or (row.mission, row.base) == (branch.mission, rig.rules.trunk):
            return row._replace(mission=branch.mission, base=branch.name, part=MissionPart.TASK)
    return row


def place_anew(store: Store, rig: Rig, row: Row, *, keep_base: bool) -> Row:
    """Place a row that has been given a mission or a base. It may also be leaving a mission's branch."""
    if row.part == MissionPart.TASK:
        row = row._replace(part=MissionPart.NONE, base=row.base if keep_base else rig.rules.trunk)
    return place(store, rig, row)


def require_known(store: Store, rig: Rig, mission: str) -> None:
    """Refuse a name that no row of the rig has as its mission."""
    known = {name for name, _, _ in store.rows.missions(rig.name)}
    if mission not in known:
        raise NotFound(f"There is no mission {mission}. {suggest(mission, known)}")


def on_branch(branch: MissionBranch, rows: Sequence[Row]) -> list[Row]:
    """Return those of the rows that are built on a mission's branch."""
    return [row for row in rows if row.on_mission_branch and row.mission == branch.mission]


def waits(store: Store, rig: Rig, rows: Sequence[Row]) -> dict[int, Wait]:
    """Find those of the open rows that wait for a witness or for a mission's branch."""
    waiting = _for_witnesses(rows)
    branches = {branch.mission: branch for branch in store.mission_branches.open(rig.name)}
    if not branches:
        return waiting
    waiting |= _across_branches(store, rig, rows, branches)
    in_review = {row.id for row in rows if row.part == MissionPart.FINAL and row.current_stage.kind == StageKind.REVIEW}
    for branch in branches.values():
        building = on_branch(branch, rows)
        if branch.state == BranchState.UNCUT:
            waiting |= {row.id: Wait(f"waits for its mission's branch, {branch.name}, to be cut") for row in building}
        elif branch.final_row and branch.final_row in in_review and (building or branch.state == BranchState.BUILDING):
            numbers = tuple(row.id for row in building)
            late = f": row {listed(numbers)}" if numbers else ""
            waiting[branch.final_row] = Wait(f"waits for work that was added to its mission{late}", numbers)
    return waiting


def _for_witnesses(rows: Sequence[Row]) -> dict[int, Wait]:
    witness_rows = {row.mission: row.id for row in rows if row.flow == WITNESS}
    return {
        row.id: Wait(
            f"waits for the witness (row {witness_rows[row.mission]}), then for the human", (witness_rows[row.mission],)
        )
        for row in (rows if witness_rows else ())
        if row.mission in witness_rows and missions.is_stop(row)
    }


class _Landed(NamedTuple):
    """A landed row that an open one comes after."""

    number: int
    mission: str | None
    is_only_on_branch: bool
    at: float


def _across_branches(
    store: Store, rig: Rig, rows: Sequence[Row], branches: dict[str, MissionBranch]
) -> dict[int, Wait]:
    """Find the rows that come after one whose work has landed on another branch than their own."""
    later = [row for row in rows if row.after and row.state == RowState.QUEUED and row.part != MissionPart.FINAL]
    finished = {number for row in later for number in row.after} - {row.id for row in rows}
    finished -= store.rows.outside(rig.name, finished)
    landings = {landing[0]: _Landed(*landing) for landing in store.rows.landings_among(finished)}
    waiting = {}
    for row in later:
        for number in landings.keys() & set(row.after):
            wait = _wait_for_work_of(store, rig, row, landings[number], rows, branches)
            if wait:
                waiting[row.id] = wait
    return waiting


def _wait_for_work_of(
    store: Store, rig: Rig, row: Row, landed: _Landed, rows: Sequence[Row], branches: dict[str, MissionBranch]
) -> Wait | None:
    """Say why the landed row's work has yet to reach this row's base, if it has."""
    own = branches.get(row.mission or "") if row.on_mission_branch else None
    theirs = branches.get(landed.mission or "") if landed.is_only_on_branch else None
    if theirs:
        return None if theirs == own else _wait_for_mission(theirs, landed.number, rows)
    if own and _reached_trunk(store, landed.number, landed.mission, landed.at) > own.followed_at:
        catching_up = tuple(other.id for other in on_branch(own, rows) if other.part == MissionPart.CATCH_UP)
        return Wait(f"waits for {own.name} to take in {rig.rules.trunk}, which has row {landed.number}", catching_up)
    return None


def _wait_for_mission(branch: MissionBranch, number: int, rows: Sequence[Row]) -> Wait:
    if branch.state == BranchState.RESTING:
        reason = (
            f"comes after row {number}, which is only on {branch.name}, and that was called off. "
            f"Cancel this row, or: rig mission land {shlex.quote(branch.mission)}"
        )
        return Wait(reason, needs_human=True)
    ahead = tuple(other.id for other in rows if other.mission == branch.mission and other.part)
    return Wait(f"waits for mission {branch.mission} to land, since row {number} is only on {branch.name}", ahead)


def _reached_trunk(store: Store, number: int, mission: str | None, landed_at: float) -> float:
    row = store.rows.get(number) if mission else None
    final_row = final_row_of(store, row) if row else None
    return final_row.moved_at if final_row else landed_at


def landed_elsewhere(other: Row, row: Row) -> bool:
    """Say whether a mission's branch lies between the other's work and this row, which may then not have it yet."""
    is_apart = other.base != row.base and (other.on_mission_branch or row.on_mission_branch)
    return is_apart and other.state == RowState.DONE and bool(other.landing.merged) and row.part != MissionPart.FINAL


def merged_trunk(git: "Git", rig: Rig, row: Row | None, head: str) -> list[str]:
    """For a row that is to merge the trunk, find the commit that it has merged. It raises if there is none."""
    if not row or row.part != MissionPart.CATCH_UP:
        return []
    trunk, base = (git.tip(rig.rules.tip_of(name)) for name in (rig.rules.trunk, row.base))
    if git.is_ancestor(trunk, base):
        raise RigError(
            f"{row.base} has taken in {rig.rules.trunk} meanwhile. Say so, and add: ",
            FieldName("outcome"),
            " not-needed",
        )
    merged = git.fork_point(trunk, head)
    if git.is_ancestor(merged, base):
        command = f"git merge {rig.rules.onto(rig.rules.trunk)}"
        raise RigError(f"This row needs a merge commit, and has none. Run `{command}`, commit, and submit it again.")
    return [merged]


def final_row_of(store: Store, row: Row) -> Row | None:
    """Find the row that brought this one to the trunk from its mission's branch."""
    if row.part != MissionPart.DELIVERED:
        return None
    for branch in store.mission_branches.all(row.rig):
        final_row = store.rows.get(branch.final_row) if branch.mission == row.mission else None
        if final_row and (row.id in final_row.after or final_row.id > row.id):
            return final_row
    return None
