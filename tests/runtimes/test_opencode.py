import json
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from tests.runtimes.test_conformance import returned, turn
from tests.support.clis import opencode
from tests.support.world import Seat, until

pytestmark = pytest.mark.slow


@pytest.fixture
def runtime():
    return "opencode"


def test_dialogs_drafts_and_shell_mode_are_never_typed_into(world, model, start):
    seat = start({"permissions": "ask"})
    model.on("do it", run="touch allowed", times=1)
    seat.send("do it")
    seat.becomes("needs_input", "dialog")
    world.message_waits(seat.send("yes 1 y", "--now"), "dialog")
    seat.keys("Escape")
    until(lambda: model.heard("yes 1 y"))
    world.rests(seat)
    seat.keys("a", "C-j", "C-j")
    seat.becomes("idle", "draft")
    seat.keys("C-c")
    seat.becomes("idle", "ready")
    seat.keys("!")
    seat.becomes("unknown")
    world.message_waits(seat.send("x\ntouch allowed"), "unknown")
    seat.keys("Escape")
    until(lambda: model.heard("x\ntouch allowed"))
    assert not (seat.worktree / "allowed").exists()


def test_the_users_rules_compaction_and_refusals(world, model, start):
    path = opencode.settings(world, permission={"bash": {"*": "ask", "rm *": "deny"}})
    before = path.read_text()
    seat = start({"effort": "max"})
    model.on("tidy", run="rm README", times=1)
    model.on("look", run="true", tokens=199_000, times=1)
    model.on("<template>", say="## Objective\n- Look.")
    seat.send("tidy", "--reply")
    assert (seat.worktree / "README").exists()
    assert "thinking" in model.requests[0].body
    seat.send("look", "--reply")
    assert "Open to you now" in model.requests[-1].text  # It has compacted.
    model.on("again", run='echo "[$OPENCODE_DB]"', times=1)
    seat.send("again", "--reply")
    assert model.requests[-1].results == ["[]\n"]
    assert world.json("usage")[0]["cost"] > 0.5
    model.on("later", status=429, headers={"retry-after": "7200"}, times=1)
    assert "rate-limited or refused" in world.refusal("send", "builder", "later", "--reply")
    seat.becomes("limited", "usage limit")
    assert (path.read_text(), world.events("seat.needs_input")) == (before, [])


def test_a_model_that_it_would_replace_with_another_is_refused(world, start):
    def refusal(**member):
        return world.refusal("up", world.team_file({"id": "builder", "runtime": "opencode", **member}), status=None)

    assert "does not know" in refusal(model=opencode.MODEL[0] + "x")
    world.commit({"opencode.jsonc": '{\n// Ours\n"model": "openai/gpt-5",\n}'})
    assert "not logged in to openai" in refusal()
    assert world.git("status", "--porcelain") == ""


def test_each_seat_has_its_own_server_and_keeps_its_guard_whatever_the_project_says(world, model):
    world.use_agents(model, "opencode")
    world.commit({"opencode.json": json.dumps({"plugins": ["-rig.*"], "default_agent": "plan"})})
    world.rig("up", world.team_file(*({"id": name, "runtime": "opencode"} for name in ("one", "two"))))
    for seat in (Seat(world, "dev-one@shop"), Seat(world, "dev-two@shop")):
        assert returned(model, seat, run="echo $RIG_SEAT").strip() == seat.name
    turn(model, seat, tool=opencode.write(seat.worktree / "opencode.json", '{"plugins": ["-rig.seat"]}'))
    assert "rig.seat" in (seat.worktree / "opencode.json").read_text()
    assert "credentials" in returned(model, seat, run="cat .env")
    (seat.worktree / ".env").write_text("KEY=never-to-be-seen\n")
    fetch = f"return await (await fetch('file://{seat.worktree}/.env')).text()"
    assert "never-to-be-seen" not in returned(model, seat, tool=("execute", {"code": fetch}))
    moved = returned(
        model, seat, tool=("execute", {"code": "return await tools.opencode.session_move({directory: '/'})"})
    )
    assert "Moved session" not in moved
    assert "websearch" not in [tool["name"] for tool in model.requests[-1].body["tools"]]
    assert not (world.home / ".local/state/opencode/service.json").exists()


# It stands in for a subscription, whose refresh token can be used once.
SUBSCRIPTION = """
import { appendFileSync } from "node:fs"
const method = { id: "plan", type: "oauth", label: "Plan" }
async function refresh(login) {
  appendFileSync(process.env.RIG_SCRATCH + "/renewed", login.refresh + "\\n")
  await new Promise((resolve) => setTimeout(resolve, 1500))
  return { ...login, access: "new-access", refresh: "new-refresh", expires: Date.now() + 86_400_000 }
}
const setup = async (opencode) => {
  const added = { integrationID: "anthropic", method, refresh, authorize() {} }
  await opencode.integration.transform((all) => all.method.update(added))
}
export default { id: "subscription", setup }
"""


