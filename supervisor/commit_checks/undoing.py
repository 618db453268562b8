"""Finding work that landed while a row was being built, and that the row takes out again without meaning to.

A row may change or revert what it has seen. So a landed change counts as undone only if the head lacks it, the branch
never had it although it descends from it, and no message says that it is reverted.
"""

import itertools
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from supervisor.commit_checks.case import Case
from supervisor.commit_checks.lineage import Lineage
from supervisor.host.git.history import SUBMODULE, Change, Entry, History, Move
from supervisor.model.findings import MAX_FILE, Finding, Kind
from supervisor.rules.contents import count_lines, is_text

# How a reflog begins the lines for moves that bring the worktree along, as a reset need not.
TAKES_IN = ("merge", "rebase", "pull", "commit", "branch")
PASSES_OVER = r"reset|.*by the 'ours' strategy"


class Undoing:
    def __init__(self, history: History, case: Case, lineage: Lineage) -> None:
        self.history = history
        self.case = case
        self.lineage = lineage

    def findings(self) -> Iterator[Finding]:
        """Report each landed change that the head undoes."""
        lineage = self.lineage
        fork = self.case.fork
        if not lineage.own or not lineage.roots:
            return
        known = [fork] if fork and fork not in lineage.roots and self.history.git.commit(fork) else []
        start = self.history.common_ancestor([*known, *lineage.roots])
        for base in (*lineage.bases, *self.case.included):
            if start and start != base:
                yield from self._undone_since(start, base)

    def _undone_since(self, start: str, base: str) -> Iterator[Finding]:
        history = self.history
        net = history.difference(base, self.case.head)
        both = net.keys() & history.difference(start, base).keys()
        if not both:
            return
        landed = history.commits([base], [start], "--first-parent")
        steps = (f"{commit} {parents[0]}" for commit, parents in landed.items() if parents)
        changes = [change for change in history.changes(steps) if change.path in both]
        for commit, group in itertools.groupby(changes, lambda change: change.commit):
            undone = self._undone(commit, list(group), net)
            if not undone:
                continue
            message = history.message(commit)
            trailer = re.search(r"(?m)^Rig-Row: (\d{1,18})$", message)
            number = int(trailer[1]) if trailer else self.case.included.get(base, 0)
            subject = re.sub(r"^Merge row \d+: ", "", message.partition("\n")[0])[:80]
            if not self._is_declared(commit, number):
                yield from (Finding(Kind.UNDONE, commit, change.path, subject, number) for change in undone)

    def _undone(self, commit: str, changes: list[Change], net: dict[str, Change]) -> list[Change]:
        """Return those of a landed commit's changes that the head lacks, and that its author never saw."""
        stale = self._stale(commit, [change.path for change in changes])

        def lacks(version: Entry | None, change: Change) -> bool:
            return (version != change.new and (change.path, version) in stale) or self._lacks(version, change)

        suspects = [
            change
            for change in changes
            if lacks(net[change.path].new, change)
            and not self._lacks(net[change.path].old, change)  # Or the trunk itself has taken it out again.
            and not self._was_moved(change, net)
        ]
        # A merge moves a submodule's pointer but not its checkout, so the next `git add` moves it back.
        pointers = [change for change in suspects if change.new and change.new.mode == SUBMODULE]
        suspects = [change for change in suspects if change not in pointers]
        return self._lacking_throughout(commit, suspects, lacks) + pointers

    def _lacking_throughout(
        self, commit: str, suspects: list[Change], lacks: Callable[[Entry | None, Change], bool]
    ) -> list[Change]:
        """Return the suspects that are lacking in each of the row's states after the commit."""
        if not suspects:
            return []
        for state in self._states_after(commit):
            versions = self.history.entries(state, [change.path for change in suspects])
            suspects = [change for change in suspects if lacks(versions.get(change.path), change)]
            if not suspects:
                break
        return suspects

    def _lacks(self, version: Entry | None, change: Change) -> bool:
        """Say whether a file is, at least in part, exactly as before a change. Lines that conflict do not count."""
        if version == change.old:
            return True
        sides = [side for side in (version, change.old, change.new) if side and side.is_file]
        if (
            version == change.new
            or len(sides) < 3
            or max(self.history.sizes(side.id for side in sides).values()) > MAX_FILE
        ):
            return False
        ours, before, after = (self.history.read(side.id) for side in sides)
        if not all(map(is_text, (ours, before, after))):
            return False
        reapplied = self.history.reapplied(ours, before, after)
        if reapplied == ours:
            return False
        # Lines are counted, since one that was only moved or indented is still there.
        have = count_lines(ours)
        should = count_lines(reapplied)
        landed = count_lines(after)
        lacks_added_lines = (should - have) & (landed - have)
        has_removed_lines = (have - should) & (have - landed)
        return bool(lacks_added_lines or has_removed_lines)

    def _was_moved(self, change: Change, net: dict[str, Change]) -> bool:
        """Say whether a landed file has only moved, as when a merge puts it in a folder that the row has renamed."""
        if net[change.path].new or not change.new:
            return False
        if change.new.id in self._added:
            return True
        # The name alone says little: many a project has an index.ts or a mod.rs in every folder.
        return posixpath.basename(change.path) in self._added and self._was_in_removed_folder(change)

    def _was_in_removed_folder(self, change: Change) -> bool:
        git = self.history.git

        def has(commit: str, folder: PurePosixPath) -> bool:
            return bool(git.run("ls-tree", "-d", commit, "--", str(folder)))

        folders = PurePosixPath(change.path).parents[:-1]
        return any(has(f"{change.commit}^", folder) and not has(self.case.head, folder) for folder in folders)

    @cached_property
    def _added(self) -> set[str]:
        """Return the blob ids and the names of the files that the row adds."""
        added = [(path, change.new) for path, change in self.lineage.net.items() if change.new and not change.old]
        return {entry.id for _, entry in added} | {posixpath.basename(path) for path, _ in added}

    def _stale(self, commit: str, paths: list[str]) -> set[tuple[str, Entry | None]]:
        """Return the files as they were when the branch passed over a commit. They have never had its change."""
        git = self.history.git
        stale = set()
        for move, before in itertools.pairwise(self.lineage.moves):
            if not re.match(PASSES_OVER, move.how) or self.lineage.once_held:
                continue
            if git.is_ancestor(commit, move.commit) and not git.is_ancestor(commit, before.commit):
                versions = self.history.entries(before.commit, paths)
                stale |= {(path, versions.get(path)) for path in paths}
        return stale

    def _states_after(self, commit: str) -> list[str]:
        """List the states of the branch in which its author may have seen a commit's change."""
        lineage = self.lineage
        own = self.history.commits([self.case.head], [*lineage.bases, *self.case.included])
        states = [*own, *(move.commit for move in _not_taken_back(lineage.moves) if move.how.startswith(TAKES_IN))]
        after = self.history.commits(states, [commit], "--ancestry-path").keys() | {commit}
        # On a trunk that has been rewritten, it knew the same change as another commit.
        rewritten = [old for old in lineage.once_held[-1:] if old not in lineage.dropped]
        return [*rewritten, *dict.fromkeys(state for state in states if state in after)]

    def _is_declared(self, commit: str, number: int) -> bool:
        return any(name == str(number) if of_row else commit.startswith(name) for of_row, name in self._declared)

    @cached_property
    def _declared(self) -> list[tuple[str, str]]:
        """List what the row's messages say that they revert. Each is "row " and a number, or "" and a commit."""
        pattern = r"(?i)\breverts? (?:commit )?(row )?((?(1)\d+|[0-9a-f]{7,}))\b"
        return [match for commit in self.lineage.own for match in re.findall(pattern, self.history.message(commit))]


def _not_taken_back(moves: list[Move]) -> Iterator[Move]:
    """Leave out a merge or a rebase that was followed by `git reset --hard ORIG_HEAD`."""
    for position, move in enumerate(moves):
        if 0 < position < len(moves) - 1 and not move.how.startswith("commit:"):
            after = moves[position - 1]
            before = moves[position + 1]
            if after.how.startswith("reset") and after.commit == before.commit:
                continue
        yield move
