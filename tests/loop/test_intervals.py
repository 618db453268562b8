"""How long the supervisor waits between passes."""

import time

import pytest

from supervisor.host.tmux import Pane
from supervisor.inbox import messages
from supervisor.loop import intervals
from supervisor.loop.seat_logs import SeatLogs
from supervisor.model.seats import Launch, LaunchCause, SeatState
from supervisor.seats.observe import GLANCE_EVERY, ObservedSeat


def test_passes_are_further_apart_only_while_long_turns_are_all_that_goes_on(desk):
    team = desk()
    builder, reviewer = (seat._replace(state=SeatState.IDLE, since=1) for seat in team.store.seats.all())
    launch = Launch("one", builder.name, "", LaunchCause.ASKED, 0)
    pane = Pane("%1", 1, 2, False, "", False, False, 0, 0, builder.name, launch.id)

    def pause(other=reviewer, left_to_work=(builder.name,), pane=pane, launch=launch):
        observed = {builder.name: ObservedSeat(builder, launch, pane, None, None, None)}
        return intervals.pause(team.context, [builder, other], observed, left_to_work, 0)

    assert pause() == GLANCE_EVERY
    assert pause(left_to_work=()) == intervals.IDLE
    assert pause(other=reviewer._replace(since=time.time())) == intervals.IDLE
    assert pause(other=reviewer._replace(state=SeatState.STARTING)) == intervals.CHANGING
    assert pause(pane=pane._replace(attached=True)) == intervals.IDLE
    assert pause(launch=launch._replace(interrupt=True)) == intervals.IDLE
    messages.post(team.store, reviewer, "Hello")
    assert pause() == intervals.IDLE


@pytest.mark.parametrize("budget", [{}, {"per_row": "$5"}, {"per_day": "$5"}, {"reserve": "20%"}])
def test_usage_in_a_long_turn_is_counted_at_every_pass_only_if_a_budget_depends_on_it(desk, mocker, budget):
    team = desk(budget=budget)
    seat = team.store.seats.all()[0]
    launch = Launch("one", seat.name, "", LaunchCause.ASKED, 0, turn_at=1)
    pane = Pane("%1", 1, 2, False, "", False, False, 0, 0, seat.name, launch.id)
    counted = mocker.patch("supervisor.seats.metering.read")
    logs = SeatLogs(team.workers)
    for _ in range(3):
        logs.read(team.context, team.rig, ObservedSeat(seat, launch, pane, None, None, None))
    assert counted.call_count == (3 if budget else 1)
