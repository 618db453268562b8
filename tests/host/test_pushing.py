"""A push is the one that the user's own `git push` would have made, and checkpoints are judged before they leave."""

import pytest

from supervisor.cluster import work_sync
from supervisor.host.git import pushing
from supervisor.host.git.repository import Git
from supervisor.ops import secrets
from supervisor.seats import workspace
from tests.support.builder import COMMIT, Builder

POINTER = f"version https://git-lfs.github.com/spec/v1\\noid sha256:{'1' * 64}\\nsize 5\\n"


@pytest.fixture
def origin(world):
    bare = world.root / "origin.git"
    world.git("clone", "-q", "--bare", world.repo, bare)
    world.git("remote", "add", "origin", f"file://{bare}")
    return bare


@pytest.fixture
def lfs(world, origin):
    """With its filters, and without its pre-push hook."""
    world.git("lfs", "install", "--skip-repo")
    world.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", ".gitignore": "hooks/\n"})
    world.git("push", "-q", "origin", "main")
    world.git("config", "core.hooksPath", "hooks")
    write_hook(world, "true")


def write_hook(world, script):
    hook = world.repo / "hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def stored(origin):
    return [path.read_text() for path in origin.glob("lfs/objects/*/*/*")]


def test_the_users_hook_runs_as_for_their_own_push_and_a_refusal_waits_with_its_words(world, desk, origin):
    world.git("config", "core.hooksPath", "hooks")
    write_hook(world, 'echo "$1 $OWN $(git config core.hooksPath) $(git ls-files "READ*")"; test -e ../allowed')
    world.env["OWN"] = "theirs"
    desk = desk(land={"push": True})
    builder = Builder(desk)
    builder.sh("echo a >a" + COMMIT)
    builder.done()
    desk.approve(builder.number)
    desk.sweep(2)
    assert (builder.row.stage, builder.row.rounds) == ("land", 0)
    assert "origin theirs hooks README" in builder.row.problems.last_error
    assert world.git("ls-tree", "main", "a", cwd=origin) == ""
    (world.root / "allowed").touch()
    desk.settle()
    assert world.git("show", "main:a", cwd=origin) == "a"


@pytest.mark.usefixtures("lfs")
def test_lfs_objects_go_with_the_trunk_but_not_before_the_hook_agrees(world, desk, origin):
    write_hook(world, "test -e ../allowed")
    desk = desk(land={"push": True})
    builder = Builder(desk)
    builder.sh("echo first >a.bin" + COMMIT + "; echo second >a.bin" + COMMIT)
    builder.done()
    desk.approve(builder.number)
    desk.sweep(2)
    assert stored(origin) == []
    (world.root / "allowed").touch()
    desk.settle()
    world.git("clone", "-q", f"file://{origin}", fresh := world.root / "fresh")
    assert ((fresh / "a.bin").read_text(), sorted(stored(origin))) == ("second\n", ["first\n", "second\n"])


@pytest.mark.usefixtures("lfs")
def test_an_lfs_pointer_needs_its_object_here_or_on_the_remote(world, desk, origin):
    desk = desk(land={"push": True})
    builder = Builder(desk)
    builder.sh(f"printf '{POINTER}' | tee a.bin >sample.txt" + COMMIT)
    refusal = builder.refusal()
    assert ("a.bin, in" in refusal, "neither here nor" in refusal, "sample.txt" in refusal) == (True, True, False)

    secrets.put(desk.human, "KEY", "kept-in-the-vault")
    builder.sh("git reset -q --hard origin/main; echo kept-in-the-vault >a.bin" + COMMIT)
    assert "the secret KEY" in builder.refusal()

    builder.sh("git reset -q --hard origin/main; echo elsewhere >a.bin" + COMMIT + "; git lfs push origin HEAD")
    world.run("rm", "-r", world.repo / ".git/lfs/objects")
    assert builder.lands()


@pytest.mark.usefixtures("lfs")
def test_a_checkpoint_takes_its_lfs_objects_and_leaves_whatever_has_a_finding(world, desk, origin, mocker):
    desk = desk(land={"push": True})
    builder = Builder(desk)
    mocker.patch.object(work_sync.WorkSync, "is_used_by", return_value=True)
    desk.context.sharing = work_sync.WorkSync(desk.context)

    def checkpoint():
        desk.context.sharing.checkpoint(desk.rig, workspace.of(desk.rig, builder.session.caller), builder.row)
        return set(world.git("log", "--all", "--format=", "--name-only", "^main", cwd=origin).split())

    builder.sh("echo kept >a.bin" + COMMIT + "; echo loose >b.bin; echo A=b >.env.local; ln -s /etc out")
    assert (checkpoint(), sorted(stored(origin))) == ({"a.bin", "b.bin"}, ["kept\n", "loose\n"])
    builder.sh("rm out" + COMMIT + "; git rm -q .env.local; echo c >c" + COMMIT)
    assert checkpoint() == checkpoint() == {"a.bin", "b.bin"}
    (withheld,) = desk.events("row.withheld")
    assert withheld.data["commit"] == Git(builder.tree).commit("HEAD")
    builder.follow(builder.refusal())
    assert checkpoint() == {"a.bin", "b.bin", "c"}


def test_a_supervisor_that_dies_just_after_its_push_lands_the_row_once(world, desk, origin, mocker):
    desk = desk(land={"push": True})
    (number,) = desk.ready([{"a": "a"}])
    push = pushing.push

    def push_and_die(*arguments):
        push(*arguments)
        raise SystemExit

    dying = mocker.patch.object(pushing, "push", side_effect=push_and_die)
    with pytest.raises(SystemExit):
        desk.settle()
    mocker.stop(dying)
    desk.settle()
    assert desk.row(number).state == "done"
    assert world.git("log", "main", cwd=origin).count("Rig-Row") == 1
