"""What pi leaves to our extension."""

import json

import pytest

from tests.support.world import until

pytestmark = pytest.mark.slow


@pytest.fixture
def runtime():
    return "pi"


def test_ask_lets_only_rig_through_and_a_draft_may_end_in_a_blank_line(world, model, start):
    seat = start({"permissions": "ask"})
    model.on("look", run="rig next", times=1)
    seat.send("look", "--reply")
    model.on("peek", tool=("read", {"path": "@.env"}), times=1)  # pi drops the @.
    seat.send("peek", "--reply")
    assert "credentials" in model.results()
    for keys, allowed in ((["Enter"], False), (["Escape"], False), (["Down", "Enter"], True)):
        model.on("do it", run="rig next; touch made", times=1)
        seat.send("do it")
        seat.becomes("needs_input", "dialog")
        seat.keys(*keys)
        world.rests(seat)
        assert (seat.worktree / "made").exists() == allowed
    seat.keys("mine", "C-j")
    seat.becomes("idle", "draft")


def test_a_failure_is_a_limit_only_once_pi_has_given_up(world, model, start):
    path = world.home / ".pi/agent/settings.json"
    settings = json.loads(path.read_text())
    settings["retry"]["baseDelayMs"] = 3000
    path.write_text(json.dumps(settings))
    seat = start(supervise={"retry_after": "1s"})
    model.on("once", status=429, times=1)
    seat.send("once")
    seat.becomes("limited", "retrying")
    world.rests(seat)
    model.on("too much", status=400, say="prompt is too long: 250000 tokens > 200000 maximum", times=1)
    assert seat.send("too much", "--reply")["answer"] == "Finished."
    assert "Open to you now" in model.requests[-1].text  # The reminder, after compaction.
    assert world.events("seat.limit_over") == []
    model.on("outage", status=503, say="Wait 401 ms", times=2)
    seat.send("outage")
    assert until(lambda: world.events("seat.limit_over"))[0]["data"]["kind"] == "outage"
    model.on("", status=401)
    seat.send("expired")
    world.ask("login")


def test_the_users_settings_count_and_stay_as_they_were(world, model, start):
    folder = world.home / ".pi/agent"
    (folder / "APPEND_SYSTEM.md").write_text("Own addition.\n")
    before = {path: path.read_text() for path in folder.iterdir()}
    assert "not found" in world.refusal("up", world.team_file({"id": "builder", "runtime": "pi", "model": "nosuch"}))
    seat = start({"effort": "off"})
    assert seat.status()["family"] == "anthropic"
    seat.send("the first", "--reply")
    world.commit({"more.md": "A new duty.\n"})
    start({"effort": "high", "instructions": str(world.repo / "more.md")})
    until(lambda: world.events("seat.resumed"))
    seat.send("the second", "--reply")
    assert all(text in model.requests[-1].text for text in ("the first", "A new duty.", "Own addition."))
    assert [request.body["thinking"]["type"] for request in model.requests] == ["disabled", "enabled"]
    until(lambda: world.json("usage")[0]["cost"] == pytest.approx(2 * (100 * 3 + 10 * 15) / 1e6))
    assert {path: path.read_text() for path in folder.iterdir()} == before
