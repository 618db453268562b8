"""A seat's worktree works as the user's checkout does, and is nobody's but the seat's."""

import os
import sys
import zipfile
from pathlib import Path

import psycopg
import pytest

from supervisor.host.git import locate, submodules
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.ops import gc, rows, salvage, stages
from supervisor.seats import workspace
from tests.support import disks
from tests.support.world import running, until


def folder(session):
    return Path(session.caller.worktree)


@pytest.fixture
def library(world):
    """The repository has it as the submodule lib, and it has one of its own."""
    world.git("config", "--global", "protocol.file.allow", "always")
    inner = world.make_repo("inner", {"deep": "deep\n"})
    library = world.make_repo("library", {"value": "good\n"})
    for source, target in ((inner, library), (library, world.repo)):
        world.git("submodule", "add", "-q", f"../{source.name}", "lib", cwd=target)
        world.git("commit", "-qm", "Add a submodule", cwd=target)
    world.git("submodule", "update", "-q", "--init", "--recursive")
    return library


def hand_in(desk, number):
    builder = desk.held(number)
    desk.world.git("commit", "-qam", "Change", cwd=folder(builder))
    stages.done(builder, None, "Built")


@pytest.mark.slow
def test_submodules_are_there_and_current_for_the_builder_the_reviewer_and_the_check(world, desk, library):
    desk = desk(check="grep -q good lib/value && test -e lib/lib/deep")
    settings = (world.repo / ".git/config").read_text()
    for value, lands in (("good too", True), ("bad", False)):
        number = desk.create()
        builder = desk.held(number)
        assert (folder(builder) / "lib/lib/deep").exists()
        world.commit({"value": f"{value}\n"}, library)
        world.git("submodule", "update", "-q", "--remote", cwd=folder(builder))
        hand_in(desk, number)
        assert (folder(desk.held(number)) / "lib/value").read_text() == f"{value}\n"
        assert desk.row(number).stage == ("review" if lands else "build")
        if lands:
            desk.approve(number)
            desk.settle()
            assert desk.row(number).state == "done"
    assert (world.repo / ".git/config").read_text() == settings


def test_submodules_that_the_user_has_need_no_network_and_those_they_lack_are_fetched(world, desk, library):
    away = library.rename(world.root / "away")
    desk = desk(check="test -e lib/lib/deep")
    desk.sweep()
    assert desk.rig.trunk_check.passed
    away.rename(library)
    world.git("submodule", "deinit", "-q", "--all")
    (world.repo / ".git/modules").rename(world.root / "modules")
    assert (folder(desk.held(desk.create())) / "lib/lib/deep").exists()
    assert "submodule" not in (world.repo / ".git/config").read_text()


@pytest.mark.parametrize("committed", [False, True])
def test_work_inside_a_submodule_stops_a_hand_in_and_is_salvaged_before_a_switch(world, desk, library, committed):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    desk.commit(builder, {"a": "a"})
    (folder(builder) / "lib/value").write_text("precious\n")
    if committed:
        world.git("commit", "-qam", "Fix", cwd=folder(builder) / "lib")
    with pytest.raises(RigError, match="work in a submodule"):
        stages.done(builder, None, "Built")
    rows.cancel(desk.human, number)
    desk.sweep()
    assert (folder(builder) / "lib/value").read_text() == "good\n"
    (kept,) = salvage.list_salvaged(desk.human)
    assert world.git("show", f"{kept['ref']}:value") == "precious"
    assert workspace.of(desk.rig, builder.caller).dirty() == []


