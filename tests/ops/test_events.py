import re

import pytest

from tests.support.world import BUILDER, until


@pytest.mark.slow
def test_an_event_is_published_filtered_and_waited_for_without_a_gap(world):
    (seat,) = world.up(BUILDER)
    cursor = re.search(r"--since (\d+)", world.refusal("wait", "--event", "deploy.*", "--timeout", "0.1s", status=3))[1]
    seat.sh("""rig events publish deploy.finished '{"row": 5, "version": 3}'""")
    event = world.json("wait", "--event", "deploy.*", "--since", cursor)
    assert (event["data"], event["actor"], event["row"]) == ({"row": 5, "version": 3}, seat.name, None)
    assert world.json("events", "--type", "deploy.*", "--type", "de_loy.finished", "--seat", "builder") == [event]
    assert world.json("events", "--type", "deploy.*", "--actor", "human") == []
    seat.act(hang=True)
    seat.send("work", "--wait")
    world.rig("wait", "builder", "--state", "working")
    seat.hook("idle")
    world.rig("wait", "builder")
    world.rig("wait", "builder", "--state", "working", "--since", cursor)
    for words in (["row.done"], ["guard.refused"], ["a b"], ["a", "{"], ["a", "[" * 40 + "]" * 40]):
        world.refusal("events", "publish", *words, status=2)


@pytest.mark.slow
def test_runs_that_were_missed_fire_once(world):
    (seat,) = world.up(BUILDER)
    world.rig("down")
    world.rig("schedule", "add", "--at", "1s", "--send", "builder", "--text", "once")
    world.rig("schedule", "add", "--every", "1s", "--summary", "Chore", "--flow", "task")
    world.refusal("wait", "--event", "schedule.fired", "--timeout", "3s", status=3)
    world.rig("up", "shop")
    assert "from schedule-1" in seat.hears("once")
    seat.holds(1, "work")
    due = world.json("schedule", "list")[0]["next_at"]
    until(lambda: world.json("schedule", "list")[0]["next_at"] != due)
    assert len(world.events("schedule.fired")) == 2
    seat.sh("rig done --summary x")
    seat.holds(2, "work")
    world.rig("schedule", "remove", 2)
    assert world.json("schedule", "list") == []


def test_a_bad_schedule_is_refused_when_it_is_added(world):
    world.up(BUILDER)
    row = ("--summary", "x")
    for words in (
        ["--cron", "61 * * * *", *row],
        ["--at", "2001-01-01", *row],
        row,
        ["--every", "1h"],
        ["--every", "1h", "--flow", "no", *row],
    ):
        world.refusal("schedule", "add", *words, status=2)
    assert world.json("schedule", "add", "--cron", "30 6 * * mon", *row)["next_at"].endswith("T06:30:00Z")


@pytest.mark.slow
def test_triggers_that_feed_each_other_come_to_an_end(world):
    (seat,) = world.up(BUILDER)
    world.rig("pause")
    for name in ("Ping", "Pong"):
        world.rig("schedule", "add", "--on", "row.created", "--summary", name)
    world.create("First")
    until(lambda: len(world.json("queue", "list")) >= 7)
    seat.send("a few more sweeps", "--reply")
    assert len(world.json("queue", "list")) == 7
    assert '"summary": "First"' in world.row(2)["body"]


@pytest.mark.slow
def test_a_loop_that_goes_through_anything_else_stops_and_asks(world):
    (seat,) = world.up(BUILDER)
    seat.hook("working")
    # A message to one seat is an event, which is a message to it from the other schedule.
    for _ in range(2):
        world.rig("schedule", "add", "--on", "message.queued", "--send", "builder", "--text", "again")
    seat.send("start")
    ask = world.ask("schedule")
    assert "100 times" in ask["text"]
    fired = len(world.events("schedule.fired"))
    assert fired <= 200
    world.rig("answer", ask["id"], "continue")
    until(lambda: len(world.events("schedule.fired")) > fired)
