"""Rows, asks, messages and schedules are numbered across all rigs. A caller who names a rig means only that one's.

Nothing ever changes its rig, so each face can confirm this by itself before it calls the operation.
"""

from collections.abc import Mapping
from typing import Any

from supervisor.model.errors import RigError
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.store.tables.base import Table
from supervisor.work.row_access import owned_row

ROW = "row"
ASK = "ask"
MESSAGE = "message"
SCHEDULE = "schedule"
OWN_ROW = "held"  # A row, which is by default the caller's own.


@operation(open_to=OpenTo.SEATS)
def confirm(session: Session, rig: str, numbers: Mapping[str, int | None]) -> None:
    """Refuse an unknown rig, or a number that belongs to another rig.

    A number that nothing has is for the operation itself to refuse.
    """
    store = session.store
    name = session.rig(rig).name
    tables: dict[str, Table[Any]] = {ASK: store.asks, MESSAGE: store.messages, SCHEDULE: store.schedules}
    for kind, number in numbers.items():
        if kind == OWN_ROW and number is None:
            _confirm_own(session, name)
            continue
        record = tables.get(kind, store.rows).get(number)
        if record:
            noun = kind if kind in tables else ROW
            session.require_of(name, f"{noun.capitalize()} {number}", record.rig)


def _confirm_own(session: Session, rig: str) -> None:
    """Refuse if the calling seat, or the row that the user owns, belongs to another rig."""
    if session.caller:
        session.require_of(rig, "Your seat", session.caller.rig)
        return
    try:
        _, row = owned_row(session, "done", None)
    except RigError:
        return  # The operation says so, in its own words.
    session.require_of(rig, f"Row {row.id}, which you own,", row.rig)
