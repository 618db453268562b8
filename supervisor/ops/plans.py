"""From a plan to a mission, on the human's yes, and back to its checkboxes."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from supervisor.answers.plans import add_rows
from supervisor.host.git.repository import Git
from supervisor.imports import markdown_plan
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.missions import Plan
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.text import listed
from supervisor.ops import OpenTo, operation
from supervisor.planning import sessions
from supervisor.planning.council import PLAN
from supervisor.planning.plan_requests import request_for
from supervisor.rules import contract, missions, scope, verify_commands
from supervisor.session import Data, Session
from supervisor.spec import prompts
from supervisor.views import payloads
from supervisor.work import importing
from supervisor.work.transitions import find

MOST_COMPARED = 200


@operation(open_to=OpenTo.SEATS)
def latest(session: Session, rig: str | None) -> str:
    """The council's latest plan for this repository, or else one in the repository's root."""
    repo = session.rig(rig).repo if rig or not session.repo() else str(session.repo())
    paths = [session.home.plan(one.name) / PLAN for one, _ in sessions.sessions(session) if one.repo == repo]
    paths = sorted(filter(Path.is_file, paths), key=os.path.getmtime, reverse=True)
    found = paths or list(filter(Path.is_file, [session.folder / PLAN] if session.folder else []))
    if not found:
        raise RigError(f"There is no plan for {repo}. Name its file, or make one with: rig plan")
    return str(found[0])


def _team_for(session: Session, rig: str | None) -> Rig:
    """A plan was made for one repository, so the only rig will not do if it is on another."""
    if (
        not rig
        and not session.caller
        and (repo := session.repo())
        and all(one.repo != str(repo) for one in session.likely_rigs())
    ):
        raise RigError(f"There is no team on {repo} to build it. Start one, then approve again: rig up core")
    return session.team(rig)


@operation(open_to=OpenTo.SEATS)
def preview(session: Session, text: str, name: str, rig: str | None, branch: str | None = None) -> Data:
    """What approving would do: the same work, rolled back."""
    store = session.store
    found = _team_for(session, rig)
    items = markdown_plan.read(text, name)
    mission = items[0].fields["mission"]
    quiet = session.quietly()
    quiet.has_users_word = True  # As it would after a yes.
    outline = markdown_plan.outline(text, name)
    others = store.rows.open(found.name)
    with importing.rehearsal(store):
        result = importing.take(quiet, found, text, name, (), branch=branch)
        rows = [row for row in (find(store, one["id"]) for one in result["rows"]) if not row.finished]
    # The rows have no numbers until they are made, so they go by the plan's.
    labels = {item.key: item.name for item in items}
    label = {row.id: labels[row.key or ""] for row in rows}
    waves = missions.waves(missions.predecessors(rows))
    wave_of = {number: wave for wave, numbers in enumerate(waves, 1) for number in numbers}
    roles = {item.role for item in items}
    gaps = [*_task_gaps(rows, label, waves), *_role_gaps(session, found, rows, roles)]
    if Path(name).name == PLAN and any(Path(name).parent.glob("review-*.md")):
        gaps.append("The plan has comments that have not been answered. In rig plan, run: /finalize")
    if result["existing"]:
        gaps.append("Tasks that are already on the board keep what they were given. To change one: rig queue edit ROW")
    shown = {
        "rig": found.name,
        "mission": mission,
        "branch": result["branch"],
        "trunk": found.rules.trunk,
        "success": outline.success or None,
        "open_questions": outline.questions or None,
        "existing": result["existing"],
        "waves": [[label[number] for number in wave] for wave in waves],
        "beside": beside(rows, label, others),
        "gaps": [*gaps, *_rig_gaps(session, found, result["branch"]), *result["notes"]],
        "rows": [
            {key: getattr(row, key) for key in ("summary", "state", "flow", "scope", "verify")}
            | {
                "fresh": row.routing.new_conversation_per_seat,
                "task": label[row.id],
                "wave": wave_of.get(row.id),
                "role": row.stages[0].role,
                "pause": row.pause or None,
                "success": contract.fields(row).get("success"),
            }
            for row in rows
        ],
    }
    commands = verify_commands.listing({f"Task {label[row.id]}": row.verify for row in rows})
    return shown | {"text": f"{prompts.compose(found, 'rooms/plan', shown)}\n\n{commands}".strip()}


def _task_gaps(rows: Sequence[Row], label: Mapping[int, str], waves: Sequence[Sequence[int]]) -> Iterator[str]:
    for row in rows:
        if row.state == RowState.DRAFT:
            yield f"Task {label[row.id]} stays a draft: {row.reason.partition('. ')[0]}."
    crowded = {number for wave in waves if len(wave) > 1 for number in wave}
    loose = [label[row.id] for row in rows if not row.scope and row.lands and row.id in crowded]
    if loose:
        yield f"These run beside others with no scope, and may conflict: {listed(loose)}."


def _role_gaps(session: Session, rig: Rig, rows: Sequence[Row], named: set[str]) -> Iterator[str]:
    roles = {seat.role for seat in session.store.seats.all(rig.name) if seat.is_agent}
    for role in sorted({stage.role for row in rows for stage in row.stages if stage.role} - roles):
        yield f"No seat has the role {role}, so rows will wait for one."
    for role in sorted(named - roles - {*importing.BUILDERS}):
        yield f"The plan names the role {role}, which the team lacks, so a builder gets those tasks."


def _rig_gaps(session: Session, rig: Rig, branch: str | None) -> Iterator[str]:
    is_known = any(one.name == branch for one in session.store.mission_branches.open(rig.name))
    if branch and not is_known and session.context.has_clone(rig) and Git(rig.repo).commit(rig.rules.tip_of(branch)):
        yield f"The branch {rig.rules.onto(branch)} exists, so what it already has will land with the mission."
    if not rig.rules.check and (rig.rules.untested or rig.trunk_check.waived):
        yield "The rig has no check, so rows will land untested."
    elif not rig.rules.check:
        yield "The rig has no check, so you will be asked before a row without tests lands."
    if rig.state != "up":
        yield f"{rig.name} is {rig.state}, so nothing starts yet."


def beside(rows: Sequence[Row], label: Mapping[int, str], others: Sequence[Row]) -> Data:
    """Describe the rows that are open already. Those that have begun are compared first; overlaps are listed first."""
    tasks: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        tasks.setdefault(row.scope, []).append(label[row.id])
    compared = sorted(others, key=lambda row: (not row.branch, not row.scope, row.id))[:MOST_COMPARED]
    shown = [
        {key: getattr(row, key) for key in ("id", "summary", "state", "mission", "scope")}
        | {"overlaps": [task for own, some in tasks.items() if scope.overlap(own, row.scope) for task in some]}
        for row in compared
    ]
    counts = Counter(row.mission for row in others if row.mission)
    return {
        "open_rows": len(others),
        "missions": [{"name": name, "open_rows": count} for name, count in sorted(counts.items())],
        "rows": sorted(shown, key=lambda row: (not row["overlaps"], row["id"])),
    }


@operation(open_to=OpenTo.SEATS)
def approve(session: Session, text: str, name: str, rig: str | None, branch: str | None = None) -> Data:
    """A seat can only put it to the human. The ask keeps the plan, so that a yes is for just what was shown."""
    store = session.store
    found = _team_for(session, rig)
    shown = preview(session, text, name, found.name, branch)
    request = tuple(request_for(session, found, text))
    plan = Plan(found.name, shown["mission"], text, request=request, branch=branch)
    seat = session.caller
    if not seat:
        return shown | {"ask": None, "added_rows": add_rows(session, found, plan, name)}
    if not shown["rows"]:
        raise RigError("Every task of that plan is done or already on the board. See: rig mission list")
    commands: list[str] = []
    for row in shown["rows"]:
        commands += row["verify"]
    ask = Ask(
        found.name,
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
    return shown | {"ask": payloads.ask(ask), "added_rows": []}


@operation(open_to=OpenTo.SEATS)
def progress(session: Session, text: str, name: str, rig: str | None) -> list[Data]:
    """For each task that is on the board, its line and whether its row is done."""
    found = _team_for(session, rig)
    rows = [(item, session.store.rows.keyed(found.name, item.key)) for item in markdown_plan.read(text, name)]
    return [{"line": item.line, "row": row.id, "done": row.state == RowState.DONE} for item, row in rows if row]


def _withdraw_earlier_proposals(session: Session, plan: Plan) -> None:
    """Withdraw what the calling seat has proposed before for the same mission."""
    store = session.store
    for ask in store.asks.open(plan.rig):
        earlier = store.plans.proposed_in(ask) if ask.seat == session.actor else None
        if earlier and earlier.mission == plan.mission:
            asks.close(store, ask, None, session.actor)
            store.plans.delete(earlier)
