"""What GitHub shows of a pull request, and what follows from it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules.quoting import named, quoted, visible

OUR_CONTEXT = "rig/"
OUR_MARK = "<!-- rig"
OUR_GATE = "rig/gate"
APPROVED = "APPROVED"
CHANGES = "CHANGES_REQUESTED"
COMMENTED = "COMMENTED"
DISMISSED = "DISMISSED"
MERGEABLE = ("clean", "unstable", "has_hooks")  # Protection is satisfied. An admin's merge would succeed in any case.
CALLS = {
    "blocked": "has passed, but the branch's protection wants more, such as an approving review",
    "behind": "has passed, but the branch's protection wants it brought up to date with the trunk",
}
MOST_CHASES = 10
CHECKS_APPEAR = 120  # After a push. Where none is required, only time can tell that no more will come.
SOONEST = 10
LATEST = 300
MOST_LINES = 100
PATIENCE = 3600  # With a pull request on which nothing happens, before the human is told.
ASSENT = (
    r"(?i)([\s.,!:)👍🎉🚀✅🙏❤\ufe0f]|lgtm|thanks?|thx|you|looks?|good|great|nice|work|to me|ok|okay|done|fixed"
    r"|ship it|approved?|\+1)*"
)


class PullRequest(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    state: str  # Open, closed or merged.
    author: str
    base: str
    head: str
    branch: str
    fork: str | None  # The repository that has the branch, if it is another.
    mergeable: str
    requested: tuple[str, ...]
    merged_as: str | None
    merged_by: str


class Issue(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    author: str
    state: str
    is_pull_request: bool = False  # GitHub numbers both alike.


class Check(NamedTuple):
    id: str
    name: str
    by: str
    state: str
    passed: bool | None  # None while it runs, and if it was cancelled: that says nothing about the commit.
    text: str = ""
    url: str | None = None
    job: int = 0  # Where its log is.


class Remark(NamedTuple):
    """A review, or with no state a comment in the conversation."""

    id: str
    by: str
    text: str
    url: str = ""
    state: str = ""
    commit: str | None = None
    lines: tuple[tuple[str, str], ...] = ()  # Each comment on a line, after its place.
    at: str = ""  # When a comment was made.


class PullVerdict(NamedTuple):
    kind: str
    passed: bool
    source: Check | Remark


class PullEvidence(NamedTuple):
    head: str
    checks: Sequence[Check]  # Of that head.
    required: Collection[str]
    remarks: Sequence[Remark]
    collaborators: Collection[str]
    bots: Sequence[str]
    age: float  # Of the head.


class Stand(NamedTuple):
    awaited: tuple[str, ...] = ()
    call: str = ""  # What it needs a person for.
    ours: bool = False


Finding = PullVerdict | str  # Or what is still awaited.


def _is_bot(login: str, bots: Sequence[str]) -> bool:
    return login.lower() in {name for bot in bots for name in (bot.lower(), f"{bot.lower()}[bot]")}


def _of_checks(kind: str, checks: Sequence[Check]) -> Iterator[Finding]:
    """A run is replaced by a later one of its name."""
    for check in {(check.by, check.name): check for check in checks}.values():
        yield (
            f"{named(check.name)} ({check.state.replace('_', ' ')})"
            if check.passed is None
            else PullVerdict(kind, check.passed, check)
        )


def ci(evidence: PullEvidence) -> Iterator[Finding]:
    """The required checks; where there are none, every check."""
    required = {name for name in evidence.required if not name.startswith(OUR_CONTEXT)}
    checks = [one for one in evidence.checks if not one.name.startswith(OUR_CONTEXT)]
    yield from (f"{name} (not started)" for name in sorted(required - {one.name for one in checks}))
    yield from _of_checks(ProofKind.GITHUB_CHECK, [one for one in checks if one.name in required or not required])
    if not required and evidence.age < CHECKS_APPEAR:
        yield "any checks to appear"


def _standing(remarks: Sequence[Remark], collaborators: Collection[str]) -> list[Remark]:
    """Each collaborator's latest verdict, on whichever commit."""
    latest = {one.by: one for one in remarks if one.by in collaborators and one.state in (APPROVED, CHANGES, DISMISSED)}
    return [one for one in latest.values() if one.state != DISMISSED]


def _people(evidence: PullEvidence) -> Iterator[Finding]:
    """A verdict on an older commit is no proof, though GitHub may count it. Whoever gave it is waited for."""
    given = [one for one in _standing(evidence.remarks, evidence.collaborators) if not _is_bot(one.by, evidence.bots)]
    approved = any(one.commit == evidence.head and one.state == APPROVED for one in given)
    for one in given:
        if one.commit == evidence.head:
            yield PullVerdict(ProofKind.GITHUB_REVIEW, one.state == APPROVED, one)
        elif one.state == CHANGES or not approved:
            yield f"another review by {one.by}"


