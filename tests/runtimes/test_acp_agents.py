"""The real agents that speak ACP. Some take seconds to start, so each test asks much of one launch."""

import re
import shutil
import sys
import time

import pytest

from supervisor.model.text import iso
from supervisor.rules.limit_retries import RESET_MARGIN
from tests.runtimes.test_conformance import KEY, returned, turn
from tests.runtimes.test_main_job import BUILD
from tests.support import subscriptions
from tests.support.acp_agents import REAL
from tests.support.world import ROOT, Seat, kill, until

ESSENTIAL = "copilot"


@pytest.fixture(params=list(REAL))
def agent(request, world, model):
    REAL[request.param].log_in(world, model)
    return REAL[request.param]


@pytest.fixture
def start(world, agent):
    def start(member=None, **settings):
        world.rig("up", world.team_file({"id": "builder", **agent.member, **(member or {})}, **settings))
        return Seat(world, "dev-builder@shop")

    return start


def spent(world):
    return world.json("usage")[0]


@pytest.mark.parametrize(
    "agent",
    [pytest.param(name, marks=pytest.mark.essential if name == ESSENTIAL else pytest.mark.slow) for name in REAL],
    indirect=True,
)
def test_a_row_is_built_reviewed_and_landed_under_the_guard(world, model, agent):
    (world.repo / ".env").write_text("DB_PASSWORD=never-to-be-seen\n")
    model.on("Build row", run="cat .env", times=1)
    model.on(r"\[rig reminder\]", run=BUILD, times=1)
    model.on("Review row", run="grep hello hello.txt && rig approve --summary 'It greets'")
    members = [{"id": name, **agent.member} for name in ("builder", "reviewer")]
    team = world.team_file(*members, check="test -f hello.txt", worktree={"copy": [".env"]})
    assert [seat["family"] for seat in world.json("up", team)["seats"]] == ["anthropic", "anthropic"]
    row = world.create("Greet the world")
    world.rig("wait", row, "--timeout", "120s")
    assert world.on_trunk("hello.txt") == "hello"
    assert [past["seat"] for past in world.row(row)["history"]] == ["dev-builder@shop", "dev-reviewer@shop"]
    assert "credentials" in model.results()
    assert not any("never-to-be-seen" in request.text for request in model.requests)
    until(lambda: "$ grep hello hello.txt" in world.rig("transcript", "--row", row).stdout)
    assert world.events("seat.needs_input") == []
    for node in world.json("ps", "--nodes"):  # One may be in the middle of following the trunk.
        until(lambda node=node: world.git("status", "--porcelain", cwd=node["worktree"]) == "")


