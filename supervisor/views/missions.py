"""Missions, as callers see them."""

import shlex
import time
from collections import Counter
from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import Assignment, Row, RowState
from supervisor.model.text import iso
from supervisor.rules import missions
from supervisor.store.store import Store
from supervisor.views.rows import row_reason
from supervisor.work import mission_plans, witness


class MissionBranchView(TypedDict):
    name: str
    state: str
    row: int | None  # The one that takes the branch to the trunk.
    text: str


class WitnessView(TypedDict):
    """What the mission's latest witness made of it."""

    row: int
    passed: bool
    at: str
    summary: str
    filed: list[int]
    text: str


class MissionCountsView(TypedDict):
    name: str
    done: int
    total: int
    row_states: dict[str, int]


class MissionView(MissionCountsView):
    branch: MissionBranchView | None
    witness: WitnessView | None


class BranchedMissionView(TypedDict):
    name: str
    trunk: str
    branch: MissionBranchView | None
    witness: WitnessView | None


class MissionRowView(TypedDict):
    id: int
    summary: str
    stage: str
    state: str
    owner: str | None
    slice: str | None
    base: str
    reason: str | None
    part: str | None
    wave: int | None
    worked_seconds: int
    waited_seconds: int


class PlanDocumentView(TypedDict):
    path: str
    text: str


class MissionDetailView(MissionView):
    plan: str | None
    request: list[str]
    waves: list[list[int]]
    critical_path: list[int]
    worked_seconds: int
    waited_seconds: int
    rows: list[MissionRowView]


def mission_counts_view(name: str, states: Counter[str]) -> MissionCountsView:
    total = states.total() - states[RowState.CANCELLED]
    return {"name": name, "done": states[RowState.DONE], "total": total, "row_states": dict(states)}


def mission_views(store: Store, rig: Rig) -> list[MissionView]:
    counts: dict[str, Counter[str]] = {}
    for name, state, count in store.rows.missions(rig.name):
        counts.setdefault(name, Counter())[state] = count
    return [_mission_view(store, rig, name, states) for name, states in sorted(counts.items())]


def _mission_view(store: Store, rig: Rig, name: str, states: Counter[str]) -> MissionView:
    return {
        **mission_counts_view(name, states),
        "branch": _branch_view(store, rig, name),
        "witness": _witness_view(store, rig, name),
    }


def branched_mission_view(store: Store, rig: Rig, name: str) -> BranchedMissionView:
    return {
        "name": name,
        "trunk": rig.rules.trunk,
        "branch": _branch_view(store, rig, name),
        "witness": _witness_view(store, rig, name),
    }


def mission_detail_view(store: Store, rig: Rig, name: str, rows: Sequence[Row]) -> MissionDetailView:
    now = time.time()
    predecessors = missions.predecessors([row for row in rows if row.flow != WITNESS])
    waves = missions.waves(predecessors)
    wave_of = wave_numbers(waves)
    worked = {row.id: missions.worked(_turns_at(store, row), now) for row in rows}
    waited = {row.id: missions.waited(row, worked[row.id], now) for row in rows}
    done = {row.id for row in rows if row.state == RowState.DONE}
    plans = store.plans.of(rig.name, name)
    return {
        **_mission_view(store, rig, name, Counter(row.state for row in rows)),
        "plan": "\n\n".join(plan.text for plan in plans if plan.text) or None,
        "request": [remark.text for remark in mission_plans.request_of(plans)],
        "waves": waves,
        "critical_path": missions.critical_path(predecessors, worked, done),
        "worked_seconds": round(sum(worked.values())),
        "waited_seconds": round(sum(waited.values())),
        "rows": [
            {
                "id": row.id,
                "summary": row.summary,
                "stage": row.stage,
                "state": row.state,
                "owner": row.owner,
                "slice": row.slice,
                "base": row.base,
                "reason": row_reason(row, rig.state),
                "part": row.part or None,
                "wave": wave_of.get(row.id),
                "worked_seconds": round(worked[row.id]),
                "waited_seconds": round(waited[row.id]),
            }
            for row in rows
        ],
    }


def _turns_at(store: Store, row: Row) -> list[Assignment]:
    return [turn for one in (row, *store.rows.attempts_at(row)) for turn in store.assignments.of(one.id)]


def wave_numbers(waves: Sequence[Sequence[int]]) -> dict[int, int]:
    """Return the wave of each row, counted from 1."""
    wave_of: dict[int, int] = {}
    for wave, numbers in enumerate(waves, 1):
        wave_of.update(dict.fromkeys(numbers, wave))
    return wave_of


def _branch_view(store: Store, rig: Rig, mission: str) -> MissionBranchView | None:
    branch = store.mission_branches.latest(rig.name, mission)
    if not branch:
        return None
    return {
        "name": branch.name,
        "state": branch.state,
        "row": branch.final_row,
        "text": describe_branch(store, rig, branch),
    }


def _witness_view(store: Store, rig: Rig, mission: str) -> WitnessView | None:
    proof = store.proofs.last_witnessed(rig.name, mission)
    if not proof:
        return None
    return {
        "row": proof.row_id,
        "passed": proof.passed,
        "at": iso(proof.created_at),
        "summary": proof.summary,
        "filed": [row.id for row in witness.findings(store, proof)],
        "text": witness.describe(store, proof, 160),
    }


def describe_branch(store: Store, rig: Rig, branch: MissionBranch) -> str:
    """Say where a mission's work is."""
    trunk = rig.rules.trunk
    final_row = store.rows.get(branch.final_row)
    if branch.state == BranchState.LANDED or (
        final_row and final_row.state == RowState.DONE and final_row.landing.merged
    ):
        landed = f"built on {branch.name}, and landed on {trunk}"
        return f"{landed} as row {final_row.id}" if final_row else landed
    count = store.rows.count_on_branch(rig.name, branch.mission)
    text = f"{count} on its branch {branch.name}, and not on {trunk}" if count else f"nothing is on {branch.name} yet"
    if final_row and not final_row.finished:
        return f"{text}. Its final row is row {final_row.id}, {final_row.state} at {final_row.stage}"
    if branch.state == BranchState.RESTING and count:
        return f"{text}. To land it after all: rig mission land {shlex.quote(branch.mission)}"
    return text
