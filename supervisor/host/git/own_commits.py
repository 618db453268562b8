"""The changes that were committed in a worktree, from its reflog. They are found wherever HEAD has gone since."""

import re
from collections.abc import Collection
from typing import NamedTuple

from supervisor.host.git.repository import Git
from supervisor.host.git.runner import IDENTITY

MOST_ENTRIES = 1000
# A merge, a rebase and a cherry-pick only bring in what some other commit already has.
WRITING = r"(commit|commit \(amend\)|revert|am):"


class Change(NamedTuple):
    """One commit, or several in a row."""

    old: str
    new: str


def during(git: Git, spans: Collection[tuple[float, float]], given: str, apart_from: Collection[str]) -> list[Change]:
    """List the changes that were committed in these spans of time, since `given` was checked out, oldest first.

    The reflog counts whole seconds, so a caller leaves out the commits that it knows of.
    """
    options = ("--walk-reflogs", f"-{MOST_ENTRIES}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    changes: list[Change] = []
    before = ""
    entries = git.run("log", *options, "HEAD", "--").split("\n")[::-1]
    first = next((place for place, entry in enumerate(entries) if entry.startswith(given)), 0)
    for entry in entries[first:]:
        match = re.match(r"(\w+) \S*@\{(\d+)\} (.*)", entry)
        if not match:
            continue
        commit, at, action = match.groups()
        is_within = any(int(start) <= int(at) <= end for start, end in spans)
        if before and is_within and re.match(WRITING, action) and commit not in apart_from:
            changes.append(Change(before, commit))
        before = commit
    return changes


def stashed(git: Git, spans: Collection[tuple[float, float]], apart_from: Collection[str] = ()) -> list[Change]:
    """List this worktree's stashes, oldest first. Others share the list, so each is known by where it was made."""
    entries = git.run("stash", "list", "--no-show-signature", "--format=%H %ct %P%x00%gs").splitlines()
    if not entries:
        return []
    visited = set(git.run("log", "--walk-reflogs", f"-{MOST_ENTRIES}", "--format=%H", "HEAD", "--").split())
    branch = git.branch()
    places = ("WIP on (no branch):", "On (no branch):", f"WIP on {branch}:", f"On {branch}:")
    changes = []
    for entry in reversed(entries):
        details, _, subject = entry.partition("\0")
        commit, at, base, *_ = details.split()
        is_within = any(int(start) <= int(at) <= end for start, end in spans)
        if is_within and base in visited and subject.startswith(places) and commit not in apart_from:
            changes.append(Change(base, commit))
    return changes


def joined(changes: Collection[Change]) -> list[Change]:
    """Join the changes that follow on from one another."""
    runs: list[Change] = []
    for change in changes:
        if runs and runs[-1].new == change.old:
            runs[-1] = Change(runs[-1].old, change.new)
        else:
            runs.append(change)
    return runs


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", f"{commit}^{{tree}}")


def trees(git: Git, fork: str, head: str) -> set[str]:
    """Return the tree of each commit of a branch, including the commit that it was cut from."""
    return {tree_of(git, fork), *git.run("log", "--no-show-signature", "--format=%T", f"{fork}..{head}", "--").split()}


def as_commit(git: Git, change: Change, message: str) -> str:
    """Find or make the one commit that `git cherry-pick` can take the change from."""
    if git.commit(f"{change.new}^") == change.old and not git.commit(f"{change.new}^2"):
        return change.new
    return git.run("commit-tree", tree_of(git, change.new), "-p", change.old, "-m", message, env=IDENTITY)
