"""Warning the owners of two open rows that their changes conflict."""

from collections.abc import Sequence
from typing import NamedTuple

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

MOST_UNOWNED = 5  # Rows that no seat has can pile up without limit, so a commit is tried against only the latest.


class Version(NamedTuple):
    """All about a row that decides whether it is tried against another."""

    tip: str
    base: str
    has_scope: bool


class Tried(NamedTuple):
    """A version of a row that has been tried against the others."""

    version: Version
    changed: frozenset[str]


def in_flight(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that have been started on a branch, and are to land."""
    return [row for row in rows if row.lands and row.routing.stage_owners and row.branch and not row.race.is_on]


def warn_of_conflicts(context: Context, rig: Rig, tried: dict[int, Tried]) -> None:
    """Warn each pair of rows whose branches conflict, once.

    `tried` is kept between runs, so that only the rows that have changed are tried again.
    """
    git = Git(rig.repo)
    tips = {line[0]: line[1] for line in git.refs("refs/", "objectname")}
    rows = {}
    versions = {}
    for row in in_flight(context.store.rows.open(rig.name)):
        tip = tips.get(f"refs/heads/{row.branch}")
        if tip and rig.rules.tip_of(row.base) in tips:
            rows[row.id] = row
            versions[row.id] = Version(tip, row.base, bool(row.scope))
    for number in list(tried):
        if tried[number].version != versions.get(number):
            del tried[number]
    for row in rows.values():
        if row.id not in tried:
            version = versions[row.id]
            own = Tried(version, frozenset(git.changed(tips[rig.rules.tip_of(row.base)], version.tip)))
            sharing = [rows[number] for number, other in tried.items() if not other.changed.isdisjoint(own.changed)]
            for rival in _worth_trying(row, sharing):
                _try_together(context, rig, (rival, tried[rival.id]), (row, own))
            tried[row.id] = own


def _worth_trying(row: Row, others: Sequence[Row]) -> list[Row]:
    """Choose the rows to try this one against. Two rows that both have scopes cannot meet."""
    rivals = [
        other
        for other in others
        if not (row.scope and other.scope)
        and other.base == row.base
        and other.id not in row.problems.conflicts_with
        and races.root_of(other) != races.root_of(row)
    ]
    unowned = [other for other in rivals if not other.owner]
    return [*(other for other in rivals if other.owner), *unowned[-MOST_UNOWNED:]]


def _try_together(context: Context, rig: Rig, one: tuple[Row, Tried], other: tuple[Row, Tried]) -> None:
    store = context.store
    first, first_work = one
    second, second_work = other
    _, conflicts = merging.try_merge(Git(rig.repo), first_work.version.tip, second_work.version.tip)
    files = [path for path in conflicts if path in first_work.changed and path in second_work.changed]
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
