import json
import re
import stat

import pytest

from tests.support.world import BUILDER, DIALOG, REVIEWER, SPINNER, Puppet, Seat, command_line, kill, running, until


def test_each_seat_is_its_panes_own_process_with_its_own_worktree_and_ports(world):
    world.env |= {"SHOP_TOKEN": "it's a $ecret", "CLAUDECODE": "1", "RIG_SEAT": "someone@else", "TMUX_PANE": "%77"}
    builder, reviewer = world.up(BUILDER | {"env": {"OWN": "hidden-value"}}, REVIEWER)
    for seat in (builder, reviewer):
        assert world.tmux("display", "-p", "-t", f"={seat.name}:", "#{pane_pid}").strip() == str(seat.starts(1)["pid"])
        assert (seat.env["RIG_SEAT"], seat.env["PWD"]) == (seat.name, str(seat.worktree))
        assert seat.env["SHOP_TOKEN"] == "it's a $ecret"
        assert "CLAUDECODE" not in seat.env
        assert seat.env["TMUX_PANE"] != "%77"
        assert seat.env["PORT"] == seat.env["RIG_PORT"]
    assert abs(int(builder.env["PORT"]) - int(reviewer.env["PORT"])) >= 10
    assert (builder.env["OWN"], reviewer.env.get("OWN")) == ("hidden-value", None)
    assert world.git("status", "--porcelain", "--ignored") == ""
    assert stat.S_IMODE(world.state.stat().st_mode) == 0o700
    for path in (path for path in world.state.rglob("*") if path.is_file()):
        if b"hidden-value" in path.read_bytes():
            assert (stat.S_IMODE(path.stat().st_mode), "store" in path.name) == (0o600, False)
    assert not [process for process in world.processes() if "hidden-value" in command_line(process.pid)]


def test_a_seat_does_not_inherit_the_environment_of_whoever_started_tmux(world):
    world.tmux("new-session", "-d", "-s", "mine", "sleep 600", env=world.env | {"STALE": "1"})
    (builder,) = world.up(BUILDER)
    assert "STALE" not in builder.env
    world.rig("down")
    assert world.tmux("ls", "-F", "#S").split() == ["mine"]


@pytest.mark.slow
def test_awkward_paths_stay_text(world):
    state = world.root / "st ate's #(touch pwned) %Y $x;"
    world.env["RIG_HOME"] = str(state)
    world.repo = world.make_repo("my.shop #1 é")
    builder, reviewer = world.up()
    assert builder.name == "dev-builder@my-shop-1"
    row = world.create("#{pane_id} {{ 7*7 }} [bold]x[/bold] $(id)")
    builder.build(row)
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert "{{ 7*7 }} [bold]x[/bold] $(id)" in builder.hears("Build row")
    assert "heard" in world.rig("transcript", "builder").stdout
    assert state.is_dir()
    assert not list(world.root.rglob("pwned"))


@pytest.mark.slow
def test_files_are_copied_and_set_up_runs_again_only_when_its_lock_file_changes(world):
    (world.repo / ".env").write_text("KEY=1\n")
    world.commit({"lock": "1\n"})
    settings = {"copy": [".env"], "setup": "cat lock >>built", "setup_on": ["lock"]}
    builder, reviewer = world.up(worktree=settings, check="test -f .env && test -f built")
    assert (builder.worktree / ".env").read_text() == "KEY=1\n"
    row = world.create()
    builder.build(row, "lock", "2")
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    until(lambda: (builder.worktree / "built").read_text().endswith("2\n"))
    assert (reviewer.worktree / "built").read_text().startswith("1\n2\n")
    assert world.json("salvage", "list") == []


def test_a_failing_set_up_is_reported_once_and_up_can_be_run_again(world):
    error = world.refusal("up", world.team_file(worktree={"setup": "echo no such pack$((1+1))age; exit 7"}))
    assert error.count("no such pack2age") == 1
    assert "status 7" in error
    assert world.tmux("ls", status=None) == ""
    assert [seat.status()["state"] for seat in world.up(worktree={"setup": "true"})] == ["idle", "idle"]


