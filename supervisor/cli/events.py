"""`rig events` and `rig wait`."""

import json

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, waiter
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.model.text import listed
from supervisor.ops import events as operations
from supervisor.views.events import EventView


def _describe(event: EventView) -> str:
    parts = [f"{event['id']:>5}", event["at"], f"{event['type']:<17}"]
    if event["row"]:
        parts.append(f"row {event['row']}")
    subject = event["seat"] or event["rig"]
    if subject:
        parts.append(subject)
    parts.append(f"by {event['actor']}")
    for key, value in event["data"].items():
        if value not in (None, "", []):
            parts.append(f"{key}={output.first_line(value)}")
    return "  ".join(parts)


@click.group(invoke_without_command=True)
@click.option("--since", type=options.NUMBER, default=0, metavar="ID", help="Only events after this one.")
@click.option("--tail", "last", type=options.at_least(1), metavar="N", help="Start with the last N.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing. With --json, one object to a line.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only this type. * is a wildcard. Repeatable.")
@click.option("--row", type=options.ROW, metavar="ROW", help="Only events about this row.")
@click.option("--seat", metavar="SEAT", help="Only events about this seat.")
@click.option("--actor", metavar="WHO", help="Only events caused by WHO: `human`, `rig` or a seat's name.")
@options.rig
@options.as_json
def events(
    since: int,
    last: int | None,
    follow: bool,
    types: tuple[str, ...],
    row: int | None,
    seat: str | None,
    actor: str | None,
    rig: str | None,
    as_json: bool,
) -> None:
    """Print the event log, which records everything that has happened.

    Example: rig events --type 'row.*' --tail 20 -f
    """
    if click.get_current_context().invoked_subcommand:
        return
    filters: operations.EventFilters = {"types": list(types), "row": row, "seat": seat, "actor": actor}
    matching = waiter(None if follow else 0).events(since, rig, filters, last)
    if as_json and not follow:
        output.print_json(list(matching))
        return
    for event in matching:
        output.say(json.dumps(event) if as_json else _describe(event))


@events.command()
@click.argument("type", metavar="TYPE")
@click.argument("data", required=False, metavar="[JSON]")
@click.option("--row", type=options.ROW, metavar="ROW", help="The row that it is about.")
@options.rig
@options.as_json
def publish(type: str, data: str | None, row: int | None, rig: str | None, as_json: bool) -> None:
    """Add your own event to the log.

    `rig wait` and schedules can react to it. Give - for JSON to read it from standard input.

    Example: rig events publish deploy.finished '{"version": 3}'
    """
    event = call(operations.publish, type, options.read_text(data) if data == "-" else data, rig, row)
    output.report(event, as_json, f"Published event {event['id']}.")


@click.command()
@click.argument("target", required=False, metavar="[ROW|SEAT]")
@click.option("--state", metavar="S", help="Default: done for a row, idle for a seat.")
@click.option("--event", "--type", "types", metavar="TYPE", multiple=True, help="Wait for such an event instead.")
@click.option("--since", type=options.NUMBER, metavar="ID", help="Also count past events after this one.")
@click.option("--timeout", metavar="D", callback=options.seconds, help="Give up after this long.")
@options.rig
@options.as_json
def wait(
    target: str | None,
    state: str | None,
    types: tuple[str, ...],
    since: int | None,
    timeout: float | None,
    rig: str | None,
    as_json: bool,
) -> None:
    """Wait until a row or a seat reaches a state, or until an event happens.

    Example: rig wait 7 --state done --timeout 1h
    """
    if not (target or types) or (types and state):
        raise click.UsageError("Give a ROW or a SEAT with --state, or --event TYPE.")
    is_row = bool(target and target.isdecimal())
    if types or not target:
        filters: operations.EventFilters = {"types": list(types)}
        if target and is_row:
            filters["row"] = int(target[:18])
        else:
            filters["seat"] = target
        event = waiter(timeout).event(since, rig, filters)
        output.report(event, as_json, _describe(event))
        return
    state = (state or ("done" if is_row else "idle")).lower()
    known = list(RowState if is_row else SeatState)
    if state not in known:
        raise click.UsageError(f"--state is one of: {listed(known)}")
    latest = waiter(timeout).state(target, state, since, rig)
    subject = f"Row {target}" if is_row else target
    verb = "is" if latest["state"] == state else "has been"
    output.report(latest, as_json, f"{subject} {verb} {state}.")
