"""`rig mcp`, through the SDK's own client. The SDK takes two seconds to import, so few tests start a server process."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from subprocess import PIPE
from unittest import mock

import psutil
import pytest
from anyio.from_thread import start_blocking_portal

from supervisor.cli import mcp as command
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState
from supervisor.ops import asks, gates, rigs, rows, steering
from tests.support.world import BUILDER, PATIENCE, RIG, ROOT, Puppet, until


class Caller:
    def __init__(self, portal, client, env):
        self.portal = portal
        self.client = client
        self.env = env

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def begin(self, tool, /, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def texts(self, tool, arguments, failing=False):
        with self.env():
            result = self.begin(tool, **arguments).result(180)
        assert result.is_error == failing, result.content
        return [part.text for part in result.content]

    def __call__(self, tool, /, **arguments):
        return json.loads(self.texts(tool, arguments)[0])

    def refusal(self, tool, /, **arguments):
        return self.texts(tool, arguments, failing=True)[0]


@pytest.fixture
def connect(world, monkeypatch):
    """With words, to that process. Without, to the same server in this one, which has `env` during each call."""
    from mcp import Client, StdioServerParameters, stdio_client

    def connect(env, *words, rig=None):
        acting = partial(mock.patch.dict, os.environ, env, clear=True)
        if words:
            server = stdio_client(
                StdioServerParameters(command=words[0], args=list(words[1:]), env=env, cwd=world.repo)
            )
        else:
            with acting():
                server = command.server(rig)
        return Caller(portal, stack.enter_context(portal.wrap_async_context_manager(Client(server))), acting)

    monkeypatch.chdir(world.repo)
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield connect


def pipes(pid):
    links = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):
            links.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return {link for link in links if link.startswith(("pipe:", "socket:"))}


def test_the_sdks_client_finishes_a_row(world, connect):
    built_by, reviewed_by = world.up(check="true")
    user = connect(world.env)
    row = user("queue_create", summary="Write the change", scope=["change.txt"])["id"]

    # As under Codex: the parent has the seat's variables, and the server has none of them.
    builder = connect(built_by.env, "sh", "-c", f'env -i HOME="$HOME" PATH="$PATH" {RIG} mcp; exit')
    built_by.holds(row, "build")
    assert (builder("next")["seat"], builder("next")["row"]["id"]) == (built_by.name, row)
    assert "no tool answer" in builder.refusal("answer", id=1, text="yes")
    assert "not yours to change" in builder.refusal("queue_cancel", row=row)
    ask = builder("ask", text="Which word?", options=["change", "other"])
    assert [one["id"] for one in user("asks")] == [ask["id"]]
    assert user("answer", id=ask["id"], text="change")["answer"] == "change"
    world.rests(built_by)
    world.commit({"change.txt": "change"}, built_by.worktree)
    assert builder("done", summary="Wrote it", gaps="null")["notes"] == {"gaps": "null"}

    # As in a sandbox: only the spool leads to the store.
    spool = world.state / "rigs/shop/seats/dev-reviewer/spool"
    reviewer = connect(reviewed_by.env | {"RIG_SPOOL": str(spool), "RIG_HOME": str(world.root / "hidden")})
    reviewed_by.holds(row, "review")
    assert "Did you mean defect?" in reviewer.refusal("reject", reason="defects", summary="No")
    evidence = world.root / "timing.txt"
    evidence.write_text("12 ms")
    proof = reviewer("proof_add", row=row, kind="speed", verdict="pass", summary="Fast", files=[str(evidence)])
    assert (proof["by"], len(proof["files"])) == (reviewed_by.name, 1)
    built_by.act(answers={"how sure": "Quite sure."})
    assert reviewer("send", seat="builder", text="how sure?", reply=True, timeout="2m")["answer"] == "Quite sure."
    reviewer("approve", summary="Read it")
    assert user("wait", row=row, timeout="2m")["state"] == "done"
    assert (world.on_trunk("change.txt"), (world.root / "hidden").exists()) == ("change", False)
    assert user("queue_show", row=row) == world.json("queue", "show", row)
    assert [past["seat"] for past in world.row(row)["history"]] == [built_by.name, reviewed_by.name]

    lingering = connect(reviewed_by.env)
    assert lingering("next")["seat"] == reviewed_by.name
    user("end", seat="reviewer", timeout="2m")
    assert "is stale" in lingering.refusal("queue_create", summary="As the human")


def test_results_refusals_and_waits(world, desk, connect, mocker):
    mocker.patch("supervisor.host.daemon.start")
    team = desk()
    user = connect(world.env)
    first = user("queue_create", summary="First", body="[1]", priority="URGENT", key="k", mission=None)
    assert (first["body"], first["priority"], first["created_by"]) == ("[1]", "urgent", "human")
    assert user("queue_create", summary="Second", after=[1])["after"] == [1]
    assert user("queue_edit", row=2, after=[], scope=["src/"])["after"] == []
    assert "not yet" in user("queue_hold", row=2, reason="not yet")["reason"]
    assert user("queue_why", row=2) == world.look(steering.why, 2)
    assert not user("queue_release", row=2)["hold"]
    assert user("queue_move", row=2, to="builder")["assignee"] == "dev-builder@shop"
    assert user("queue_list") == world.look(rows.list_rows, None, limit=100)["items"]
    assert "more were left out" in user.texts("queue_list", {"limit": 1})[1]
    assert user("queue_cancel", row=2)["state"] == "cancelled"
    assert (user("ps"), user("asks")) == (world.look(rigs.ps), world.look(asks.list_asks, None, False)["items"])
    assert [seat["role"] for seat in user("seats")] == ["implementer", "reviewer"]
    assert user("summary", since="today")[0]["rig"] == "shop"
    assert user("events", types=["row.created"], limit=1) == world.events("row.created")[1:]
    assert user("events", types=["row.created"], limit=1, since=0) == world.events("row.created")[:1]
    assert user("room_say", text="Morning", wait=True)["id"] == user("room_log")[0]["id"]
    assert len(user("send", all=True, text="Hello")) == len(user("inbox")) == 2
    assert user("inbox", id=1)["text"] == "Hello"

    for words, tool, arguments in [
        ("There is no row 9", "queue_show", {"row": 9}),
        ("sumary: Extra inputs", "queue_create", {"sumary": "Third"}),
        (", summary, body", "queue_create", {"sumary": "Third"}),
        ("leave out `base`", "queue_create", {"summary": "Third", "base": "gone"}),
        ("See: rig queue list --all", "queue_show", {"row": 9}),
        ("only reviewer", "queue_move", {"row": 1, "to": "reviewer"}),
        ("only reviewer", "queue_create", {"summary": "Third", "destination": "reviewer"}),
        ("row: Input should be a valid integer", "queue_cancel", {"row": True}),
        ("row: Input should be less than", "gate", {"row": 1 << 70}),
        ("over the limit", "queue_create", {"summary": "x", "body": "x" * (2 << 20)}),
        ("Say what to change", "queue_edit", {"row": 1}),
        ("exactly one of", "send", {"text": "To nobody"}),
        ("at most 10m", "send", {"text": "Never sent", "seat": "builder", "wait": True, "timeout": "1h"}),
        ("do not send it again", "send", {"text": "Late", "seat": "builder", "reply": True, "timeout": "0s"}),
        ("has not answered yet", "room_say", {"text": "@builder there?", "wait": True, "timeout": "0s"}),
        ("will never be done", "wait", {"row": 2}),
        ("no row state idle", "wait", {"row": 1, "state": "idle"}),
        ("still queued", "wait", {"row": 1, "timeout": "0s"}),
        ("There has been no ask.*", "wait", {"events": ["ask.*"], "timeout": "0s"}),
        ("no tool done", "done", {"summary": "Mine"}),
    ]:
        assert words in user.refusal(tool, **arguments)
    assert "Never sent" not in str(user("inbox"))
    assert "There is no rig other" in connect(world.env, rig="other").refusal("queue_list")

    # More waits than the threads that anyio has by default.
    listeners = partial(os.listdir, team.context.home.bells)
    waits = [user.begin("wait", row=1, events=["proof.*"], since=0, timeout="10m") for _ in range(42)]
    until(lambda: len(listeners()) == 42)
    assert user("queue_show", row=1)["summary"] == "First"
    for wait in waits[1:]:
        wait.cancel()
    until(lambda: len(listeners()) == 1)
    team.build(1, {"a.txt": "a"})
    team.approve(1)
    assert json.loads(waits[0].result(180).content[0].text)["row"] == 1
    assert [proof["kind"] for proof in user("proof_list", row=1)] == ["review"]
    assert user("gate", row=1) == world.look(gates.show, 1)


def test_a_change_from_another_repository_is_refused_unless_it_names_its_rig(world, desk, connect, monkeypatch):
    team = desk()
    user = connect(world.env)
    said = "nothing was done"
    team.store.rigs.update(team.rig, state=RigState.DOWN)  # So that no command starts a supervisor.
    for seat in team.store.seats.all():
        team.store.seats.update(seat, wanted=DesiredState.DOWN)
    assert user.texts("queue_create", {"summary": "At home"})[1:] == []
    other = world.root / "other"
    world.run("git", "init", "--quiet", other)
    monkeypatch.chdir(other)
    newest = team.store.events.newest_id()
    for tool, arguments in [("queue_create", {"summary": "A"}), ("room_say", {"text": "A"})]:
        assert said in user.refusal(tool, **arguments)
    for words in ("send builder Hello", "queue create --summary B", "queue hold --state queued", "seat remove builder"):
        assert said in world.refusal(*words.split(), cwd=other)
    assert team.store.events.newest_id() == newest
    assert len(user("queue_list")) == 1
    user("queue_create", summary="A", rig="shop")
    world.rig("send", "builder@shop", "Hello", cwd=other)


def test_the_tools_are_described_and_documented(world, connect):
    from supervisor.cli.root import MODULES

    manual = (ROOT / "docs/reference/mcp.md").read_text()
    user = connect(world.env).tools()
    seat = connect(world.env | {"RIG_LAUNCH_ID": "any"}).tools()
    assert ("spawn" in user, "spawn" in seat, "done" in user, "done" in seat) == (True, False, False, True)
    for name, tool in (user | seat).items():
        assert f"`{name}`" in manual
        assert name.split("_")[0] in (*MODULES, "seats")
        assert tool.description
        assert all("type" in argument for argument in tool.input_schema["properties"].values()), name
    assert "defect" in seat["reject"].input_schema["properties"]["reason"]["enum"]
    assert seat["reject"].input_schema["required"] == ["reason", "summary"]
    assert (user["wait"].annotations.read_only_hint, user["send"].annotations.read_only_hint) == (True, False)
    assert (user["end"].annotations.destructive_hint, user["send"].annotations.destructive_hint) == (True, False)


def test_without_the_extra_it_says_how_to_install_it(world):
    program = "import sys; sys.modules['anyio'] = sys.modules['mcp'] = None; import supervisor.__main__"
    done = world.run(sys.executable, "-c", program, "mcp", status=1)
    assert (done.stdout, "pip install '.[mcp]'" in done.stderr) == ("", True)


@pytest.mark.slow
def test_the_pipes_are_the_protocols_alone_and_closing_them_ends_a_wait(world):
    world.up(BUILDER)
    world.rig("supervisor", "stop")
    with subprocess.Popen([RIG, "mcp"], cwd=world.repo, env=world.env, stdin=PIPE, stdout=PIPE, text=True) as server:

        def write(method, params, **number):
            print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number}), file=server.stdin)
            server.stdin.flush()

        client = {"name": "test", "version": "1"}
        write("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=1)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "rig"
        write("notifications/initialized", {})
        write("tools/call", {"name": "queue_create", "arguments": {"summary": "Wake it"}}, id=2)
        assert not json.loads(server.stdout.readline())["result"]["isError"]
        if psutil.LINUX:  # Only /proc says which pipe a descriptor is.
            assert pipes(server.pid)
            assert not pipes(server.pid) & pipes(world.supervisor())
        write("tools/call", {"name": "wait", "arguments": {"row": 1, "timeout": "10m"}}, id=3)
        until(lambda: len(os.listdir(world.state / "bells")) == 2)
        rest, _ = server.communicate(timeout=PATIENCE)
    assert (server.returncode, {json.loads(line)["id"] for line in rest.splitlines()} - {3}) == (0, set())


@pytest.mark.slow
def test_spawning_rejecting_and_blocking(world, connect):
    _, reviewed_by = world.up()
    user = connect(world.env)
    reviewer = connect(reviewed_by.env)
    fixer = Puppet(world, "solo-fixer@shop")
    fixer.act(answers={"look": "Looked.", "there": "Here."})
    made = user("spawn", runtime="puppet", name="fixer", prompt="look", wait=True, timeout="2m")
    assert (made["name"], made["answer"]) == (fixer.name, "Looked.")
    assert made["state"] != "working"
    assert "ask:" in user("capture", seat="fixer")["text"]
    assert [post["text"] for post in user("room_say", text="@fixer there?", wait=True)["replies"]] == ["Here."]
    fixer.commit("fix.txt", "fix")
    world.rests(fixer)  # It is reminded to submit that, in a turn.
    row = user("end", seat="fixer", summary="Fixed it")["row"]["id"]
    reviewed_by.holds(row, "review")
    assert reviewer("reject", reason="defect", summary="It is wrong")["stage"] == "build"
    built_by = Puppet(world, "dev-builder@shop")
    built_by.holds(row, "build")
    builder = connect(built_by.env)
    assert "already own" in builder.refusal("queue_claim")
    assert builder("block", ask="Which way?")["state"] == "blocked"
    Puppet(world, "solo-broken@shop").act(die="no licence")
    assert "no licence" in user.refusal("spawn", runtime="puppet", name="broken", timeout="2m")
