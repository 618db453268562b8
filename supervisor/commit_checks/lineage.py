"""Which of a head's commits are its own, and which it took from a trunk that has since been rewritten."""

import itertools
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from supervisor.commit_checks.case import Case
from supervisor.host.git import replaying
from supervisor.host.git.history import Change, Entry, History, Move
from supervisor.model.findings import MAX_FILE, Finding, Kind
from supervisor.rules.contents import count_lines

MADE_HERE = r"commit|cherry-pick(?!: fast-forward)|revert|merge .*: Merge made"
STATES_TRIED = 3


class Lineage(NamedTuple):
    own: dict[str, list[str]]  # Each with its parents, the oldest first.
    roots: list[str]  # The commits of the trunk, as it is or as it was, that those grow from.
    bases: list[str]  # The newest of them.
    dropped: list[str]  # Commits that the head has and the trunk has lost, the oldest first.
    once_held: list[str]  # Those that the branch has had at any time.
    moves: list[Move]  # Of the branch, the newest first.
    net: dict[str, Change]  # What the head changes, all in all.


def trace(history: History, case: Case) -> Lineage:
    """Work out where a head's commits came from."""
    added = history.commits([case.head], [case.tip, *case.upstream])
    moves = _moves(history, case)
    lost = _lost(history, case, moves)
    own = {commit: parents for commit, parents in added.items() if commit not in lost}
    roots = list(dict.fromkeys(parent for parents in own.values() for parent in parents if parent not in own))
    bases = history.newest(roots) if own else [case.head]
    seen = history.commits([case.head, *(move.commit for move in moves)], [case.tip]) if lost else {}
    return Lineage(
        own=own,
        roots=roots,
        bases=bases,
        dropped=[commit for commit in added if commit in lost],
        once_held=[commit for commit in seen if commit in lost],
        moves=moves,
        net=_net(history, case, bases),
    )


def _net(history: History, case: Case, bases: list[str]) -> dict[str, Change]:
    """Return what the head changes in all. With several bases, a file that matches any of them is unchanged."""
    first, *others = [history.difference(base, case.head) for base in bases or [case.tip]]
    return {path: change for path, change in first.items() if all(path in other for other in others)}


def _moves(history: History, case: Case) -> list[Move]:
    moves = history.reflog(f"refs/heads/{case.branch}") if case.branch else []
    if case.reused:
        commits = [move.commit for move in moves]
        return moves[: commits.index(case.fork) + 1] if case.fork in commits else []
    return moves


def _lost(history: History, case: Case, moves: list[Move]) -> set[str]:
    """Return every commit that is known to have been on the trunk, here or on its remote, and no longer is."""
    forks = [case.fork] if case.fork else []
    lost: set[str] = set()
    for ref in {case.rules.tip_of(case.base), f"refs/heads/{case.base}"}:
        former = {move.commit for move in history.reflog(ref)}
        if former:
            lost.update(history.commits(former, [ref, case.tip]))
    # The user may have merged the row by hand to try it, and then taken that back. It is still the row's own work.
    lost -= {move.commit for move in moves if re.match(MADE_HERE, move.how)}
    return lost | set(history.commits(forks, [case.tip]))


def findings(history: History, case: Case, lineage: Lineage) -> Iterator[Finding]:
    """Report the commits that the trunk has dropped and that the head would bring back, even squashed."""
    for commit in reversed(lineage.dropped):
        yield Finding(Kind.DROPPED, commit, "")
    # A squash or a rebase hides such a commit, and keeps what it wrote.
    hidden = [commit for commit in reversed(lineage.once_held) if commit not in lineage.dropped]
    for commit, group in itertools.groupby(history.changes(hidden) if hidden else (), lambda change: change.commit):
        yield from _hidden_commit_findings(history, case, lineage, commit, list(group))


def _hidden_commit_findings(
    history: History, case: Case, lineage: Lineage, commit: str, changes: list[Change]
) -> Iterator[Finding]:
    """Report the changes of one dropped commit that the head makes again, exactly or among its own."""
    mixed = []
    for change in changes:
        net = lineage.net.get(change.path)
        if net and net.new == change.new:
            yield Finding(Kind.REVIVED, case.head, change.path, f"the change of {commit[:12]}")
        elif net and _makes(history, net.old, net.new, change) and not _makes(history, change.old, net.old, change):
            mixed.append(change)
    if not mixed:
        return
    # One file's lines, such as an import, may be the row's own. All of a commit's are not.
    versions = history.entries(case.head, [change.path for change in changes])
    if all(_makes(history, change.old, versions.get(change.path), change) for change in changes):
        yield from (Finding(Kind.MIXED_IN, case.head, change.path, commit[:12]) for change in mixed)


def _makes(history: History, old: Entry | None, new: Entry | None, change: Change) -> bool:
    """Say whether going from one version of a file to another adds and removes every line that a change does."""
    if new == change.new:
        return old != new
    sides = (old, new, change.old, change.new)
    ids = [side.id for side in sides if side]
    if any(side and not side.is_file for side in sides) or max(history.sizes(ids).values()) > MAX_FILE:
        return False
    had, has, before, after = (count_lines(history.read(side.id) if side else b"") for side in sides)
    adds_its_lines = after - before <= has - had
    removes_its_lines = before - after <= had - has
    return before != after and adds_its_lines and removes_its_lines


def is_movable(history: History, case: Case, lineage: Lineage) -> bool:
    """Say whether the trunk has kept the content of the commits that it lost, as after a rebase or a squash."""
    if not lineage.dropped or not lineage.own or len(lineage.bases) != 1:
        return False
    git = history.git
    newest = lineage.dropped[-1]
    if replaying.adds_nothing(git, newest, case.tip):
        return True
    # Later commits may have changed the same lines. Then the trunk is compared just before and just after.
    states = [move.commit for move in history.reflog(case.rules.tip_of(case.base))]
    containing = history.commits(states, [newest], "--ancestry-path").keys() | {newest}
    last = next((index for index, state in enumerate(states) if state in containing), 0)
    after = states[max(0, last - STATES_TRIED) : last]
    return any(git.is_ancestor(state, case.tip) and replaying.adds_nothing(git, states[last], state) for state in after)


def moving_command(case: Case, lineage: Lineage) -> str:
    """Return the command that puts the head's own commits on the trunk, and leaves the dropped ones behind."""
    if not lineage.dropped:
        return ""
    onto = shlex.quote(case.rules.onto(case.base))
    dropped = [base for base in lineage.bases if base in lineage.dropped]
    if len(lineage.bases) == 1 and dropped:
        return f"git rebase --onto {onto} {dropped[0][:12]}"
    # It has merged the trunk again since, and a rebase would replay the trunk's commits too.
    apart_from = " ".join(f"^{commit[:12]}" for commit in dropped)
    return f"git reset --hard {onto} && git cherry-pick --no-merges {case.head[:12]} {apart_from} ^{onto}"
