"""A verdict is on a commit as an answer to what the row asked. When the row asks for something else, it is void.

Proofs cannot be edited, so the change is itself a proof, and the verdicts before it no longer count.
"""

from collections.abc import Sequence

from supervisor.model.proofs import Proof
from supervisor.model.rows import Row
from supervisor.model.settings import Stage, StageKind

VOIDED = "voided"
# Besides those of the row's review stages. To override a gate of one of these names is a verdict too.
VERDICTS = ("decider", "approval", "not-needed", "accepted-tests", "trunk-tests")
GATES = ("review", "qa", *VERDICTS)
HOW_TO_WORK = ("budget", "scrutiny")  # Fields of the contract that do not say what is wanted.


def asked(row: Row) -> object:
    """All that says what a row is to be, for comparing."""
    wanted = {name: text for name, text in row.contract.items() if text and name not in HOW_TO_WORK}
    return row.summary, row.body, wanted, frozenset(row.verify)


def is_verdict(row: Row, proof: Proof) -> bool:
    if proof.kind == "override":
        return proof.code in GATES
    reviews = (stage.name for stage in row.stages if stage.kind == StageKind.REVIEW)
    return proof.kind in VERDICTS or proof.kind in reviews


def in_force(row: Row, proofs: Sequence[Proof]) -> list[Proof]:
    """Leave out the verdicts that were given before the row last changed. `proofs` are oldest first."""
    changed = max((place for place, proof in enumerate(proofs) if proof.kind == VOIDED), default=0)
    return [proof for place, proof in enumerate(proofs) if place >= changed or not is_verdict(row, proof)]


def review_to_repeat(row: Row) -> Stage | None:
    """Find the first review of what was built, if the row has got that far. Else the one that it is at, if any."""
    built = max((place for place, stage in enumerate(row.stages) if stage.kind == StageKind.BUILD), default=0)
    here = row.stages.index(row.current_stage)
    return next((stage for stage in row.stages[min(built, here) : here + 1] if stage.kind == StageKind.REVIEW), None)
