"""Merging and committing."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from supervisor.host.git import path_case
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import IDENTITY, split_entries

BAD_USAGE = 129  # git's status for an option that it does not know.


class TrialMerge(NamedTuple):
    tree: str | None  # It has markers where it conflicts. None if git could not try.
    conflicts: list[str]


def try_merge(
    git: Git, one: str, other: str, *, unrelated: bool = False, settings: Mapping[str, str] | None = None
) -> TrialMerge:
    """Merge two commits without touching any checkout. With `unrelated`, they need no history in common."""
    git = git.outside  # A sandbox does not see our temporary files.
    options = ["--write-tree", "--name-only", "--no-messages", "-z"]
    if unrelated:
        options.append("--allow-unrelated-histories")
    status, output, _ = git.call("merge-tree", *options, one, other, settings=settings)
    if status == BAD_USAGE and (unrelated or git.maybe("merge-base", one, other)):
        return _merge_in_scratch(git, one, other, settings or {})
    if status not in (0, 1):
        return TrialMerge(None, [])
    tree, _, conflicts = output.partition("\0")
    return TrialMerge(tree or None, split_entries(conflicts))


def _merge_in_scratch(git: Git, one: str, other: str, settings: Mapping[str, str]) -> TrialMerge:
    """Merge in an empty checkout, which gets just the files that change. git before 2.38 cannot do without one."""
    with tempfile.TemporaryDirectory(prefix="rig-merge-") as folder:
        Path(folder, "files").mkdir()
        env = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_WORK_TREE": f"{folder}/files", "GIT_LFS_SKIP_SMUDGE": "1"}
        plain = {"core.sparseCheckout": "false", "core.splitIndex": "false", "core.fsmonitor": "", **settings}
        git.run("read-tree", one, env=env, settings=plain)
        status, output, errors = git.call("merge-recursive", "--", one, other, env=env, settings=plain)
        if status not in (0, 1):
            raise git.failure("merge-recursive", errors or output)
        unmerged = split_entries(git.run("ls-files", "-z", "--unmerged", env=env, settings=plain))
        conflicts = sorted({entry.partition("\t")[2] for entry in unmerged})
        if conflicts:
            git.run("update-index", "--add", "--remove", "--replace", "--", *conflicts, env=env, settings=plain)
        return TrialMerge(git.run("write-tree", env=env, settings=plain), conflicts)


def merge(
    git: Git, head: str, message: str, *, squash: bool = False, add_to_it: Callable[[Git], None] | None = None
) -> Sequence[str]:
    """Merge into the commit that is checked out. Return the files in conflict; with any, nothing is committed."""
    before = git.head()
    with path_case.old_names_gone(git, before, head):
        conflicts = apply(git, "merge", "--no-ff", "--no-commit", "--no-squash", head)
    if conflicts:
        return conflicts
    if add_to_it:
        add_to_it(git)
    author = ""
    if squash:
        git.run("merge", "--quit")
        author = git.log("%an <%ae>", "-1", "--no-merges", f"{before}..{head}")
    commit_staged(git, message, author)
    return []


def count_replayed(git: Git, head: str, last: str) -> int:
    """Count a branch's commits that a rebase has put in a row, up to `last`. Each keeps its author and date."""
    branch_commits = git.log("%at %ae %s", "--no-merges", f"{last}..{head}").splitlines()
    landed = git.log("%at %ae %s", "--first-parent", f"-{len(branch_commits)}", last).splitlines()
    return len(list(takewhile(lambda commit: commit in branch_commits, landed)))


def apply(git: Git, *words: str) -> list[str]:
    """Run a command that may conflict, such as `merge`. Return the files in conflict."""
    status, output, errors = git.call(*words, env=git.identity())
    if not status:
        return []
    conflicts = git.paths("diff", "--name-only", "--diff-filter=U")
    if not conflicts:
        raise git.failure(words[0], errors or output)
    return conflicts


def commit_staged(git: Git, message: str, author: str = "") -> None:
    """Commit what is staged, even if that is nothing."""
    options = ["--quiet", "--allow-empty", "--cleanup=whitespace"]
    if author:
        options.append(f"--author={author}")
    git.run("commit", *options, "-m", message, env=git.identity())


def commit_all(git: Git, message: str, branch: str) -> None:
    """Commit every file of a scratch repository, unsigned and in rig's name, on a branch that is cut from here."""
    git.run("checkout", "--quiet", "-B", branch)
    git.run("add", "--all")
    git.run("commit", "--quiet", "-m", message, env=IDENTITY, settings={"commit.gpgsign": "false"})
