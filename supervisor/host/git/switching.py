"""Moving a worktree of ours to another commit, or out of the way. A switch first salvages all that it would lose."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files
from supervisor.host.git import (
    entries,
    git_recovery,
    lfs,
    line_endings,
    locate,
    path_case,
    remotes,
    salvage,
    submodules,
)
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import KEEP_REFLOG, NOT_SPARSE, Worktree

# The file that git keeps while a command is unfinished, and that command.
UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "sequencer": "cherry-pick",
}


class Salvaged(NamedTuple):
    refs: list[str]
    has_files: bool  # Whether the worktree had uncommitted files. They are on the first ref.


def switch(tree: Worktree, commit: str, branch: str | None, why: str) -> Salvaged:
    """Check out `commit`, and move `branch` there if one is given. Return what had to be salvaged."""
    _require_branch_free(tree, branch)
    git_recovery.repair(tree)
    git_recovery.clear_locks(tree, tree.branch(), branch)

    head = tree.head()
    moving = _submodules_moved_by(tree, commit)
    going = [folder for folder, new_commit in moving.items() if new_commit is None]
    in_the_way = [path for path in _untracked_in_the_way(tree, head, commit) if not _is_in_any(tree.path / path, going)]

    dirty = tree.dirty()
    refs = _salvage_files_and_branch(tree, commit, branch, [*dirty, *in_the_way], why)
    refs += salvage.keep_submodules(tree, why, list(moving))

    _quit_unfinished_commands(tree)
    for folder in going:
        _empty_submodule(tree, folder)
    if dirty:
        _discard(tree, [*dirty, *in_the_way])
    # Unforced where it can be, so that a file saved since the salvage stops the switch instead of being lost.
    _check_out(tree, head, commit, branch, force=bool(in_the_way))
    return Salvaged(refs, bool(dirty and refs))


def _require_branch_free(tree: Worktree, branch: str | None) -> None:
    folder = tree.checkout_of(branch) if branch else None
    if folder and folder != tree.path:
        raise GitError(f"the branch {branch} is checked out in {folder}. Switch that checkout to another branch")


def _is_in_any(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _untracked_in_the_way(tree: Worktree, old: str, new: str) -> list[str]:
    """List the untracked files, ignored ones too, that stand at paths which `new` adds."""
    existing = set()
    for added in map(Path, tree.added(old, new)):
        for path in (added, *added.parents[:-1]):
            on_disk = tree.path / path
            if on_disk.is_symlink() or on_disk.is_file():
                existing.add(str(path))
    if not existing:
        return []
    tracked = path_case.Paths(tree.path, tree.deleted(old, new))
    return sorted(path for path in existing if path not in tracked)


def _submodules_moved_by(tree: Worktree, commit: str) -> dict[Path, str | None]:
    """Find the submodules that a switch would move, each with its new commit, or None if it would go."""
    paths = [module.path for module in submodules.declared(tree)]
    if not paths:
        return {}
    wanted = {}
    for entry in tree.paths("ls-tree", commit, "--", *paths):
        details, _, path = entry.partition("\t")
        if details.startswith(entries.SUBMODULE):
            wanted[path] = details.split()[2]
    moved = {}
    for path in paths:
        if (tree.path / path / ".git").exists() and tree.within(path).commit("HEAD") != wanted.get(path):
            moved[tree.path / path] = wanted.get(path)
    return moved


def _salvage_files_and_branch(
    tree: Worktree, commit: str, branch: str | None, paths: Sequence[str], why: str
) -> list[str]:
    """Keep the worktree's own work, and the commits that `branch` loses by moving to `commit`."""
    old_tip = tree.commit(f"refs/heads/{branch}") if branch else None
    loses_commits = old_tip and old_tip != commit and not tree.is_ancestor(old_tip, commit)
    refs = []
    work = salvage.keep_work(tree, why, paths, leaving=branch if loses_commits else None)
    if work:
        refs.append(work)
    if old_tip and loses_commits and not salvage.is_reachable(tree, old_tip, apart_from=branch):
        refs.append(salvage.keep_commit(tree, old_tip, why))
    return refs


def _quit_unfinished_commands(tree: Worktree) -> None:
    folder = locate.git_folder(tree.path)
    for marker, command in UNFINISHED.items():
        if (folder / marker).exists():
            tree.run(command, "--quit")


def _empty_submodule(tree: Worktree, folder: Path) -> None:
    """Delete the files that git would leave behind for `git add` to take. A repository inside is moved out instead."""
    if any(path.is_dir() for path in folder.rglob(".git")):
        folder.rename(tree.path.with_name(f"{tree.path.name}.{folder.name}.orphaned-{int(time.time())}"))
    else:
        files.remove_folder(folder)
    folder.mkdir()


