"""Showing seats or rows as they change: a live table on a terminal, and a line for each change otherwise."""

# Rich is imported late, because only a terminal needs it.

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from supervisor.cli import output
from supervisor.cli.transport import call, waiter
from supervisor.client.waiting import READY
from supervisor.model.errors import RigError
from supervisor.ops import seats
from supervisor.views.seats import SeatProgressView


def _columns(entry: SeatProgressView) -> output.Cells:
    seat = entry["seat"]
    reason = entry["reason_without_age"].partition("\n")[0]
    return {"name": seat["name"], "runtime": seat["runtime"], "state": seat["state"], "reason": reason}


@contextmanager
def _live(*, quiet: bool) -> Iterator[Callable[[Sequence[SeatProgressView]], None]]:
    """Yield a function that shows the seats as they are now."""
    if output.fancy() and not quiet:
        from rich.live import Live

        with Live(auto_refresh=False) as display:
            yield lambda entries: display.update(
                output.rich_table([_columns(entry) for entry in entries]), refresh=True
            )
        return
    printed: dict[str, str] = {}
    write = output.note if quiet else output.say

    def show(entries: Sequence[SeatProgressView]) -> None:
        for entry in entries:
            line = "  ".join(output.first_line(value) for value in _columns(entry).values() if value)
            if printed.get(entry["seat"]["name"]) != line:
                printed[entry["seat"]["name"]] = line
                write(f"  {line}")

    yield show


def wait_for_seats(rig: str, only: str | None = None, *, quiet: bool = False) -> list[SeatProgressView]:
    """Wait until the supervisor has done what was asked of the seats."""
    with _live(quiet=quiet) as show:
        return waiter().seats_settled(rig, only, show)


def _why_not_ready(entry: SeatProgressView) -> str:
    """Return the seat's reason, with the end of its screen if it is still running."""
    seat = entry["seat"]
    reason = entry["reason_without_age"]
    if seat["state"] == "failed" or not seat["pid"]:
        return reason
    screen = [line for line in call(seats.capture, seat["name"])["text"].split("\n") if line.strip()]
    return "\n".join([f"{reason}. Its screen:", *screen[-12:], f"See to it: rig attach {seat['name']}"])


def require_ready(entries: Sequence[SeatProgressView]) -> None:
    """Raise an error that lists each seat that is not ready, with its last output.

    Seats that failed in the same way are listed together.
    """
    names_by_reason: dict[str, list[str]] = {}
    for entry in entries:
        name = entry["seat"]["name"]
        if entry["seat"]["state"] not in READY:
            reason = _why_not_ready(entry).replace(name, "SEAT")
            names_by_reason.setdefault(reason, []).append(name)
    failures = []
    for reason, names in names_by_reason.items():
        explanation = reason.replace("SEAT", names[0]) if len(names) == 1 else reason
        failures.append(f"{', '.join(names)} did not start: {explanation}")
    if failures:
        raise RigError("\n\n".join(failures))
