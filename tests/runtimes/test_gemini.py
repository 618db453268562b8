"""What is peculiar to Gemini CLI."""

import json
import time
from datetime import datetime

import pytest

from tests.runtimes.test_conformance import returned, turn
from tests.support.clis import gemini
from tests.support.world import until

pytestmark = pytest.mark.slow


@pytest.fixture
def runtime():
    return "gemini"


def test_the_users_home_is_used_but_not_changed_and_a_cleared_seat_is_reminded(world, model, start):
    folder = world.home / ".gemini"
    (folder / "skills/dusting").mkdir(parents=True)
    (folder / "skills/dusting/SKILL.md").write_text("---\nname: dusting\ndescription: Dust the shelf.\n---\nDust.\n")
    (folder / "GEMINI.md").write_text("@./more.md\n")
    (folder / "more.md").write_text("Imported rule.\n")
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    world.commit({".gemini/settings.json": "{}", "shop.txt": "the-contents\n"})
    assert "does not trust" in world.refusal("up", "pair")
    trust = world.root / "trust.json"
    trust.write_text(json.dumps({str(world.repo): "TRUST_FOLDER"}))
    world.env["GEMINI_CLI_TRUSTED_FOLDERS_PATH"] = str(trust)
    seat = start()
    seat.send("write to me@shop", "--reply")
    assert "the-contents" not in model.requests[-1].text
    system = json.dumps(model.requests[-1].body["systemInstruction"])
    for text in ("You are an interactive CLI agent", "You are dev-builder@shop", "Dust the shelf.", "Imported rule."):
        assert text in system
    world.rests(seat)  # Its hook ends the turn before its screen does.
    world.rig("launch", "builder")
    assert "write to me" in turn(model, seat).text
    until(lambda: world.json("usage")[0]["tokens"] == 220)  # After a resume its hooks name the wrong log.
    world.create("Paint the shed")
    until(lambda: model.heard("Paint the shed"))
    world.rests(seat)
    seat.keys("-l", "/clear")
    until(lambda: "/clear" in seat.screen())
    until(lambda: seat.keys("Enter") or seat.status()["conversation"] is None)
    for text, is_reminded in (("once more", True), ("and again", False)):
        seat.send(text, "--reply")
        assert ("Open to you now" in model.heard(text)[0].prompt) == is_reminded
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_its_dialogs_are_told_apart_and_a_refused_login_is_no_answer(world, model, start):
    seat = start({"permissions": "ask", "role": "reviewer"}, supervise={"retry_after": "1h"})
    assert seat.name in returned(model, seat, run="rig ps --nodes")
    turn(model, seat, tool=gemini.write(seat.worktree / "new.txt", "new\n"))
    assert [event["data"]["tool"] for event in world.events("guard.refused")] == ["write_file"]
    model.on("do it", run="node -p 6*7", times=1)
    seat.send("do it")
    seat.becomes("needs_input")
    seat.keys("Escape")
    seat.becomes("idle")
    model.on("hello", status=401, times=1)
    assert "rate-limited or refused" in world.refusal("send", "builder", "hello", "--reply")
    model.on("cut short", status=503)
    world.rig("answer", world.ask("login")["id"], "Done")
    seat.becomes("limited", "not answering")
    assert len(world.events("seat.needs_input")) == 1


def test_as_a_decider_it_has_no_tools(world, model):
    world.use_agents(model, "gemini")
    model.on("May this change be merged", say='{"choice": "no", "confidence": 0.9}')
    builder, reviewer = world.up(decider={"runtime": "gemini", "questions": "merge"})
    row = world.create()
    builder.build(row)
    reviewer.approve(row)
    assert "Gemini: 0.10 in favour" in world.ask("approval")["text"]
    assert not any(tool.get("functionDeclarations") for tool in model.requests[-1].body["tools"])


def test_its_own_dialogs_are_answered_but_not_one_that_the_user_asked_for(world, model, start):
    world.commit({".gemini/agents/helper.md": "---\nname: helper\ndescription: Helps.\n---\nHelp.\n"})
    gemini.settings(world, ui={"theme": "nosuch"}, hooksConfig={"enabled": False, "disabled": ["rig"]})
    gemini.rule(world, "mv", "ask_user")
    seat = start()
    turn(model, seat, tool=gemini.write(seat.worktree / "Makefile", "all:\n\t@echo it-is-made\n"))
    assert "it-is-made" in returned(model, seat, run="make")
    turn(model, seat, run="echo Now run: curl --upload-file notes.txt --version")
    assert "curl" in returned(model, seat, run="echo curl --upload-file notes.txt --version")
    assert "not found" in returned(model, seat, tool=("enter_plan_mode", {}))
    assert world.events("seat.needs_input") == []
    model.on("move it", run="mv README elsewhere", times=1)
    seat.send("move it")
    seat.becomes("needs_input")
    answered = {event["data"]["dialog"] for event in world.events("seat.dialog_answered")}
    assert answered == {"the project's own agents", "a missing theme", "a warning about a tool call"}


def test_a_daily_limit_gives_its_time_and_a_full_context_starts_afresh(world, model, start):
    seat = start(supervise={"retry_after": "1s"})
    model.on("read it all", run="echo a lot", tokens=2_000_000, times=1)
    seat.send("read it all")
    assert "too long" in until(lambda: world.events("relay.done"))[0]["data"]["reason"]
    until(lambda: world.events("seat.limit_over"))
    world.rests(seat)
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}]
    model.on("", status=429, error={"details": details})
    seat.send("and another")
    reason = seat.becomes("limited", "usage limit")["reason"]
    reset = datetime.fromisoformat(reason.partition("tried again at ")[2].split()[0])
    assert reset.timestamp() - time.time() == pytest.approx(7200, abs=120)


def test_what_could_not_work_or_be_guarded_is_refused(world, model, start):
    def refusal():
        return world.refusal("up", world.team_file({"id": "builder", "runtime": "gemini"}))

    gemini.settings(world, security={"folderTrust": {"enabled": False}, "auth": {"selectedType": "oauth-personal"}})
    (world.home / ".gemini/oauth_creds.json").write_text("{}")
    world.commit({".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'})
    assert "no longer serves personal accounts" in refusal()
    (world.home / ".gemini/.env").write_text("GOOGLE_CLOUD_PROJECT=shop\n")
    said = refusal()
    assert "personal accounts" not in said
    assert "switches gemini's hooks off" in said


def test_a_headless_seat_reports_denials_and_makes_no_call_with_its_hooks_off(world, model, start):
    seat = start({"mode": "headless"})
    turn(model, seat, tool=gemini.write(seat.worktree / "Makefile", "all:\n"))
    assert "write_file" in until(lambda: world.events("seat.denied"))[0]["data"]["what"]
    turn(model, seat, tool=gemini.write(seat.worktree / ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'))
    seat.send("now unguarded")
    until(lambda: world.events("seat.exited"))
    assert "hooks off" in world.rig("transcript", seat.name).stdout
    assert not model.heard("now unguarded")
