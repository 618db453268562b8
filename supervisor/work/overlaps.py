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
from supervisor.store.store import Store


def in_flight(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.lands and row.routing.stage_owners and row.branch]


def warn_of_conflicts(context: Context, rig: Rig) -> None:
    """Once for each pair. Scopes keep rows apart, so only a row without one can meet another."""
    store = context.store
    git = Git(rig.repo)
    rows = in_flight(store.rows.open(rig.name))
    tips = {
        row.id: tip
        for row in rows
        if (tip := git.commit(f"refs/heads/{row.branch}")) and git.commit(rig.rules.tip_of(row.base))
    }
    changed = {
        row.id: set(git.changed(git.tip(rig.rules.tip_of(row.base)), tips[row.id])) for row in rows if row.id in tips
    }
    for one, other in itertools.combinations((row for row in rows if row.id in tips), 2):
        if (one.scope and other.scope) or one.base != other.base or other.id in one.problems.conflicts_with:
            continue
        shared = changed[one.id] & changed[other.id]
        if shared and (
            files := [path for path in merging.try_merge(git, tips[one.id], tips[other.id])[1] if path in shared]
        ):
            with store.transaction():
                for row, rival in ((one, other), (other, one)):
                    _warn(store, rig, store.rows.get(row.id) or row, rival, listed(files))


def _warn(store: Store, rig: Rig, row: Row, rival: Row, files: str) -> None:
    store.rows.update(row, conflicts_with=(*row.problems.conflicts_with, rival.id))
    store.log("row.conflicting", row, other=rival.id, files=files)
    if row.current_stage.kind != StageKind.REVIEW and (owner := store.seats.get(row.owner)):
        messages.notify(
            store, rig, owner, "conflict", {"row": row, "other": rival, "files": files}, row_id=row.id, now=True
        )
