"""Commands on whole rigs."""

import click

from supervisor.cli import options, output
from supervisor.cli.calling import call
from supervisor.ops import rigs

named = click.argument("name", required=False, metavar="[RIG]")


@click.command()
@click.option("--nodes", is_flag=True, help="List seats instead.")
@options.rig
@options.as_json
def ps(nodes: bool, rig: str | None, as_json: bool) -> None:
    """List rigs, or with --nodes their seats.

    Example: rig ps --nodes
    """
    empty = "No rigs. Start one in your repository: rig up pair"
    if nodes:
        from supervisor.ops import seats

        output.table(call(seats.nodes, rig), ("name", "role", "runtime", "state", "row", "reason"), as_json, empty)
        return
    found = call(rigs.ps, rig)
    shown = found if as_json else [one | {"seats": one["seat_states"], "rows": one["row_states"]} for one in found]
    output.table(shown, ("name", "state", "seats", "rows", "asks", "repo"), as_json, empty)
    if not as_json and any(one["asks"] for one in found):
        output.note("Something needs you: rig asks")


@click.command()
@named
@options.rig
@options.as_json
def down(name: str | None, rig: str | None, as_json: bool) -> None:
    """Stop a team. Its worktrees, rows and conversations stay.

    Example: rig down shop
    """
    from supervisor.cli.progress import settle

    result = call(rigs.down, name or rig)
    settle(result["name"], quiet=as_json)
    output.report(result, as_json, f"{result['name']} is down. To carry on where it stopped: rig up {result['name']}")


@click.command()
@named
@options.rig
@options.as_json
def pause(name: str | None, rig: str | None, as_json: bool) -> None:
    """Stop handing out and landing rows. The seats stay up.

    Example: rig pause
    """
    result = call(rigs.pause, name or rig, True)
    output.report(
        result,
        as_json,
        f"{result['name']} is paused; seats finish what they hold. To go on: rig resume {result['name']}",
    )


@click.command()
@named
@options.rig
@options.as_json
def resume(name: str | None, rig: str | None, as_json: bool) -> None:
    """Hand out and land rows again.

    Example: rig resume
    """
    result = call(rigs.pause, name or rig, False)
    output.report(result, as_json, f"{result['name']} is running.")


@click.command()
@click.argument("name", metavar="RIG")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Forget a rig that is down. Unmerged work stays in git.

    Example: rig remove shop
    """
    output.removed(name, call(rigs.remove, name)["kept"], as_json)
