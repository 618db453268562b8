"""Ticking a plan's boxes in git.

A row's own commits never tick one, since two rows that tick neighbouring lines would conflict. Its merge does.
"""

from collections.abc import Iterable, Sequence

from supervisor.host.git import file_edits, merging, trial_commits
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.imports import ticking
from supervisor.model.plan_entries import PlanEntry
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.store.store import Store


def is_being_edited(rig: Rig, base: str, file: str) -> bool:
    """Say whether the user has changes to a plan that would be in the way of a tick."""
    checkout = Git(rig.repo).checkout_of(base)
    return bool(checkout and checkout.is_dir() and file in Git(checkout).uncommitted())


def must_be_left_out(rig: Rig, row: Row) -> bool:
    """Say whether a row's tick would keep it from landing. Then the user's own copy is ticked instead."""
    has_tick = row.unticked and row.plan_entry.is_in_repository
    return has_tick and not rig.rules.push and is_being_edited(rig, row.base, row.plan_entry.file)


def stage(store: Store, row: Row, tree: Git) -> None:
    """Add a row's tick to the merge that is being made in `tree`, with any others that its plan still lacks."""
    entry = row.plan_entry
    path = tree.path / entry.file
    if not (row.unticked and entry.is_in_repository and path.is_file()):
        return
    if path.resolve() != tree.path.resolve() / entry.file or not tree.paths("ls-files", "--", entry.file):
        return  # A link could lead anywhere.
    others = [
        other.plan_entry
        for other in store.rows.to_tick(row.rig)
        if (other.base, other.plan_entry.file) == (row.base, entry.file) and not other.reverted_by
    ]
    before = path.read_bytes()
    after = ticking.ticked(before, [*others, entry])
    if after != before:
        path.write_bytes(after)
        tree.run("add", "--update", "--", entry.file)


def take_out_of_branch(tree: Git, row: Row, tip: str) -> None:
    """Undo, with one more commit, the ticks that a builder has made in its plan. Any other edit of it stays."""
    file = row.plan_entry.file
    if not row.plan_entry.is_in_repository:
        return
    fork = tree.fork_point(tip, tree.head())
    if file not in tree.differing(fork, "HEAD"):
        return
    before, after = (file_edits.read(tree, commit, [file]).get(file) for commit in (fork, tree.head()))
    if before is None or after is None:
        return
    unticked = ticking.with_marks_of(before, after)
    if unticked != after:
        tree.run("checkout", "--quiet", file_edits.with_contents(tree, tree.head(), {file: unticked}), "--", file)
        merging.commit_staged(tree, f"Leave {file} to be ticked as this lands")


def without_ticks(git: Git, span: Span, rows: Sequence[Row]) -> Span:
    """Return a landing's change apart from its ticks, which would conflict with later ones if it were reverted."""
    files = list(_by_file(row.plan_entry for row in rows))
    before, after = (file_edits.read(git, commit, files) if files else {} for commit in span)
    ticked = {
        file: after[file]
        for file in before.keys() & after.keys()
        if before[file] != after[file] and ticking.differ_only_in_marks(before[file], after[file])
    }
    return Span(file_edits.with_contents(git, span.before, ticked), span.after) if ticked else span


def in_tree(git: Git, tree: str, rows: Sequence[Row], *, done: bool) -> str:
    """Return a tree with the tasks of these rows ticked, or else unticked."""
    entries = _by_file(row.plan_entry for row in rows)
    if not entries:
        return tree
    contents = {}
    for file, before in file_edits.read(git, tree, list(entries)).items():
        after = ticking.ticked(before, entries[file], done=done)
        if after != before:
            contents[file] = after
    if not contents:
        return tree
    return trial_commits.tree_of(git, file_edits.with_contents(git, trial_commits.commit(git, tree, []), contents))


def _by_file(entries: Iterable[PlanEntry]) -> dict[str, list[PlanEntry]]:
    by_file: dict[str, list[PlanEntry]] = {}
    for entry in entries:
        if entry.is_in_repository:
            by_file.setdefault(entry.file, []).append(entry)
    return by_file
