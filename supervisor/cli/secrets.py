"""`rig secret`."""

import sys

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.errors import BadInput
from supervisor.model.text import listed
from supervisor.ops import secrets as operations
from supervisor.rules import forge_tokens
from supervisor.views.settings import SecretView


@click.group()
def secret() -> None:
    """Store keys that seats may use but never show.

    Example: rig secret set STRIPE_KEY
    """


@secret.command("set")
@click.argument("name")
@click.argument("stray", nargs=-1, metavar="")
@click.option("--value-file", metavar="F", default="-", help="Read the value from a file. Default: standard input.")
@options.as_json
def put(name: str, stray: tuple[str, ...], value_file: str, as_json: bool) -> None:
    """Store a secret.

    You are asked for the value, unless it comes from a pipe or a file.

    Example: rig secret set STRIPE_KEY --value-file key.txt
    """
    if stray or "=" in name:
        raise BadInput("A value on the command line stays in your shell's history. Give only the name, or pipe it in.")
    asked = value_file == "-" and sys.stdin.isatty()
    stored = call(operations.put, name, click.prompt(name, hide_input=True) if asked else options.read_text(value_file))
    sentences = [f"Stored {name}."]
    if stored["seats"]:
        sentences.append(f"{listed(stored['seats'])} will have it.")
    if stored["sources"]:
        sentences.append(f"The source {listed(stored['sources'])} will have it.")
    if stored["other_hosts"]:
        sentences.append(f"Set it on {listed(stored['other_hosts'])} too.")
    if name.startswith(forge_tokens.PREFIX):
        sentences.append("rig logs in to that server with it, and gives it to no seat.")
    elif not (stored["seats"] or stored["sources"] or stored["other_hosts"]):
        sentences.append(
            f"No seat has it yet. In the team file, give a member, a role or a source `secrets: [{name}]`, then: rig up"
        )
    output.report(stored, as_json, " ".join(sentences))


def _columns(entry: SecretView) -> output.Cells:
    return {"name": entry["name"], "seats": entry["seats"], "set_at": entry["set_at"]}


@secret.command("list")
@options.as_json
def list_secrets(as_json: bool) -> None:
    """List the secrets' names, and the seats that have each.

    Example: rig secret list
    """
    output.table(call(operations.list_secrets), _columns, as_json, "There are none. See: rig secret set -h")


@secret.command()
@click.argument("name")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Delete a secret. Seats that have it are relaunched between turns.

    Example: rig secret remove STRIPE_KEY
    """
    output.report(call(operations.remove, name), as_json, f"Removed {name}.")
