"""Queries about who has owned a row, and what has been said and proved about it."""

from typing import Unpack

from supervisor.model.examinations import BEARS_ON_KEPT
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import Remark
from supervisor.model.rows import Assignment, AssignmentChanges
from supervisor.rules.transitions import Move
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout
from supervisor.store.tables.rows import LANDED


class Assignments(Table[Assignment]):
    name = "assignments"
    layout = Layout(Assignment)

    def update(self, assignment: Assignment, **changes: Unpack[AssignmentChanges]) -> Assignment:
        return self._update(assignment, changes)

    def current(self, row: int) -> Assignment | None:
        return self.first("row_id = ? AND ended_at IS NULL", row)

    def owned_by(self, seat: str) -> Assignment | None:
        """Return the assignment that a seat has now."""
        return self.first("seat = ? AND ended_at IS NULL", seat)

    def in_conversation(self, seat: str, conversation: str | None) -> list[Assignment]:
        return self.where("seat = ? AND conversation = ?", seat, conversation) if conversation else []

    def latest(self, seat: str) -> Assignment | None:
        return self.owned_by(seat) or self.first("seat = ? ORDER BY ended_at DESC", seat)

    def owned_since(self, seat: str, since: float) -> list[Assignment]:
        """List the assignments that a seat has had since a time, oldest first."""
        ended = self.where("seat = ? AND ended_at >= ? ORDER BY id", seat, since)
        return [*ended, *self.where("seat = ? AND ended_at IS NULL", seat)]

    def last_advanced_at(self, seat: str) -> float:
        """Return when a seat last moved a row on to its next stage, or 0."""
        latest = self.first("seat = ? AND outcome = ? ORDER BY ended_at DESC", seat, Move.ADVANCE.value)
        return (latest.ended_at or 0) if latest else 0

    def last_ending(self, seat: str, before: float) -> float:
        """Return when a seat's last assignment before a time ended, or 0."""
        sql = "SELECT max(ended_at) FROM assignments WHERE seat = ? AND ended_at < ?"
        return float(self.database.query(sql, [seat, before])[0][0] or 0)

    def of(self, row: int) -> list[Assignment]:
        return self.where("row_id = ? ORDER BY id", row)


class Proofs(Table[Proof]):
    name = "proofs"
    layout = Layout(Proof)

    def of(self, row: int) -> list[Proof]:
        return self.where("row_id = ? ORDER BY id", row)

    def bearing_on_kept_tests(self, rig: str) -> list[Proof]:
        """List the examinations, of commits that have landed, that keep tests in force or end that."""
        landed = f'SELECT 1 FROM "rows" WHERE id = row_id AND head = proofs."commit" AND {LANDED}'
        return self.where(f"code = '{BEARS_ON_KEPT}' AND EXISTS ({landed}) ORDER BY id", rig, 0)

    def last_witnessed(self, rig: str, mission: str) -> Proof | None:
        witnesses = """SELECT id FROM "rows" WHERE rig = ? AND mission = ? AND flow = 'witness'"""
        return self.first(f"kind = '{ProofKind.WITNESS}' AND row_id IN ({witnesses}) ORDER BY id DESC", rig, mission)


class Remarks(Table[Remark]):
    name = "remarks"
    layout = Layout(Remark)

    def of(self, row: int) -> list[Remark]:
        """List what has been said of a row. What is said of a row that races is said of each of its attempts."""
        raced = 'SELECT attempt_of FROM "rows" WHERE id = ?'
        return self.where(f"row_id IN (?, ({raced})) ORDER BY at, id", row, row)

    def from_source(self, source: str, limit: int) -> list[Remark]:
        """List the remarks that came from one message or ask, latest first."""
        return self.where("source = ? ORDER BY id DESC LIMIT ?", source, limit)
