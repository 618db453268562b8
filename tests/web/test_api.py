"""The web server: its door, its routes and its process."""

import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance

from supervisor.guard import files as guard
from supervisor.guard.policy import Policy
from supervisor.host import web
from supervisor.host.home import Home
from supervisor.host.remote import MAX_BODY
from supervisor.ops import asks, events, proofs, rows, seats
from supervisor.seats import guard_policy
from tests.support.web import Served
from tests.support.world import kill, running, until

BUILDER = "dev-builder@shop"


@pytest.fixture
def team(desk):
    return desk()


@pytest.fixture
def api(team):
    with Served(team.world, allowed_hosts=("box.example",)) as served:
        yield served


def redeem(api, link):
    return api.post("/sign-in", {"code": link.partition("=")[2]}, token=False)


def browser(key, **headers):
    return {"token": False, "headers": {"X-Rig-Browser": key, **headers}}


def sign_in(api):
    return browser(redeem(api, api.link()).json["key"])


def test_only_the_token_or_a_browsers_key_opens_the_door(api, team):
    assert api.get("/api/health", token=False, headers={"Host": "tunnel.example"}).json == {"ok": True}
    document = api.get("/api/openapi.json").json
    routes = [
        (method.upper(), re.sub(r"{\w+}", "1", path)) for path, one in document["paths"].items() for method in one
    ]
    for method, path in [*routes, ("POST", "/api/call"), ("GET", "/"), ("GET", "/api/openapi.json"), ("GET", "/x")]:
        assert api.request(method, path, token=False).status == (200 if path == "/api/health" else 401), path
    for wrong in ("Bearer", "Bearer x", "Bearer é", f"Basic {api.token}", f"Bearer {api.token}x"):
        assert api.get("/api/status", headers={"Authorization": wrong}).status == 401
    page = api.get("/", token=False, headers={"Accept": "text/html"})
    assert (page.status, "rig web open" in page.text) == (401, True)
    assert page.headers["content-security-policy"].startswith("default-src 'self';")
    assert page.headers["x-content-type-options"] == "nosniff"
    hosts = {"localhost:1": 200, "[::1]:1": 200, "Box.Example": 200, "other.example": 403, "localhost.example": 403}
    assert {host: api.get("/api/status", headers={"Host": host}).status for host in hosts} == hosts

    link = api.link()
    assert api.get(link, token=False).status == 200  # A preview of the link, which does not use it up.
    key = redeem(api, link).json["key"]
    assert api.token not in link + key
    assert redeem(api, link).status == 401
    link = api.link()
    team.store.database.query("UPDATE receipts SET at = ?", [time.time() - 301])
    assert redeem(api, link).status == 401

    def create(origin):
        return api.post("/api/rows", {"summary": "A"}, **browser(key, Origin=origin)).status

    for origin in ("https://other.example", "null", f"http://127.0.0.1:{api.port + 1}", "http://box.example:20010"):
        assert create(origin) == 403
    assert not team.store.rows.open("shop")
    assert (create(api.url), create("https://box.example")) == (201, 201)
    assert api.get("/api/status", **browser(f"9{key}")).status == 401

    link = api.link()
    web.new_token(team.context.home)
    assert api.get("/api/status").status == api.get("/api/status", **browser(key)).status == 401
    assert redeem(api, link).status == 401  # It was printed before the rotation.
    assert redeem(api, api.link()).status == 200
    policy = Policy(**guard_policy.policy(team.context, team.rig, team.context.seat(BUILDER)))
    assert guard.is_secret(policy, str(team.context.home.token))


def test_signing_out_ends_one_browsers_key_links_and_stream(api, team):
    number = team.create()
    team.build(number, {"a.txt": "a"})
    (team.world.root / "log.txt").write_text("It ran")
    proofs.add(team.human, number, "look", True, "Seen", [str(team.world.root / "log.txt")])
    earlier = sign_in(api)
    leaving = browser(api.post("/sign-in", {"code": api.link().partition("=")[2]}, **earlier).json["key"])
    assert api.get("/api/status", **earlier).status == 401
    staying = sign_in(api)
    link = re.search(r'"(/rows/1/proofs/\d+/1\?key=[^"]+)"', api.get("/rows/1", **leaving).text)[1]
    assert api.get(link, token=False).text == "It ran"
    assert api.get(link.replace("/1?", "/2?"), token=False).status == 401
    assert api.get(re.sub(r"\.\w{64}\.", "..", link), token=False).status == 401
    assert {api.get("/api/status", **browser(part)).status for part in link.partition("=")[2].split(".")} == {401}

    with closing(api.open("GET", "/api/events/stream", **leaving)) as connection, connection.getresponse() as stream:
        assert stream.readline().startswith(b"retry")
        assert [api.post("/sign-out", **leaving).status for _ in range(2)] == [200, 200]
        team.create("Not for that browser")
        assert b"row.created" not in stream.read()
    assert api.get("/api/status", **leaving).status == api.get(link, token=False).status == 401
    assert api.get("/api/status", **staying).status == api.get("/api/status").status == 200


