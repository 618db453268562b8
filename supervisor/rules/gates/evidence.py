"""What a gate is given, and what it gives back."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from supervisor.model.examinations import Examination, Tampering
from supervisor.model.findings import Screening
from supervisor.model.gates import GateName
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rigs import StandingApproval
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings
from supervisor.rules import submitted, voiding


class GateVerdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    MISSING = "missing"
    NOT_APPLICABLE = "not_applicable"


class Gate(NamedTuple):
    """One gate's verdict on a row, and the reason."""

    name: GateName
    verdict: GateVerdict
    reason: str

    @property
    def open(self) -> bool:
        return self.verdict in (GateVerdict.PASS, GateVerdict.NOT_APPLICABLE)


class Evidence(NamedTuple):
    """All that the gates need to know about a row."""

    row: Row
    rules: RigSettings
    seats: Sequence[Seat]
    proofs: Sequence[Proof]  # Oldest first.
    changed: Sequence[str]
    tampered: Sequence[Tampering] = ()  # What has been done to its locked tests.
    standing: Sequence[StandingApproval] = ()  # The user's approvals that are in force.
    browser: bool = False
    included: Sequence[tuple[Row, Sequence[Proof]]] = ()  # Other open rows whose heads are part of its own.
    history: Screening | None = None  # None once it has landed.

    @property
    def passing(self) -> Sequence[str]:
        """The files that its commits change and later ones change back."""
        return self.history.passing if self.history else ()

    @property
    def touched(self) -> list[str]:
        """The files that any of its commits changes."""
        return [*self.changed, *self.passing]

    @property
    def in_force(self) -> list[Proof]:
        return voiding.in_force(self.row, self.proofs)

    def latest(self, kind: str, commit: str | None) -> Proof | None:
        """Return the latest proof of a kind on a commit, unless it is void."""
        return latest_of(self.in_force, kind, commit)

    @property
    def examination(self) -> Examination | None:
        """The examination of the row's head, unless the settings have changed since."""
        proof = self.latest(ProofKind.EXAMINATION, self.row.head)
        if proof and (self.row.finished or proof.examination.basis == submitted.basis(self.row, self.rules)):
            return proof.examination
        return None

    @property
    def checked(self) -> str | None:
        """The merged commit that was last run: at landing, or else when the row was submitted."""
        examination = self.examination
        return self.row.landing.checked or (examination.merged if examination else None)


def latest_of(proofs: Sequence[Proof], kind: str, commit: str | None) -> Proof | None:
    """Return the latest proof of a kind on a commit."""
    return next((proof for proof in reversed(proofs) if (proof.kind, proof.commit) == (kind, commit)), None)
