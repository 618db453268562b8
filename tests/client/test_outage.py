"""Waiting while the store is out of reach, by each way that a command can reach it."""

import os
from contextlib import closing
from unittest import mock

import pytest

from supervisor.cli.transport import call, waiter
from supervisor.host import spool
from supervisor.loop import seat_requests
from supervisor.model.errors import Unreachable
from supervisor.ops import events
from tests.support.postgres import Postgres
from tests.support.web import Served
from tests.support.world import BUILDER, until

NOTE = "The store cannot be reached. Waiting for it to come back.\n"


@pytest.mark.parametrize("way", ["http", "spool"])
def test_an_outage_fails_a_command_but_costs_a_wait_only_a_note(desk, world, mocker, capsys, way):
    team = desk()
    away = Unreachable("Away")
    mocker.patch("supervisor.cli.transport.POLL", 0)
    mocker.patch("supervisor.store.tables.events.Events.newest_id", side_effect=[away, away, away, 7])
    if way == "http":
        server = team.enter_context(Served(world))
        os.environ.update(RIG_URL=server.url, RIG_API_TOKEN=server.token)
    else:
        seat = team.store.seats.update(team.context.seat("dev-builder@shop"), launch="live")
        folder = team.context.home.spool(seat.name)
        os.environ.update(RIG_SPOOL=str(folder), RIG_LAUNCH_ID="live")

        def serve(bell):
            if bell.parent == folder:
                seat_requests.serve(team.context, seat.name, *spool.items(folder))

        mocker.patch("supervisor.host.wakeup.poke", serve)
    with pytest.raises(Unreachable, match="Away"):
        call(events.newest)
    assert (next(waiter().looks(lambda: call(events.newest))), capsys.readouterr().err) == (7, NOTE)


@pytest.mark.slow
def test_waits_outlast_a_real_outage(world):
    with closing(Postgres(durable=True)) as database:
        world.env["RIG_STORE"] = database.database()
        (seat,) = world.up(BUILDER, heavy=1)
        holder = world.spawn("heavy", "--", "sh", "-c", "until test -e $HOME/go; do sleep 0.05; done")
        until(lambda: world.json("heavy"))
        queued = world.spawn("heavy", "--", "echo", "ran")
        assert "waiting for a slot" in queued.stdout.readline()
        remote = {"RIG_URL": world.json("web", "start", "--port", "0")["url"], **world.env}
        remote["RIG_API_TOKEN"] = world.json("web", "token")["token"]
        followers = []
        for env in (remote, seat.env | {"RIG_SPOOL": str(world.state / "rigs/shop/seats/dev-builder/spool")}):
            with mock.patch.object(world, "env", env):
                followers.append(world.spawn("events", "-f", "--type", "rig.up", "--type", "deploy.*"))
            assert "rig.up" in followers[-1].stdout.readline()

        database.stop()
        assert [process.stdout.readline() for process in (queued, followers[0])] == [NOTE, NOTE]
        database.start()
        world.rig("events", "publish", "deploy.finished")
        (world.home / "go").touch()
        for follower in followers:
            assert "deploy.finished" in next(line for line in follower.stdout if line != NOTE)
            follower.kill()
            follower.communicate()
        assert [(job.communicate()[0], job.returncode) for job in (holder, queued)] == [("", 0), ("ran\n", 0)]
