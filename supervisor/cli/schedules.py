"""`rig schedule`."""

from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.row_options import given_fields, row_options
from supervisor.cli.transport import call
from supervisor.ops import schedules
from supervisor.views.schedules import ScheduleView


@click.group()
def schedule() -> None:
    """Send a message or queue a row later, regularly or on an event.

    Example: rig schedule add --every 1h --send builder --text "Any news?"
    """


@schedule.command()
@click.option("--at", metavar="TIME", help="Once: a time of day, an ISO time, or a duration from now.")
@click.option("--every", metavar="D", help="At this interval.")
@click.option("--cron", metavar="EXPR", help="By a cron expression, in local time.")
@click.option("--on", metavar="TYPE", help="On each event of this type. * is a wildcard.")
@click.option("--send", "seat", metavar="SEAT", help="Send --text to this seat, rather than queue a row.")
@options.text("text", "The message.")
@row_options
def add(seat: str | None, text: str | None, rig: str | None, as_json: bool, **fields: Any) -> None:
    """Add a schedule.

    \b
    Example: rig schedule add --cron "0 6 * * 1" --summary "Update the dependencies"
    """
    when = {}
    for key in ("at", "every", "cron", "on"):
        value = fields.pop(key)
        if value is not None:
            when[key] = value
    added = call(schedules.add, when, seat, text, given_fields(fields), rig)
    first = f", first at {added['next_at']}" if added["next_at"] else ""
    output.report(added, as_json, f"Schedule {added['id']} runs {added['when']}{first}.")


def _columns(entry: ScheduleView) -> output.Cells:
    text = entry["row"]["summary"] if entry["row"] else entry["text"]
    return {
        "id": entry["id"],
        "when": entry["when"],
        "next_at": entry["next_at"],
        "seat": entry["seat"],
        "text": text,
        "reason": entry["reason"],
    }


@schedule.command("list")
@options.rig
@options.as_json
def list_schedules(rig: str | None, as_json: bool) -> None:
    """List the schedules.

    Example: rig schedule list
    """
    output.table(call(schedules.list_schedules, rig), _columns, as_json, "No schedules.")


@schedule.command()
@click.argument("number", type=options.SCHEDULE, metavar="ID")
@options.rig
@options.as_json
def remove(number: int, rig: str | None, as_json: bool) -> None:
    """Remove a schedule.

    Example: rig schedule remove 2
    """
    output.report(call(schedules.remove, number), as_json, f"Removed schedule {number}.")
