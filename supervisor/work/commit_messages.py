"""The messages of rig's own commits. A landing's has the request and the evidence, so that `git log` is enough.

A message is published when it is pushed, and cannot be changed. So it says only what is on record when it is written.
Everybody's words in it are quoted, with nothing in them that is secret, local or acted on.
"""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.context import Context
from supervisor.model.names import HUMAN
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Assignment, Row
from supervisor.model.settings import StageKind, Strategy
from supervisor.model.text import counted
from supervisor.rules import contents, contract, masking, quoting, stage_progress, voiding
from supervisor.rules.gates.evidence import latest_of
from supervisor.seats import screening
from supervisor.work import trailers

WIDTH = 72
# Of one text. It is far more than is quoted, so that no secret is cut in two before it is masked.
LONGEST_READ = 20_000
LONGEST_QUOTE = 2000
# Characters for each part, so that no part crowds out the next.
ROOM_FOR_REQUEST = 4000
ROOM_FOR_COMMENTS = 2000
ROOM_FOR_AUTHOR = 2500
ROOM_FOR_VERDICTS = 2500
ROOM_FOR_CHECK = 1500
LEAST_QUOTE = 200

Publishable = Callable[[str], str]


class _Passage(NamedTuple):
    """A sentence of rig's, and the words that it introduces."""

    heading: str
    text: str = ""


def publishing(context: Context, rig: Rig, texts: Sequence[str]) -> Publishable:
    """Make the function that turns any of these texts into what a commit's message may have of it."""
    mask = screening.secrets_mask(context, rig, "\n".join(text[:LONGEST_READ] for text in texts))
    home = context.home
    worktrees = re.escape(str(home.landing(rig.name).parent)) + r"/[\w.-]+"
    clone = home.check_run(rig.name) / "clone" / Path(rig.repo).name
    side_clones = re.escape(str(home.side_runs(rig.name))) + r"/\d+/clone/" + re.escape(Path(rig.repo).name)
    checkouts = [worktrees, re.escape(str(clone)), side_clones, re.escape(rig.repo)]
    private = [str(home.root), rig.repo, str(Path.home())]

    def publishable(text: str) -> str:
        text = mask(contents.PRIVATE_KEY.sub("*", context.store.mask(text[:LONGEST_READ])))
        return quoting.for_commit(quoting.without_paths(masking.by_position(text), checkouts, private))

    return publishable


def of_landing(context: Context, rig: Rig, row: Row, check: str | None) -> str:
    """Return the message of the commit that lands a row. `check` is the command that the result must pass."""
    store = context.store
    proofs = voiding.in_force(row, store.proofs.of(row.id))
    passes = [proof for proof in proofs if proof.commit == row.head and proof.passed]
    remarks = store.remarks.of(row.id)
    parts = [
        (list(_request(row, remarks)), ROOM_FOR_REQUEST),
        (list(_comments(remarks)), ROOM_FOR_COMMENTS),
        (list(_authors_account(row, store.assignments.of(row.id))), ROOM_FOR_AUTHOR),
        (list(_verdicts(row, proofs)), ROOM_FOR_VERDICTS),
        (list(_checks(rig, row, proofs, check)), ROOM_FOR_CHECK),
    ]
    texts = [row.summary, *(passage.text for passages, _ in parts for passage in passages)]
    for proof in passes:
        texts += [*proof.examination.failing, *proof.examination.less]
    publishable = publishing(context, rig, texts)
    summary = " ".join(publishable(row.summary).split())
    subject = summary if rig.rules.strategy == Strategy.SQUASH else f"Merge row {row.id}: {summary}"
    paragraphs = [paragraph for passages, room in parts for paragraph in _fit(row, passages, room, publishable)]
    return "\n\n".join([subject, *paragraphs, "\n".join(trailers.lines(row, passes, publishable))])


def _name(actor: str) -> str:
    return "The user" if actor == HUMAN else actor


def _request(row: Row, remarks: Sequence[Remark]) -> Iterator[_Passage]:
    for remark in remarks:
        if remark.kind == RemarkKind.REQUEST and remark.text and remark.text != row.body:
            yield _Passage(f"{_name(remark.by)} asked:", remark.text)
    in_body = contract.sections(row.body)
    fields = [
        f"{name.replace('_', '-').capitalize()}: {text}"
        for name, text in contract.fields(row).items()
        if name in contract.FIELDS and text != in_body.get(name)
    ]
    body = contract.own_text(row.body)
    if body:
        yield _Passage("The row asks:", body)  # It may have been edited since, so it is nobody's word.
    if fields:
        yield _Passage("Its contract:", "\n".join(fields))


def _comments(remarks: Sequence[Remark]) -> Iterator[_Passage]:
    for remark in remarks:
        if remark.kind not in (RemarkKind.REQUEST, RemarkKind.ANSWER, RemarkKind.ASSUMPTION) and remark.text:
            yield _Passage(f"{_name(remark.by)} added:", remark.text)


