"""git is killed part way through a file, by a limit on the size of what it may write."""

import shutil
import subprocess
import sys
from unittest import mock

import pytest

from supervisor.host import files
from supervisor.host.git import git_recovery, salvage
from supervisor.host.git.clone import Clone
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.seats import launch, workspace
from supervisor.work import guard_audit
from tests.support.desk import Desk
from tests.support.world import until

CHANGE = {"README": "Rewritten\n", "a-new": "New\n", "big": "0123456789\n" * 20_000}


@pytest.fixture
def die_in(world, monkeypatch):
    monkeypatch.setattr(git_recovery, "STALE_LOCK", 1000)
    order = world.root / "die-in"
    real = shutil.which("git")
    wrapper = world.root / "git"
    wrapper.write_text(
        f"#!/bin/sh\n[ ! -e {world.root}/survive ] || trap '' XFSZ\n"
        f'[ -e {order} ] && case "$*" in *"$(cat {order})"*) rm {order}; ulimit -c 0; ulimit -f 100;; esac\n'
        f'exec {real} "$@"\n'
    )
    wrapper.chmod(0o755)
    world.install("git", wrapper)
    return order.write_text


def salvaged(world):
    return world.git("for-each-ref", "--format=%(refname)", "refs/rig/salvage").split()


def test_a_landing_whose_git_was_killed_is_kept_taken_back_and_finished(world, die_in):
    with Desk(world) as desk:
        (row,) = desk.ready([CHANGE])
        die_in("--ff-only")
        desk.sweep_until(lambda: desk.row(row).problems.last_error)
        assert world.git("status", "--porcelain") == ""
        (ref,) = salvaged(world)
        assert 0 < len(world.git("show", f"{ref}:big")) < len(CHANGE["big"]) - 1
        desk.settle()
        assert (world.repo / "big").read_text() == CHANGE["big"]


def test_edits_made_while_a_full_disk_keeps_the_leftovers_there_are_left(world, die_in, monkeypatch):
    world.commit({"notes": "one\n", "other": "other\n"})
    with Desk(world) as desk:
        (row,) = desk.ready([CHANGE | {"notes": "one\ntwo\n", "other": "changed\n"}])
        die_in("--ff-only")
        with monkeypatch.context() as full:
            full.setattr(salvage, "snapshot", mock.Mock(side_effect=OSError(28, "No space left on device")))
            desk.sweep_until(lambda: desk.row(row).problems.last_error)
        assert 0 < (world.repo / "big").stat().st_size < len(CHANGE["big"])
        (world.repo / "a-new").write_text("Ne")
        (world.repo / "notes").write_text("")
        (world.repo / "other").unlink()
        desk.sweep_until(lambda: "in the way: a-new, notes, other." in desk.row(row).problems.last_error)
        assert world.git("status", "--porcelain").split() == ["M", "notes", "D", "other", "??", "a-new"]


LAND = """
import sys
from supervisor.host.git import advancing
from supervisor.host.git.repository import Git
advancing.advance(Git(sys.argv[1]), "main", *sys.argv[2:])
"""


@pytest.mark.parametrize("edited", [False, True])
def test_a_supervisor_that_is_killed_with_its_git_is_cleared_up_after(world, edited):
    world.commit({".gitattributes": "middle filter=fatal\n", "middle": "old\n", "z": "one\ntwo\n"})
    world.git("switch", "-qc", "row")
    world.commit({"a": "new\n", "middle": "new\n", "z": "one\ntwo\nthree\n"})
    world.git("switch", "-q", "main")
    old, new = world.git("rev-parse", "main", "row").split()
    world.git("config", "filter.fatal.smudge", "kill -9 0")
    world.run(sys.executable, "-c", LAND, world.repo, old, new, status=-9)
    until(lambda: not world.processes())
    world.git("config", "--unset", "filter.fatal.smudge")
    assert (world.repo / ".git/index.lock").exists()
    if edited:
        (world.repo / "z").write_text("")
        refusal = subprocess.run([sys.executable, "-c", LAND, world.repo, old, new], env=world.env, capture_output=True)
        assert b"in the way" in refusal.stderr
        assert (world.git("rev-parse", "main"), world.git("status", "--porcelain")) == (old, "M z")
    else:
        world.run(sys.executable, "-c", LAND, world.repo, old, new)
        assert (world.git("rev-parse", "main"), world.git("status", "--porcelain")) == (new, "")


