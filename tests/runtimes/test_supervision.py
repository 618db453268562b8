import json
import time

import pytest

from tests.runtimes.test_main_job import BUILD
from tests.support import clis, subscriptions
from tests.support.world import until


def remembers(model, seat, text):
    """Whether an earlier prompt is in what the model is sent now."""
    probe = f"probe {len(model.requests)}"
    seat.send(probe, "--reply")
    request = model.heard(probe)[0].body
    return text in json.dumps(request.get("messages") or request["input"])


@pytest.mark.slow
def test_a_hang_is_stuck_and_an_interruption_gets_the_row_done(world, model, start):
    seat = start()
    model.on("Build row", hang=True, times=1)
    model.on("stalled", run=BUILD, times=1)
    row = world.create()
    until(lambda: model.heard("Build row"))
    world.limit(stuck_after=10)  # With less, the reminder's own lines on the screen would pass for progress.
    assert "no busy child" in seat.becomes("stuck")["reason"]
    until(lambda: len(world.events("seat.nudged")) > 1)
    world.limit(stuck_after=900)
    world.row_becomes(row, stage="review")
    assert len(world.events("seat.stuck")) == 1
    assert [event["data"]["step"] for event in world.events("seat.nudged")] == ["remind", "interrupt"]
    seat.becomes("idle")
    assert remembers(model, seat, "Build row")


@pytest.mark.slow
def test_the_same_command_and_failure_again_and_again_is_stuck(world, model, start):
    seat = start(supervise={"stuck_after": "6s"})
    model.on("try it", run="sleep 0.3; echo failed at $(date +%s); exit 1", again=True)
    seat.send("try it")
    assert "echo failed at" in seat.becomes("stuck", "circles")["reason"]


@pytest.mark.slow
def test_a_long_quiet_command_is_not_stuck(world, model, start):
    seat = start(supervise={"stuck_after": "5s"})
    model.on("test it", run="timeout 12 sh -c 'while :; do :; done'")
    seat.send("test it")
    seat.becomes("working", "quiet, not stuck")
    seat.becomes("idle")
    assert world.events("seat.stuck") == []


@pytest.mark.parametrize("mode", ["interactive", "headless"])
@pytest.mark.slow
def test_a_429_is_a_limit_and_the_turn_is_taken_up_again(world, model, start, mode):
    member = {"mode": mode, "env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}
    seat = start(member, supervise={"retry_after": "4s", "max_restarts": 0})
    refusal = model.on("", status=429)
    row = world.create()
    seat.becomes("limited", "429")
    refusal.times = 0
    model.on("cut short", run=BUILD, times=1)
    world.row_becomes(row, stage="review")
    assert remembers(model, seat, "Build row")
    assert world.events("seat.limit_over")


@pytest.mark.parametrize("runtime", ["claude"])
@pytest.mark.slow
def test_retries_that_fire_no_hook_show_as_a_limit(model, start):
    seat = start()
    refusal = model.on("hello", status=429)
    seat.send("hello")
    seat.becomes("limited", "retrying")
    refusal.times = 0
    seat.becomes("idle")


@pytest.mark.slow
def test_a_subscriptions_limit_is_waited_out_until_its_reset(world, model, start, runtime):
    reset = int(time.time()) + 7200
    used_up = subscriptions.used_up(runtime, reset)
    headers = used_up["headers"]
    world.env.pop("ANTHROPIC_AUTH_TOKEN", None)
    seat = start({"env": {"CLAUDE_CODE_OAUTH_TOKEN": "dummy"}})
    model.on("first", headers=headers if runtime == "codex" else {})
    model.on("second", status=429, headers=headers)
    seat.send("first", "--reply")
    assert "rate-limited or refused" in world.refusal("send", "builder", "second", "--reply")
    status = seat.becomes("limited", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(reset + 60)))
    assert [(window["window"], window["used"]) for window in status["quota"]] == [("5h", 100)]


