"""Lists that are read a page at a time: oldest first, after an id."""

from collections.abc import Mapping
from typing import Any

from supervisor.model.asks import AskState
from supervisor.model.errors import NotFound
from supervisor.model.rows import RowState
from supervisor.ops import OpenTo, operation
from supervisor.ops.events import narrowed
from supervisor.session import Data, Session
from supervisor.views import payloads

UNFINISHED = (RowState.DRAFT, RowState.QUEUED, RowState.ACTIVE, RowState.BLOCKED)


def _rig_named(session: Session, rig: str | None) -> str | None:
    """With none named, every rig."""
    return session.rig(rig).name if rig else None


@operation(open_to=OpenTo.SEATS)
def rows(
    session: Session, since: int, limit: int, rig: str | None, state: str | None, mission: str | None, everything: bool
) -> list[Data]:
    states = [state] if state else () if everything else UNFINISHED
    rigs = {one.name: one.state for one in session.store.rigs.all()}
    found = session.store.rows.after(since, limit, states, rig=_rig_named(session, rig), mission=mission)
    return [payloads.row(row, rigs[row.rig]) for row in found if row.rig in rigs]


@operation(open_to=OpenTo.SEATS)
def messages(session: Session, since: int, limit: int, rig: str | None, seat: str | None) -> list[Data]:
    seat = session.seat(seat, rig).name if seat else None
    return list(
        map(payloads.message, session.store.messages.after(since, limit, rig=_rig_named(session, rig), seat=seat))
    )


@operation(open_to=OpenTo.SEATS)
def asks(session: Session, since: int, limit: int, rig: str | None, everything: bool) -> list[Data]:
    states = () if everything else [AskState.OPEN]
    return list(map(payloads.ask, session.store.asks.after(since, limit, states, rig=_rig_named(session, rig))))


@operation(open_to=OpenTo.SEATS)
def ask(session: Session, number: int) -> Data:
    found = session.store.asks.get(number)
    if not found:
        raise NotFound(f"There is no ask {number}. See: rig asks --all")
    return payloads.ask(found)


@operation(open_to=OpenTo.SEATS)
def events(session: Session, since: int, limit: int, rig: str | None, filters: Mapping[str, Any]) -> list[Data]:
    only = narrowed(session, rig, filters) | {"rig": _rig_named(session, rig)}
    return list(map(payloads.event, session.store.events.since(since, limit, **only)))
