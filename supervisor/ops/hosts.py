"""The machines that share a store."""

import re
from collections.abc import Sequence

from supervisor.cluster import failover
from supervisor.host import daemon, installation
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.hosts import HostChanges
from supervisor.model.text import listed, suggest
from supervisor.ops import OpenTo, operation
from supervisor.rules import hosts
from supervisor.seats import environment
from supervisor.session import Session
from supervisor.teams import starting
from supervisor.teams.enrolment import enrol
from supervisor.views.hosts import DrainingHostView, HostView, RemovedHostView, host_views

MAX_LABELS = 50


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
    """Make this machine a host.

    Joining again changes only what is given, takes this shell's environment anew, and ends a drain.
    """
    changes = _host_changes(session, labels, ssh)
    _require_shared(session)
    context = session.context
    store = session.store
    env = environment.inherited()
    machine = starting.choose_machine(session, env)
    repo = session.repo()
    with store.transaction():
        is_new = not store.hosts.get(context.host)
        host = enrol(context, hosts.accept_name(name, "host's name") if name else name, session.actor)
        if capacity is not None:
            changes["capacity"] = capacity
        elif is_new:
            changes["capacity"] = hosts.CAPACITY
        store.hosts.update(host, **changes)
        assert context.member
        clones = context.member.clones
        if repo:
            clones = tuple(dict.fromkeys([str(repo), *clones]))
        context.member._replace(trust=trust or context.member.trust, clones=clones).save(context.home)
        machine.save(context.home)
    installation.take_over(context.home)
    _save_environments(session, env)
    daemon.stop(context.home)  # So that its own git and gh have that environment too.
    session.wake()
    return _find(session, host.name)


def _host_changes(session: Session, labels: Sequence[str] | None, ssh: str | None) -> HostChanges:
    if len(labels or ()) > MAX_LABELS:
        raise BadInput(f"A host takes at most {MAX_LABELS} labels.")
    if ssh is not None and not re.fullmatch(r"\w[\w.@:/\[\]%-]{0,300}", ssh):
        raise BadInput(f"{ssh[:80]!r} is not a destination for ssh. Write it like user@host, or ssh://user@host:port.")
    changes: HostChanges = {"draining": False, "home": str(session.home.root)}
    if labels is not None:
        names = [hosts.accept_name(label, "label") for label in ",".join(labels).split(",") if label.strip()]
        changes["labels"] = tuple(dict.fromkeys(names))
    if ssh is not None:
        changes["ssh"] = ssh
    return changes


def _save_environments(session: Session, env: dict[str, str]) -> None:
    """Give this shell's environment to the rigs that run here but were started on another host."""
    context = session.context
    for rig in session.store.rigs.all():
        if context.has_clone(rig) and rig.origin != context.host:
            variables = {seat.name: context.own_variables(seat) for seat in session.store.seats.all(rig.name)}
            environment.save(context.home, rig.name, env, variables)


@operation(open_to=OpenTo.SEATS)
def list_hosts(session: Session) -> list[HostView]:
    _require_shared(session)
    return host_views(session)


def _find(session: Session, name: str | None) -> HostView:
    known = {host["name"]: host for host in list_hosts(session)}
    name = (name or session.context.host).lower()
    if name not in known:
        problem = f"There is no host {name[:80]}." if name else "This machine has not joined."
        raise NotFound(f"{problem} {suggest(name, known)}")
    return known[name]


@operation("drain a host")
def drain(session: Session, name: str | None) -> DrainingHostView:
    """Drain a host. Its seats finish the rows that they own, are given no more, and move."""
    store = session.store
    name = _find(session, name)["name"]
    with store.transaction():
        host = store.hosts.get(name)
        if host and not host.draining:
            store.hosts.update(host, draining=True)
            store.publish("host.draining", session.actor, None, None, None, {"host": name})
    return {**_find(session, name), "fixed": _rigs_only_on(session, name)}


def _rigs_only_on(session: Session, name: str) -> list[str]:
    """List the rigs that no other host could take over."""
    return [rig.name for rig in session.store.rigs.all() if list(rig.clones) == [name] and not rig.rules.url]


@operation("remove a host")
def remove(session: Session, name: str) -> RemovedHostView:
    """Remove a host. One that is down is given up at once, and each rig's leader moves its seats."""
    store = session.store
    with store.transaction():
        view = _find(session, name)
        name = view["name"]
        stranded = _rigs_only_on(session, name)
        if stranded and view["state"] != "down":
            raise RigError(f"{listed(stranded)} can run only on {name}. Remove that first, or set land.push for it.")
        if view["state"] != "down" and view["seats"]:
            raise RigError(f"{name} still runs {view['seats']} of the seats. First: rig host drain {name}")
        host = store.hosts.get(name)
        if host:
            store.hosts.delete(host)
        for rig in store.rigs.all():
            if rig.name in stranded:
                failover.abandon(store, rig, name, session.actor)
            elif name in rig.clones:
                store.rigs.update(rig, clones={key: path for key, path in rig.clones.items() if key != name})
        store.publish("host.removed", session.actor, None, None, None, {"host": name})
    return {
        **view,
        "stopped": stranded,
        "moving": sum(seat.host == name and seat.rig not in stranded for seat in store.seats.all()),
    }
