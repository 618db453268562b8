"""Writes the command reference from the help."""

import inspect

import click

from supervisor.cli.root import SECTIONS
from tests.docs.commands import example, tree
from tests.support.world import ROOT

PAGE = ROOT / "docs/reference/commands.md"
OPENING = """# Commands

<!-- Written by scripts/reference. Change the help in supervisor/cli/, and run that. -->

`rig COMMAND --help` prints the same. `--rig NAME` chooses the rig and `--json` prints JSON; those, exit statuses and
the names of seats are among the [conventions](interface.md#conventions). `rig --version` prints the version."""
SHARED = ("--rig", "--json")
MANY = 8  # A command with all of this many options of an earlier one refers to that.


def cell(text):
    return text.replace("|", "\\|").replace("*", "\\*")


def option_lines(context):
    """A line of a table for each option. `--x-file` goes with its `--x`."""
    records = dict(one.get_help_record(context) for one in context.command.params if isinstance(one, click.Option))
    lines = []
    for shown, meaning in records.items():
        if shown.split()[0] in SHARED or shown.replace("-file F", " TEXT") in records.keys() - {shown}:
            continue
        forms = [shown, *({shown.replace(" TEXT", "-file F")} & records.keys() - {shown})]
        lines.append(f"| {cell(', '.join(f'`{form}`' for form in forms))} | {cell(' '.join(meaning.split()))} |")
    return lines


def entry(name, context, tables):
    command = context.command
    lines = option_lines(context)
    about = " ".join(inspect.cleandoc(command.help).partition("Example:")[0].replace("\b", "").split())
    yield f"{'#' * (2 + name.count(' '))} {name}"
    if isinstance(command, click.Group) and not command.invoke_without_command:
        yield about
        return
    arguments = [piece for one in command.params for piece in one.get_usage_pieces(context) if piece]
    shared = [f"[{one.get_help_record(context)[0]}]" for one in command.params if one.opts[0] in SHARED]
    usage = " ".join([name, *["[OPTIONS]"] * bool(lines), *shared, *arguments])
    yield f"`{usage}`: {about}" + f" Example: `{example(context)}`" * (example(context) != name)
    like = next((other for other, table in tables.items() if set(table) <= set(lines)), None)
    if like:
        lines = [line for line in lines if line not in tables[like]]
        yield f"It takes the options of {link(like, like)}{', and these:' if lines else '.'}"
    elif len(lines) >= MANY:
        tables[name] = lines
    if lines:
        yield "\n".join(["| Option | |", "|---|---|", *lines])


def link(text, name):
    return f"[`{text}`](#{name.replace(' ', '-')})"


def page():
    index = [f"| {task} | {', '.join(link(n, f'rig {n}') for n in names)} |" for task, names in SECTIONS.items()]
    parts = [OPENING, "\n".join(["| Task | Commands |", "|---|---|", *index])]
    tables = {}
    for task, names in SECTIONS.items():
        parts.append(f"## {task}")
        for name, context in tree().items():
            if name != "rig" and name.split()[1] in names:
                parts += entry(name, context, tables)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
