import json
import os
import shutil
import time

import pytest

from tests.support.world import BUILDER, REVIEWER, until

SECOND = BUILDER | {"id": "second"}


def test_a_row_goes_to_build_review_and_the_trunk_and_every_step_is_logged(world):
    builder, reviewer = world.up(check="grep -q hello greeting")
    row = world.create("Greet", "--body", "Say hello.", "--success", "It greets", "--scope", "greeting")
    with world.spawn("wait", row) as waiter:
        assert all(text in builder.hears("Greet") for text in ("Say hello.", "Success: It greets", "greeting"))
        assert "rig done" in builder.sh("rig next")
        builder.build(row, "greeting", "hello")
        assert "Built and tried it" in reviewer.hears("Review row")
        assert world.shut(row) == dict.fromkeys(("review", "conflict"), "missing")
        reviewer.approve(row)
        assert waiter.wait(60) == 0
    world.rig("gate", row)
    assert world.git("log", "-1", "--format=%(trailers:key=Rig-Reviewer,valueonly)") == reviewer.name
    types = [event["type"] for event in world.json("events") if event["type"].startswith("row.")]
    stage = ["row.started", "row.advanced"]
    assert types == ["row.created", *stage, "row.examined", *stage, "row.started", "row.done"]
    until(
        lambda: (
            (reviewer.worktree / "greeting").exists() and world.git("branch", "--show-current", cwd=reviewer.worktree)
        )
    )


def test_a_task_finishes_without_landing(world):
    _, reviewer = world.up()
    row = world.create("Look into it", "--flow", "task", "--destination", "reviewer")
    reviewer.holds(row, "work")
    reviewer.commit("notes", "found", then="rig done --summary 'It is the cache'")
    assert world.row(row)["state"] == "done"
    assert world.row(row)["history"][0]["summary"] == "It is the cache"
    assert world.on_trunk("notes") is None


def test_only_the_holder_may_act_and_only_as_its_stage_allows(world):
    builder, reviewer = world.up()
    row = world.create()
    builder.holds(row, "build")
    assert "not yours" in reviewer.sh(f"rig approve {row} --summary x", status=1)
    assert "no verdict" in builder.sh("rig approve --summary x", status=1)
    assert "not yours to change" in builder.sh(f"rig queue edit {row} --scope '**'", status=1)
    assert "for a seat" in world.refusal("done", row, "--summary", "x")
    builder.commit("a", "a", then="rig done --summary x; ! rig done --summary again")
    reviewer.holds(row, "review")
    reviewer.sh("rig approve --summary x; ! rig done --summary 'the same commits'")
    assert len(world.json("queue", "list", "--all")) == 1


@pytest.mark.slow
def test_the_reviewer_is_of_another_family_until_the_human_says_otherwise(world):
    kin = REVIEWER | {"id": "kin", "family": "north"}
    builder, kin, stranger = world.up(
        BUILDER, kin, REVIEWER, review={"fallback_after": "1s"}, supervise={"max_restarts": 0}
    )
    row = world.create()
    builder.build(row)
    stranger.approve(row)
    world.row_becomes(row, state="done")
    stranger.act(die="gone")
    stranger.becomes("failed")
    row = world.create()
    builder.build(row, "other")
    ask = world.ask("fallback")
    assert kin.prompts() == []
    assert "yes, no" in world.refusal("answer", ask["id"], "maybe", status=2)
    world.rig("answer", ask["id"], "Yes")
    kin.approve(row)
    world.row_becomes(row, state="done")


@pytest.mark.slow
def test_a_missing_role_is_a_warning_a_reason_and_an_ask(world):
    assert "No seat has the role reviewer" in world.rig("up", world.team_file(BUILDER)).stderr
    (builder,) = world.up(BUILDER)
    row = world.create()
    builder.build(row)
    world.row_becomes(row, "no seat has the role reviewer", stage="review")
    assert world.ask("row")["row"] == row
    world.up()[1].holds(row, "review")
    until(lambda: world.json("asks") == [])


