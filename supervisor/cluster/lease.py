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
        self.renewed_at = -math.inf  # When a pass last renewed it.
        self.was_cut_off = False  # The store has been out of reach since then.

    def renew(self, context: Context) -> None:
        """Show that this host is alive, if that is due."""
        is_due = self.was_cut_off or time.monotonic() - self.renewed_at >= BEAT
        if not (context.member and is_due):
            return
        _beat(context)
        self.renewed_at = time.monotonic()
        if self.was_cut_off:
            # However short the outage was, the others could not be heard during it. So the lease ends and begins again.
            with context.store.transaction():
                self.resign(context)
                _beat(context)
            self.was_cut_off = False

    def resign(self, context: Context) -> None:
        """End the lease now, without waiting for it to run out."""
        _beat(context, ago=LEASE)

    def keep_alive(self, workers: Workers) -> None:
        """Renew the lease, from a thread, while a pass is late.

        A pass may be waiting for its turn to write, behind a host that was cut off in a transaction. If it is later
        than that can explain, it has hung, and the lease is left to run out.
        """
        while not workers.stopping.wait(BEAT / 2):
            if 2 * BEAT < time.monotonic() - self.renewed_at < BUSY_SECONDS:
                with suppress(RigError, OSError), workers.open_context(workers.home) as context:
                    _beat(context)


def _beat(context: Context, ago: float = 0) -> None:
    if context.member:
        context.store.hosts.beat(context.member.name, context.member.token, ago)
