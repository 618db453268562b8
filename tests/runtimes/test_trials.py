"""Finding out before Friday: `rig doctor --agents` and `rig demo --real`."""

import pytest

from supervisor import runtimes
from tests.support.world import AGENTS, until


def leaves_nothing(world):
    until(lambda: not world.processes())
    assert not list((world.root / "tmp").glob("rig-*"))


@pytest.mark.slow
@pytest.mark.parametrize("runtime", runtimes.AGENTS)
def test_doctor_takes_a_cli_through_a_turn_without_the_users_login(world, model, runtime):
    world.use_agents(model, runtime)
    team = world.team_file({"id": "builder", "runtime": runtime})
    version = runtimes.BUILT_IN[runtime].tested_with
    assert world.json("up", team, "--dry-run")["untried"] == [f"{runtime} {version}"]
    (finding,) = world.json("doctor", "--agents", seconds=400)
    assert (finding["status"], "obeys the guard" in finding["detail"]) == ("ok", True)
    assert model.requests == []
    assert world.json("up", team, "--dry-run")["untried"] == []
    leaves_nothing(world)


@pytest.mark.slow
def test_doctor_fails_a_cli_that_skips_the_guard_and_up_goes_on_suggesting_it(world, model):
    world.use_agents(model, "claude")
    world.install("claude", None)
    drop_guard = """for word; do case $word in *settings.json) : >"${word%/*}/guard.sh"; esac; done"""
    (world.bin / "claude").write_text(f'#!/bin/sh\n{drop_guard}\nexec {AGENTS / "claude"} "$@"\n')
    (world.bin / "claude").chmod(0o755)
    shown = world.rig("doctor", "--agents", status=1).stdout
    assert 'fails at "obeys the guard"' in shown
    assert "rig doctor --agents" in world.rig("up", world.team_file({"id": "builder", "runtime": "claude"})).stdout


@pytest.mark.slow
def test_the_real_demo_lands_three_rows_and_reports(world, model):
    world.use_agents(model, "claude", "codex")
    for number in (1, 2, 3):
        write = f"echo 'ROW = {number}' >part{number}.py && git add . && git commit -qm 'Part {number}'"
        model.on(f"Build row {number}", run=f"{write} && rig done --summary Built")
    model.on("Review row", run="rig approve --summary 'It reads well'")
    report = world.rig("demo", "--real", cwd=world.home).stdout.partition("The report")[2]
    print(report)
    assert all(words in report for words in ("all three rows landed", "implementer: claude 2.", "reviewer: codex 0."))
    assert report.count("done, 2 hand-overs, ") == 3
    assert not world.state.exists()
    leaves_nothing(world)


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["budget", "refusal"])
def test_a_real_demo_that_stops_says_why_and_gives_nothing_away(world, model, cause):
    world.use_agents(model, "codex")
    world.env["MODEL_KEY"] = key = "hunter2hunter2"
    private = [key, "someone@example.invalid", "org-4fG7hJ2kL9mN1pQ3rS5t", str(world.home)]
    if cause == "budget":
        model.on("Build row", run="date +%N", again=True, tokens=100_000)
    else:
        model.on("", status=400, say=f"No credit balance for {' '.join(private)}")
    report = world.rig("demo", "--real", cwd=world.home, status=1).stdout.partition("The report")[2]
    print(report)
    assert {"budget": "Ask (row_budget)", "refusal": "No credit balance for SECRET EMAIL ID ~"}[cause] in report
    assert not any(word in report for word in private)
    leaves_nothing(world)
