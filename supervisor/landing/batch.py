"""The rows that the train checks together, and what must hold of their run besides passing."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.landing import examiner, locked_tests
from supervisor.landing.checker import Checker, Purpose
from supervisor.landing.trunk import Trunk
from supervisor.model.examinations import Examination
from supervisor.model.gates import GateName
from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Row
from supervisor.model.text import listed
from supervisor.rules import checks, gate
from supervisor.rules.checks import Run
from supervisor.rules.gates.evidence import Evidence


class BatchEntry(NamedTuple):
    row: Row
    commit: str  # Its merge, on top of the entries before it.
    evidence: Evidence
    rehearsed: bool = False


def examinations_of(batch: Sequence[BatchEntry]) -> list[Examination]:
    return [entry.evidence.examination for entry in batch if entry.evidence.examination]


class PassReview:
    """Looks for what is wrong with a batch's run, even though the check itself passed."""

    def __init__(self, checker: Checker, trunk: Trunk, tip: str) -> None:
        self.checker = checker
        self.rig = checker.rig
        self.trunk = trunk
        self.git = trunk.git
        self.tip = tip

    def problem(self, entries: Sequence[BatchEntry], run: Run) -> str:
        """Say what is wrong with a run in which the check itself passed. It is empty if nothing is."""
        if run.unmet:
            whose = "the row" if len(entries) == 1 else "this row, or one that lands with it,"
            return f"A command that {whose} must pass fails. {run.unmet}"
        examinations = examinations_of(entries)
        return (
            self._hidden_failures(examinations, run)
            or self._locked_tests_not_passed(entries, run)
            or self._tests_not_run(examinations, run)
        )

    def _hidden_failures(self, examinations: Sequence[Examination], run: Run) -> str:
        allowed = set(self.rig.excused_tests)
        for examination in examinations:  # These rows have passed the gate, so the user has accepted their failures.
            allowed.update(map(checks.as_hidden, examination.hidden))
        failures = [name for name in run.hidden if checks.as_hidden(name) not in allowed]
        return checks.hidden_failures(failures) if failures else ""

    def _locked_tests_not_passed(self, entries: Sequence[BatchEntry], run: Run) -> str:
        for entry in entries:
            proof = entry.evidence.latest(ProofKind.RED, entry.row.locked_tests.commit)
            if not proof or not run.check or gate.overridden(entry.evidence.proofs, GateName.TESTS, entry.row.head):
                continue
            tracked = set(self.git.paths("ls-tree", "-r", "--name-only", entries[-1].commit))
            unseen = locked_tests.unseen(proof, run, tracked)
            if unseen:
                return f"These locked tests of row {entry.row.id} did not run and pass: {listed(unseen, 30)}"
        return ""

    def _tests_not_run(self, examinations: list[Examination], run: Run) -> str:
        changes_tests = any(examination.files for examination in examinations)
        trunk_has_moved = any(examination.trunk != self.tip for examination in examinations)
        if changes_tests and trunk_has_moved:
            before = self.checker.once(self.tip, self.trunk.base, [], Purpose.TRUNK)
            dropped = examiner.dropped(before, run, examinations)
            if dropped:
                return f"These tests of {self.trunk.name} no longer run: {listed(dropped, 30)}"
        dropped = examiner.new_and_dropped(run, examinations)
        if dropped:
            return f"These new tests do not run once it is merged: {listed(dropped, 30)}"
        return ""