@pytest.mark.slow
def test_an_expired_login_raises_one_ask_and_is_no_crash(world, model, start):
    seat = start({"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}, supervise={"max_restarts": 0})
    refusal = model.on("", status=401)
    seat.send("hello")
    ask = world.ask("login")
    refusal.times = 0
    world.rig("answer", ask["id"], "Done")
    until(lambda: world.events("seat.limit_over"))
    assert (len(world.json("asks", "--all")), len(world.events("seat.launched"))) == (1, 2)


def test_a_permission_dialog_is_shown_in_an_ask_and_never_answered(world, model, start, runtime):
    seat = start({"permissions": "ask"}, guard="off")
    command = f"touch {world.root}/allowed"
    escalated = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "To try"}
    model.on("do it", **{"claude": {"run": command}, "codex": {"tool": ("exec_command", escalated)}}[runtime], times=1)
    seat.send("do it")
    seat.becomes("needs_input")
    seat.send("yes 1 y", "--now")
    world.limit(stuck_after=2)
    assert "/allowed" in world.ask("dialog")["text"]
    assert (model.heard("yes 1 y"), world.events("seat.stuck")) == ([], [])
    world.limit(stuck_after=900)
    seat.keys("Escape")
    until(lambda: model.heard("yes 1 y"))
    assert (world.json("asks"), (world.root / "allowed").exists()) == ([], False)


@pytest.mark.slow
def test_an_idle_relaunch_and_a_sleep_keep_the_conversation_and_cost_nothing(world, model, start):
    seat = start()
    seat.send("the first", "--reply")
    seat.becomes("idle")
    assert "in its own conversation" in world.rig("tick", "--relaunch-idle", "0s").stdout
    start(supervise={"sleep_after": "1s"})
    seat.becomes("asleep")
    assert len(model.requests) == 1
    assert remembers(model, seat, "the first")


@pytest.mark.parametrize("mode", ["interactive", "headless"])
@pytest.mark.slow
def test_a_full_context_is_relayed_through_the_seats_own_note(world, model, start, mode):
    seat = start({"mode": mode}, supervise={"relay_at": "10%"})
    assert seat.status()["context"] is None
    model.on("hand-over note now", run="echo the-key-is-$((6*7)) | rig seat note builder --text-file -", times=1)
    model.on("read everything", say="the-old-answer", tokens=120_000, times=1)
    old = seat.send("read everything", "--reply") and seat.status()["conversation"]
    until(lambda: world.events("relay.done"))
    assert not remembers(model, seat, "hand-over note now")
    assert "the-key-is-42" in model.requests[-1].text
    assert seat.status()["conversation"] not in (None, old)
    until(lambda: seat.status()["context"] is not None)
    assert seat.status()["context"] < 10


@pytest.mark.slow
def test_a_headless_conversation_that_is_gone_starts_afresh_from_a_note(world, model, start, runtime):
    seat = start({"mode": "headless"})
    seat.send("the first", "--reply")
    world.rig("down")
    clis.of(runtime).forget(world)
    world.rig("up", "shop")
    seat.send("the second", "--reply")
    assert all(text in model.requests[-1].text for text in ("could not be resumed", "the first"))
    assert len(world.events("seat.conversation_lost")) == 1


@pytest.mark.parametrize("mode", ["interactive", "headless"])
@pytest.mark.slow
def test_usage_is_counted_once_by_seat_and_row_across_a_relaunch(world, model, start, runtime, mode):
    seat = start({"mode": mode})
    assert world.json("usage")[0]["tokens"] is None
    model.on("Build row", run=BUILD, tokens=1000, times=1)
    row = world.create()
    world.row_becomes(row, stage="review")
    world.rests(seat)
    world.rig("queue", "cancel", row)  # Or what the seat is sent next would join the row.
    world.rig("launch", "builder")
    assert remembers(model, seat, "Build row")
    until(
        lambda: (
            {entry["row"]: entry["tokens"] for entry in world.json("usage", "--by", "row")} == {row: 2020, None: 110}
        )
    )
    (total,) = world.json("usage", "--by", "rig", "--since", "today")
    assert (total["input_tokens"], total["output_tokens"], bool(total["cost"])) == (2100, 30, runtime == "claude")
    assert "2,130" in world.rig("usage").stdout


@pytest.mark.parametrize(("key", "kind"), [("per_row", "row_budget"), ("per_day", "day_budget")])
@pytest.mark.slow
def test_a_budget_stops_the_turn_and_asks(world, model, start, key, kind):
    seat = start(budget={key: "5k tokens"})
    spending = model.on("Build row", run="echo half >>half; sleep 0.5", tokens=2000, again=True, times=1)
    row = world.create()
    ask = world.ask(kind)
    seat.becomes("idle")
    spending.again = False
    asked = len(model.requests)
    if key == "per_day":
        world.row_becomes(world.create("Later"), "budget")
    assert len(model.requests) == asked
    model.on("may go on now|says: continue", run=BUILD, times=1)
    world.rig("answer", ask["id"], "continue")
    assert world.git("show", world.row_becomes(row, stage="review")["head"] + ":half").startswith("half")
