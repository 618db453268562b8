"""Which remarks on a pull request are objections, and when one is over.

An objection starts work once. No work ends it: only its author does, or somebody who removes it on the forge.
"""

import hashlib
import re
from collections.abc import Sequence

from supervisor.model.forge import PullRemark, RemarkState, ThreadComment
from supervisor.model.text import listed
from supervisor.rules.pull_requests import OUR_MARK, NextMove, PullEvidence, is_bot
from supervisor.rules.quoting import named, visible

LONGEST_ASSENT = 80
# `+1` and a thumb are not among these, since they may agree with an objection.
_GO = r"lgtm|looks? (?:good|great|fine)|ship it|approved|go ahead|(?:good|ok|okay|ready) to (?:merge|go)|merge it"
_POLITE = r"[\s.,!:)👍🎉🚀✅🙏❤\ufe0f🏻-🏿]|\+1|thanks?|thx|you|good|great|nice|work|to me|now|ok|okay|done|fixed"
# A remark that only agrees, such as `LGTM, thanks!`.
ASSENT = rf"(?i)(?:{_GO}|{_POLITE})*"
# A whole comment that only sets a tool going. `/hold`, and `/api/cart fails`, are not among them.
COMMAND = (
    r"(?i)(?:/|/[\w-]+ |@[\w\[\]-]+ )"
    r"(?:re-?(?:test|run|check|try|view|base|build)|(?:full |re-)review|test|ok-to-test|lgtm|approve)(?: all| failed)?"
)
# In an approval, these words take it back.
RESERVATION = r"(?i)\b(?:(?:do not|don['’]?t|not to) (?:merge|land|ship)|hold (?:off|on|this|it)|before (?:\w+ )?merg)"
HOLDING_LABEL = r"(?i)do[ _-]?n['o]?t[ _-]?merge|^(?:\w+[/:] ?)?(?:(?:on[ _-])?hold|wip|blocked)$"
_HOLD = r"(?:do[ _-]?n['’o]?t[ _-]?merge(?: yet)?|dnm|(?:on[ _-])?hold|wip)"
# A mark that is set apart from the title, unlike the first words of `Do not merge empty carts`.
HOLDING_TITLE = rf"(?i)[\[(]{_HOLD}[\])]|(?:^|[:—–]\s*|\s-\s){_HOLD}(?:\s*[:!—–]|\s-\s|$)|(?-i:DO NOT MERGE)"
APPROVALS = (RemarkState.APPROVED, RemarkState.LAPSED)


def key(remark: PullRemark) -> str:
    """Name a remark as it now reads, so that an edit makes it new.

    A reply in a thread that is already resolved is named apart, since that resolving was no answer to it.
    """
    is_buried = remark.state == RemarkState.REPLIED and all(line.resolved for line in remark.lines)
    return plain_key(remark) + (":resolved" if is_buried else "")


def plain_key(remark: PullRemark) -> str:
    texts = "\0".join([remark.text, *(line.text for line in remark.lines)])
    return f"{remark.id}:{hashlib.sha256(texts.encode(errors='replace')).hexdigest()[:8]}"


def is_seen(remark: PullRemark, evidence: PullEvidence) -> bool:
    """Say whether a remark has started work. Stored rows may name one by its id alone."""
    return any(name in evidence.seen for name in (key(remark), plain_key(remark), remark.id))


def _only_agrees(text: str) -> bool:
    words = visible(text).strip()
    return len(words) <= LONGEST_ASSENT and re.fullmatch(ASSENT, words) is not None


def _is_go_ahead(remark: PullRemark) -> bool:
    """Say whether a remark lets the pull request go. Mere thanks do not, nor does a word in one thread."""
    if remark.state in APPROVALS:
        return not _has_reservation(remark)
    if remark.state not in (RemarkState.CONVERSATION, RemarkState.COMMENTED):
        return False
    words = visible(remark.text).strip().removeprefix("/")
    return _only_agrees(words) and re.search(_GO, words, re.I) is not None


def _has_reservation(remark: PullRemark) -> bool:
    texts = [remark.text, *(line.text for line in remark.lines if not line.resolved)]
    return any(re.search(RESERVATION, visible(text)) for text in texts)


def _objects(remark: PullRemark, evidence: PullEvidence) -> bool:
    """Say whether a person's remark is against the pull request as it is, whatever they have said since."""
    match remark.state:
        case RemarkState.DISMISSED:
            return False
        case RemarkState.CHANGES:
            return True
        case RemarkState.APPROVED | RemarkState.LAPSED:
            return _has_reservation(remark)
    if remark.text.startswith(OUR_MARK):
        return False
    is_command = re.fullmatch(COMMAND, remark.text.strip()) is not None
    if not (is_command or _only_agrees(remark.text)):
        return True
    return any(_is_open(line, remark, evidence) for line in remark.lines)


