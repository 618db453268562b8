"""Sending a row back from the train, with the proof of what is wrong.

A row that has moved since the train took it is left alone: what was found is about something that it no longer is.
"""

import re
from collections.abc import Sequence

from supervisor.host.git.pushing import CommitsRefused
from supervisor.landing import broken_trunk, flakiness
from supervisor.landing.batch import BatchEntry
from supervisor.landing.checker import KeptLog
from supervisor.landing.trunk import Trunk
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import BrokenTrunk, Rig
from supervisor.model.rows import Row
from supervisor.model.text import listed
from supervisor.rules import quoting
from supervisor.rules.checks import Run
from supervisor.store.store import Store
from supervisor.work import changed_tests, proofs
from supervisor.work.transitions import find, send_back


class FailedRows:
    """The ways in which a row can fail to land on one trunk."""

    def __init__(self, store: Store, rig: Rig, trunk: Trunk) -> None:
        self.store = store
        self.rig = rig
        self.trunk = trunk

    def return_conflicting(self, row: Row, files: Sequence[str]) -> None:
        self.return_unmerged(row, f"It conflicts with {self.trunk.name} in: {listed(files, 40)}")

    def return_refused(self, row: Row, refusal: CommitsRefused) -> None:
        """Send back a row whose commits the remote refuses. The link that would let them through is left out."""
        words = quoting.quoted(re.sub(r"\S*unblock-secret\S*", "", refusal.words))
        advice = "A later commit that undoes it is not enough: rewrite the commits that have it. Do not push."
        self.return_unmerged(row, f"The remote refuses its commits. {advice}\n{words}", "refused")

    def return_unmerged(self, row: Row, findings: str, code: str | None = None) -> None:
        """Send back a row that cannot be merged. Without a `code`, the cause is a conflict."""
        with self.store.transaction():
            current = self._unmoved(row)
            if current:
                proofs.add(self.store, current, ProofKind.MERGE, False, row.head or "", findings, code=code)
                send_back(self.store, current, SUPERVISOR, findings, self.rig.rules, is_conflict=code is None)

    def return_failing(self, entry: BatchEntry, failure: Run, log: KeptLog, breakage: BrokenTrunk | None) -> None:
        """Send a failing row back. If the trunk is broken and this row is not its fix, the row waits instead."""
        with self.store.transaction():
            row = self._unmoved(entry.row)
            if not row:
                return
            if breakage and breakage.row != row.id:
                broken_trunk.wait_for_fix(self.store, self.rig, row, breakage)
                return
            output = failure.output
            proofs.add(
                self.store, row, ProofKind.CHECK, False, entry.commit, output, code=failure.check, attached=log.files
            )
            self._return_to_author(
                row, f"Merged with {self.trunk.name}, it fails the check. {output}\n{log.note}", entry
            )

    def return_flaky(self, entry: BatchEntry, failure: Run) -> None:
        with self.store.transaction():
            row = self._unmoved(entry.row)
            if row:
                findings = flakiness.blame(self.store, row, failure)
                proofs.add(self.store, row, ProofKind.CHECK, False, entry.commit, findings, code=failure.check)
                self._return_to_author(row, findings, entry)

    def _unmoved(self, row: Row) -> Row | None:
        current = find(self.store, row.id)
        return current if current.moved_at == row.moved_at else None

    def _return_to_author(self, row: Row, findings: str, entry: BatchEntry) -> None:
        row = send_back(self.store, row, SUPERVISOR, changed_tests.with_way_out(self.rig, findings), self.rig.rules)
        self.store.rows.update(row, checked=entry.commit)
