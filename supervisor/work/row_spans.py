"""Where a row's change is in git, at any stage of its life."""

from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.work import trailers


def is_catch_up(row: Row) -> bool:
    """Say whether the row only merged the trunk into a mission's branch. Once that has landed, only its key says so."""
    is_delivered = row.part == MissionPart.DELIVERED
    return row.part == MissionPart.CATCH_UP or (is_delivered and (row.key or "").startswith("catch-up:"))


def landed(git: Git, rig: Rig, row: Row) -> Span | None:
    """Return what a row's landing did to its branch. It is None if the row has not landed, or git has forgotten it."""
    if row.state != RowState.DONE or not row.lands:
        return None
    if not row.landing.merged:
        return _merged_by_hand(git, rig, row)
    parents = git.call("rev-list", "--parents", "-1", row.landing.merged, "--").output.split()[1:]
    if not parents:
        return _rewritten(git, rig, row)
    # Somebody may have merged its pull request by rebase, and then `merged` is only the last of its commits.
    pull_head = git.commit(row.pull.head) if row.pull.head and len(parents) == 1 else None
    count = merging.count_replayed(git, pull_head, row.landing.merged) if pull_head else 1
    before = git.commit(f"{row.landing.merged}~{count}") if count > 1 else None
    return Span(before or parents[0], row.landing.merged)


def _merged_by_hand(git: Git, rig: Rig, row: Row) -> Span | None:
    head = git.commit(row.head) if row.head and not row.exit else None
    tip = git.commit(rig.rules.tip_of(row.base))
    if head and tip and row.landing.fork and git.is_ancestor(head, tip):
        return Span(row.landing.fork, head)
    return None


def _rewritten(git: Git, rig: Rig, row: Row) -> Span | None:
    """Find the commit that stands for the row's landing on a branch that was rewritten, if it holds no other row."""
    tip = git.commit(rig.rules.tip_of(row.base))
    commit = git.mentioning(tip, trailers.identity_line(row)) if tip else None
    before = git.commit(f"{commit}^") if commit else None
    if commit and before and git.log("%B", "-1", commit).count("Rig-Id: ") == 1:
        return Span(before, commit)
    return None


def head_of(git: Git, row: Row) -> str | None:
    """Return the row's latest commit: the one that it submitted, or while it is being built, the tip of its branch."""
    submitted = git.commit(row.head) if row.head else None
    if submitted and (row.state == RowState.DONE or row.current_stage.kind in (StageKind.REVIEW, StageKind.LAND)):
        return submitted
    on_branch = git.commit(f"refs/heads/{row.branch}") if row.branch else None
    checkpoint = git.commit(row.checkpoint.tip) if row.checkpoint.tip else None
    if checkpoint and (not on_branch or git.is_ancestor(on_branch, checkpoint)):
        return checkpoint  # Another host is building it.
    return on_branch or submitted


def up_to(git: Git, rig: Rig, row: Row, head: str) -> Span:
    """Return what one of the row's commits adds to the branch that the row lands on, as that was before it landed."""
    landing = landed(git, rig, row)
    base = landing.before if landing else git.commit(rig.rules.tip_of(row.base))
    fork = git.commit(row.landing.fork) if row.landing.fork else None
    shared = git.maybe("merge-base", base or fork or rig.rules.tip_of(rig.rules.trunk), head)
    if fork and git.is_ancestor(fork, head):
        was_taken_in = shared == head == row.head
        # If the branch has been rewritten, what they still share is older than what the row was built on.
        if was_taken_in or not shared or git.is_ancestor(shared, fork):
            return Span(fork, head)
    return Span(shared or head, head)


def of(git: Git, rig: Rig, row: Row) -> Span | None:
    """Return what a row has landed, or else what it has built so far. It is None if git has no commit of it."""
    landing = landed(git, rig, row)
    if landing:
        return landing
    head = head_of(git, row)
    return up_to(git, rig, row, head) if head else None
