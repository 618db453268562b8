"""Finding the rows that depend on those which a revert would take out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from supervisor.host.git import spans
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.model.reverts import Tie
from supervisor.model.rows import MissionPart, Row
from supervisor.store.store import Store
from supervisor.work import row_spans
from supervisor.work.revert_plans import RevertPlan, RevertStep

MOST_BLAMES = 200  # Each takes two runs of git. Past these, a shared file is reported without a look at its lines.


class Dependence(NamedTuple):
    tie: Tie
    on: int
    files: tuple[str, ...] = ()


class Dependent(NamedTuple):
    row: Row
    ties: list[Dependence]


def find(store: Store, plan: RevertPlan) -> list[Dependent]:
    """List the landed rows that would stay and the open rows, each with how it depends on what goes."""
    if not plan.steps:
        return []
    git = Git(plan.rig.repo)
    others = _others(store, plan)
    changes = {row.id: row_spans.of(git, plan.rig, row) for row in others if row.lands}
    files = spans.files_of(git, [*(step.span for step in plan.steps), *filter(None, changes.values())])
    overlaps = _Overlaps(git, files)
    dependents = []
    for row in others:
        ties = list(_declared_ties(row, plan.rows))
        change = changes.get(row.id)
        if change:
            for step in plan.steps:
                ties += overlaps.ties(row, change, step)
        if ties:
            dependents.append(Dependent(row, ties))
    return [*dependents, *_in_other_rigs(store, plan)]


def _in_other_rigs(store: Store, plan: RevertPlan) -> Iterator[Dependent]:
    """Yield the rows of other rigs that were told to wait for what goes. git can show no tie between those."""
    since = min(row.moved_at for row in plan.rows)
    for rig in store.rigs.all():
        if rig.name == plan.rig.name:
            continue
        for row in (*store.rows.done_since(rig.name, since), *store.rows.open(rig.name)):
            ties = list(_declared_ties(row, plan.rows))
            if ties and _is_standing(row):
                yield Dependent(row, ties)


def _is_standing(row: Row) -> bool:
    if row.attempt_of:  # The row that races stands for it.
        return False
    return not row.finished or bool(row.landing.merged and not row.reverted_by)


def _others(store: Store, plan: RevertPlan) -> list[Row]:
    """List the rows that are open, or were done after the first that goes and are still there."""
    going = {row.id for row in plan.rows}
    later = store.rows.done_since(plan.rig.name, min(row.moved_at for row in plan.rows))
    others = []
    for row in (*later, *store.rows.open(plan.rig.name)):
        # It came after its mission's rows only in that it took them to the trunk.
        brought_them = row.finished and row.part == MissionPart.FINAL and not going.isdisjoint(row.after)
        if _is_standing(row) and row.id not in going and not brought_them and not row_spans.is_catch_up(row):
            others.append(row)
    return others


def _declared_ties(row: Row, going: Sequence[Row]) -> Iterator[Dependence]:
    for other in going:
        if other.id in (*row.after, row.blocked.on_row):
            yield Dependence(Tie.AFTER, other.id)
        if other.id == row.follows_up:
            yield Dependence(Tie.FOLLOWS_UP, other.id)


class _Overlaps:
    """Compares changes, and asks git nothing twice."""

    def __init__(self, git: Git, files: Mapping[Span, set[str]]) -> None:
        self.git = git
        self.files = files
        self.commits: dict[Span, set[str]] = {}
        self.writers: dict[tuple[Span, str], set[str]] = {}

    def ties(self, row: Row, change: Span, step: RevertStep) -> Iterator[Dependence]:
        """Yield what git shows of how a row's change rests on the one that a step takes out."""
        if row.finished and row.moved_at < step.row.moved_at:
            return
        if not row.finished and self.git.is_ancestor(step.span.after, change.after):
            yield Dependence(Tie.BUILT_ON, step.row.id)
        shared = sorted(self.files[change] & self.files[step.span])
        same_lines = tuple(path for path in shared if self._rewrites(change, path, step.span))
        elsewhere = tuple(path for path in shared if path not in same_lines)
        if same_lines:
            yield Dependence(Tie.SAME_LINES, step.row.id, same_lines)
        if elsewhere:
            yield Dependence(Tie.SAME_FILES, step.row.id, elsewhere)

    def _rewrites(self, change: Span, path: str, earlier: Span) -> bool:
        if (change, path) not in self.writers:
            if len(self.writers) >= MOST_BLAMES:
                return False
            self.writers[change, path] = spans.writers_of_changed_lines(self.git, change, path)
        if earlier not in self.commits:
            self.commits[earlier] = spans.commits_of(self.git, earlier)
        return not self.writers[change, path].isdisjoint(self.commits[earlier])
