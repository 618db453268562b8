"""The sandboxes' part of a sweep: each has copies of the user's refs and login, which are kept in step."""

import time
from collections.abc import Iterable
from functools import partial

from supervisor.loop.snapshot import Pass
from supervisor.model.seats import Seat
from supervisor.seats import sandbox
from supervisor.seats.failures import Task
from supervisor.workers import Workers

LOOK_EVERY = 0.5


class Sandboxes:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.looked_at = 0.0

    def sweep(self, this_pass: Pass, seats: Iterable[Seat]) -> None:
        """Start a job for each running sandbox that is behind."""
        if time.monotonic() - self.looked_at < LOOK_EVERY:
            return
        self.looked_at = time.monotonic()
        context = this_pass.context
        sandboxed = [seat for seat in seats if seat.spec.sandbox and seat.launch]
        for seat in sandboxed:
            key = f"sandbox of {seat.name}"
            with self.workers.errors(context, "looking at its sandbox", seat):
                if key not in this_pass.busy and sandbox.is_behind(context, this_pass.snapshot.rigs[seat.rig], seat):
                    task = Task("keeping its sandbox in step", seat)
                    self.workers.start([key], partial(sandbox.catch_up, seat=seat), task)
