"""This host's sign of life on a shared store."""

import math
import time
from contextlib import suppress

from supervisor.loop.workers import Workers
from supervisor.model.errors import RigError
from supervisor.model.hosts import BEAT, LEASE
from supervisor.seats.site import Site
from supervisor.store.database import BUSY_SECONDS


class Lease:
    def __init__(self) -> None:
        self.renewed_at = -math.inf  # By the sweep.
        self.broken = False  # The store has been out of reach since then.

    def renew(self, site: Site) -> None:
        if not site.member or not (self.broken or time.monotonic() - self.renewed_at >= BEAT):
            return
        beat(site)
        self.renewed_at = time.monotonic()
        if self.broken:
            # However short the outage, the others could not be heard in it. A lease that has lapsed begins anew.
            with site.store.transaction():
                self.resign(site)
                beat(site)
            self.broken = False

    def resign(self, site: Site) -> None:
        beat(site, ago=LEASE)

    def cover(self, workers: Workers) -> None:
        """In a thread. A sweep may be waiting for its turn to write, behind a host that was cut off in its own.

        One that is later than that can explain has hung, and the lease is left to run out.
        """
        while not workers.stopping.wait(BEAT / 2):
            if 2 * BEAT < time.monotonic() - self.renewed_at < BUSY_SECONDS:
                with suppress(RigError, OSError), Site(workers.home) as site:
                    beat(site)


def beat(site: Site, ago: float = 0) -> None:
    if site.member:
        site.store.hosts.beat(site.member.name, site.member.token, ago)
