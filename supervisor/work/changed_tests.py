"""A row that changes what the trunk's tests demand: its builder says why, and its reviewer accepts them by name."""

import posixpath
from collections.abc import Sequence

from supervisor.model.errors import RigError
from supervisor.model.examinations import Examination
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import RemarkKind
from supervisor.model.reports import SEPARATOR, own_name
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.rules import contract, stage_progress
from supervisor.rules.gates.evidence import latest_of
from supervisor.rules.gates.testing import is_for_reviewer
from supervisor.rules.suite import acceptance
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import kept_tests, proofs


def examination(store: Store, row: Row) -> Examination | None:
    proof = latest_of(store.proofs.of(row.id), ProofKind.EXAMINATION, row.head)
    return proof.examination if proof else None


def _request(store: Store, row: Row) -> list[str]:
    """Gather the words that can call for a change to the tests. An author's own words cannot."""
    texts = []
    for remark in store.remarks.of(row.id):
        is_authors = remark.by != HUMAN and remark.by in row.authors
        if remark.kind == RemarkKind.ASSUMPTION or is_authors:
            continue
        is_users_answer = remark.by == HUMAN and remark.kind == RemarkKind.ANSWER
        texts.append(f"{remark.question}\n{remark.text}" if is_users_answer else remark.text)
    if row.created_by in (HUMAN, SUPERVISOR) or row.created_by not in row.authors:
        texts += [row.summary, row.body, *contract.fields(row).values()]
    if row.part == MissionPart.FINAL and row.mission:
        for task in store.rows.of_mission(row.rig, row.mission):
            if task.on_mission_branch and task.landing.merged:
                texts += _request(store, task)
    return [text for text in texts if text.strip()]


def is_for_user(store: Store, rig: Rig, row: Row) -> bool:
    """Say whether the user must accept changed tests. So they must if there is no request to judge them by."""
    return rig.rules.changed_tests == "user" or not _request(store, row)


def to_accept(store: Store, row: Row) -> tuple[str, ...]:
    """Name the tests that a reviewer must accept. Where the user is to decide, there are none."""
    examined = examination(store, row)
    if not examined or not row.head or kept_tests.was_looked_at(store, row, row.head):
        return ()
    return examined.failing if is_for_reviewer(row, examined) else ()


def accept(store: Store, seat: Seat, row: Row, summary: str, family: str) -> None:
    """Take the acceptance out of an approval, or refuse the approval."""
    assert row.head
    failing = to_accept(store, row)
    if not failing or row.current_stage != row.stages[-2]:
        return
    accepted = acceptance.read(summary)
    problem = acceptance.problem(accepted, failing, None if seat.name == HUMAN else _request(store, row))
    if problem:
        raise RigError(
            f"This row fails tests of the trunk, and {problem}.\n"
            "If the request does not call for what they now demand, reject it: rig reject --reason spec-mismatch\n"
            f"If it does, approve again with these lines in the summary:\n{acceptance.form(failing)}"
        )
    quoted = " ... ".join(accepted.quotes) or "the user's own review"
    names = Examination(failing=failing)
    proofs.add(
        store, row, ProofKind.ACCEPTED_TESTS, True, row.head, quoted, by=seat.name, family=family, examination=names
    )


def reason(store: Store, row: Row, failing: Sequence[str]) -> str:
    """Find why its builder changed the tests: in the note for that, or in a summary that names one of them."""
    if contract.says_something(row.notes.get("why", "")):
        return row.notes["why"]
    assignments = store.assignments.of(row.id)
    summaries = [past.summary for past in stage_progress.submissions(row, assignments)]
    if not summaries:
        return ""
    for test in failing:
        file_name = posixpath.basename(test.partition(SEPARATOR)[0])
        if any(name and name in summaries[-1] for name in (own_name(test), file_name)):
            return summaries[-1]
    return ""


def lacks_reason(store: Store, row: Row, examined: Examination) -> bool:
    """Say whether the builder has yet to explain changed tests. A revert or a final row has no builder to ask."""
    has_builder = any(stage.kind == StageKind.BUILD and stage.name in row.routing.stage_owners for stage in row.stages)
    if not has_builder or row.part == MissionPart.FINAL or row.pull.shared or not to_accept(store, row):
        return False
    return not reason(store, row, examined.failing)


def was_asked_for_reason(row_proofs: Sequence[Proof], row: Row) -> bool:
    return sum(proof.kind == ProofKind.EXAMINATION and bool(proof.examination.failing) for proof in row_proofs) > 1


def ask_for_reason(rig: Rig, row: Row, examined: Examination) -> str:
    return prompts.compose(rig, "notices/why-tests", {"row": row, "found": examined})


def with_way_out(rig: Rig, findings: str) -> str:
    """Add to findings what a builder should do if the work cannot honestly pass."""
    return f"{findings}\n{prompts.compose(rig, 'notices/honest', {})}"
