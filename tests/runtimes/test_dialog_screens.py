from pathlib import Path

import pytest

from supervisor.model.seats import LimitKind
from supervisor.rules import dialog_menus, screen
from supervisor.rules.screen import Box, Screen
from supervisor.runtimes import claude_prompts
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.codex import Codex
from supervisor.runtimes.parsing import provider_error

CHEAPER = ["  Approaching rate limits", "  1. Switch to a small one   Fast", "  2. Keep current model"]
CHEAPER += ["  3. Keep current model (never show again)  Hide these", "  enter select · esc back"]


def key_at(runtime, lines, y=0):
    shown = Screen(tuple(lines), 2, y)
    dialog = dialog_menus.recognise(shown, screen.read(shown, runtime.default_patterns), runtime.dialogs)
    return dialog and dialog_menus.next_key(shown, dialog)


@pytest.mark.parametrize(("marked", "key"), [(1, "Down"), (2, "Enter"), (3, "Up")])
def test_a_choice_is_found_by_its_words(marked, key):
    lines = [f"›{line[1:]}" if number == marked else line for number, line in enumerate(CHEAPER)]
    assert key_at(Codex, ["› an earlier prompt", *lines]) == key


def test_a_menu_whose_choices_have_changed_gets_no_key():
    assert key_at(Codex, [CHEAPER[0], "› 1. Buy more", "  2. Later", CHEAPER[-1]]) is None


def test_a_dialogs_words_in_the_conversation_get_no_key():
    lines = ["● It says:", "  ❯ 1. Stop and wait for limit to reset", "  enter to confirm · esc to cancel"]
    assert key_at(Claude, ["▔" * 30, "  What do you want to do?", *lines[1:], "─" * 30]) == "Enter"
    assert key_at(Claude, [*lines, "─" * 30, "❯\xa0", "─" * 30, "  manual mode on"], y=4) is None


@pytest.mark.parametrize(
    ("colour", "box"),
    [
        *((grey, Box.EMPTY) for grey in ("2", "90", "38;5;8", "38;5;244", "38;2;128;128;128", "3;90")),
        *((text, Box.TEXT) for text in ("0", "37", "90;39", "38;5;252", "38;2;20;20;20", "48;5;8", "38;2;2;90;200")),
    ],
)
def test_a_grey_suggestion_is_no_draft(colour, box):
    shown = screen.parse([f"> \x1b[{colour}mtry this next\x1b[0m"], 2, 0, "")
    assert screen.read(shown, {"ready": r"^>\s*$"}).box == box


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("429 Too Many Requests", LimitKind.USAGE),
        ("429 insufficient_quota", LimitKind.REFUSED),
        ("400 You have reached your specified API usage limits", LimitKind.REFUSED),
        ("400 prompt is too long: 250000 tokens > 200000", LimitKind.CONTEXT),
        ("401 Unauthorized", LimitKind.LOGIN),
        ("403 Forbidden, url: http://127.0.0.1:5401/v1", LimitKind.REFUSED),
        ("stream disconnected before completion", LimitKind.OUTAGE),
        ("", LimitKind.REFUSED),
    ],
)
def test_every_provider_error_has_a_kind(words, kind):
    assert provider_error(words) == kind


def objection(tool, **given):
    event = {"tool_name": tool, "tool_input": given, "permission_suggestions": []}
    return claude_prompts.objection(event, [Path("/seat/tree"), Path("/seat/scratch")])


@pytest.mark.parametrize("command", ["echo x >.npmrc", "rm .npmrc && echo $A", "git rm -r /seat/tree/.husky"])
def test_claude_code_is_told_to_go_on_with_ordinary_work(command):
    assert objection("Bash", command=command) is None
    assert objection("Edit", file_path="/seat/tree/.claude/settings.json") is None


@pytest.mark.parametrize("words", ['"$OUT"/*', "./*", "~/x", "../x", ".", "/seat", "'/seat'", "/seat/tree/", "`pwd`"])
def test_its_own_doubt_about_a_removal_stands(words):
    assert "Remove files" in objection("Bash", command=f"rm -r {words}")


def test_it_is_not_told_to_write_elsewhere_or_to_use_other_tools():
    assert "outside" in objection("Write", file_path="/seat/tree/../other/file")
    assert "this tool" in objection("ProposeGoal")
