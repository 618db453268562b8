"""Making this machine a host of a shared store."""

import os

from supervisor.context import Context
from supervisor.host.membership import Member
from supervisor.model.errors import RigError
from supervisor.model.hosts import Host
from supervisor.model.names import SUPERVISOR
from supervisor.teams import allocate


def enrol(context: Context, name: str | None = None, actor: str = SUPERVISOR) -> Host:
    """Return this machine's record as a host, and make it if there is none.

    The host counts as running for one lease, in which its supervisor starts.
    """
    store = context.store
    member = context.member or Member(name or allocate.machine_name(), os.urandom(8).hex())
    with store.transaction():
        if name not in (None, member.name):
            if store.hosts.get(member.name):
                raise RigError(f"This machine has joined as {member.name}. First: rig host remove {member.name}")
            member = member._replace(name=name or "")
        host = store.hosts.get(member.name)
        if host and host.token != member.token:
            raise RigError(f"Another machine has joined as {member.name}. Choose a name: rig host join --name NAME")
        member.save(context.home)
        context.member = member
        context.host = member.name
        store.database.host = member.name
        if not host:
            ssh = f"{os.environ.get('USER', '')}@{os.uname().nodename}".lstrip("@")
            host = store.hosts.add(
                Host(member.name, member.token, str(context.home.root), ssh, allocate.first_capacity(context))
            )
            store.publish("host.joined", actor, None, None, None, {"host": host.name})
        store.hosts.beat(member.name, member.token)
    return host


def enrol_if_shared(context: Context, actor: str) -> None:
    """Make this machine a host, if the store is one that hosts share."""
    if context.is_shared:
        enrol(context, actor=actor)
