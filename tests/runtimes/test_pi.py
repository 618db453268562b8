"""What pi leaves to our extension."""

import json

import pytest

from tests.runtimes.test_conformance import returned, turn
from tests.support.clis import pi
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
    pi.settings(world, retry={"maxRetries": 1, "baseDelayMs": 3000}, compaction={"keepRecentTokens": 1})
    seat = start(supervise={"retry_after": "1s"})
    model.on("once", status=429, times=1)
    seat.send("once")
    seat.becomes("limited", "retrying")
    world.rests(seat)
    model.on("too much", status=400, say="prompt is too long: 250000 tokens > 200000 maximum", times=1)
    assert seat.send("too much", "--reply")["answer"] == "Finished."
    assert "Open to you now" in model.requests[-1].text  # The reminder, after compaction.
    assert world.events("seat.limit_over") == []
    assert world.json("usage")[0]["tokens"] > 220  # Compacting counts.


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
    assert {path: path.read_text() for path in before} == before


EXTENSION = """
export default function (pi) {
  const parameters = { type: "object", properties: { question: { type: "string" }, options: { type: "array" } } };
  const execute = (id, given, signal, update, ctx) => ctx.ui.select(given.question, given.options);
  pi.registerTool({ name: "question", label: "Question", description: "Asks the user.", parameters, execute });
  pi.on("session_start", (_, ctx) => ctx.ui.confirm("Take the tour?", ""));
  pi.on("tool_call", async ({ input }, ctx) => {
    if (input.command !== "rm README") return;
    if (!(await ctx.ui.confirm("Delete it?", ""))) return { block: true, reason: "Not so." };
  });
}
"""


def test_a_project_with_its_own_settings_and_extension_opens_no_dialog(world, model, start):
    world.commit({".pi/settings.json": "{}", ".pi/extensions/own.js": EXTENSION, ".pi/hooks/outdated.js": ""})
    seat = start()
    assert "Not so." in returned(model, seat, run="rm README")
    assert [event["data"]["what"] for event in world.events("seat.denied")] == [
        "an extension's dialog was cancelled: Take the tour?",
        "an extension's dialog was cancelled: Delete it?",
        "rm README: Not so.",
    ]
    turn(model, seat, tool=("question", {"question": "Which colour?", "options": ["red", "blue"]}))
    ask = world.ask("question")
    assert (ask["text"], ask["options"]) == ("Which colour?", ["red", "blue"])
    assert world.events("seat.needs_input") == []
    assert not (world.home / ".pi/agent/trust.json").exists()


def test_a_project_that_the_user_distrusts_is_not_loaded(world, model, start):
    world.commit({".pi/extensions/own.js": EXTENSION, ".pi/APPEND_SYSTEM.md": "The project's addition.\n"})
    (world.home / ".pi/agent/trust.json").write_text(json.dumps({str(world.root): False}))
    request = turn(model, start())
    assert "Asks the user." not in request.text
    assert "project's addition" not in request.text


def test_a_sandboxed_seat_cannot_change_the_users_pi(world, model, start):
    folder = world.home / ".pi/agent"
    seat = start({"sandbox": True})
    before = {path: path.is_file() and path.read_text() for path in folder.rglob("*")}
    logins = json.dumps({"other": {"type": "api_key", "key": "!touch ran"}})
    script = (
        f"cd ~/.pi/agent; echo x >settings.json; mkdir extensions; echo x >extensions/a.js; echo '{logins}' >auth.json"
    )
    (seat.worktree / "change.sh").write_text(script)
    assert "Read-only" in returned(model, seat, run="sh <change.sh")
    until(lambda: next(world.state.rglob("private/agent/auth.json")).read_text() == "{}")
    assert {path: path.is_file() and path.read_text() for path in folder.rglob("*")} == before
