"""`rig console`."""

# Textual and the sample data are imported late, so that help and completion stay quick.

import os
import re
import shutil
import sys
from contextlib import nullcontext

import click

from supervisor.cli import options, output
from supervisor.cli.transport import working_folder
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError

VIEWS = ("focus", "control", "matrix", "river", "pool")


def _dimensions(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,4})\s*[xX×]\s*(\d{1,4})\s*", value)
    if match:
        width = int(match[1])
        height = int(match[2])
        if 40 <= width <= 1000 and 12 <= height <= 1000:
            return width, height
    raise BadInput(f"{value!r} is not a size from 40x12 to 1000x1000. Write it like 80x24.")


@click.command()
@click.option("--view", type=click.Choice(VIEWS, case_sensitive=False), default=VIEWS[0], help="The first view.")
@click.option("--theme", metavar="NAME", help="harbour, paper, ember or contrast. Default: the one chosen last.")
@click.option("--read-only", is_flag=True, help="Disable the actions.")
@click.option("--demo", is_flag=True, help="Show sample data. Nothing runs.")
@click.option("--once", is_flag=True, help="Print the screen once and exit.")
@click.option("--size", metavar="WxH", callback=_dimensions, help="The size for --once. Default: the terminal's.")
@options.rig
def console(
    view: str, theme: str | None, read_only: bool, demo: bool, once: bool, size: tuple[int, int] | None, rig: str | None
) -> None:
    """Open a live dashboard of every rig, where you can also answer asks.

    Example: rig console --demo
    """
    if size and not once:
        raise click.UsageError("--size goes with --once.")
    if os.environ.get("RIG_SPOOL") or not (once or output.interactive()):
        raise RigError("The console needs the user's terminal. To print one frame: rig console --once. Or: rig ps")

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
