"""Seats that are started for one job, and ended."""

from typing_extensions import TypedDict

from supervisor.views.messages import MessageView
from supervisor.views.rows import RowView
from supervisor.views.seats import SeatView, StoppingSeatView


class SpawnedView(TypedDict):
    """A new seat, with its first message and its row if it was given them."""

    name: str
    rig: str
    message: MessageView | None
    row: int | None


class EndingSeatView(StoppingSeatView):
    row: RowView | None  # What its work was submitted as.


class ReadySeatView(SeatView):
    answer: str | None  # To its first message, if that was waited for.


class EndedSeatView(TypedDict):
    name: str
    row: RowView | None
    kept: list[str]
