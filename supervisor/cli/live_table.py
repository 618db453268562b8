"""A table that keeps itself up to date."""

# Rich is imported late, because only a terminal needs it.

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import click

from supervisor.cli import output
from supervisor.cli.transport import waiter
from supervisor.rules.progress import mask

MIN_INTERVAL = 0.25


class Listing(NamedTuple):
    entries: Sequence[Mapping[str, object]]  # For --json.
    lines: list[output.Cells]


def _listings(read: Callable[[], Listing]) -> Iterator[Listing]:
    for listing in waiter(at_least_every=2).looks(read, begun=False):
        yield listing
        time.sleep(MIN_INTERVAL)


def watch_table(read: Callable[[], Listing], as_json: bool, empty: str) -> None:
    """Keep a table up to date.

    A terminal is redrawn. A pipe gets the table again when anything but an age has changed.
    """
    with suppress(KeyboardInterrupt):
        if output.interactive() and not as_json:
            from rich.live import Live

            with Live(auto_refresh=False) as live:
                for listing in _listings(read):
                    live.update(output.rich_table(listing.lines) if listing.lines else empty, refresh=True)
        printed = None
        for listing in _listings(read):
            without_ages = [{**entry, "reason": mask(str(entry.get("reason", "")))} for entry in listing.entries]
            if without_ages == printed:
                continue
            printed = without_ages
            if as_json:
                click.echo(json.dumps(listing.entries))
            else:
                output.print_table(listing.lines, empty)
