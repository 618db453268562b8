"""Showing seats or rows as they change: a live table on a terminal, and a line for each change otherwise."""

# Rich is imported late, because only a terminal needs it.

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
    """Raise an error that lists each seat that is not ready, with its last output.

    Seats that failed in the same way are listed together.
    """
    names_by_reason: dict[str, list[str]] = {}
    for seat in nodes:
        if seat["state"] not in READY:
            reason = re.sub(r" \(\w+\)(?=\n|$)", "", seat["reason"], count=1)
            if seat["state"] != "failed" and seat["pid"]:
                screen = [line for line in call(seats.capture, seat["name"])["text"].split("\n") if line.strip()]
                reason = "\n".join([f"{reason}. Its screen:", *screen[-12:], f"See to it: rig attach {seat['name']}"])
            names_by_reason.setdefault(reason.replace(seat["name"], "SEAT"), []).append(seat["name"])
    failures = []
    for reason, names in names_by_reason.items():
        explanation = reason.replace("SEAT", names[0]) if len(names) == 1 else reason
        failures.append(f"{', '.join(names)} did not start: {explanation}")
    if failures:
        raise RigError("\n\n".join(failures))
