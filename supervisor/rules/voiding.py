"""A verdict is on a commit as an answer to what the row asked. When the row asks for something else, it is void.

Proofs cannot be edited, so the change is itself a proof, and the verdicts before it no longer count.
"""

from collections.abc import Sequence

from supervisor.model.gates import GateName
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import Row
from supervisor.model.settings import Stage, StageKind

# The proofs that are verdicts, besides those of the row's review stages.
VERDICTS = (
    ProofKind.DECIDER,
    ProofKind.APPROVAL,
    ProofKind.NOT_NEEDED,
    ProofKind.ACCEPTED_TESTS,
    ProofKind.TRUNK_TESTS,
)
# To override one of these gates is a verdict too.
GATES = (GateName.REVIEW, GateName.QA, GateName.DECIDER, GateName.APPROVAL, GateName.TRUNK_TESTS)
HOW_TO_WORK = ("budget", "scrutiny")  # Fields of the contract that do not say what is wanted.


def asked(row: Row) -> object:
    """Return all that says what a row is to be, for comparing."""
    wanted = {name: text for name, text in row.contract.items() if text and name not in HOW_TO_WORK}
    return row.summary, row.body, wanted, frozenset(row.verify)


def is_verdict(row: Row, proof: Proof) -> bool:
    if proof.kind == ProofKind.OVERRIDE:
        return proof.code in GATES
    reviews = (stage.name for stage in row.stages if stage.kind == StageKind.REVIEW)
    return proof.kind in VERDICTS or proof.kind in reviews


def in_force(row: Row, proofs: Sequence[Proof]) -> list[Proof]:
    """Leave out the verdicts that were given before the row last changed. `proofs` are oldest first."""
    changed = max((place for place, proof in enumerate(proofs) if proof.kind == ProofKind.VOIDED), default=0)
    return [proof for place, proof in enumerate(proofs) if place >= changed or not is_verdict(row, proof)]


def review_to_repeat(row: Row) -> Stage | None:
    """Find the first review of what was built, if the row has got that far. Else the one that it is at, if any."""
    built = max((place for place, stage in enumerate(row.stages) if stage.kind == StageKind.BUILD), default=0)
    here = row.stages.index(row.current_stage)
    return next((stage for stage in row.stages[min(built, here) : here + 1] if stage.kind == StageKind.REVIEW), None)
