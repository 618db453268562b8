"""Noticing that a rewrite of the trunk has dropped rows that had landed."""

from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host.git import checkouts
from supervisor.host.git.repository import Git
from supervisor.host.git.survival import Survival
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.events import Event
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault, Row
from supervisor.model.text import listed
from supervisor.store.store import Store
from supervisor.work import reverted, trailers

REWRITTEN = "rewritten"
LATEST = 20
FURTHEST = 320  # Landed rows that are always looked at; and at most, while the oldest of them is rewritten.


def look_for(context: Context, rig: Rig, found_at: dict[int, str]) -> None:
    """Raise one ask for the rows that a branch has lost, and withdraw it once they are back."""
    store = context.store
    git = Git(rig.repo)
    rows = _recent(context, rig, git)
    for number in found_at.keys() - {row.id for row in rows}:
        del found_at[number]
    for base in {row.base for row in rows}:
        _judge_branch(store, git, rig, [row for row in rows if row.base == base], found_at)


def _judge_branch(store: Store, git: Git, rig: Rig, rows: Sequence[Row], found_at: dict[int, str]) -> None:
    """Look for the rows of one base that have not been judged at its present tip."""
    base = rows[0].base
    ref = rig.rules.tip_of(base)
    tip = git.commit(ref)
    if not tip:
        return
    branch = Survival(git, ref, tip)
    due = [row for row in rows if found_at.get(row.id) != tip]
    absent = [row for row in due if not _is_there(store, branch, row)]
    lost = [row for row in absent if not row.problems.fault]
    if lost and not rig.rules.push and _being_squashed(git, base, lost):
        return
    for row in due:
        if row.problems.fault == Fault.OFF_TRUNK and row not in absent:
            _mark_back(store, row)
    if lost:
        _ask(store, git, rig, lost)
    for row in due:
        found_at[row.id] = tip


def _recent(context: Context, rig: Rig, git: Git) -> list[Row]:
    """List the latest landed rows. More are read for as long as the oldest of them is off its branch."""
    limit = LATEST
    while True:
        rows = context.store.rows.landed(rig.name, limit)
        for row in rows:
            if not row.problems.fault:
                context.sharing.receive(rig, row)
        if len(rows) < limit or limit >= FURTHEST:
            return rows
        oldest = rows[-1]
        status = git.call("merge-base", "--is-ancestor", oldest.landing.merged or "", rig.rules.tip_of(oldest.base))[0]
        if status == 0:
            return rows
        limit *= 2


def _last(store: Store, row: Row, type: str, code: str) -> Event | None:
    events = store.events.latest(20, type=type, row_id=row.id)
    return next((event for event in reversed(events) if event.data.get("code") == code), None)


def _is_there(store: Store, branch: Survival, row: Row) -> bool:
    """Say whether the branch has the row's work.

    What is found after a rewrite is logged, because git will in time forget the commits that proved it.
    """
    assert row.landing.merged
    seen = _last(store, row, "row.mended", REWRITTEN)
    if branch.reaches(seen.data["commit"] if seen else row.landing.merged) or branch.reaches(row.landing.merged):
        return True
    if not branch.has(row.landing.merged, trailers.identity_line(row)):
        return False
    store.log("row.mended", row, code=REWRITTEN, commit=branch.tip)
    return True


def _being_squashed(git: Git, base: str, rows: Sequence[Row]) -> bool:
    """Say whether the user is between `git reset --soft` and the commit, so the rows' files are uncommitted."""
    if not all(git.commit(f"{row.landing.merged}^") for row in rows):
        return False
    for checkout in checkouts.holders(git, base):
        if checkout.is_there():
            uncommitted = set(Git(checkout.folder).uncommitted())
            if all(
                uncommitted.intersection(git.differing(f"{row.landing.merged}^", f"{row.landing.merged}"))
                for row in rows
            ):
                return True
    return False


def _ask(store: Store, git: Git, rig: Rig, lost: Sequence[Row]) -> None:
    """Mark the rows as lost, and tell the user how to bring them back."""
    base = lost[0].base
    commits = [row.landing.merged for row in lost if row.landing.merged and git.commit(row.landing.merged)]
    for commit in commits:  # So that the advice still works after git's garbage collection.
        git.run("update-ref", f"refs/rig/heads/{rig.name}/{commit}", commit)
    # Oldest first. The rows of one train have the same time, so git is asked.
    commits.sort(key=lambda commit: int(git.run("rev-list", "--count", "--first-parent", commit, "--")))
    named = listed((f"{row.id} ({row.summary})" for row in sorted(lost, key=lambda row: row.id)), 40)
    if len(lost) == 1:
        text = f"Row {named} landed, but {rig.rules.onto(base)} no longer has it."
    else:
        text = f"Rows {named} landed, but {rig.rules.onto(base)} no longer has them."
    if commits:
        # A merge would also bring back every other commit that was dropped, and double those that were rebased.
        pick = f"git cherry-pick -m 1 {' '.join(commit[:12] for commit in commits)}"
        text += f" If you meant that, answer `seen`. If not, run this on {base}: {pick}"
    if len(commits) < len(lost):
        gone = [row.id for row in lost if row.landing.merged not in commits]
        text += f"\ngit no longer has the commit of row {listed(gone)}."
    with store.transaction():
        ask = asks.raise_ask(store, Ask(rig.name, AskKind.FAULT, text))
        for row in lost:
            store.log("row.faulted", store.rows.update(row, fault=Fault.OFF_TRUNK), code=Fault.OFF_TRUNK, ask=ask.id)
            reverted.lose_effect(store, row)


def _mark_back(store: Store, row: Row) -> None:
    """Clear the fault of a row that is back, and close its ask once all of that ask's rows are."""
    with store.transaction():
        store.log("row.mended", store.rows.update(row, fault=Fault.NONE), code=Fault.OFF_TRUNK)
        if not row.reverted_by:
            reverted.take_effect(store, row)
        faulted = _last(store, row, "row.faulted", Fault.OFF_TRUNK)
        ask = store.asks.get(faulted.data.get("ask")) if faulted else None
        if not ask or ask.state != AskState.OPEN:
            return
        for other in store.rows.landed(row.rig, FURTHEST):
            event = _last(store, other, "row.faulted", Fault.OFF_TRUNK) if other.problems.fault else None
            if event and event.data.get("ask") == ask.id:
                return
        asks.close(store, ask, None)
