"""Finding that a row conflicts with the trunk before anybody has spent a review on it."""

from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import proofs
from supervisor.work.transitions import find, move, send_back

FREE_RETURNS = 3  # A conflict is nobody's fault, so this many do not count towards `review.max_rounds`.


def refuse(git: Git, rig: Rig, base: str, head: str) -> None:
    """Refuse a submission that conflicts with its base, while its author still has the work in mind."""
    files = merging.try_merge(git, head, git.tip(rig.rules.tip_of(base)))[1]
    if files:
        onto = rig.rules.onto(base)
        raise RigError(
            f"{onto} has moved, and your work now conflicts with it in: {listed(files, 40)}\n"
            f"Merge it: git merge {onto}\n"
            "Resolve each conflict so that both changes survive, and run the tests.\n"
            "Commit that: git add -A && git commit --no-edit\n"
            "Then run rig done again."
        )


def return_if_conflicting(context: Context, rig: Rig, row: Row) -> bool:
    """Send back a row that has come to conflict while it waited for a reviewer. Say whether it conflicts."""
    builds = [stage for stage in row.stages[: row.stages.index(row.current_stage)] if stage.kind == StageKind.BUILD]
    if not (row.current_stage.kind == StageKind.REVIEW and row.lands and row.head and builds):
        return False
    if row.exit or row.race.is_on:  # What is reviewed is the claim that nothing is to land, or its attempts.
        return False
    git = Git(rig.repo)
    store = context.store
    context.sharing.receive(rig, row)
    context.sharing.receive_base(rig, row)
    tip = git.tip(rig.rules.tip_of(row.base))
    if row.landing.fork == tip:
        return False
    if row.landing.fork and not (git.commit(row.landing.fork) and git.is_ancestor(row.landing.fork, tip)):
        return False  # The trunk was rewritten, so a merge would say nothing. Landing moves the row's commits.
    files = merging.try_merge(git, row.head, tip)[1]
    if not files:
        return False
    return_to_builder(store, rig, row, files)
    return True


def return_to_builder(store: Store, rig: Rig, row: Row, files: Sequence[str]) -> None:
    """Send a row back to be built, unless it has moved meanwhile."""
    assert row.head
    build = [stage for stage in row.stages[: row.stages.index(row.current_stage)] if stage.kind == StageKind.BUILD][-1]
    findings = f"It conflicts with {rig.rules.onto(row.base)} in: {listed(files, 40)}"
    with store.transaction():
        current = find(store, row.id)
        if current.moved_at != row.moved_at:
            return
        earlier = sum(proof.kind == ProofKind.MERGE and not proof.passed for proof in store.proofs.of(row.id))
        proofs.add(store, current, ProofKind.MERGE, False, row.head, findings)
        if earlier < FREE_RETURNS and row.current_stage.kind != StageKind.LAND and not row.attempt_of:
            move(store, current, Move.RETURN, SUPERVISOR, findings, to=build.name, findings=findings)
        else:
            send_back(store, current, SUPERVISOR, findings, rig.rules, build.name, is_conflict=True)
