"""`rig try`."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from supervisor.cli import options, output
from supervisor.cli.transport import session
from supervisor.context import Context
from supervisor.host.foreground import Foreground
from supervisor.host.git.salvage import SALVAGE
from supervisor.model.errors import RigError, explain
from supervisor.seats import workspace, worktree_setup
from supervisor.work import tries
from supervisor.work.transitions import find
from supervisor.work.tries import Try


@click.command("try")
@click.argument("number", type=options.ROW, metavar="ROW")
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@options.rig
def try_row(number: int, command: tuple[str, ...], rig: str | None) -> None:
    """Run a command, or your shell, in a worktree with a row merged in.

    The worktree is set up as a seat's is, with ports of its own, and is removed afterwards. Any edits of yours are
    salvaged. The exit status is the command's own.

    Example: rig try 7 -- npm start
    """
    caller = session()
    caller.require_human("try a row")
    context = caller.context
    row = find(caller.store, number)
    result = tries.result_of(context, caller.require_clone(context.rig(row.rig)), row)
    _clear_abandoned(context)
    with Foreground() as foreground, tries.claim(context.home, row, result.commit) as trial:
        try:
            _say(f"Trying row {row.id} {result.description}.")
            status = _run(context, trial, command, foreground)
        finally:
            foreground.ignore_terminal()
            _report(tries.clear_away(context, trial.slot))
    sys.exit(status)


def _run(context: Context, trial: Try, command: Sequence[str], foreground: Foreground) -> int:
    try:
        tries.prepare(context, trial, foreground.goes_on, lambda setup: _say(f"Setting it up: {setup}"))
    except RigError:
        if foreground.goes_on():
            raise
    if foreground.stopped_by:
        return 128 + foreground.stopped_by
    rig = context.rig(trial.rig)
    seat = tries.stand_in(context, trial)
    folder = Path(seat.worktree)
    wall = worktree_setup.wall_for(context, rig, seat, workspace.of(rig, seat))
    _say(f"It is ready in {folder}, with PORT={seat.port}.")
    if wall:
        _say("This team has sandboxes and the row has not reached the trunk, so it runs in one.")
    if not command:
        _say("This is your shell. Leave it to clean up.")
    words = [
        *(wall.before(folder, terminal=True) if wall else ()),
        *(command or [os.environ.get("SHELL") or "/bin/sh"]),
    ]
    try:
        return foreground.run(words, folder, worktree_setup.users_variables(context, rig, seat, wall))
    except OSError as error:
        _say(f"Cannot run {words[0]}: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126


def _clear_abandoned(context: Context) -> None:
    """Clear away what killed tries have left. One that cannot be cleared keeps no other from running."""
    for trial in tries.recorded(context.home):
        try:
            _report(tries.clear_if_abandoned(context, trial.slot), f"in an earlier try of row {trial.row}")
        except (RigError, OSError) as error:
            _say(f"An earlier try of row {trial.row} could not be cleared away: {explain(error)}")


def _report(kept: Sequence[str], where: str = "there") -> None:
    for place in kept:
        if place.startswith(SALVAGE):
            _say(f"What you left {where} is kept: rig salvage restore {place.removeprefix(f'{SALVAGE}/')}")
        else:
            _say(f"What you left {where} is kept in {place}")


def _say(text: str) -> None:
    with suppress(OSError):  # The terminal may have been closed, and the cleaning up must go on.
        output.note(text)
