"""What `rig --help` says of the commands, on one screen."""

from collections.abc import Iterable, Mapping

import click

FIRST_STEPS = (
    ("rig demo", "Watch a scripted team. Needs no account."),
    ("rig up pair --trust", "Start a builder and a reviewer here."),
    ('rig send builder "fix the test"', "Tell one seat (an agent) what you want,"),
    ('rig queue create --summary "..."', "or queue a row (a piece of work)."),
    ("rig attach builder", "Watch it. Ctrl-b d leaves."),
    ("rig console", "See what everyone is doing."),
    ("rig asks", "List what needs you."),
    ("rig down", "Stop. The work is kept."),
)


def write(formatter: click.HelpFormatter, sections: Mapping[str, Iterable[str]]) -> None:
    with formatter.section("Examples, in the order that you need them"):
        formatter.write_dl(FIRST_STEPS, col_max=40)
    with formatter.section("Commands"):
        formatter.write_dl([(task, ", ".join(names)) for task, names in sections.items()])
    formatter.write_paragraph()
    formatter.write_text("`rig COMMAND --help` explains each one, with an example.")
