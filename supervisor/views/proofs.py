"""Proofs, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.proofs import Proof
from supervisor.model.rows import Row
from supervisor.model.text import iso
from supervisor.rules import voiding
from supervisor.session import Session
from supervisor.work import changed_tests, proofs


class ProofView(TypedDict):
    id: int
    kind: str
    commit: str
    by: str
    family: str | None
    code: str | None
    summary: str
    row: int
    verdict: str
    current: bool  # It still counts: it is about the row's latest commit, and is not void.
    files: list[str]
    created_at: str


def verdict_of(proof: Proof) -> str:
    return "pass" if proof.passed else "fail"


def proof_view(session: Session, row: Row, proof: Proof, is_void: bool = False) -> ProofView:
    examination = changed_tests.examination(session.store, row)
    examined = examination.merged if examination else None
    is_on_head = not row.head or proof.commit in (row.head, row.landing.checked, row.locked_tests.commit, examined)
    return {
        "id": proof.id,
        "kind": proof.kind,
        "commit": proof.commit,
        "by": proof.by,
        "family": proof.family,
        "code": proof.code,
        "summary": proof.summary,
        "row": row.id,
        "verdict": verdict_of(proof),
        "current": is_on_head and not is_void,
        "files": [str(path) for path in proofs.paths(session.context, row.rig, proof)],
        "created_at": iso(proof.created_at),
    }


def proof_views(session: Session, row: Row) -> list[ProofView]:
    """List a row's proofs, each marked with whether it still counts."""
    recorded = session.store.proofs.of(row.id)
    in_force = {proof.id for proof in voiding.in_force(row, recorded)}
    return [proof_view(session, row, proof, proof.id not in in_force) for proof in recorded]