def test_an_agent_that_cannot_start_fails_up_with_its_output(world):
    Puppet(world, "dev-builder@shop").act(die="licence expired")
    assert "licence expired" in world.refusal("up", world.team_file())
    assert [node["state"] for node in world.json("ps", "--nodes")] == ["failed", "idle"]


def test_a_dialog_at_start_is_shown_and_never_answered(world):
    builder = Puppet(world, "dev-builder@shop")
    builder.act(banner=DIALOG)
    assert DIALOG in world.refusal("up", world.team_file(BUILDER))
    world.rig("down")
    assert builder.heard("stray") == []


@pytest.mark.slow
def test_up_again_changes_only_what_differs_and_prunes_only_when_told(world):
    builder, reviewer = world.up()
    builder.send("hello", "--wait")
    reviewer.sh("echo unsaved >notes.txt")
    extra = {"id": "extra"}
    done = world.rig("up", world.team_file(BUILDER | {"env": {"NEW": "1"}}, extra))
    assert "--prune" in done.stderr
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    assert builder.env["NEW"] == "1"
    assert len(reviewer.heard("start")) == 1
    world.rig("up", world.team_file(BUILDER | {"env": {"NEW": "1"}}, extra), "--prune")
    assert [node["name"] for node in world.json("ps", "--nodes")] == ["dev-builder@shop", "dev-extra@shop"]
    assert len(builder.heard("start")) == 2
    (kept,) = world.json("salvage", "list")
    assert world.git("show", f"{kept['ref']}:notes.txt") == "unsaved"


@pytest.mark.slow
def test_a_changed_seat_is_not_restarted_in_the_middle_of_a_turn(world):
    (builder,) = world.up(BUILDER)
    builder.act(banner=SPINNER)
    builder.becomes("working")
    world.up(BUILDER | {"model": "other"})
    assert len(builder.heard("start")) == 1
    builder.act()
    builder.starts(2)


def test_down_quits_politely_and_ends_children_that_tried_to_get_away(world):
    (builder,) = world.up(BUILDER)
    child = int(builder.sh("setsid nohup sleep 600 >/dev/null 2>&1 & echo $!"))
    world.rests(builder)
    world.rig("down")
    assert builder.heard("quit") == [True]
    assert not running(child)
    assert [pid for pid, name in world.process_names().items() if "tmux" not in name] == [world.supervisor()]
    assert world.json("ps")[0]["state"] == "down"


def test_a_rig_comes_back_by_name_even_when_its_file_is_gone(world):
    (builder,) = world.up(BUILDER | {"env": {"OWN": "1"}})
    world.rig("down")
    (world.root / "team.yaml").unlink()
    world.rig("up", "shop", cwd="/")
    assert builder.starts(2)["env"]["OWN"] == "1"


def test_a_strangers_session_with_a_seats_name_is_left_alone(world):
    world.tmux("new-session", "-d", "-s", "dev-builder@shop", "sleep 600")
    assert "not ours" in world.refusal("up", world.team_file(BUILDER))
    world.rig("down")
    assert world.tmux("display", "-p", "-t", "=dev-builder@shop:", "#{pane_current_command}").strip() == "sleep"


def test_a_pane_that_the_user_opens_in_a_seats_session_is_never_typed_into_or_closed(world):
    (builder,) = world.up(BUILDER)
    world.tmux("split-window", "-t", f"={builder.name}:", f"cat >{world.root}/typed")
    builder.send("for the agent", "--wait")
    world.rig("down")
    assert world.tmux("list-panes", "-a", "-F", "#{pane_dead}").split() == ["0"]
    assert (world.root / "typed").read_text() == ""
    world.rig("up", "shop")
    builder.send("again", "--wait")


