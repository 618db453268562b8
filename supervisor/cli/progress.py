"""Showing seats or rows as they change: a live table on a terminal, and a line for each change otherwise."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from supervisor.cli import output
from supervisor.cli.transport import call, waiter
from supervisor.client.waiting import READY
from supervisor.model.errors import RigError
from supervisor.ops import seats
from supervisor.session import Data


@contextmanager
def _live(columns: Sequence[str], *, quiet: bool = False) -> Iterator[Callable[[Sequence[Data]], None]]:
    """The first column tells the entries apart."""
    if output.fancy() and not quiet:
        from rich.live import Live

        with Live(auto_refresh=False) as display:
            yield lambda entries: display.update(output.rich_table(entries, columns), refresh=True)
        return
    shown: dict[str, str] = {}

    def show(entries: Sequence[Data]) -> None:
        for entry in entries:
            line = "  ".join(output.first_line(entry[key]) for key in columns if entry[key])
            if shown.get(entry[columns[0]]) != line:
                shown[entry[columns[0]]] = line
                (output.note if quiet else output.say)(f"  {line}")

    yield show


def _without_ages(nodes: Sequence[Data]) -> list[Data]:
    return [node | {"reason": re.sub(r" \(\w+\)$", "", node["reason"].split("\n")[0])} for node in nodes]


def wait_for_seats(rig: str, only: str | None = None, *, quiet: bool = False) -> list[Data]:
    """Wait until the supervisor has done what was asked of the seats."""
    with _live(("name", "runtime", "state", "reason"), quiet=quiet) as show:
        return waiter().seats_settled(rig, only, lambda nodes: show(_without_ages(nodes)))


def require_ready(nodes: Sequence[Data]) -> None:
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
