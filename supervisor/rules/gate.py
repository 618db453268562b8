"""Whether a row may land. `rig gate` and the merge itself both ask `evaluate`.

A proof counts only for the commit that it names, so a new head voids them all. Nobody can declare a gate not
applicable: that follows from the diff, the row's flow and the rig's rules. Each gate's rule is in `rules/gates/`.
"""

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from supervisor.model.examinations import Examination, Tampering
from supervisor.model.findings import Screening
from supervisor.model.gates import GateName
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rigs import StandingApproval
from supervisor.model.rows import Part, Row
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, Stage, StageKind, Via
from supervisor.model.text import counted, listed
from supervisor.rules import holds, pull_requests, repair, scope, submitted, voiding

FAMILY_WAIVER = "family"
INCONCLUSIVE = "inconclusive"
# Landing itself supplies the proofs for these.
FROM_MERGING = (GateName.CONFLICT, GateName.CHECK, GateName.VERIFY, GateName.GITHUB)
FINAL = (*FROM_MERGING, GateName.HOLD)  # These cannot be overridden. A hold is released instead.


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
    counted_proofs: Sequence[StandingApproval] = ()  # The user's approvals that are in force.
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


def needs_other_family(row: Row, role: str | None, seats: Sequence[Seat], rules: RigSettings) -> bool:
    """Say whether a reviewer in this role must be of another family than the row's author."""
    if rules.independence != "family" or FAMILY_WAIVER in row.landing.waived:
        return False
    return any(
        seat.is_agent
        and seat.role == role
        and seat.family != row.routing.author_family
        and seat.name not in row.authors
        for seat in seats
    )


def _gate_of(stage: Stage) -> GateName:
    return GateName.QA if stage.role == "qa" else GateName.REVIEW


def judged_at(row: Row, name: GateName) -> list[Stage]:
    """List the review stages behind a gate. One before the last build has not judged what lands."""
    built = max((position for position, stage in enumerate(row.stages) if stage.kind == StageKind.BUILD), default=0)
    return [stage for stage in row.stages[built:] if stage.kind == StageKind.REVIEW and _gate_of(stage) == name]


def _verdicts(name: GateName, evidence: Evidence) -> tuple[GateVerdict, str]:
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
        is_same_family = proof.family == row.routing.author_family
        if is_same_family and needs_other_family(row, stage.role, evidence.seats, evidence.rules):
            return GateVerdict.MISSING, f"{proof.by} is of its author's family, {row.routing.author_family}"
        passed.append(f"{proof.by} ({proof.family})")
    if passed:
        return GateVerdict.PASS, f"approved by {listed(passed)}"
    unjudged = not (judged_at(row, GateName.QA) or judged_at(row, GateName.REVIEW))
    return GateVerdict.MISSING if unjudged else GateVerdict.NOT_APPLICABLE, f"its flow has no {name} stage"


