import time

import pytest

from tests.runtimes.conftest import APIS
from tests.runtimes.test_acp import COMMAND
from tests.runtimes.test_main_job import BUILD
from tests.runtimes.test_quota import BEGIN, FINISH, OTHER
from tests.support import subscriptions
from tests.support.world import BUILDER, REVIEWER, Puppet, Seat, kill, until

MEND = "echo hello >hello.txt && git commit -qam Mend && rig done --summary 'Mended'"


def test_a_rejected_row_moves_to_another_cli_with_what_was_learned(world, model):
    world.use_agents(model, "claude", "codex")
    builder = {"id": "builder", "runtime": [{"runtime": "claude", "model": "claude-haiku-4-5"}, "codex"]}
    said = world.rig("up", world.team_file(builder, REVIEWER)).stdout
    assert "starts each row on claude claude-haiku-4-5, then moves up to codex" in " ".join(said.split())
    reviewer = Puppet(world, "dev-reviewer@shop")
    model.on("Build row", run=BUILD.replace("echo hello", "echo helo"), api="anthropic", times=1)
    model.on("Rework row", run=MEND, api="responses")
    row = world.create("Greet the world")
    reviewer.holds(row, "review")
    reviewer.sh("rig reject --reason defect --summary Misspelt")
    (rework,) = until(lambda: model.heard("Rework row"))
    assert all(text in rework.prompt for text in ("Misspelt", "echo helo"))
    reviewer.approve(row)
    world.rig("wait", row, "--timeout", "90s")
    assert world.on_trunk("hello.txt") == "hello"
    world.create("Wave")
    until(lambda: len(model.heard("Build row")) == 2)
    assert [request.body["model"] for request in model.heard("Build row")] == ["claude-haiku-4-5"] * 2


@pytest.mark.slow
def test_a_rows_model_and_effort_reach_the_provider_and_the_users_conversation_keeps_its_own(world, model, start):
    seat = start({"model": "usual-model"})
    seat.send("remember the figs", "--reply")
    model.on("Build row", run=BUILD)
    row = world.create("Greet", "--model", "special-model", "--effort", "low")
    world.row_becomes(row, stage="review")
    request = model.heard("Build row")[0]
    assert request.body["model"] == "special-model"
    assert (request.body.get("reasoning") or request.body["output_config"])["effort"] == "low"
    world.rests(seat)
    seat.send("what was it", "--reply", "--separate")
    (request,) = model.heard("what was it")
    assert (request.body["model"], "remember the figs" in request.text) == ("usual-model", True)


@pytest.mark.slow
def test_a_model_that_the_provider_does_not_know_blocks_its_row_and_the_next_is_built(world, model, start):
    start()
    model.on("Build row 1", status=404)
    model.on("Build row 2", run=BUILD)
    wrong = world.create("Wave", "--model", "opsu")
    other = world.create("Greet")
    assert "opsu" in world.ask("model")["text"]
    world.row_becomes(other, stage="review")
    assert (world.row(wrong)["state"], len(world.json("asks"))) == ("blocked", 2)  # The other: it has no reviewer.
    assert (world.events("ask.withdrawn"), world.events("work.failed")) == ([], [])


@pytest.mark.slow
def test_a_spawned_seat_runs_the_model_that_it_is_given(world, model, runtime):
    world.use_agents(model, runtime)
    world.rig("spawn", runtime, "fixer", "--model", "special-model", "--effort", "low", "--prompt", "hello", "--wait")
    assert model.heard("hello")[0].body["model"] == "special-model"
    assert Seat(world, "solo-fixer@shop").status()["model"] == "special-model"


@pytest.mark.slow
def test_a_row_that_sticks_moves_up_in_the_same_seat_with_its_files(world):
    (builder,) = world.up(BUILDER | {"model": ["small", "large"]})
    builder.act(hang=True, heeds=True)
    builder.holds(world.create("Hard"), "build")
    (builder.worktree / "half").write_text("done\n")
    world.limit(stuck_after=3)
    builder.hears("got stuck on it")
    world.limit(stuck_after=900)
    assert builder.nudges()[:4] == ["remind", "interrupt", "relaunch", "hand_over"]
    assert (builder.status()["model"], (builder.worktree / "half").read_text()) == ("large", "done\n")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["used up", "at its reserve"])
