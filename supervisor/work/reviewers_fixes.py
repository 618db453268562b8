"""A verdict is on the commit that was submitted, so a fix that its reviewer has made would not land.

The fix goes to the author instead, as part of a rejection. The author reads it, tests it and commits it as their own.
So somebody who did not write those lines has passed them, and the reviewer does not become one of the row's authors.
"""

import math
from itertools import takewhile
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git import own_commits, salvage
from supervisor.host.git.own_commits import Change
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.seats import workspace

REJECT = "rig reject --reason defect --summary-file - <<'EOF'"
UNDO = "git restore --staged --worktree ."
MOST_REMEMBERED = 50


class Fixes(NamedTuple):
    commits: tuple[Change, ...] = ()
    edited: tuple[str, ...] = ()  # Tracked files, whose edits are not committed.
    is_merging: bool = False


def find(context: Context, seat: Seat, row: Row) -> Fixes:
    """Look at what a reviewer has changed since it was given this commit, also if it was blocked in between."""
    tree = workspace.of(context.rig(row.rig), seat)
    if not (row.current_stage.kind == StageKind.REVIEW and row.lands and row.head and not row.exit and tree.exists()):
        return Fixes()
    return _find(tree, _review_spans(context, seat, row), row.landing.fork or row.head, row.head)


def find_in_pick(context: Context, seat: Seat, row: Row) -> Fixes:
    """Look at what a reviewer has changed since it was given a race's attempts."""
    tree = workspace.of(context.rig(row.rig), seat)
    assignment = context.store.assignments.current(row.id)
    if not assignment or not tree.exists():
        return Fixes()
    return _find(tree, [(assignment.started_at, math.inf)], assignment.commit, assignment.commit)


def _find(tree: Worktree, spans: list[tuple[float, float]], fork: str, given: str) -> Fixes:
    reported = tree.notes().get("reported", ())
    changes = [*own_commits.during(tree, spans, given, reported), *own_commits.stashed(tree, spans, reported)]
    if changes:
        # To go back to an earlier state, as with `git revert`, is one way to compare.
        known = own_commits.trees(tree, fork, given)
        changes = [
            change
            for change in changes
            if own_commits.tree_of(tree, change.new) not in known and tree.differing(*change)
        ]
    edited = tuple(path for code, path in tree.status() if code != "??")
    return Fixes(tuple(changes), edited, bool(edited and tree.commit("MERGE_HEAD")))


def _review_spans(context: Context, seat: Seat, row: Row) -> list[tuple[float, float]]:
    """List when the seat began and ended each of its turns at reviewing the row's head."""
    turns = takewhile(lambda past: past.stage == row.stage, reversed(context.store.assignments.of(row.id)))
    own = [past for past in turns if (past.seat, past.commit) == (seat.name, row.head)]
    return [(past.started_at, past.ended_at or math.inf) for past in own]


def refuse_approval(row: Row, fixes: Fixes) -> None:
    """Refuse an approval that would land the row without its reviewer's changes."""
    if fixes.commits:
        named = listed(change.new[:12] for change in fixes.commits)
        raise RigError(
            f"You have committed a change of your own, or stashed one ({named}), "
            f"and an approval would land row {row.id} without it. "
            f"Reject the row with what you found. Its author is then given your commit: {REJECT}"
        )
    if fixes.is_merging:
        raise RigError("You are in the middle of a merge. Undo it, then approve again: git merge --abort")
    if fixes.edited:
        raise RigError(
            f"Your worktree has edits to {listed(fixes.edited)}, and an approval would land row {row.id} without them. "
            f"If they are a fix, reject the row, and its author is given them: {REJECT}\n"
            f"If not, undo them from the root of your worktree, then approve again: {UNDO}"
        )


def pass_on(context: Context, seat: Seat, row: Row, fixes: Fixes) -> str:
    """Keep the fixes where the author can take them, and word that for the findings."""
    rig = context.rig(row.rig)
    why = f"the reviewer's change to row {row.id}"
    tree = workspace.of(rig, seat)
    runs = [run for run in own_commits.joined(fixes.commits) if tree.differing(*run)]
    commits = [own_commits.as_commit(tree, run, f"Take {why}") for run in runs]
    if fixes.edited and not fixes.is_merging:
        commits.append(salvage.snapshot(tree, tree.head(), fixes.edited, why, staged=False))
    lines = []
    for made in commits:
        ref = salvage.keep_commit(tree, made, why)
        commit = tree.tip(ref)  # The same change may have been kept before.
        context.store.log("work.salvaged", seat, ref=ref, reason=why)
        if tree.is_ancestor(commit, f"refs/heads/{row.branch}"):
            lines.append(f"  git show {commit}  # It is already on your branch.")
        else:
            warning = context.sharing.share(rig, row, commit)
            comment = f"  # {warning}" if warning else ""
            lines.append(f"  git cherry-pick --no-commit {commit}{comment}")
    if not lines:
        return ""
    advice = "It has also changed files itself. Take that, read it, test it, and commit what is right as your own:"
    return "\n".join(["\n", advice, *lines])


def mark_reported(context: Context, seat: Seat, row: Row, fixes: Fixes) -> None:
    """Note the reviewer's commits in its worktree, so that they are not reported again."""
    if fixes.commits:
        tree = workspace.of(context.rig(row.rig), seat)
        reported = [*tree.notes().get("reported", ()), *(change.new for change in fixes.commits)]
        tree.note(reported=reported[-MOST_REMEMBERED:])
