"""`rig mission`."""

import click

from supervisor.cli import options, output
from supervisor.cli.calling import call
from supervisor.model.text import age
from supervisor.ops import missions


@click.group()
def mission() -> None:
    """Follow groups of rows. A row joins one with --mission.

    Example: rig mission show checkout
    """


@mission.command("list")
@options.rig
@options.as_json
def list_missions(rig: str | None, as_json: bool) -> None:
    """List the missions.

    Example: rig mission list
    """
    empty = "No missions. A row joins one with: rig queue create --mission NAME"
    output.table(call(missions.page, rig), ("name", "done", "total", "row_states"), as_json, empty)


@mission.command()
@click.argument("name", metavar="MISSION")
@options.rig
@options.as_json
def show(name: str, rig: str | None, as_json: bool) -> None:
    """Show progress, waves, the critical path, and time worked against time waited.

    Example: rig mission show checkout
    """
    found = call(missions.show, name, rig)
    shown = {
        "mission": name,
        "progress": f"{found['done']} of {found['total']} done",
        "critical_path": " > ".join(map(str, found["critical_path"])),
        "time": f"{age(found['worked_seconds'])} worked, {age(found['waited_seconds'])} waited",
    }
    output.report(found, as_json, output.fields(shown, list(shown)) + "\n")
    if not as_json:
        rows = [row | {key: age(row[f"{key}_seconds"]) for key in ("worked", "waited")} for row in found["rows"]]
        rows.sort(key=lambda row: (row["wave"] is None, row["wave"], row["id"]))
        output.table(rows, ("wave", "id", "state", "stage", "worked", "waited", "summary"), False, "")
