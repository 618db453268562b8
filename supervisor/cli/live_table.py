"""A table that keeps itself up to date."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import click

from supervisor.cli import output
from supervisor.cli.transport import waiter
from supervisor.rules.progress import mask
from supervisor.session import Data

Listing = tuple[list[Data], Sequence[str]]
FASTEST = 0.25


def _listings(read: Callable[[], Listing]) -> Iterator[Listing]:
    for listing in waiter(at_least_every=2).looks(read, begun=False):
        yield listing
        time.sleep(FASTEST)


def watch_table(read: Callable[[], Listing], as_json: bool, empty: str) -> None:
    """A terminal is redrawn. A pipe gets the table again whenever more than an age has changed."""
    with suppress(KeyboardInterrupt):
        if output.interactive() and not as_json:
            from rich.live import Live

            with Live(auto_refresh=False) as live:
                for rows, columns in _listings(read):
                    live.update(output.rich_table(rows, columns) if rows else empty, refresh=True)
        before = None
        for rows, columns in _listings(read):
            now = [row | {"reason": mask(row.get("reason", ""))} for row in rows]
            if now != before:
                before = now
                click.echo(json.dumps(rows)) if as_json else output.table(rows, columns, False, empty)
