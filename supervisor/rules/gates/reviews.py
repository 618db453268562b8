"""The gates that wait for somebody's word: a reviewer's, the decider's or the user's."""

from collections.abc import Collection, Sequence

from supervisor.model.gates import GateName
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import Row
from supervisor.model.settings import Stage, StageKind
from supervisor.model.text import listed
from supervisor.rules import holds, scope
from supervisor.rules.gates.evidence import Evidence, GateVerdict
from supervisor.rules.staffing import barred_families


def _gate_of(stage: Stage) -> GateName:
    return GateName.QA if stage.role == "qa" else GateName.REVIEW


def judged_at(row: Row, name: GateName) -> list[Stage]:
    """List the review stages behind a gate. One before the last build has not judged what lands."""
    built = max((position for position, stage in enumerate(row.stages) if stage.kind == StageKind.BUILD), default=0)
    return [stage for stage in row.stages[built:] if stage.kind == StageKind.REVIEW and _gate_of(stage) == name]


def judge_reviews(name: GateName, evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if each review stage behind the gate has an independent approval of the head."""
    row = evidence.row
    passed = []
    for stage in judged_at(row, name):
        proof = evidence.latest(stage.name, row.head)
        if proof is None:
            change = evidence.latest(ProofKind.VOIDED, row.head)
            why = f": {change.summary}" if change else ""
            return GateVerdict.MISSING, f"no {stage.name} verdict on this commit{why}"
        if not proof.passed:
            return GateVerdict.FAIL, f"{proof.by} rejected this commit ({proof.code})"
        if proof.by in row.authors:
            return GateVerdict.MISSING, f"{proof.by} is one of its authors"
        if proof.family in barred_families(row, stage.role, evidence.seats, evidence.rules):
            return GateVerdict.MISSING, f"{proof.by} is of its author's family, {proof.family}"
        passed.append(f"{proof.by} ({proof.family})")
    if passed:
        return GateVerdict.PASS, f"approved by {listed(passed)}"
    unjudged = not (judged_at(row, GateName.QA) or judged_at(row, GateName.REVIEW))
    return GateVerdict.MISSING if unjudged else GateVerdict.NOT_APPLICABLE, f"its flow has no {name} stage"


def _latest_by_giver(row: Row, proofs: Sequence[Proof], apart_from: Collection[str]) -> dict[tuple[str, str], Proof]:
    """Return the latest proof of each kind from each giver, on the row's head."""
    return {
        (proof.kind, proof.by): proof for proof in proofs if proof.commit == row.head and proof.kind not in apart_from
    }


def judge_other_proofs(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass unless someone has added a failing proof, which only they can take back.

    Nor can a commit that was stopped land as part of another row.
    """
    for other, proofs in evidence.included:
        latest = _latest_by_giver(other, proofs, (ProofKind.MERGE, ProofKind.CHECK, ProofKind.FLAKE))
        if other.hold or not all(proof.passed for proof in latest.values()):
            advice = f"Take those commits out, or wait with: rig block --on {other.id}"
            return (
                GateVerdict.FAIL,
                f"it includes the commit of row {other.id}, which is held or was rejected. {advice}",
            )
    row = evidence.row
    reviews = [stage.name for stage in row.stages if stage.kind == StageKind.REVIEW]
    latest = _latest_by_giver(row, evidence.proofs, {*ProofKind, *reviews})
    failed = [f"{proof.kind} by {proof.by}: {proof.summary[:500]}" for proof in latest.values() if not proof.passed]
    if failed:
        return GateVerdict.FAIL, "; ".join(failed)
    if not latest:
        return GateVerdict.NOT_APPLICABLE, "there are no others"
    return GateVerdict.PASS, listed(sorted({kind for kind, _ in latest}))


def judge_visual(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the latest proof of each page does. The user's own look has no page, and replaces all before it."""
    pages: dict[str | None, Proof] = {}
    for proof in evidence.proofs:
        if (proof.kind, proof.commit) == (ProofKind.VISUAL, evidence.row.head):
            if not proof.code:
                pages.clear()
            pages[proof.code] = proof
    failed = [proof.summary for proof in pages.values() if not proof.passed]
    if failed:
        return GateVerdict.FAIL, "\n".join(failed)
    if pages:
        return GateVerdict.PASS, listed(proof.code or f"{proof.by} looked" for proof in pages.values())
    rendered = scope.matching(evidence.rules.visual, evidence.changed)
    if not rendered:
        return GateVerdict.NOT_APPLICABLE, "no changed file is under land.visual"
    how = (
        f"run: rig proof visual {evidence.row.id} PAGE"
        if evidence.browser
        else "with no browser here, the human must look"
    )
    return GateVerdict.MISSING, f"it changes {listed(rendered, 5)}; {how}"


def unapproved(evidence: Evidence) -> list[str]:
    """List the files that need the user's approval, less those under a standing approval.

    A standing approval with no paths covers nothing risky.
    """
    risky = scope.matching(evidence.rules.risky, evidence.touched)
    files = evidence.touched if evidence.rules.approval else risky
    for approval in evidence.standing:
        if approval.mission in (None, evidence.row.mission):
            covered = set(scope.matching(approval.paths, files)) if approval.paths else set(files) - set(risky)
            files = [path for path in files if path not in covered]
    return files


def judge_approval(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the user has approved, where `land.approval` or `land.risky` asks for that."""
    row = evidence.row
    risky = scope.matching(evidence.rules.risky, evidence.touched)
    # A remote may run what is pushed to any branch, so there a risky file is asked about all the same.
    if row.on_mission_branch and not (risky and evidence.rules.push):
        return GateVerdict.NOT_APPLICABLE, "it lands on its mission's branch, and that is approved as a whole"
    if not (risky or evidence.rules.approval):
        return GateVerdict.NOT_APPLICABLE, "no changed file is under land.risky"
    if risky and not row.notes.get("blast_radius"):
        return GateVerdict.FAIL, f"it changes {listed(risky, 5)}, and needs a note: rig done --blast-radius TEXT"
    proof = evidence.latest(ProofKind.APPROVAL, row.head)
    if proof:
        return GateVerdict.PASS if proof.passed else GateVerdict.FAIL, f"{proof.by} said: {proof.summary}"
    files = unapproved(evidence)
    if files:
        return GateVerdict.MISSING, f"the user has not approved its change to {listed(files, 5)}"
    return GateVerdict.PASS, "under a standing approval"


def judge_decider(evidence: Evidence) -> tuple[GateVerdict, str]:
    if "merge" not in evidence.rules.decider.questions:
        return GateVerdict.NOT_APPLICABLE, "the rig has no decider for merges"
    proof = evidence.latest(ProofKind.DECIDER, evidence.row.head)
    if proof is None:
        return GateVerdict.MISSING, "the decider has not answered"
    reason = f"{proof.by}: {proof.summary}"
    if proof.passed:
        return GateVerdict.PASS, reason
    return GateVerdict.MISSING if proof.code else GateVerdict.FAIL, reason


def judge_holds(evidence: Evidence) -> tuple[GateVerdict, str]:
    row = evidence.row
    return (GateVerdict.FAIL, holds.describe(row.holds)) if row.holds else (GateVerdict.PASS, "nobody holds it")
