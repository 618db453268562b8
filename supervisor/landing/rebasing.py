"""Keeping a reviewed row when the user has rebased or squashed the trunk under it."""

from supervisor.commit_checks import judge
from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.model.proofs import FROM_GITHUB, ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.rules import voiding
from supervisor.seats import screening
from supervisor.work.transitions import find

OF_THE_OLD_TRUNK = (ProofKind.MERGE, ProofKind.CHECK, *FROM_GITHUB)


def carry_over(context: Context, rig: Rig, row: Row) -> Row | None:
    """Rebase the row onto the trunk as it now is, and return it. Return None if that cannot be done.

    Its verdicts go with it, as they would through a merge.
    """
    assert row.head
    store = context.store
    git = Git(rig.repo)
    case = screening.case_of(context, rig, row, row.head)
    head = None if row.pull.shared else judge.moved(case)  # Other people's commits are not ours to rewrite.
    if not head:
        return None
    with store.transaction():
        current = find(store, row.id)
        if (current.moved_at, current.head) != (row.moved_at, row.head) or current.landing.sealed:
            return None
        for proof in voiding.in_force(row, store.proofs.of(row.id)):
            if proof.commit == row.head and proof.kind not in (*OF_THE_OLD_TRUNK, ProofKind.VOIDED):
                store.proofs.add(proof._replace(id=0, commit=head, summary=f"{proof.summary} (as {row.head[:12]})"))
        rebased = store.rows.update(current, head=head, fork=case.tip, merged=None, checked=None)
        store.log("row.rebased", rebased, old=row.head, commit=head)
    branch = f"refs/heads/{row.branch}"
    if row.branch and git.commit(branch) == row.head and not git.checkout_of(row.branch):
        git.move_ref(branch, head, row.head)
    context.sharing.publish(rig, rebased)
    return find(store, row.id)
