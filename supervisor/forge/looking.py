"""One look at a row's pull request: what the forge says becomes proofs, rework or a new head."""

from supervisor.forge import feedback, merge_queue
from supervisor.forge.tracker import PullRequestTracker, fetch
from supervisor.landing import evidence as gathering
from supervisor.landing import gates
from supervisor.model.forge import Check, Mergeable, PullRemark, PullRequest
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import Proof
from supervisor.rules import holds, objections, pull_requests
from supervisor.rules.pull_requests import NextMove, PullEvidence, PullVerdict
from supervisor.work import holding, proofs
from supervisor.work.transitions import send_back


def look(tracker: PullRequestTracker) -> bool:
    """Act on what the forge says, and say whether the next move is rig's.

    That move is to merge it, to resolve a conflict, or to merge in a trunk that it lags behind.
    """
    pull = tracker.follow()
    if not pull:
        return False
    tracker.withdraw_void_statuses()
    row = tracker.row
    is_offered = pull_requests.on_forge(row) and not row.hold
    has_closed_gate = is_offered and bool(gates.closed_gates(gathering.gather(tracker.context, tracker.rig, row)))
    if row.pull.vouched and (has_closed_gate or row.hold or not row.landing.checked):
        merge_queue.leave(tracker)
        tracker.forge.set_status(row.pull.vouched, pull_requests.OUR_GATE, "rig has taken it back", passed=False)
        tracker.update_pull(vouched="")
    if has_closed_gate or not is_offered:
        tracker.update_pull(unknown="", call="")
        return has_closed_gate
    if pull.head == row.head:
        return not tracker.row.pull.vouched or _judge(tracker, pull)
    if pull.head == row.pull.before:
        awaited = (f"{tracker.forge.via.label} to show the latest push",)
        tracker.update_pull(unknown="", call="", counted=(), awaited=awaited)
    else:
        _adopt_pushed_commits(tracker, pull)
    return False


def _adopt_pushed_commits(tracker: PullRequestTracker, pull: PullRequest) -> None:
    """Take what somebody else has pushed as the row's head. A stranger's commits put the row on hold."""
    head = fetch(tracker.rig, pull)
    is_from_stranger = tracker.is_from_stranger(pull)
    merge_queue.leave(tracker)
    with tracker.store.transaction():
        tracker.adopt_head(head, f"Somebody pushed {head[:12]} to its pull request.")
        tracker.update_pull(head=head, before="", shared=True, unknown="")
        if is_from_stranger:
            holding.place(tracker.store, tracker.row, holds.STRANGER)
    tracker.context.sharing.publish(tracker.rig, tracker.row)


def _judge(tracker: PullRequestTracker, pull: PullRequest) -> bool:
    """Record the forge's verdicts, send the row back with any new feedback, and say whether the next move is rig's.

    Each failure and each comment starts work once. One that outlasts that work needs a person.
    """
    store = tracker.store
    rig = tracker.rig
    queue = merge_queue.read(tracker, pull)
    evidence = tracker.gather(pull)
    verdicts, awaited = pull_requests.assess(evidence)
    counted = {verdict.source: _record_proof(tracker, verdict) for verdict in verdicts}
    failed = {source: proof for source, proof in counted.items() if not proof.passed}
    news = queue.news | _new_feedback(tracker, evidence, failed)
    objection = objections.wait(evidence)
    if news:
        merge_queue.leave(tracker)
        status = NextMove(tuple(awaited))
    elif queue.place.is_in:
        status = merge_queue.tend(tracker, queue.place, evidence, objection)
    else:
        status = _next_move(tracker, pull, evidence, list(failed.values()), awaited, objection)
    with store.transaction():
        row = tracker.require_unmoved()
        tracker.update_pull(
            counted=tuple(proof.id for proof in counted.values()),
            awaited=status.awaited,
            call=status.call,
            before="",
            unknown="",
            seen=(*tracker.row.pull.seen, *news),
        )
        if news:
            tracker.row = send_back(store, row, SUPERVISOR, feedback.findings(rig, pull, news.values()), rig.rules)
        elif row.problems.last_error and not status.ours:
            store.rows.update(row, last_error="")
    return status.ours


def _next_move(
    tracker: PullRequestTracker,
    pull: PullRequest,
    evidence: PullEvidence,
    failed: list[Proof],
    awaited: list[str],
    objection: NextMove | None,
) -> NextMove:
    """Say whose move it is on a pull request that has no new feedback and is in no queue."""
    known = tracker.row.pull
    if failed:
        what = " ".join(proof.summary.partition("\n")[0] for proof in failed[:3])
        return NextMove(tuple(awaited), f"needs a person, since its author has changed nothing: {what}")
    mergeable = pull.mergeable
    if mergeable == Mergeable.DOUBTFUL and _has_trunk_moved(tracker):
        mergeable = Mergeable.DIRTY  # Merging it here again will tell.
    if mergeable != Mergeable.DIRTY:
        if awaited:
            return NextMove(tuple(awaited))
        if objection:
            return objection
        if known.unqueued:
            return NextMove(("a person",), f"{known.unqueued}. Put it back yourself, or cancel the row")
    return pull_requests.next_move(mergeable, evidence, tracker.rig.rules.auto_merge, known.chases)


def _has_trunk_moved(tracker: PullRequestTracker) -> bool:
    """Say whether the trunk has commits that the row has not been merged with here."""
    checked = tracker.git.commit(tracker.row.landing.checked or "")
    return not checked or not tracker.git.is_ancestor(tracker.trunk.tip(), checked)


def _new_feedback(
    tracker: PullRequestTracker, evidence: PullEvidence, failed: dict[Check | PullRemark, Proof]
) -> dict[str, str]:
    """Return the text of each comment and failure that has not yet started work, by its key."""
    remarks = objections.for_builder(evidence)
    news = {objections.key(remark): feedback.of_remark(tracker.rig, remark) for remark in remarks}
    for source, proof in failed.items():
        if isinstance(source, Check) and source.id not in evidence.seen:
            news[source.id] = proof.summary
    return news


def _record_proof(tracker: PullRequestTracker, verdict: PullVerdict) -> Proof:
    """Return the proof of one of the forge's verdicts, adding it if it is new."""
    (kind, passed, source) = verdict
    row = tracker.row
    head = row.head or ""
    for proof in tracker.store.proofs.of(row.id):
        if (proof.kind, proof.commit, proof.code, proof.passed) == (kind, head, source.id, passed):
            return proof
    if isinstance(source, PullRemark):
        summary = feedback.of_remark(tracker.rig, source)
    else:
        summary = feedback.of_check(tracker.rig, source, "" if passed else tracker.forge.log(source))
    by = f"{tracker.forge.via}:{source.by}"
    return proofs.add(tracker.store, row, kind, passed, head, summary, by=by, code=source.id)
