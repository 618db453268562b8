"""Importing a plan that has been edited, and plans that look alike."""

import pytest

from supervisor.ops import missions, rows
from tests.support.plans import FEATURE, SPEC_KIT, TASKS, finish, load, write
from tests.support.world import BUILDER, REVIEWER
from tests.surface.user import User


@pytest.fixture
def team(desk):
    team = desk(BUILDER, REVIEWER, {"id": "lead", "role": "lead"}, check="true")
    team.world.commit({TASKS: SPEC_KIT, f"{FEATURE}/spec.md": "It must ring.\n"})
    load(team, FEATURE)
    return team


def again(team, text, **options):
    write(team.world.repo, {TASKS: text})
    return load(team, FEATURE, **options)


def numbers(result, kind):
    return [row["id"] for row in result[kind]]


def test_two_features_with_one_title_and_a_shared_task_are_two_whole_missions(team):
    write(team.world.repo, {"specs/002-other/tasks.md": SPEC_KIT})
    result = load(team, "specs")
    assert (numbers(result, "rows"), result["existing"]) == ([5, 6, 7, 8], 4)
    assert [(team.row(n).mission, team.row(n).after) for n in (4, 8)] == [("001-till", (2, 3)), ("002-other", (6, 7))]


def test_edits_reach_the_rows_that_have_not_started_and_keep_what_was_changed_by_hand(team):
    team.held(1)
    rows.edit(team.human, 2, {"priority": "urgent"})
    edited = SPEC_KIT.replace("the counter", "the long counter").replace("the drawer", "a deep drawer")
    assert numbers(again(team, edited, dry_run=True), "updated") == [2]
    assert "deep" not in team.row(2).summary
    result = again(team, edited)
    assert (team.row(2).summary, team.row(2).priority) == ("T002 Add a deep drawer in drawer.txt", "urgent")
    assert (result["added"], "long" in team.row(1).summary) == (0, False)
    assert "Row 1 has started, so it keeps its text" in result["notes"][0]


def test_a_task_put_in_between_renumbers_the_rest_and_makes_one_row(team):
    edited = SPEC_KIT.replace("T004", "T005").replace("T003", "T004").replace("T002", "T003")
    result = again(team, edited.replace("counter.txt\n", "counter.txt\n- [ ] T002 Paint it green\n"))
    assert (numbers(result, "rows"), team.row(5).after, team.row(2).after) == ([5], (1,), (5,))
    assert team.row(2).summary.startswith("T003 Add the drawer")


def test_a_task_ticked_by_hand_is_closed_and_one_that_is_gone_is_cancelled(team):
    edited = SPEC_KIT.replace("[ ] T001", "[x] T001").replace("- [ ] T003 [P] Add the bell in bell.txt\n", "")
    result = again(team, edited.replace("T002-T003", "T002"))
    assert (numbers(result, "closed"), numbers(result, "removed")) == ([1], [3])
    assert ([team.row(n).state for n in (1, 3)], team.row(4).after) == (["done", "cancelled"], (2,))
    team.held(2)
    assert team.asks() == []


def test_a_seat_cannot_reword_or_close_rows_by_editing_the_file(team):
    before = [team.row(n) for n in (1, 2, 3, 4)]
    again(team, SPEC_KIT.replace("[ ] T001", "[x] T001").replace("the drawer", "no drawer"), seat="dev-lead@shop")
    assert [team.row(n) for n in (1, 2, 3, 4)] == before


def test_a_plan_that_has_been_moved_keeps_its_rows(team):
    team.world.git("mv", FEATURE, "specs/001-register")
    assert load(team, "specs/001-register")["added"] == 0
    assert team.row(4).plan_entry.file == "specs/001-register/tasks.md"


def test_a_brief_points_to_the_documents_beside_the_plan_even_if_they_are_not_committed(team):
    write(team.world.repo, {f"{FEATURE}/plan.md": "Use brass.\n"})
    load(team, FEATURE)
    brief = team.brief(1)
    texts = (f"task T001 of {TASKS}", f"is in: {FEATURE}/spec.md\n", f"show 001-till --file {FEATURE}/plan.md")
    assert [text for text in texts if text not in brief] == []
    assert missions.document(team.held(1), "001-till", f"{FEATURE}/plan.md", None)["text"] == "Use brass.\n"


@pytest.fixture
def todo(desk):
    team = desk(check="true")

    def edit(text):
        team.world.commit({"TODO.md": text})
        return load(team, "TODO.md")

    return team, edit


def test_tasks_with_the_same_words_are_told_apart_by_their_headings(todo):
    team, edit = todo
    edit("## A\n- [ ] Add tests\n## B\n- [ ] Add tests\n")
    finish(team, 1)
    team.held(2)
    result = edit("## C\n- [ ] Add tests\n## B\n- [ ] Add tests\n")
    assert (numbers(result, "rows"), team.row(3).body[-1]) == ([3], "C")
    finish(team, 2)
    assert (team.world.repo / "TODO.md").read_text() == "## C\n- [ ] Add tests\n## B\n- [x] Add tests\n"


@pytest.mark.parametrize("closed", ["- [x] Add login\n", "- [ ] ~~Add login~~\n"])
def test_a_task_that_only_the_file_had_closed_is_built_once_it_is_open_again(todo, closed):
    team, edit = todo
    edit(closed)
    assert numbers(edit("- [ ] Add login\n"), "rows") == [2]
    assert (edit("## Now\n- [ ] Add login\n")["added"], team.row(2).state) == (0, "queued")


def test_a_task_that_has_landed_and_is_unticked_is_named_and_not_built_twice(todo):
    team, edit = todo
    edit("- [ ] Bump the version\n")
    finish(team, 1)
    result = edit("- [ ] Bump the version\n")
    assert (result["added"], "Row 1 is done, though its task is open" in result["notes"][0]) == (0, True)
    assert edit("- [ ] Bump the version (again)\n")["added"] == 1


def test_bold_words_that_are_no_role_stay_in_the_summary(todo):
    team, edit = todo
    edit("- [ ] Rename the button - **Save draft**\n")
    assert (team.row(1).summary, team.row(1).body) == ("Rename the button - **Save draft**", "")


def test_a_checklist_with_phases_says_where_it_stops_and_the_advice_removes_that(team):
    user = User(team.world)
    plan = "## Phase 1\n- [ ] Sweep\n## Phase 2\n- [ ] Mop\n"
    write(team.world.repo, {"TODO.md": plan})
    assert "stops to ask you before row 6" in user.run("queue import TODO.md")
    write(team.world.repo, {"TODO.md": f"**Autonomy:** autopilot\n{plan}"})
    assert ("stops" in user.run("queue import TODO.md"), team.row(6).pause) == (False, "")
