"""Telling a seat from the user, when the seat has dropped its launch's id."""

import subprocess
import time

import pytest

from supervisor import session
from supervisor.model.seats import Launch, LaunchCause

SEAT = "dev-builder@shop"


@pytest.fixture
def agent(mocker):
    """A launch's process, of which this one seems to be a child."""
    with subprocess.Popen(["cat"], env={"RIG_LAUNCH_ID": "new"}, stdin=subprocess.PIPE) as process:
        mocker.patch("supervisor.host.processes.ancestors", return_value=[process.pid])
        yield process


def launch_without_process(team, started_at):
    launch = team.store.launches.add(Launch("new", SEAT, "", LaunchCause.ASKED, started_at))
    team.store.seats.update(team.context.seat(SEAT), launch=launch.id)
    return launch


def test_a_seat_that_calls_before_its_process_is_recorded_is_known_once_it_is(desk, agent, mocker):
    team = desk()
    launch = launch_without_process(team, time.time())
    mocker.patch.object(session, "START_SECONDS", 1000)
    mocker.patch("time.sleep", side_effect=lambda _: team.store.launches.update(launch, pid=agent.pid))
    assert session.calling_seat(team.context).name == SEAT


def test_a_launch_that_never_got_a_process_does_not_hold_up_the_user(desk, agent, mocker):
    team = desk()
    launch_without_process(team, time.time() - session.START_SECONDS)
    mocker.patch("time.sleep", side_effect=AssertionError("It waited."))
    assert session.calling_seat(team.context) is None
