"""The records of the rows that a summary tells of, read for all of them at once."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rows import Assignment, Row
from supervisor.model.usage import Usage
from supervisor.rules import voiding
from supervisor.rules.transitions import Move
from supervisor.store.store import Store


class History(NamedTuple):
    """A row, and what is on record of it."""

    row: Row
    proofs: Sequence[Proof]  # Those that are in force.
    assignments: Sequence[Assignment]
    requests: Sequence[Remark]
    usage: Sequence[Usage]  # One total for each seat.
    returns: int  # How often it has been sent back.

    @property
    def passes(self) -> list[Proof]:
        """List the latest verdict of each kind on the row's head, if it is a pass."""
        latest = {}
        for proof in self.proofs:
            if proof.commit == self.row.head:
                latest[proof.kind, proof.code if proof.kind == ProofKind.OVERRIDE else None] = proof
        return [proof for proof in latest.values() if proof.passed]

    @property
    def examination(self) -> Examination | None:
        on_head = [proof for proof in self.proofs if proof.commit == self.row.head]
        examinations = [proof.examination for proof in on_head if proof.kind == ProofKind.EXAMINATION]
        return examinations[-1] if examinations else None


def read(store: Store, rows: Sequence[Row]) -> dict[int, History]:
    numbers = [row.id for row in rows]
    proofs = store.proofs.of_rows(numbers)
    assignments = store.assignments.of_rows(numbers)
    requests = store.remarks.of_rows(numbers, kind=RemarkKind.REQUEST.value)
    usage = store.usage.by_row_and_seat(numbers)
    returns = store.events.of_rows(numbers, type=f"row.{Move.RETURN}")
    return {
        row.id: History(
            row,
            voiding.in_force(row, proofs[row.id]),
            assignments[row.id],
            requests[row.id],
            usage[row.id],
            len(returns[row.id]),
        )
        for row in rows
    }
