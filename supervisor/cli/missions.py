"""`rig mission`."""

from collections.abc import Iterator
from textwrap import indent

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.text import age, listed
from supervisor.ops import missions
from supervisor.views.missions import MissionDetailView, MissionRowView, MissionView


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
    listed_missions = call(missions.list_missions, rig)
    any_branch = any(entry["branch"] for entry in listed_missions)

    def columns(entry: MissionView) -> output.Cells:
        cells = {
            "name": entry["name"],
            "done": entry["done"],
            "total": entry["total"],
            "row_states": entry["row_states"],
        }
        return {**cells, "branch": _branch_text(entry)} if any_branch else cells

    output.table(listed_missions, columns, as_json, empty)


def _branch_text(entry: MissionView) -> str | None:
    return entry["branch"]["text"] if entry["branch"] else None


def _row_columns(row: MissionRowView) -> output.Cells:
    return {
        "wave": row["wave"],
        "id": row["id"],
        "state": row["state"],
        "stage": row["stage"],
        "worked": age(row["worked_seconds"]),
        "waited": age(row["waited_seconds"]),
        "summary": row["summary"],
    }


@mission.command()
@click.argument("name", metavar="MISSION")
@options.rig
@options.as_json
def show(name: str, rig: str | None, as_json: bool) -> None:
    """Show progress, waves, the critical path, time worked against time waited, the witness's verdict, and the plan.

    Example: rig mission show checkout
    """
    found = call(missions.show, name, rig)
    shown = {
        "mission": name,
        "progress": f"{found['done']} of {found['total']} done",
        "branch": _branch_text(found),
        "critical_path": " > ".join(map(str, found["critical_path"])),
        "time": f"{age(found['worked_seconds'])} worked, {age(found['waited_seconds'])} waited",
    }
    output.report(found, as_json, output.fields(shown) + "\n")
    if not as_json:
        rows = sorted(found["rows"], key=lambda row: (row["wave"] is None, row["wave"], row["id"]))
        output.table(rows, _row_columns, False, "")
        for part in _after_the_rows(found):
            output.say(f"\n{part}")


def _after_the_rows(found: MissionDetailView) -> Iterator[str]:
    verdict = found["witness"]
    if verdict:
        filed = f", and filed row {listed(verdict['filed'])}" if verdict["filed"] else ""
        said = indent(verdict["summary"], "  ")
        yield f"The witness (row {verdict['row']}) {'passed' if verdict['passed'] else 'FAILED'} it{filed}:\n{said}"
    if found["request"]:
        yield "What the user asked for:\n" + "\n\n".join(indent(text, "  ") for text in found["request"])
    if found["plan"]:
        yield f"The plan, as it was approved:\n{indent(found['plan'], '  ')}"


@mission.command()
@click.argument("name", metavar="MISSION")
@click.argument("branch_name", metavar="BRANCH")
@options.rig
@options.as_json
def branch(name: str, branch_name: str, rig: str | None, as_json: bool) -> None:
    """Build a mission on a branch of its own, to be reviewed and landed as a whole.

    Run it before any of the mission's rows starts.

    Example: rig mission branch checkout feature/checkout
    """
    found = call(missions.branch, name, branch_name, rig)
    assert found["branch"]
    told = f"The rows of {found['name']} land on {found['branch']['name']}, and reach {found['trunk']} as a whole."
    output.report(found, as_json, told)


@mission.command()
@click.argument("name", metavar="MISSION")
@options.rig
@options.as_json
def land(name: str, rig: str | None, as_json: bool) -> None:
    """Have a mission's branch reviewed and landed after all, when the row for its whole was cancelled.

    Example: rig mission land checkout
    """
    output.report(call(missions.land, name, rig), as_json, f"{name} will be reviewed as a whole, in a new row.")
