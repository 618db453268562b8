"""Commands against another machine's API."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from supervisor.cli.transport import remote_url
from supervisor.host import remote
from supervisor.model.errors import BadInput, RigError
from supervisor.ops import asks
from supervisor.seats import environment
from supervisor.web.api import VERSION
from tests.support.web import Served
from tests.support.world import until


def elsewhere(world, url, token):
    """The environment of a machine with no team."""
    return world.env | {"RIG_HOME": str(world.root / "laptop"), "RIG_URL": url, "RIG_API_TOKEN": token}


def test_the_everyday_commands_reach_the_other_machine(desk, world):
    team = desk()
    with Served(world) as server:
        how = {"env": elsewhere(world, f"{server.url}/", f"{server.token}\r\n"), "cwd": world.home}
        assert [rig["name"] for rig in world.json("ps", **how)] == ["shop"]
        world.rig(
            "queue", "create", "--summary", "From afar", "--scope", "src/", "--body-file", "-", input="Ünï", **how
        )
        assert (team.row(1).summary, team.row(1).body, team.row(1).created_by) == ("From afar", "Ünï", "human")
        assert [event["row"] for event in world.json("events", "--type", "row.*", **how)] == [1]
        number = asks.ask(team.acting("dev-builder@shop"), "Which one?")["id"]
        assert world.json("answer", number, "That", **how)["answer"] == team.store.asks.get(number).answer == "That"

        with mock.patch.object(world, "env", how["env"]):
            waiting = world.spawn("send", "reviewer", "Hello", "--wait", "--json")
        until(lambda: team.store.messages.pending("dev-reviewer@shop"))
        team.sweep()
        assert json.loads(waiting.communicate()[0])["state"] == "delivered"

        assert "no flow nope" in world.refusal("queue", "create", "--summary", "A", "--flow", "nope", status=2, **how)
        for words in (["down"], ["queue", "claim"]):
            assert "cannot work on another machine" in world.refusal(*words, **how)
        assert (team.rig.state, (world.root / "laptop").exists()) == ("up", False)

        def carry(operation, *args, version=VERSION):
            return server.post(remote.PATH, {"version": version, "operation": operation, "args": args})

        assert "Install the same on both" in carry("rigs.ps", version="0.0").json["error"]
        assert carry("up.up", str(world.team_file())).status == 409
        for wrong in (
            ("rows.show",),
            ("rows.show", "one"),
            ("rows.create", {"summary": 1}),
            ("rows.show", 1 << 70),
            ("events.list_events", None, {"row": []}),
        ):
            assert carry(*wrong).status == 422
        assert carry("seats.status", "\ud800\0").status == 404
        with pytest.raises(RigError, match="refused RIG_API_TOKEN"):
            remote.call(server.url, "wrong", {})


def test_the_token_follows_no_redirect_and_bad_settings_are_named():
    asked = []

    class Redirect(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307 if len(asked) == 1 else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for said in ("redirects elsewhere", "not as rig does"):
            with pytest.raises(RigError, match=said):
                remote.call(f"http://127.0.0.1:{server.server_port}/rig/api/", "token", {})
        server.shutdown()
    assert asked == ["/rig/api/call"] * 2
    for url, token in (("box:7447", "token"), ("http://box:x", "token"), ("http://a b", "token"), ("http://box", "")):
        with pytest.raises(BadInput, match="RIG_URL"):
            remote.call(url, token, {})


def test_a_seat_is_never_redirected():
    ours = {"RIG_URL": "http://box", "RIG_API_TOKEN": "token", "RIG_WEBHOOK_SECRET": "secret"}
    with mock.patch.dict(os.environ, ours, clear=True):
        assert (remote_url(), environment.inherited().keys() & ours.keys()) == ("http://box", set())
        os.environ["RIG_LAUNCH_ID"] = "a"
        assert not remote_url()


@pytest.mark.slow
def test_a_seat_is_spawned_followed_and_ended_from_afar(world):
    world.up()
    env = elsewhere(world, world.json("web", "start", "--port", "0")["url"], world.rig("web", "token").stdout)
    with mock.patch.object(world, "env", env):
        following = world.spawn("events", "-f", "--json", "--type", "seat.removed")
    assert "heard" in world.json("spawn", "puppet", "fixer", "--prompt", "Hello", "--wait", env=env)["answer"]
    assert world.json("wait", "fixer", env=env)["state"] == "idle"
    world.rig("end", "fixer", env=env)
    assert json.loads(following.stdout.readline())["seat"] == "solo-fixer@shop"
    world.rig("web", "stop")
    assert env["RIG_URL"] in following.communicate()[0]
    assert following.returncode == 1
