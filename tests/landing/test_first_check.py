"""What the user is told of the check, what happens with none, and how one is found as a project grows."""

import sys

import pytest

from supervisor.ops import asks, rigs, up
from tests.support.world import until

SUITE = """import os, unittest
class Test(unittest.TestCase):
    def test_one(self): pass
    def test_two(self): self.assertFalse(os.path.exists("bad"))
    @unittest.skip("it needs built files")
    def test_three(self): pass
"""
UNITTEST = f"{sys.executable} -m unittest"
MAKE = {"Makefile": "test:\n\ttest ! -e bad\n"}


def states(desk, numbers):
    desk.settle()
    return [(desk.row(number).state, desk.row(number).stage) for number in numbers]


def test_the_first_up_runs_the_check_once_and_tells_its_result_time_and_counts(world):
    world.commit({"test_shop.py": SUITE})
    team = world.team_file(check=UNITTEST, worktree={"setup": "none"})
    assert "The check " in world.rig("up", team).stdout
    until(lambda: world.events("trunk.first_check"))
    for words in (["up", team], ["ps"], ["summary"]):
        shown = world.rig(*words)
        assert "The check passed on main" in shown.stdout + shown.stderr
        assert "s: 2 tests run, 1 skipped." in shown.stdout + shown.stderr
    check = world.json("ps")[0]["check"]
    assert (check["passed"], check["tests_run"], check["tests_skipped"]) == (True, 2, 1)
    assert len(world.events("trunk.checked")) == 1


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"check": "pytestt -q"}, "pytestt"),
        ({"check": f"{sys.executable} -m pytestt"}, "No module named pytestt"),
        ({"check": "echo connection refused; exit 1"}, "never passed here"),
        ({"check": "date +%N >README"}, "changed tracked files"),
        ({"check": "true", "worktree": {"setup": "test -f .git"}}, "Setup failed"),
    ],
)
def test_a_check_that_cannot_run_is_the_users_ask_and_no_agents_row(desk, settings, said):
    desk = desk(**settings)
    desk.sweep()
    (ask,) = desk.asks()
    assert said in ask.text
    numbers = desk.ready([{"a": "a"}])
    assert states(desk, numbers) == [("blocked", "land")]
    assert ([one.id for one in desk.asks()], len(desk.store.rows.open("shop"))) == ([ask.id], 1)


@pytest.mark.parametrize("mended_by", ["installing it", "the team file"])
def test_rows_land_once_the_user_has_mended_the_check(world, desk, mended_by):
    desk = desk(check="verify")
    numbers = desk.ready([{"a": "a"}])
    desk.settle()
    if mended_by == "installing it":
        world.install("verify", "/bin/true")
        asks.answer(desk.human, desk.asks()[0].id, "retry")
    else:
        up.up(desk.human, str(world.team_file(check="true")))
    desk.sweep_until(lambda: desk.row(numbers[0]).state == "done")
    assert (desk.asks(), desk.row(numbers[0]).rounds) == ([], 0)


def test_a_program_that_goes_missing_later_is_the_users_ask_too(world, desk):
    world.install("verify", "/bin/true")
    world.commit({"Makefile": "test:\n\tverify\n"})
    desk = desk(check=None)
    desk.sweep()
    world.install("verify", None)
    assert states(desk, desk.ready([{"a": "a"}])) == [("blocked", "land")]
    assert [ask.kind for ask in desk.asks()] == ["check"]


def test_a_first_check_that_fails_by_chance_asks_nothing(desk):
    desk = desk(check='! mkdir "$HOME/failed-once"')
    desk.sweep()
    assert (desk.rig.trunk_check.passed, desk.asks()) == (True, [])


def test_the_user_can_give_a_failing_check_to_the_team(desk):
    desk = desk(check="echo it is $((6 * 7)); false")
    desk.sweep()
    asks.answer(desk.human, desk.asks()[0].id, "fix")
    desk.sweep(2)
    (row,) = desk.store.rows.open("shop")
    assert (row.priority, "it is 42" in row.body, desk.asks()) == ("critical", True, [])


def test_a_trunk_with_one_failing_test_is_the_teams_to_mend_once_it_holds_up_a_row(world, desk):
    world.commit({"test_shop.py": SUITE, "bad": "x"})
    desk = desk(check=UNITTEST, worktree={"setup": "none"})
    desk.sweep()
    assert "2 tests run, 1 failed, 1 skipped" in rigs.ps(desk.human)[0]["check"]["text"]
    assert ([ask.kind for ask in desk.asks()], desk.store.rows.open("shop")) == (["failing"], [])
    (number,) = desk.ready([{"a": "a"}])
    desk.settle()
    assert desk.row(desk.row(number).blocked.on_row).summary == "Make the check pass on main again"


def test_with_no_check_one_ask_holds_every_row_and_its_yes_stands(world, desk):
    desk = desk(check=None)
    numbers = desk.ready([{"a": "a"}, {"b": "b"}])
    assert states(desk, numbers) == [("blocked", "land")] * 2
    (ask,) = desk.asks()
    asks.answer(desk.human, ask.id, "yes")
    numbers += desk.ready([{"c": "c"}])
    up.up(desk.human, "shop")
    assert states(desk, numbers) == [("done", "land")] * 3


def test_a_no_lands_nothing_until_there_is_a_check(world, desk):
    desk = desk(check=None)
    (number,) = desk.ready([{"a": "a"}])
    desk.settle()
    asks.answer(desk.human, desk.asks()[0].id, "no")
    desk.sweep(3)
    assert (desk.row(number).hold, world.on_trunk("a")) == ("there is no check", None)
    world.commit(MAKE)
    desk.sweep_until(lambda: desk.row(number).state == "done")


def test_the_row_that_brings_the_first_tests_is_judged_by_them_and_frees_those_that_waited(world, desk):
    desk = desk(check=None)
    numbers = desk.ready([{"a": "a"}, {"bad": "x"}, MAKE])
    desk.sweep_until(lambda: desk.row(numbers[1]).stage == "build")
    assert [desk.row(number).state == "done" for number in numbers] == [True, False, True]
    assert (desk.rig.rules.check, desk.asks()) == ("make test", [])


def test_first_tests_that_fail_do_not_land(world, desk):
    desk = desk(check=None)
    row = desk.attempt(MAKE | {"bad": "x"})
    assert (row.stage, "fails the check" in row.findings) == ("build", True)


def test_a_row_cannot_get_rid_of_the_detected_check(world, desk):
    world.commit(MAKE)
    desk = desk(check=None)
    swap = {"Makefile": "all:\n", "bad": "x", "package.json": '{"scripts": {"test": "true"}}'}
    row = desk.attempt(swap)
    assert (row.stage, "fails the check" in row.findings) == ("build", True)


def test_a_placeholder_commit_does_not_ride_in_with_real_work(world, desk):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    message = "Rehearse\n\nRig-Rehearsal: placeholder"
    world.git("commit", "-q", "--allow-empty", "-m", message, cwd=builder.caller.worktree)
    desk.build(number, {"a": "a"})
    desk.approve(number)
    desk.settle()
    world.git(*desk.row(number).findings.partition(": git ")[2].split(), cwd=desk.held(number).caller.worktree)
    desk.build(number, {"b": "b"})
    desk.approve(number)
    desk.settle()
    assert (world.on_trunk("a"), "Rehearse" in world.git("log", "main")) == ("a", False)
