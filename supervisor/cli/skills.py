"""`rig skills`."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.text import listed
from supervisor.ops import skills as operations
from supervisor.views.settings import SkillView


@click.group()
def skills() -> None:
    """Choose which roles have which skills.

    Example: rig skills list
    """


def _columns(skill: SkillView) -> output.Cells:
    return {"name": skill["name"], "source": skill["source"], "roles": skill["roles"], "summary": skill["summary"]}


@skills.command("list")
@options.rig
@options.as_json
def list_skills(rig: str | None, as_json: bool) -> None:
    """List the available skills.

    They come from rig, your skill packs, your home folder and this repository.

    Example: rig skills list
    """
    output.table(call(operations.list_skills, rig), _columns, as_json, "There are none.")


def _add_command(verb: str, help: str) -> None:
    @skills.command(verb, help=f"{help}\n\nExample: rig skills {verb} blast-radius --role reviewer")
    @click.argument("name", metavar="SKILL|PACK")
    @click.option("--role", "roles", metavar="ROLE", multiple=True, help="Only this role. Repeatable.")
    @options.rig
    @options.as_json
    def choose(name: str, roles: tuple[str, ...], rig: str | None, as_json: bool) -> None:
        result = call(operations.choose, name, roles, verb == "enable", rig)
        seats = f" {listed(result['seats'])} will be relaunched between turns." if result["seats"] else ""
        output.report(result, as_json, f"{result['name']} is {verb}d for {listed(roles) or 'every role'}.{seats}")


_add_command("enable", "Give a skill to every role, or to some.")
_add_command("disable", "Take a skill from every role, or from some.")
