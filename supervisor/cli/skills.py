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
    """List the skills of rig, your packs, your home and this repository.

    Example: rig skills list
    """
    output.table(call(operations.list_skills, rig), _columns, as_json, "There are none.")


def _switch(verb: str, help: str) -> None:
    @skills.command(verb, help=f"{help}\n\nExample: rig skills {verb} blast-radius --role reviewer")
    @click.argument("name", metavar="SKILL|PACK")
    @click.option("--role", "roles", metavar="ROLE", multiple=True, help="Only this role. Repeatable.")
    @options.rig
    @options.as_json
    def choose(name: str, roles: tuple[str, ...], rig: str | None, as_json: bool) -> None:
        done = call(operations.choose, name, roles, verb == "enable", rig)
        seats = f" {listed(done['seats'])} will be relaunched between turns." * bool(done["seats"])
        output.report(done, as_json, f"{done['name']} is {verb}d for {listed(roles) or 'every role'}.{seats}")


_switch("enable", "Give a skill to every role, or to some.")
_switch("disable", "Take a skill from every role, or from some.")
