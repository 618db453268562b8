"""Commands on whole rigs."""

# Several modules are imported late, so that a plain `rig ps` stays quick.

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
        output.say(_status_line(call(rigs.ps, rig)))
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
        for account in team["accounts"]:
            if account["text"]:
                output.note(f"{team['name']}: {account['text']}")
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
    from supervisor.ops import seats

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


def _chosen_rig(name: str | None, rig: str | None) -> str | None:
    if name and rig and name != rig:
        raise click.UsageError(f"{name} and --rig {rig} are two rigs, so nothing was done. Name one.")
    return name or rig


def _status_line(teams: list[RigView]) -> str:
    """Summarize the rigs for tmux's status bar.

    The most urgent counts come first, because tmux cuts off the end. No user text is included, because tmux could
    read it as a style.
    """
    running = [team for team in teams if team["state"] != "down"]
    parts = []
    asks = sum(team["asks"] for team in teams)
    if asks:
        parts.append("1 ask" if asks == 1 else f"{asks} asks")
    for state in ("failed", "stuck", "needs_input", "unknown", "limited", "working", "idle", "starting", "asleep"):
        seats = sum(team["seat_states"].get(state, 0) for team in running)
        if seats:
            parts.append(f"{seats} {state.replace('_', ' ')}")
    rows = sum(team["rows"] for team in running)
    if rows:
        parts.append("1 row" if rows == 1 else f"{rows} rows")
    paused = sum(team["state"] == "paused" for team in running)
    if paused:
        parts.append(f"{paused} paused")
    return "rig: " + (", ".join(parts) or "down")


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

    forced = None
    if not remote_url():
        forced = damaged_store.down_without_store(Home.find(), _chosen_rig(name, rig), working_folder())
    if forced:
        output.note(f"Warning: {forced['warning']}")
        stopped = ", ".join(forced["stopped"])
        output.report(
            forced, as_json, f"Stopped {stopped}. Their worktrees stay." if stopped else "No seat is running."
        )
        return
    result = call(rigs.down, _chosen_rig(name, rig))
    nodes = [entry["seat"] for entry in wait_for_seats(result["name"], quiet=as_json)]
    silent_hosts = sorted({node["host"] for node in nodes if node["state"] == "unknown" and node["host"]})
    if silent_hosts:
        output.note(f"Not answering: {', '.join(silent_hosts)}. The agents there are ended when their host is back.")
    output.report(result, as_json, f"{result['name']} is down. To carry on where it stopped: rig up {result['name']}")


@click.command()
@named
@options.rig
@options.as_json
def pause(name: str | None, rig: str | None, as_json: bool) -> None:
    """Stop assigning and merging rows. The seats keep running.

    Example: rig pause
    """
    result = call(rigs.pause, _chosen_rig(name, rig), True)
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
    """Start assigning and merging rows again, after `rig pause`.

    Example: rig resume
    """
    result = call(rigs.pause, _chosen_rig(name, rig), False)
    output.report(result, as_json, f"{result['name']} is running.")


@click.command()
@click.argument("name", metavar="RIG")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Forget a rig that is down. Unmerged work stays in git.

    Example: rig remove shop
    """
    output.removed(name, call(rigs.remove, name)["kept"], as_json)