def _authors_account(row: Row, assignments: Sequence[Assignment]) -> Iterator[_Passage]:
    """Yield what was said at the first submission and the last, since a later one often speaks only of the rework."""
    said = [past for past in stage_progress.submissions(row, assignments) if past.summary]
    if len(said) > 1 and said[0].summary != said[-1].summary:
        yield _Passage(f"{_name(said[0].seat)} said of the first version:", said[0].summary)
        yield _Passage(f"{_name(said[-1].seat)} said of the last:", said[-1].summary)
    elif said:
        yield _Passage(f"{_name(said[-1].seat)} said of the change:", said[-1].summary)
    notes = [f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in row.notes.items() if text]
    if notes:
        yield _Passage("Notes for its reviewer:", "\n".join(notes))


def _verdicts(row: Row, proofs: Sequence[Proof]) -> Iterator[_Passage]:
    """Yield each judge's last word on the commit that lands. A rejection that was overridden is one too."""
    reviews = row.stage_names(StageKind.REVIEW)
    kinds = {*reviews, ProofKind.APPROVAL, ProofKind.GITHUB_REVIEW, ProofKind.OVERRIDE, ProofKind.TRUNK_TESTS}
    on_head = [proof for proof in proofs if proof.commit == row.head and proof.kind in kinds]
    latest = {
        (proof.kind, proof.by, proof.code if proof.kind == ProofKind.OVERRIDE else None): proof for proof in on_head
    }
    for proof in latest.values():
        if proof.kind == ProofKind.OVERRIDE:
            did = f"waived the {proof.code} gate for {proof.commit[:12]}"
        elif proof.kind == ProofKind.TRUNK_TESTS:
            did = f"{'accepted' if proof.passed else 'refused'} what {proof.commit[:12]} does to the trunk's tests"
        else:
            did = f"{'approved' if proof.passed else 'rejected'} {proof.commit[:12]} ({proof.kind})"
        yield _Passage(f"{quoting.named(_name(proof.by))} {did}{':' if proof.summary else '.'}", proof.summary)
    rejections = sum(proof.kind in reviews and not proof.passed and proof.commit != row.head for proof in proofs)
    if rejections:
        yield _Passage(f"Earlier versions had {counted(rejections, 'rejection')}.")


def _checks(rig: Rig, row: Row, proofs: Sequence[Proof], check: str | None) -> Iterator[_Passage]:
    """Say what has been run. A local merge is made first and checked afterwards, so its own run is not among that."""
    if not check:
        yield _Passage("No check was set when this was merged.")
    examined = latest_of(proofs, ProofKind.EXAMINATION, row.head)
    trial = examined.examination.merged if examined else None
    for kind, what in ((ProofKind.CHECK, "The check"), (ProofKind.VERIFY_COMMANDS, "The row's own commands")):
        run = latest_of(proofs, kind, trial) if trial else None
        if examined and run and run.passed:
            merged = f"{(row.head or '')[:12]} merged into {examined.examination.trunk[:12]}"
            if kind == ProofKind.CHECK and rig.excused_tests:
                merged += ", apart from any failures that the user has accepted"
            yield _Passage(f"{what} passed on {merged}:", run.code or "")
        elif check and kind == ProofKind.CHECK:
            yield _Passage("rig lands this only once the check passes on the merged result:", check)
    if check and examined and examined.passed:
        yield _Passage("What it does to the tests:", examined.summary)


def _fit(row: Row, passages: Sequence[_Passage], room: int, publishable: Publishable) -> Iterator[str]:
    """Write out as many passages as there is room for. Each leaves some for those that follow."""
    for position, passage in enumerate(passages):
        later = len(passages) - position - 1
        if room < LEAST_QUOTE:
            yield f"And {later + 1} more: rig queue show {row.id}"
            return
        share = min(LONGEST_QUOTE, max(LEAST_QUOTE, room - min(later * 2 * LEAST_QUOTE, room // 2)))
        paragraph = "\n".join(filter(None, [_wrapped(passage.heading), quote(publishable(passage.text), share)]))
        room -= len(paragraph)
        yield paragraph


def _wrapped(line: str, width: int = WIDTH) -> str:
    """Break a long line between words, since `git log` does not."""
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) if len(line) > width else line


def quote(text: str, limit: int = LONGEST_QUOTE) -> str:
    """Quote a text that is publishable."""
    lines = [_wrapped(line, WIDTH - 2) for line in text.strip()[: limit + 1].splitlines()]
    quotation = quoting.quoted("\n".join(lines), 2 * limit)
    if len(quotation) <= limit:
        return quotation
    return quotation[:limit].rstrip("> \n") + "\n> ... (cut short)"