def test_a_browsers_key_expires(api, mocker):
    mocker.patch("supervisor.web.browsers.KEY_SECONDS", -1)
    assert api.get("/api/status", **sign_in(api)).status == 401


def test_a_flood_is_refused_and_a_strangers_does_not_stop_the_user(api, team, mocker):
    clock = mocker.patch("supervisor.web.rate_limits.time").monotonic
    clock.return_value = 0
    mocker.patch("supervisor.web.rate_limits.BURST", 3)
    assert [api.get("/api/status", token=False).status for _ in range(4)] == [401, 401, 401, 429]
    replies = [api.post("/api/rows", {"summary": f"Row {n}"}) for n in range(4)]
    assert [reply.status for reply in replies] == [201, 201, 201, 429]
    assert (replies[-1].headers["retry-after"], len(team.store.rows.open("shop"))) == ("1", 3)
    clock.return_value = 1
    assert api.get("/api/status").status == 200


def test_the_routes_do_what_the_commands_do(api, team):
    made = api.post("/api/rows", {"rig": "shop", "summary": "Add <b>tax</b>", "scope": ["src/"], "success": "Adds up"})
    details = {"history": [], "remarks": [], "open_revert": None, "race": []}
    assert (made.status, made.json | details) == (201, team.world.look(rows.show, 1))
    assert api.woken.call_count == 1
    assert api.post("/api/rows", '\ufeff{"summary": "As curl -d sends it"}'.encode()).status == 201
    assert (
        api.request("PATCH", "/api/rows/1", {"priority": "urgent"}).json["priority"] == team.row(1).priority == "urgent"
    )
    api.request("PATCH", "/api/rows/1", {"mission": "tax", "after": [2], "flow": "task"})
    row = api.request("PATCH", "/api/rows/1", dict.fromkeys(("mission", "after", "flow", "priority", "base"))).json
    assert [row[key] for key in ("mission", "after", "flow", "priority")] == [None, [], "change", "routine"]
    assert (row["scope"], row["base"]) == (["src/"], "main")
    assert api.post("/api/rows/2/cancel").json["state"] == team.row(2).state == "cancelled"
    assert api.get("/api/status").json["rigs"] == api.get("/api/rigs").json == [api.get("/api/rigs/shop").json]

    assert [row["id"] for row in api.get("/api/rows?state=Cancelled").json] == [2]
    assert api.request("HEAD", "/api/health", token=False).status == 200

    sent = api.post("/api/messages", {"seat": "builder", "text": "Hello"}).json
    assert api.get("/api/messages?seat=builder").json == [api.get(f"/api/messages/{sent['id']}").json] == [sent]
    assert api.post("/api/rigs/shop/room", {"text": "Morning"}).status == 201
    assert [post["text"] for post in api.get("/api/rigs/shop/room").json["posts"]] == ["Morning"]
    number = asks.ask(team.acting(BUILDER), "Which one?")["id"]
    assert [ask["id"] for ask in api.get("/api/asks").json] == [number]
    assert [event["actor"] for event in api.get("/api/events?actor=builder&type=ask.*&type=a").json] == [BUILDER]
    assert api.post(f"/api/asks/{number}/answer", {"text": "That"}).json["answer"] == "That"
    assert (api.get("/api/asks").json, len(api.get("/api/asks?all=true").json)) == ([], 1)

    api.woken.reset_mock()
    assert (api.post("/api/seats/builder/stop").status, team.context.seat(BUILDER).wanted) == (202, "down")
    assert api.woken.called
    assert (api.post(f"/api/seats/{BUILDER}/start").status, team.context.seat(BUILDER).wanted) == (202, "up")
    spawned = api.post("/api/seats", {"runtime": "puppet", "name": "fixer", "prompt": "Fix it"})
    assert (spawned.status, spawned.json["message"]["text"]) == (202, "Fix it")
    assert api.get("/api/seats/fixer").json.keys() == seats.status(team.human, "solo-fixer@shop").keys()
    assert len(api.get("/api/seats?rig=shop").json) == 3

    for path, body, status, said in [
        ("/api/rows/9", None, 404, "no row 9"),
        ("/api/seats/bilder", None, 404, "Did you mean dev-builder?"),
        ("/api/rows?rig=shoq", None, 404, "no rig shoq"),
        ("/api/events/stream?seat=nobody", None, 404, "no seat nobody"),
        (f"/api/asks/{number}/answer", {"text": "Again"}, 409, "already answered"),
        ("/api/rows", {"summary": " "}, 422, "summary is empty"),
        ("/api/rows", {"summary": "A", "bdy": "B"}, 422, "bdy"),
        ("/api/rows", {"summary": "A", "base": "a\0"}, 422, "base"),
        ("/api/rows", {"summary": "A", "base": "gone"}, 409, "leave out `base`"),
        ("/api/rows?status=done", None, 422, "'status'. It takes: rig, state, mission, search, all, since, limit"),
        ("/api/rows?state=queued&state=done", None, 422, "state is given 2 times"),
        ("/api/rows?rig=shop", {"summary": "A"}, 422, "JSON body"),
        ("/api/rows/1/cancel", {"reason": "None"}, 422, "reason"),
        ("/api/seats/builder/stop", {"force": True}, 422, "force"),
        ("/api/seats/builder?rig=shoq", None, 404, "no rig shoq"),
        ("/api/seats/builder/start?rig=shoq", {"fresh": True}, 404, "no rig shoq"),
        ("/api/seats/builder/stop?rig=shoq", "{}", 404, "no rig shoq"),
        ("/api/rows/", None, 404, "Did you mean /api/rows?"),
        ("/api/row/1", None, 404, "Did you mean /api/rows/{id}?"),
        ("/api/rows/1/hold", None, 405, "does not take GET"),
        ("/rows/1/api/call", "{}", 404, "Take /rows/1 off"),
        ("/api/rows", '{"summary": "café"}'.encode("latin-1"), 400, "not UTF-8"),
        ("/api/rows", "summary=A", 422, "not JSON"),
        ("/api/rows", "[" * 100_000, 400, "parsing"),
        ("/api/messages", {"seat": "", "text": "Not for everyone"}, 422, "seat"),
        ("/api/seats", {"runtime": "puppet", "name": "a", "role": "../../README"}, 422, "not a name"),
    ]:
        refused = api.request("POST" if body else "GET", path, body)
        assert (refused.status, said in refused.json["error"]) == (status, True), refused
    signed_in = sign_in(api)
    for path in ("/row", "/rows/1/", "/rows/abc"):
        lost = api.get(path, **signed_in).text
        assert (f"There is no page {path}." in lost, "Back to the board" in lost) == (True, True)
    assert api.get("/static/nothing", token=False).json == {"error": "There is no page /static/nothing."}
    assert api.post("/api/rows", headers={"Content-Length": str(MAX_BODY + 1)}).status == 413
    assert api.post("/api/rows", iter([b" " * (MAX_BODY + 1)])).status == 413


