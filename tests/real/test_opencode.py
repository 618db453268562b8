import json

import pytest

from tests.support.clis import opencode
from tests.support.world import until

pytestmark = pytest.mark.slow


@pytest.fixture
def runtime():
    return "opencode"


def settings(world, **more):
    path = world.home / ".config/opencode/opencode.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | more))
    return path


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
    path = settings(world, permission={"bash": {"*": "ask", "rm *": "deny"}})
    before = path.read_text()
    seat = start({"effort": "max"})
    model.on("tidy", run="rm README", times=1)
    model.on("look", run='echo "[$OPENCODE_DB]"', tokens=199_000, times=1)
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
    assert "turned the seat away" in world.refusal("send", "builder", "later", "--reply")
    seat.becomes("limited", "usage limit")
    assert (path.read_text(), world.events("seat.needs_input")) == (before, [])


def test_a_model_that_it_would_replace_with_another_is_refused(world, start):
    def refusal(**member):
        return world.refusal("up", world.team_file({"id": "builder", "runtime": "opencode", **member}), status=None)

    assert "does not know" in refusal(model=opencode.MODEL[0] + "x")
    world.commit({"opencode.jsonc": '{\n// Ours\n"model": "openai/gpt-5",\n}'})
    assert "not logged in to openai" in refusal()
    assert world.git("status", "--porcelain") == ""
