"""This host's sign of life on a shared store."""

import math
import time
from contextlib import suppress

from supervisor.context import Context
from supervisor.model.errors import RigError
from supervisor.rules.hosts import BEAT, LEASE
from supervisor.store.database import BUSY_SECONDS
from supervisor.workers import Workers


class Lease:
    def __init__(self) -> None:
        self.renewed_at = -math.inf  # By the sweep.
        self.broken = False  # The store has been out of reach since then.

    def renew(self, context: Context) -> None:
        if not context.member or not (self.broken or time.monotonic() - self.renewed_at >= BEAT):
            return
        _beat(context)
        self.renewed_at = time.monotonic()
        if self.broken:
            # However short the outage, the others could not be heard in it. A lease that has lapsed begins anew.
            with context.store.transaction():
                self.resign(context)
                _beat(context)
            self.broken = False

    def resign(self, context: Context) -> None:
        _beat(context, ago=LEASE)

    def cover(self, workers: Workers) -> None:
        """In a thread. A sweep may be waiting for its turn to write, behind a host that was cut off in its own.

        One that is later than that can explain has hung, and the lease is left to run out.
        """
        while not workers.stopping.wait(BEAT / 2):
            if 2 * BEAT < time.monotonic() - self.renewed_at < BUSY_SECONDS:
                with suppress(RigError, OSError), workers.open_context(workers.home) as context:
                    _beat(context)


def _beat(context: Context, ago: float = 0) -> None:
    if context.member:
        context.store.hosts.beat(context.member.name, context.member.token, ago)
