"""What becomes of a mention, and reading back through a room."""

import re

import pytest

from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.messages import MessageState
from supervisor.model.seats import DesiredState
from supervisor.ops import rooms, roster
from supervisor.planning import council
from supervisor.planning.rooms import has_news
from tests.support.neighbour import add_neighbour

BUILDER = "dev-builder@shop"


def run_room(team, rig="shop"):
    """Do what a sweep does, until the room has nothing more to do."""
    for _ in range(5):
        if not has_news(team.store, team.context.rig(rig)):
            return
        council.advance(team.context, team.context.rig(rig))
    raise AssertionError("the room never rests")


def answer_next(team, seat, answer):
    """Have a seat read its next message and answer it. Return what it read."""
    message = team.store.messages.pending(seat)[0]
    messages.set_state(team.store, message, MessageState.DELIVERED, typed_at=1, answered_at=2, answer=answer)
    return message.text


def said(team, rig="shop"):
    return [(post["sender"], post["text"]) for post in rooms.log(team.human, rig, None, 50)["posts"]]


@pytest.mark.parametrize(("between", "turns"), [("a word", 1), ("word " * 2500, 2)], ids=["little", "much"])
def test_both_mentions_of_a_busy_seat_arrive_and_neither_is_shown_as_failed(desk, between, turns):
    team = desk()
    for text in ("@builder first", between, "@builder second"):
        rooms.say(team.human, text, None)
    assert rooms.log(team.human, None, None, 1)["waiting_for"] == [BUILDER]
    read = "".join(answer_next(team, BUILDER, f"Answer {turn}") for turn in range(turns))
    run_room(team)
    assert re.findall("first|second", read) == ["first", "second"]
    assert [message.state for message in team.store.messages.latest(9, None, BUILDER)] == ["delivered"] * turns
    assert said(team)[3:] == [(BUILDER, f"Answer {turn}") for turn in range(turns)]


def test_a_message_that_is_being_typed_is_not_changed(desk):
    team = desk()
    rooms.say(team.human, "@builder first", None)
    typed = messages.set_state(team.store, team.store.messages.pending(BUILDER)[0], MessageState.TYPED, pastes=1)
    rooms.say(team.human, "@builder second", None)
    first, second = team.store.messages.pending(BUILDER)
    assert (first, "second" in second.text) == (typed, True)


def test_a_mention_of_a_stopped_seat_waits_for_it_and_holds_nothing_up(desk):
    team = desk()
    roster.stop(team.human, "builder", None)
    assert rooms.say(team.human, "@builder hello", None)["not_running"] == [BUILDER]
    run_room(team)
    assert said(team)[1:] == [("rig", "dev-builder is not running. It gets this when it starts.")]
    assert (rooms.log(team.human, None, None, 1)["waiting_for"], team.store.rooms.get("shop").busy) == ([], False)

    team.store.seats.update(team.context.seat(BUILDER), wanted=DesiredState.UP)
    run_room(team)
    assert rooms.log(team.human, None, None, 1)["waiting_for"] == [BUILDER]
    assert "@builder hello" in answer_next(team, BUILDER, "Here")
    run_room(team)
    assert said(team)[2:] == [(BUILDER, "Here")]


def test_the_room_is_told_if_a_stopped_seat_is_removed_before_it_reads_a_mention(desk):
    team = desk()
    roster.stop(team.human, "builder", None)
    rooms.say(team.human, "@builder hello", None)
    run_room(team)
    roster.stop(team.human, "builder", None, remove=True)
    run_room(team)
    assert "dev-builder did not answer" in said(team)[-1][1]
    assert team.store.rooms.get("shop").calls == ()


def test_a_seat_of_another_rig_is_called_and_shown_by_its_full_name(desk):
    team = desk()
    add_neighbour(team, "blog")
    assert rooms.say(team.human, "@dev-builder@shop what changed?", "blog")["to"] == [BUILDER]
    run_room(team, "blog")
    assert team.told("dev-builder@blog") == ""
    assert "the room of another rig, blog" in answer_next(team, BUILDER, "The cart, @builder")
    run_room(team, "blog")
    assert (said(team, "blog")[-1], said(team)) == ((BUILDER, "The cart, @builder"), [])
    assert f"--- {BUILDER}:" in team.told("dev-builder@blog")
    assert f"{BUILDER}: The cart" in team.world.rig("room", "log", "--rig", "blog").stdout

    for text in ("ask @builder@nowhere", "ask @nobody@shop"):
        with pytest.raises(RigError, match="nothing was said"):
            rooms.say(team.human, text, "blog")
    assert rooms.say(team.human, "ask @nobody", "blog")["unknown"] == ["nobody"]


def test_the_commands_that_are_offered_print_the_older_posts(desk, world):
    team = desk()
    for number in range(60):
        rooms.say(team.human, f"Post {number}.", None)
    rooms.say(team.human, "@builder catch up", None)
    for offer in (team.told(BUILDER), world.rig("room", "log").stderr):
        words = re.search(r"rig (room log[^`\n]*)", offer)[1].split()
        assert world.rig(*words).stdout.splitlines() == [f"human: Post {number}." for number in range(11)]
