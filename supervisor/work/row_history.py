"""What a brief says of a row's past: the user's own words, the rows made from them, and the verdicts so far."""

from typing import Any, NamedTuple

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.model.ask_kinds import AskKind
from supervisor.model.names import HUMAN, local_name
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import submitted, voiding
from supervisor.rules.gates.evidence import latest_of
from supervisor.rules.gates.merging import flakes
from supervisor.rules.suite import acceptance
from supervisor.seats import attachments
from supervisor.work import changed_tests, races, remarks
from supervisor.work.transitions import find

# A brief is typed in full only up to 16 KiB. `rig queue show` has whatever is left out.
MOST_BYTES = 7000
LONGEST = 2500
MOST_VERDICTS = 6


class Shown(NamedTuple):
    remark: Remark
    speaker: str
    text: str
    question: str
    files: list[str]


def of(context: Context, seat: Seat, row: Row) -> dict[str, Any]:
    """Return the variables about a row's past that a brief's template needs."""
    row_remarks = context.store.remarks.of(row.id)
    shown = [_shown(context, seat, remark) for remark in row_remarks]
    if all(
        remark.kind == RemarkKind.REQUEST and remark.text in row.body and not remark.files for remark in row_remarks
    ):
        shown = []
    fitting = _fitting(shown)
    whole = races.root_row(context.store, row)
    return {
        "remarks": fitting,
        "remarks_left_out": fitting != shown or any(entry.text != entry.remark.text for entry in shown),
        "comments": [remark for remark in row_remarks if remark.kind == RemarkKind.FOLLOW_UP and remark.text],
        "siblings": [] if whole.mission else remarks.siblings(context.store, whole, row_remarks),
        "unanswered": [
            ask for ask in context.store.asks.open(row.rig) if (ask.row_id, ask.kind) == (row.id, AskKind.QUESTION)
        ],
        "verdicts": _verdicts(row, context.store.proofs.of(row.id)),
    } | _examination(context, row)


def _examination(context: Context, row: Row) -> dict[str, Any]:
    examination = changed_tests.examination(context.store, row) if row.current_stage.kind == StageKind.REVIEW else None
    if not examination:
        return {"found": None}
    row_proofs = context.store.proofs.of(row.id)
    to_accept = changed_tests.to_accept(context.store, row)
    return {
        "found": examination,
        "checked": latest_of(row_proofs, "check", examination.merged) is not None,
        "flakes": flakes(row_proofs, row.head),
        "of_trunk_tests": submitted.of_trunk_tests(examination),
        "of_new_tests": submitted.of_new_tests(examination.new),
        "why_tests": changed_tests.reason(context.store, row, examination.failing),
        "to_accept": to_accept,
        "acceptance_form": acceptance.form(to_accept),
    }


def of_finalists(context: Context, rig: Rig, row: Row) -> dict[str, Any]:
    """Return what rig has found out about each attempt that a reviewer may pick. Its builder's words stay out."""
    git = Git(rig.repo)
    base = git.tip(rig.rules.tip_of(row.base))
    finalists = []
    for finalist in row.race.finalists:
        found = _examination(context, find(context.store, finalist.row)) | {"why_tests": ""}
        changed = listed(git.changed(base, finalist.head), 40)
        finalists.append({"label": finalist.label, "commit": finalist.head[:12], "changed": changed, **found})
    return {"finalists": finalists}


def _shown(context: Context, seat: Seat, remark: Remark) -> Shown:
    speaker = "The user" if remark.by == HUMAN else local_name(remark.by)
    files = [str(attachments.copy_for(context, seat, stored)) for stored in remark.files]
    return Shown(remark, speaker, _shortened(remark.text, LONGEST), _shortened(remark.question, LONGEST // 4), files)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [...]"


def _fitting(shown: list[Shown]) -> list[Shown]:
    """Keep the first, which began it all, and as many of the latest as there is room for."""
    kept = list(shown)
    while len(kept) > 2 and sum(map(_size, kept)) > MOST_BYTES:
        del kept[1]
    return kept


def _size(entry: Shown) -> int:
    lines = entry.remark.lines
    return len(f"{entry.text}{entry.question}{lines.path}{lines.quote}".encode()) + 80


def _verdicts(row: Row, proofs: list[Proof]) -> list[Proof]:
    """List the latest verdicts, without the one that sent the row back. The brief begins with that."""
    kinds = {
        ProofKind.NOT_NEEDED,
        ProofKind.APPROVAL,
        *(stage.name for stage in row.stages if stage.kind == StageKind.REVIEW),
    }
    counting = voiding.in_force(row, proofs)  # What was found wrong is worth knowing, even if it is void.
    verdicts = [proof for proof in proofs if proof.kind in kinds and (proof in counting or not proof.passed)]
    if verdicts and not verdicts[-1].passed and verdicts[-1].summary in row.findings:
        verdicts.pop()
    return verdicts[-MOST_VERDICTS:]
