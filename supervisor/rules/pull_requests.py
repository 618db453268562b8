"""What follows from a pull request's checks and reviews."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from supervisor.model.forge import Check, Mergeable, PullRemark, PullRequest, RemarkState
from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules.quoting import named, quoted, visible

OUR_CONTEXT = "rig/"
OUR_MARK = "<!-- rig "
OUR_GATE = "rig/gate"
GATES_WITH_STATUS = ("review", "qa", "gate")  # The last stands for them all.
APPROVED = RemarkState.APPROVED
CHANGES = RemarkState.CHANGES
COMMENTED = RemarkState.COMMENTED
NO_LONGER_VERDICTS = (RemarkState.DISMISSED, RemarkState.LAPSED)
# Protection is satisfied. An admin's merge would succeed in any case.
MERGEABLE = (Mergeable.CLEAN, Mergeable.UNSTABLE)
CALLS = {
    Mergeable.BLOCKED: "has passed, but the branch's protection wants more, such as an approving review",
    Mergeable.BEHIND: "has passed, but the branch's protection wants it brought up to date with the trunk",
}
THE_QUEUE = "the merge queue"
MOST_CHASES = 10
CHECKS_APPEAR = 120  # After a push. Where none is required, only time can tell that no more will come.
SOONEST = 10
LATEST = 300
MOST_LINES = 100
PATIENCE = 3600  # Seconds without news of a pull request, before the user is told.


class PullVerdict(NamedTuple):
    kind: str
    passed: bool
    source: Check | PullRemark


class PullEvidence(NamedTuple):
    """What the forge shows about one head of a pull request."""

    head: str
    checks: Sequence[Check]  # Of that head.
    required: Collection[str]
    remarks: Sequence[PullRemark]
    collaborators: Collection[str]
    bots: Sequence[str]
    age: float  # Of the head.
    author: str = ""
    labels: Sequence[str] = ()
    seen: Collection[str] = ()  # What has already started work.
    insiders: Collection[str] = ()  # Those who belong to the project, but may not push.
    title: str = ""


class NextMove(NamedTuple):
    """Whose move it is on a pull request."""

    awaited: tuple[str, ...] = ()
    call: str = ""  # What it needs a person for.
    ours: bool = False  # The next move is rig's.


Finding = PullVerdict | str  # Or what is still awaited.


def is_bot(login: str, bots: Sequence[str]) -> bool:
    return login.lower() in {name for bot in bots for name in (bot.lower(), f"{bot.lower()}[bot]")}


def _of_checks(kind: str, checks: Sequence[Check]) -> Iterator[Finding]:
    """Yield each check's verdict, or that it is awaited. A run is replaced by a later one of the same job."""
    latest = {(check.by, check.suite, check.name): check for check in checks}
    for check in latest.values():
        if check.passed is None:
            yield f"{named(check.name)} ({check.state.replace('_', ' ')})"
        else:
            yield PullVerdict(kind, check.passed, check)


def ci(evidence: PullEvidence) -> Iterator[Finding]:
    """Yield the findings of the required checks. Where none is required, every check counts."""
    required = {name for name in evidence.required if not name.startswith(OUR_CONTEXT)}
    checks = [check for check in evidence.checks if not check.name.startswith(OUR_CONTEXT)]
    yield from (f"{name} (not started)" for name in sorted(required - {check.name for check in checks}))
    yield from _of_checks(ProofKind.GITHUB_CHECK, [check for check in checks if check.name in required or not required])
    if not required and evidence.age < CHECKS_APPEAR:
        yield "any checks to appear"


def _latest_reviews(remarks: Sequence[PullRemark], collaborators: Collection[str]) -> list[PullRemark]:
    """List each collaborator's latest verdict, on whichever commit."""
    latest = {
        remark.by: remark
        for remark in remarks
        if remark.by in collaborators and remark.state in (APPROVED, CHANGES, *NO_LONGER_VERDICTS)
    }
    return [remark for remark in latest.values() if remark.state not in NO_LONGER_VERDICTS]


def _of_reviewers(evidence: PullEvidence) -> Iterator[Finding]:
    """Yield the findings of people's reviews.

    A verdict on an older commit is no proof, though the forge may count it. Whoever gave it is waited for.
    """
    reviews = [
        review
        for review in _latest_reviews(evidence.remarks, evidence.collaborators)
        if not is_bot(review.by, evidence.bots)
    ]
    approved = any(review.commit == evidence.head and review.state == APPROVED for review in reviews)
    for review in reviews:
        if review.commit == evidence.head:
            yield PullVerdict(ProofKind.GITHUB_REVIEW, review.state == APPROVED, review)
        elif review.state == CHANGES or not approved:
            yield f"another review by {review.by}"


