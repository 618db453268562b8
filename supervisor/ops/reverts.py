"""Taking a landed row back out."""

from supervisor.host.git import merging, switching
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Priority, RowState
from supervisor.model.text import MAX_REASON, accept, listed
from supervisor.ops import OpenTo, operation
from supervisor.rules import flows
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.rows import RowView, row_view
from supervisor.work import proofs
from supervisor.work.row_access import landing_row
from supervisor.work.transitions import file_row, move


@operation(open_to=OpenTo.SEATS)
def revert(session: Session, number: int, reason: str | None) -> RowView:
    """A new row, through the same gates. git writes its commit, unless that conflicts and a builder has to."""
    from supervisor.work.assign import free_branch

    store = session.store
    (rig, row) = landing_row(session, number)
    if not (session.caller and (session.caller.role, session.caller.rig) == ("lead", rig.name)):
        session.require_human("revert a row")
    if row.state != RowState.DONE or not row.landing.merged:
        raise RigError(
            f"rig has not landed row {number}, so there is nothing to revert. To stop it: rig queue cancel {number}"
        )
    why = accept(reason, "reason", limit=MAX_REASON) if reason else "no reason was given"
    tree = workspace.of(rig, workspace.user_as_seat(session.context, rig, row._replace(id=0)))
    with workspace.lock(session.context, workspace.user_as_seat(session.context, rig, row)):
        key = f"revert:{number}"
        earlier = store.rows.keyed(rig.name, key)
        if earlier and earlier.state != RowState.CANCELLED:
            return row_view(earlier, rig.state)
        tip = workspace.fresh_tip(rig, row.base)
        tree.create(tip) if not tree.exists() else switching.reset(tree, tip)
        try:
            # Somebody may have merged its pull request by rebase, and then `merged` is only the last of its commits.
            pulled = tree.commit(row.pull.head) if row.pull.head else None
            count = max(1, merging.count_replayed(tree, pulled, row.landing.merged)) if pulled else 1
            conflicts = merging.revert(tree, row.landing.merged, f"Revert row {number}: {row.summary}\n\n{why}", count)
            head = tree.head()
        finally:
            switching.remove(tree)
        if not conflicts and not tree.repo.changed(tip, head):
            raise RigError(
                f"{rig.rules.onto(row.base)} no longer has the change of row {number}, so there is nothing to revert."
            )
        landed = row.landing.merged if count == 1 else f"{row.landing.merged}~{count}..{row.landing.merged}"
        body = f"Take row {number}, which landed as {landed}, back out. {session.actor} says: {why}"
        body += f"\n\n`git revert` conflicts in {listed(conflicts)}. Keep what has landed since." * bool(conflicts)
        with store.transaction():
            if earlier:
                store.rows.update(earlier, key=None)
            made = file_row(
                store,
                rig,
                f"Revert row {number}: {row.summary}"[:900],
                body,
                row.flow,
                stages=flows.from_build(row.stages),
                fork=tip,
                actor=session.actor,
                key=key,
                priority=Priority.URGENT,
                base=row.base,
            )
            if not conflicts:
                branch = free_branch(tree.repo, made)
                tree.repo.make_branch(branch, head)
                notes = {"blast_radius": f"Undoes row {number} exactly. {row.notes.get('blast_radius', '')}".strip()}
                made = move(
                    store,
                    made,
                    Move.START,
                    SUPERVISOR,
                    branch=branch,
                    authors=(SUPERVISOR,),
                    scope_claim=store.rows.highest_scope_claim(rig.name) + 1,
                )
                made = move(store, made, Move.ADVANCE, SUPERVISOR, head=head, notes=notes)
                if not session.caller:  # The row's tests go with it, as the user has asked.
                    said = f"asked for row {number} to be reverted"
                    proofs.add(store, made, ProofKind.TRUNK_TESTS, True, head, said, by=HUMAN, family=HUMAN)
    session.context.sharing.publish(rig, made)
    session.wake_for(rig)
    return row_view(made, rig.state)
