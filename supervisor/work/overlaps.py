"""Warning the owners of two open rows that their changes conflict."""

import itertools
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.inbox import messages
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import races
from supervisor.store.store import Store


def in_flight(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that have been started on a branch, and are to land."""
    return [row for row in rows if row.lands and row.routing.stage_owners and row.branch and not row.race.is_on]


def warn_of_conflicts(context: Context, rig: Rig) -> None:
    """Warn each pair of rows whose branches conflict, once. Two rows that both have scopes cannot meet."""
    store = context.store
    git = Git(rig.repo)
    rows = []
    tips = {}
    for row in in_flight(store.rows.open(rig.name)):
        tip = git.commit(f"refs/heads/{row.branch}")
        if tip and git.commit(rig.rules.tip_of(row.base)):
            rows.append(row)
            tips[row.id] = tip
    changed = {row.id: set(git.changed(git.tip(rig.rules.tip_of(row.base)), tips[row.id])) for row in rows}
    for first, second in itertools.combinations(rows, 2):
        if (first.scope and second.scope) or first.base != second.base or second.id in first.problems.conflicts_with:
            continue
        if races.root_of(first) == races.root_of(second):
            continue
        shared = changed[first.id] & changed[second.id]
        if not shared:
            continue
        _, conflicts = merging.try_merge(git, tips[first.id], tips[second.id])
        files = [path for path in conflicts if path in shared]
        if files:
            with store.transaction():
                for row, rival in ((first, second), (second, first)):
                    _warn(store, rig, store.rows.get(row.id) or row, rival, listed(files))


def _warn(store: Store, rig: Rig, row: Row, rival: Row, files: str) -> None:
    store.rows.update(row, conflicts_with=(*row.problems.conflicts_with, rival.id))
    store.log("row.conflicting", row, other=rival.id, files=files)
    owner = store.seats.get(row.owner)
    if owner and row.current_stage.kind != StageKind.REVIEW:
        messages.notify(
            store, rig, owner, "conflict", {"row": row, "other": rival, "files": files}, row_id=row.id, now=True
        )
