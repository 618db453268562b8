"""The message of a landing commit, whose trailers say which row it is."""

import hashlib
from collections.abc import Sequence

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind, Strategy
from supervisor.rules import quoting, voiding
from supervisor.rules.gates.evidence import latest_of
from supervisor.store.store import Store

MOST_TESTS = 50


def identity(row: Row) -> str:
    """Return an id that tells the row from one of the same number in another store. A backup gives the same id."""
    return hashlib.sha256(f"{row.id} {row.created_at:.6f}".encode()).hexdigest()[:16]


def identity_line(row: Row) -> str:
    return f"Rig-Id: {identity(row)}"


def message(store: Store, rig: Rig, row: Row) -> str:
    """Return the message of the commit that lands a row."""
    in_force = voiding.in_force(row, store.proofs.of(row.id))
    on_head = [proof for proof in in_force if proof.commit == row.head and proof.passed]
    stages = {stage.name for stage in row.stages if stage.kind == StageKind.REVIEW}
    trailers = [f"Rig-Row: {row.id}", *(f"Rig-Author: {name}" for name in row.authors)]
    trailers += [f"Rig-Reviewer: {proof.by}" for proof in on_head if proof.kind in stages]
    trailers += [f"Rig-Approver: {proof.by}" for proof in on_head if proof.kind == ProofKind.APPROVAL]
    trailers += [f"Rig-Override: {proof.code}" for proof in on_head if proof.kind == ProofKind.OVERRIDE]
    examined = latest_of(on_head, ProofKind.EXAMINATION, row.head)
    if examined:
        trailers += _about_tests(examined.examination, on_head)
    trailers.append(identity_line(row))
    subject = row.summary if rig.rules.strategy == Strategy.SQUASH else f"Merge row {row.id}: {row.summary}"
    return f"{subject}\n\n" + "\n".join(dict.fromkeys(trailers))


def _about_tests(examination: Examination, on_head: Sequence[Proof]) -> list[str]:
    lines = [f"Rig-Changed-Test: {name}" for name in examination.failing[:MOST_TESTS]]
    if examination.failing[MOST_TESTS:]:
        lines.append(f"Rig-Changed-Test: and {len(examination.failing) - MOST_TESTS} more")
    lines += [f"Rig-Tests-Less: {sentence}" for sentence in examination.less]
    lines += [f"Rig-Approver: {proof.by}" for proof in on_head if proof.kind == ProofKind.TRUNK_TESTS]
    return [" ".join(quoting.closing_nothing(line).split())[:1000] for line in lines]  # A test's name can be anything.