def _is_open(line: ThreadComment, remark: PullRemark, evidence: PullEvidence) -> bool:
    if _only_agrees(line.text):
        return False
    if line.resolved and remark.state == RemarkState.REPLIED:
        return plain_key(remark) not in evidence.seen  # Otherwise it was resolved after the reply.
    return not line.resolved


def _is_after(answer: PullRemark, remark: PullRemark, evidence: PullEvidence) -> bool:
    """Times are to the second, and the forge orders only reviews among reviews and comments among comments."""
    latest = max(remark.at, remark.edited_at)
    if answer.at != latest or latest != remark.at:
        return answer.at > latest
    are_alike = (answer.state == RemarkState.CONVERSATION) == (remark.state == RemarkState.CONVERSATION)
    return are_alike and evidence.remarks.index(answer) > evidence.remarks.index(remark)


def _is_withdrawn(remark: PullRemark, evidence: PullEvidence) -> bool:
    """Say whether a later remark ends this one. A request for changes takes an approval, as on the forge."""
    if remark.state == RemarkState.CHANGES:
        later = evidence.remarks[evidence.remarks.index(remark) :]
        ends = (*APPROVALS, RemarkState.DISMISSED)
        return any(other.by == remark.by and other.state in ends for other in later)
    may_end = {remark.by} if remark.by in evidence.collaborators else {remark.by, *evidence.collaborators}
    return any(
        other.by in may_end and _is_go_ahead(other) and _is_after(other, remark, evidence) for other in evidence.remarks
    )


def standing(evidence: PullEvidence) -> list[PullRemark]:
    """List the objections in force: those of the project's people, and of the pull request's own author."""
    people = {*evidence.collaborators, *evidence.insiders, evidence.author}
    return [
        remark
        for remark in evidence.remarks
        if remark.by in people and not remark.by.endswith("[bot]")
        if not is_bot(remark.by, evidence.bots) and _objects(remark, evidence) and not _is_withdrawn(remark, evidence)
    ]


def _is_bots_finding(remark: PullRemark, evidence: PullEvidence) -> bool:
    """A bot's summaries and its replies are chatter."""
    has_findings = remark.state == RemarkState.CHANGES or (remark.state == RemarkState.COMMENTED and remark.lines)
    if not (has_findings and is_bot(remark.by, evidence.bots)):
        return False
    later = evidence.remarks[evidence.remarks.index(remark) :]
    return not any(other.by == remark.by and other.state in APPROVALS for other in later)


def for_builder(evidence: PullEvidence) -> list[PullRemark]:
    """List the remarks that have yet to start work. Only those who may push can start it."""
    people = [remark for remark in standing(evidence) if remark.by in evidence.collaborators]
    bots = [remark for remark in evidence.remarks if _is_bots_finding(remark, evidence)]
    return [remark for remark in (*people, *bots) if not is_seen(remark, evidence)]


def answered(evidence: PullEvidence) -> list[str]:
    """Name the people whose objections have been worked on, and still stand."""
    return list(dict.fromkeys(remark.by for remark in standing(evidence) if is_seen(remark, evidence)))


def holding_labels(labels: Sequence[str]) -> list[str]:
    return [label for label in labels if re.search(HOLDING_LABEL, label)]


def wait(evidence: PullEvidence) -> NextMove | None:
    """Say whom the pull request waits for, if anybody objects."""
    objections = standing(evidence)
    labels = [f'"{named(label)}"' for label in holding_labels(evidence.labels)]
    if objections:
        people = list(dict.fromkeys(remark.by for remark in objections))
        awaited = tuple(f"the go-ahead of {name}" for name in people)
        is_formal = any(remark.state == RemarkState.CHANGES for remark in objections)
        how = "an approval" if is_formal else "an approval, or a comment that says only LGTM"
        return NextMove(awaited, f"waits for {listed(people, 5)}, whose objection stands until they give {how}")
    if labels:
        awaited = tuple(f"the label {label} to be removed" for label in labels)
        return NextMove(awaited, f"is held by the label {listed(labels, 5)}")
    mark = re.search(HOLDING_TITLE, evidence.title)
    if mark:
        return NextMove(("its title to be changed",), f'is held by "{named(mark[0])}" in its title')
    return None