@pytest.mark.slow
def test_rework_is_bounded_and_the_humans_answer_goes_to_the_author(world):
    builder, reviewer = world.up(review={"max_rounds": 1})
    row = world.create()
    for text in ("first", "second"):
        builder.build(row, text=text)
        reviewer.holds(row, "review")
        reviewer.sh(f"rig reject --reason defect --summary 'the {text} is wrong'")
    assert world.row(row)["state"] == "blocked"
    world.rig("answer", world.ask("rounds")["id"], "Try a third way")
    assert "the second is wrong" in builder.hears("Try a third way")


@pytest.mark.slow
def test_work_without_a_row_carries_the_request_to_its_reviewer(world):
    builder, reviewer = world.up()
    builder.send("fix the total", "--wait")
    builder.commit("total", "42")
    builder.becomes("idle", "not submitted")
    waiting = world.create("Another")
    world.row_becomes(waiting, "work of its own")
    handed = json.loads(builder.sh("rig done --summary 'Fixed it' --json"))
    assert "human asked: fix the total" in reviewer.hears("Review row")
    reviewer.approve(handed["id"])
    world.row_becomes(handed["id"], state="done")
    builder.holds(waiting, "build")
    assert world.on_trunk("total") == "42"
    assert world.json("salvage", "list") == []


def test_work_that_is_never_handed_in_is_salvaged_before_the_seat_takes_a_row(world):
    builder, _ = world.up()
    builder.commit("kept", "committed", then="echo staged >both; git add both; echo saved >both; echo new >'a b'")
    world.limit(stuck_after=2)
    builder.holds(world.create(), "build")
    (entry,) = world.json("salvage", "list")
    assert entry["ref"] in builder.hears("Build row")
    shown = [world.git("show", entry["ref"] + name) for name in (":kept", ":both", "^2:both", ":a b")]
    assert shown == ["committed", "saved", "staged", "new"]
    assert world.git("status", "--porcelain", cwd=builder.worktree) == ""
    assert world.git("stash", "list") == ""


def test_a_free_seat_follows_the_trunk(world):
    (builder,) = world.up(BUILDER)
    world.commit({"new": "by the user"})
    until((builder.worktree / "new").exists)


@pytest.mark.slow
def test_cancelling_tells_the_holder_and_keeps_its_files(world):
    builder, _ = world.up()
    row = world.create()
    builder.holds(row, "build")
    builder.sh("echo unsaved >notes")
    later = world.create("Later", "--after", row)
    world.rig("queue", "cancel", row)
    builder.hears("was cancelled")
    assert "never be done" in world.refusal("wait", row)
    assert world.git("show", until(lambda: world.json("salvage", "list"))[0]["ref"] + ":notes") == "unsaved"
    assert world.ask("row")["row"] == later
    world.rig("queue", "edit", later, "--after", "")
    builder.holds(later, "build")


@pytest.mark.slow
def test_an_edit_reaches_the_holder_and_a_circle_is_refused(world):
    builder, _ = world.up()
    first = world.create()
    builder.holds(first, "build")
    world.rig("queue", "edit", first, "--body", "Make it blue")
    builder.hears("Make it blue")
    assert "Make it blue" in builder.sh("rig next")
    second = world.create("Second", "--after", first)
    third = world.create("Third", "--after", second)
    assert "for ever" in world.refusal("queue", "edit", second, "--after", third)
    assert "has started" in world.refusal("queue", "edit", first, "--flow", "task")
    assert f"rig queue why {third}" in world.refusal("wait", third, "--timeout", "0.2s", status=3)
    assert "left out" in world.rig("queue", "list", "--limit", 2).stderr


