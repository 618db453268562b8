"""The Markdown plans of Spec Kit, Kiro and OpenSpec, and checklists as people write them."""

import pytest

from supervisor.imports import reading, ticking
from supervisor.imports.upload import of_text
from supervisor.model.errors import NoTasks
from supervisor.model.plan_entries import PlanEntry
from tests.support.plans import SPEC_KIT, TASKS

KIRO_TASKS = ".kiro/specs/till/tasks.md"
KIRO = """# Implementation Plan

- [ ] 1. Build the drawer
  - Use oak throughout
- [ ] 1.1 Cut the rails
  - _Requirements: 2.3_
- [ ]* 1.2 Polish the rails
- [~] 2. Add the bell
- [ ] 3. Checkpoint - Ensure that all tests pass
"""
STORIES = """# Tasks

## Phase 1: Foundational
- [ ] T001 Add the table

## Phase 2: User Story 1 - Pay (Priority: P1)
### Tests for User Story 1
> Write these first, and see them fail.
- [ ] T002 [P] [US1] Contract test in tests/test_pay.py
### Implementation for User Story 1
- [ ] T003 [US1] Take the money in pay.py

## Phase 3: User Story 2 - Refund (Priority: P2)
- [ ] T004 [US2] Give it back in refund.py

## Phase 4: Polish
- [ ] T005 Write the guide

## Dependencies
- **User Story 1 (P1)**: Can start after Foundational (Phase 1)
- **User Story 2 (P2)**: Can start after Foundational (Phase 1)
"""


def read(text, path=TASKS):
    return reading.read(of_text(text, path, path))


def order_of(plan):
    return {item.name: set(item.after) for item in plan.items}


def ticked(text, path, *names, done=True):
    plan = read(text, path)
    entries = [PlanEntry(plan.format, tasks=item.tasks) for item in plan.items if item.name in names]
    return ticking.ticked(text.encode(), entries, done=done).decode()


def test_spec_kit_is_parallel_where_marked_and_never_stops():
    plan = read(SPEC_KIT)
    assert (plan.format, plan.mission) == ("Spec Kit", "001-till")
    assert order_of(plan) == {"T001": set(), "T002": {"T001"}, "T003": {"T001"}, "T004": {"T002", "T003"}}
    assert [item.pause for item in plan.items] == [""] * 4
    assert plan.items[1].fields["summary"] == "T002 Add the drawer in drawer.txt"


def test_parallel_tasks_on_one_file_take_turns():
    assert order_of(read(SPEC_KIT.replace("bell.txt", "drawer.txt")))["T003"] == {"T001", "T002"}


def test_text_under_a_heading_reaches_only_the_rows_that_it_is_about():
    assert ["somewhere to put things" in item.fields["body"] for item in read(SPEC_KIT).items] == [True] + [False] * 3


def test_failing_tests_land_with_their_code_and_stories_need_only_the_foundations():
    plan = read(STORIES)
    assert order_of(plan) == {"T001": set(), "T002": {"T001"}, "T004": {"T001"}, "T005": {"T002", "T004"}}
    joined = plan.items[1]
    assert [task.id for task in joined.tasks] == ["T002", "T003"]
    assert all(text in joined.fields["body"] for text in ("test_pay.py", "Take the money", "see them fail"))


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("\n## Quality\n- [ ] All is linted\n", "it has no id, as the plan's tasks do"),
        ("\n```\n- [ ] T099 A sample\n```\n", "it is in a code block"),
        ("\n<!--\n- [ ] T099 A sample\n-->\n", "it is in a comment"),
    ],
)
def test_a_box_that_is_no_task_is_listed_with_the_reason(more, why):
    plan = read(SPEC_KIT + more)
    assert (len(plan.items), [box.why for box in plan.skipped]) == (4, [why])


def test_tasks_may_be_headings_with_their_criteria_beneath():
    text = "# Tasks\n" + "".join(f"#### T00{n}: Part {n} [P]\n**Acceptance**:\n- [ ] Fits {n}\n" for n in (1, 2))
    plan = read(text)
    assert order_of(plan) == {"T001": set(), "T002": set()}
    assert "Fits 2" in plan.items[1].fields["body"]
    assert ticked(text, TASKS, "T002") == text.replace("[ ] Fits 2", "[X] Fits 2")


def test_a_kiro_parent_is_a_container_and_nothing_waits_for_an_optional_task():
    items = {item.name: item for item in read(KIRO, KIRO_TASKS).items}
    assert (items["1"].children, items["2"].after, items["2"].state) == (("1.1",), ("1.1",), "queued")
    assert (items["1.2"].state, items["1.2"].reason) == ("blocked", "it is optional in the plan")
    assert all(text in items["1.1"].fields["body"] for text in ("Use oak", "Requirements: 2.3"))
    assert items["3"].fields["flow"] == "task"


def test_kiros_graph_of_waves_sets_the_order():
    graph = '\n## Graph\n```json\n{"waves": [{"id": 0, "tasks": ["1.1", "2"]}, {"id": 1, "tasks": ["1.2"]}]}\n```\n'
    order = order_of(read(KIRO + graph, KIRO_TASKS))
    assert (order["2"], order["1.2"], order["3"]) == (set(), {"1.1", "2"}, {"1.1", "2"})


def test_a_kiro_parent_is_ticked_with_its_last_child_and_a_star_stays():
    assert ticked(KIRO, KIRO_TASKS, "1.1") == KIRO.replace("[ ] 1.1", "[x] 1.1").replace("[ ] 1. ", "[x] 1. ")
    assert ticked(KIRO, KIRO_TASKS, "1.2") == KIRO.replace("[ ]* 1.2", "[x]* 1.2")


def test_an_openspec_group_is_one_row_whose_items_are_its_criteria():
    text = "## 1. Drawer\n- [ ] 1.1 Add it\n- [ ] 1.2 It never jams\n\n## 2. Bell\n- [ ] 2.1 Add it\n- [x] 2.2 Buy it\n"
    path = "openspec/changes/add-till/tasks.md"
    first, second = read(text, path).items
    assert (first.fields["summary"], second.after) == ("1. Drawer", (first.name,))
    assert "## Success\n- 1.1 Add it\n- 1.2 It never jams" in first.fields["body"]
    assert ticked(text, path, first.name) == text.replace("[ ] 1.", "[x] 1.")


def test_two_tasks_with_one_id_or_the_same_words_stay_two():
    plan = read("- [ ] T001 Lint\n- [ ] T001 Lint\n- [ ] T002 Lint\n")
    assert len({item.key for item in plan.items}) == len({item.name for item in plan.items}) == 3
    assert ticked("- [ ] Lint\n- [ ] Lint\n", "plan.md", "line 2") == "- [ ] Lint\n- [x] Lint\n"


def test_a_tick_changes_one_mark_whatever_the_files_line_ends_and_encoding():
    saved = b"\xef\xbb\xbf" + SPEC_KIT.replace("\n", "\r\n").encode() + b"caf\xe9"
    entry = PlanEntry(read(SPEC_KIT).format, tasks=read(SPEC_KIT).items[2].tasks)
    after = ticking.ticked(saved, [entry])
    assert after == saved.replace(b"[ ] T003", b"[X] T003")
    assert ticking.ticked(after, [entry], done=False) == saved


def test_prose_has_no_tasks():
    with pytest.raises(NoTasks):
        read("# A till\n\nI would like one.\n\n- with a bell\n", "idea.md")
