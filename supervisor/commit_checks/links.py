"""Symbolic links that lead out of the repository. Checking one out can replace, or write to, what is not the row's."""

import os
from collections.abc import Iterator, Sequence

from supervisor.commit_checks.trunk_contents import TrunkContents
from supervisor.host.git.history import LINK, Change, Entry, History
from supervisor.model.findings import Finding, Kind
from supervisor.rules.contents import leaves_repository

LONGEST_TARGET = 4096


def findings(history: History, head: str, changes: Sequence[Change], trunk: TrunkContents) -> Iterator[Finding]:
    """Report links that lead out. All links of a commit are followed, since a new one can lead an old one out."""
    commits = [change.commit for change in changes if _is_link(change.old) or _is_link(change.new)]
    if not commits:
        return
    targets: dict[str, str] = {}
    accepted: set[Entry] = set()
    for tree in trunk.trees:
        accepted.update(_leading_out(history, tree, targets).values())
    by_link: dict[str, Finding] = {}
    for commit in dict.fromkeys([*commits, head]):
        tree = dict(history.tree(commit))
        if commit == head:  # It will meet the links that have landed since.
            tree = _added_since_fork(trunk) | tree
        for path, entry in _leading_out(history, tree, targets).items():
            if entry not in accepted and path not in by_link and not _is_put_back(history, trunk, path, entry):
                by_link[path] = Finding(Kind.LINK, commit, path)
    yield from by_link.values()


def _is_link(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == LINK


def _added_since_fork(trunk: TrunkContents) -> dict[str, Entry]:
    at_fork = trunk.trees[-1]
    return {path: entry for path, entry in trunk.trees[0].items() if path not in at_fork}


def _leading_out(history: History, tree: dict[str, Entry], targets: dict[str, str]) -> dict[str, Entry]:
    """Return a tree's links that lead out of the repository. `targets` caches what each blob points at."""
    links = {path: entry for path, entry in tree.items() if _is_link(entry)}
    for entry in links.values():
        if entry.id not in targets:
            targets[entry.id] = os.fsdecode(history.read(entry.id)[:LONGEST_TARGET])
    by_path = {path: targets[entry.id] for path, entry in links.items()}
    return {path: entry for path, entry in links.items() if leaves_repository(path, by_path)}


def _is_put_back(history: History, trunk: TrunkContents, path: str, entry: Entry) -> bool:
    """Say whether the trunk once had this link and has since deleted it, so that a revert would restore it."""
    return not trunk.at(path) and history.ever_held(trunk.tip, path, entry.id)
