"""The gates that look at what a row does to the tests."""

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import MissionPart, Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import submitted
from supervisor.rules.gates.evidence import Evidence, GateVerdict, latest_of

INCONCLUSIVE = "inconclusive"


def judge_locked_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the locked tests failed before the build, and are unchanged."""
    row = evidence.row
    if not row.locked_tests.commit:
        if any(stage.kind == StageKind.TESTS for stage in row.stages):
            return GateVerdict.MISSING, "no tests have been submitted"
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
    return not shown or {*shown.examination.less, *shown.examination.failing}.issuperset(
        (*examination.less, *examination.failing)
    )


def judge_trunk_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the trunk's tests still hold, or the right person has accepted the change to them."""
    row = evidence.row
    examination = evidence.examination
    if not examination:
        return _unexamined(evidence)
    if row.part == MissionPart.CATCH_UP:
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


def judge_new_tests(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Report on the row's new tests.

    This never stops a row, since a new test of old behaviour rightly passes without the change.
    """
    examination = evidence.examination
    if not examination or not evidence.latest(ProofKind.CHECK, examination.merged):
        return GateVerdict.NOT_APPLICABLE, "no tests have been run for it"
    detects_change = examination.new.failing or examination.new.unloaded
    return GateVerdict.PASS if detects_change else GateVerdict.NOT_APPLICABLE, submitted.of_new_tests(examination.new)


def judge_hidden_check(evidence: Evidence) -> tuple[GateVerdict, str]:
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
