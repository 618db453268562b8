"""`rig seat`."""

# The progress display is imported late, so that `rig seat status` stays quick.

from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.ops import roster, seats
from supervisor.views.seats import SeatView

named = click.argument("name", metavar="SEAT")


@click.group()
def seat() -> None:
    """Inspect, stop, add, remove or relay one seat.

    Example: rig seat status builder
    """


def _details(node: SeatView) -> output.Cells:
    return {
        "name": node["name"],
        "role": node["role"],
        "runtime": node["runtime"],
        "model": node["model"],
        "family": node["family"],
        "state": node["state"],
        "reason": node["reason"],
        "row": node["row"],
        **output.gauges(node["context"], node["quota"]),
        "worktree": node["worktree"],
        "port": node["port"],
        "pid": node["pid"],
        "conversation": node["conversation"],
    }


@seat.command()
@named
@options.rig
@options.as_json
def status(name: str, rig: str | None, as_json: bool) -> None:
    """Show a seat's state, and why.

    Example: rig seat status builder
    """
    node = call(seats.status, name, rig)
    output.report(node, as_json, output.fields(_details(node)))


@seat.command()
@named
@options.rig
@options.as_json
def stop(name: str, rig: str | None, as_json: bool) -> None:
    """Stop a seat until you launch it again.

    Its row goes to another seat, if one can take it.

    Example: rig seat stop builder-2
    """
    from supervisor.cli.progress import wait_for_seats

    stopping = call(roster.stop, name, rig)
    wait_for_seats(stopping["rig"], stopping["name"], quiet=True)
    output.report(
        call(seats.status, stopping["name"]),
        as_json,
        f"{stopping['name']} is stopped. To start it: rig launch {stopping['name']}",
    )


@seat.command()
@click.argument("name", metavar="POD-MEMBER")
@click.option("--role", metavar="R", help="Default: that of the pod's other seats.")
@click.option("--runtime", metavar="R", help="Default: that of the team file's first member with this role.")
@click.option("--model", metavar="M", help="The model to use.")
@click.option("--effort", metavar="E", help="Its effort, such as low or high.")
@click.option("--family", metavar="F", help="The maker of the model.")
@options.trust
@options.rig
@options.as_json
def add(name: str, trust: bool, rig: str | None, as_json: bool, **settings: Any) -> None:
    """Add a seat to a running team. The team file is not changed.

    Example: rig seat add impl-extra --runtime codex
    """
    from supervisor.cli import progress

    added = call(roster.add, name, rig, {key: value for key, value in settings.items() if value}, trust)
    (entry,) = progress.wait_for_seats(added["rig"], added["name"], quiet=as_json)
    progress.require_ready([entry])
    node = entry["seat"]
    output.report(call(seats.status, added["name"]), as_json, f"{node['name']} is ready, as {node['role']}.")


@seat.command()
@named
@options.rig
@options.as_json
def remove(name: str, rig: str | None, as_json: bool) -> None:
    """Stop a seat and remove it from the team.

    Its row goes back to the queue. Unmerged work stays in git.

    Example: rig seat remove impl-extra
    """
    from supervisor.cli.progress import wait_for_seats

    stopping = call(roster.stop, name, rig, remove=True)
    wait_for_seats(stopping["rig"], stopping["name"], quiet=True)
    for number in stopping["unsent"]:
        output.note(f"Message {number} was never delivered. Read it: rig inbox {number}")
    output.removed(stopping["name"], call(roster.kept, stopping["name"], stopping["cursor"]), as_json)


@seat.command()
@named
@options.rig
@options.as_json
def relay(name: str, rig: str | None, as_json: bool) -> None:
    """Move a seat to a fresh conversation when its turn ends.

    A hand-over note tells the new conversation where the work stands.

    Example: rig seat relay builder
    """
    node = call(seats.relay, name, rig)
    when = "at the end of its turn" if node["pid"] or node["state"] == "asleep" else "when it is next launched"
    output.report(node, as_json, f"{node['name']} will move to a fresh conversation {when}. Follow it: rig events -f")


@seat.command()
@named
@click.argument("words", nargs=-1, metavar="TEXT")
@options.text_file
@options.rig
@options.as_json
def note(name: str, words: tuple[str, ...], text_file: str | None, rig: str | None, as_json: bool) -> None:
    """Save the hand-over note for a seat that is moving to a fresh conversation.

    Example: rig seat note builder --text-file -
    """
    node = call(seats.note, name, rig, options.words_or_file(words, text_file))
    output.report(node, as_json, "The note is kept. End your turn.")
