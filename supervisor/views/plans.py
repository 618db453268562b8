"""What approving a plan would do, as callers see it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from typing_extensions import TypedDict

from supervisor.host.git.repository import Git
from supervisor.imports.item import Item
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.text import clean, listed
from supervisor.planning.council import PLAN
from supervisor.rules import contract, missions, scope, verify_commands
from supervisor.session import Session
from supervisor.spec import prompts
from supervisor.views.asks import AskView
from supervisor.views.missions import wave_numbers
from supervisor.work.imported_rows import BUILDERS
from supervisor.work.plan_importing import ImportedPlan
from supervisor.work.transitions import draft_problem

MOST_COMPARED = 200
MOST_SKIPPED = 20


class TaskView(TypedDict):
    summary: str
    state: str
    flow: str
    scope: list[str]
    verify: list[str]
    fresh: bool
    task: str
    wave: int | None
    role: str | None
    pause: str | None
    success: str | None


class OpenRowView(TypedDict):
    id: int
    summary: str
    state: str
    mission: str | None
    scope: list[str]
    overlaps: list[str]  # The plan's tasks that may change the same files.


class OpenMissionView(TypedDict):
    name: str
    open_rows: int


class BesideView(TypedDict):
    """The work that is open already."""

    open_rows: int
    missions: list[OpenMissionView]
    rows: list[OpenRowView]


class PlanView(TypedDict):
    rig: str
    mission: str
    branch: str | None
    trunk: str
    success: str | None
    open_questions: str | None
    existing: int
    changes: list[str]  # What becomes of the rows that the plan already has.
    waves: list[list[str]]
    beside: BesideView
    gaps: list[str]
    rows: list[TaskView]
    text: str


class ApprovedPlanView(PlanView):
    ask: AskView | None  # From a seat, the plan goes to the user instead.
    added_rows: list[int]


class ProgressView(TypedDict):
    """How far the tasks in a plan's file have come."""

    tasks: int  # Those that have a row.
    done: int
    text: str  # The file, with those that are done ticked.
    changed: int


def plan_view(session: Session, rig: Rig, plan: ImportedPlan, others: Sequence[Row]) -> PlanView:
    """Describe a plan from an import of it that was rolled back. `others` are the rows that were open before."""
    items = plan.reading.items
    rehearsed = plan.imported
    rows = [row for row in rehearsed.added if not row.finished and not row.children]
    # The rows have no numbers until they are made, so they go by the plan's.
    label = {row.id: name for name, row in rehearsed.rows.items()}
    waves = missions.waves(missions.predecessors([row for row in rehearsed.added if not row.finished]))
    wave_of = wave_numbers(waves)
    gaps = [
        *_draft_gaps(rig, rows, {rehearsed.rows[item.name].id: item for item in items}),
        *_scope_gaps(rows, label, waves),
        *_role_gaps(session, rig, rows, {item.role for item in items}),
        *_plan_gaps(plan),
        *_rig_gaps(session, rig, plan.branch),
        *rehearsed.notes,
    ]
    view: PlanView = {
        "rig": rig.name,
        "mission": plan.reading.mission,
        "branch": plan.branch,
        "trunk": rig.rules.trunk,
        "success": plan.reading.success or None,
        "open_questions": plan.reading.questions or None,
        "existing": rehearsed.existing,
        "changes": list(_changes(plan)),
        "waves": [[label[number] for number in wave] for wave in waves],
        "beside": _beside_view(rows, label, others),
        "gaps": gaps,
        "rows": [_task_view(row, label[row.id], wave_of.get(row.id)) for row in rows],
        "text": "",
    }
    commands = verify_commands.listing({f"Task {label[row.id]}": row.verify for row in [*rows, *rehearsed.updated]})
    view["text"] = f"{prompts.compose(rig, 'rooms/plan', view)}\n\n{commands}".strip()
    return view


def _task_view(row: Row, task: str, wave: int | None) -> TaskView:
    return {
        "summary": row.summary,
        "state": row.state,
        "flow": row.flow,
        "scope": list(row.scope),
        "verify": list(row.verify),
        "fresh": row.routing.new_conversation_per_seat,
        "task": task,
        "wave": wave,
        "role": row.stages[0].role,
        "pause": row.pause or None,
        "success": contract.fields(row).get("success"),
    }