@pytest.mark.slow
def test_a_submodule_is_checked_out_whole_or_not_at_all_however_little_room_there_is(world, desk):
    desk()
    world.git("config", "--global", "protocol.file.allow", "always")
    library = world.make_repo("library", {"value": "good\n"})
    disk = world.root / "disk"
    with disks.small(disk):
        repo = world.make_repo("disk/project")
        world.git("submodule", "add", "-q", library, "lib", cwd=repo)
        world.git("commit", "-qm", "Add a submodule", cwd=repo)
        for blocks in range(100):
            tree = Worktree(repo, disk / f"seat-{blocks}", "project/seat")
            tree.create("main")
            space = os.statvfs(disk)
            (disk / "filler").write_bytes(bytes((space.f_bavail - blocks) * space.f_frsize))
            try:
                tree.update_submodules(only_missing=True)
                break
            except (GitError, OSError):
                (disk / "filler").unlink()
            tree.update_submodules(only_missing=True)
            assert ((tree.path / "lib/value").read_text(), tree.status()) == ("good\n", []), blocks
        assert blocks > 0
        assert ((tree.path / "lib/value").read_text(), tree.status()) == ("good\n", [])


def test_a_submodule_left_with_an_empty_link_to_its_git_data_does_not_break_the_worktree(world, desk, library, mocker):
    def run_out_of_room(git, module, *_):
        (git.path / module.path / ".git").touch()
        raise GitError("No space left on device")

    desk()
    tree = Worktree(world.repo, world.root / "seat", "shop/seat")
    tree.create("main")
    failing = mocker.patch.object(submodules, "_update_from", side_effect=run_out_of_room)
    tree.update_submodules()
    mocker.stop(failing)
    assert tree.status() == []
    tree.update_submodules()
    assert (tree.path / "lib/lib/deep").exists()


def test_a_submodule_that_the_trunk_drops_leaves_the_worktrees(world, desk, library):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    rows.cancel(desk.human, number)
    desk.sweep()
    world.git("rm", "-q", "lib")
    world.git("commit", "-qm", "Drop the library")
    desk.sweep()
    assert not (folder(builder) / "lib").exists()


def test_a_submodule_can_be_replaced_by_its_files_and_what_was_inside_it_is_kept(world, desk, library):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    world.git("init", "-q", "experiment", cwd=folder(builder) / "lib")
    (folder(builder) / "lib/notes").write_text("precious\n")
    world.git("rm", "-q", "lib")
    world.commit({"lib/value": "vendored\n"})
    rows.cancel(desk.human, number)
    desk.sweep()
    assert (folder(builder) / "lib/value").read_text() == "vendored\n"
    assert world.git("show", f"{salvage.list_salvaged(desk.human)[0]['ref']}:notes") == "precious"
    assert list(folder(builder).parent.glob("*orphaned*/experiment/.git"))


@pytest.mark.slow
def test_a_submodule_whose_own_submodule_cannot_be_fetched_does_not_land(world, desk, library):
    world.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib", cwd=library)
    world.git("commit", "-qm", "Point at nothing", cwd=library)
    desk = desk(check="true")
    number = desk.create()
    builder = desk.held(number)
    world.git("fetch", "-q", "--no-recurse-submodules", cwd=folder(builder) / "lib")
    world.git("checkout", "-q", "origin/main", cwd=folder(builder) / "lib")
    hand_in(desk, number)
    desk.held(number)
    assert (desk.row(number).stage, "could not be checked out" in desk.row(number).findings) == ("build", True)


def test_a_new_file_that_a_submodules_move_would_overwrite_is_salvaged(world, desk, library):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    (folder(builder) / "lib/new").write_text("precious\n")
    world.commit({"new": "theirs\n"}, library)
    world.git("submodule", "update", "-q", "--remote")
    world.git("commit", "-qam", "Move the library")
    rows.cancel(desk.human, number)
    desk.sweep()
    assert world.git("show", f"{salvage.list_salvaged(desk.human)[0]['ref']}:new") == "precious"


@pytest.mark.slow
def test_a_patch_that_set_up_makes_in_a_submodule_is_not_work_but_an_edit_beside_it_is(world, desk, library):
    desk = desk(worktree={"setup": "echo patched >lib/value"})
    first = desk.create()
    desk.build(first, {"a": "a"})
    desk.approve(first)
    builder = desk.held(desk.create())
    desk.commit(builder, {"b": "b"})
    assert ((folder(builder) / "lib/value").read_text(), salvage.list_salvaged(desk.human)) == ("patched\n", [])
    (folder(builder) / "lib/value").write_text("mine\n")
    with pytest.raises(RigError, match="submodule"):
        stages.done(builder, None, "Built")


