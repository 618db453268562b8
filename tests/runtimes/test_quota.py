"""Making the quota last, with the real Claude Code and Codex on made-up subscriptions."""

import time

import pytest

from tests.runtimes.conftest import APIS
from tests.runtimes.test_main_job import BUILD
from tests.support import subscriptions
from tests.support.world import REVIEWER, Puppet, Seat, until

OTHER = {"claude": "codex", "codex": "claude"}
BEGIN = "echo one >committed.txt && git add . && git commit -qm Begin && echo two >loose.txt && echo begun-$((6*7))"
FINISH = "git add . && git commit -qm Finish && rig done --summary 'Finished it'"


def start_both(world, model, first, **settings):
    for runtime in APIS:
        subscriptions.log_in(world, model, runtime)
    members = {"id": "first", "runtime": first}, {"id": "second", "runtime": OTHER[first]}, REVIEWER
    world.rig("up", world.team_file(*members, **settings))
    return Seat(world, "dev-first@shop"), Seat(world, "dev-second@shop"), Puppet(world, "dev-reviewer@shop")


@pytest.mark.slow
def test_a_row_leaves_a_used_up_subscription_with_its_commits_its_files_and_a_note(world, model, runtime):
    first, second, reviewer = start_both(world, model, runtime)
    used_up = subscriptions.used_up(runtime, int(time.time()) + 4 * 3600)
    model.on("", api=APIS[runtime], **used_up)
    model.on("Build row", api=APIS[runtime], run=BEGIN, times=1)
    model.on("Build row", api=APIS[OTHER[runtime]], run=FINISH, times=1)
    row = world.create("Write two files", "--destination", "first")
    reviewer.approve(row)
    assert world.row_becomes(row, state="done")["authors"] == [first.name, second.name]
    assert (world.on_trunk("committed.txt"), world.on_trunk("loose.txt")) == ("one", "two")
    brief = model.heard("Build row", APIS[OTHER[runtime]])[0].prompt
    assert f"did not finish: moved to dev-second, as {runtime} was" in brief
    assert "| begun-42" in brief
    assert len([request for request in model.requests if request.api == APIS[runtime]]) == 2
    assert first.status()["state"] == "limited"


@pytest.mark.slow
def test_at_the_reserve_a_turn_is_stopped_other_runtimes_go_on_and_work_resumes_at_the_reset(world, model, runtime):
    first, second, reviewer = start_both(world, model, runtime, budget={"reserve": {"5h": "20%"}})
    resets = int(time.time()) + 50
    until_then = time.strftime("at its reserve until %Y-%m-%dT%H:%M:%SZ", time.gmtime(resets))
    reading = subscriptions.reading(runtime, 82, resets)
    model.on("", api=APIS[runtime], run="sleep 1; date +%s%N", headers=reading)
    model.on("Build row", api=APIS[runtime], run="echo begun >begun.txt", times=1)
    model.on("Build row", api=APIS[OTHER[runtime]], run=BUILD.replace("hello.txt", "other.txt"), times=1)
    stopped = world.create("Work without end", "--destination", "first")
    first.becomes("limited", until_then)
    requests = len([request for request in model.requests if request.api == APIS[runtime]])
    assert requests <= 6

    other = world.create("Go on elsewhere")
    reviewer.approve(other)
    assert world.row_becomes(other, state="done")["authors"] == [second.name]
    for command in ("ps", "ps --nodes", f"queue why {stopped}", "usage", "summary"):
        shown = world.rig(*command.split())
        assert until_then in " ".join((shown.stdout + shown.stderr).split()), command
    assert len([request for request in model.requests if request.api == APIS[runtime]]) == requests

    model.rules.clear()
    model.on("share of the quota", run=BUILD, headers=subscriptions.reading(runtime, 1, resets + 5 * 3600), times=1)
    assert world.row_becomes(stopped, stage="review")["authors"] == [first.name]
    assert time.time() > resets
    assert world.json("asks") == world.events("seat.stuck") == []


@pytest.mark.slow
def test_the_reserve_holds_for_every_seat_on_the_account_but_not_for_the_users_own_message(world, model, runtime):
    subscriptions.log_in(world, model, runtime)
    members = [{"id": name, "runtime": runtime} for name in ("first", "second")]
    world.rig("up", world.team_file(*members, budget={"reserve": "20%"}))
    first, second = Seat(world, "dev-first@shop"), Seat(world, "dev-second@shop")
    resets = int(time.time()) + 4 * 3600
    model.on("", headers=subscriptions.reading(runtime, 85, resets))
    first.send("hello")
    assert [window["used"] for window in second.becomes("limited", "at its reserve")["quota"]] == [85]
    row = world.create()
    world.row_becomes(row, "dev-second is at its reserve until", state="queued")

    model.on("mine", run="sleep 3; echo spent-$((6*7))", headers=subscriptions.reading(runtime, 86, resets), times=1)
    second.send("this one is mine", "--reply")
    assert "spent-42" in model.results()
    assert not model.heard("Build row")

    world.rig("up", world.team_file(*members, budget={"reserve": "10%"}))
    until(lambda: model.heard("Build row"))
