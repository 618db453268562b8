"""A pull request's way through the forge's merge queue, which merges it some time after it is asked to."""

from typing import NamedTuple

from supervisor.forge import feedback
from supervisor.forge.tracker import PullRequestTracker
from supervisor.model.errors import Interrupted
from supervisor.model.forge import PullRequest, QueuePlace, Removal, RemovalCause
from supervisor.rules import pull_requests, quoting
from supervisor.rules.pull_requests import THE_QUEUE, NextMove, PullEvidence

FAILED = "The merge queue took it out, since it failed together with the trunk and the pull requests ahead of it."


class QueueReading(NamedTuple):
    """Where a pull request stands with the queue, as just read."""

    place: QueuePlace
    news: dict[str, str]  # What the row's author must hear, by its key.


def _place(tracker: PullRequestTracker) -> QueuePlace:
    row = tracker.row
    if row.pull.queued or tracker.forge.policy(row.base).has_queue:
        return tracker.forge.queue_place(row.pull.number)
    return QueuePlace()


def _pass_over(tracker: PullRequestTracker, removal: Removal | None) -> None:
    """Note that a removal needs nothing more."""
    seen = tracker.row.pull.seen
    if removal and removal.id not in seen:
        tracker.update_pull(seen=(*seen, removal.id))


def join(tracker: PullRequestTracker) -> None:
    """Put the pull request in the queue. That is noted first, in case the answer is lost."""
    row = tracker.row
    tracker.update_pull(queued=True, awaited=(THE_QUEUE,))
    tracker.forge.enqueue(row.pull.number, row.head or "")
    tracker.store.log("pr.queued", row, number=row.pull.number, commit=row.head)


def leave(tracker: PullRequestTracker) -> None:
    """Take the pull request out of the queue, if it is in it."""
    if not tracker.row.pull.number:
        return
    if _place(tracker).is_in:
        tracker.forge.dequeue(tracker.row.pull.number)
        _pass_over(tracker, _place(tracker).removal)
    tracker.update_pull(queued=False)


def read(tracker: PullRequestTracker, pull: PullRequest) -> QueueReading:
    """Find out where the pull request stands, and act on a removal that is not ours."""
    place = _place(tracker)
    removal = place.removal
    if place.is_in:
        _pass_over(tracker, removal)
        tracker.update_pull(queued=True, unqueued="")
        return QueueReading(place, {})
    if not removal or removal.id in tracker.row.pull.seen:
        tracker.update_pull(queued=False)
        return QueueReading(place, {})
    if removal.cause == RemovalCause.MERGED:
        raise Interrupted(f"pull request #{pull.number} has just been merged")
    if removal.cause == RemovalCause.FAILED:
        return QueueReading(place, {removal.id: _failure(tracker, removal)})
    with tracker.store.transaction():
        _pass_over(tracker, removal)
        tracker.update_pull(queued=False)
        if removal.cause == RemovalCause.CONFLICT:  # It is tried again, and sent back if the trunk conflicts with it.
            tracker.update_pull(chases=tracker.row.pull.chases + 1)
        else:
            reason = quoting.named(removal.reason) or "no reason was given"
            tracker.update_pull(unqueued=f"was taken out of the merge queue by {removal.by} ({reason})")
    return QueueReading(place, {})


def _failure(tracker: PullRequestTracker, removal: Removal) -> str:
    checks = tracker.forge.checks(removal.commit) if removal.commit else []
    failed = [check for check in checks if check.passed is False][:5]
    return "\n\n".join([FAILED, *(feedback.of_check(tracker.rig, check, tracker.forge.log(check)) for check in failed)])


def tend(
    tracker: PullRequestTracker, place: QueuePlace, evidence: PullEvidence, objection: NextMove | None
) -> NextMove:
    """See to a pull request that is in the queue. A person who put it there over an objection has decided so."""
    if objection and tracker.row.pull.awaited == (THE_QUEUE,):
        leave(tracker)
        return objection
    if place.commit:
        _vouch_for(tracker, place.commit, evidence)
    return NextMove((THE_QUEUE, *objection.awaited) if objection else (THE_QUEUE,))


def _vouch_for(tracker: PullRequestTracker, commit: str, evidence: PullEvidence) -> None:
    """Copy our required statuses to the queue's merge, which needs them as the head did."""
    ours = [
        check
        for check in evidence.checks
        if check.passed and check.name in evidence.required and check.name.startswith(pull_requests.OUR_CONTEXT)
    ]
    already_set = {check.name for check in tracker.forge.checks(commit) if check.passed} if ours else set()
    for check in ours:
        if check.name not in already_set:
            tracker.forge.set_status(
                commit, check.name, f"Passed for {evidence.head[:12]}, the head of its pull request"
            )
