"""`rig templates`."""

# The team file's parser is slow to load, so it is imported late.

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

    entries: list[output.Cells] = []
    teams = [(name, team.load(path)) for name, path in shipped.teams().items()]
    sizes = {name: len(list(team.members(spec))) for name, spec in teams}
    for name, spec in sorted(teams, key=lambda pair: sizes[pair[0]]):
        entries.append({"name": name, "summary": spec.summary, "seats": sizes[name]})
    output.table(entries, _columns, as_json, "")


@templates.command()
@click.argument("name")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Print a template's team file.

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
