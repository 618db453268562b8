"""rig, or an agent's CLI, is upgraded under a running team."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.support import installs
from tests.support.world import BUILDER, REVIEWER, command_line, running, until


def runs_from(pid, folder):
    return command_line(pid).startswith(str(folder))


def as_seat(seat):
    return {"env": seat.env, "cwd": seat.env["PWD"]}


def hand_in(world, builder):
    """Without a look from this process, whose own rig would take over from one that is gone."""
    world.run("sh", "-ec", "echo x >x; git add x; git commit -qm X; rig done --summary X", **as_seat(builder))


def finding(world, check):
    return [one for one in world.json("doctor", "--no-canary", status=None) if one["check"] == check]


@pytest.mark.slow
def test_a_team_goes_on_when_rig_moves_to_another_folder_and_nobody_runs_a_command(world):
    old = world.root / "old"
    installs.use(world, old)
    builder, reviewer = world.up()
    row = world.create()
    builder.holds(row, "build")
    supervisor = world.supervisor()
    agent = builder.status()["pid"]
    new = world.root / "new"
    installs.use(world, new)
    shutil.rmtree(old)
    hand_in(world, builder)
    until(lambda: runs_from(supervisor, new))
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert builder.status()["pid"] == agent
    assert "ERROR" not in world.log()


@pytest.mark.slow
def test_hooks_and_the_guard_find_the_new_rig_while_the_supervisor_is_down(world, model):
    old = world.root / "old"
    installs.use(world, old)
    world.use_agents(model, "claude")
    world.rig("up", world.team_file({**BUILDER, "runtime": "claude"}), "--trust")
    world.rig("supervisor", "stop")
    installs.use(world, world.root / "new")
    shutil.rmtree(old)

    def guard(command):
        call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        return world.run("sh", world.state / "rigs/shop/seats/dev-builder/guard.sh", input=call, status=None)

    (world.state / "worktrees/shop/dev-builder/.env").write_text("KEY=1")
    assert guard("ls").returncode == 0
    assert "would print credentials" in guard("cat .env").stderr
    before = world.json("seat", "status", "builder")["pid"]
    world.run(world.state / "bin/rig", "tick", env={"RIG_HOME": world.state, "HOME": world.home})
    until(lambda: world.json("seat", "status", "builder")["pid"] not in (before, None))
    assert world.json("send", "builder", "hello", "--reply")["state"] == "delivered"


@pytest.mark.slow
def test_an_upgrade_in_place_that_migrates_the_store_is_taken_up(world):
    folder = world.root / "rig"
    installs.use(world, folder)
    builder, reviewer = world.up()
    row = world.create()
    builder.holds(row, "build")
    supervisor = world.supervisor()
    installs.use(world, folder)
    (installs.package_in(folder) / "store/migrations/999_later.sql").write_text("CREATE TABLE later (id INTEGER);\n")
    hand_in(world, builder)
    until(lambda: reviewer.prompts(f"row {row}"))
    world.run("rig", "approve", "--summary", "Read", **as_seat(reviewer))
    world.rig("wait", row, "--timeout", "60s")
    assert world.supervisor() == supervisor
    assert "has been upgraded" in world.log()


@pytest.mark.slow
def test_a_sandboxed_seat_is_relaunched_where_it_can_see_the_new_rig(world):
    old = world.root / "old"
    installs.use(world, old)
    installs.stop_borrowing(old)
    scripted = [{**one, "runtime": "scripted", "sandbox": True} for one in (BUILDER, REVIEWER)]
    world.rig("up", world.team_file(*scripted, check="true"))
    new = world.root / "new"
    installs.use(world, new)
    installs.stop_borrowing(new)
    shutil.rmtree(old)
    row = world.create("Add a till", "--body", "```scripted-build\necho scripted >till\n```")
    world.rig("wait", row, "--timeout", "120s")
    assert "crashed" not in [event["data"]["ending"] for event in world.events("seat.exited")]


@pytest.mark.slow
def test_a_new_rig_that_does_not_start_is_not_taken_up_and_doctor_says_so(world):
    folder = world.root / "rig"
    installs.use(world, folder)
    (builder,) = world.up(BUILDER)
    supervisor = world.supervisor()
    broken = installs.package_in(folder) / "loop/sweep.py"
    whole = broken.read_text()
    broken.unlink()
    broken.write_text("<<<<<<< conflict")
    until(lambda: "no new rig could be started: SyntaxError" in world.log())
    assert builder.send("hello", "--wait")["state"] == "delivered"
    assert [one["status"] for one in finding(world, "install")] == ["problem"]
    broken.write_text(whole)
    until(lambda: "has been upgraded" in world.log())
    assert world.supervisor() == supervisor


@pytest.mark.slow
def test_a_rig_that_is_on_no_path_takes_over_at_its_first_command(world):
    old = world.root / "old"
    world.rig_program = installs.install(old)
    (builder,) = world.up(BUILDER)
    supervisor = world.supervisor()
    new = world.root / "new"
    world.rig_program = installs.install(new)
    assert [one["status"] for one in finding(world, "install")] == ["warning"]
    shutil.rmtree(old)
    assert "no longer installed" in world.run("rig", "next", **as_seat(builder), status=127).stderr
    world.up(BUILDER)
    assert runs_from(supervisor, new)
    builder.sh("rig next")


@pytest.mark.slow
def test_the_web_server_and_an_mcp_server_go_on_with_the_new_rig(world):
    old = world.root / "old"
    installs.use(world, old)
    world.up(BUILDER)
    web = world.json("web", "start", "--port", 0)
    token = world.rig("web", "token").stdout.strip()
    with world.spawn("mcp", stdin=subprocess.PIPE) as server:

        def call(method, **params):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}) + "\n")
        new = world.root / "new"
        installs.use(world, new)
        shutil.rmtree(old)
        made = call("tools/call", name="queue_create", arguments={"summary": "After the upgrade"})
        assert not made["isError"], made
        assert call("tools/call", name="wait", arguments={"row": 1, "state": "active"})["isError"] is False
        assert "no row 7" in call("tools/call", name="queue_show", arguments={"row": 7})["content"][0]["text"]
    until(lambda: runs_from(web["pid"], new) and world.json("web", "status")["url"] == web["url"])
    request = urllib.request.Request(f"{web['url']}/api/rows/1", headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert json.load(reply)["summary"] == "After the upgrade"


@pytest.mark.essential
def test_a_team_that_the_release_started_goes_on_with_its_rows_its_asks_and_its_cron_entries(world):
    source = installs.released_source(world.root / "source")
    if not source:
        pytest.skip("this clone lacks the release")
    table = world.root / "crontab"
    table.touch()
    (world.bin / "crontab").write_text(f'#!/bin/sh\nif [ "$1" = -l ]; then cat {table}; else cat >{table}; fi\n')
    (world.bin / "crontab").chmod(0o755)
    old = world.root / "old"
    installs.use(world, old, source)
    builder, reviewer = world.up(check="true")
    world.rig("cron", "install", "--relaunch-idle", "8h")
    in_review = world.create("In review")
    until(lambda: builder.prompts(f"row {in_review}"))
    hand_in(world, builder)
    until(lambda: reviewer.prompts(f"row {in_review}"))
    blocked = world.create("Blocked")
    until(lambda: builder.prompts(f"row {blocked}"))
    world.run("rig", "block", "--ask", "Which colour?", **as_seat(builder))
    building = world.create("Building")
    until(lambda: builder.prompts(f"row {building}"))
    Path(builder.env["PWD"], "uncommitted").write_text("half done\n")
    queued = world.create("Queued", "--after", building)
    agents = [node["pid"] for node in world.json("ps", "--nodes")]
    released = world.supervisor()

    installs.use(world, world.root / "new")
    shutil.rmtree(old)
    world.rig("tick")
    assert not running(released)
    assert [node["pid"] for node in world.json("ps", "--nodes")] == agents
    reviewer.approve(in_review)
    builder.sh("git add uncommitted")
    builder.build(building, "second")
    reviewer.approve(building)
    builder.build(queued, "third")
    reviewer.approve(queued)
    world.rig("answer", world.ask("question")["id"], "Blue")
    builder.build(blocked, "fourth")
    reviewer.approve(blocked)
    world.row_becomes(blocked, state="done")
    assert [row["state"] for row in world.json("queue", "list", "--all")] == ["done"] * 4
    assert (world.on_trunk("uncommitted"), bool(builder.prompts("Blue"))) == ("half done", True)
    if sys.platform != "darwin":
        assert table.read_text().count(f"{world.state}/bin/rig tick --relaunch-idle 28800s") == 2


def install_cli(world, folder):
    """A puppet that is a program on the PATH."""
    folder.mkdir(parents=True)
    puppet = Path(installs.__file__).with_name("puppet.py")
    (folder / "agent").write_text(f'#!/bin/sh\nexec {sys.executable} -IS {puppet} {world.root}/puppets "$@"\n')
    (folder / "agent").chmod(0o755)
    return folder


def start_cli(world, folder):
    env = world.env | {"PATH": f"{install_cli(world, folder)}:{world.bin}"}
    runtime = {"command": ["agent"], "resume": ["agent", "{{ conversation }}"]}
    world.env, plain = env, world.env
    (builder,) = world.up(BUILDER, runtime=runtime)
    world.env = plain
    builder.send("hello", "--reply")
    return builder


@pytest.mark.slow
def test_a_seat_follows_its_cli_to_the_next_version_of_node(world):
    builder = start_cli(world, world.home / ".nvm/versions/node/v20.9.0/bin")
    install_cli(world, world.home / ".nvm/versions/node/v8.1.0/bin")
    new = install_cli(world, world.home / ".nvm/versions/node/v22.10.1/bin")
    shutil.rmtree(world.home / ".nvm/versions/node/v20.9.0")
    again = builder.starts(2)
    assert again["resumed"] == builder.starts(1)["conversation"]
    assert str(new) in again["env"]["PATH"].split(os.pathsep)


@pytest.mark.slow
def test_a_cli_that_is_being_replaced_is_waited_for_and_found_by_the_users_profile(world):
    world.env["SHELL"] = "/bin/sh"
    old = world.home / "npm/bin"
    builder = start_cli(world, old)
    shutil.rmtree(old)
    assert "agent is no longer where it was" in finding(world, "shop")[0]["detail"]
    psutil.Process(builder.status()["pid"]).kill()
    builder.becomes("starting", "waiting for agent to be installed again")
    (world.home / ".profile").write_text(f"echo Welcome; PATH={install_cli(world, world.home / 'other/bin')}")
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    assert len(world.events("seat.exited")) == 1
    assert finding(world, "shop") == []
