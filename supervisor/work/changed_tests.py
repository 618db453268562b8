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
from supervisor.model.rows import Part, Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.rules import contract, gate
from supervisor.rules.suite import acceptance
from supervisor.rules.transitions import Move
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import kept_tests, proofs


def examination(store: Store, row: Row) -> Examination | None:
    proof = gate.latest_of(store.proofs.of(row.id), ProofKind.EXAMINATION, row.head)
    return proof.examination if proof else None


def _request(store: Store, row: Row) -> list[str]:
    """Gather the words that can call for a change to the tests. An author's own words cannot."""
    said = [remark for remark in store.remarks.of(row.id) if remark.kind != RemarkKind.ASSUMPTION]
    texts = [
        f"{remark.question}\n{remark.text}" if remark.by == HUMAN and remark.kind == RemarkKind.ANSWER else remark.text
        for remark in said
        if remark.by == HUMAN or remark.by not in row.authors
    ]
    if row.created_by in (HUMAN, SUPERVISOR) or row.created_by not in row.authors:
        texts += [row.summary, row.body, *contract.fields(row).values()]
    if row.part == Part.FINAL and row.mission:
        tasks = [
            task
            for task in store.rows.of_mission(row.rig, row.mission)
            if task.on_mission_branch and task.landing.merged
        ]
        texts += [text for task in tasks for text in _request(store, task)]
    return [text for text in texts if text.strip()]


def is_for_user(store: Store, rig: Rig, row: Row) -> bool:
    return rig.rules.changed_tests == "user" or not _request(store, row)


def to_accept(store: Store, row: Row) -> tuple[str, ...]:
    """Name the tests that a reviewer must accept. Where the user is to decide, there are none."""
    found = examination(store, row)
    if not found or not row.head or kept_tests.was_looked_at(store, row, row.head):
        return ()
    return found.failing if gate.is_for_reviewer(row, found) else ()


def accept(store: Store, seat: Seat, row: Row, summary: str, family: str) -> None:
    """Take the acceptance out of an approval, or refuse the approval."""
    assert row.head
    failing = to_accept(store, row)
    if not failing or row.current_stage != row.stages[-2]:
        return
    given = acceptance.read(summary)
    problem = acceptance.problem(given, failing, None if seat.name == HUMAN else _request(store, row))
    if problem:
        raise RigError(
            f"This row fails tests of the trunk, and {problem}.\n"
            "If the request does not call for what they now demand, reject it: rig reject --reason spec-mismatch\n"
            f"If it does, approve again with these lines in the summary:\n{acceptance.form(failing)}"
        )
    quoted = " ... ".join(given.quotes) or "the user's own review"
    names = Examination(failing=failing)
    proofs.add(
        store, row, ProofKind.ACCEPTED_TESTS, True, row.head, quoted, by=seat.name, family=family, examination=names
    )


def reason(store: Store, row: Row, failing: Sequence[str]) -> str:
    """Find why its builder changed the tests: in the note for that, or in a summary that names one of them."""
    if contract.says_something(row.notes.get("why", "")):
        return row.notes["why"]
    builds = {stage.name for stage in row.stages if stage.kind == StageKind.BUILD}
    handed = [
        past.summary for past in store.assignments.of(row.id) if past.stage in builds and past.outcome == Move.ADVANCE
    ]
    names = {word for name in failing for word in (own_name(name), posixpath.basename(name.partition(SEPARATOR)[0]))}
    return handed[-1] if handed and any(name in handed[-1] for name in names if name) else ""


def lacks_reason(store: Store, row: Row, found: Examination) -> bool:
    """Work that no seat has built for this row, such as a revert or a mission's whole, has nobody to ask."""
    has_builder = any(stage.kind == StageKind.BUILD and stage.name in row.routing.stage_owners for stage in row.stages)
    if not has_builder or row.part == Part.FINAL or row.pull.shared or not to_accept(store, row):
        return False
    return not reason(store, row, found.failing)


def was_asked_for_reason(given: Sequence[Proof], row: Row) -> bool:
    return sum(proof.kind == ProofKind.EXAMINATION and bool(proof.examination.failing) for proof in given) > 1


def ask_for_reason(rig: Rig, row: Row, found: Examination) -> str:
    return prompts.compose(rig, "notices/why-tests", {"row": row, "found": found})


def with_way_out(rig: Rig, findings: str) -> str:
    return f"{findings}\n{prompts.compose(rig, 'notices/honest', {})}"
