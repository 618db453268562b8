"""Idle seats: tick, sleep, headless mode and the relay."""

import os
import signal

import pytest

from tests.support.world import BUILDER, REVIEWER, SPINNER, Seat, kill, running, until

SECOND = BUILDER | {"id": "second"}


@pytest.mark.slow
def test_tick_brings_everything_back_once_however_many_run_and_is_then_silent(world):
    assert (world.rig("tick").stdout, world.supervisor()) == ("", None)
    builder, reviewer, second = world.up(BUILDER, REVIEWER, SECOND)
    world.rig("seat", "stop", "second")
    builder.holds(world.create(), "build")
    world.rests(builder)
    kill(world.supervisor())
    world.tmux("kill-server")
    world.env = {name: world.env[name] for name in ("HOME", "RIG_HOME")} | {"PATH": "/nonexistent"}
    ticks = [world.spawn("tick") for _ in range(3)]
    said = "".join(tick.communicate()[0] for tick in ticks)
    assert f"restored {builder.name}, in its own conversation" in said
    builder.hears("You were restarted")
    assert [len(seat.heard("start")) for seat in (builder, reviewer, second)] == [2, 2, 1]
    assert world.rig("tick").stdout == ""


@pytest.mark.slow
def test_tick_replaces_a_supervisor_that_has_hung(world):
    world.up(BUILDER)
    hung = world.supervisor()
    os.kill(hung, signal.SIGSTOP)
    os.utime(world.state / "supervisor.lock", (0, 0))
    assert "had hung" in world.rig("tick").stdout
    assert world.supervisor() not in (None, hung)


@pytest.mark.slow
def test_an_idle_relaunch_is_polite_and_passes_over_a_turn_a_draft_and_a_human(world):
    names = ("idle", "busy", "draft", "watched")
    idle, busy, draft, watched = seats = world.up(*({"id": name} for name in names))
    idle.send("hello", "--reply")
    busy.act(banner=SPINNER)
    draft.keys("-l", "my own words")
    world.run("tmux", "-S", world.root / "outer", "new-session", "-d", f"{world.rig_program} attach watched")
    until(lambda: world.tmux("list-clients"))
    busy.becomes("working")
    draft.becomes("idle", "draft")
    (said,) = world.json("tick", "--relaunch-idle", "0s")
    assert said == f"relaunched {idle.name}, which was idle, in its own conversation"
    assert idle.heard("quit") == [True]
    assert world.json("tick", "--relaunch-idle", "0s") == []
    assert [len(seat.heard("start")) for seat in seats] == [2, 1, 1, 1]
    idle.send("a turn", "--reply")
    world.tmux("detach-client", "-s", f"={watched.name}")
    assert len(world.json("tick", "--relaunch-idle", "0s")) == 2


@pytest.mark.slow
def test_a_conversation_that_does_not_come_back_is_replaced_from_a_note_and_says_so(world):
    (seat,) = world.up(BUILDER)
    seat.send("remember the blue one", "--reply")
    seat.act(forget=True)
    assert "did not come back" in world.rig("tick", "--relaunch-idle", "0s").stdout
    assert seat.starts(3)["resumed"] is None
    assert "remember the blue one" in until(lambda: world.rig("prompt", "builder").stdout.partition("Hand-over")[2])
    assert len(seat.prompts()) == 1
    seat.act(die_resuming="no such chat")
    row = world.create("Paint")
    seat.holds(row, "build")
    seat.commit("half", "half")
    kill(seat.status()["pid"])
    note = seat.hears("could not be resumed")
    assert all(text in note for text in (f"Build row {row}", "Committed: Write half"))
    assert len(world.events("seat.conversation_lost")) == 2


@pytest.mark.slow
def test_a_seat_sleeps_and_a_message_a_row_or_a_human_wakes_it(world):
    (seat,) = world.up(BUILDER, supervise={"sleep_after": "2s"})
    seat.send("hello", "--wait")
    conversation = seat.becomes("asleep")["conversation"]
    assert not running(seat.heard("start")[-1]["pid"])
    assert world.rig("tick").stdout == ""
    seat.send("wake up", "--wait")
    seat.becomes("asleep")
    world.run("tmux", "-S", world.root / "outer", "new-session", "-d", f"{world.rig_program} attach builder")
    until(lambda: world.tmux("list-clients"))
    seat.becomes("idle")
    world.tmux("detach-client", "-s", f"={seat.name}")
    seat.becomes("asleep")
    seat.holds(world.create("Make a change", "--no-fresh"), "build")
    seat.hears("You stopped")
    assert seat.heard("start")[-1]["resumed"] == conversation
    assert len(seat.prompts()) == 4


def test_any_command_that_reads_a_prompt_can_be_a_headless_seat(world):
    call = ["sh", "-c", 'grep -q slow && sleep 600; echo "$0 $1"']
    runtime = {
        "command": [*call, "new", "{{ conversation }}"],
        "resume": [*call, "again", "{{ conversation }}"],
        "hooks": False,
    }
    world.rig("up", world.team_file(BUILDER | {"mode": "headless"}, runtime=runtime))
    seat = Seat(world, "dev-builder@shop")
    conversation = seat.status()["conversation"]
    assert seat.send("one", "--reply")["answer"] == f"new {conversation}"
    seat.send("slow", "--wait")
    seat.keys("Escape")
    assert seat.send("two", "--reply")["answer"] == f"again {conversation}"


def test_a_full_context_is_relayed_at_the_end_of_the_turn_once_the_note_exists(world):
    (seat,) = world.up(BUILDER)
    assert seat.status()["context"] is None
    seat.act(hang=True)
    row = world.create()
    seat.holds(row, "build")
    seat.hook("working", "--context", "85")
    until(lambda: seat.status()["context"] == 85)
    assert world.events("relay.wanted") == []
    seat.hook("idle")
    seat.hears("rig seat note")
    seat.send("mail for later")
    world.run("rig", "seat", "note", seat.name, "The cache was the cause", env=seat.env)
    assert len(seat.heard("start")) == 1
    seat.act()
    seat.hook("idle")
    assert seat.starts(2)["resumed"] is None
    assert f"Build row {row}" in seat.hears("The cache was the cause")
    seat.hears("mail for later")
    assert [entry[:9] for entry in seat.prompts()[2:]] == ["[rig mess"] * 2
    assert (world.row(row)["owner"], seat.status()["context"]) == (seat.name, None)


@pytest.mark.slow
def test_a_peer_writes_the_note_that_a_seat_does_not_and_failing_that_the_facts_do(world):
    builder, reviewer = world.up()
    reviewer.act(hang=True)
    world.rig("seat", "relay", "builder")
    reviewer.hears("could not write its own")
    assert "Only the user" in world.run("rig", "seat", "relay", "builder", env=reviewer.env, status=1).stderr
    world.run("rig", "seat", "note", builder.name, "It was painting", env=reviewer.env)
    builder.starts(2)
    assert f"{reviewer.name} wrote:\n\nIt was painting" in until(lambda: builder.sh("rig next"))
    builder.sh("echo x >unsaved")
    world.rig("seat", "relay", "builder")
    builder.starts(3)
    assert "Uncommitted files: unsaved" in world.rig("prompt", "builder").stdout
    assert [event["data"]["by"] for event in world.events("relay.done")] == [reviewer.name, "rig"]