def _of_bots(evidence: PullEvidence) -> Iterator[Finding]:
    """Yield each bot's findings, from its checks and its reviews. A comment on a line is an objection."""
    for bot in evidence.bots:
        findings = list(
            _of_checks(ProofKind.GITHUB_BOT, [check for check in evidence.checks if is_bot(check.by, [bot])])
        )
        own = [remark for remark in evidence.remarks if is_bot(remark.by, [bot]) and remark.commit == evidence.head]
        reviews = [remark for remark in own if remark.state in (APPROVED, CHANGES, COMMENTED)]
        decisive = [remark for remark in reviews if remark.state != COMMENTED or remark.lines]
        if reviews:
            last = (decisive or reviews)[-1]
            findings.append(PullVerdict(ProofKind.GITHUB_BOT, last.state == APPROVED or not decisive, last))
        yield from findings or [f"the verdict of {bot}"]


def assess(evidence: PullEvidence) -> tuple[list[PullVerdict], list[str]]:
    """Return the verdicts on a pull request's head, and what is still awaited."""
    findings = [*ci(evidence), *_of_reviewers(evidence), *_of_bots(evidence)]
    verdicts = {finding.source.id: finding for finding in findings if isinstance(finding, PullVerdict)}
    return list(verdicts.values()), list(dict.fromkeys(finding for finding in findings if isinstance(finding, str)))


def next_move(mergeable: Mergeable, evidence: PullEvidence, auto_merge: bool, chases: int) -> NextMove:
    """Say whose move it is, going by the forge's own view."""
    if mergeable == Mergeable.UNSTABLE and all(name.startswith(OUR_CONTEXT) for name in evidence.required):
        return NextMove(("a workflow that has not passed, or has yet to be allowed to run",))
    if mergeable == Mergeable.DIRTY or (auto_merge and mergeable in (*MERGEABLE, Mergeable.BEHIND)):
        if chases >= MOST_CHASES:
            return NextMove(
                ("a person",), f"needs you to merge it: rig has tried {chases} times to keep up with the trunk"
            )
        awaited = ("a conflict to be seen to",) if mergeable == Mergeable.DIRTY else ()
        return NextMove(awaited, ours=True)
    if mergeable in MERGEABLE:
        return NextMove(call="is ready for you to merge")
    if mergeable in CALLS:
        return NextMove(("the branch's protection",), CALLS[mergeable])
    if mergeable == Mergeable.DRAFT:
        return NextMove(("its author to mark it as ready",))
    return NextMove(("the forge to say that it can be merged",))


def to_ask_again(evidence: PullEvidence, pull: PullRequest, objectors: Sequence[str]) -> list[str]:
    """List whom to ask for another review. `objectors` are those whose objections have been worked on."""
    reviews = _latest_reviews(evidence.remarks, evidence.collaborators)
    people = [*(review.by for review in reviews if review.commit != evidence.head), *objectors]
    heads = {
        review.by: review.commit for review in evidence.remarks if review.state and is_bot(review.by, evidence.bots)
    }
    bots = [bot for bot, commit in heads.items() if commit != evidence.head]
    return [name for name in dict.fromkeys([*people, *bots]) if name not in (pull.author, *pull.requested)]


def quotation(remark: PullRemark) -> str:
    """Quote a remark for a brief. Each part is cut by itself, so that a long summary pushes out no finding."""
    parts = [visible(remark.text), *(f"{line.place}: {visible(line.text)}" for line in remark.lines[:MOST_LINES])]
    if len(remark.lines) > MOST_LINES:
        parts.append(f"... and {len(remark.lines) - MOST_LINES} more")
    return "\n>\n".join(filter(None, map(quoted, parts)))


def on_forge(row: Row) -> bool:
    """Say whether it has passed all that happens here, so that the next move is the forge's."""
    landing = row.current_stage.kind == StageKind.LAND and row.state in (RowState.QUEUED, RowState.ACTIVE)
    return landing and row.landing.checked is not None and row.pull.offered == row.landing.checked


def reason(row: Row) -> str:
    """Say what a row's pull request waits for."""
    pull = row.pull
    if pull.unknown:
        return f"pull request #{pull.number} is unknown: {pull.unknown}"
    status = pull.call or f"waits for {listed(pull.awaited, 5) or 'a look'}"
    return f"pull request #{pull.number} {status}"


def next_look(row: Row, now: float) -> float:
    """Return the seconds until the forge is asked again. The longer nothing has happened, the longer the wait."""
    if row.pull.queued:  # The queue does not wait for an objection to be noticed.
        return SOONEST
    return min(max((now - row.pull.changed_at) / 4, SOONEST), LATEST)


def left_behind(row: Row) -> str:
    """Say what becomes of the pull request of a row that ends without a merge, for the end of its reason."""
    if not row.pull.number:
        return ""
    return f"; pull request #{row.pull.number} {'is closed with it' if row.pull.ours_to_close else 'is left open'}"