def test_a_set_up_cannot_point_the_users_hooks_at_a_worktree(world, desk):
    hook = world.repo / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\ntrue\n")
    hook.chmod(0o755)
    install = 'echo "exec $PWD/.venv/bin/lint" >$(git rev-parse --git-path hooks)/$name'
    desk = desk(worktree={"setup": f"for name in pre-commit commit-msg; do {install}; done"})
    desk.held(desk.create())
    assert (hook.read_text(), hook.with_name("commit-msg").exists()) == ("#!/bin/sh\ntrue\n", False)


@pytest.mark.parametrize("saved", ["DB=theirs\n", "DB=theirs\nNEW=1\n"])
def test_what_set_up_adds_to_a_copied_file_outlasts_the_user_saving_theirs(world, desk, saved):
    (world.repo / ".env").write_text("DB=theirs\n")
    desk = desk(worktree={"setup": "echo DB=own >>.env"})
    number = desk.create()
    builder = desk.held(number)
    (world.repo / ".env").write_text(saved)
    rows.cancel(desk.human, number)
    desk.held(desk.create())
    assert (folder(builder) / ".env").read_text() == f"{saved}DB=own\n"


@pytest.mark.slow
def test_gc_removes_a_clean_worktree_with_submodules_and_keeps_one_with_work_in_them(world, library):
    builder, reviewer = world.up()
    clean = builder.worktree
    worked = reviewer.worktree
    world.git("switch", "-qc", "idea", cwd=worked / "lib")
    world.commit({"idea": "x"}, worked / "lib")
    world.git("switch", "-q", "--detach", "HEAD^", cwd=worked / "lib")
    world.rig("down")
    actions = {entry["name"]: entry["action"] for entry in world.look(gc.collect, None, True)}
    assert (actions[str(clean)], actions[str(worked)], clean.exists()) == ("removed", "keep", False)
    assert str(clean) not in world.git("worktree", "list")


@pytest.mark.parametrize("stored", [b"echo one\r\necho two\r\n", b"echo one\r\necho two\n"])
@pytest.mark.slow
def test_a_file_that_git_always_sees_as_modified_is_nobodys_work(world, desk, stored):
    (world.repo / "run.bat").write_bytes(stored)
    world.git("add", "run.bat")
    world.commit({".gitattributes": "*.bat text eol=crlf\n"})
    desk = desk(check="test -e run.bat")
    number = desk.create(scope=["a"])
    builder = desk.held(number)
    (folder(builder) / "a").write_text("a")
    world.git("add", "-A", cwd=folder(builder))
    hand_in(desk, number)
    desk.approve(number)
    desk.settle()
    assert world.git("diff", "--name-only", "main^", "main") == "a"
    (number,) = desk.ready([{"run.bat": "echo three\n"}])
    desk.settle()
    assert (desk.row(number).state, (world.repo / "run.bat").read_bytes()) == ("done", b"echo three\r\n")
    assert salvage.list_salvaged(desk.human) == []


@pytest.mark.parametrize("ignored", [True, False])
def test_hooks_in_a_folder_that_git_does_not_track_run_in_a_worktree(world, desk, ignored):
    hooks = world.repo / ".husky/_"
    hooks.mkdir(parents=True)
    (hooks / "pre-commit").write_text("#!/bin/sh\ntest ! -e lint-error || { echo the hook says no; exit 1; }\n")
    (hooks / "pre-commit").chmod(0o755)
    if ignored:
        (hooks / ".gitignore").write_text("*\n")
    world.git("config", "core.hooksPath", ".husky/_")
    desk = desk()
    worktree = folder(desk.held(desk.create()))
    (worktree / "lint-error").touch()
    world.git("add", "-A", cwd=worktree)
    assert "the hook says no" in world.run("git", "commit", "-m", "Bad", cwd=worktree, status=1).stderr
    assert world.git("status", "--porcelain", cwd=worktree) == "A  lint-error"


