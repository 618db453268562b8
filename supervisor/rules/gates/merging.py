"""The gates whose proofs come from merging the row."""

from collections.abc import Sequence

from supervisor.model.proofs import Proof, ProofKind
from supervisor.rules import pull_requests
from supervisor.rules.gates.evidence import Evidence, GateVerdict


def judge_verify(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the row's own commands passed on the merged result."""
    row = evidence.row
    if not row.verify:
        return GateVerdict.NOT_APPLICABLE, "the row has no commands of its own"
    proof = evidence.latest(ProofKind.VERIFY_COMMANDS, evidence.checked)
    if proof and not proof.passed:
        return GateVerdict.FAIL, proof.summary
    if proof and proof.code == "\n".join(row.verify):
        return GateVerdict.PASS, f"on the merged result, {proof.commit[:12]}, these {proof.summary}"
    return GateVerdict.MISSING, "its commands have yet to pass on the merged result"


def flakes(proofs: Sequence[Proof], head: str | None) -> list[str]:
    """List what is known of the flaky tests that were met on a commit."""
    summaries = (proof.summary for proof in proofs if (proof.kind, proof.commit) == (ProofKind.FLAKE, head))
    return list(dict.fromkeys(summaries))


def judge_conflict(evidence: Evidence) -> tuple[GateVerdict, str]:
    proof = evidence.latest(ProofKind.MERGE, evidence.row.head)
    if proof is None:
        return GateVerdict.MISSING, "not merged yet"
    return GateVerdict.PASS if proof.passed else GateVerdict.FAIL, proof.summary


def judge_check(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the rig's check passed on the merged result."""
    proof = evidence.latest(ProofKind.CHECK, evidence.checked)
    if evidence.rules.check is None and proof is None:
        return GateVerdict.NOT_APPLICABLE, "the rig has no check"
    # A detected check follows from the merged commit. One that the team file gives can be changed while a row waits.
    is_settled = "check" in evidence.rules.detected or evidence.row.finished
    if proof is None or not (is_settled or proof.code == evidence.rules.check):
        return GateVerdict.MISSING, "not run on the merged result yet"
    if not proof.passed:
        return GateVerdict.FAIL, proof.summary
    doubts = [f". But {flake}" for flake in flakes(evidence.proofs, evidence.row.head)]
    return GateVerdict.PASS, f"passed on the merged result, {proof.commit[:12]}{''.join(doubts)}"


def judge_github(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the forge's checks and reviews of the head do."""
    row = evidence.row
    if not evidence.rules.via.is_forge:
        return GateVerdict.NOT_APPLICABLE, "the rig lands by itself"
    if row.on_mission_branch:
        return GateVerdict.NOT_APPLICABLE, "it lands on its mission's branch, which is one pull request"
    counted_proofs = [proof for proof in evidence.proofs if proof.id in row.pull.counted and proof.commit == row.head]
    failed = [proof.summary.partition("\n")[0] for proof in counted_proofs if not proof.passed]
    if failed:
        return GateVerdict.FAIL, " ".join(failed)
    if row.pull.head != row.head or not row.landing.checked:
        return GateVerdict.MISSING, f"it has not been offered to {evidence.rules.via.label} yet"
    if row.pull.unknown or row.pull.awaited:
        return GateVerdict.MISSING, pull_requests.reason(row)
    summaries = " ".join(proof.summary.partition("\n")[0] for proof in counted_proofs)
    return GateVerdict.PASS, summaries or "no checks or reviews were given"
