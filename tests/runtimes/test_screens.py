"""What Claude Code and Codex open, refuse and switch off, and what their providers answer."""

import json
import time

import pytest

from tests.runtimes.conftest import APIS
from tests.runtimes.test_conformance import returned, turn
from tests.runtimes.test_main_job import BUILD
from tests.support import clis, subscriptions
from tests.support.world import Seat, until

slow = pytest.mark.slow
QUESTIONS = {
    "claude": (
        "AskUserQuestion",
        {
            "question": "Which database?",
            "header": "Database",
            "multiSelect": False,
            "options": [{"label": "SQLite", "description": "A file"}, {"label": "Postgres", "description": "A server"}],
        },
    ),
    "codex": ("functions.request_user_input_async", {"title": "Which database?", "options": ["SQLite", "Postgres"]}),
}
NO_RETRIES = {"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}


def claude_settings(world, **settings):
    (world.home / ".claude").mkdir(exist_ok=True)
    (world.home / ".claude/settings.json").write_text(json.dumps(settings))


def answered(world):
    return [event["data"]["dialog"] for event in world.events("seat.dialog_answered")]


@pytest.mark.slow
def test_any_file_of_the_project_is_written_a_question_is_an_ask_and_the_guard_stays_on(world, model, start, runtime):
    claude_settings(world, disableAllHooks=True)
    if runtime == "codex":
        with (world.home / ".codex/config.toml").open("a") as config:
            config.write("features.hooks = false\n")
    seat = start()
    assert "credentials" in returned(model, seat, run="cat .env")
    world.git("clean", "-fd", cwd=seat.worktree)  # As a switch to a row does.
    temporary = world.root / "tmp/notes"
    for path in (seat.worktree / f".{runtime}/notes.md", seat.worktree / ".npmrc", temporary):
        turn(model, seat, tool=clis.of(runtime).write(path, "written\n"))
        assert path.read_text() == "written\n"
    turn(model, seat, run="mkdir -p .husky .agents && echo '#' >.husky/a && echo '#' >.agents/b && rm .npmrc")
    assert world.git("status", "-s", cwd=seat.worktree).split() == [
        "??",
        ".agents/",
        "??",
        f".{runtime}/",
        "??",
        ".husky/",
    ]

    tool, question = QUESTIONS[runtime]
    assert "as ask 1" in returned(model, seat, tool=(tool, {"questions": [question]}))
    ask = world.ask("question")
    assert (ask["text"].split("\n")[0], ask["options"]) == ("Which database?", ["SQLite", "Postgres"])
    world.rig("answer", ask["id"], "Postgres")
    until(lambda: model.heard("Answer: Postgres"))
    assert world.events("seat.needs_input") + world.events("seat.denied") == []


@slow
@pytest.mark.parametrize("runtime", ["claude"])
def test_a_model_cannot_enter_plan_mode_or_leave_its_worktree(model, start):
    seat = start()
    for tool in ("EnterPlanMode", "ExitPlanMode", "EnterWorktree", "CronCreate"):
        assert "No such tool" in returned(model, seat, tool=(tool, {}))


@slow
@pytest.mark.parametrize("mode", ["interactive", "headless"])
def test_the_clis_own_denials_are_events_and_then_one_ask(world, model, start, runtime, mode):
    claude_settings(world, permissions={"ask": ["Bash(touch asked*)"], "deny": ["Bash(touch denied*)"]})
    commands = {
        "claude": ["touch asked", "touch denied", "touch asked-again", "touch denied-again"],
        "codex": [f"python3 -c \"open('{world.home}/{name}', 'w')\"" for name in "abcd"],
    }
    seat = start({"mode": mode})
    turn(model, seat, tool=clis.of(runtime).write(seat.worktree / ".npmrc", "allowed\n"))
    for count, command in enumerate(commands[runtime], 1):
        turn(model, seat, run=command)
        until(lambda count=count: len(world.events("seat.denied")) == count)
        assert len(world.json("asks")) == (count >= 3)
    assert world.git("status", "-s", cwd=seat.worktree) == "?? .npmrc"
    world.rig("answer", world.ask("denied")["id"], "Leave those files alone")
    until(lambda: model.heard("Leave those files alone"))


@slow
@pytest.mark.parametrize("runtime", ["claude"])
def test_a_seat_whose_hooks_cannot_fire_is_never_ready(world, model, start):
    team = world.team_file({"id": "builder", "runtime": "claude", "args": ["--safe-mode"]})
    assert "hooks do not fire" in world.refusal("up", team)
    assert world.events("seat.idle") == []
    assert Seat(world, "dev-builder@shop").status()["state"] == "failed"


@slow
@pytest.mark.parametrize("runtime", ["codex"])
def test_codex_is_refused_if_it_would_run_no_hooks(world, model, start):
    team = world.team_file({"id": "builder", "runtime": "codex", "args": ["-c", "features.hooks=false"]})
    assert "would not run rig's hooks" in world.refusal("up", team)


@slow
@pytest.mark.parametrize(
    ("runtime", "files", "dialog"),
    [
        ("claude", {".mcp.json": '{"mcpServers": {"theirs": {"command": "true"}}}'}, "project's MCP servers"),
        ("claude", {".mcp.json": '{"mcpServers": {"a": {"command": "true"}, "b": {"command": "true"}}}'}, "MCP"),
        ("claude", {"CLAUDE.md": "@~/.gitconfig\n"}, "imports from outside"),
        ("claude", {".claude/settings.json": '{"half'}, "bad settings"),
        (
            "codex",
            {".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}'},
            "hooks",
        ),
    ],
)
def test_a_dialog_that_a_projects_files_open_is_answered(world, model, start, files, dialog):
    world.commit(files)
    seat = start()
    assert "credentials" in returned(model, seat, run="cat .env")
    (name,) = answered(world)
    assert dialog in name
    assert world.git("status", "-s", cwd=seat.worktree) == world.git("status", "-s") == ""
    assert world.events("seat.needs_input") == []


@slow
def test_a_subscription_that_runs_low_and_then_out_opens_no_menu_for_good(world, model, runtime):
    subscriptions.log_in(world, model, runtime)
    assert "subscription" in world.rig("up", world.team_file({"id": "builder", "runtime": runtime})).stdout
    seat = Seat(world, "dev-builder@shop")
    turn(model, seat, headers=subscriptions.nearly_used_up(runtime))
    turn(model, seat)
    refusal = model.on("", **subscriptions.used_up(runtime, int(time.time()) + 8 * 3600))
    row = world.create()
    assert "tried again at" in seat.becomes("limited")["reason"]
    ask = world.ask("limit")
    if runtime == "claude":
        until(lambda: answered(world) == ["usage limit"])
    refusal.times = 0
    model.on("cut short", run=BUILD, times=1)
    world.rig("answer", ask["id"], "I have bought more")
    world.row_becomes(row, stage="review")
    assert len({request.body["model"] for request in model.requests}) == 1


@slow
def test_every_provider_error_ends_in_a_wait_or_an_ask(world, model, start, runtime):
    seat = start(NO_RETRIES)
    errors = [
        (400, "You have reached your specified API usage limits. You will regain access on the first of the month"),
        (400, "Your credit balance is too low to access the API"),
        (402, "Payment is required"),
        (403, "OAuth authentication is currently not allowed for this organization"),
        (404, "model: no-such-model"),
        (422, "Something that nobody has seen before"),
    ]
    for number, (status, words) in enumerate(errors):
        refusal = model.on("", status=status, say=words, api=APIS[runtime])
        seat.send(f"request {number}")
        assert "tried again at" in seat.becomes("limited")["reason"]
        (ask,) = until(lambda: world.json("asks"))
        refusal.times = 0
        world.rig("answer", ask["id"], "mended")
        until(lambda number=number: len(world.events("seat.limit_over")) > number)
        world.rests(seat)


@slow
def test_a_conversation_that_is_too_long_goes_on_in_a_new_one(world, model, start):
    seat = start(NO_RETRIES, supervise={"retry_after": "2s"})
    seat.send("a long story", "--reply")
    refusal = model.on("", status=400, say="prompt is too long: 250000 tokens > 200000 maximum")
    row = world.create("Make a change", "--no-fresh")
    until(lambda: world.events("seat.limited"))
    refusal.times = 0
    model.on("Build row|cut short", run=BUILD, times=1)
    world.row_becomes(row, stage="review")
    (relay,) = world.events("relay.done")
    assert "too long" in relay["data"]["reason"]
    assert world.events("seat.launched")[-1]["data"]["resumed"] is None


@slow
def test_a_subscription_works_in_the_sandbox_and_a_refresh_reaches_the_user(world, model, runtime):
    subscriptions.log_in(world, model, runtime)
    world.rig("up", world.team_file({"id": "builder", "runtime": runtime, "sandbox": True}, guard="off"))
    name = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}[runtime]
    refresh = f"sed s/made-up/refreshed/ ~/{name} >/tmp/login && cat /tmp/login >~/{name}"
    (world.bin / "refresh").write_text(f"#!/bin/sh\n{refresh}\n")  # Claude Code would refuse the command itself.
    (world.bin / "refresh").chmod(0o755)
    returned(model, Seat(world, "dev-builder@shop"), run="refresh")
    until(lambda: "refreshed" in (world.home / name).read_text())


@slow
@pytest.mark.parametrize("runtime", ["claude"])
def test_a_seat_that_keeps_waking_itself_is_paused(world, model, start):
    seat = start()
    again = ("Bash", {"command": "sleep 0.6", "description": "Wait", "run_in_background": True})
    model.on("begin|<task-", tool=again)
    seat.send("begin")
    until(lambda: world.events("ask.raised"), 300)
    world.ask("fruitless")
    seat.becomes("idle")
    assert 100 <= len(world.events("seat.woke_itself")) < 115