def _beside_view(rows: Sequence[Row], label: Mapping[int, str], others: Sequence[Row]) -> BesideView:
    """Describe the rows that are open already. Those that have begun are compared first; overlaps are listed first."""
    tasks_by_scope: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        tasks_by_scope.setdefault(row.scope, []).append(label[row.id])
    compared: list[OpenRowView] = []
    for row in sorted(others, key=lambda row: (not row.branch, not row.scope, row.id))[:MOST_COMPARED]:
        overlaps = []
        for patterns, tasks in tasks_by_scope.items():
            if scope.overlap(patterns, row.scope):
                overlaps += tasks
        compared.append(
            {
                "id": row.id,
                "summary": row.summary,
                "state": row.state,
                "mission": row.mission,
                "scope": list(row.scope),
                "overlaps": overlaps,
            }
        )
    counts = Counter(row.mission for row in others if row.mission)
    return {
        "open_rows": len(others),
        "missions": [{"name": name, "open_rows": count} for name, count in sorted(counts.items())],
        "rows": sorted(compared, key=lambda row: (not row["overlaps"], row["id"])),
    }


def _changes(plan: ImportedPlan) -> Iterator[str]:
    for row in plan.imported.updated:
        yield f"Row {row.id} is updated: {row.summary}"
    for row in plan.imported.closed:
        yield f"Row {row.id} is {row.state}, as the plan says: {row.summary}"
    for row in plan.imported.removed:
        yield f"Row {row.id} is cancelled, as it is no longer in the plan: {row.summary}"


def _plan_gaps(plan: ImportedPlan) -> Iterator[str]:
    path = Path(plan.name)
    if path.name == PLAN and any(path.parent.glob("review-*.md")):
        yield "The plan has comments that have not been answered. In rig plan, run: /finalize"
    for box in plan.reading.skipped[:MOST_SKIPPED]:
        yield f"Line {box.line} is no task, as {box.why}: {box.text}"


def _draft_gaps(rig: Rig, rows: Sequence[Row], item_of: Mapping[int, Item]) -> Iterator[str]:
    for row in rows:
        item = item_of[row.id]
        if row.hold:
            yield f"Task {item.name} is put on hold: {row.hold}."
        if row.state == RowState.DRAFT:
            problem = None if item.children else draft_problem(row, rig.rules)
            yield f"Task {item.name} stays a draft: {problem.cause if problem else clean(item.reason)}."


def _scope_gaps(rows: Sequence[Row], label: Mapping[int, str], waves: Sequence[Sequence[int]]) -> Iterator[str]:
    in_parallel: set[int] = set()
    for wave in waves:
        if len(wave) > 1:
            in_parallel.update(wave)
    unscoped = [label[row.id] for row in rows if not row.scope and row.lands and row.id in in_parallel]
    if unscoped:
        yield f"These run beside others with no scope, and may conflict: {listed(unscoped)}."


def _role_gaps(session: Session, rig: Rig, rows: Sequence[Row], named: set[str]) -> Iterator[str]:
    roles = {seat.role for seat in session.store.seats.all(rig.name) if seat.is_agent}
    needed: set[str] = set()
    for row in rows:
        needed.update(stage.role for stage in row.stages if stage.role)
    for role in sorted(needed - roles):
        yield f"No seat has the role {role}, so rows will wait for one."
    for role in sorted(named - roles - {*BUILDERS}):
        yield f"The plan names the role {role}, which the team lacks, so a builder gets those tasks."


def _rig_gaps(session: Session, rig: Rig, branch: str | None) -> Iterator[str]:
    is_known = any(open_branch.name == branch for open_branch in session.store.mission_branches.open(rig.name))
    if branch and not is_known and session.context.has_clone(rig) and Git(rig.repo).commit(rig.rules.tip_of(branch)):
        yield f"The branch {rig.rules.onto(branch)} exists, so what it already has will land with the mission."
    if not rig.rules.check and (rig.rules.untested or rig.trunk_check.waived):
        yield "The rig has no check, so rows will land untested."
    elif not rig.rules.check:
        yield "The rig has no check, so you will be asked before a row without tests lands."
    if rig.state != RigState.UP:
        yield f"{rig.name} is {rig.state}, so nothing starts yet."
