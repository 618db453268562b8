"""A revert, as callers see it before and after it is made."""

from collections.abc import Sequence
from typing import Annotated, assert_never

from typing_extensions import TypedDict

from supervisor.model.reverts import LeftOut, Tie
from supervisor.model.rows import Row, RowState
from supervisor.model.text import listed
from supervisor.views.choices import Choices
from supervisor.views.rows import RowView
from supervisor.work.dependents import Dependence, Dependent
from supervisor.work.revert_plans import Omission, RevertPlan, RevertStep


class NamedRowView(TypedDict):
    id: int
    summary: str
    state: Annotated[str, Choices(RowState)]


class RevertStepView(NamedRowView):
    """A landing that the revert takes out."""

    commit: str
    brought: list[int]  # The rows that go with it, if it is a mission's final row.
    conflicts: list[str]


class LeftOutView(NamedRowView):
    why: Annotated[str, Choices(LeftOut)]
    revert: int | None  # The row that has reverted it, or is about to.
    text: str  # `why` in words that follow "Row 7".


class TieView(TypedDict):
    kind: Annotated[str, Choices(Tie)]
    row: int
    files: list[str]
    text: str  # In words that follow "Row 7".


class DependentView(NamedRowView):
    """A row that stays, and depends on one that goes. It has landed if its state is `done`, and otherwise is open."""

    rig: str
    ties: list[TieView]


class RevertPreview(TypedDict):
    """What a revert would do."""

    rig: str
    base: str
    mission: str | None
    rows: list[RevertStepView]  # In the order in which they are taken out.
    left_out: list[LeftOutView]
    conflicts: list[str]  # With any, a builder writes the revert.
    dependents: list[DependentView]
    to_hold: list[NamedRowView]  # The mission's open rows.
    refusal: str | None  # Why `revert` would refuse.


class RevertView(RowView):
    """The row that reverts, which may be an earlier one."""

    is_new: bool
    left_out: list[LeftOutView]
    held: list[int]  # The mission's open rows.


def revert_preview(plan: RevertPlan, dependents: Sequence[Dependent], refusal: str | None) -> RevertPreview:
    return {
        "rig": plan.rig.name,
        "base": plan.base,
        "mission": plan.mission,
        "rows": [_step_view(step) for step in plan.steps],
        "left_out": left_out_views(plan),
        "conflicts": plan.conflicts,
        "dependents": [{**_named(row), "rig": row.rig, "ties": list(map(_tie_view, ties))} for row, ties in dependents],
        "to_hold": [_named(row) for row in plan.to_hold if plan.steps],
        "refusal": refusal,
    }


def _named(row: Row) -> NamedRowView:
    return {"id": row.id, "summary": row.summary, "state": row.state}


def _step_view(step: RevertStep) -> RevertStepView:
    brought = [row.id for row in step.brought]
    return {**_named(step.row), "commit": step.span.after, "brought": brought, "conflicts": list(step.conflicts)}


def left_out_views(plan: RevertPlan) -> list[LeftOutView]:
    views: list[LeftOutView] = []
    for omission in plan.omissions:
        revert = omission.revert.id if omission.revert else None
        views.append({**_named(omission.row), "why": omission.why, "revert": revert, "text": _why(omission, revert)})
    return views


def _why(omission: Omission, revert: int | None) -> str:
    row = omission.row
    match omission.why:
        case LeftOut.REVERTED:
            return f"is already reverted, by row {revert}"
        case LeftOut.BEING_REVERTED:
            return f"already has a revert on its way, row {revert}"
        case LeftOut.NOT_LANDED:
            return f"is {row.state}, and never landed" if row.finished else f"is {row.state}, and has not landed"
        case LeftOut.ON_MISSION_BRANCH:
            return f"is only on its mission's branch, {row.base}"
        case LeftOut.GONE:
            return f"has no change left on {row.base} that git can take out"
        case _:
            assert_never(omission.why)


def _tie_view(dependence: Dependence) -> TieView:
    tie, number, files = dependence
    texts = {
        Tie.AFTER: f"comes after row {number}",
        Tie.FOLLOWS_UP: f"follows up row {number}",
        Tie.BUILT_ON: f"is built on row {number}",
        Tie.SAME_LINES: f"changes lines that row {number} wrote, in {listed(files, 5)}",
        Tie.SAME_FILES: f"changes the same files as row {number}: {listed(files, 5)}",
    }
    return {"kind": tie, "row": number, "files": list(files), "text": texts[tie]}
