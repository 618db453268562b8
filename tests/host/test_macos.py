"""What is particular to macOS. Most of it is also tried on Linux, with a stand-in for what only a Mac has."""

import os
import plistlib
import subprocess
import sys
import time
from contextlib import ExitStack
from unittest import mock

import psutil
import pytest

from supervisor.doctor import machine
from supervisor.host import awake, launchd, notifier, processes, timers
from supervisor.host.home import Home
from supervisor.ops import cron
from tests.support.world import running, until

on_a_mac = pytest.mark.skipif(not psutil.MACOS, reason="needs macOS")
LAUNCHCTL = """#!/bin/sh
loaded={root}/loaded
case $1 in
bootstrap) [ ! -e $loaded ] && cp "$3" $loaded ;;
bootout) rm $loaded ;;
print) [ -e $loaded ] ;;
esac
"""


def test_the_default_home_has_no_space_and_one_that_a_release_made_is_still_used(tmp_path):
    env = {"HOME": str(tmp_path)}
    with mock.patch.dict(os.environ, env, clear=True), mock.patch("supervisor.host.home.sys", platform="darwin"):
        earlier = tmp_path / "Library/Application Support/rig"
        earlier.mkdir(parents=True)
        assert Home.find().root == tmp_path / ".local/state/rig"
        (earlier / "store.db").touch()
        assert Home.find().root == earlier


def test_under_a_home_with_a_space_a_check_that_does_not_quote_its_path_passes(world, desk):
    world.env["RIG_HOME"] = str(world.home / "Library/Application Support/rig")
    team = desk(check="cat $PWD/README")
    assert team.attempt({"change": "change"}).state == "done"
    assert team.context.home.check_run("shop").stat().st_mode & 0o077 == 0


def test_launchd_takes_the_place_of_cron(world, desk, monkeypatch):
    team = desk()
    table = world.root / "table"
    table.write_text("@daily mine\n")
    stand_ins = {
        "launchctl": LAUNCHCTL.format(root=world.root),
        "crontab": f'#!/bin/sh\nif [ "$1" = -l ]; then cat {table}; else cat >{table}; fi\n',
    }
    for name, script in stand_ins.items():
        (world.bin / name).write_text(script)
        (world.bin / name).chmod(0o755)
    monkeypatch.setattr(timers, "uses_launchd", lambda: False)
    cron.install(team.human, 300, None)
    monkeypatch.setattr(timers, "uses_launchd", lambda: True)
    assert "keychain" in next(machine.ticks(team.context.home)).detail
    cron.install(team.human, 300, None)
    (shown,) = cron.install(team.human, 420, "8h")
    job = plistlib.loads((world.root / "loaded").read_bytes())
    assert job["ProgramArguments"] == [f"{world.state}/bin/rig", "tick", "--relaunch-idle", "28800s"]
    assert (job["StartInterval"], job["EnvironmentVariables"]) == (420, {"RIG_HOME": str(world.state)})
    assert (table.read_text(), list(machine.ticks(team.context.home))) == ("@daily mine\n", [])
    (world.root / "loaded").unlink()
    assert "has not loaded" in next(machine.ticks(team.context.home)).detail
    assert (cron.remove(team.human), cron.show(team.human)) == ([shown], [])


@pytest.fixture
def start(tmp_path):
    """Starts a script in a session of its own. Returns the shell, and the process ids that it prints on one line."""
    with ExitStack() as stack:

        def start(script, **env):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            env |= {"PATH": os.environ["PATH"]}
            shell = subprocess.Popen(["/bin/sh", "-c", script], cwd=tmp_path, env=env, start_new_session=True, **pipes)
            stack.enter_context(shell)
            pids = list(map(int, shell.stdout.readline().split()))
            stack.callback(processes.end, {psutil.Process(pid) for pid in (shell.pid, *pids)})
            return shell, pids

        yield start


def test_processes_that_hide_their_tags_are_known_by_their_session_or_their_folder(tmp_path, start, monkeypatch):
    monkeypatch.setattr(processes, "HIDES_ENVIRONMENTS", True)
    hidden = "env -i /bin/sleep 600 >/dev/null & echo $!"
    tagged = f"exec {sys.executable} -c 'import sys; sys.stdin.read()'"
    agent, (beside,) = start(f"({hidden}); {tagged}", TAG="ours")
    _, (users,) = start(f"({hidden}); {tagged}")
    ended, (orphan,) = start(f"{hidden}; read go")
    ended.communicate()
    until(lambda: processes.carries(agent.pid, "TAG", "ours"))
    until(lambda: all(processes.environment(pid) == {} for pid in (beside, users, orphan)))
    assert {process.pid for process in processes.family("TAG", "ours")} == {agent.pid, beside}
    assert [process.pid for process in processes.hidden_orphans(tmp_path)] == [orphan]
    assert not processes.hidden_orphans(tmp_path, since=time.time() + 1)
    assert processes.carries(beside, "TAG", "ours", ours_at=time.time() + 1)
    assert not processes.carries(beside, "TAG", "ours", ours_at=time.time() - 600)  # Its id has been used again.


def test_the_time_of_children_that_have_ended_counts_and_a_helper_is_told_from_a_command(start):
    burn = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.3: pass'"
    began = time.time()
    shell, (command,) = start(f"{burn}; sleep 600 </dev/null & echo $!; read go", TAG="busy")
    assert 0.25 < processes.work_done("TAG", "busy", shell.pid, time.time() + 60)[shell.pid] < 5
    assert began - 1 < processes.started_at(psutil.Process(shell.pid)) <= time.time()
    until(lambda: psutil.Process(command).name() == "sleep")
    assert (processes._reads_a_pipe(shell.pid), processes._reads_a_pipe(command)) == (True, False)


@on_a_mac
def test_the_applescript_compiles(tmp_path):
    lines = [word for line in notifier.APPLESCRIPT for word in ("-e", line)]
    assert subprocess.run(["osacompile", "-o", tmp_path / "script.scpt", *lines]).returncode == 0


@on_a_mac
def test_caffeinate_holds_off_sleep_until_it_is_released():
    def assertions():
        return subprocess.check_output(["pmset", "-g", "assertions"], text=True).count("caffeinate")

    before = assertions()
    hold = awake.Hold()
    assert hold.take({"PATH": os.defpath}) == ""
    until(lambda: assertions() > before)
    hold.release()
    until(lambda: assertions() <= before)


@on_a_mac
@pytest.mark.skipif(not os.environ.get("GITHUB_ACTIONS"), reason="it loads a job into the user's own launchd")
def test_the_real_launchd_starts_a_supervisor_that_outlives_the_tick(world):
    world.install("launchctl", "/bin/launchctl")
    world.up()
    world.rig("supervisor", "stop")
    try:
        world.rig("cron", "install")
        until(lambda: "started the supervisor" in "".join(path.read_text() for path in world.state.glob("tick.log")))
    finally:
        world.rig("cron", "remove")
    assert running(world.supervisor())
    assert not launchd.is_loaded(Home(world.state))