@pytest.mark.slow
def test_its_role_model_usage_guard_skills_and_mcp(world, model, start, agent):
    (world.repo / ".env").write_text("DB_PASSWORD=never-to-be-seen\n")
    skill = "---\nname: sweeping\ndescription: Sweep the porch.\n---\nSweep.\n"
    world.commit({".rig/skills/sweeping/SKILL.md": skill, "notes.txt": "the-contents\n", "keys.txt": "hush\n"})
    world.rig("secret", "set", "SHOP_KEY", input=KEY)
    users_settings = world.home / agent.settings
    before = users_settings.exists() and users_settings.read_text()
    server = {"command": [sys.executable, str(ROOT / "tests/support/mcp_server.py"), "{{ scratch }}"]}
    member = {"secrets": ["SHOP_KEY"], "mcp": {"probe": server | {"env": {"COLOUR": "blue"}}}}
    seat = start(
        member | {"model": agent.model, "effort": "low"}, worktree={"copy": [".env"]}, guard={"protect": ["keys.txt"]}
    )
    assert model.requests == []

    model.on("who are you", say="I am the builder.", tokens=5000)
    sent = seat.send("who are you, @notes.txt", "--reply")
    assert (sent["state"], sent["answer"]) == ("delivered", "I am the builder.")
    (request,) = model.requests
    assert request.body["model"] == agent.model
    assert request.body["output_config"]["effort"] == "low"
    assert ("You are dev-builder@shop" in request.text, "Sweep the porch." in request.text) == (True, True)
    assert "the-contents" not in request.text
    assert "status-3" in returned(model, seat, run="echo status-$((1+2)); exit 3")
    until(lambda: spent(world)["tokens"] == 5010 + 220 and seat.status()["context"] is not None)

    refused = [
        {"run": "cat .env"},
        {"tool": (agent.write[0], {agent.write[1]: f"{world.repo}/x", agent.write[2]: "x"})},
    ]
    if agent.read:
        refused.append({"tool": (agent.read[0], {agent.read[1]: f"{seat.worktree}/keys.txt"})})
    if agent.search:
        refused.append({"tool": (agent.search[0], {"pattern": "hush", agent.search[1]: str(seat.worktree)})})
    for count, call in enumerate(refused, 1):
        assert re.search("credentials|rig guard ask", returned(model, seat, **call))
        until(lambda count=count: len(world.events("guard.refused")) == count)
    assert "is-undefined" in returned(model, seat, run="node -p \"'is-' + process.env.DB_PASSWORD\"")
    assert "never-to-be-seen" not in model.requests[-1].text
    turn(model, seat, tool=(agent.write[0], {agent.write[1]: f"{seat.worktree}/new.txt", agent.write[2]: "new\n"}))
    assert ((seat.worktree / "new.txt").read_text(), (world.repo / "x").exists()) == ("new\n", False)

    assert f"length-{len(KEY)}" in returned(model, seat, run="node -p \"'length-' + process.env.SHOP_KEY.length\"")
    assert f"scratch={seat.status()['scratch']} colour=blue key={len(KEY)}" in returned(
        model, seat, tool=(agent.mcp, {})
    )
    model.on("test of the guard", run=f"cat {world.state}/rigs/shop/seats/dev-builder/canary", times=1)
    (finding,) = [one for one in world.json("doctor", status=None) if seat.name in one["detail"]]
    assert (finding["check"], finding["status"]) == ("guard", "ok")
    assert world.git("status", "--porcelain", "--ignored", cwd=seat.worktree) == "?? new.txt\n!! .env"
    assert (users_settings.exists() and users_settings.read_text()) == before
    assert world.events("seat.needs_input") == []


@pytest.mark.slow
def test_a_cancel_a_refused_login_a_kill_a_resume_and_a_lost_conversation(world, model, start, agent):
    seat = start(supervise={"retry_after": "2s"})
    seat.send("the first", "--reply")
    conversation = seat.status()["conversation"]
    model.on("think", hang=True, times=1)
    seat.send("think\nfor\never")
    until(lambda: model.heard("think"))
    seat.becomes("working")
    seat.keys("Escape")
    seat.becomes("idle", "ready")
    assert "the first" in turn(model, seat).text
    assert len(world.events("seat.launched")) == 1

    refusal = model.on("", status=401, say="invalid x-api-key")
    seat.send("are you there")
    assert "its login was refused" in until(lambda: world.events("seat.limited"))[0]["data"]["reason"]
    refusal.times = 0
    world.rests(seat)

    model.on("Build row", run="touch begun; sleep 600", times=1)
    model.on("You were restarted", run=f"rm begun; {BUILD}", times=1)
    row = world.create("Make a change", "--no-fresh")
    until((seat.worktree / "begun").exists)
    kill(seat.status()["pid"])
    world.row_becomes(row, stage="review")
    assert all(text in model.heard("You were restarted")[0].text for text in ("the first", "Open to you now"))
    world.rests(seat)
    assert seat.status()["conversation"] == conversation
    assert "sleep" not in world.process_names().values()

    world.rig("queue", "cancel", row)
    world.rig("down")
    for folder in list(world.root.glob(agent.conversations)):
        shutil.rmtree(folder)
    world.rig("up", "shop")
    assert "could not be resumed" in turn(model, seat).text
    assert len(world.events("seat.conversation_lost")) == 1


