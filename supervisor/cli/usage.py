"""`rig usage`."""

import time

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.ops import usage as operations
from supervisor.rules.budget import looking_back
from supervisor.views.accounts import AccountView, WindowView
from supervisor.views.usage import UsageView

TABLES = ("rig", "seat", "row")


def _count(number: int | None) -> str | None:
    return None if number is None else f"{number:,}"


def _columns(entry: UsageView) -> output.Cells:
    figures = {
        "tokens": _count(entry["tokens"]),
        "input": _count(entry["input_tokens"]),
        "output": _count(entry["output_tokens"]),
        "cached": _count(entry["cached_tokens"]),
        "cost": f"${entry['cost']:,.2f}" if entry["cost"] else entry["cost"],
    }
    if "seat" in entry:
        return {"seat": entry["seat"], **figures, **output.gauges(entry["context"], entry["quota"])}
    if "row" in entry:
        return {"row": entry["row"], **figures, "summary": entry["summary"]}
    return {"rig": entry["rig"], **figures}


@click.command()
@click.option(
    "--by",
    type=click.Choice(TABLES, case_sensitive=False),
    help="Only this table. With --json the default is seat.",
)
@click.option("--since", metavar="DURATION", help="How far back to look, such as 2h or `today`.")
@options.rig
@options.as_json
def usage(by: str | None, since: str | None, rig: str | None, as_json: bool) -> None:
    """Show tokens and cost by rig, seat and row.

    TOKENS counts input and output, but not cache reads. A dash means that the agent CLI does not report that figure.

    Example: rig usage --since today
    """
    start = 0 if since is None else looking_back(since, time.time())
    if as_json:
        output.print_json(call(operations.totals, rig, by or "seat", start))
        return
    for number, table in enumerate([by] if by else TABLES):
        entries = call(operations.totals, rig, table, start)
        if entries or not number:
            if number:
                output.say()
            output.table(entries, _columns, False, "Nothing has been used.")
        if table == "rig":
            _print_accounts(entries)


def _print_accounts(teams: list[UsageView]) -> None:
    lines: list[output.Cells] = []
    notes = []
    for team in teams:
        for account in team["accounts"]:
            lines += [_window_columns(team["rig"], account, window) for window in account["quota"]]
            if account["text"]:
                notes.append(f"{team['rig']}: {account['text']}")
    if lines:
        output.say()
        output.print_table(lines, "")
    for note in notes:
        output.say(note)


def _window_columns(rig: str, account: AccountView, window: WindowView) -> output.Cells:
    return {
        "rig": rig,
        "account": account["runtime"],
        "window": window["window"],
        "used": f"{window['used']:.0f}%",
        "reserve": f"{window['reserve']:g}%" if window["reserve"] else None,
        "resets": window["resets_at"],
        "read": window["read_at"],
    }
