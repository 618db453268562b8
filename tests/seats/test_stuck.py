import subprocess
import sys
import time

import pytest

from tests.support.world import BUILDER, DIALOG, REVIEWER, ROOT, SPINNER, until

SECOND = BUILDER | {"id": "second"}


def in_a_turn(world):
    (seat,) = world.up(BUILDER)
    seat.act(hang=True)
    seat.holds(world.create(), "build")
    seat.act(hang=True, banner=SPINNER, listens=True)
    return seat


def outlasts_the_limit(seat, witness):
    """Wait until `stuck_after` has been passed twice over with only this witness to speak for the seat."""
    seat.world.limit(stuck_after=6)
    started = time.monotonic()
    until(lambda: "quiet, not stuck" in seat.status()["reason"] and time.monotonic() - started > 13)
    assert f"no {witness}" not in seat.status()["reason"]
    assert seat.world.events("seat.stuck") == []


@pytest.mark.slow
def test_the_ladder_is_climbed_step_by_step_and_the_row_moves_on_with_its_work(world):
    builder, second = world.up(BUILDER, SECOND)
    for seat in (builder, second):
        seat.act(hang=True, heeds=True)
    row = world.create("Hard", "--destination", "builder")
    builder.holds(row, "build")
    (builder.worktree / "half").write_text("done\n")
    world.limit(stuck_after=4)
    assert all(word in builder.becomes("stuck")["reason"] for word in ("hook", "output", "worktree", "child"))
    builder.hears("You seem to have stalled")
    builder.hears("You were interrupted")
    assert builder.heard("escape") == [True]
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    builder.hears("You were restarted because")
    second.holds(row, "build")
    assert builder.nudges() == ["remind", "interrupt", "relaunch", "hand_over"]
    assert "got stuck on it" in second.hears("Build row")
    assert (second.worktree / "half").read_text() == "done\n"
    ask = world.ask("stuck")
    world.limit(stuck_after=900)
    assert (ask["seat"], second.nudges()) == (second.name, ["remind", "interrupt", "relaunch", "ask"])
    second.act()
    world.rig("answer", ask["id"], "Skip the hard part")
    assert "from human" in second.hears("Skip the hard part")


@pytest.mark.slow
def test_a_row_that_its_only_seat_is_stuck_on_makes_way_for_the_next(world):
    (builder,) = world.up(BUILDER)
    hard = world.create("Hard")
    easy = world.create("Easy")
    builder.holds(hard, "build")
    (builder.worktree / "half").write_text("done\n")
    world.limit(stuck_after=3)
    world.row_becomes(hard, state="blocked")
    world.limit(stuck_after=900)
    builder.build(easy)
    (ask,) = (ask for ask in world.json("asks", "--all") if ask["kind"] == "stuck")
    assert (ask["row"], ask["state"]) == (hard, "open")
    world.rig("answer", ask["id"], "Skip the hard part")
    builder.hears("Skip the hard part")
    assert (builder.worktree / "half").read_text() == "done\n"


@pytest.mark.slow
def test_a_spinner_is_no_progress_but_new_output_ends_being_stuck(world):
    seat = in_a_turn(world)
    world.limit(stuck_after=4)
    seat.becomes("stuck")
    words = (f"now at {'x' * n}" for n in range(1, 1000))
    until(lambda: seat.act(hang=True, banner=SPINNER, print=next(words)) or seat.status()["state"] == "working")


@pytest.mark.parametrize(
    ("script", "witness"),
    [("while :; do :; done", "busy child"), ("while :; do date +%N >notes; sleep 1; done", "worktree change")],
)
@pytest.mark.slow
def test_a_quiet_seat_that_is_getting_on_is_not_stuck(world, script, witness):
    seat = in_a_turn(world)
    with subprocess.Popen(["sh", "-c", script], env=seat.env, cwd=seat.worktree) as child:
        try:
            outlasts_the_limit(seat, witness)
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("script", "limit", "reason"),
    [("exec sleep 600", 3600, "no busy child"), ("while :; do :; done", 6, "max_turn")],
)
@pytest.mark.slow
def test_an_idle_child_or_one_that_never_ends_does_not_save_a_seat(world, script, limit, reason):
    seat = in_a_turn(world)
    with subprocess.Popen(["sh", "-c", script], env=seat.env) as child:
        try:
            world.limit(stuck_after=4, max_turn=limit)
            seat.becomes("stuck", reason)
        finally:
            child.kill()


@pytest.mark.slow
def test_a_seat_that_cannot_be_checked_is_unknown_and_left_alone(world):
    seat = in_a_turn(world)
    (seat.worktree / ".git").unlink()
    world.limit(stuck_after=3)
    seat.becomes("unknown", "could not be checked")
    assert "thinking for" in world.ask("unknown")["text"]
    assert seat.nudges() == []


