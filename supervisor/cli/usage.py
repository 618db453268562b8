"""`rig usage` and `rig summary`."""

import time

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.ops import usage as operations
from supervisor.rules.budget import looking_back
from supervisor.session import Data

FIGURES = ("tokens", "input", "output", "cached", "cost")
COLUMNS = {
    "rig": ("rig", *FIGURES),
    "seat": ("seat", *FIGURES, "context", "quota"),
    "row": ("row", *FIGURES, "summary"),
}


def _readable(entry: Data) -> Data:
    counts = {
        key.removesuffix("_tokens"): f"{n:,}" if (n := entry[key]) is not None else None
        for key in entry
        if "tokens" in key
    }
    return entry | counts | output.gauges(entry) | {"cost": entry["cost"] and f"${entry['cost']:,.2f}"}


@click.command()
@click.option(
    "--by",
    type=click.Choice(list(COLUMNS), case_sensitive=False),
    help="Only this table. With --json the default is seat.",
)
@click.option("--since", metavar="DURATION", help="Only the last so long, or `today`.")
@options.rig
@options.as_json
def usage(by: str | None, since: str | None, rig: str | None, as_json: bool) -> None:
    """Show tokens and cost by rig, seat and row.

    TOKENS is input and output, without what was read from the cache. A dash is a figure that the CLI does not report.

    Example: rig usage --since today
    """
    start = 0 if since is None else looking_back(since, time.time())
    if as_json:
        output.print_json(call(operations.totals, rig, by or "seat", start))
        return
    for number, table in enumerate([by] if by else COLUMNS):
        entries = call(operations.totals, rig, table, start)
        if entries or not number:
            output.say() if number else None
            output.table(list(map(_readable, entries)), COLUMNS[table], False, "Nothing has been used.")


@click.command()
@click.option("--since", metavar="D", help="How far back to look, or `today`. Default: 24h.")
@options.rig
@options.as_json
def summary(since: str | None, rig: str | None, as_json: bool) -> None:
    """Say what needs you, what has landed and what it cost.

    Example: rig summary --since 7d
    """
    from supervisor.ops.summary import summary

    teams = call(summary, rig, since)
    output.report(
        teams, as_json, "\n\n".join(team["text"] for team in teams) or "No team is up, and nothing needs you."
    )
