"""Importing and exporting rows."""

from supervisor.model.text import iso
from supervisor.ops import OpenTo, operation
from supervisor.planning.plan_requests import request_for
from supervisor.session import Data, Session
from supervisor.work import importing
from supervisor.work.importing import export_key

PAGE = 1000
EXPORTED = "id summary body contract flow state priority scope after children mission slice hold pause verify"


@operation(open_to=OpenTo.SEATS)
def export(session: Session, rig: str | None, after: int) -> list[Data]:
    """One page."""
    found = session.rig(rig)
    return [
        {key: getattr(row, key) for key in EXPORTED.split()}
        | {
            "fresh": row.routing.new_conversation_per_seat,
            "pause_is_step": row.pause_is_step,
            "holds": [hold._asdict() for hold in row.holds],
            "key": export_key(row),
            "base": None if row.base == found.rules.trunk else row.base,
            "created_at": iso(row.created_at),
        }
        for row in session.store.rows.following(found.name, after, PAGE)
    ]


@operation(open_to=OpenTo.SEATS)
def load(
    session: Session,
    text: str,
    name: str,
    rig: str | None,
    dry_run: bool = False,
    mission: str | None = None,
    branch: str | None = None,
) -> Data:
    found = session.team(rig)
    return importing.take(session, found, text, name, request_for(session, found, text), dry_run, mission, branch)