@pytest.mark.slow
def test_a_seat_that_ends_its_turn_holding_a_row_is_reminded_unless_it_waits_for_the_human(world):
    builder, second = world.up(BUILDER, SECOND)
    second.holds(world.create("Asks", "--destination", "second"), "build")
    world.run("rig", "ask", "Which colour?", "--option", "red", "--option", "blue", env=second.env)
    row = world.create("Forgets")
    builder.holds(row, "build")
    world.limit(stuck_after=4)
    builder.hears(f"You still hold row {row}")
    builder.becomes("stuck")
    assert "waits for the human" in second.status()["reason"]
    assert second.nudges() == []
    world.rig("answer", world.ask("question")["id"], "BLUE")
    second.hears("Answer: blue")


@pytest.mark.slow
def test_a_seat_is_not_reminded_while_a_human_is_talking_to_it(world):
    (builder,) = world.up(BUILDER, supervise={"stuck_after": "6s"})
    builder.holds(world.create(), "build")
    started = time.monotonic()
    until(lambda: builder.send("and another thing", "--wait") and time.monotonic() - started > 7)
    builder.becomes("idle", "a human is talking to it")
    assert builder.nudges() == []
    builder.hears("You still hold row")


@pytest.mark.slow
def test_a_dialog_left_waiting_becomes_an_ask_that_shows_the_screen(world):
    seat = in_a_turn(world)
    seat.act(banner=DIALOG)
    seat.becomes("needs_input")
    world.limit(stuck_after=2)
    assert DIALOG in world.ask("dialog")["text"]
    world.limit(stuck_after=900)
    seat.act(hang=True)
    until(lambda: world.json("asks") == [])
    assert seat.heard("stray") == []


@pytest.mark.slow
def test_a_request_that_dies_with_its_agent_is_not_lost_in_silence(world):
    (seat,) = world.up(BUILDER)
    seat.act(hang=True)
    seat.send("a long job", "--wait")
    world.run("kill", "-9", seat.status()["pid"])
    world.rig("answer", world.ask("message")["id"], "Go on with it")
    seat.hears("Go on with it")
    assert len(seat.prompts()) == 2


@pytest.fixture
def move_clock(world):
    """Replaces the supervisor with one whose clock this moves."""
    orders = world.root / "clock"
    running = []

    def move(ahead, step):
        orders.with_suffix(".reached").unlink(missing_ok=True)
        orders.with_suffix(".new").write_text(f"{ahead} {step}")
        orders.with_suffix(".new").replace(orders)
        if not running:
            world.rig("supervisor", "stop")
            running.append(subprocess.Popen([sys.executable, ROOT / "tests/support/clock.py", orders], env=world.env))
        until(orders.with_suffix(".reached").exists, 180)

    yield move
    for process in running:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_an_idle_day_sends_no_prompt_to_any_seat(world, move_clock):
    seats = world.up(supervise={"relaunch_idle_after": "8h"})
    row = world.create()
    seats[0].build(row)
    seats[1].approve(row)
    world.row_becomes(row, state="done")
    world.rests(seats[1])
    before = world.json("inbox")
    prompts = [seat.prompts() for seat in seats]
    # The clock stops for the relaunch, which takes real time.
    for ahead in (8 * 3600 + 10, 86400):
        move_clock(ahead, 55)
        until(lambda: all(seat.starts(2) and seat.status()["state"] == "idle" for seat in seats))
    assert [seat.prompts() for seat in seats] == prompts
    for seat in seats:
        assert (len(seat.heard("start")), seat.heard("stray")) == (2, [])
    assert (world.json("inbox"), world.json("asks")) == (before, [])


@pytest.mark.slow
def test_a_clock_that_jumps_marks_nobody_stuck_but_time_that_passes_does(world, move_clock):
    builder, reviewer = world.up(BUILDER, REVIEWER)
    builder.act(hang=True)
    builder.holds(world.create(), "build")
    reviewer.holds(world.create("Idle with it", "--flow", "task", "--destination", "reviewer"), "work")
    for ahead in (0, 9 * 3600, 3600):
        move_clock(ahead, 10**6)
    assert world.events("seat.stuck") == world.events("seat.nudged") == []
    move_clock(3600 + 1200, 5)
    assert builder.name in [event["seat"] for event in world.events("seat.stuck")]


@pytest.mark.slow
def test_a_draft_in_a_stuck_seat_is_asked_about_rather_than_lost(world):
    seat = in_a_turn(world)
    seat.keys("-l", "my own words")
    until(lambda: "my own words" in seat.screen())
    world.limit(stuck_after=2)
    assert "my own words" in world.ask("stuck")["text"]
    assert (seat.heard("escape"), len(seat.heard("start"))) == ([], 1)


@pytest.mark.parametrize("thaws", [True, False])
@pytest.mark.slow
def test_mail_for_a_frozen_agent_arrives_once_when_it_thaws_or_is_relaunched(world, thaws):
    (seat,) = world.up(BUILDER)
    seat.act(freeze=seat.status()["pid"])
    until(lambda: seat.heard("frozen"))
    world.message_waits(seat.send("Are you there?"), "has not read the keys")
    seat.act() if thaws else world.limit(stuck_after=4)
    seat.hears("Are you there?")
    assert "".join(seat.prompts()).count("Are you there?") == 1
    assert seat.nudges() == ([] if thaws else ["relaunch"])
