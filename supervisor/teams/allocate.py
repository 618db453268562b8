"""Giving new seats a host, ports and a worktree."""

import os
import re
import socket
from collections.abc import Sequence
from pathlib import Path

from supervisor.context import Context
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.hosts import Host
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.seats import DesiredState, Seat
from supervisor.rules import hosts


def own_name(context: Context) -> str:
    """Or the one that this machine would get by joining."""
    if context.is_shared:
        return context.host or machine_name()
    return ""


def machine_name() -> str:
    return re.sub(r"[^a-z0-9_-]", "-", os.uname().nodename.lower().partition(".")[0]).strip("-")[:48] or "host"


def first_capacity(context: Context) -> int:
    """Of a machine that joins only by starting something. Beside other hosts it may be a laptop, so it gets none."""
    return 0 if context.is_shared and context.store.hosts.count_all() else hosts.CAPACITY


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


class Allocator:
    def __init__(self, context: Context, seats: Sequence[Seat]) -> None:
        self.context = context
        self.me = own_name(context)
        self.load = hosts.load_of(seats)
        self.taken = {(seat.host if context.is_shared else "", seat.port) for seat in seats}
        self.landing_ports = {rig.port for rig in context.store.rigs.all()}  # Any host may come to land.
        cluster = context.store.hosts.cluster()
        # This machine's supervisor is about to be started, so it counts as running.
        own = cluster.hosts.get(self.me) or Host(self.me, "", "", "", first_capacity(context))
        own = own._replace(seen_at=cluster.now, home=str(context.home.root))
        self.cluster = cluster._replace(hosts={**cluster.hosts, self.me: own}, me=self.me)

    def port(self, host: str, taken: set[int]) -> int:
        for port in hosts.PORTS:
            if port not in taken and (host, port) not in self.taken and (host != self.me or _is_free(port)):
                return port
        raise RigError("No ports are left for more seats on this machine. Free some with: rig remove RIG")

    def rig_port(self) -> int:
        port = self.port(self.me, self.landing_ports | {port for _, port in self.taken})
        self.landing_ports.add(port)
        return port

    def place(self, rig: Rig, seat: Seat, was: Seat | None) -> Seat:
        """One that is already somewhere stays. If it should not, the rig's leader moves it between turns."""
        travels = bool(self.context.is_shared and rig.rules.url and rig.kind == RigKind.TEAM)
        if not travels and not hosts.fits(self.cluster.hosts[self.me], seat):
            needs = "land.push" if self.context.is_shared else "a store on PostgreSQL and land.push"
            raise RigError(
                f"{seat.local_name} is for the host {seat.spec.host}. A team on several hosts needs {needs}."
            )
        if was and not travels and not self.context.runs(was):
            raise RigError(
                f"{seat.local_name} is on {was.host}, so {rig.name} needs land.push. Or remove that seat first."
            )
        if was:
            self.load[was.host] += was.wanted != DesiredState.UP
            return seat._replace(host=was.host, port=was.port, worktree=was.worktree)
        host = self.cluster.choose(rig, seat, self.load) if travels else self.cluster.hosts[self.me]
        if not host:
            raise RigError(f"There is {hosts.no_room(seat)}. See `rig host list`, and: rig host join --capacity N")
        self.load[host.name] += 1
        port = self.port(host.name, self.landing_ports)
        self.taken.add((host.name, port))
        return seat._replace(host=host.name, port=port, worktree=str(Home(Path(host.home)).worktree(seat.name)))