def test_a_terminal_runs_its_command_and_takes_no_messages(world):
    world.up(BUILDER, {"id": "web", "runtime": "terminal", "command": "echo serving on $PORT; sleep 600"})
    web = Seat(world, "dev-web@shop")
    assert f"serving on {web.status()['port']}" in web.screen()
    assert "terminal" in world.refusal("send", "web", "rm -rf x")
    assert [message["seat"] for message in world.json("send", "--all", "hello")] == ["dev-builder@shop"]


def test_launch_restarts_an_idle_seat_and_refuses_a_busy_one(world):
    (builder,) = world.up(BUILDER)
    builder.send("hello", "--wait")
    world.rests(builder)
    world.rig("launch", "shop", "dev.builder")
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    world.rig("launch", "builder", "--fresh")
    assert builder.starts(3)["resumed"] is None
    builder.act(banner=SPINNER)
    builder.becomes("working")
    assert "busy" in world.refusal("launch", "builder")
    assert len(builder.heard("start")) == 3
    assert len(builder.prompts()) == 1


@pytest.mark.slow
def test_a_stale_launch_is_refused_and_a_seat_may_not_do_the_users_things(world):
    (builder,) = world.up(BUILDER)
    for command in ("down", "pause", "up pair", "supervisor stop", "supervisor start", "launch builder", "answer 1 x"):
        assert "Only the user" in builder.sh(f"rig {command}", status=1)
    old = builder.env
    world.rests(builder)
    world.rig("launch", "builder")
    assert "stale" in world.refusal("queue", "create", "--summary", "x", env=old)


def test_a_seat_that_drops_its_launch_id_is_still_not_the_human(world):
    command = f"env -u RIG_LAUNCH_ID rig pause 2>{world.root}/said; sleep 600"
    world.up({"id": "sly", "runtime": "terminal", "command": command})
    until(lambda: "Only the user" in (world.root / "said").read_text())


def test_seats_outlive_the_supervisor_and_their_state_is_not_claimed_meanwhile(world):
    (builder,) = world.up(BUILDER)
    kill(world.supervisor())
    builder.becomes("unknown", "the supervisor is down")
    world.run("rig", "queue", "create", "--summary", "From a seat", env=builder.env)
    assert world.supervisor() is None
    builder.send("hello", "--wait")
    assert len(builder.heard("start")) == 1
    assert "already running" in world.refusal("supervisor", "run")


def test_pause_holds_rows_until_resume(world):
    builder, _ = world.up()
    world.rig("pause")
    row = world.create()
    builder.send("still here?", "--wait")
    assert (world.row(row)["state"], world.row(row)["reason"]) == ("queued", "the rig is paused")
    world.rig("resume")
    builder.holds(row, "build")


@pytest.mark.slow
def test_remove_keeps_what_is_not_merged_and_a_new_rig_does_not_overwrite_it(world):
    builder, _ = world.up()
    row = world.create()
    builder.holds(row, "build")
    builder.commit("half.txt", "half", then="echo unsaved >notes.txt")
    assert "rig down" in world.refusal("remove", "shop")
    world.rig("down")
    kept = world.json("remove", "shop")["kept"]
    assert world.json("ps") == []
    assert len(world.git("worktree", "list").splitlines()) == 1
    assert world.git("branch", "--format=%(refname:short)").split() == ["main", "rig/shop/row/1"]
    assert "rig/shop/row/1" in kept
    branch = world.json("salvage", "restore", world.json("salvage", "list")[0]["id"])["branch"]
    assert world.git("show", f"{branch}:notes.txt") == "unsaved"
    world.rig("supervisor", "stop")
    for path in world.state.glob("store.db*"):
        path.unlink()
    world.up()
    assert world.row_becomes(world.create(), state="active")["branch"] == "rig/shop/row/1-2"


