"""Showing seats or rows as they change: a live table on a terminal, and a line for each change otherwise."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from supervisor.cli import output
from supervisor.cli.transport import call, waiter
from supervisor.client.waiting import READY
from supervisor.model.errors import RigError
from supervisor.ops import seats
from supervisor.views.seats import SeatView


def _columns(seat: SeatView) -> output.Cells:
    reason = re.sub(r" \(\w+\)$", "", seat["reason"].split("\n")[0])  # Without its age, which always changes.
    return {"name": seat["name"], "runtime": seat["runtime"], "state": seat["state"], "reason": reason}


@contextmanager
def _live(*, quiet: bool) -> Iterator[Callable[[Sequence[SeatView]], None]]:
    """Yield a function that shows the seats as they are now."""
    if output.fancy() and not quiet:
        from rich.live import Live

        with Live(auto_refresh=False) as display:
            yield lambda views: display.update(output.rich_table([_columns(seat) for seat in views]), refresh=True)
        return
    printed: dict[str, str] = {}
    write = output.note if quiet else output.say

    def show(views: Sequence[SeatView]) -> None:
        for seat in views:
            line = "  ".join(output.first_line(value) for value in _columns(seat).values() if value)
            if printed.get(seat["name"]) != line:
                printed[seat["name"]] = line
                write(f"  {line}")

    yield show


def wait_for_seats(rig: str, only: str | None = None, *, quiet: bool = False) -> list[SeatView]:
    """Wait until the supervisor has done what was asked of the seats."""
    with _live(quiet=quiet) as show:
        return waiter().seats_settled(rig, only, show)


def require_ready(nodes: Sequence[SeatView]) -> None:
    """The error has each seat that is not ready, with its last output. Those that failed alike go together."""
    alike: dict[str, list[str]] = {}
    for node in nodes:
        if node["state"] not in READY:
            reason = re.sub(r" \(\w+\)(?=\n|$)", "", node["reason"], count=1)
            if node["state"] != "failed" and node["pid"]:
                screen = [line for line in call(seats.capture, node["name"])["text"].split("\n") if line.strip()]
                reason = "\n".join([f"{reason}. Its screen:", *screen[-12:], f"See to it: rig attach {node['name']}"])
            alike.setdefault(reason.replace(node["name"], "SEAT"), []).append(node["name"])
    failures = [
        f"{', '.join(names)} did not start: {reason.replace('SEAT', names[0]) if len(names) == 1 else reason}"
        for reason, names in alike.items()
    ]
    if failures:
        raise RigError("\n\n".join(failures))
