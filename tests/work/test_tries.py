"""`rig try`, with real processes, ports and signals."""

import os
import signal
from pathlib import Path

import pytest

from supervisor.loop import abandoned_tries
from supervisor.ops import gc, salvage
from supervisor.work import tries
from tests.support.landed import land
from tests.support.world import running, until

SETUP = "echo $PORT > set-up; sleep 600 & echo $! > $HOME/service-$PORT"
TEARDOWN = "echo $PORT >> $HOME/torn-down; git clean -fdq"
WAITS = "echo mine > notes; setsid sleep 600 & echo $PORT $! $$ $PWD; wait"


@pytest.fixture
def team(world, desk):
    (world.repo / ".env").write_text("KEY=mine\n")
    team = desk(worktree={"copy": [".env"], "setup": SETUP, "teardown": TEARDOWN})
    world.git("switch", "-qc", "built")
    world.commit({"feature": "the row's\n"})
    world.git("switch", "-q", "main")
    team.store.rows.update(team.row(team.create()), branch="built")
    world.commit({"news": "today's\n"})
    return team


def hear_signals():
    """Under nohup, or in a shell's background, these are ignored, and a child would inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def start(world):
    """Start a try that waits. Return it, its port, the processes that it has started, and its folder."""
    process = world.spawn("try", 1, "--", "sh", "-c", WAITS, start_new_session=True, preexec_fn=hear_signals)
    port, daemon, command, folder = next(line for line in process.stdout if line[0].isdigit()).split()
    return process, port, [int(daemon), int(command), int((world.home / f"service-{port}").read_text())], Path(folder)


def is_cleared(world, pids, folder):
    return not (any(map(running, pids)) or folder.exists() or str(folder) in world.git("worktree", "list"))


def test_it_runs_on_the_merged_result_passes_on_the_status_and_leaves_nothing(world, team):
    before = world.git("for-each-ref"), world.git("worktree", "list"), world.git("status", "--porcelain")
    script = "cat feature news .env set-up; echo $RIG_PORT $MINE $COMPOSE_PROJECT_NAME; exit 7"
    done = world.rig("try", 1, "--", "sh", "-c", script, status=7, env=world.env | {"MINE": "passed"})
    *files, port, variables = done.stdout.splitlines()
    assert files == ["the row's", "today's", "KEY=mine"]
    assert variables.startswith(f"{port} passed rig_shop_try_")
    assert (world.home / "torn-down").read_text() == f"{port}\n"
    assert not running(int((world.home / f"service-{port}").read_text()))
    assert (world.git("for-each-ref"), world.git("worktree", "list"), world.git("status", "--porcelain")) == before


@pytest.mark.slow
def test_what_cannot_be_tried_is_named_and_a_landed_row_is_tried_as_it_landed(world, team):
    assert "Cannot run nothing-such" in world.refusal("try", 1, "--", "nothing-such", status=127)
    assert "no commit of row 2" in world.refusal("try", team.create())
    landed = land(team, team.create(), {"feature": "another's\n"})
    world.commit({"later": "x"})
    assert "Row 1 conflicts with main in feature" in world.refusal("try", 1)
    assert world.rig("try", landed, "--", "sh", "-c", "cat feature; test ! -e later").stdout == "another's\n"
    team.store.rigs.update(team.rig, rules=team.rig.rules._replace(setup="echo no network; false"))
    assert "no network" in world.refusal("try", landed, "--", "true")
    assert (tries.recorded(team.context.home), "try_" in world.git("worktree", "list")) == ([], False)


@pytest.mark.slow
def test_edits_commits_and_repositories_are_kept_and_named(world, team):
    script = """
        echo one > left; git add left; git commit -qm 'Left behind'; git checkout -q HEAD^
        echo two > feature; git commit -qam 'Mine'; echo three > draft; echo KEY=edited > .env
        git init -q inner; echo four > inner/file"""
    said = world.rig("try", 1, "--", "sh", "-ec", script).stderr
    kept = {entry["summary"]: entry for entry in salvage.list_salvaged(team.human)}
    assert world.git("show", f"{kept['Left behind']['ref']}:left") == "one"
    draft = kept["Uncommitted work: left in a try of row 1"]
    assert [world.git("show", f"{draft['ref']}:{name}") for name in ("feature", "draft")] == ["two", "three"]
    assert f"rig salvage restore {draft['id']}" in said
    copy, inner = (Path(line.split()[-1]) for line in said.splitlines() if " is kept in " in line)
    assert (copy.read_text(), (inner / "file").read_text()) == ("KEY=edited\n", "four\n")
    assert (world.repo / ".env").read_text() == "KEY=mine\n"


@pytest.mark.slow
def test_tries_at_once_have_their_own_ports_and_each_signal_cleans_up_only_its_own(world, team):
    started = {number: start(world) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    assert len({port for _, port, _, _ in started.values()}) == 3
    assert not [entry for entry in gc.collect(team.human, None, True) if "try_" in entry["name"]]
    for number, (process, _, pids, folder) in started.items():
        with process:
            assert all(map(running, pids))
            process.send_signal(number)
            assert "rig salvage restore" in process.stdout.read()
            assert (process.wait(), is_cleared(world, pids, folder)) == (128 + number, True)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["the supervisor", "the next try", "gc"])
def test_what_a_killed_try_leaves_is_cleared_later(world, team, by):
    process, port, pids, folder = start(world)
    with process:
        os.kill(process.pid, signal.SIGKILL)
    if by == "the supervisor":
        abandoned_tries.sweep(team.context, team.workers, {"shop": team.rig}, set())
        team.workers.queued.pop()(team.context)
    elif by == "gc":
        gc.collect(team.human, None, True)
    else:
        assert "an earlier try of row 1 is kept" in world.rig("try", 1, "--", "true").stderr
    assert is_cleared(world, pids, folder)
    assert port in (world.home / "torn-down").read_text()
    assert world.git("show", f"{salvage.list_salvaged(team.human)[0]['ref']}:notes") == "mine"


@pytest.mark.slow
def test_the_users_shell_outlasts_ctrl_c_and_a_closed_terminal_cleans_up(world, team):
    screen = world.terminal("user", f"SHELL=/bin/bash {world.rig_program} try 1")
    until(lambda: "This is your shell" in screen())
    world.tmux("send-keys", "-t", "user", "echo mine > notes; echo $((6 * 7))x; sleep 600", "Enter")
    until(lambda: "42x" in screen())
    world.tmux("send-keys", "-t", "user", "C-c")
    until(lambda: "^C" in screen())
    world.tmux("send-keys", "-t", "user", "cat feature", "Enter")
    until(lambda: "the row's" in screen())
    world.tmux("kill-session", "-t", "user")
    until(lambda: not tries.recorded(team.context.home))
    assert world.git("show", f"{salvage.list_salvaged(team.human)[0]['ref']}:notes") == "mine"


@pytest.mark.slow
def test_ctrl_c_during_set_up_ends_that_too(world, team):
    team.store.rigs.update(team.rig, rules=team.rig.rules._replace(setup="echo $$ > $HOME/pid; exec sleep 600"))
    screen = world.terminal("user", f"trap : INT; {world.rig_program} try 1 -- true; echo status $?")
    pid = int(until(lambda: (world.home / "pid").exists() and (world.home / "pid").read_text()))
    world.tmux("send-keys", "-t", "user", "C-c")
    until(lambda: "status 130" in screen())
    assert is_cleared(world, [pid], team.context.home.trial("shop", 1))
