import time

import pytest

from tests.support.world import BUILDER, DIALOG, REVIEWER, kill, until

SECOND = BUILDER | {"id": "second"}


@pytest.mark.slow
def test_a_limited_seat_is_neither_stuck_nor_typed_into_and_resumes_at_the_reset(world):
    (seat,) = world.up(BUILDER)
    seat.act(hang=True)
    row = world.create()
    seat.holds(row, "build")
    seat.hook("limited", "--until", "1h")
    assert "tried again at" in seat.becomes("limited")["reason"]
    world.limit(stuck_after=1)
    world.message_waits(seat.send("meanwhile"), "limited")
    world.refusal("wait", "builder", "--state", "stuck", "--timeout", "3s", status=3)
    world.limit(stuck_after=900)
    seat.act()
    reset = time.time() + 4
    seat.hook("limited", "--until", int(reset))
    assert f"row {row}" in seat.hears("cut short")
    assert "rig inbox" not in seat.hears("cut short")
    assert world.events("seat.stuck") == []
    assert time.time() > reset - 1
    seat.hears("meanwhile")


@pytest.mark.slow
def test_a_seat_with_a_row_is_pointed_to_the_message_whose_turn_a_limit_cut_short(world):
    (seat,) = world.up(BUILDER)
    row = world.create()
    seat.holds(row, "build")
    world.rests(seat)
    seat.act(hang=True)
    sent = seat.send("paint it mauve")
    seat.hears("paint it mauve")
    seat.act()
    seat.hook("limited", "--until", "2s")
    reminder = seat.hears("cut short")
    assert f"row {row}" in reminder
    assert f"rig inbox {sent['id']}" in reminder


@pytest.mark.slow
def test_an_agent_that_exits_at_a_limit_has_not_crashed(world):
    supervise = {"max_restarts": 0, "retry_after": "2s"}
    (seat,) = world.up(BUILDER | {"screen": {"limited": "^quota used up"}}, supervise=supervise)
    seat.send("hello", "--reply")
    seat.hook("limited")
    kill(seat.status()["pid"])
    seat.starts(2)
    seat.act(die="quota used up")
    assert seat.becomes("limited", "quota used up")["pid"] is None
    seat.act()
    seat.becomes("idle")
    assert world.events("seat.failed") == []
    assert len(seat.prompts()) == 1


def test_a_dialog_that_a_limit_leaves_is_never_answered_but_relaunched_away(world):
    (seat,) = world.up(BUILDER)
    seat.act(hang=True)
    seat.send("a long job", "--wait")
    seat.act(hang=True, banner=DIALOG)
    seat.hook("limited", "--until", "2s")
    seat.starts(2)
    seat.act()
    seat.hears("rig inbox 1")
    assert seat.heard("stray") == []


def test_launching_a_limited_seat_clears_the_dialog_that_the_limit_left(world):
    (seat,) = world.up(BUILDER)
    seat.hook("limited", "--until", "1h")
    seat.act(banner=DIALOG, only=seat.starts(1)["pid"])
    until(lambda: DIALOG in seat.screen())
    world.rig("launch", "builder")
    assert (len(seat.heard("start")), seat.heard("stray")) == (2, [])


@pytest.mark.slow
def test_only_a_row_that_a_limited_seat_has_not_started_goes_to_another(world):
    builder, second, third = world.up(BUILDER, SECOND, BUILDER | {"id": "third"})
    begun, untouched = (world.create("Row", "--destination", name) for name in ("builder", "second"))
    builder.holds(begun, "build")
    builder.sh("echo half >half")
    second.holds(untouched, "build")
    for seat in (builder, second):
        seat.hook("limited", "--until", "1h")
    assert third.holds(untouched, "build")["authors"] == [third.name]
    assert world.row(begun)["owner"] == builder.name
    assert second.starts(2)["resumed"] is None
    world.rig("launch", "builder")
    builder.hears("cut short")


def test_a_far_reset_is_an_ask_and_another_account_ends_the_wait(world):
    (seat,) = world.up(BUILDER)
    seat.hook("limited", "--until", "6d")
    world.ask("limit")
    world.up(BUILDER | {"env": {"KEY": "another"}})
    assert seat.starts(2)["env"]["KEY"] == "another"
    until(lambda: world.json("asks") == [])


@pytest.mark.slow
def test_a_begun_row_moves_to_another_account_once_the_user_allows_its_review(world):
    other = SECOND | {"family": "south", "env": {"OPENAI_API_KEY": "another"}}
    builder, second, reviewer = world.up(BUILDER, other, REVIEWER, review={"fallback_after": "0s"})
    row = world.create("Row", "--destination", "builder")
    builder.holds(row, "build")
    builder.commit("whole", "committed", then="echo half >half")
    builder.hook("limited", "--until", "5h")
    ask = world.ask("fallback")
    why = world.json("queue", "why", row)
    assert ("only a family that wrote it" in why["reason"], why["asks"]) == (True, [ask["id"]])
    world.rig("answer", ask["id"], "yes")
    second.holds(row, "build")
    assert "as puppet was limited until" in second.hears("did not finish")
    second.sh("git add half; git commit -qm Half; rig done --summary 'Finished it'")
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert (world.on_trunk("whole"), world.on_trunk("half")) == ("committed", "half")
    world.rig("launch", "builder")
    builder.becomes("idle")
    assert builder.prompts("cut short") == []
