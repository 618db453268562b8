"""A schedule: a message or a row that comes by itself."""

from typing import Any, NamedTuple, TypedDict, cast

from supervisor.model.row_fields import RowFields


class Schedule(NamedTuple):
    """A message to send or a row to make: at a time, at an interval, by a cron expression or on an event."""

    rig: str
    created_by: str
    seat: str | None = None
    text: str = ""
    fields: dict[str, Any] = {}  # Of the row, when there is no seat.
    every: float | None = None
    cron: str | None = None
    on: str | None = None
    next_at: float | None = None
    cursor: int = 0  # The last event that it has looked at.
    fired_at: float | None = None
    last_created: int | None = None  # The number of the latest message or row.
    unattended: int = 0  # How often it has fired without the user's say.
    last_error: str = ""
    id: int = 0

    @property
    def row_fields(self) -> RowFields:
        return cast(RowFields, self.fields)


class ScheduleChanges(TypedDict, total=False):
    """The fields of a schedule that an update may write."""

    next_at: float | None
    cursor: int
    fired_at: float | None
    last_created: int | None
    unattended: int
    last_error: str
