"""The part of a sweep that notices when a seat has more to be recorded."""

from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.model.seats import SeatState
from supervisor.seats import recording, transcript
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat
from supervisor.workers import Workers

PAUSE = 5  # Seconds between two looks at one seat.


class Recording:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.seen: dict[str, object] = {}  # For each seat, how its file stood at the last look.

    def look(self, context: Context, view: ObservedSeat) -> None:
        seat = view.seat
        launch = view.launch
        if recording.has_session_file(seat):
            path = Path(launch.log) if launch.log else None
        else:  # A pane makes most sense a turn at a time.
            path = context.home.transcript(seat.name) if seat.is_agent and view.activity != SeatState.WORKING else None
        if not path:
            return
        key = f"record of {seat.name}"
        mark = (path, launch.hook_at, transcript.size_of(path))
        task = Task("recording its commands", seat)
        if (task.failure or self.seen.get(seat.name) != mark) and key not in self.workers.busy():
            self.seen[seat.name] = mark
            self.workers.start([key], partial(recording.catch_up, seat=seat), task)
            self.workers.rest(key, seconds=PAUSE)
