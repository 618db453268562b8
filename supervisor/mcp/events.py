"""The tools that read the log and wait on it."""

from typing import Annotated

from supervisor.mcp.tool import Count, Number, OneOf, OnRig, ToolCall, Waiting, about
from supervisor.model.errors import BadInput
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.model.text import choice
from supervisor.ops import events
from supervisor.views.events import EventView
from supervisor.views.rows import RowView
from supervisor.views.seats import SeatView


class Events(OnRig):
    """Read the latest events, oldest first. The log records everything that has happened."""

    effect = "reads"
    types: list[str] = about("Only these types, like row.* or seat.stuck.", [])
    row: Number | None = None
    seat: str | None = None
    actor: str | None = about("Only events caused by `human`, `rig` or this seat.")
    since: Number | None = about("Read the events after this one instead.")
    limit: Count = 50

    def run(self, tool_call: ToolCall) -> list[EventView]:
        filters: events.EventFilters = {"types": self.types, "row": self.row, "seat": self.seat, "actor": self.actor}
        page = tool_call.call(events.list_events, self.rig, filters, since=self.since, limit=self.limit)
        if page["more"] and self.since is not None:
            tool_call.notes.append(f"There are more. Go on with since: {page['items'][-1]['id']}")
        return page["items"]


class Wait(Waiting):
    """Wait until a row or a seat reaches a state, or until an event happens. Use this instead of polling. After a
    timeout, call it again with the `since` that the error gives.
    """

    effect = "reads"
    row: Number | None = None
    seat: str | None = None
    state: Annotated[str, OneOf("state", (*RowState, *SeatState))] | None = about(
        "Default: done for a row, idle for a seat."
    )
    events: list[str] = about("Event types to wait for instead of a state, like ask.* or row.done.", [])
    since: Number | None = about("Also count past events after this one.")

    def run(self, tool_call: ToolCall) -> EventView | RowView | SeatView:
        if self.events and not self.state:
            return tool_call.event(self.since, self.rig, {"types": self.events, "row": self.row, "seat": self.seat})
        if self.events or (self.row is None) == (not self.seat):
            raise BadInput("Give a row or a seat with a state, or else events.")
        if self.seat:
            state = choice(self.state or "idle", "seat state", tuple(SeatState))
        else:
            state = choice(self.state or "done", "row state", tuple(RowState))
        return tool_call.state(self.seat or str(self.row), state, self.since, self.rig)
