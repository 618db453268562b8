"""`rig events` and `rig wait`."""

import json
from collections.abc import Iterator
from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.calling import Patience, call, changes
from supervisor.model.errors import RigError, TimedOut
from supervisor.model.records import RowState, SeatState
from supervisor.model.text import listed
from supervisor.ops import events as operations
from supervisor.ops.session import Data


def describe(event: Data) -> str:
    details = [
        f"{key}={output.first_line(value)}" for key, value in event["data"].items() if value not in (None, "", [])
    ]
    about = [event["row"] and f"row {event['row']}", event["seat"] or event["rig"], f"by {event['actor']}"]
    return "  ".join([f"{event['id']:>5}", event["at"], f"{event['type']:<17}", *filter(None, about), *details])


def stream(since: int, rig: str | None, last: int | None, seconds: float | None, filters: Data) -> Iterator[Data]:
    patience = Patience()
    for _ in changes(seconds):
        with patience.look():
            while page := call(operations.read, since, rig, last, filters):
                yield from page
                since, last = page[-1]["id"], None
        last = None


@click.group(invoke_without_command=True)
@click.option("--since", type=options.NUMBER, default=0, metavar="ID", help="Only events after this one.")
@click.option("--tail", "last", type=options.at_least(1), metavar="N", help="Start with the last N.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing. With --json, one object to a line.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only these. * stands for anything. Repeatable.")
@click.option("--row", type=options.NUMBER, metavar="ROW", help="Only this row's.")
@click.option("--seat", metavar="SEAT", help="Only this seat's.")
@click.option("--actor", metavar="WHO", help="Only those by human, rig or a seat's full name.")
@options.rig
@options.as_json
def events(since: int, last: int | None, follow: bool, rig: str | None, as_json: bool, **filters: Any) -> None:
    """Print the log of everything that has happened, or add to it.

    Example: rig events --type 'row.*' --tail 20 -f
    """
    if click.get_current_context().invoked_subcommand:
        return
    found = stream(since, rig, last, None if follow else 0, filters)
    if as_json and not follow:
        output.print_json(list(found))
        return
    for event in found:
        output.say(json.dumps(event) if as_json else describe(event))


@events.command()
@click.argument("type", metavar="TYPE")
@click.argument("data", required=False, metavar="[JSON]")
@click.option("--row", type=options.NUMBER, metavar="ROW", help="The row that it is about.")
@options.rig
@options.as_json
def publish(type: str, data: str | None, row: int | None, rig: str | None, as_json: bool) -> None:
    """Add an event of your own, for `rig wait` and schedules. JSON may be - for standard input.

    Example: rig events publish deploy.finished '{"version": 3}'
    """
    event = call(operations.publish, type, options.read_text(data) if data == "-" else data, rig, row)
    output.report(event, as_json, f"Published event {event['id']}.")


@click.command()
@click.argument("target", required=False, metavar="[ROW|SEAT]")
@click.option("--state", metavar="S", help="Default: done for a row, idle for a seat.")
@click.option("--event", "--type", "types", metavar="TYPE", multiple=True, help="Wait for such an event instead.")
@click.option("--since", type=options.NUMBER, metavar="ID", help="Count what has happened after this event too.")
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
    """Wait for a row's or a seat's state, or for an event.

    Example: rig wait 7 --state done --timeout 1h
    """
    if not (target or types) or (types and state):
        raise click.UsageError("Give a ROW or a SEAT with --state, or --event TYPE.")
    if target and not types:
        wait_for_state(target, state and state.lower(), since, timeout, rig, as_json)
        return
    since = call(operations.newest) if since is None else since
    about = {"row": int(target[:18])} if target and target.isdecimal() else {"seat": target}
    if not (event := next(stream(since, rig, None, timeout, {"types": types, **about}), None)):
        raise TimedOut(f"There has been no {listed(types)}. To go on without missing one, add: --since {since}")
    output.report(event, as_json, describe(event))


def wait_for_state(
    target: str, state: str | None, cursor: int | None, timeout: float | None, rig: str | None, as_json: bool
) -> None:
    is_row = target.isdecimal()
    state, known = state or ("done" if is_row else "idle"), list(RowState if is_row else SeatState)
    if state not in known:
        raise click.UsageError(f"--state is one of: {listed(known)}")
    name = f"Row {target}" if is_row else target
    patience = Patience()
    for _ in changes(timeout):
        with patience.look():
            seen = call(operations.visits, target, cursor, rig)
        now, cursor = seen["now"], seen["cursor"]
        if state in seen["states"]:
            output.report(now, as_json, f"{name} {'is' if now['state'] == state else 'has been'} {state}.")
            return
        if now["state"] in ("done", "cancelled") or (
            state == "draft" and now["authors"] and now["stage_kind"] != "work"
        ):
            raise RigError(f"{name} is {now['state']}, so it will never be {state}. See: rig queue show {target}")
        if now["state"] == "failed":
            raise RigError(f"{name} has failed. See: rig seat status {target}")
    raise TimedOut(f"{name} is still {now['state']}. To go on without missing a change, add: --since {cursor}")
