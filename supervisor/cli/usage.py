"""`rig usage`."""

import time

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.text import age, dollars
from supervisor.ops import usage as operations
from supervisor.rules.budget import looking_back
from supervisor.views.accounts import AccountView, WindowView
from supervisor.views.model_usage import ModelUsageView
from supervisor.views.usage import UsageView

TABLES = ("rig", "model", "seat", "row")


def _count(number: int | None) -> str | None:
    return None if number is None else f"{number:,}"


def _dollars(amount: float | None) -> str | None:
    return None if amount is None else dollars(amount)


def _model_columns(entry: ModelUsageView) -> output.Cells:
    rate = entry["first_pass_rate"]
    taken_over = f" ({entry['taken_over']} taken over)" if entry["taken_over"] else ""
    return {
        "stage": entry["stage"] or "(no row)",
        "runtime": entry["runtime"],
        "model": entry["model"],
        "rows": f"{entry['rows']}{taken_over}" if entry["stage"] else None,
        "finished": str(entry["finished"]) if entry["stage"] else None,
        "first pass": None if rate is None else f"{rate:.0%} of {entry['judged']}",
        "rounds": None if entry["rounds"] is None else f"{entry['rounds']:.1f}",
        "time": None if entry["seconds"] is None else age(entry["seconds"]),
        "tokens": _count(entry["tokens"]),
        "cost": _dollars(entry["cost"]),
        "each": _dollars(entry["cost_per_finished"]),
    }


def _model_lines(entries: list[ModelUsageView]) -> list[output.Cells]:
    has_several_rigs = len({entry["rig"] for entry in entries}) > 1
    return [
        {"rig": entry["rig"], **_model_columns(entry)} if has_several_rigs else _model_columns(entry)
        for entry in entries
    ]


def _columns(entry: UsageView) -> output.Cells:
    figures = {
        "tokens": _count(entry["tokens"]),
        "input": _count(entry["input_tokens"]),
        "output": _count(entry["output_tokens"]),
        "cached": _count(entry["cached_tokens"]),
        "cost": _dollars(entry["cost"]),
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
    """Show tokens and cost by rig, model, seat and row, with each model's first-pass rate, rounds and time.

    TOKENS counts input and output, but not cache reads. EACH is the cost for each finished row. A dash means that the
    agent CLI does not report that figure.

    Example: rig usage --since today
    """
    start = 0 if since is None else looking_back(since, time.time())
    if as_json and by == "model":
        output.print_json(call(operations.models, rig, start))
    elif as_json:
        output.print_json(call(operations.totals, rig, by or "seat", start))
    else:
        for number, table in enumerate([by] if by else TABLES):
            _print_table(table, rig, start, is_first=not number)


def _print_table(by: str, rig: str | None, start: float, *, is_first: bool) -> None:
    entries: list[UsageView] = []
    if by == "model":
        lines = _model_lines(call(operations.models, rig, start))
    else:
        entries = call(operations.totals, rig, by, start)
        lines = [_columns(entry) for entry in entries]
    if lines and not is_first:
        output.say()
    if lines or is_first:
        output.print_table(lines, "Nothing has been used.")
    if by == "rig":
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
