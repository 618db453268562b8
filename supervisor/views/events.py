"""Events, as callers see them."""

from typing import Any

from typing_extensions import TypedDict

from supervisor.model.events import Event
from supervisor.model.text import iso
from supervisor.views.rows import RowView
from supervisor.views.seats import SeatView


class EventView(TypedDict):
    """An entry in the log. What `data` holds depends on its type."""

    id: int
    type: str
    actor: str
    rig: str | None
    seat: str | None
    data: dict[str, Any]
    row: int | None
    at: str


class VisitsView(TypedDict):
    """A row or a seat, with each state that it has been in since a cursor."""

    row: RowView | None
    seat: SeatView | None
    states: list[str | None]
    cursor: int


def event_view(event: Event) -> EventView:
    return {
        "id": event.id,
        "type": event.type,
        "actor": event.actor,
        "rig": event.rig,
        "seat": event.seat,
        "data": event.data,
        "row": event.row_id,
        "at": iso(event.at),
    }
