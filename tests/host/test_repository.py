"""GitPython reads some of git's files itself. Our answers must be git's, whatever the repository's format."""

import os

import psutil
import pytest

from supervisor.host.git import merging, pushing, remotes, switching
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree

ODD_CONFIG = b'[user] name = Andr\xe9\n[remote.old]\nurl = "../a;b"\n'
FORMATS = {
    "usual": [],
    "sha256": ["--object-format=sha256"],
    "reftable": ["--ref-format=reftable"],
    "odd config": [],
    "bare": [],
}


@pytest.fixture(params=FORMATS)
def checkout(request, world):
    path = world.root / "costs $HOME"
    if world.run("git", "init", "-qb", "main", *FORMATS[request.param], path, status=None).returncode:
        pytest.skip(f"this git has no {request.param}")
    world.commit({"a": "1"}, path)
    if request.param == "odd config":
        with (path / ".git/config").open("ab") as config:
            config.write(ODD_CONFIG)
    if request.param == "bare":
        world.git("clone", "-q", "--bare", "-o", "first", path, world.root / "bare")
        path = world.root / "bare/main"
        world.git("worktree", "add", "-q", path, "main", cwd=path.parent)
    return path


def test_refs_commits_remotes_and_settings_are_as_git_has_them(world, checkout):
    git = Git(checkout)
    first = world.git("rev-parse", "HEAD", cwd=checkout)
    tree = Worktree(checkout, world.root / "tree", "shop/builder")
    tree.create(first, "side")
    world.commit({"b": "2"}, tree.path)
    second = world.git("rev-parse", "HEAD", cwd=tree.path)

    assert (git.head(), git.tip("main"), git.branch(), git.default_trunk()) == (first, first, "main", "main")
    assert (tree.head(), git.tip("side"), tree.branch()) == (second, second, "side")
    assert (git.is_ancestor(first, second), git.is_ancestor(second, first)) == (True, False)
    assert (git.fork_point("main", "side"), git.changed("main", "side")) == (first, ["b"])
    assert (git.branches_sharing("main", "side"), git.subjects("main", "side")) == ({"side"}, ["Write b"])
    assert (git.commit("absent"), git.has_branch("absent"), git.checkout_of("side")) == (None, False, tree.path)
    assert merging.try_merge(git, "main", "side").conflicts == []

    remotes.add(git, "origin", str(checkout))
    remotes.fetch(git, "origin", "side")
    assert remotes.names(git) == world.git("remote", cwd=checkout).split()
    assert (git.tip("refs/remotes/origin/side"), remotes.tip(git, "origin", "side")) == (second, second)
    git.configure("a.b", '"c" ; d')
    assert (git.configured("a.b"), git.configured("gc.auto")) == ('"c" ; d', None)

    (tree.path / "b").write_text("unsaved")
    (salvaged,) = switching.switch(tree, first, None, "for a test").refs
    assert (tree.head(), tree.branch()) == (first, None)
    assert world.git("show", f"{salvaged}:b", cwd=checkout) == "unsaved"


def test_a_repo_runs_no_hook_leaves_no_child_and_never_takes_a_failure_for_no(world):
    git = Git(world.repo)
    hook = world.repo / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    os.chmod(hook, 0o755)
    children = psutil.Process().children()
    git.make_branch("side", "main")
    with git.open_repo() as repo, pytest.raises(NotImplementedError):
        repo.commit("side")
    assert psutil.Process().children() == children

    with pytest.raises(GitError, match="`git merge-base` failed"):
        git.is_ancestor("absent", "main")
    (world.repo / ".git/config").write_text("[broken")
    for question in (git.commit, git.has_branch, git.configured):
        with pytest.raises(GitError, match="bad config"):
            question("side")


def test_a_push_that_another_of_the_same_commit_overtakes_has_still_arrived(world):
    remote = world.root / "remote.git"
    world.git("clone", "-q", "--bare", world.repo, remote)
    commit = world.git("rev-parse", "main")
    hook = remote / "hooks/update"  # It runs after the push has read the ref, and before it sets it.
    hook.write_text('#!/bin/sh\ngit update-ref "$1" "$3"\n')
    hook.chmod(0o755)
    arrived, _ = pushing.push_each(Git(world.repo), str(remote), {"refs/rig/work/one": commit}, {}, {})
    assert arrived == {"refs/rig/work/one"}
