"""Ordinary checklists, as people type them."""

import pytest

from tests.imports.test_other_markdown import read, ticked

TODO = "TODO.md"


def summaries(text):
    return [item.fields["summary"] for item in read(text, TODO).items]


def checklist(*titles):
    return "".join(f"- [ ] {title}\n" for title in titles)


@pytest.mark.parametrize(
    "titles",
    [
        ("404 page", "Add login"),
        ("3 new themes", "1.5 GB uploads"),
        ("T3 stack upgrade", "Add login", "T5 support", "Add logout"),
        ("Add a report of failing tests", "Add dark mode", "Flaky: failing tests on CI", "Add export"),
        ("(Backend) Add login", "[API] Add logout"),
    ],
)
def test_each_box_is_one_task_with_all_its_words(titles):
    assert summaries(checklist(*titles)) == list(titles)
    assert summaries(checklist(*titles).replace("[ ] ", "[ ]")) == list(titles)


def test_a_task_that_was_saved_in_a_terminals_colours_is_read_and_ticked():
    text = "\x1b[32m- [ ] Add login\x1b[0m\n- [ ] Add logout\n"
    assert summaries(text) == ["Add login", "Add logout"]
    assert ticked(text, TODO, "line 1") == text.replace("[ ]", "[x]", 1)


def test_a_criterion_that_begins_with_a_number_is_no_task():
    assert summaries("- [ ] Add login\n## Acceptance criteria\n- [ ] 100 users can sign in\n") == ["Add login"]


def test_a_sentence_that_is_wrapped_is_one_summary():
    (item,) = read("- [ ] Add the form so that\n  people can pay\n  scope: forms/\n", TODO).items
    assert (item.fields["summary"], item.fields["body"]) == ("Add the form so that people can pay", "scope: forms/")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("## Tests\n- [ ] Cover it\n## Features to implement\n- [ ] Search\n", 2),
        ("## Testing (before release)\n- [ ] Cover it\n## Features\n- [ ] Search\n", 2),
        ("## Tests\n- [ ] Cover it\n## Implementation\n- [ ] Search\n", 1),
        (checklist("Write a failing test of the search", "Search"), 1),
    ],
)
def test_tests_are_joined_only_to_their_own_code(text, rows):
    assert len(summaries(text)) == rows


@pytest.mark.parametrize(
    "group", ["**{}**\n- [ ] A\n- [ ] B\n\n", "{}:\n- [ ] A\n- [ ] B\n\n", "- {}\n  - [ ] A\n  - [ ] B\n"]
)
def test_a_label_reaches_only_the_tasks_under_it(group):
    plan = read(group.format("Server") + group.format("Client"), TODO)
    found = [("Server" in item.fields["body"], "Client" in item.fields["body"]) for item in plan.items]
    assert (found, plan.skipped) == ([(True, False)] * 2 + [(False, True)] * 2, ())


@pytest.mark.parametrize("line", ["- Add logout", "- **[ ] Add logout**", "- ☐ Add logout", "\n| [ ] | Add logout |"])
def test_what_looks_like_a_task_and_is_none_is_listed(line):
    assert [box.text for box in read(f"- [ ] Add login\n{line}\n", TODO).skipped] == [line.strip()]


@pytest.mark.parametrize(
    ("title", "state"),
    [
        ("Show DONE badge", "queued"),
        ("Mark it COMPLETED", "queued"),
        ("Show ✅ on success", "queued"),
        ("Parser - DONE", "done"),
        ("Parser ✅ COMPLETE", "done"),
        ("Parser (completed)", "done"),
    ],
)
def test_a_heading_is_done_only_if_the_mark_is_apart_from_its_title(title, state):
    assert read(f"## Task 1: {title}\n", TODO).items[0].state == state


def test_what_the_author_has_put_off_or_refused_is_not_built():
    plan = read("## Someday\n- [ ] App\n## Won't do\n- [ ] Fax\n## Examples\n- [ ] Add one for Vue\n", TODO)
    assert [(item.state, item.after) for item in plan.items] == [("blocked", ()), ("queued", ())]
    assert [box.line for box in plan.skipped] == [4]


def test_the_numbers_of_a_numbered_list_name_its_tasks():
    pack, licence = read("1. [ ] Pack (depends on 2)\n2. [ ] Licence\n", TODO).items
    assert (pack.after, licence.after) == ((licence.name,), ())


def test_an_open_parent_that_counts_as_done_is_named():
    assert "line 1 counts as done" in read("- [ ] Logout\n  - [x] Button\n", TODO).notes[0]


def test_a_box_with_no_space_after_it_can_be_ticked_and_read_again():
    text = ticked("- [ ](API) Login\n- [ ]: Logout\n", TODO, "line 1", "line 2")
    assert [item.state for item in read(text, TODO).items] == ["done", "done"]
