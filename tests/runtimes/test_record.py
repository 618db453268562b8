"""A row's record, from each CLI's own session files."""

import pytest

from supervisor import runtimes
from supervisor.ops import actions
from tests.runtimes.test_conformance import KEY, turn
from tests.support import clis
from tests.support.world import until


@pytest.fixture(
    params=[*runtimes.AGENTS[:2], *(pytest.param(name, marks=pytest.mark.slow) for name in runtimes.AGENTS[2:])]
)
def runtime(request):
    return request.param


def recorded(world, row):
    keys = ("command", "state", "status", "output")
    return [tuple(action[key] for key in keys) for action in world.look(actions.of_row, row)["actions"]]


def task(world, model, seat, summary, command):
    model.on(summary, run=command, times=1)
    row = world.create(summary, "--flow", "task")
    until(lambda: recorded(world, row))
    world.rests(seat)
    return row


@pytest.mark.slow
def test_commands_edits_and_subagents_are_recorded_and_outlive_the_clis_files(world, model, start, runtime):
    cli = clis.of(runtime)
    world.rig("secret", "set", "SHOP_KEY", input=KEY)
    seat = start()
    row = task(world, model, seat, "Count the stock", "echo out; echo err >&2")
    failing = f"echo {KEY[:6]}''{KEY[6:]}; exit 3"
    turn(model, seat, run=failing)
    turn(model, seat, run="git stash")
    turn(model, seat, tool=cli.write(seat.worktree / "new.txt", "new\n"))
    until(lambda: len(recorded(world, row)) == 4)
    passed, failed, refused, edit = recorded(world, row)
    assert (*passed[:3], sorted(passed[3].split("\n"))) == ("echo out; echo err >&2", "ok", 0, ["err", "out"])
    assert failed == (failing, "failed", 3, "[secret SHOP_KEY]")
    assert (refused[:3], "shares one stash" in refused[3]) == (("git stash", "failed", None), True)
    assert edit == ("new.txt", "ok", None, "")
    if hasattr(cli, "delegate"):
        model.on("Mind the till", run="echo minded", times=1)
        turn(model, seat, tool=cli.delegate("Mind the till"))
        until(lambda: ("echo minded", "ok", 0, "minded") in recorded(world, row))
        assert [one["command"] for one in world.json("transcript", "--row", row) if one["subagent"]] == ["echo minded"]
    turn(model, seat, run="rm new.txt; rig done --summary Counted")
    world.row_becomes(row, state="done")
    world.rig("down")
    cli.forget(world)
    assert recorded(world, row)[-1][:3] == ("rm new.txt; rig done --summary Counted", "ok", 0)


@pytest.mark.slow
def test_a_headless_seat_has_a_record_for_each_row(world, model, start, runtime):
    seat = start({"mode": "headless", "model": clis.of(runtime).MODEL[0]})
    commands = [f"rig done --summary Done >/dev/null; echo {name}; exit 2" for name in ("apples", "pears")]
    rows = [task(world, model, seat, f"Weigh box {n}", command) for n, command in enumerate(commands)]
    until(lambda: [one[1] for one in recorded(world, rows[1])] == ["failed"])
    assert [recorded(world, row) for row in rows] == [
        [(commands[0], "failed", 2, "apples")],
        [(commands[1], "failed", 2, "pears")],
    ]


@pytest.mark.parametrize("runtime", ["claude", "codex"])
@pytest.mark.slow
def test_a_command_in_the_background_gets_its_status_when_it_ends(world, model, start, runtime):
    seat = start()
    row = task(world, model, seat, "Count the stock", "true")
    command = f"until test -e {world.root}/go; do sleep 0.1; done; exit 4"
    tools = {
        "claude": ("Bash", {"command": command, "run_in_background": True}),
        "codex": ("exec_command", {"cmd": command, "yield_time_ms": 300}),
    }
    turn(model, seat, tool=tools[runtime])
    until(lambda: [one[:3] for one in recorded(world, row)[1:]] == [(command, "unfinished", None)])
    (world.root / "go").touch()
    until(lambda: [one[:3] for one in recorded(world, row)[1:]] == [(command, "failed", 4)])
