"""`rig console`."""

import os
import re
import sys
from contextlib import nullcontext

import click

from supervisor.cli import options, output
from supervisor.cli.transport import working_folder
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError

VIEWS = ("focus", "control", "matrix", "river", "pool")


def _dimensions(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    found = re.fullmatch(r"\s*(\d{1,4})\s*[xX×]\s*(\d{1,4})\s*", value or "")
    if value is not None and not (found and 40 <= int(found[1]) <= 1000 and 12 <= int(found[2]) <= 1000):
        raise BadInput(f"{value!r} is not a size from 40x12 to 1000x1000. Write it like 80x24.")
    return (int(found[1]), int(found[2])) if found else None


@click.command()
@click.option("--view", type=click.Choice(VIEWS, case_sensitive=False), default=VIEWS[0], help="Where to begin.")
@click.option("--theme", metavar="NAME", help="harbour, paper, ember or contrast. Default: the one chosen last.")
@click.option("--read-only", is_flag=True, help="Disable the actions.")
@click.option("--demo", is_flag=True, help="Show an invented fleet. Nothing runs.")
@click.option("--once", is_flag=True, help="Print one frame.")
@click.option("--size", metavar="WxH", callback=_dimensions, help="With --once. Default: the terminal's.")
@options.rig
def console(
    view: str, theme: str | None, read_only: bool, demo: bool, once: bool, size: tuple[int, int] | None, rig: str | None
) -> None:
    """See every rig at a glance, and answer what needs you.

    Example: rig console --demo
    """
    if size and not once:
        raise click.UsageError("--size goes with --once.")
    if os.environ.get("RIG_SPOOL") or not (once or output.interactive()):
        raise RigError("The console needs the user's terminal. To print one frame: rig console --once. Or: rig ps")
    import shutil

    from supervisor.console.app import FleetApp

    if demo:
        from supervisor.demo import sample_data
    with sample_data.fleet() if demo else nullcontext(Home.find()) as home:
        coloured = output.fancy()
        app = FleetApp(home, working_folder(), view, rig, read_only=read_only, demo=demo)
        if theme:
            app.choose_theme(theme, remember=False)
        if once:
            click.echo(app.frame(size or tuple(shutil.get_terminal_size()), coloured), color=coloured)  # type: ignore[arg-type]
        else:
            app.run()
    sys.exit(app.return_code)
