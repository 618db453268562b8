"""Which host runs a seat, which leads a rig, and when one counts as lost. Every time here is the database's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput
from supervisor.model.hosts import Host
from supervisor.model.rigs import Rig
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.text import listed

BEAT = 2  # Seconds between a host's heartbeats.
LEASE = 30
BROKEN_AFTER = 8  # A longer gap between beats is one in which the host heard nothing of the others.
CAPACITY = 30
PORTS = range(20000, 32760, 10)  # Below the range from which the kernel hands out its own.


class Cluster(NamedTuple):
    """The hosts that share a store, as one of them sees them."""

    hosts: Mapping[str, Host] = {}
    me: str = ""
    now: float = 0

    def alive(self, name: str, lease: float = LEASE) -> bool:
        return name in self.hosts and self.now - self.hosts[name].seen_at < min(lease, LEASE)

    def lost(self, name: str, after: float) -> bool:
        """Say whether a host has been silent for too long.

        Only silence that this host was there to hear counts. After an outage of the database, every heartbeat is old.
        """
        listening_since = self.hosts[self.me].up_since if self.me in self.hosts else self.now
        return name not in self.hosts or self.now - max(self.hosts[name].seen_at, listening_since) > after

    def open(self, name: str, lease: float = LEASE) -> bool:
        """Say whether a host may be given seats."""
        return self.alive(name, lease) and not self.hosts[name].draining

    def takes_over(self, rig: Rig) -> bool:
        """Say whether this host should become the rig's leader."""
        if rig.leader == self.me or self.me not in rig.clones or self.me not in self.hosts:
            return False
        if not self.hosts[self.me].capacity and rig.origin != self.me:
            return False
        lease = rig.rules.lost_after
        return not self.alive(rig.leader, lease) or (self.open(self.me) and not self.open(rig.leader, lease))

    def misplaced(self, seat: Seat) -> bool:
        """Say whether a seat must leave its host."""
        host = self.hosts.get(seat.host)
        return host is not None and (host.draining or not fits(host, seat))

    def objection(self, rig: Rig, seat: Seat) -> str | None:
        """Say why a seat should not be given a row where it is, if it should not."""
        if not self.alive(seat.host, rig.rules.lost_after):
            return f"is on {seat.host}, which is out of reach"
        return f"is to leave {seat.host}" if self.misplaced(seat) else None

    def choose(self, rig: Rig, seat: Seat, load: Counter[str]) -> Host | None:
        """Choose the host with the most room for a seat. One that the seat asks for by name needs no room."""
        room = {}
        for host in self.hosts.values():
            free = host.capacity - load[host.name]
            has_room = free > 0 or host.name == seat.spec.host
            if has_room and self.open(host.name, rig.rules.lost_after) and fits(host, seat):
                room[host] = free
        return min(room, key=lambda host: (-room[host], host.name != self.me, host.name), default=None)


def as_seen_from(rig: Rig, host: str) -> Rig:
    """Return the rig with one host's paths for its repository and its team file."""
    origin_path = rig.clones.get(rig.origin, rig.repo)
    local_path = rig.clones.get(host, f"{rig.origin}:{origin_path}" if rig.origin else origin_path)
    team_file = rig.source.word
    if team_file.startswith(f"{origin_path}/") and host in rig.clones:
        team_file = local_path + team_file.removeprefix(origin_path)
    return rig._replace(repo=local_path, source=rig.source._replace(word=team_file))


def fits(host: Host, seat: Seat) -> bool:
    """Say whether a seat's `host` setting allows this host."""
    return seat.spec.host in (None, host.name, *host.labels)


def load_of(seats: Iterable[Seat]) -> Counter[str]:
    """Count the seats that each host is to run."""
    return Counter(seat.host for seat in seats if seat.wanted == DesiredState.UP)


def no_room(seat: Seat) -> str:
    among = f" that is named or labelled {seat.spec.host}" if seat.spec.host else ""
    return f"no running host{among} with room for {seat.local_name}"


def concerns(rig: Rig, stranded: Iterable[Seat]) -> Iterator[Ask]:
    """Yield an ask for each host whose seats ought to move, and have nowhere to go."""
    by_host: dict[str, list[Seat]] = {}
    for seat in stranded:
        by_host.setdefault(seat.host, []).append(seat)
    for host, seats in by_host.items():
        why = "is out of reach" if seats[0].evicted and seats[0].state == SeatState.UNKNOWN else "is to be left"
        names = listed(seat.local_name for seat in seats)
        text = f"The host {host} {why}, and {names} cannot move: there is {no_room(seats[0])}."
        advice = "Bring it back, or make room with `rig host join --capacity N`. See: rig host list"
        yield Ask(rig.name, AskKind.HOST, f"{text} {advice}", cause=f"host:{rig.name}:{host}")


def accept_name(text: str, what: str) -> str:
    """Check a caller's name for a host or a label."""
    name = text.strip().lower()
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,47}", name):
        raise BadInput(f"{text[:80]!r} cannot be a {what}. Use up to 48 letters, digits, _ and -.")
    return name
