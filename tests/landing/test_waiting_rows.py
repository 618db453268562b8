"""What rows cost while they wait to land, counted in git commands."""

from collections import Counter
from contextlib import contextmanager
from unittest import mock

import pytest

from supervisor.ops import steering
from supervisor.work import overlaps
from tests.support.desk import Desk

NOTES = "".join(f"line {number}\n" for number in range(100))


@contextmanager
def git_commands(world):
    trace = world.root / "trace"
    trace.write_text("")
    counts = Counter()
    with mock.patch.dict("os.environ", GIT_TRACE=str(trace)):
        yield counts
    counts.update(
        line.split("built-in: git ")[1].split()[0] for line in trace.read_text().split("\n") if "built-in: git " in line
    )


def edit(number):
    return {"notes": NOTES.replace(f"line {8 * number}\n", "changed\n")}


def obstructed(desk, count):
    desk.world.commit({"notes": NOTES})
    numbers = desk.ready(map(edit, range(count)))
    (desk.world.repo / "notes").write_text("mine")
    desk.sweep_until(lambda: all("in the way: notes" in desk.row(number).problems.last_error for number in numbers))
    return numbers


def test_one_look_serves_all_the_rows_that_wait_for_a_file_and_none_is_merged_again(world, desk):
    desk = desk()
    numbers = obstructed(desk, 3)
    world.commit({"other": "The trunk moves, and that changes nothing for them"})
    desk.sweep()  # The seats' worktrees follow it.
    with git_commands(world) as counts:
        desk.sweep(3)
    assert (counts["status"], counts["merge"], counts["merge-tree"]) == (3, 0, 0)
    world.git("checkout", "notes")
    desk.settle()
    assert {desk.row(number).state for number in numbers} == {"done"}


@pytest.mark.slow
def test_a_waiting_row_says_what_is_in_its_way_now(world, desk):
    desk = desk()
    (number,) = obstructed(desk, 1)
    (world.repo / ".git/BISECT_START").write_text("main")
    desk.sweep_until(lambda: "a bisect is in progress" in desk.row(number).problems.last_error)
    (world.repo / ".git/BISECT_START").unlink()
    desk.sweep_until(lambda: "in the way: notes" in desk.row(number).problems.last_error)


@pytest.mark.slow
@pytest.mark.parametrize("mine", ["data", "data/results"])
def test_a_waiting_row_goes_back_with_a_conflict_once_the_user_commits_what_was_in_its_way(world, desk, mine):
    desk = desk()
    (number,) = desk.ready([{"data": "the row's"}])
    (world.repo / mine).parent.mkdir(exist_ok=True)
    (world.repo / mine).write_text("mine")
    desk.sweep_until(lambda: "in the way" in desk.row(number).problems.last_error)
    world.commit({mine: "mine"})
    desk.sweep_until(lambda: "conflicts" in desk.row(number).findings)


@pytest.mark.slow
def test_a_commit_is_tried_against_a_few_waiting_rows_and_only_once(world, desk, monkeypatch):
    desk = desk()
    monkeypatch.setattr(overlaps, "MOST_UNOWNED", 2)
    world.commit({"notes": NOTES})
    desk.ready(map(edit, range(5)))
    tried = {}
    for expected in (0 + 1 + 2 + 2 + 2, 0):
        with mock.patch.object(overlaps.merging, "try_merge", wraps=overlaps.merging.try_merge) as try_merge:
            overlaps.warn_of_conflicts(desk.context, desk.rig, tried)
        assert try_merge.call_count == expected


@pytest.mark.slow
def test_a_train_runs_no_git_for_the_rows_that_it_has_no_room_for(world):
    with Desk(world, land={"batch": 1}) as desk:
        numbers = desk.ready({f"file{number}": "x"} for number in range(5))
        desk.sweep()
        totals = []
        for _ in numbers[1:]:
            with git_commands(world) as counts:
                desk.sweeper.rig_sweep.landings.run_train(desk.context, desk.rig, "main", desk.store.rows.open("shop"))
            totals.append(counts["merge-base"])
        assert len(set(totals)) == 1
        assert not desk.store.rows.open("shop")


def test_why_names_the_newer_row_that_goes_first_for_its_chain(desk):
    desk = desk()
    alone = desk.create()
    head = desk.create("The head of a chain")
    desk.create("Its follower", after=[head])
    with mock.patch("supervisor.views.why._why_stopped", return_value=""):
        reason = steering.why(desk.human, alone)["reason"]
    assert f"It goes after row {head}, since more work waits there: a chain of 2 rows starts at row {head}" in reason