@pytest.mark.parametrize("command", ["read-tree -m", "checkout --quiet"])
def test_half_a_move_is_not_taken_for_a_seats_own_work(world, die_in, command):
    with Desk(world) as desk:
        seat = desk.context.seat("dev-reviewer@shop")
        tree = workspace.of(desk.rig, seat)
        world.commit(CHANGE)
        die_in(command)
        desk.store.seats.update(seat, checkout=desk.create() if "checkout" in command else None)
        with pytest.raises(GitError):
            workspace.tidy(desk.context, seat.name, bool)
        assert list(guard_audit.edits(desk.context, seat, tree, None)) == []
        workspace.tidy(desk.context, seat.name, bool)
        assert (tree.head(), tree.dirty()) == (world.git("rev-parse", "main"), [])
        assert not desk.context.seat(seat.name).has_unsubmitted_work
        assert len(salvaged(world)) == 1


def test_a_worktree_that_git_never_finished_is_made_again(world):
    path = world.root / "half"
    world.git("worktree", "add", "--lock", "--no-checkout", "--detach", path)
    tree = Worktree(world.repo, path, "half")
    assert not tree.exists()
    tree.create("main")
    assert (tree.exists(), tree.dirty(), list(world.root.glob("half.*"))) == (True, [], [])


def test_on_a_full_disk_the_human_is_told_and_no_author_is_blamed_for_the_check(world, monkeypatch):
    with Desk(world, check=f"test ! -e file -o -e {world.root}/room") as desk:
        desk.sweep()
        row = desk.create()
        desk.build(row, {"file": "text"})
        monkeypatch.setattr(files, "LEAST_ROOM", 1 << 60)
        desk.sweep_until(lambda: "proves nothing" in desk.row(row).problems.last_error)
        assert (desk.row(row).rounds, desk.rig.broken_trunks) == (0, {})
        assert "disk" in [ask.kind for ask in desk.asks()]
        monkeypatch.undo()
        (world.root / "room").touch()
        desk.approve(row)
        desk.settle()
        desk.sweep()
        assert (desk.row(row).state, desk.asks()) == ("done", [])


def test_a_restart_that_fails_with_nobody_waiting_is_tried_again_and_bounded(world, monkeypatch):
    with Desk(world, supervise={"max_restarts": 1}) as desk:
        seat = desk.store.seats.update(desk.store.seats.all()[0], relaunch=None)
        with monkeypatch.context() as full:
            full.setattr(files, "LEAST_ROOM", 1 << 60)
            for _ in range(3):
                launch.fail(desk.context, seat, "No space left on device")
        for state in ("starting", "failed"):
            launch.fail(desk.context, seat, "tmux failed")
            assert (desk.context.seat(seat.name).state, desk.context.seat(seat.name).reason) == (state, "tmux failed")


@pytest.mark.parametrize("stays_full", [False, True])
def test_a_checkout_that_says_it_passed_with_a_file_half_written_is_put_right(world, die_in, monkeypatch, stays_full):
    (world.root / "survive").touch()  # Then the write only fails, as on a full disk, and git exits with 0.
    with Desk(world) as desk:
        seat = desk.context.seat("dev-reviewer@shop")
        tree = workspace.of(desk.rig, seat)
        world.commit(CHANGE)
        die_in("checkout --quiet")
        with monkeypatch.context() as full:
            if stays_full:
                full.setattr(salvage, "snapshot", mock.Mock(side_effect=OSError(28, "No space left on device")))
            with pytest.raises(GitError, match="unable to write file big"):
                workspace.switch(desk.context, desk.rig, seat, workspace.trunk_tip(desk.rig), "rig/shop/row/1", "a row")
        workspace.ensure(desk.context, desk.rig, seat)
        assert (tree.path / "big").read_text() == CHANGE["big"]
        assert tree.dirty() == []


def test_no_check_is_run_in_a_clone_with_a_file_half_written(world, die_in):
    (world.root / "survive").touch()
    with Desk(world):
        world.commit(CHANGE)
        die_in("checkout --quiet")
        with pytest.raises(GitError, match="unable to write file big"):
            Clone(world.repo, world.root / "clone").create(world.git("rev-parse", "main"), "main")
