"""Giving new seats a host, ports and a worktree."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from supervisor.context import Context
from supervisor.host import ports
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.hosts import Host
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.seats import DesiredState, Seat
from supervisor.rules import hosts


def own_name(context: Context) -> str:
    """Return this machine's name as a host, or the one that it would get by joining. With SQLite it has none."""
    if context.is_shared:
        return context.host or machine_name()
    return ""


def machine_name() -> str:
    """Make a host's name from this machine's hostname."""
    return re.sub(r"[^a-z0-9_-]", "-", os.uname().nodename.lower().partition(".")[0]).strip("-")[:48] or "host"


def first_capacity(context: Context) -> int:
    """Return the capacity of a machine that joins only by starting something.

    Beside other hosts it may be a laptop, so it gets none.
    """
    return 0 if context.is_shared and context.store.hosts.count_all() else hosts.CAPACITY


class Allocator:
    """Hands out hosts and ports. With SQLite there is one host, this machine, whose name is empty."""

    def __init__(self, context: Context, seats: Sequence[Seat]) -> None:
        self.context = context
        self.this_host = own_name(context)
        self.load = hosts.load_of(seats)
        self.seat_ports = {(seat.host if context.is_shared else "", seat.port) for seat in seats}
        self.landing_ports = {rig.port for rig in context.store.rigs.all()}  # Any host may come to land.
        cluster = context.store.hosts.cluster()
        # This machine's supervisor is about to be started, so it counts as running.
        own = cluster.hosts.get(self.this_host) or Host(self.this_host, "", "", "", first_capacity(context))
        own = own._replace(seen_at=cluster.now, home=str(context.home.root))
        self.cluster = cluster._replace(hosts={**cluster.hosts, self.this_host: own}, me=self.this_host)

    def rig_port(self) -> int:
        """Reserve the port that a new rig uses for landing."""
        port = self._free_port(self.this_host, self.landing_ports | {port for _, port in self.seat_ports})
        self.landing_ports.add(port)
        return port

    def place(self, rig: Rig, seat: Seat, stored: Seat | None) -> Seat:
        """Give a seat its host, port and worktree.

        A seat that is already stored stays where it is. If it should not, the rig's leader moves it between turns.
        """
        if not self._can_span_hosts(rig):
            self._require_on_this_host(rig, seat, stored)
        if stored:
            if stored.wanted != DesiredState.UP:
                self.load[stored.host] += 1
            return seat._replace(host=stored.host, port=stored.port, worktree=stored.worktree)
        host = self._choose_host(rig, seat)
        self.load[host.name] += 1
        port = self._free_port(host.name, self.landing_ports)
        self.seat_ports.add((host.name, port))
        return seat._replace(host=host.name, port=port, worktree=str(Home(Path(host.home)).worktree(seat.name)))

    def _free_port(self, host: str, reserved: set[int]) -> int:
        for port in hosts.PORTS:
            if port in reserved or (host, port) in self.seat_ports:
                continue
            if host != self.this_host or ports.is_free(port):
                return port
        raise RigError("No ports are left for more seats on this machine. Free some with: rig remove RIG")

    def _can_span_hosts(self, rig: Rig) -> bool:
        return bool(self.context.is_shared and rig.rules.url and rig.kind == RigKind.TEAM)

    def _require_on_this_host(self, rig: Rig, seat: Seat, stored: Seat | None) -> None:
        if not hosts.fits(self.cluster.hosts[self.this_host], seat):
            needs = "land.push" if self.context.is_shared else "a store on PostgreSQL and land.push"
            raise RigError(
                f"{seat.local_name} is for the host {seat.spec.host}. A team on several hosts needs {needs}."
            )
        if stored and not self.context.runs(stored):
            raise RigError(
                f"{seat.local_name} is on {stored.host}, so {rig.name} needs land.push. Or remove that seat first."
            )

    def _choose_host(self, rig: Rig, seat: Seat) -> Host:
        if not self._can_span_hosts(rig):
            return self.cluster.hosts[self.this_host]
        host = self.cluster.choose(rig, seat, self.load)
        if not host:
            raise RigError(f"There is {hosts.no_room(seat)}. See `rig host list`, and: rig host join --capacity N")
        return host