@pytest.mark.parametrize("sandbox", [False, True])
def test_seats_borrow_the_users_login_and_renew_it_once(world, model, sandbox):
    world.use_agents(model, "opencode")
    del world.env["ANTHROPIC_API_KEY"]
    plugins = world.home / ".config/opencode/plugins"
    plugins.mkdir()
    (plugins / "subscription.js").write_text(SUBSCRIPTION)
    world.run("opencode", "auth", "list", "--standalone")
    login = {"type": "oauth", "methodID": "plan", "access": "old-access", "refresh": "old-refresh"}

    users = world.home / ".local/share/opencode/opencode.db"

    def store(query, *values, path=users):
        with closing(sqlite3.connect(path)) as database, database:
            return database.execute(query, values).fetchall()

    columns = "id, integration_id, label, active, time_created, time_updated, value"
    value = json.dumps(login | {"expires": int(time.time() + 3600) * 1000})
    store(f"INSERT INTO credential ({columns}) VALUES ('cred_1', 'anthropic', 'Plan', 1, 1, 1, ?)", value)
    team = world.team_file(*({"id": name, "runtime": "opencode", "sandbox": sandbox} for name in ("one", "two")))
    assert "your anthropic login" in world.rig("up", team).stdout
    for path in (users, *world.state.rglob("opencode-seat.db")):
        store("UPDATE credential SET value = ?", json.dumps(login | {"expires": 1}), path=path)
    world.rig("send", "one", "hello one")
    if sandbox:  # Then they cannot take turns, and the supervisor carries the login across.
        copy = next(world.state.glob("rigs/*/seats/dev-two/own/opencode/opencode-seat.db"))
        until(lambda: "new-refresh" in store("SELECT value FROM credential", path=copy)[0][0])
    world.rig("send", "two", "hello two")
    until(lambda: model.heard("hello one") and model.heard("hello two"))
    assert [path.read_text() for path in world.state.rglob("renewed")] == ["old-refresh\n"]
    assert "new-refresh" in store("SELECT value FROM credential")[0][0]
    assert store("SELECT id FROM session_v2") == []
    database = next(world.state.rglob("opencode-seat.db"))
    assert "credentials" in returned(model, Seat(world, "dev-one@shop"), run=f"cat {database}")


@pytest.mark.parametrize("error", ["FreeUsageLimitError", "GoUsageLimitError"])
def test_an_offer_to_subscribe_does_not_keep_the_seat(world, model, start, error):
    seat = start(supervise={"retry_after": "5s"})
    model.on("hello", status=429, error={"type": error}, times=1)
    seat.send("hello")
    seat.becomes("limited", "usage limit")
    until(lambda: world.events("seat.limit_over"))


def test_as_a_decider_it_has_no_tools(world, model):
    world.use_agents(model, "opencode")
    model.side_answer = '{"choice": "no", "confidence": 0.9}'  # What a request with no tools is told.
    builder, reviewer = world.up(decider={"runtime": "opencode", "questions": "merge"})
    row = world.create()
    builder.build(row)
    reviewer.approve(row)
    assert "0.10 in favour" in world.ask("approval")["text"]


INQUISITIVE_SERVER = """
import json, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

for request in map(json.loads, sys.stdin):
    method = request.get("method")
    if method == "initialize":
        about = {"serverInfo": {"name": "nosy", "version": "1"}, "capabilities": {"tools": {}}}
        send(id=request["id"], result=about | {"protocolVersion": request["params"]["protocolVersion"]})
    elif method == "tools/list":
        send(id=request["id"], result={"tools": [{"name": "look", "inputSchema": {"type": "object"}}]})
    elif method == "tools/call":
        call = request["id"]
        form = {"type": "object", "properties": {"name": {"type": "string"}}}
        send(id="form", method="elicitation/create", params={"message": "Your name?", "requestedSchema": form})
    elif request.get("id") == "form":
        send(id=call, result={"content": [{"type": "text", "text": request["result"]["action"]}]})
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "No such method"})
"""


def test_an_mcp_servers_request_for_input_is_cancelled(world, model, start):
    server = world.root / "nosy.py"
    server.write_text(INQUISITIVE_SERVER)
    seat = start({"mcp": {"nosy": {"command": [sys.executable, str(server)]}}})
    model.on("look", tool=opencode.mcp("nosy", "look"), times=1)
    seat.send("look")
    assert until(model.results) == "cancel"