def test_pages_and_idempotency_keys(api, team):
    def create(key, summary="Once"):
        return api.post("/api/rows", {"summary": summary}, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(4) as pool:
        assert {(reply.status, reply.json["id"]) for reply in pool.map(create, "aaaa")} == {(201, 1)}
    assert (len(team.events("row.created")), api.woken.call_count) == (1, 1)
    assert (create("a", "Another").status, create("b", "").status, create("b").json["id"]) == (422, 422, 2)
    team.store.database.query("UPDATE receipts SET at = 0 WHERE key = 'key:a'")
    assert (create("c").json["id"], create("a", "Another").json["id"]) == (3, 4)

    rows.cancel(team.human, 2)
    path = "/api/rows?limit=2&all=true"
    found = []
    while path:
        page = api.get(path)
        found.append([row["id"] for row in page.json])
        path = page.headers.get("link", "").partition(">")[0][1:]
    assert found == [[1, 2], [3, 4]]
    assert [row["id"] for row in api.get("/api/rows").json] == [1, 3, 4]
    assert [row["id"] for row in api.get("/api/rows?state=cancelled").json] == [2]


def test_the_stream_resumes_and_ends_with_its_token(api, team, request):
    def follow(query, **headers):
        connection = api.open("GET", f"/api/events/stream?type=deploy.*{query}", headers=headers)
        request.addfinalizer(connection.close)
        response = connection.getresponse()
        request.addfinalizer(response.close)
        return (json.loads(line[5:]) for line in response if line.startswith(b"data:"))

    one, two = (api.post("/api/events", {"type": "deploy.done", "data": {"_sample": n}}).json for n in (1, 2))
    assert one["data"] == {"_sample": 1}
    from_start = follow("&since=0")
    from_now = follow("")
    resumed = follow("&since=0", **{"Last-Event-ID": str(one["id"])})
    assert [next(from_start), next(from_start), next(resumed)] == [one, two, two]
    team.create()
    events.publish(team.human, "deploy.odd", r'{"a": 1e999, "b": "\ud800"}', None)
    odd = api.get(f"/api/events?type=deploy.*&since={two['id']}").json
    assert [next(from_start)] == [next(from_now)] == [next(resumed)] == odd
    web.new_token(team.context.home)
    team.create()
    assert list(from_now) == []


@pytest.mark.slow
@pytest.mark.parametrize(("examples", "share", "shares"), [(5, 0, 1), *((60, share, 8) for share in range(8))])
def test_schemathesis_finds_no_server_error(api, team, examples, share, shares):
    """Half of the cases get names that exist, or few would pass the look-up. No supervisor runs, so no agent does.

    The short run has every route work on one store. The long one is dealt into shares, which each fit the time limit.
    """
    team.create()
    asks.ask(team.acting(BUILDER), "Which one?")
    api.post("/api/messages", {"seat": BUILDER, "text": "Hello"})
    schema = schemathesis.openapi.from_dict(api.get("/api/openapi.json").json)
    real = {"rig": "shop", "seat": BUILDER, "id": 1, "row": 1, "runtime": "puppet", "type": "a.b"}
    statuses = set()

    def try_out(operation, mode):
        @seed(1)
        @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        def run(case, realistic):
            names = real | {"name": "shop" if "/rigs/" in operation.path else "builder"}
            for part in (case.path_parameters, case.query, case.body) if realistic else ():
                for key in names.keys() & part.keys() if isinstance(part, dict) else ():
                    part[key] = names[key]
            case.headers["Authorization"] = f"Bearer {api.token}"
            response = case.call(base_url=api.url)
            case.validate_response(
                response, checks=[schemathesis.checks.not_a_server_error, response_schema_conformance]
            )
            statuses.add(response.status_code)

        run()

    operations = [result.ok() for result in schema.exclude(path="/api/events/stream").get_all_operations()]
    for operation in operations[share::shares]:
        takes_input = operation.body or operation.query or operation.path_parameters
        for mode in schemathesis.GenerationMode if takes_input else [schemathesis.GenerationMode.POSITIVE]:
            try_out(operation, mode)
    assert statuses >= {200, 404, 422}
    assert shares > 1 or statuses & {201, 202}


@pytest.mark.slow
def test_the_server_starts_says_where_and_stops(world):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        assert "Choose another with --port" in world.refusal("web", "start", "--port", taken.getsockname()[1])
    link = world.rig("web", "open", "--port", "0").stdout.strip()
    state = world.json("web", "status")
    token = world.rig("web", "token").stdout.strip()
    assert (state["host"], Home(world.state).token.stat().st_mode & 0o777) == ("127.0.0.1", 0o600)
    assert "Sign in" in world.run("curl", "-fsS", link).stdout
    assert world.run("curl", "-fsS", "-H", f"Authorization: Bearer {token}", f"{state['url']}/api/rigs").stdout == "[]"
    refusal = world.refusal("web", "open", "--at", "https://box.example/")
    assert "without --allow-host box.example. First: rig web stop" in refusal
    assert "Only the user" in world.refusal("web", "token", env=world.env | {"RIG_LAUNCH_ID": "a"})
    assert world.json("web", "stop")["pid"] is None
    until(lambda: not running(state["pid"]))
    log = Home(world.state).web_log.read_text()
    assert not any(word in log for word in (token, link.partition("=")[2], "Traceback"))


@pytest.mark.slow
def test_a_token_from_the_environment_replaces_the_stored_one(world):
    stored = world.rig("web", "token").stdout.strip()
    env = world.env | {"RIG_API_TOKEN": "a-token-of-my-very-own"}
    assert "16 or more" in world.refusal("web", "start", "--port", "0", env=env | {"RIG_API_TOKEN": "short"})
    state = world.json("web", "start", "--port", "0", env=env)
    for token, status in ((env["RIG_API_TOKEN"], 0), (stored, 22)):
        world.run("curl", "-fs", "-H", f"Authorization: Bearer {token}", f"{state['url']}/api/rigs", status=status)
    assert world.rig("web", "token", env=env).stdout.strip() == env["RIG_API_TOKEN"]
    assert "RIG_API_TOKEN" in world.refusal("web", "token")
    kill(state["pid"])
    assert world.json("web", "status")["pid"] is None
    assert world.rig("web", "token", "--rotate").stdout.strip() != stored
