"""A row's conversation, its processes and its reminder, with each real CLI."""

import sys
import time

import pytest

from supervisor import runtimes
from tests.support.world import ROOT, command_line, running, until

COMMIT = "echo $$ >$RIG_LAUNCH_ID.txt && git add -A && git commit -qm Change"
DONE = "rig done --summary 'Made it'"
STOP_HOOK = ("claude", "codex", "gemini")


@pytest.fixture(
    params=[*runtimes.AGENTS[:2], *(pytest.param(name, marks=pytest.mark.slow) for name in runtimes.AGENTS[2:])]
)
def runtime(request):
    return request.param


@pytest.fixture(params=["interactive", pytest.param("headless", marks=pytest.mark.slow)])
def mode(request):
    return request.param


def servers(world):
    return [process for process in world.processes() if matches(process, "sleep 6000")]


def matches(process, ending):
    return command_line(process.pid).endswith(ending)


def type_in_pane(world, model, seat, words):
    seat.keys("-l", f"\x1b[200~{words}\x1b[201~")  # Codex takes an Enter right after fast typing for a new line.
    seat.becomes("idle", "draft")
    time.sleep(runtimes.BUILT_IN[seat.status()["runtime"]].paste_delay)  # Nothing shows when a paste has settled.
    seat.keys("Enter")
    until(lambda: model.heard(words))
    world.rests(seat)


@pytest.mark.slow
def test_rows_have_conversations_and_processes_of_their_own(world, model, start, runtime, mode):
    has_mcp = "mcp" not in runtimes.BUILT_IN[runtime].lacks and mode == "interactive"
    server = {"command": [sys.executable, str(ROOT / "tests/support/mcp_server.py"), "the-mcp-server"]}
    seat = start({"mode": mode, "permissions": "unrestricted", "mcp": {"probe": server} if has_mcp else {}})
    pid = seat.status()["pid"]

    # It starts a server, commits, and stops short of handing in.
    serve = f"setsid nohup sleep 6000 >/dev/null 2>&1 </dev/null & until pgrep -f 'sleep 600[0]'; do :; done; {COMMIT}"
    model.on("Greet the world", run=serve, say="All done!", times=1)
    model.on("You stopped with no hand-in", run=DONE, times=1)
    first = world.create("Greet the world")
    world.row_becomes(first, stage="review")
    world.rests(seat)
    (reminder,) = model.heard("You stopped with no hand-in")
    assert ("[rig message" not in reminder.prompt) == (runtime in STOP_HOOK)
    assert world.look(lambda session: session.context.seat(seat.name).human_at) == 0
    until(lambda: not servers(world) and world.look(lambda session: session.context.seat(seat.name).news))
    assert [event["data"]["processes"] for event in world.events("seat.processes_ended")] == [["sleep"]]
    assert running(pid)
    assert any(matches(process, "the-mcp-server") for process in world.processes()) == has_mcp
    greeting = seat.status()["conversation"]

    model.on("Wave to all", run=f"{COMMIT} && {DONE}", times=1)
    world.row_becomes(world.create("Wave to all"), stage="review")
    world.rests(seat)
    assert "Greet the world" not in model.heard("Wave to all")[0].text
    assert seat.status()["conversation"] != greeting

    model.on("It is misspelt", run=f"{COMMIT} && {DONE}", times=1)
    world.rig("queue", "claim", first)
    world.rig("reject", first, "--reason", "defect", "--summary", "It is misspelt")
    rework = until(lambda: [one for one in model.heard("It is misspelt") if "[rig message" in one.prompt])[0].text
    assert "All done!" in rework
    assert "Wave to all" not in rework
    world.row_becomes(first, stage="review")
    world.rests(seat)
    assert (seat.status()["conversation"], world.events("seat.conversation_lost")) == (greeting, [])

    # What the human types in the pane gets the news too, once.
    until(lambda: world.look(lambda session: session.context.seat(seat.name).news))
    for words in ("my own words", "more of them"):
        type_in_pane(world, model, seat, words)
    assert model.heard("my own words")[0].text.count(f"no longer hold row {first}") == 1
    assert model.heard("more of them")[0].text.count(f"no longer hold row {first}") <= 1
    assert len(world.events("seat.reminded")) == 1


@pytest.mark.parametrize("runtime", ["claude", "codex", pytest.param("gemini", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_stop_hook_goes_on_once_and_keeps_the_answer(world, model, start):
    seat = start()
    model.on("You stopped with no hand-in", say="Still thinking.")
    world.create("Greet the world")
    until(lambda: model.heard("You stopped"))
    world.rests(seat)
    model.on("how is it going", say="Slowly.")
    assert seat.send("how is it going", "--reply")["answer"] == "Slowly.\n\nStill thinking."
    world.rests(seat)
    assert len(model.heard("You stopped")) == 2
    assert len(world.json("inbox")) == 2


@pytest.mark.parametrize("runtime", ["claude"])
@pytest.mark.slow
def test_ending_a_background_task_costs_no_turn(world, model, start):
    seat = start()
    model.on("Greet the world", tool=("Bash", {"command": "sleep 6000", "run_in_background": True}), times=1)
    model.on("You stopped with no hand-in", run=f"{COMMIT} && {DONE}", times=1)
    world.row_becomes(world.create("Greet the world"), stage="review")
    until(lambda: world.events("seat.processes_ended"))
    before = len(model.requests)
    until(lambda: not servers(world) and "rig ended that command" in seat.screen())
    seat.send("are you there", "--reply", "--separate")  # Or it would reopen the row, and a brief would follow.
    assert ["are you there" in request.prompt for request in model.requests[before:]] == [True]
