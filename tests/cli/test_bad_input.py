"""One clear error each, nothing half made and nothing lost."""

import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.world import BUILDER


def assert_nothing_made(world):
    assert (world.json("ps"), world.supervisor()) == ([], None)
    assert not (world.state / "worktrees").exists()


def test_no_repository(world):
    assert "not in a git repository" in world.refusal("up", "pair", cwd=world.home)
    assert "not in a git repository" in world.refusal("init", cwd=world.home)
    assert_nothing_made(world)


def test_no_commits(world):
    empty = world.root / "empty"
    world.git("init", "-q", empty)
    assert "no commits" in world.refusal("up", world.team_file(), cwd=empty)
    assert_nothing_made(world)


def test_no_tmux(world):
    world.install("tmux", None)
    assert "tmux is not on the PATH" in world.refusal("up", world.team_file())
    assert_nothing_made(world)


def test_no_git(world):
    world.install("git", None)
    assert "git is not on the PATH" in world.refusal("up", world.team_file())
    assert_nothing_made(world)


def test_no_agent_cli(world):
    assert world.refusal("up", "core").count("claude is not on the PATH") == 1
    assert_nothing_made(world)


def test_a_broken_team_file(world):
    (world.repo / "rig.yaml").write_text("pods:\n  - id: a\n    members:\n      - id: b\n        runtime: clod\n")
    assert "rig.yaml:4: there is no runtime clod" in world.refusal("up", status=2)
    assert "Did you mean pair?" in world.refusal("up", "piar", status=2)
    assert_nothing_made(world)


def test_a_file_to_copy_that_git_would_commit(world):
    (world.repo / "secret.txt").write_text("x")
    assert ".gitignore" in world.refusal("up", world.team_file(worktree={"copy": ["secret.txt"]}), status=2)
    assert_nothing_made(world)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_store_from_a_newer_release_is_refused_untouched(world):
    world.rig("ps")
    with closing(sqlite3.connect(world.state / "store.db")) as store:
        store.execute("PRAGMA user_version = 999")
    before = (world.state / "store.db").read_bytes()
    assert "newer than this rig" in world.refusal("ps")
    assert "newer than this rig" in world.rig("doctor", status=1).stdout
    assert (world.state / "store.db").read_bytes() == before


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_write_that_the_disk_refuses_is_not_acknowledged(world):
    world.up(BUILDER)
    world.rig("down")
    kept = world.create("Before")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    words = [world.rig_program, "queue", "create", "--rig", "shop", "--summary", "After", "--body-file", "-"]
    done = subprocess.run(words, input="x" * 900_000, env=world.env, text=True, capture_output=True, preexec_fn=no_room)
    assert (done.returncode, done.stdout) == (1, "")
    assert "disk" in done.stderr
    assert "Traceback" not in done.stderr
    assert [row["id"] for row in world.json("queue", "list")] == [kept]


@pytest.mark.slow
def test_numbers_and_text_out_of_range(world):
    world.up(BUILDER)
    assert "no row 99" in world.refusal("queue", "show", "99")
    world.refusal("queue", "show", "9" * 30, status=2)
    assert "duration" in world.refusal("wait", "1", "--timeout", "soon", status=2)
    assert "1 MiB" in world.refusal("send", "builder", "--text-file", "-", input="x" * (2**20 + 1), status=2)
    assert "empty" in world.refusal("send", "builder", " ", status=2)
    assert "regular expression" in world.refusal("transcript", "builder", "--grep", "(", status=2)
    assert world.json("inbox") == []