def _history(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the row's commits hold no secrets, conflict markers or the like."""
    screening = evidence.history
    if screening is None:
        return GateVerdict.NOT_APPLICABLE, "it has no commits that are still to land"
    if screening.findings:
        return GateVerdict.FAIL, screening.repair
    if screening.unanswered:
        return GateVerdict.MISSING, screening.unanswered
    return GateVerdict.PASS, f"nothing was found in its {counted(screening.commits, 'commit')}"


def _within_scope(evidence: Evidence) -> tuple[GateVerdict, str]:
    if not evidence.row.scope:
        return GateVerdict.NOT_APPLICABLE, "the row has no scope"
    strays = scope.outside(evidence.row.scope, evidence.changed)
    if strays:
        return GateVerdict.FAIL, f"outside the scope: {listed(strays)}"
    strays = scope.outside(evidence.row.scope, evidence.passing)
    if strays:
        return GateVerdict.FAIL, repair.passing_strays(strays, evidence.rules.onto(evidence.row.base))
    return GateVerdict.PASS, "every changed file is inside the scope"


def _locked_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the locked tests failed before the build, and are unchanged."""
    row = evidence.row
    if not row.locked_tests.commit:
        if any(stage.kind == StageKind.TESTS for stage in row.stages):
            return GateVerdict.MISSING, "no tests have been handed in"
        return GateVerdict.NOT_APPLICABLE, "it has no locked tests"
    if evidence.tampered:
        return GateVerdict.FAIL, f"locked tests were changed: {'; '.join(map(str, evidence.tampered[:12]))}"
    if not evidence.rules.check:
        return GateVerdict.PASS, "they are as their author left them; with no check, they were never run"
    proof = evidence.latest(ProofKind.RED, row.locked_tests.commit)
    if proof is None:
        return GateVerdict.MISSING, "not yet seen to fail without the change"
    if evidence.examination and evidence.examination.unseen:
        return GateVerdict.FAIL, f"locked tests did not run and pass: {listed(evidence.examination.unseen, 30)}"
    if proof.code == INCONCLUSIVE:
        return GateVerdict.PASS, "they are unchanged; the check failed before the build, but it failed without them too"
    if not proof.passed:
        return GateVerdict.FAIL, proof.summary
    return GateVerdict.PASS, "they failed before the build, and are unchanged"


def _unexamined(evidence: Evidence) -> tuple[GateVerdict, str]:
    if evidence.row.finished or not submitted.has_anything_to_run(evidence.row, evidence.rules):
        return GateVerdict.NOT_APPLICABLE, "no tests were run for it"
    return GateVerdict.MISSING, "the check has yet to pass on this commit"


def is_for_reviewer(row: Row, examination: Examination) -> bool:
    """Say whether the tests that fail are the reviewer's to accept. The user's yes to less being tested covers them."""
    return bool(examination.failing) and not examination.for_user and (row.on_mission_branch or not examination.less)


def asks_user(evidence: Evidence) -> bool:
    """Say whether what the row does to the tests is the user's to decide. Once they have had a say, it stays theirs."""
    examination = evidence.examination
    if not examination or evidence.row.on_mission_branch:
        return False
    answer = latest_of(evidence.proofs, ProofKind.TRUNK_TESTS, evidence.row.head)  # Even if that is void.
    return examination.needs_user or bool(examination.failing and answer)


def _was_shown(evidence: Evidence, answer: Proof, examination: Examination) -> bool:
    """Say whether the user knew of all this when they answered. An answer before any examination is to a revert."""
    earlier = [proof for proof in evidence.proofs if proof.id < answer.id]
    shown = latest_of(earlier, ProofKind.EXAMINATION, answer.commit)
    return not shown or {*shown.examination.less, *shown.examination.failing}.issuperset((*examination.less, *examination.failing))


def _trunk_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the trunk's tests still hold, or the right person has accepted the change to them."""
    row = evidence.row
    examination = evidence.examination
    if not examination:
        return _unexamined(evidence)
    if row.part == Part.CATCH_UP:
        return GateVerdict.NOT_APPLICABLE, "it only merges the trunk"
    if not evidence.latest(ProofKind.CHECK, examination.merged):
        return GateVerdict.NOT_APPLICABLE, "there is no check"
    summary = submitted.of_trunk_tests(examination)
    if asks_user(evidence):
        return _users_ruling(evidence, examination, summary)
    if is_for_reviewer(row, examination):
        accepted = evidence.latest(ProofKind.ACCEPTED_TESTS, row.head)
        if accepted and set(accepted.examination.failing).issuperset(examination.failing):
            return GateVerdict.PASS, f"{summary}. {accepted.by} accepted those, quoting: {accepted.summary}"
        return GateVerdict.MISSING, f"{summary}. No reviewer has accepted those by name"
    if examination.needs_user:
        return GateVerdict.PASS, f"{summary}. The user is asked when its mission lands as a whole"
    return GateVerdict.PASS, summary

def _users_ruling(evidence: Evidence, examination: Examination, summary: str) -> tuple[GateVerdict, str]:
    answer = evidence.latest(ProofKind.TRUNK_TESTS, evidence.row.head)
    if answer and not answer.passed:
        return GateVerdict.FAIL, f"{summary}. {answer.by} said: {answer.summary}"
    if answer and _was_shown(evidence, answer, examination):
        return GateVerdict.PASS, f"{summary}. {answer.by} approved that"
    return GateVerdict.MISSING, f"{summary}. That is the user's to approve"


def _new_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Report on the row's new tests.

    This never stops a row, since a new test of old behaviour rightly passes without the change.
    """
    examination = evidence.examination
    if not examination or not evidence.latest(ProofKind.CHECK, examination.merged):
        return GateVerdict.NOT_APPLICABLE, "no tests have been run for it"
    detects_change = examination.new.failing or examination.new.unloaded
    return GateVerdict.PASS if detects_change else GateVerdict.NOT_APPLICABLE, submitted.of_new_tests(examination.new)


def _hidden_check(evidence: Evidence) -> tuple[GateVerdict, str]:
    examination = evidence.examination
    if not evidence.rules.hidden_check:
        return GateVerdict.NOT_APPLICABLE, "the rig has no hidden check"
    if not examination:
        return _unexamined(evidence)
    if not examination.hidden:
        return GateVerdict.PASS, f"passed on the merged result, {examination.merged[:12]}"
    summary = f"the hidden check fails: {listed(examination.hidden, 30)}"
    answer = evidence.latest(ProofKind.HIDDEN_CHECK, evidence.row.head)
    if answer:
        return GateVerdict.PASS if answer.passed else GateVerdict.FAIL, f"{summary}. {answer.by} said: {answer.summary}"
    if examination.hidden_on_trunk:
        return GateVerdict.MISSING, f"{summary}. It fails so without the row too"
    return GateVerdict.FAIL, summary


def _verify(evidence: Evidence) -> tuple[GateVerdict, str]:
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


def _latest_by_giver(row: Row, proofs: Sequence[Proof], apart_from: Collection[str]) -> dict[tuple[str, str], Proof]:
    """Return the latest proof of each kind from each giver, on the row's head."""
    return {
        (proof.kind, proof.by): proof for proof in proofs if proof.commit == row.head and proof.kind not in apart_from
    }


def _other_proofs(evidence: Evidence) -> tuple[GateVerdict, str]:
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


def _visual(evidence: Evidence) -> tuple[GateVerdict, str]:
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


def _approval(evidence: Evidence) -> tuple[GateVerdict, str]:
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
        return GateVerdict.MISSING, f"the human has not approved its change to {listed(files, 5)}"
    return GateVerdict.PASS, "under a standing approval"


def _decider(evidence: Evidence) -> tuple[GateVerdict, str]:
    if "merge" not in evidence.rules.decider.questions:
        return GateVerdict.NOT_APPLICABLE, "the rig has no decider for merges"
    proof = evidence.latest(ProofKind.DECIDER, evidence.row.head)
    if proof is None:
        return GateVerdict.MISSING, "the decider has not answered"
    reason = f"{proof.by}: {proof.summary}"
    if proof.passed:
        return GateVerdict.PASS, reason
    return GateVerdict.MISSING if proof.code else GateVerdict.FAIL, reason


def _no_hold(evidence: Evidence) -> tuple[GateVerdict, str]:
    row = evidence.row
    return (GateVerdict.FAIL, holds.describe(row.holds)) if row.holds else (GateVerdict.PASS, "nobody holds it")


def _no_conflict(evidence: Evidence) -> tuple[GateVerdict, str]:
    proof = evidence.latest(ProofKind.MERGE, evidence.row.head)
    if proof is None:
        return GateVerdict.MISSING, "not merged yet"
    return GateVerdict.PASS if proof.passed else GateVerdict.FAIL, proof.summary


def check(evidence: Evidence) -> tuple[GateVerdict, str]:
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


def _github(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if GitHub's checks and reviews of the head do."""
    row = evidence.row
    if evidence.rules.via != Via.GITHUB:
        return GateVerdict.NOT_APPLICABLE, "the rig lands by itself"
    if row.on_mission_branch:
        return GateVerdict.NOT_APPLICABLE, "it lands on its mission's branch, which is one pull request"
    counted_proofs = [proof for proof in evidence.proofs if proof.id in row.pull.counted and proof.commit == row.head]
    failed = [proof.summary.partition("\n")[0] for proof in counted_proofs if not proof.passed]
    if failed:
        return GateVerdict.FAIL, " ".join(failed)
    if row.pull.head != row.head or not row.landing.checked:
        return GateVerdict.MISSING, "it has not been offered to GitHub yet"
    if row.pull.unknown or row.pull.awaited:
        return GateVerdict.MISSING, pull_requests.reason(row)
    summaries = " ".join(proof.summary.partition("\n")[0] for proof in counted_proofs)
    return GateVerdict.PASS, summaries or "no checks or reviews were given"


GATES: dict[GateName, Callable[[Evidence], tuple[GateVerdict, str]]] = {
    GateName.REVIEW: partial(_verdicts, GateName.REVIEW),
    GateName.QA: partial(_verdicts, GateName.QA),
    GateName.HISTORY: _history,
    GateName.SCOPE: _within_scope,
    GateName.TESTS: _locked_tests,
    GateName.TRUNK_TESTS: _trunk_tests,
    GateName.NEW_TESTS: _new_tests,
    GateName.HIDDEN_CHECK: _hidden_check,
    GateName.PROOFS: _other_proofs,
    GateName.VISUAL: _visual,
    GateName.DECIDER: _decider,
    GateName.APPROVAL: _approval,
    GateName.HOLD: _no_hold,
    GateName.CONFLICT: _no_conflict,
    GateName.CHECK: check,
    GateName.VERIFY: _verify,
    GateName.GITHUB: _github,
}


def overridden(proofs: Sequence[Proof], name: GateName, commit: str | None) -> Proof | None:
    """Return the proof by which a gate was overridden on a commit, if it was and can be."""
    granted = (
        proof for proof in proofs if (proof.kind, proof.code, proof.commit) == (ProofKind.OVERRIDE, name, commit)
    )
    return None if name in FINAL else next(granted, None)


def judge(name: GateName, evidence: Evidence) -> Gate:
    """Judge one gate, allowing for an override."""
    if evidence.row.head is None:
        return Gate(name, GateVerdict.MISSING, "nothing has been handed in")
    gate = Gate(name, *GATES[name](evidence))
    override = None if gate.open else overridden(evidence.in_force, name, evidence.row.head)
    if override:
        return Gate(name, GateVerdict.PASS, f"overridden by {override.by}: {override.summary}")
    return gate


def evaluate(evidence: Evidence) -> list[Gate]:
    """Judge every gate, in the flow's order.

    A row keeps its own copy of its flow, which may predate a gate.
    """
    return [judge(name, evidence) for name in dict.fromkeys([*evidence.row.stages[-1].gates, *GATES])]
