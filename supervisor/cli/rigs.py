"""Commands on whole rigs."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, remote_url, working_folder
from supervisor.host.home import Home
from supervisor.ops import rigs
from supervisor.views.rigs import RigView
from supervisor.views.seats import SeatView

EMPTY = "No rigs. Start one in your repository: rig up pair"
named = click.argument("name", required=False, metavar="[RIG]")


@click.command()
@click.option("--nodes", is_flag=True, help="List seats instead.")
@click.option("-w", "--watch", is_flag=True, help="Keep it up to date. With --json, one array to a line.")
@click.option("--statusline", is_flag=True, help="One line, for tmux's status bar.")
@options.rig
@options.as_json
def ps(nodes: bool, watch: bool, statusline: bool, rig: str | None, as_json: bool) -> None:
    """List rigs, or with --nodes their seats.

    Example: rig ps --nodes --watch
    """
    if statusline and (nodes or watch or as_json):
        raise click.UsageError("--statusline goes only with --rig.")
    if statusline:
        output.say(_one_line(call(rigs.ps, rig)))
    elif watch:
        from supervisor.cli.live_table import Listing, watch_table

        def read() -> Listing:
            if nodes:
                seats = _list_seats(rig)
                return Listing(seats, _seat_lines(seats))
            teams = call(rigs.ps, rig)
            return Listing(teams, [_rig_columns(team) for team in teams])

        watch_table(read, as_json, EMPTY)
    elif as_json:
        output.print_json(_list_seats(rig) if nodes else call(rigs.ps, rig))
    elif nodes:
        output.print_table(_seat_lines(_list_seats(rig)), EMPTY)
    else:
        _print_rigs(call(rigs.ps, rig))


def _print_rigs(teams: list[RigView]) -> None:
    output.table(teams, _rig_columns, False, EMPTY)
    for team in teams:
        if team["check"]:
            output.note(f"{team['name']}: {team['check']['text']}")
    if any(team["asks"] for team in teams):
        output.note("Something needs you: rig asks")


def _rig_columns(team: RigView) -> output.Cells:
    return {
        "name": team["name"],
        "state": team["state"],
        "seats": team["seat_states"],
        "rows": team["row_states"],
        "asks": team["asks"],
        "repo": team["repo"],
    }


def _list_seats(rig: str | None) -> list[SeatView]:
    from supervisor.ops import seats  # Late, as plain `rig ps` does without it.

    return call(seats.nodes, rig)


def _seat_lines(seats: list[SeatView]) -> list[output.Cells]:
    any_host = any(seat["host"] for seat in seats)
    lines: list[output.Cells] = []
    for seat in seats:
        line = {
            "name": seat["name"],
            "role": seat["role"],
            "runtime": seat["runtime"],
            "host": seat["host"],
            "state": seat["state"],
            "row": seat["row"],
            "reason": seat["reason"],
        }
        if not any_host:
            del line["host"]
        lines.append(line)
    return lines


def _either(name: str | None, rig: str | None) -> str | None:
    if name and rig and name != rig:
        raise click.UsageError(f"{name} and --rig {rig} are two rigs, so nothing was done. Name one.")
    return name or rig


def _one_line(found: list[RigView]) -> str:
    """What matters most comes first, as tmux cuts the end off. It holds no text that tmux could take for a style."""
    live = [one for one in found if one["state"] != "down"]
    states = ("failed", "stuck", "needs_input", "unknown", "limited", "working", "idle", "starting", "asleep")
    asks = sum(one["asks"] for one in found)
    rows = sum(one["rows"] for one in live)
    counts = [
        (asks, "ask" + "s" * (asks != 1)),
        *((sum(one["seat_states"].get(state, 0) for one in live), state.replace("_", " ")) for state in states),
        (rows, "row" + "s" * (rows != 1)),
        (sum(one["state"] == "paused" for one in live), "paused"),
    ]
    return "rig: " + (", ".join(f"{number} {what}" for number, what in counts if number) or "down")


@click.command()
@named
@options.rig
@options.as_json
def down(name: str | None, rig: str | None, as_json: bool) -> None:
    """Stop a team. Its worktrees, rows and conversations stay.

    Example: rig down shop
    """
    from supervisor.cli.progress import wait_for_seats
    from supervisor.doctor import damaged_store

    if not remote_url() and (
        forced := damaged_store.down_without_store(Home.find(), _either(name, rig), working_folder())
    ):
        output.note(f"Warning: {forced['warning']}")
        stopped = ", ".join(forced["stopped"])
        output.report(
            forced, as_json, f"Stopped {stopped}. Their worktrees stay." if stopped else "No seat is running."
        )
        return
    result = call(rigs.down, _either(name, rig))
    nodes = wait_for_seats(result["name"], quiet=as_json)
    far = sorted({node["host"] for node in nodes if node["state"] == "unknown" and node["host"]})
    if far:
        output.note(f"Not answering: {', '.join(far)}. The agents there are ended when their host is back.")
    output.report(result, as_json, f"{result['name']} is down. To carry on where it stopped: rig up {result['name']}")


@click.command()
@named
@options.rig
@options.as_json
def pause(name: str | None, rig: str | None, as_json: bool) -> None:
    """Stop handing out and landing rows. The seats stay up.

    Example: rig pause
    """
    result = call(rigs.pause, _either(name, rig), True)
    output.report(
        result,
        as_json,
        f"{result['name']} is paused; seats finish what they hold. To go on: rig resume {result['name']}",
    )


@click.command()
@named
@options.rig
@options.as_json
def resume(name: str | None, rig: str | None, as_json: bool) -> None:
    """Hand out and land rows again.

    Example: rig resume
    """
    result = call(rigs.pause, _either(name, rig), False)
    output.report(result, as_json, f"{result['name']} is running.")


@click.command()
@click.argument("name", metavar="RIG")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Forget a rig that is down. Unmerged work stays in git.

    Example: rig remove shop
    """
    output.removed(name, call(rigs.remove, name)["kept"], as_json)
