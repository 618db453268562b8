"""The machines that share a store."""

import re
from collections.abc import Sequence

from supervisor.host import daemon, installation
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.hosts import HostChanges
from supervisor.model.text import listed, suggest
from supervisor.ops import OpenTo, operation
from supervisor.rules import hosts
from supervisor.session import Session
from supervisor.teams.enrolment import enrol
from supervisor.views.hosts import DrainingHostView, HostView, RemovedHostView, host_views

MOST_LABELS = 50


def _require_shared(session: Session) -> None:
    if not session.context.is_shared:
        raise RigError("Hosts share a store on PostgreSQL, and this one is SQLite. First: rig store move URL")


@operation("join a host")
def join(
    session: Session,
    name: str | None,
    labels: Sequence[str] | None,
    capacity: int | None,
    ssh: str | None,
    trust: bool,
) -> HostView:
    """Again, it changes only what is given, takes this shell's environment anew, and ends a drain."""
    from supervisor.seats import environment
    from supervisor.teams import starting

    _require_shared(session)
    context = session.context
    store = session.store
    env = environment.inherited()
    if len(labels or ()) > MOST_LABELS:
        raise BadInput(f"A host takes at most {MOST_LABELS} labels.")
    if ssh is not None and not re.fullmatch(r"\w[\w.@:/\[\]%-]{0,300}", ssh):
        raise BadInput(f"{ssh[:80]!r} is not a destination for ssh. Write it like user@host, or ssh://user@host:port.")
    changes: HostChanges = {"draining": False, "home": str(context.home.root)}
    if labels is not None:
        tags = [hosts.accept_name(tag, "label") for tag in ",".join(labels).split(",") if tag.strip()]
        changes["labels"] = tuple(dict.fromkeys(tags))
    if ssh is not None:
        changes["ssh"] = ssh
    machine = starting.choose_machine(session, env)
    repo = session.repo()
    with store.transaction():
        new = not store.hosts.get(context.host)
        host = enrol(context, name and hosts.accept_name(name, "host's name"), session.actor)
        if capacity is not None:
            changes["capacity"] = capacity
        elif new:
            changes["capacity"] = hosts.CAPACITY
        store.hosts.update(host, **changes)
        assert context.member
        clones = tuple(dict.fromkeys([*[str(repo)] * bool(repo), *context.member.clones]))
        context.member._replace(trust=trust or context.member.trust, clones=clones).save(context.home)
        machine.save(context.home)
    installation.take_over(context.home)
    for rig in store.rigs.all():
        if context.has_clone(rig) and rig.origin != context.host:
            own = {seat.name: context.own_variables(seat) for seat in store.seats.all(rig.name)}
            environment.save(context.home, rig.name, env, own)
    daemon.stop(context.home)  # So that its own git and gh have that environment too.
    session.wake()
    return _find(session, host.name)


@operation(open_to=OpenTo.SEATS)
def list_hosts(session: Session) -> list[HostView]:
    _require_shared(session)
    return host_views(session)


def _find(session: Session, name: str | None) -> HostView:
    known = {one["name"]: one for one in list_hosts(session)}
    name = (name or session.context.host).lower()
    if name not in known:
        problem = f"There is no host {name[:80]}." if name else "This machine has not joined."
        raise NotFound(f"{problem} {suggest(name, known)}")
    return known[name]


@operation("drain a host")
def drain(session: Session, name: str | None) -> DrainingHostView:
    """Its seats finish the rows that they hold, are given no more, and move."""
    store = session.store
    name = _find(session, name)["name"]
    with store.transaction():
        host = store.hosts.get(name)
        if host and not host.draining:
            store.hosts.update(host, draining=True)
            store.publish("host.draining", session.actor, None, None, None, {"host": name})
    return {**_find(session, name), "fixed": _fixed_on(session, name)}


def _fixed_on(session: Session, name: str) -> list[str]:
    """The rigs that no other host could take up."""
    return [rig.name for rig in session.store.rigs.all() if list(rig.clones) == [name] and not rig.rules.url]


@operation("remove a host")
def remove(session: Session, name: str) -> RemovedHostView:
    """One that is down is given up at once, and each rig's leader moves its seats."""
    from supervisor.cluster import failover

    store = session.store
    with store.transaction():
        found = _find(session, name)
        name = found["name"]
        rigs = _fixed_on(session, name)
        if rigs and found["state"] != "down":
            raise RigError(f"{listed(rigs)} can run only on {name}. Remove that first, or set land.push for it.")
        if found["state"] != "down" and found["seats"]:
            raise RigError(f"{name} still runs {found['seats']} of the seats. First: rig host drain {name}")
        host = store.hosts.get(name)
        if host:
            store.hosts.delete(host)
        for rig in store.rigs.all():
            if rig.name in rigs:
                failover.abandon(store, rig, name, session.actor)
            elif name in rig.clones:
                store.rigs.update(rig, clones={key: path for key, path in rig.clones.items() if key != name})
        store.publish("host.removed", session.actor, None, None, None, {"host": name})
    return {
        **found,
        "stopped": rigs,
        "moving": sum(seat.host == name and seat.rig not in rigs for seat in store.seats.all()),
    }
