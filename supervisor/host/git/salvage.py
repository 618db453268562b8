"""Keeping a worktree's work on a salvage ref, before something that would lose it."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import locate, remotes, submodules
from supervisor.host.git.runner import IDENTITY
from supervisor.host.git.worktree import Worktree

SALVAGE = "refs/rig/salvage"
FETCH_BY_ID = {"protocol.file.allow": "always", "protocol.version": "2"}


def keep_work(tree: Worktree, why: str, uncommitted: Sequence[str], *, leaving: str | None = None) -> str | None:
    """Keep these files, and commits that only HEAD or the branch that we are `leaving` reaches."""
    head = tree.head()
    paths = [path for path in uncommitted if not path.endswith("/")]  # A repository cannot be added.
    if paths:
        head = snapshot(tree, head, paths, why)
    elif _is_on_lasting_branch(tree, leaving) or is_reachable(tree, head, leaving) or _is_only_visiting(tree, head):
        return None
    return keep_commit(tree, head, why)


def _is_on_lasting_branch(tree: Worktree, leaving: str | None) -> bool:
    """Say whether HEAD is on a branch that keeps it. A sandbox's own branches go when the sandbox does."""
    return not tree.enclosure and tree.branch() not in (None, leaving)


def _is_only_visiting(tree: Worktree, head: str) -> bool:
    """Say whether HEAD is detached at a submitted commit that we keep anyway, such as an attempt at a race."""
    return not tree.branch() and bool(tree.outside.refs(f"refs/rig/heads/*/{head}", "objectname"))


def keep_commit(tree: Worktree, commit: str, why: str) -> str:
    """Put a commit on a salvage ref, and return the ref.

    A switch that fails after this is tried again. It then finds the same files already kept, and gets the same ref.
    """
    tree.bring_out(commit)
    tree_and_parents = tree.outside.log("%T %P", "-1", commit).split()
    earlier = tree.outside.refs(f"{SALVAGE}/{tree.label}", "tree", "parent")
    if earlier and len(tree_and_parents) == 2:
        latest_ref, latest_tree, latest_parents = earlier[-1]
        if [latest_tree, *latest_parents.split()] == tree_and_parents:
            return latest_ref
    ref = f"{SALVAGE}/{tree.label}/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{commit[:7]}"
    tree.outside.run("update-ref", "--create-reflog", "-m", why, ref, commit)
    return ref


def is_reachable(tree: Worktree, commit: str, apart_from: str | None = None) -> bool:
    """Say whether a salvage ref or a branch, other than `apart_from`, reaches a commit."""
    excluded = [f"--exclude={apart_from}"] if apart_from else []
    others = ("--not", *excluded, "--branches", f"--glob={SALVAGE}", "--")
    return not tree.outside.run("rev-list", "-1", tree.bring_out(commit), *others)


def snapshot(tree: Worktree, head: str, paths: Sequence[str], why: str, *, staged: bool = True) -> str:
    """Make a commit of these files as they are, on top of `head`. A staged version becomes a second parent."""
    on_disk = _write_tree(tree, head, paths)
    parents = ["-p", head]
    if staged:
        unmerged, in_index, _ = tree.call("write-tree")
        if not unmerged and in_index not in (on_disk, tree.run("rev-parse", f"{head}^{{tree}}")):
            parents += ["-p", tree.run("commit-tree", in_index, "-p", head, "-m", "Staged files", env=IDENTITY)]
    return tree.bring_out(tree.run("commit-tree", on_disk, *parents, "-m", f"Uncommitted work: {why}", env=IDENTITY))


def _write_tree(tree: Worktree, head: str, paths: Sequence[str]) -> str:
    """Write a git tree with an index of our own, so that the worktree's index stays as it is."""
    folder = locate.git_folder(tree.path)
    index = folder / "rig-index"
    listing = folder / "rig-paths"
    env = {"GIT_INDEX_FILE": str(index), **IDENTITY}
    try:
        tree.run("read-tree", head, env=env)
        known = set(tree.paths("ls-tree", "-r", "--name-only", head))
        names = [os.fsencode(path) for path in paths if path in known or os.path.lexists(tree.path / path)]
        if names:
            files.write(listing, b"\0".join(names), durable=False)
            tree.run("add", "--all", "--force", f"--pathspec-from-file={listing}", "--pathspec-file-nul", env=env)
        return tree.run("write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)
        listing.unlink(missing_ok=True)


def keep_submodules(tree: Worktree, why: str, moving: Sequence[Path]) -> list[str]:
    """Keep the work inside submodules among our own refs, since a submodule's refs go with the worktree.

    Untracked files are kept only from those that are `moving`. In the others they stay where they are.
    """
    refs = []
    for submodule in submodules.checked_out(tree):
        inner = Worktree(submodule.path, submodule.path, tree.label, submodule.wall)
        name = inner.path.relative_to(tree.path)
        paths = [path for path in inner.uncommitted() if not path.endswith("/")]
        is_moving = any(inner.path.is_relative_to(folder) for folder in moving)
        if not (submodules.has_edits(inner) or (paths and is_moving)):
            continue
        if tree.fixtures().get(f"{name}/") == tree.signature(f"{name}/"):
            tree.note(set_up=None)  # Set-up made those changes, and will make them again.
            continue
        where = f"{why}, in the submodule {name}"
        commit = snapshot(inner, inner.head(), paths, where) if paths else inner.head()
        tree.run("fetch", *remotes.QUIET_FETCH, str(inner.path), commit, settings=FETCH_BY_ID)
        ref = keep_commit(tree, commit, where)
        inner.run("update-ref", ref, commit)  # So that it no longer counts as existing nowhere else.
        refs.append(ref)
    return refs


def leave_sandbox(tree: Worktree) -> list[str]:
    """Take a worktree out of its sandbox. Return the salvage refs of what only the sandbox had."""
    enclosure = tree.enclosure
    if not enclosure:
        return []
    refs = [keep_commit(tree, tip, "left in a sandbox") for tip in enclosure.own_tips() if not is_reachable(tree, tip)]
    enclosure.remove()
    return refs


def undo_setup_changes(tree: Worktree, dirty_before: set[str]) -> None:
    """Stop a set-up command's changes from counting as work.

    Its new files become fixtures. Its edits are salvaged and then undone.
    """
    changed = [path for path in tree.dirty() if path not in dirty_before]
    if not changed:
        return
    tracked = tree.tracked()
    tree.add_fixtures([path for path in changed if path not in tracked])
    edited = [path for path in changed if path in tracked]
    if edited:
        why = "changed during set-up"
        keep_commit(tree, snapshot(tree, tree.head(), edited, why), why)
        tree.run("checkout", "--quiet", "--", *edited)


def restore(tree: Worktree, ref: str) -> bool:
    """Put salvaged files back as uncommitted ones, if the worktree is still at the commit that they came from."""
    if tree.commit(f"{ref}^") != tree.head():
        return False
    tree.run("read-tree", "-m", "-u", "HEAD", ref)
    tree.run("reset", "--quiet")
    return True