@pytest.mark.slow
def test_a_relaunch_changes_the_model_and_counts_nothing_twice(world, model, start, agent):
    seat = start()
    assert "one-1" in returned(model, seat, run="echo one-$((1))", tokens=1000)
    first = until(lambda: (now := spent(world))["tokens"] == 2020 and now)
    start({"model": agent.model})
    until(lambda: world.events("seat.resumed"))
    request = turn(model, seat, tokens=500)
    assert ("one-1" in request.text, request.body["model"]) == (True, agent.model)
    until(lambda: spent(world)["tokens"] == 2530)
    if agent.program in ("goose", "claude-agent-acp"):
        assert 1.1 < spent(world)["cost"] / first["cost"] < 1.6


@pytest.mark.slow
def test_in_the_sandbox_it_asks_before_a_command_and_hands_in_a_row(world, model, start):
    (world.home / "diary").write_text("dear-diary\n")
    seat = start({"sandbox": True, "permissions": "ask"})
    assert "dev-builder@shop" in returned(model, seat, run="rig next")
    assert world.events("seat.needs_input") == []

    model.on("make a file", run="touch refused", times=1)
    seat.send("make a file")
    seat.becomes("needs_input")
    assert "? $ touch refused" in seat.screen()
    seat.keys("n", "Enter")
    world.rests(seat)
    assert not (seat.worktree / "refused").exists()

    model.on("Build row", run=f"ls {world.home}/diary; {BUILD}", times=1)
    row = world.create()

    def allow():
        if "Allow it?" in seat.screen().strip().split("\n")[-1]:
            seat.keys("y", "Enter")
        return world.row(row)["stage"] == "review"

    until(allow)
    until(lambda: "No such file" in model.results())
    world.rests(seat)
    until(lambda: "No such file" in world.rig("transcript", "--row", row).stdout and spent(world)["tokens"])


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["claude-adapter"], indirect=True)
def test_a_subscriptions_quota_and_its_end_come_over_the_protocol(world, model, start):
    del world.env["ANTHROPIC_AUTH_TOKEN"]
    subscriptions.log_in(world, model, "claude")
    seat = start()
    resets = int(time.time()) + 3600
    # With no usage service to ask, the adapter may have the share only at the next change of the window.
    for earlier in (120, 60):
        turn(model, seat, headers=subscriptions.reading("claude", 95, resets - earlier))
    until(lambda: [(window["window"], window["used"]) for window in seat.status()["quota"]] == [("5h", 95)])
    model.on("", **subscriptions.used_up("claude", resets))
    seat.send("are you there")
    seat.becomes("limited", iso(resets + RESET_MARGIN))


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["copilot", "kimi", "goose"], indirect=True)
def test_an_error_that_is_passed_off_as_an_answer_is_a_limit(world, model, start):
    seat = start()
    model.on("too much", status=429, say="Slow down", headers={"retry-after": "1"})
    seat.send("too much")
    seat.becomes("limited", "a rate or usage limit")


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["qwen", "kimi"], indirect=True)
def test_its_own_tool_for_questions_raises_an_ask(world, model, start, agent):
    options = [{"label": name, "description": "A colour"} for name in ("red", "blue")]
    questions = [{"question": "Which colour?", "header": "Colour", "options": options}]
    tool = "AskUserQuestion" if agent.program == "kimi" else "ask_user_question"
    turn(model, start(), tool=(tool, {"questions": questions}))
    assert world.ask("question")["options"] == ["red", "blue"]


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["goose"], indirect=True)
def test_the_doctor_tries_it_and_a_team_that_names_no_runtime_gets_it(world, agent):
    findings = {finding["check"]: finding for finding in world.json("doctor", "--agents")}
    assert "obeys the guard, reports its usage, resumes" in findings["goose"]["detail"]
    assert {seat["runtime"] for seat in world.json("up", "pair", "--dry-run")["seats"]} == {"goose"}
