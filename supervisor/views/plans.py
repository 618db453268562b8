"""What approving a plan would do, as callers see it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from typing_extensions import TypedDict

from supervisor.host.git.repository import Git
from supervisor.imports import markdown_plan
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
from supervisor.work import importing
from supervisor.work.importing import Imported
from supervisor.work.transitions import draft_problem

MOST_COMPARED = 200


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
    waves: list[list[str]]
    beside: BesideView
    gaps: list[str]
    rows: list[TaskView]
    text: str


class ApprovedPlanView(PlanView):
    ask: AskView | None  # From a seat, the plan goes to the user instead.
    added_rows: list[int]


class TaskProgressView(TypedDict):
    line: int
    row: int
    done: bool


def plan_view(session: Session, rig: Rig, text: str, name: str, rehearsed: Imported, others: Sequence[Row]) -> PlanView:
    """Describe a plan from an import of it that was rolled back. `others` are the rows that were open before."""
    items = markdown_plan.read(text, name)
    outline = markdown_plan.outline(text, name)
    rows = [row for row in rehearsed.added if not row.finished]
    # The rows have no numbers until they are made, so they go by the plan's.
    names = {item.key: item.name for item in items}
    label = {row.id: names[row.key or ""] for row in rows}
    waves = missions.waves(missions.predecessors(rows))
    wave_of = wave_numbers(waves)
    gaps = [
        *_draft_gaps(rig, rows, items),
        *_scope_gaps(rows, label, waves),
        *_role_gaps(session, rig, rows, {item.role for item in items}),
        *_plan_gaps(Path(name), rehearsed),
        *_rig_gaps(session, rig, rehearsed.branch),
        *rehearsed.notes,
    ]
    view: PlanView = {
        "rig": rig.name,
        "mission": items[0].fields["mission"],
        "branch": rehearsed.branch,
        "trunk": rig.rules.trunk,
        "success": outline.success or None,
        "open_questions": outline.questions or None,
        "existing": rehearsed.existing,
        "waves": [[label[number] for number in wave] for wave in waves],
        "beside": _beside_view(rows, label, others),
        "gaps": gaps,
        "rows": [_task_view(row, label[row.id], wave_of.get(row.id)) for row in rows],
        "text": "",
    }
    commands = verify_commands.listing({f"Task {label[row.id]}": row.verify for row in rows})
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


def _plan_gaps(path: Path, rehearsed: Imported) -> Iterator[str]:
    if path.name == PLAN and any(path.parent.glob("review-*.md")):
        yield "The plan has comments that have not been answered. In rig plan, run: /finalize"
    if rehearsed.existing:
        yield "Tasks that are already on the board keep what they were given. To change one: rig queue edit ROW"


def _draft_gaps(rig: Rig, rows: Sequence[Row], items: Sequence[Item]) -> Iterator[str]:
    items_by_key = {item.key: item for item in items}
    for row in rows:
        if row.state == RowState.DRAFT:
            item = items_by_key[row.key or ""]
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
    for role in sorted(named - roles - {*importing.BUILDERS}):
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
