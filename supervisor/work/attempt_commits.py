"""An attempt is submitted as one commit that rig makes, which does not show whose it is.

That commit is examined, judged and landed. The builder's own commits stay on the attempt's branch.
"""

from supervisor.context import Context
from supervisor.host.git import replaying
from supervisor.host.git.repository import Git
from supervisor.model.findings import Passed
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.runtimes.scripted_agent import PLACEHOLDER
from supervisor.seats import screening
from supervisor.work import commit_messages


def without_author(context: Context, rig: Rig, attempt: Row, head: str, fork: str) -> Passed:
    """Make the commit that has the files of `head`, and the same name, date and message as every other attempt's."""
    git = Git(rig.repo)
    publishable = commit_messages.publishing(context, rig, [attempt.summary])
    message = " ".join(publishable(attempt.summary).split())
    if git.mentioning(f"{fork}..{head}", PLACEHOLDER):  # Or a rehearsal would land.
        message += f"\n\n{PLACEHOLDER}"
    commit = replaying.squashed(git, head, _parents(git, attempt, head, fork), message, attempt.created_at)
    ref = f"refs/rig/heads/{rig.name}/{commit}"  # No branch has it, so this keeps it from git's garbage collection.
    if not git.commit(ref):
        git.run("update-ref", ref, commit)
    _carry_proofs(context, attempt, head, commit)
    return screening.admit(context, attempt, commit, screening.screen(context, rig, attempt, commit))


def _parents(git: Git, attempt: Row, head: str, fork: str) -> list[str]:
    """List what the commit builds on: the work from before the race, such as its tests, and the trunk."""
    began_on = attempt.landing.began_on
    if not began_on or not git.commit(began_on) or not git.is_ancestor(began_on, head):
        return [fork]
    if git.is_ancestor(began_on, fork):
        return [fork]
    return [began_on] if git.is_ancestor(fork, began_on) else [began_on, fork]


def _carry_proofs(context: Context, attempt: Row, head: str, commit: str) -> None:
    """Repeat for the new commit what was allowed or found of the builder's, which has the same files."""
    store = context.store
    with store.transaction():
        known = store.proofs.of(attempt.id)
        carried = {(proof.kind, proof.created_at) for proof in known if proof.commit == commit}
        for proof in known:
            if proof.commit == head and (proof.kind, proof.created_at) not in carried:
                store.proofs.add(proof._replace(id=0, commit=commit))


def shares_only_its_start(git: Git, attempt: Row, head: str, trunk: str) -> bool:
    """Say whether `head` has none of the attempt's own commits, though both may build on the same earlier work."""
    shared = git.fork_point(f"refs/heads/{attempt.branch}", head)
    starts = [start for start in (attempt.landing.began_on, trunk) if start and git.commit(start)]
    return any(git.is_ancestor(shared, start) for start in starts)
