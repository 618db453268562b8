"""A mission's plan and the request behind it, and what each row's brief says of them."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.model.missions import Plan
from supervisor.model.names import WITNESS
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row
from supervisor.model.text import listed
from supervisor.store.store import Store
from supervisor.work import remarks

NEIGHBOURS = 8  # On each side of a row, in its brief.
MOST_COPIES = 1000
MOST_COPIED = 1 << 20  # Of a request, for all of a plan's rows: in remarks, and in characters.
MOST_ANSWERS = 50
MOST_PLAN = 4000
MOST_SUCCESS = 1500  # Characters in a brief.


class Brief(NamedTuple):
    name: str
    command: str  # The one that prints all of it.
    has_plan: bool
    success: str
    plan: str  # Only for those who judge the complete mission.
    rows: list[Row]  # The row itself, among its neighbours.
    left_out: int
    branch: str | None


class PlanBrief(NamedTuple):
    """What a brief says of the file that its row was imported from."""

    file: str
    ids: str
    is_in_repository: bool
    documents: list[str]  # Those that the worktree has.
    copies: list[str]  # The command that prints each of the others.


def of_its_file(store: Store, row: Row) -> PlanBrief | None:
    entry = row.plan_entry
    if not entry.file:
        return None
    brief = PlanBrief(entry.file, listed(entry.task_ids, 6), entry.is_in_repository, [], [])
    plan = store.plans.at(row.rig, entry.plan)
    if plan:
        copied = store.plan_documents.paths_of(plan)
        for path in plan.documents:
            if path in copied:
                brief.copies.append(shlex.join(["rig", "mission", "show", plan.mission, "--file", path]))
            else:
                brief.documents.append(path)
    return brief


def for_brief(store: Store, rig: Rig, row: Row) -> Brief | None:
    """Return what a row's brief says of its mission, if it has one."""
    if not row.mission:
        return None
    command = f"rig mission show {shlex.quote(row.mission)}"
    plans = store.plans.of(rig.name, row.mission)
    judges_mission = row.part == MissionPart.FINAL or row.flow == WITNESS  # Then its body lists the rows.
    others = [] if judges_mission else store.rows.around(row, NEIGHBOURS)
    total = sum(store.rows.mission_counts(rig.name, row.mission).values())
    return Brief(
        name=row.mission,
        command=command,
        has_plan=any(plan.text for plan in plans),
        success=_shortened("\n".join(plan.summary for plan in plans if plan.summary), MOST_SUCCESS),
        plan=_shortened("\n\n".join(plan.text[: MOST_PLAN + 1] for plan in plans if plan.text), MOST_PLAN)
        if judges_mission
        else "",
        rows=sorted([*others, row], key=lambda other: other.id) if others else [],
        left_out=total - len(others) - 1,
        branch=row.base if row.on_mission_branch else None,
    )


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n(It goes on.)"


def attach_request(store: Store, request: Sequence[Remark], rows: Sequence[Row]) -> None:
    """Give each row what the user asked for. In a large plan one row has the words, and the others say which."""
    if not (request and rows):
        return
    first, *others = rows
    remarks.attach(store, first, request)
    size = sum(len(remark.text) for remark in request)
    if len(request) * len(rows) > MOST_COPIES or size * len(rows) > MOST_COPIED:
        text = f"(The request is kept once for this whole plan. Read it with: rig queue show {first.id})"
        request = [request[0]._replace(text=text, question="", files=(), source=f"row {first.id}")]
    for row in others:
        remarks.attach(store, row, request)


def request_of(plans: Sequence[Plan]) -> list[Remark]:
    """List the remarks behind these plans, each once."""
    return list({remark.source: remark for plan in plans for remark in plan.request}.values())


def users_words(store: Store, rows: Sequence[Row]) -> list[Remark]:
    """Gather, for somebody who judges these rows together, the request and what the user has said of them since."""
    request = request_of(store.plans.of(rows[0].rig, rows[0].mission or ""))
    row_remarks = [remark for row in rows for remark in store.remarks.of(row.id)]
    # Without a plan, each row may have come from a request of its own.
    later = {
        remark.source or remark.id: remark
        for remark in row_remarks
        if not (request and remark.kind == RemarkKind.REQUEST)
    }
    known = {remark.source for remark in request}
    added = sorted((remark for remark in later.values() if remark.source not in known), key=lambda remark: remark.at)
    return [*request, *added[-MOST_ANSWERS:]]
