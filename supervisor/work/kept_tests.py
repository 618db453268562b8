"""Tests that landed rows have replaced while they still passed. They stay in force until the user has looked."""

from collections.abc import Sequence

from supervisor.model.errors import RigError
from supervisor.model.examinations import Kept
from supervisor.model.gates import GateName
from supervisor.model.names import HUMAN
from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Row
from supervisor.rules import gate, voiding
from supervisor.rules.gates.evidence import latest_of
from supervisor.store.store import Store
from supervisor.work import proofs
from supervisor.work.transitions import find


def in_force(store: Store, rig: str) -> list[Kept]:
    """List the replaced tests that rows must still pass, by the row that replaced them. The oldest come first."""
    latest = {proof.row_id: proof for proof in store.proofs.bearing_on_kept_tests(rig)}
    kept_sets: list[Kept] = []
    for proof in sorted(latest.values(), key=lambda proof: proof.id):
        released = set(proof.examination.released)
        kept_sets = [
            kept._replace(tests=tuple(name for name in kept.tests if name not in released)) for kept in kept_sets
        ]
        if proof.examination.kept.tests and not was_looked_at(store, find(store, proof.row_id), proof.commit):
            kept_sets.append(proof.examination.kept._replace(row=proof.row_id))
    return [kept for kept in kept_sets if kept.tests]


def was_looked_at(store: Store, row: Row, head: str) -> bool:
    """Say whether the user has approved, or overridden, what this head does to the trunk's tests."""
    row_proofs = voiding.in_force(row, store.proofs.of(row.id))
    answer = latest_of(row_proofs, ProofKind.TRUNK_TESTS, head)
    return bool((answer and answer.passed) or gate.overridden(row_proofs, GateName.TRUNK_TESTS, head))


def approve(store: Store, row: Row, summary: str) -> None:
    """Record the user's approval of a landed row's changes to tests. The tests that it replaced no longer count."""
    if not row.head or row.id not in [kept.row for kept in in_force(store, row.rig)]:
        raise RigError(f"Row {row.id} is done, and no test that it replaced is still in force. See: rig gate {row.id}")
    proofs.add(store, row, ProofKind.TRUNK_TESTS, True, row.head, summary, by=HUMAN, family=HUMAN)


def layers(kept: Sequence[Kept]) -> list[list[Kept]]:
    """Group those that can be run together, as they need no file in two versions."""
    groups: list[list[Kept]] = []
    for kept_set in kept:
        group = next((group for group in groups if all(_agree(kept_set, other) for other in group)), None)
        if group:
            group.append(kept_set)
        else:
            groups.append([kept_set])
    return groups


def _agree(first: Kept, second: Kept) -> bool:
    return all(second.files.get(path, commit) == commit for path, commit in first.files.items())