def test_with_two_rigs_the_one_on_this_repository_is_meant(world):
    world.up(BUILDER)
    shop = world.repo
    world.repo = world.make_repo("api")
    world.up(BUILDER, name="api")
    assert world.json("seat", "status", "builder")["rig"] == "api"
    assert world.json("queue", "create", "--summary", "x", cwd=shop)["rig"] == "shop"
    assert "api, shop" in world.refusal("queue", "list", cwd="/", status=2)
    assert world.json("--rig", "api", "queue", "list", cwd="/") == []
    assert "--name" in world.refusal("up", world.team_file(BUILDER, name="shop"))
    assert "dev-builder" in world.refusal("send", "dev-build", "x")


def test_prompts_come_from_the_repository_as_it_was_at_up(world):
    world.commit(
        {".rig/roles/implementer.md": "Write {{ vars.style }} code.", ".rig/briefs/build.md": "Ho! row {{ row.id }}"}
    )
    assert "style" in world.refusal("up", world.team_file(), status=2)
    world.rig("up", world.team_file(), "--var", "style={{ plain }}")
    world.commit({".rig/briefs/build.md": "Changed"})
    Puppet(world, "dev-builder@shop").hears(f"Ho! row {world.create()}")
    told = world.rig("prompt", "builder").stdout
    assert "Write {{ plain }} code." in told
    assert "Ho! row" in told


def test_attach_shows_the_seat(world):
    (builder,) = world.up(BUILDER)
    builder.act(print="seen through attach")
    assert "terminal" in world.refusal("attach", "builder")
    outer = ("tmux", "-S", world.root / "outer")
    world.run(*outer, "new-session", "-d", f"{world.rig_program} attach builder")
    until(lambda: "seen through attach" in world.run(*outer, "capture-pane", "-p").stdout)


def test_a_dry_run_starts_nothing(world):
    planned = world.json("up", "core", "--dry-run")
    assert [seat["role"] for seat in planned["seats"]] == ["lead", "implementer", "implementer", "reviewer"]
    assert any("not on the PATH" in warning for warning in planned["warnings"])
    assert (world.json("ps"), world.supervisor()) == ([], None)


@pytest.mark.parametrize("template", ["pair", "core"])
@pytest.mark.slow
def test_a_shipped_team_passes_its_own_gates_with_one_family(world, template):
    world.rig("up", template, "--runtime", "scripted")
    rows = [world.create("Rehearse", *scope) for scope in ((), ("--scope", "docs/*.md"))]
    for row in rows:
        world.rig("wait", row, "--timeout", "60s")
        world.rig("gate", row)
        assert "do not land" in world.row(row)["reason"]
    assert world.git("rev-list", "--count", "main") == "1"
    assert "scripted" in world.rig("capture", "reviewer").stdout


def test_scripted_seats_are_not_given_a_real_teams_rows(world):
    world.up()
    world.create()
    assert "--name" in world.refusal("up", "shop", "--runtime", "scripted")


def test_init_writes_a_file_that_up_reads_and_a_template_borrows_from(world):
    world.commit({"Makefile": "test:\n\ttrue\n"})
    (world.repo / ".env").write_text("A=1\n")
    world.rig("init")
    assert re.search(r"^# ", (world.repo / "rig.yaml").read_text(), re.M)
    planned = world.json("up", "--dry-run")
    assert (planned["check"], planned["copy"], planned["detected"]) == ("make test", [".env"], ["check"])
    assert "--force" in world.refusal("init")
    (world.repo / "rig.yaml").write_text("check: ./verify\n")
    assert world.json("up", "core", "--dry-run")["check"] == "./verify"


def test_doctor_names_the_fix(world):
    world.install("tmux", None)
    findings = {one["check"]: one for one in json.loads(world.rig("doctor", "--json", status=1).stdout)}
    assert "install tmux" in findings["tmux"]["fix"]
    assert "npm install" in findings["claude"]["fix"]
    assert (findings["git"]["status"], findings["store"]["status"]) == ("ok", "ok")
