"""`rig templates`."""

import click

from supervisor.cli import options, output
from supervisor.model.errors import BadInput
from supervisor.model.text import suggest
from supervisor.spec import shipped


def _columns(template: output.Cells) -> output.Cells:
    return {"name": template["name"], "seats": template["seats"], "summary": template["summary"]}


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def templates(context: click.Context, as_json: bool) -> None:
    """List the teams that come with rig.

    Example: rig templates
    """
    if context.invoked_subcommand:
        return
    from supervisor.spec import team

    loaded = {name: team.load(path) for name, path in shipped.teams().items()}
    found = [
        {"name": name, "summary": one.summary, "seats": len(list(team.members(one)))} for name, one in loaded.items()
    ]
    output.table(sorted(found, key=lambda one: one["seats"] or 0), _columns, as_json, "")


@templates.command()
@click.argument("name")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Print one's team file.

    Example: rig templates show core
    """
    path = shipped.teams().get(name.lower())
    if not path:
        raise BadInput(f"There is no template {name}. {suggest(name, shipped.teams())}")
    text = path.read_text(encoding="utf-8")
    output.report({"name": path.stem, "text": text}, as_json, text.rstrip())


@templates.command()
@options.as_json
def schema(as_json: bool) -> None:
    """Print the team file's JSON Schema, for an editor.

    Example: rig templates schema >.rig/schema.json
    """
    from supervisor.spec.json_schema import team_schema

    output.print_json(team_schema())
