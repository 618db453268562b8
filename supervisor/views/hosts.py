"""The machines that share a store, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.hosts import Host
from supervisor.model.rigs import RigState
from supervisor.model.text import iso
from supervisor.rules import hosts
from supervisor.session import Session


class HostView(TypedDict):
    name: str
    capacity: int
    labels: list[str]
    ssh: str
    state: str
    seats: int
    leads: list[str]
    here: bool
    seen_at: str


class DrainingHostView(HostView):
    fixed: list[str]  # The rigs that no other host could take up.


class RemovedHostView(HostView):
    stopped: list[str]  # The rigs that could run only there.
    moving: int  # How many seats go elsewhere.


def host_views(session: Session) -> list[HostView]:
    store = session.store
    cluster = store.hosts.cluster()
    load = hosts.load_of(store.seats.all())
    running = [rig for rig in store.rigs.all() if rig.state != RigState.DOWN]
    return [
        {
            "name": name,
            "capacity": host.capacity,
            "labels": list(host.labels),
            "ssh": host.ssh,
            "state": _state(host, cluster.alive(name), load[name]),
            "seats": load[name],
            "leads": [rig.name for rig in running if rig.leader == name],
            "here": name == session.context.host,
            "seen_at": iso(host.seen_at),
        }
        for name, host in cluster.hosts.items()
    ]


def _state(host: Host, is_alive: bool, seats: int) -> str:
    if not is_alive:
        return "down"
    if not host.draining:
        return "up"
    return "draining" if seats else "drained"
