"""Every command and option that we name exists."""

import ast
import re

import click
import pytest

from supervisor.cli.help_screen import FIRST_STEPS
from supervisor.cli.root import MODULES
from tests.docs import mentions, pages, reference
from tests.docs.commands import calls, example, flags, parse, tree
from tests.support.world import ROOT

FLAGS = {flag for context in tree().values() for flag in flags(context)}
# Those of git, the package managers and the agent CLIs, and the stand-in for any option in the conventions.
FOREIGN = {
    *("--abort", "--allow-empty", "--no-edit", "--onto", "--refresh", "--no-verify", "--quiet", "--verbose"),
    *("--detach", "--x", "--x-file"),
    *("--agent", "--out", "--sandbox", "--team", "--time"),  # Of scripts/evaluate.
}

ABOUT_OTHER_PROGRAMS = ("chaos.md", "development.md", "detection.md")  # As are the runtimes' pages.


def test_the_overview_fits_a_screen_and_names_every_command(world):
    shown = world.rig("--help", env=world.env | {"COLUMNS": "80"}).stdout
    assert len(shown.splitlines()) <= 40
    assert max(map(len, shown.splitlines())) <= 80
    assert set(MODULES) <= set(re.findall(r"\w+", shown.partition("Commands:")[2]))
    assert all(parse(words) != "rig" for line, _ in FIRST_STEPS for words in calls(line))


def test_each_commands_help_has_an_example_of_it_on_one_line_that_parses():
    for name, context in list(tree().items())[1:]:
        assert example(context), name
        formatter = click.HelpFormatter(width=78)
        context.command.format_help(context, formatter)
        assert f"  Example: {example(context)}\n" in formatter.getvalue(), f"{name}: shorten it, or put \\b above it"
        (words,) = calls(example(context))
        assert f"{parse(words)} ".startswith(f"{name} ")


def test_the_command_reference_is_the_help():
    assert reference.PAGE.read_text() == reference.page(), "Run scripts/reference"


def test_the_commands_in_the_pages_shell_blocks_parse():
    lines = [words for page in pages.PAGES for line in pages.shell_lines(page) for words in calls(line)]
    assert len(lines) > 50
    assert all(parse(words) != "rig" for words in lines)


def test_what_the_pages_name_exists():
    found = []
    for page in pages.PAGES:
        spans = pages.spans(page)
        drawn = [line for kind in ("ini", "yaml", "mermaid") for line in pages.fences(page, kind)]
        found += [(page.name, fault) for text in spans for fault in mentions.faults(text, code=True)]
        found += [(page.name, fault) for text in drawn for fault in mentions.faults(text.replace("bin/rig", "`rig"))]
        if page.parent.name != "runtimes" and page.name not in ABOUT_OTHER_PROGRAMS:
            lone = {flag for text in spans if text.startswith("--") for flag in mentions.FLAG.findall(text)}
            found += [(page.name, flag) for flag in lone - FLAGS - FOREIGN]
    assert found == []


def test_what_the_prompts_and_the_shipped_teams_name_exists():
    files = [
        path for folder in ("templates", "rigs", "supervisor/web/templates") for path in (ROOT / folder).rglob("*.*")
    ]
    assert len(files) > 50
    assert [(path, fault) for path in files for fault in mentions.faults(path.read_text())] == []


def test_what_the_errors_and_the_help_name_exists():
    found = []
    for path in (ROOT / "supervisor").rglob("*.py"):
        source = path.read_text()
        if not re.search(r"rig |--\w", source):
            continue
        module = ast.parse(source)
        found += [(path.name, fault) for text in mentions.strings(module) for fault in mentions.faults(text)]
        raised = [text for node in ast.walk(module) if isinstance(node, ast.Raise) for text in mentions.strings(node)]
        lone = {flag for text in raised if " " in text for flag in re.findall(r"(?<![\w-])--[a-z][\w-]*", text)}
        found += [(path.name, flag) for flag in lone - FLAGS - FOREIGN]
    assert found == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("No such row. See: rig rows", "no `rig rows`"),
        ("Use `rig queue drop 7`.", "no `rig queue drop`"),
        ("Stop it with rig down --force, or wait.", "has no --force"),
        ("Run: rig down X && rig remove X -f", "has no -f"),
        ("`rig skills enable|forbid NAME`", "no `rig skills forbid`"),
    ],
)
def test_a_wrong_mention_is_found(text, fault):
    (found,) = mentions.faults(text)
    assert fault in found


@pytest.mark.parametrize("line", ["rig queue drop 7", "rig ps --all", "rig proof add 7", "X=1 rig gate seven | cat"])
def test_a_wrong_line_does_not_parse(line):
    (words,) = calls(line)
    with pytest.raises(click.UsageError):
        parse(words)
