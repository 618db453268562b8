"""git is killed while it checks out a submodule, by a filter on one of the files."""

import os
import sys

import pytest

from supervisor.host.git import git_recovery, locate, submodules, switching
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import Interrupted
from tests.support.world import until

SWITCH = """
import sys
from supervisor.host.git import switching
from supervisor.host.git.worktree import Worktree
tree = Worktree(sys.argv[1], sys.argv[2], "shop/seat")
switching.switch(tree, tree.commit("main"), None, "for a row")
"""


def version(number):
    return dict.fromkeys(["a", "middle", "z"], f"{number}\n")


def contents(tree):
    return {name: (tree.path / "lib" / name).read_text() for name in version(0)}


@pytest.fixture
def tree(world, mocker):
    """A new worktree. Its submodule is not yet checked out."""
    mocker.patch.dict(os.environ, world.env, clear=True)
    world.git("config", "--global", "protocol.file.allow", "always")
    library = world.make_repo("library", version(1) | {".gitattributes": "middle filter=fatal\n"})
    world.git("submodule", "add", "-q", library, "lib")
    world.git("commit", "-qm", "Add a submodule")
    tree = Worktree(world.repo, world.root / "seat", "shop/seat")
    tree.create("main")
    return tree


def move_submodule(world):
    world.commit(version(2), world.root / "library")
    world.git("submodule", "update", "-q", "--remote")
    world.git("commit", "-qam", "Move the submodule")


def switch_and_kill(world, tree, victim):
    world.git("config", "--global", "filter.fatal.smudge", "kill -9 $PPID" if victim == "git" else "kill -9 0")
    if victim == "git":
        with pytest.raises(GitError, match="signal 9"):
            switching.switch(tree, tree.commit("main"), None, "for a row")
    else:
        world.run(sys.executable, "-c", SWITCH, world.repo, tree.path, status=-9)
        until(lambda: not world.processes())
    world.git("config", "--global", "--unset", "filter.fatal.smudge")


def age_locks(tree):
    for lock in locate.entry_folder(tree.path).rglob("*.lock"):
        os.utime(lock, (1, 1))


@pytest.mark.parametrize("victim", ["git", "supervisor"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_killed_checkout_is_finished_once_its_lock_is_stale(world, tree, monkeypatch, victim, is_first):
    monkeypatch.setattr(git_recovery, "STALE_LOCK", 1000)
    if not is_first:
        tree.update_submodules()
    move_submodule(world)
    switch_and_kill(world, tree, victim)
    with pytest.raises(Interrupted):
        git_recovery.repair(tree)
    age_locks(tree)
    git_recovery.repair(tree)
    assert (contents(tree), tree.dirty()) == (version(2), [])


@pytest.mark.parametrize("git_was_seen_to_end", [True, False])
def test_a_switch_that_was_killed_before_it_came_to_the_submodules_is_finished(
    world, tree, monkeypatch, git_was_seen_to_end
):
    tree.update_submodules()
    move_submodule(world)
    run = tree.run

    def die(*_, **__):
        raise KeyboardInterrupt

    def die_after_checkout(*words, **options):
        output = run(*words, **options)
        return die() if words[0] == "checkout" else output

    with monkeypatch.context() as dying:
        dying.setattr(tree, "update_submodules", die)
        if not git_was_seen_to_end:
            dying.setattr(tree, "run", die_after_checkout)
        with pytest.raises(KeyboardInterrupt):
            switching.switch(tree, tree.commit("main"), None, "for a row")
    assert (tree.head(), contents(tree)) == (world.git("rev-parse", "main"), version(1))
    git_recovery.repair(tree)
    assert (contents(tree), tree.dirty()) == (version(2), [])


def test_a_killed_move_that_has_nothing_to_do_with_a_submodule_leaves_its_edits(world, tree):
    tree.update_submodules()
    (tree.path / "lib/z").write_text("patched\n")
    old = tree.head()
    world.commit({"other": "new\n"})
    new = world.git("rev-parse", "main")

    def move_and_die():
        with git_recovery.moving(tree, old, new):
            tree.run("checkout", "--quiet", "--detach", new)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        move_and_die()
    git_recovery.repair(tree)
    assert (tree.head(), contents(tree)["z"]) == (new, "patched\n")


def test_an_edit_made_after_the_kill_is_salvaged_and_one_made_after_the_repair_is_left(world, tree):
    tree.update_submodules()
    move_submodule(world)
    switch_and_kill(world, tree, "supervisor")
    (tree.path / "lib/z").write_text("precious\n")
    age_locks(tree)
    git_recovery.repair(tree)
    (ref,) = world.git("for-each-ref", "--format=%(refname)", "refs/rig/salvage").split()
    assert world.git("show", f"{ref}:z") == "precious"
    (tree.path / "lib/z").write_text("later\n")
    git_recovery.repair(tree)
    assert (tree.path / "lib/z").read_text() == "later\n"


@pytest.mark.parametrize("unwritten", ["link", "HEAD"])
def test_a_first_checkout_that_was_killed_while_git_held_no_lock_is_finished(world, tree, mocker, unwritten):
    check_out = submodules._check_out

    def stop_early(*arguments):
        check_out(*arguments)
        if unwritten == "link":
            (tree.path / "lib/.git").write_text("")
        else:
            world.git("symbolic-ref", "HEAD", "refs/heads/unborn", cwd=tree.path / "lib")
        raise KeyboardInterrupt

    failing = mocker.patch.object(submodules, "_check_out", side_effect=stop_early)
    with pytest.raises(KeyboardInterrupt):
        tree.update_submodules(only_missing=True)
    mocker.stop(failing)
    git_recovery.repair(tree)
    assert (contents(tree), tree.dirty()) == (version(1), [])


def test_a_lock_that_an_agents_killed_git_left_in_a_submodule_stops_no_switch(world, tree):
    tree.update_submodules()
    (locate.git_folder(tree.path / "lib") / "index.lock").touch()
    age_locks(tree)
    move_submodule(world)
    switching.switch(tree, tree.commit("main"), None, "for a row")
    assert (contents(tree), tree.dirty()) == (version(2), [])


@pytest.mark.parametrize("was_initialised", [True, False])
def test_a_submodule_whose_clone_was_killed_is_cloned_again(world, tree, was_initialised):
    data = locate.entry_folder(tree.path) / "modules/lib"
    data.mkdir(parents=True)
    (tree.path / "lib/.git").write_text(f"gitdir: {data}\n")
    if was_initialised:
        world.git("init", "-q", "--bare", data)
        world.git("config", "core.bare", "false", cwd=data)
    tree.update_submodules(only_missing=True)
    assert (contents(tree), tree.dirty()) == (version(1), [])


def test_a_submodule_that_could_not_be_fetched_at_first_is_checked_out_once_it_can_be(world, tree):
    library = world.root / "library"
    world.commit(version(2), library)
    world.git("update-index", "--cacheinfo", f"160000,{world.git('rev-parse', 'HEAD', cwd=library)},lib", cwd=tree.path)
    world.git("commit", "-qm", "Move the submodule", cwd=tree.path)
    away = library.rename(world.root / "away")
    tree.update_submodules()
    assert not (tree.path / "lib/a").exists()
    away.rename(library)
    tree.update_submodules()
    assert (contents(tree), tree.dirty()) == (version(2), [])
