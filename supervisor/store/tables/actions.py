"""Queries about the commands and edits that agents have made."""

from typing import Unpack

from supervisor.model.actions import Action, ActionChanges, ActionState
from supervisor.model.rows import Assignment
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


class Actions(Table[Action]):
    name = "actions"
    layout = Layout(Action)

    def update(self, action: Action, **changes: Unpack[ActionChanges]) -> Action:
        return self._update(action, changes)

    def of(self, row: int) -> list[Action]:
        return self.where("row_id = ? ORDER BY at, id", row)

    def without_row(self, seat: str, since: float, limit: int) -> list[Action]:
        """List the latest actions that a seat did for no row, oldest first."""
        return self.where("seat = ? AND row_id IS NULL AND at >= ? ORDER BY at DESC LIMIT ?", seat, since, limit)[::-1]

    def running(self, seat: str, session: str) -> list[Action]:
        return self.where("seat = ? AND session = ? AND state = ?", seat, session, ActionState.RUNNING.value)

    def has(self, action: Action) -> bool:
        return bool(self.first('seat = ? AND session = ? AND "call" = ?', action.seat, action.session, action.call))

    def adopt(self, assignment: Assignment, since: float) -> None:
        """Give a row the actions that its seat did before there was a row."""
        sql = "UPDATE actions SET row_id = ?, assignment = ? WHERE seat = ? AND row_id IS NULL AND at BETWEEN ? AND ?"
        with self.database.transaction():
            self.database.query(sql, [assignment.row_id, assignment.id, assignment.seat, since, assignment.started_at])

    def trim(self, seat: str, row: int | None, most: int) -> None:
        """Delete all but the latest actions of a row, or of those that a seat did without one."""
        clause = "row_id = ?" if row else "seat = ? AND row_id IS NULL"
        value = row or seat
        kept = f"SELECT id FROM actions WHERE {clause} ORDER BY at DESC, id DESC LIMIT ?"
        with self.database.transaction():
            self.database.query(f"DELETE FROM actions WHERE {clause} AND id NOT IN ({kept})", [value, value, most])