@pytest.mark.parametrize("damage", [b"junk", b"", None])
def test_a_damaged_index_is_rebuilt_and_no_file_is_lost(world, desk, damage):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    desk.commit(builder, {"a": "a"})
    (folder(builder) / "README").write_text("edited\n")
    index = locate.git_folder(folder(builder)) / "index"
    if damage is None:
        index.unlink()
    else:
        index.write_bytes(damage)
    with pytest.raises(RigError, match=r"not committed: README\."):
        stages.done(builder, None, "Built")
    hand_in(desk, number)
    desk.approve(number)
    desk.settle()
    assert world.on_trunk("README") == "edited"


def test_a_seat_that_made_its_worktree_sparse_has_it_whole_for_the_next_row(world, desk):
    world.commit({"api/a": "a\n", "web/w": "w\n"})
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    world.git("sparse-checkout", "set", "api", cwd=folder(builder))
    rows.cancel(desk.human, number)
    desk.held(desk.create())
    assert (folder(builder) / "web/w").exists()


@pytest.mark.slow
def test_what_a_seat_installs_stays_out_of_the_users_environment(world):
    venv = world.repo / ".venv"
    world.run(sys.executable, "-m", "venv", "--without-pip", venv)
    world.env.update(VIRTUAL_ENV=str(venv), PATH=f"{venv}/bin:{world.env['PATH']}")
    builder, reviewer = world.up()
    with zipfile.ZipFile(wheel := world.root / "till-1-py3-none-any.whl", "w") as packed:
        packed.writestr("till.py", "")
        packed.writestr("till-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: till\nVersion: 1\n")
        packed.writestr("till-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        packed.writestr("till-1.dist-info/RECORD", "")
    builder.sh(f"pip install --no-index --disable-pip-version-check {wheel} && python -c 'import till'")
    assert "No module named" in reviewer.sh("python -m till", 1)
    assert "No module named" in world.run("python", "-m", "till", status=1).stderr
    assert not any(str(world.repo) in value for value in builder.env.values())


@pytest.mark.slow
def test_each_worktree_and_the_check_have_a_database_of_their_own(world, postgres):
    world.env["ADMIN"] = admin = postgres.database()
    world.env["SERVER"] = admin.rpartition("/")[0]
    world.install("psql", postgres.programs / "psql")
    own = 'psql -v ON_ERROR_STOP=1 -qAt "$SERVER/$RIG_WORKTREE_NAME" -c'
    services = {
        "setup": 'psql "$ADMIN" -qc "CREATE DATABASE $RIG_WORKTREE_NAME"',
        "teardown": 'psql "$ADMIN" -qc "DROP DATABASE $RIG_WORKTREE_NAME"',
    }

    def databases():
        with psycopg.connect(admin) as connection:
            return {
                name for (name,) in connection.execute("SELECT datname FROM pg_database WHERE datname ~ '^rig_shop'")
            }

    builder, reviewer = world.up(worktree=services, check=f"{own} 'CREATE TABLE orders ()'")
    names = {seat.env["RIG_WORKTREE_NAME"] for seat in (builder, reviewer)}
    assert names == {seat.env["COMPOSE_PROJECT_NAME"] for seat in (builder, reviewer)}
    for seat in (builder, reviewer):
        seat.sh(f"{own} 'CREATE TABLE orders ()'")
    row = world.create()
    builder.build(row)
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert [event["data"]["passed"] for event in world.events("trunk.checked")] == [True, True]
    assert (databases(), len(names)) == (names, 2)
    world.rig("down")
    assert databases() == set()
    world.rig("up", "shop")
    assert databases() == names


@pytest.mark.slow
def test_a_server_that_set_up_starts_runs_until_the_seat_is_stopped(world):
    builder, _ = world.up(worktree={"setup": "sleep 600 & echo $! >$HOME/$RIG_WORKTREE_NAME"})
    pid_file = world.home / builder.env["RIG_WORKTREE_NAME"]
    first = int(pid_file.read_text())
    world.rig("launch", builder.name)
    assert running(first)
    world.rig("down")
    until(lambda: not running(first))
    world.rig("up", "shop")
    assert running(int(pid_file.read_text()))
