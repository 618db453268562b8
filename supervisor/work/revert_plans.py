"""Working out a revert before anything is changed: which rows go, in what order, and what git makes of it."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.host.git import spans, trial_commits
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.model.errors import RigError
from supervisor.model.names import WITNESS
from supervisor.model.reverts import LeftOut
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.text import listed
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work import plan_ticks, row_spans


class RevertStep(NamedTuple):
    """Taking out one landing."""

    row: Row
    span: Span
    brought: tuple[Row, ...] = ()  # The rows of a mission that its final row brought with it.
    tree: str = ""  # The files once this step and those before it are done. Empty from the first conflict on.
    conflicts: tuple[str, ...] = ()


class Omission(NamedTuple):
    row: Row
    why: LeftOut
    revert: Row | None = None  # The row that has reverted it, or is about to.


class RevertPlan(NamedTuple):
    rig: Rig
    base: str
    tip: str
    steps: list[RevertStep]  # The latest landing is first.
    omissions: list[Omission]
    mission: str | None
    to_hold: list[Row]  # The mission's open rows.

    @property
    def rows(self) -> list[Row]:
        """All that it takes out."""
        return [row for step in self.steps for row in (step.row, *step.brought)]

    @property
    def conflicts(self) -> list[str]:
        return sorted({path for step in self.steps for path in step.conflicts})


def make(store: Store, rig: Rig, named: Sequence[Row], mission: str | None) -> RevertPlan:
    """Plan the revert of some rows, and of all that a mission has landed."""
    git = Git(rig.repo)
    of_mission = store.rows.of_mission(rig.name, mission) if mission else []
    _refuse_opposites(named, of_mission)
    chosen = {row.id: row for row in (*_own_work(of_mission), *named)}
    steps = []
    omissions = []
    for row in chosen.values():
        span = row_spans.landed(git, rig, row)
        omission = _omission(store, row, span, is_named=row in named)
        if omission:
            omissions.append(omission)
        elif span:
            steps.append(RevertStep(row, span, _brought_by(store, row)))
    brought = {row.id for step in steps for row in step.brought}
    steps = [step for step in steps if step.row.id not in brought]
    base = _one_base(rig, steps)
    tip = workspace.fresh_tip(rig, base)
    steps, gone = _try(git, tip, _latest_first(git, steps))
    omissions = [omission for omission in (*omissions, *gone) if omission.row.id not in brought]
    to_hold = [row for row in of_mission if not row.finished and not row.reverts]
    return RevertPlan(rig, base, tip, steps, sorted(omissions, key=lambda omission: omission.row.id), mission, to_hold)


def _own_work(of_mission: Sequence[Row]) -> list[Row]:
    """Pick the finished rows of a mission that may have changed the trunk for it."""
    numbers = {row.id for row in of_mission}
    own = []
    for row in of_mission:
        undoes_own_row = row.reverts and numbers.issuperset(row.reverts)
        if row.finished and row.lands and row.flow != WITNESS and not (undoes_own_row or row_spans.is_catch_up(row)):
            own.append(row)
    return own


def _refuse_opposites(named: Sequence[Row], of_mission: Sequence[Row]) -> None:
    """Refuse a row together with its own revert, since taking that out would put the row back."""
    numbers = {row.id for row in named}
    for row in (*named, *of_mission):
        if row.reverted_by in numbers:
            raise RigError(
                f"Row {row.reverted_by} has reverted row {row.id}, so reverting it would put row {row.id} back. "
                "Nothing was done. Name only one of them."
            )


def _omission(store: Store, row: Row, span: Span | None, *, is_named: bool) -> Omission | None:
    if row.reverted_by:
        return Omission(row, LeftOut.REVERTED, store.rows.get(row.reverted_by))
    open_revert = store.rows.open_revert_of(row)
    if open_revert:
        return Omission(row, LeftOut.BEING_REVERTED, open_revert)
    if not span:
        has_landed = row.state == RowState.DONE and row.landing.merged
        return Omission(row, LeftOut.GONE if has_landed else LeftOut.NOT_LANDED)
    if row.on_mission_branch and not is_named:
        return Omission(row, LeftOut.ON_MISSION_BRANCH)
    return None


def _brought_by(store: Store, final_row: Row) -> tuple[Row, ...]:
    """List the rows that go out with a mission's final row. Those that have a revert of their own do not."""
    if final_row.part != MissionPart.FINAL:
        return ()
    brought = []
    for row in filter(None, map(store.rows.get, final_row.after)):
        has_own_revert = row.reverted_by not in (None, *final_row.after) or store.rows.open_revert_of(row)
        if row.part == MissionPart.DELIVERED and not (has_own_revert or row_spans.is_catch_up(row)):
            brought.append(row)
    return tuple(brought)


def _one_base(rig: Rig, steps: Sequence[RevertStep]) -> str:
    bases = sorted({step.row.base for step in steps})
    if len(bases) > 1:
        groups = [f"row {listed(step.row.id for step in steps if step.row.base == base)} on {base}" for base in bases]
        raise RigError(
            f"These landed on different branches, so one step cannot take them out: {'; '.join(groups)}. "
            "Nothing was done. Revert each branch's rows by themselves."
        )
    return bases[0] if bases else rig.rules.trunk


def _latest_first(git: Git, steps: Sequence[RevertStep]) -> list[RevertStep]:
    """Sort by git's history, since rows that land together have the same time."""
    order = spans.latest_first(git, [step.span.after for step in steps])
    return sorted(steps, key=lambda step: order.index(step.span.after))


def _try(git: Git, tip: str, steps: Sequence[RevertStep]) -> tuple[list[RevertStep], list[Omission]]:
    """Take the steps one upon another. Return them with what came of each, apart from those that change nothing."""
    tree = trial_commits.tree_of(git, tip)
    tried = []
    gone = []
    has_conflict = False
    for step in steps:
        rows = [step.row, *step.brought]
        merge = spans.apply(git, plan_ticks.without_ticks(git, step.span, rows).backwards(), tree)
        if merge.conflicts:
            has_conflict = True
            tried.append(step._replace(conflicts=tuple(merge.conflicts)))
        elif merge.tree == tree and not has_conflict:
            gone.append(Omission(step.row, LeftOut.GONE))
        else:
            tree = plan_ticks.in_tree(git, merge.tree or tree, rows, done=False)
            tried.append(step._replace(tree="" if has_conflict else tree))
    return tried, gone
