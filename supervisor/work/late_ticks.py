"""Ticks that no merge has carried: in a plan outside git, after a pull request, or of a row that landed nothing."""

import time
from collections.abc import Sequence
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.git import file_edits, signing, trial_commits
from supervisor.host.git.repository import Git
from supervisor.imports import ticking
from supervisor.imports.item import digest_of
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.text import counted, listed
from supervisor.rules.waits import in_order
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work import plan_ticks, prebuilt_rows
from supervisor.work.transitions import file_row

KEY = "ticks:"
LONGEST_WAIT = 3600  # For more rows of the plan, so that one commit ticks them all.
MOST_NAMED = 200


def plans_at_work(open_rows: Sequence[Row]) -> set[str]:
    """Return the plans that have a row which will finish without the user."""
    own = {row.id: row for row in open_rows if row.plan_entry.plan}
    ordered, _ = in_order(
        {row.id: [other for other in (*row.after, *row.children) if other in own] for row in own.values()}
    )
    resting: set[int] = set()
    for number in ordered:
        row = own[number]
        needs_user = row.hold or row.state == RowState.DRAFT or row.blocked.on_ask
        if needs_user or resting.intersection((*row.after, *row.children)):
            resting.add(number)
    return {row.plan_entry.plan for row in own.values() if row.id not in resting}


def has_row_on_its_way(open_rows: Sequence[Row]) -> bool:
    """Say whether a row of ticks is open. There is only one at a time."""
    return any((row.key or "").startswith(KEY) for row in open_rows)


def catch_up(context: Context, rig: Rig) -> None:
    """See to every finished row that is not yet known to be ticked."""
    store = context.store
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in store.rows.to_tick(rig.name):
        groups.setdefault((row.base, row.plan_entry.file), []).append(row)
    open_rows = store.rows.open(rig.name)
    at_work = plans_at_work(open_rows)
    due: dict[str, list[Row]] = {}
    for (base, file), rows in groups.items():
        lacking = _tick_on_disk(rig, base, file, rows)
        _settle(store, [row for row in rows if row not in lacking])
        # On a mission's branch, they wait until that has reached the trunk.
        lacking = [row for row in lacking if not row.on_mission_branch]
        if any(row.plan_entry.plan not in at_work or time.time() - row.moved_at > LONGEST_WAIT for row in lacking):
            due.setdefault(base, []).extend(lacking)
    if not has_row_on_its_way(open_rows):
        for base, rows in due.items():
            _file_ticks(context, rig, base, rows)


def _settle(store: Store, rows: Sequence[Row]) -> None:
    with store.transaction():
        for row in rows:
            store.rows.update(row, unticked=False)


def _tick_on_disk(rig: Rig, base: str, file: str, rows: Sequence[Row]) -> list[Row]:
    """Tick the user's own copy of a plan, if no commit can. Return the rows that a commit has yet to tick."""
    git = Git(rig.repo)
    tip = git.commit(rig.rules.tip_of(base))
    committed = file_edits.read(git, tip, [file]).get(file) if tip and not file.startswith("/") else None
    checkouts = {Path(row.plan_entry.checkout) for row in rows if row.plan_entry.checkout}
    if committed is None:
        for checkout in checkouts:
            _tick_file(checkout / file, rows)
        return []
    standing = [row for row in rows if not row.reverted_by]
    is_ticked = ticking.ticked(committed, [row.plan_entry for row in standing]) == committed
    lacking = [] if is_ticked else [row for row in standing if ticking.ticked(committed, [row.plan_entry]) != committed]
    holder = git.checkout_of(base)
    if holder and plan_ticks.is_being_edited(rig, base, file) and not (rig.rules.push and lacking):
        _tick_file(holder / file, rows)
        return []
    return lacking


def _tick_file(path: Path, rows: Sequence[Row]) -> None:
    """Tick these rows' tasks, and untick those of the rows that have been reverted."""
    if not path.is_file() or path != path.resolve():
        return
    before = path.read_bytes()
    after = ticking.ticked(before, [row.plan_entry for row in rows if row.reverted_by], done=False)
    after = ticking.ticked(after, [row.plan_entry for row in rows if not row.reverted_by])
    if after != before and path.read_bytes() == before:  # The user may have saved it meanwhile.
        files.write(path, after, path.stat().st_mode & 0o777)


def _file_ticks(context: Context, rig: Rig, base: str, rows: Sequence[Row]) -> None:
    """Make a row of one commit that has the ticks. There is only ever one for the same rows."""
    store = context.store
    key = f"{KEY}{digest_of([row.id for row in rows])}"
    git = Git(rig.repo)
    tip = workspace.fresh_tip(rig, base)
    before = trial_commits.tree_of(git, tip)
    tree = plan_ticks.in_tree(git, before, rows, done=True)
    if tree == before or store.rows.keyed(rig.name, key):
        _settle(store, rows)
        return
    plans = listed(sorted({row.plan_entry.file for row in rows}), 3)
    summary = f"Tick what {counted(len(rows), 'row')} did in {plans}"[:250]
    head = signing.commit(git, tree, [tip], summary)
    lines = [f"- {row.plan_entry.file}: {row.summary} (row {row.id})" for row in rows[:MOST_NAMED]]
    body = "\n".join(["These are done. Mark them so in their plan, and change nothing else.", *lines])
    with store.transaction():
        row = file_row(store, rig, summary, body, key=key, base=base, fork=tip)
        row = prebuilt_rows.submit(store, git, row, head, {"blast_radius": "It changes only the marks in a plan."})
    context.sharing.publish(rig, row)