def _discard(tree: Worktree, salvaged: Sequence[str]) -> None:
    """Throw away uncommitted work that has been salvaged."""
    tree.run("reset", "--quiet", "--hard")
    remaining = tree.dirty()
    plain_files = {path for path in remaining if not path.endswith("/")}
    for path in plain_files.intersection(salvaged):
        if files.is_inside(tree.path, path):
            (tree.path / path).unlink(missing_ok=True)
    # A nested repository can be neither salvaged nor deleted, so it stays and no longer counts.
    modules = {f"{path}/" for path in tree.changed_submodules()}
    tree.add_fixtures([path for path in remaining if path.endswith("/") and path not in modules])
    if plain_files.intersection(tree.fixtures()):
        tree.note(set_up=None)  # So that set-up makes them again.


def _check_out(tree: Worktree, old: str, new: str, branch: str | None, *, force: bool) -> None:
    _undo_sparse_checkout(tree)
    line_endings.mark_unchanged(tree)
    _fetch_large_files(tree, new)
    tree.give_branch(branch)
    options = ["--force"] if force else []
    options += ["-B", branch] if branch else ["--detach"]
    with git_recovery.moving(tree, old, new):
        tree.run("checkout", "--quiet", *options, new, "--", settings=KEEP_REFLOG)
        tree.note_submodules_due()  # Before the move's own note goes, so that a kill always leaves one of the two.
    line_endings.mark_unchanged(tree)
    tree.update_submodules()


def _undo_sparse_checkout(tree: Worktree) -> None:
    """Bring back every file, since a sparse checkout would hide some from the next row."""
    folder = locate.git_folder(tree.path)
    patterns = folder / "info/sparse-checkout"
    if patterns.exists() and files.is_inside(folder, patterns):
        files.write(patterns, "/*\n", durable=False)
        tree.run("read-tree", "-m", "-u", "HEAD", settings=NOT_SPARSE | {"core.sparseCheckout": "true"})
        patterns.unlink()


def _fetch_large_files(tree: Worktree, commit: str) -> None:
    """Fetch LFS files for a sandbox, which has none of the user's logins. Elsewhere the checkout fetches them."""
    if tree.enclosure and lfs.in_use(tree.repo) and "origin" in remotes.names(tree.repo):
        tree.repo.call("lfs", "fetch", "origin", commit)


def start_branch(tree: Worktree, name: str) -> None:
    """Create a branch at HEAD and switch to it, leaving the files and the index as they are."""
    tree.make_branch(name, tree.head())
    tree.give_branch(name)
    tree.run("symbolic-ref", "HEAD", f"refs/heads/{name}")


def can_follow(tree: Worktree, old: str, new: str) -> bool:
    """Say whether `follow` can make this move. If not, use `switch`, which salvages first."""
    if _untracked_in_the_way(tree, old, new):
        return False
    return not submodules.differ(tree, old, new)


def follow(tree: Worktree, old: str, new: str) -> None:
    """Move a clean branch. Nothing is salvaged: if its agent has just begun something, this fails instead."""
    git_recovery.clear_locks(tree, tree.branch())
    line_endings.mark_unchanged(tree)
    tree.call("update-index", "-q", "--refresh")
    if tree.head() != old:
        raise GitError(f"{tree.path} has a new commit")
    _fetch_large_files(tree, new)
    with git_recovery.moving(tree, old, new):
        tree.run("read-tree", "-m", "-u", old, new)
        tree.run("update-ref", "-m", "follow the trunk", "HEAD", new, old)
    line_endings.mark_unchanged(tree)


def reset(tree: Worktree, commit: str) -> None:
    """Force a worktree to a commit, and salvage nothing. It is for the landing worktree, where nobody works."""
    for name in git_recovery.LOCKED:
        (locate.git_folder(tree.path) / f"{name}.lock").unlink(missing_ok=True)
    tree.repair_index()
    with path_case.old_names_gone(tree, "HEAD", commit):
        tree.run("checkout", "--quiet", "--force", "--detach", commit, "--")
    tree.run("clean", "--quiet", "-ffdx")
    _undo_sparse_checkout(tree)
    line_endings.mark_unchanged(tree)


def set_aside(tree: Worktree) -> Worktree:
    """Free a worktree's path at once, where removing it would be slow. Return the worktree at its new path."""
    salvage.leave_sandbox(tree)
    aside = tree.path.with_name(f"{tree.path.name}.removing-{os.urandom(3).hex()}")
    tree.path.rename(aside)  # `git worktree move` refuses one with submodules.
    files.write(locate.entry_folder(aside) / "gitdir", f"{aside}/.git\n", 0o644)
    return Worktree(tree.repo.path, aside, tree.label)


def remove(tree: Worktree) -> None:
    """Delete a worktree, after keeping what only its sandbox had. The caller has salvaged the rest."""
    salvage.leave_sandbox(tree)
    tree.delete()
