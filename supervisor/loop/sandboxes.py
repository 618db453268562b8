"""The sandboxes' part of a sweep: each has copies of the user's refs and login, which are kept in step."""

import time
from collections.abc import Iterable, Mapping
from functools import partial

from supervisor.context import Context
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.seats import sandbox
from supervisor.seats.failures import Task
from supervisor.workers import Workers

EVERY = 0.5


class Sandboxes:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.looked_at = 0.0

    def sweep(self, context: Context, rigs: Mapping[str, Rig], seats: Iterable[Seat], held: set[str]) -> None:
        if time.monotonic() - self.looked_at < EVERY:
            return
        self.looked_at = time.monotonic()
        for seat in (seat for seat in seats if seat.spec.sandbox and seat.launch):
            key = f"sandbox of {seat.name}"
            with self.workers.errors(context, "looking at its sandbox", seat):
                if key not in held and sandbox.is_behind(context, rigs[seat.rig], seat):
                    self.workers.start(
                        [key], partial(sandbox.catch_up, seat=seat), Task("keeping its sandbox in step", seat)
                    )
