"""Queries about seats, their launches and what they spend."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Unpack

from supervisor.model.rows import Row
from supervisor.model.seats import Launch, LaunchChanges, ReasonCode, Seat, SeatChanges
from supervisor.model.settings import Amount
from supervisor.model.usage import Usage
from supervisor.store.database import EVERYONE
from supervisor.store.tables.base import Table, in_batches, matching, placeholders
from supervisor.store.tables.layout import Layout


class Seats(Table[Seat]):
    name = "seats"
    layout = Layout(
        Seat,
        renamed={
            "has_unsubmitted_work": "loose",
            "evicted": "adrift",
            "reconciled": "checked",
            "escalation": "ladder",
            "usage": "gauge",
        },
    )
    key = "name"

    def update(self, seat: Seat, **changes: Unpack[SeatChanges]) -> Seat:
        """Write the named fields. A new reason ends the old one's code."""
        if "reason" in changes:
            changes.setdefault("reason_code", ReasonCode.NONE)
        return self._update(seat, changes)

    def here(self) -> list[Seat]:
        """List the seats on this machine."""
        if not self.database.shared:
            return self.all()
        return self.where("host = ? ORDER BY rig, port, name", self.database.host)

    def seats_to_wake(self, before: Seat | None, after: Seat) -> Sequence[str]:
        if before and before.host == after.host:
            return [after.name]
        return [after.name, EVERYONE]  # A host listens only for the seats that it knows it has.

    def all(self, rig: str | None = None) -> list[Seat]:
        clause, values = matching(rig=rig)
        return self.recall(f"{clause} ORDER BY rig, port, name", *values)

    def called(self, word: str) -> list[Seat]:
        """List the seats that a short name could mean, in any rig."""
        return self.where("? IN (pod || '-' || member, pod || '.' || member, member) ORDER BY name", word)

    def at_row(self, number: int) -> list[Seat]:
        """List the seats whose worktrees were last set for a row."""
        return self.where("checkout = ?", number)

    def launched_as(self, launch: str) -> Seat | None:
        return self.first("launch = ?", launch)


class Launches(Table[Launch]):
    name = "launches"
    layout = Layout(Launch)

    def update(self, launch: Launch, **changes: Unpack[LaunchChanges]) -> Launch:
        return self._update(launch, changes)

    def seats_to_wake(self, before: Launch | None, after: Launch) -> Sequence[str]:
        return [after.seat]

    def here(self) -> list[Launch]:
        """List the live launches on this machine."""
        if not self.database.shared:
            return self.live()
        return self.where("id IN (SELECT launch FROM seats WHERE host = ?)", self.database.host)

    def live(self) -> list[Launch]:
        return self.where("id IN (SELECT launch FROM seats)")

    def last_ended(self, seat: str, by: float) -> Launch | None:
        return self.first("seat = ? AND ended_at <= ? ORDER BY ended_at DESC", seat, by)

    def ended_since(self, seat: str, since: float) -> list[Launch]:
        return self.where("seat = ? AND ended_at >= ? ORDER BY ended_at", seat, since)


class Usages(Table[Usage]):
    name = "usage"
    layout = Layout(Usage)

    def spent(self, rig: str, since: float, row: int | None = None) -> Amount:
        """Add up what a rig, or one row, has spent since a time."""
        clause, values = matching(row_id=row) if row else matching(rig=rig)
        sql = f"SELECT coalesce(sum(cost), 0), coalesce(sum(input + output), 0) FROM usage WHERE {clause} AND at >= ?"
        return Amount(*self.database.query(sql, [*values, since])[0])

    def spent_without_row(self, seat: Seat, since: float) -> Amount:
        sums = "coalesce(sum(cost), 0), coalesce(sum(input + output), 0)"
        sql = f"SELECT {sums} FROM usage WHERE rig = ? AND at >= ? AND seat = ? AND row_id IS NULL"
        return Amount(*self.database.query(sql, [seat.rig, since, seat.name])[0])

    def totals(self, rig: str, by: Literal["rig", "seat", "row_id"], since: float) -> dict[Any, Usage]:
        """Add up what a rig has used since a time, by rig, seat or row."""
        sums = "sum(input), sum(cached), sum(output), sum(cost)"
        stored_rows = self.database.query(
            f"SELECT {by}, {sums} FROM usage WHERE rig = ? AND at >= ? GROUP BY 1", [rig, since]
        )
        return {key: Usage(since, rig, "", None, *figures) for key, *figures in stored_rows}

    def by_row_and_seat(self, numbers: Iterable[int]) -> dict[int, list[Usage]]:
        """Add up all that each seat has used for each of these rows."""
        by_row: dict[int, list[Usage]] = {number: [] for number in numbers}
        columns = "rig, seat, row_id, sum(input), sum(cached), sum(output), sum(cost)"
        for batch in in_batches(by_row):
            sql = f"SELECT {columns} FROM usage WHERE row_id IN ({placeholders(len(batch))}) GROUP BY 1, 2, 3"
            for rig, seat, number, *figures in self.database.query(sql, batch):
                by_row[number].append(Usage(0, rig, seat, number, *figures))
        return by_row

    def by_model(self, rig: str, since: float) -> list[Usage]:
        """Add up what each seat has used for each row on each model. Each sum is dated by its first part."""
        columns = "min(at), seat, row_id, runtime, model, sum(input), sum(cached), sum(output), sum(cost)"
        sql = f"SELECT {columns} FROM usage WHERE rig = ? AND at >= ? GROUP BY 2, 3, 4, 5"
        return [
            Usage(at, rig, seat, row, fresh, cached, output, cost, runtime=runtime, model=model)
            for at, seat, row, runtime, model, fresh, cached, output, cost in self.database.query(sql, [rig, since])
        ]

    def series(self, rig: str, since: float, step: int) -> list[tuple[int, int, float | None]]:
        """List each step of time in which anything was used: its number, the tokens and the cost."""
        sql = "SELECT CAST(at - ? AS BIGINT) / ?, sum(input + output), sum(cost) FROM usage WHERE rig = ? AND at >= ?"
        return self.database.query(f"{sql} GROUP BY 1", [since, step, rig, since])

    def charge(self, row: Row, seat: str, since: float) -> None:
        """Count work that began without a row against the row that it became."""
        with self.database.transaction():
            self.database.query(
                "UPDATE usage SET row_id = ? WHERE rig = ? AND at >= ? AND seat = ? AND row_id IS NULL",
                [row.id, row.rig, since, seat],
            )
