"""What the user types, read as they meant it: answers, times and the names of seats that have ended."""

import time
from datetime import datetime

import pytest

from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.seats import Launch, LaunchCause, SeatState
from supervisor.model.text import moment
from supervisor.ops import diffs, events, rows, spawning
from supervisor.rules.status import Signal
from supervisor.seats import hooks, stopping


def test_a_time_of_day_is_the_next_one():
    noon = datetime(2030, 1, 31, 12).timestamp()
    assert moment("09:00", noon) == datetime(2030, 2, 1, 9).timestamp()
    assert moment("6 PM", noon) == datetime(2030, 1, 31, 18).timestamp()
    with pytest.raises(BadInput, match="not a time"):
        moment("25:00", noon)


def test_a_diff_spells_a_name_as_it_is(desk):
    team = desk()
    row = team.create()
    team.build(row, {"café ü.txt": "text\n"})
    assert "+++ b/café ü.txt" in diffs.of_row(team.human, row)["text"]


def test_a_seat_can_be_ended_as_soon_as_it_has_answered_and_its_events_stay_within_reach(desk):
    team = desk()
    name = "dev-builder@shop"
    launch = team.store.launches.add(Launch("first", name, "", LaunchCause.ASKED, time.time(), hook=SeatState.WORKING))
    seat = team.store.seats.update(team.context.seat(name), state=SeatState.WORKING, launch=launch.id)
    with pytest.raises(RigError, match="in a turn"):
        spawning.end(team.human, "builder", None, None, {})
    with team.store.transaction():
        launch = team.store.launches.update(launch, hook=SeatState.IDLE)
        hooks.end_turn(team.store, seat, launch, Signal(at=time.time()))
    spawning.end(team.human, "builder", None, None, {})
    stopping.forget(team.context, name)
    for word in (name, "dev.builder", "builder"):
        assert events.list_events(team.human, None, {"seat": word}, limit=1)["items"][0]["type"] == "seat.removed"
    with pytest.raises(NotFound):
        events.list_events(team.human, None, {"seat": "build"}, limit=1)["items"]


def test_naming_a_rows_own_flow_does_not_restart_it(desk):
    team = desk()
    number = team.create()
    team.build(number, {"a": "a"})
    assert [rows.edit(team.human, number, {"flow": flow})["stage"] for flow in ("", "Change")] == ["review"] * 2