def test_a_seat_passes_over_a_runtime_whose_quota_has_run_out(world, model, runtime, how):
    other = OTHER[runtime]
    for name in APIS:
        subscriptions.log_in(world, model, name)
    builder = {"id": "builder", "runtime": [runtime, other]}
    world.rig("up", world.team_file(builder, REVIEWER, budget={"reserve": "20%"}))
    reviewer = Puppet(world, "dev-reviewer@shop")
    resets = int(time.time()) + 4 * 3600
    if how == "used up":
        model.on("", api=APIS[runtime], **subscriptions.used_up(runtime, resets))
    else:
        reading = subscriptions.reading(runtime, 82, resets)
        model.on("", api=APIS[runtime], run="sleep 1; date +%s%N", headers=reading)
    model.on("Build row", api=APIS[runtime], run=BEGIN, times=1)
    model.on("Build row 1", api=APIS[other], run=FINISH, times=1)
    model.on("Build row 2", api=APIS[other], run=BUILD, times=1)
    first = world.create("Write two files")
    reviewer.approve(first)
    world.row_becomes(first, state="done")
    assert (world.on_trunk("committed.txt"), world.on_trunk("loose.txt")) == ("one", "two")
    assert f"moved to {other}, as {runtime} was" in model.heard("Build row", APIS[other])[0].prompt
    reviewer.approve(world.create("Greet"))
    until(lambda: world.on_trunk("hello.txt"))
    assert len(model.heard("Build row", APIS[runtime])) == 1
    assert world.json("asks") == []


@pytest.mark.slow
def test_a_seat_whose_step_is_given_to_another_cli_ends_its_turn_guarded_and_then_changes(world, model):
    world.use_agents(model, "claude")
    agent = {"runtime": "acp", "command": COMMAND, "guard": "off", "family": "south"}
    third = {"id": "third", "role": "reviewer", "family": "east"}
    world.rig("up", world.team_file({"id": "builder", "runtime": ["claude", agent]}, REVIEWER, third))
    seat = Seat(world, "dev-builder@shop")
    model.on("Build row", run="echo half >half.txt; until test -e ../go; do sleep 0.1; done")
    row = world.create("Greet", "--body", "```scripted-build\necho hello >hello.txt\n```")
    until((seat.worktree / "half.txt").exists)
    changed = world.team_file({"id": "builder", "runtime": [agent, "claude"]}, REVIEWER, third)
    with world.spawn("up", changed) as starting:
        until(lambda: world.events("rig.up")[1:] and world.look(lambda user: user.context.seat(seat.name).relaunch))
        assert (seat.status()["runtime"], seat.status()["state"]) == ("claude", "working")
        assert "Bash" in (world.state / "rigs/shop/seats/dev-builder/guard.json").read_text()
        (seat.worktree.parent / "go").touch()
        assert starting.wait(60) == 0
    Puppet(world, "dev-third@shop").approve(row)  # The other reviewer is of the family that went on with it.
    world.row_becomes(row, state="done")
    assert (world.on_trunk("half.txt"), world.on_trunk("hello.txt")) == ("half", "hello")
    assert world.look(lambda user: user.store.rows.get(row).routing.author_family) == "south"


@pytest.mark.slow
def test_a_command_to_quit_that_a_killed_supervisor_left_typed_does_not_hold_the_seat(world, model, start):
    seat = start()
    kill(world.supervisor())
    seat.keys("-l", "/quit")
    until(lambda: "/quit" in seat.screen())
    world.rig("supervisor", "start")
    model.on("Build row", run=BUILD)
    world.row_becomes(world.create("Greet"), stage="review")
