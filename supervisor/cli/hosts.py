"""`rig host`."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.text import listed
from supervisor.ops import hosts
from supervisor.rules.hosts import CAPACITY
from supervisor.views.hosts import HostView

naming = click.option("--name", metavar="NAME", help="What this machine is called. Default: its host name.")


@click.group()
def host() -> None:
    """Run seats on several machines.

    Example: rig host list
    """


@host.command()
@naming
@click.option("--label", "labels", metavar="L", multiple=True, help="For `host:` in a team file. Repeatable.")
@click.option(
    "--capacity", type=click.IntRange(0, 1000), metavar="N", help=f"Seats that it may run. Default: {CAPACITY}."
)
@click.option("--ssh", metavar="DESTINATION", help="How `rig attach` reaches it. Default: your user at its host name.")
@click.option("--trust", is_flag=True, help="Mark each rig's clone as trusted for a CLI that requires it.")
@options.as_json
def join(
    name: str | None, labels: tuple[str, ...], capacity: int | None, ssh: str | None, trust: bool, as_json: bool
) -> None:
    """Let seats run on this machine.

    They get this shell's environment and logins. Run it again to change the settings, or to undo `rig host drain`.

    \b
    Example: RIG_STORE=postgresql://rig@db/rig rig host join --capacity 12 --label gpu
    """
    joined = call(hosts.join, name, labels or None, capacity, ssh, trust)
    message = (
        f"{joined['name']} has joined, with a capacity of {joined['capacity']}. To outlast a reboot: rig cron install"
    )
    output.report(joined, as_json, message)


def _columns(host: HostView) -> output.Cells:
    return {
        "name": host["name"],
        "state": host["state"],
        "seats": host["seats"],
        "capacity": host["capacity"],
        "labels": host["labels"],
        "leads": host["leads"],
        "seen_at": host["seen_at"],
    }


@host.command("list")
@options.as_json
def list_hosts(as_json: bool) -> None:
    """List the hosts, and the rigs that each leads.

    Example: rig host list
    """
    output.table(call(hosts.list_hosts), _columns, as_json, "No host has joined. On each, run: rig host join")


@host.command()
@click.argument("name", required=False)
@options.as_json
def drain(name: str | None, as_json: bool) -> None:
    """Move a host's seats to other hosts.

    Each seat finishes its row first. The default host is this machine.

    Example: rig host drain spare
    """
    drained = call(hosts.drain, name)
    fixed = f" Without land.push, {listed(drained['fixed'])} cannot move." if drained["fixed"] else ""
    output.report(drained, as_json, f"{drained['name']} is {drained['state']}.{fixed} See: rig host list")


@host.command()
@click.argument("name")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Remove a host that is drained or permanently down.

    Example: rig host remove spare
    """
    removed = call(hosts.remove, name)
    message = f"Removed {removed['name']}."
    if removed["moving"]:
        message += " Its seats will move."
    if removed["stopped"]:
        message += f" {listed(removed['stopped'])} could run only there, and is down."
    output.report(removed, as_json, message)
