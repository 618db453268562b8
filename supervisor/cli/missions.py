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
    """Follow missions, which are named groups of rows.

    To add a row to one, use `rig queue create --mission NAME`.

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
@click.option("--file", "path", metavar="PATH", help="Print a document that was imported with its plan.")
@options.rig
@options.as_json
def show(name: str, path: str | None, rig: str | None, as_json: bool) -> None:
    """Show a mission's progress and its plan.

    This includes its waves, its critical path, the time spent working and waiting, and the witness's verdict.

    Example: rig mission show checkout
    """
    if path:
        document = call(missions.document, name, path, rig)
        output.report(document, as_json, document["text"])
        return
    detail = call(missions.show, name, rig)
    shown = {
        "mission": name,
        "progress": f"{detail['done']} of {detail['total']} done",
        "branch": _branch_text(detail),
        "critical_path": " > ".join(map(str, detail["critical_path"])),
        "time": f"{age(detail['worked_seconds'])} worked, {age(detail['waited_seconds'])} waited",
    }
    output.report(detail, as_json, output.fields(shown) + "\n")
    if not as_json:
        rows = sorted(detail["rows"], key=lambda row: (row["wave"] is None, row["wave"], row["id"]))
        output.table(rows, _row_columns, False, "")
        for part in _after_the_rows(detail):
            output.say(f"\n{part}")


def _after_the_rows(detail: MissionDetailView) -> Iterator[str]:
    verdict = detail["witness"]
    if verdict:
        filed = f", and filed row {listed(verdict['filed'])}" if verdict["filed"] else ""
        summary = indent(verdict["summary"], "  ")
        yield f"The witness (row {verdict['row']}) {'passed' if verdict['passed'] else 'FAILED'} it{filed}:\n{summary}"
    if detail["request"]:
        yield "What the user asked for:\n" + "\n\n".join(indent(text, "  ") for text in detail["request"])
    if detail["plan"]:
        yield f"The plan, as it was approved:\n{indent(detail['plan'], '  ')}"


@mission.command()
@click.argument("name", metavar="MISSION")
@click.argument("branch_name", metavar="BRANCH")
@options.rig
@options.as_json
def branch(name: str, branch_name: str, rig: str | None, as_json: bool) -> None:
    """Build a mission on its own branch.

    A final row then reviews that branch and merges it. Run this before any of the mission's rows starts.

    Example: rig mission branch checkout feature/checkout
    """
    detail = call(missions.branch, name, branch_name, rig)
    assert detail["branch"]
    message = (
        f"The rows of {detail['name']} land on {detail['branch']['name']}, and reach {detail['trunk']} as a whole."
    )
    output.report(detail, as_json, message)


@mission.command()
@click.argument("name", metavar="MISSION")
@options.rig
@options.as_json
def land(name: str, rig: str | None, as_json: bool) -> None:
    """Queue a new final row for a mission, after the last one was cancelled.

    The final row reviews the mission's branch and merges it.

    Example: rig mission land checkout
    """
    output.report(call(missions.land, name, rig), as_json, f"{name} will be reviewed as a whole, in a new row.")
