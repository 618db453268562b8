"""`rig salvage`."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.ops import salvage as operations
from supervisor.views.maintenance import SalvageView


@click.group()
def salvage() -> None:
    """Recover uncommitted work that rig saved, and attempts that lost a race.

    Example: rig salvage list
    """


def _columns(entry: SalvageView) -> output.Cells:
    return {"id": entry["id"], "at": entry["at"], "summary": entry["summary"]}


@salvage.command("list")
@options.rig
@options.as_json
def list_salvage(rig: str | None, as_json: bool) -> None:
    """List the saved work.

    Example: rig salvage list
    """
    output.table(call(operations.list_salvaged, rig), _columns, as_json, "Nothing has been put aside.")


@salvage.command()
@click.argument("name", metavar="ID")
@click.option("--branch", metavar="NAME", help="The branch to make. Default: salvage/ID.")
@options.rig
@options.as_json
def restore(name: str, branch: str | None, rig: str | None, as_json: bool) -> None:
    """Create a branch from saved work. No checkout is changed.

    Example: rig salvage restore shop/impl-builder/20300131-090000-1a2b3c4
    """
    entry = call(operations.restore, name, rig, branch)
    output.report(entry, as_json, f"Restored as the branch {entry['branch']}. See it: git show {entry['branch']}")
