"""The tree of commands, and whether a line of shell uses it rightly."""

import re
import shlex
from functools import cache

import click

from supervisor.cli.root import rig


def below(parent, name):
    return click.Context(parent.command.get_command(parent, name), parent, name)


@cache
def tree():
    """A context for each command and subcommand, by its words: `rig queue create`."""

    def walk(context):
        yield context
        if isinstance(context.command, click.Group):
            for name in context.command.list_commands(context):
                yield from walk(below(context, name))

    return {" ".join(path(one)): one for one in walk(click.Context(rig, None, "rig", **rig.context_settings))}


def path(context):
    return [*path(context.parent), context.info_name] if context else []


def flags(context):
    options = [one for one in context.command.get_params(context) if isinstance(one, click.Option)]
    return {flag for option in options for flag in (*option.opts, *option.secondary_opts)}


def example(context):
    found = re.search(r"Example: (.+)", context.command.help)
    return found and found[1]


def calls(line):
    """The words after `rig`, for each time that a line of shell runs it."""
    for inner in re.findall(r"[$#]\((rig [^)]*)\)", line):
        yield from calls(inner)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    command = []
    for word in (*lexer, ";"):
        if not (word and set(word) <= set("();<>|&")):
            command.append(word)
            continue
        while command and re.match(r"\w+=", command[0]):
            del command[0]
        if command[-3:] == ["--", "rig", "mcp"]:
            yield ["mcp"]
        elif command[:1] in (["rig"], ["scripts/rig"]):
            yield command[1:]
        command = []


def parse(words, command=rig, name="rig", parent=None):
    """Has click read the words without running anything, and returns the command that they name."""
    context = command.make_context(name, list(words), parent)
    if isinstance(command, click.Group):
        rest = click.Command.parse_args(command, command.context_class(command, parent, name), list(words))
        if rest:
            return parse(rest[1:], below(context, rest[0]).command, rest[0], context)
    return " ".join(path(context))
