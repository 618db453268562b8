"""What a row's author has changed since the last verdict, apart from what a merge of the trunk brought in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.host.git import replaying
from supervisor.host.git.repository import Git
from supervisor.model.rows import Row
from supervisor.model.text import listed
from supervisor.rules import voiding
from supervisor.store.store import Store

MAX_PATCH = 6000
MOST_FILES = 200


class Since(NamedTuple):
    commit: str  # The one that was judged.
    files: str
    patch: str
    resolved: str  # The files in which a conflict with the trunk was resolved.
    resolved_patch: str  # The row's whole change to those of them where that has altered it.


def since_last_verdict(store: Store, git: Git, row: Row, base: str, changed: Sequence[str]) -> Since | None:
    """Return what has changed since this stage last judged the row, or None if it has not judged it."""
    verdicts = [proof.commit for proof in voiding.in_force(row, store.proofs.of(row.id)) if proof.kind == row.stage]
    if not verdicts or not row.head or not git.commit(verdicts[-1]):
        return None
    judged = verdicts[-1]
    old_fork = git.fork_point(base, judged)
    new_fork = git.fork_point(base, row.head)
    # The judged change, as it would be on the trunk that the row is now built on.
    carried, conflicts = replaying.three_way(git, old_fork, judged, new_fork)
    own = {*changed, *git.differing(new_fork, carried)}
    files = sorted(own.intersection(git.differing(carried, row.head)).difference(conflicts))
    shared = set(git.differing(old_fork, new_fork))
    patches = [
        _patch(git, carried, row.head, [path for path in files if path not in shared], context=3),
        _patch(git, carried, row.head, [path for path in files if path in shared]),
    ]
    altered = [
        path
        for path in conflicts[:MOST_FILES]
        if _lines(git, old_fork, judged, path) != _lines(git, new_fork, row.head, path)
    ]
    patch = "\n".join(filter(None, patches))
    return Since(judged, listed(files, 40), patch, listed(conflicts, 40), _patch(git, new_fork, row.head, altered))


def _patch(git: Git, old: str, new: str, paths: Sequence[str], context: int = 0, limit: int = MAX_PATCH) -> str:
    """Return a patch of these files. By default it has no lines of context, which may be another row's."""
    if not paths:
        return ""
    patch = git.patch(f"{old}..{new}", paths[:MOST_FILES], limit, context)
    return patch if context else re.sub(r"(?m)^(@@ [^@]* @@).*", r"\1", patch)


def _lines(git: Git, old: str, new: str, path: str) -> list[str]:
    """Return the lines that a change adds and removes. They are sorted, as a merge can shift where a hunk begins."""
    hunks = _patch(git, old, new, [path], limit=1 << 24).partition("\n@@")[2]
    return sorted(line for line in hunks.split("\n") if line.startswith(("+", "-")) and line[1:].strip())
