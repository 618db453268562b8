"""A landed row is ticked in its plan."""

import json

import pytest

from supervisor.imports import gathering
from supervisor.model.rows import MissionPart
from supervisor.ops import plans, reverts, rows, stages
from tests.support.plans import FEATURE, RALPH, SPEC_KIT, TASK_MASTER, TASKS, as_json, finish, load, write


def ticks(*ids, text=SPEC_KIT):
    for one in ids:
        text = text.replace(f"[ ] {one}", f"[X] {one}")
    return text


def committed(team, file=TASKS, commit="main"):
    return team.world.git("show", f"{commit}:{file}").strip() + "\n"


def on_disk(team):
    return (team.world.repo / TASKS).read_text()


def revert(team, number, made):
    reverts.revert(team.human, [number])
    team.sweep_until(lambda: team.row(made).stage != "build")
    if team.row(made).stage == "review":
        team.approve(made)
    team.settle()
    team.sweep(2)


@pytest.fixture
def team(desk):
    team = desk(check="true")
    team.world.commit({TASKS: SPEC_KIT})
    load(team, FEATURE)
    return team


def test_each_merge_carries_its_tick_and_builders_who_tick_neighbouring_boxes_do_not_conflict(team):
    finish(team, 1)
    assert committed(team) == on_disk(team) == ticks("T001")
    assert "somewhere to put things" in team.row(1).body
    assert "somewhere to put things" not in team.world.git("log", "-1", "main")
    with team.no_trains():
        team.build(2, {"drawer.txt": "1\n", TASKS: ticks("T001", "T002", "T004")})
        team.approve(2)
        team.build(3, {"bell.txt": "1\n", TASKS: ticks("T001", "T003")})
        team.approve(3)
    team.settle()
    assert [team.row(n).state for n in (2, 3, 4)] == ["done", "done", "queued"]
    assert (committed(team), committed(team, commit="main^")) == (ticks("T001", "T002", "T003"), ticks("T001", "T002"))
    assert load(team, FEATURE)["added"] == 0


def test_a_plan_that_the_user_is_editing_holds_nothing_up_and_keeps_their_edits(team):
    edited = ticks("T004") + "A note.\n"
    write(team.world.repo, {TASKS: edited})
    finish(team, 1)
    assert (on_disk(team), committed(team)) == (ticks("T001", text=edited), SPEC_KIT)


def test_a_plan_outside_git_is_ticked_on_the_disk(desk):
    team = desk(check="true")
    write(team.world.repo, {TASKS: SPEC_KIT})
    load(team, FEATURE)
    finish(team, 1)
    assert (on_disk(team), team.world.git("ls-files", "specs")) == (ticks("T001"), "")


def test_a_revert_takes_back_its_own_tick_alone(team):
    for number in (1, 2, 3):
        finish(team, number)
    rows.cancel(team.human, 4)
    revert(team, 2, made=5)
    assert committed(team) == ticks("T001", "T003")


@pytest.mark.slow
def test_a_revert_unticks_a_plan_outside_git_and_its_own_revert_ticks_it_again(desk):
    team = desk(check="true")
    write(team.world.repo, {TASKS: SPEC_KIT})
    load(team, FEATURE)
    for number in (1, 2, 3):
        finish(team, number)
    rows.cancel(team.human, 4)
    revert(team, 2, made=5)
    assert on_disk(team) == ticks("T001", "T003")
    revert(team, 5, made=6)
    assert on_disk(team) == ticks("T001", "T002", "T003")


def test_the_last_task_is_ticked_though_it_lands_nothing(desk):
    team = desk(check="true")
    plan = "- [ ] 1. Add the bell\n- [ ] 2. Listen to it - **reviewer**\n"
    team.world.commit({"plan.md": plan})
    load(team, "plan.md")
    finish(team, 1)
    stages.done(team.held(2), None, "It rings", {})
    team.sweep_until(lambda: team.row(3))
    team.approve(3)
    team.settle()
    team.sweep(2)
    assert committed(team, "plan.md") == plan.replace("[ ]", "[x]")
    assert (team.store.rows.open("shop"), team.store.rows.to_tick("shop")) == ([], [])


def test_task_masters_parent_is_closed_with_its_subtasks(desk):
    team = desk(check="true")
    file = ".taskmaster/tasks/tasks.json"
    team.world.commit({file: as_json(TASK_MASTER)})
    added = load(team, ".taskmaster")["rows"]
    for row in added:
        if not team.row(row["id"]).children:
            finish(team, row["id"])
    team.sweep_until(lambda: not team.store.rows.open("shop"))
    assert committed(team, file) == as_json(TASK_MASTER).replace("pending", "done")


def test_ralphs_stories_pass_on_their_branch_and_reach_the_trunk_together(desk):
    team = desk(check="true")
    team.world.commit({"prd.json": as_json(RALPH)})
    load(team, "prd.json")
    finish(team, 1)
    assert (committed(team, "prd.json", "ralph/till").count("true"), committed(team, "prd.json")) == (1, as_json(RALPH))
    finish(team, 2)
    team.sweep_until(lambda: team.row(3) and team.row(3).part == MissionPart.FINAL)
    team.approve(3)
    team.settle()
    assert [story["passes"] for story in json.loads(committed(team, "prd.json"))["userStories"]] == [True, True]


def test_sync_finds_the_rows_of_a_named_mission_and_clears_no_tick(desk):
    team = desk(check="true")
    write(team.world.repo, {TASKS: SPEC_KIT})
    load(team, FEATURE, mission="Spring")
    finish(team, 1)
    write(team.world.repo, {TASKS: ticks("T004")})
    (upload,) = gathering.gather(str(team.world.repo / TASKS))
    (progress,) = plans.progress(team.human, upload, {upload["name"]: ticks("T004")}, None).values()
    assert progress == {"tasks": 4, "done": 1, "changed": 1, "text": ticks("T001", "T004")}


def test_a_builder_who_edits_the_plan_keeps_the_edit_and_ticks_nobody_elses_task(desk):
    team = desk(check="true", land={"strategy": "squash"})
    team.world.commit({"TODO.md": "- [ ] Login\n- [ ] Export\n- [ ] Docs\n"})
    load(team, "TODO.md")
    edited = "- [x] Login (see login.py)\n- [x] Export\n- [ ] Docs\n- [ ] Logout\n"
    finish(team, 1, {"login.py": "1\n", "TODO.md": edited})
    assert committed(team, "TODO.md") == edited.replace("[x] Export", "[ ] Export")
    assert [row["summary"] for row in load(team, "TODO.md")["rows"]] == ["Logout"]


def test_with_push_the_tick_reaches_the_remote_though_the_user_is_editing_the_plan(world, desk):
    world.commit({TASKS: SPEC_KIT})
    origin = world.root / "origin.git"
    world.git("clone", "-q", "--bare", world.repo, origin)
    world.git("remote", "add", "origin", origin)
    team = desk(check="true", land={"push": True})
    load(team, FEATURE)
    write(world.repo, {TASKS: SPEC_KIT + "A note.\n"})
    finish(team, 1)
    assert world.git("show", f"main:{TASKS}", cwd=origin).strip() == ticks("T001").strip()
    assert on_disk(team) == ticks("T001") + "A note.\n"
