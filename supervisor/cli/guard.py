"""`rig guard`."""

import os
import sys

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, working_folder
from supervisor.model.errors import RigError
from supervisor.model.text import listed
from supervisor.ops import guard as operations


@click.group()
def guard() -> None:
    """Check and change what seats may read, write and run.

    Example: rig guard check --command "cat .env"
    """


@guard.command()
@options.text("command", "A shell command. It is checked but not run.")
@click.option("--read", metavar="PATH", help="A file to read.")
@click.option("--write", metavar="PATH", help="A file to write.")
@click.option("--seat", metavar="SEAT", help="Use this seat's rules. Default: your own seat's, or a builder's.")
@options.rig
@options.as_json
def check(seat: str | None, rig: str | None, as_json: bool, **kinds: str | None) -> None:
    """Test whether the guard allows a command, a read or a write.

    If the guard would refuse, this prints the reason and exits 1.

    Example: rig guard check --write ../other/file.py --seat builder
    """
    given = [(kind, subject) for kind, subject in kinds.items() if subject is not None]
    if len(given) != 1:
        raise click.UsageError("Give one of --command, --read and --write.")
    verdict = call(operations.check, *given[0], str(working_folder() or "/"), seat, rig)
    if not (as_json or verdict["allowed"]):
        raise RigError(verdict["reason"])
    output.report(verdict, as_json, "Allowed.")
    sys.exit(not verdict["allowed"])


@guard.command()
@click.argument("folder")
@options.text("reason", "Why your work needs it.", required=True)
@options.as_json
def ask(folder: str, reason: str, as_json: bool) -> None:
    """Ask the user for permission to write in one more folder.

    \b
    Example: rig guard ask ~/.config/shop --reason "The installer test writes there"
    """
    new_ask = call(operations.ask, os.path.abspath(os.path.expanduser(folder)), reason)
    output.asked(new_ask, as_json)


@guard.command()
@click.argument("seat")
@options.rig
@options.as_json
def revoke(seat: str, rig: str | None, as_json: bool) -> None:
    """Take back the folders that a seat was granted.

    Example: rig guard revoke builder
    """
    result = call(operations.revoke, seat, rig)
    output.report(result, as_json, f"Took back {listed(result['revoked']) or 'nothing'} from {result['seat']}.")
