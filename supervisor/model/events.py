"""An entry in the log of everything that has happened."""

from typing import Any, NamedTuple


class Event(NamedTuple):
    at: float
    type: str
    actor: str
    rig: str | None
    seat: str | None
    row_id: int | None
    data: dict[str, Any]
    id: int = 0
