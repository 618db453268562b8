"""Rows that cannot move until a seat has seen to them: drafts for the lead to ground, and rows in conflict."""

import itertools
from collections.abc import Sequence

from supervisor.host.git import Git
from supervisor.model import staffing
from supervisor.model.records import Rig, Row, RowState, Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.seats import mail
from supervisor.seats.site import Site
from supervisor.store.tables import Store


def under_way(store: Store, row: Row) -> bool:
    """Whether the seat that was asked has yet to end its turn, and is there to end it."""
    message = store.messages.get(row.errand) if row.errand else None
    seat = store.seats.get(message.seat) if message and not message.answered_at else None
    return seat is not None and not staffing.away(seat)


def ground(store: Store, rig: Rig, rows: Sequence[Row], leads: Sequence[Seat], free: Sequence[Seat]) -> list[Row]:
    """Send each draft to a lead once, one at a time. Returns those that are left for the human."""
    drafts = [row for row in rows if row.state == RowState.DRAFT]
    for row, lead in zip((row for row in drafts if not row.errand), free, strict=False):
        with store.transaction():
            notice = mail.notify(store, rig, lead, "ground", {"row": row, "contract": row.contract})
            store.rows.update(row, errand=notice.id)
            store.log("row.grounding", row, seat=lead.name)
    return [row for row in drafts if not leads or (row.errand and not under_way(store, row))]


def in_flight(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.lands and row.holders and row.branch]


def warn_of_conflicts(site: Site, rig: Rig) -> None:
    """Once for each pair. Scopes keep rows apart, so only a row without one can meet another."""
    store, git = site.store, Git(rig.repo)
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
        if (one.scope and other.scope) or one.base != other.base or other.id in one.warned:
            continue
        shared = changed[one.id] & changed[other.id]
        if shared and (files := [path for path in git.try_merge(tips[one.id], tips[other.id])[1] if path in shared]):
            with store.transaction():
                for row, rival in ((one, other), (other, one)):
                    warn(store, rig, store.rows.get(row.id) or row, rival, listed(files))


def warn(store: Store, rig: Rig, row: Row, rival: Row, files: str) -> None:
    store.rows.update(row, warned=(*row.warned, rival.id))
    store.log("row.conflicting", row, other=rival.id, files=files)
    if row.step.kind != StageKind.REVIEW and (owner := store.seats.get(row.owner)):
        mail.notify(
            store, rig, owner, "conflict", {"row": row, "other": rival, "files": files}, row_id=row.id, now=True
        )