def _robots(evidence: PullEvidence) -> Iterator[Finding]:
    """A bot speaks by a review, in which a comment on a line is an objection, or by a check of its own."""
    for bot in evidence.bots:
        found = list(_of_checks(ProofKind.GITHUB_BOT, [one for one in evidence.checks if _is_bot(one.by, [bot])]))
        own = [one for one in evidence.remarks if _is_bot(one.by, [bot]) and one.commit == evidence.head]
        reviews = [one for one in own if one.state in (APPROVED, CHANGES, COMMENTED)]
        firm = [one for one in reviews if one.state != COMMENTED or one.lines]
        found += [
            PullVerdict(ProofKind.GITHUB_BOT, one.state == APPROVED or not firm, one) for one in (firm or reviews)[-1:]
        ]
        yield from found or [f"the verdict of {bot}"]


def assess(evidence: PullEvidence) -> tuple[list[PullVerdict], list[str]]:
    found = [*ci(evidence), *_people(evidence), *_robots(evidence)]
    verdicts = {one.source.id: one for one in found if isinstance(one, PullVerdict)}
    return list(verdicts.values()), list(dict.fromkeys(one for one in found if isinstance(one, str)))


def stand(mergeable: str, evidence: PullEvidence, auto_merge: bool, chases: int) -> Stand:
    """Whose move it is, by GitHub's own word on whether it can be merged."""
    if mergeable == "unstable" and all(name.startswith(OUR_CONTEXT) for name in evidence.required):
        return Stand(("a workflow that has not passed, or has yet to be allowed to run",))
    if mergeable == "dirty" or (auto_merge and mergeable in (*MERGEABLE, "behind")):
        if chases >= MOST_CHASES:
            return Stand(
                ("a person",), f"needs you to merge it: rig has tried {chases} times to keep up with the trunk"
            )
        return Stand(("a conflict to be seen to",) * (mergeable == "dirty"), ours=True)
    if mergeable in MERGEABLE:
        return Stand(call="is ready for you to merge")
    if mergeable in CALLS:
        return Stand(("the branch's protection",), CALLS[mergeable])
    return Stand(("its author to mark it as ready" if mergeable == "draft" else "GitHub to say that it can be merged",))


def asks_for_work(remark: Remark, evidence: PullEvidence) -> bool:
    if remark.state in (APPROVED, DISMISSED) or remark.text.startswith(OUR_MARK):
        return False
    later = evidence.remarks[evidence.remarks.index(remark) :] if remark.state else ()
    if any((one.by, one.state) == (remark.by, APPROVED) for one in later):
        return False
    if _is_bot(remark.by, evidence.bots):  # Its summaries and its replies are chatter.
        return remark.state == CHANGES or (remark.state == COMMENTED and bool(remark.lines))
    # What begins with a slash or a mention is for somebody else.
    texts = [text.strip() for text in (remark.text, *(text for _, text in remark.lines))]
    meant = any(
        not text.startswith(("/", "@")) and (len(text) > 60 or not re.fullmatch(ASSENT, text)) for text in texts
    )
    return remark.by in evidence.collaborators and (remark.state == CHANGES or meant)


def to_ask_again(evidence: PullEvidence, sight: PullRequest, seen: Collection[str]) -> list[str]:
    given = _standing(evidence.remarks, evidence.collaborators)
    people = [one.by for one in given if one.commit != evidence.head or (one.state == CHANGES and one.id in seen)]
    heads = {one.by: one.commit for one in evidence.remarks if one.state and _is_bot(one.by, evidence.bots)}
    bots = [bot for bot, commit in heads.items() if commit != evidence.head]
    return [name for name in dict.fromkeys([*people, *bots]) if name not in (sight.author, *sight.requested)]


def quotation(remark: Remark) -> str:
    """Each part is cut by itself, so that a long summary pushes out no finding."""
    parts = [visible(remark.text), *(f"{place}: {visible(text)}" for place, text in remark.lines[:MOST_LINES])]
    parts += [f"... and {len(remark.lines) - MOST_LINES} more"] * (len(remark.lines) > MOST_LINES)
    return "\n>\n".join(filter(None, map(quoted, parts)))


def on_github(row: Row) -> bool:
    """Whether it has passed all that happens here, so that the next move is GitHub's."""
    landing = row.current_stage.kind == StageKind.LAND and row.state in (RowState.QUEUED, RowState.ACTIVE)
    return landing and row.landing.checked is not None and row.pull.offered == row.landing.checked


def reason(row: Row) -> str:
    pull = row.pull
    said = (
        f"is unknown: {pull.unknown}"
        if pull.unknown
        else pull.call or f"waits for {listed(pull.awaited, 5) or 'a look'}"
    )
    return f"pull request #{pull.number} {said}"


def next_look(row: Row, now: float) -> float:
    """Seconds from now. The longer nothing has happened, the less is likely to."""
    return min(max((now - row.pull.changed_at) / 4, SOONEST), LATEST)
