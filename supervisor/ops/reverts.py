"""Taking a landed row back out."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.host.git import merging, switching
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Priority, Row, RowState
from supervisor.model.text import MAX_REASON, accept, listed
from supervisor.ops import OpenTo, operation
from supervisor.rules import flows
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.rows import RowView, row_view
from supervisor.work import proofs
from supervisor.work.assign import free_branch
from supervisor.work.row_access import landing_row
from supervisor.work.transitions import file_row, move


class _RevertCommit(NamedTuple):
    """What came of `git revert`."""

    tip: str  # The commit that it was made on.
    head: str
    reverted: str  # The commit, or the range of commits, that it takes out.
    conflicts: Sequence[str]


@operation(open_to=OpenTo.SEATS)
def revert(session: Session, number: int, reason: str | None) -> RowView:
    """Make a new row that takes a landed one out, through the same gates.

    git writes its commit, unless that conflicts and a builder has to.
    """
    store = session.store
    rig, row = landing_row(session, number)
    session.require_lead_or_human(rig, "revert a row")
    if row.state != RowState.DONE or not row.landing.merged:
        raise RigError(
            f"rig has not landed row {number}, so there is nothing to revert. To stop it: rig queue cancel {number}"
        )
    why = accept(reason, "reason", limit=MAX_REASON) if reason else "no reason was given"
    tree = workspace.of(rig, workspace.user_as_seat(session.context, rig, row._replace(id=0)))
    with workspace.lock(session.context, workspace.user_as_seat(session.context, rig, row)):
        earlier = store.rows.keyed(rig.name, _key(row))
        if earlier and earlier.state != RowState.CANCELLED:
            return row_view(earlier, rig.state)
        commit = _commit_revert(tree, rig, row, row.landing.merged, why)
        with store.transaction():
            if earlier:
                store.rows.update(earlier, key=None)
            new_row = _add_row(session, rig, row, commit, why)
            if not commit.conflicts:
                new_row = _submit(session, tree.repo, row, new_row, commit.head)
    session.context.sharing.publish(rig, new_row)
    session.wake_for(rig)
    return row_view(new_row, rig.state)


def _key(landed: Row) -> str:
    return f"revert:{landed.id}"


def _commit_revert(tree: Worktree, rig: Rig, landed: Row, merged: str, why: str) -> _RevertCommit:
    """Run `git revert` in a worktree that is removed afterwards."""
    tip = workspace.fresh_tip(rig, landed.base)
    if tree.exists():
        switching.reset(tree, tip)
    else:
        tree.create(tip)
    try:
        # Somebody may have merged its pull request by rebase, and then `merged` is only the last of its commits.
        pull_head = tree.commit(landed.pull.head) if landed.pull.head else None
        count = max(1, merging.count_replayed(tree, pull_head, merged)) if pull_head else 1
        conflicts = merging.revert(tree, merged, f"Revert row {landed.id}: {landed.summary}\n\n{why}", count)
        head = tree.head()
    finally:
        switching.remove(tree)
    if not conflicts and not tree.repo.changed(tip, head):
        raise RigError(
            f"{rig.rules.onto(landed.base)} no longer has the change of row {landed.id}, so there is nothing to revert."
        )
    reverted = merged if count == 1 else f"{merged}~{count}..{merged}"
    return _RevertCommit(tip, head, reverted, conflicts)


def _add_row(session: Session, rig: Rig, landed: Row, commit: _RevertCommit, why: str) -> Row:
    body = f"Take row {landed.id}, which landed as {commit.reverted}, back out. {session.actor} says: {why}"
    if commit.conflicts:
        body += f"\n\n`git revert` conflicts in {listed(commit.conflicts)}. Keep what has landed since."
    return file_row(
        session.store,
        rig,
        f"Revert row {landed.id}: {landed.summary}"[:900],
        body,
        landed.flow,
        stages=flows.from_build(landed.stages),
        fork=commit.tip,
        actor=session.actor,
        key=_key(landed),
        priority=Priority.URGENT,
        base=landed.base,
    )


def _submit(session: Session, git: Git, landed: Row, row: Row, head: str) -> Row:
    """Submit git's own commit for the new row, so that it needs no builder."""
    store = session.store
    branch = free_branch(git, row)
    git.make_branch(branch, head)
    notes = {"blast_radius": f"Undoes row {landed.id} exactly. {landed.notes.get('blast_radius', '')}".strip()}
    scope_claim = store.rows.highest_scope_claim(row.rig) + 1
    row = move(store, row, Move.START, SUPERVISOR, branch=branch, authors=(SUPERVISOR,), scope_claim=scope_claim)
    row = move(store, row, Move.ADVANCE, SUPERVISOR, head=head, notes=notes)
    if not session.caller:  # The landed row's tests go with it, as the user has asked.
        summary = f"asked for row {landed.id} to be reverted"
        proofs.add(store, row, ProofKind.TRUNK_TESTS, True, head, summary, by=HUMAN, family=HUMAN)
    return row