@pytest.mark.slow
def test_a_parked_row_frees_its_seat_and_comes_back_with_its_uncommitted_files(world):
    builder, _ = world.up()
    parked = world.create("Parked")
    other = world.create("Other", "--flow", "task")
    builder.holds(parked, "build")
    builder.sh("echo half >half; rig block --ask 'Which colour?'")
    builder.holds(other, "work")
    assert not (builder.worktree / "half").exists()
    builder.sh("rig done --summary x")
    world.rig("answer", world.ask("question")["id"], "Blue")
    builder.hears("The user says: Blue")
    assert world.git("status", "--porcelain", cwd=builder.worktree) == "?? half"


def test_a_vanished_worktree_is_never_mistaken_for_a_clean_one(world):
    world.git("init", "-q", world.root)  # An enclosing repository, where git would otherwise carry on.
    builder, _ = world.up()
    row = world.create()
    builder.holds(row, "build")
    builder.commit("a", "a")
    shutil.rmtree(builder.worktree)
    assert "no longer a git checkout" in world.refusal("done", "--summary", "x", env=builder.env)
    world.rests(builder)
    world.rig("launch", "builder")
    assert (builder.worktree / "a").exists()


def test_a_failed_seats_row_goes_to_another_with_its_work(world):
    builder, second = world.up(BUILDER, SECOND, supervise={"max_restarts": 0})
    row = world.create("Shared", "--destination", "builder")
    builder.holds(row, "build")
    builder.commit("one", "1", then="echo 2 >two")
    builder.act(die="gone")
    assert second.holds(row, "build")["authors"] == [builder.name, second.name]
    assert [(second.worktree / name).read_text() for name in ("one", "two")] == ["1\n", "2\n"]


def test_events_can_be_followed_from_a_cursor(world):
    world.up(BUILDER)
    cursor = world.json("events")[-1]["id"]
    with world.spawn("events", "--since", cursor, "-f", "--json") as follower:
        world.create("Followed")
        created = next(event for event in map(json.loads, follower.stdout) if event["type"] == "row.created")
        follower.terminate()
    assert (created["id"] > cursor, created["data"]["summary"]) == (True, "Followed")


@pytest.mark.slow
def test_a_file_that_set_up_made_is_work_once_somebody_has_changed_it(world):
    builder, _ = world.up(worktree={"setup": "test -e deps.lock || echo v1 >deps.lock"})
    builder.holds(world.create(), "build")
    assert "deps.lock" in builder.sh(
        "echo v2 >deps.lock; touch a; git add a; git commit -qm A; rig done --summary x", 1
    )
    assert "deps.lock" in builder.sh("git add .; git commit -qm Lock; echo v3 >deps.lock; rig done --summary x", 1)


def test_an_answer_wakes_only_the_row_that_it_is_about_and_settles_no_other_question(world):
    builder, _ = world.up()
    other = world.create()
    builder.holds(other, "build")
    builder.sh("rig block --ask 'Which colour?'")
    builder.holds(world.create(), "build")
    builder.sh("rig ask 'A side question'; rig block --ask 'May I drop the table?'")
    _, side, parking = world.json("asks")
    world.rig("answer", side["id"], "Aside")
    assert "not answered yet: May I drop the table?" in builder.hears("The user says: Aside")
    world.rig("answer", parking["id"], "No")
    builder.hears("Answer: No")
    assert world.row(other)["state"] == "blocked"


@pytest.mark.slow
def test_a_worktree_that_cannot_be_switched_is_an_ask_until_it_can_be(world):
    builder, second = world.up(BUILDER, SECOND)
    row = world.create("Row", "--destination", "builder")
    builder.holds(row, "build")
    builder.sh("echo half >half")
    lock = world.repo / ".git/worktrees/dev-builder/index.lock"
    lock.touch()
    os.utime(lock, (time.time() + 600,) * 2)
    assert "could not be removed" in world.refusal("seat", "remove", "builder")
    ask = world.ask("row")
    assert "index.lock" in ask["text"]
    assert "takes no answer" in world.refusal("answer", ask["id"], "Go on")
    os.utime(lock, (0, 0))
    second.holds(row, "build")
    assert ((second.worktree / "half").read_text(), len(world.json("salvage", "list"))) == ("half\n", 1)
