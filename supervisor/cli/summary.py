"""`rig summary`."""

import shutil
import textwrap
from collections.abc import Iterator

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.host.git import paging
from supervisor.model.errors import BadInput, StoreError
from supervisor.model.text import clean
from supervisor.ops import summary as operations
from supervisor.views.summary import printing
from supervisor.views.summary.gathering import SummaryView
from supervisor.views.summary.outline import Entry, Outline, outline

WIDEST = 120
LABEL_WIDTH = 11


@click.command()
@click.option("--since", metavar="D", help="How far back to look, such as 3d or `today`. Default: your last look.")
@click.option("--markdown", is_flag=True, help="Print it as Markdown.")
@click.option("--brief", is_flag=True, help="Give only the start of each part, as the daily notification does.")
@click.option("--read", "is_read", is_flag=True, help="Mark it as read, so that the next one begins now.")
@options.rig
@options.as_json
def summary(since: str | None, markdown: bool, brief: bool, is_read: bool, rig: str | None, as_json: bool) -> None:
    """Say what needs you, what is stuck, what landed and what it cost, since you last looked.

    Looks within half an hour of each other count as one, so they all begin at the same time. One with --since, --brief
    or --json does not count as a look.

    Example: rig summary --since 7d
    """
    if markdown and as_json:
        raise BadInput("Give either --markdown or --json.")
    teams = call(operations.summary, rig, since, brief)
    if is_read or not (since or brief or as_json):
        _note_look(teams, is_read)
    if as_json:
        output.print_json(teams)
    elif not teams:
        output.say("No team is up, and nothing needs you.")
    else:
        _show("\n\n".join(_laid_out(outline(team, brief=brief), markdown) for team in teams))


def _note_look(teams: list[SummaryView], is_read: bool) -> None:
    """Record the look. A full disk, which the summary may be about, must not keep it from being shown."""
    try:
        for team in teams:
            call(operations.look, team["rig"], team["until"], is_read)
    except StoreError as error:
        output.note(f"This look was not recorded. {error}")


def _laid_out(one: Outline, markdown: bool) -> str:
    if markdown:
        return printing.as_markdown(one)
    if not output.may_page():
        return printing.as_text(one)
    text = "\n".join(_lines(one, min(shutil.get_terminal_size().columns, WIDEST)))
    return text if output.fancy() else click.unstyle(text)


def _show(text: str) -> None:
    """Print through the pager that `git log` would use. Without one, what needs the user would scroll away."""
    paging.page(paging.pager() if output.may_page() else None, f"{text}\n".encode(errors="replace"))


def _lines(one: Outline, width: int) -> Iterator[str]:
    yield click.style(clean(one.title), bold=True)
    for line in one.headline:
        yield from _wrapped(line, width, 0, 0)
    colours = {one.needs_you.title: "yellow", one.stuck.title: "red", one.second_look.title: "magenta"}
    for section in one.sections:
        yield ""
        yield click.style(clean(section.title), bold=True, fg=colours.get(section.title, "cyan"))
        for line in _wrapped(section.note, width, 2, 2):
            yield click.style(line, dim=True)
        for entry in section.entries:
            yield from _entry_lines(entry, width)


def _entry_lines(entry: Entry, width: int) -> Iterator[str]:
    for line in _wrapped(printing.title(entry), width, 2, 4):
        yield click.style(line, bold=True) if entry.row else line
    indent = 4 + LABEL_WIDTH
    for detail in entry.details:
        label = click.style(f"    {detail.label}".ljust(indent), dim=True)
        for number, line in enumerate(_wrapped(detail.text, width, indent, indent)):
            yield line if number else label + line[indent:]


def _wrapped(text: str, width: int, first: int, later: int) -> list[str]:
    """Wrap a text between words, so that a command or a path in it can be copied."""
    wrapper = textwrap.TextWrapper(width, " " * first, " " * later, break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(clean(text))
