"""Queries about the log of events, and about HTTP requests that have been served."""

import re
from collections.abc import Sequence
from typing import Any

from supervisor.model.events import Event
from supervisor.model.requests import ServedRequest
from supervisor.store.tables.base import Table, matching, placeholders
from supervisor.store.tables.layout import Layout


class ServedRequests(Table[ServedRequest]):
    name = "receipts"
    layout = Layout(ServedRequest)
    key = "key"

    def expire(self, before: float) -> None:
        with self.database.transaction():
            self.database.query("DELETE FROM receipts WHERE at < ?", [before])


class Events(Table[Event]):
    name = "events"
    layout = Layout(Event)

    def since(self, cursor: int, limit: int, **filters: Any) -> list[Event]:
        """List the events after a cursor. None can be missed, since writers take turns and so ids commit in order."""
        clause, values = self._filter_clause(**filters)
        return self.where(f"id > ? AND {clause} ORDER BY id LIMIT ?", cursor, *values, limit)

    def latest(self, limit: int, **filters: Any) -> list[Event]:
        """List the latest events, oldest first."""
        clause, values = self._filter_clause(**filters)
        return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]

    def of_seat(self, seat: str, without: Sequence[str], limit: int, before: int | None) -> list[Event]:
        """List a seat's latest events, oldest first, apart from those of some types."""
        clause, values = self._filter_clause(without)
        return self.latest_where(f"seat = ? AND NOT ({clause})", [seat, *values], limit, before)

    def between(self, start: float, end: float | None, limit: int, **filters: Any) -> list[Event]:
        """List the first events of a stretch of time, which may not have ended."""
        clause, values = self._filter_clause(**filters)
        if end is not None:
            clause += " AND at <= ?"
            values.append(end)
        return self.where(f"at >= ? AND {clause} ORDER BY id LIMIT ?", start, *values, limit)

    def spells(self, rig: str, type: str, endings: Sequence[str]) -> list[tuple[str, float, float | None]]:
        """List each event of a type as its seat, its time, and the time of that seat's next event among the endings."""
        later = f"later.seat = events.seat AND later.id > events.id AND later.type IN ({placeholders(len(endings))})"
        end = f"SELECT later.at FROM events AS later WHERE {later} ORDER BY later.id LIMIT 1"
        return self.database.query(
            f"SELECT seat, at, ({end}) FROM events WHERE rig = ? AND type = ?", [*endings, rig, type]
        )

    def last_of_user(self, rig: str) -> float:
        """Return when the user last did something to a rig.

        An event that a script has published does not count, nor do the user's old words that a seat has passed on.
        """
        clause, values = self._filter_clause(("rig.*", "ask.*", "message.*", "room.*", "row.*"))
        by_user = "rig = ? AND actor = 'human'"  # Word for word as in the index.
        event = self.first(f"{by_user} AND {clause} AND type != 'row.remarked' ORDER BY id DESC", rig, *values)
        return event.at if event else 0

    def count_since(self, moment: float, most: int, **filters: Any) -> int:
        return len(self.lately(self.cursor_at(moment), most, **filters))

    def cursor_at(self, moment: float) -> int:
        """Return the cursor from which to read what has happened since a time."""
        ids = self.database.query("SELECT id FROM events WHERE at >= ? ORDER BY at LIMIT 1", [moment])
        return int(ids[0][0]) - 1 if ids else self.newest_id()

    def lately(self, cursor: int, limit: int, **filters: Any) -> list[Event]:
        """Do as `latest` does, but look no further back than the cursor."""
        clause, values = self._filter_clause(**filters)
        return self.where(f"id > ? AND {clause} ORDER BY id DESC LIMIT ?", cursor, *values, limit)[::-1]

    def _filter_clause(self, types: Sequence[str] = (), **filters: Any) -> tuple[str, list[Any]]:
        """Return a clause and its values for the filters. In a type, `*` stands for anything."""
        clause, values = matching(**filters)
        patterns = [re.sub(r"[!%_]", r"!\g<0>", pattern).replace("*", "%") for pattern in types]
        any_type = " OR ".join("type LIKE ? ESCAPE '!'" for _ in patterns) or "TRUE"
        return f"{clause} AND ({any_type})", [*values, *patterns]

    def forget(self, rig: str) -> None:
        """Delete a rig's events."""
        with self.database.transaction():
            self.database.query("DELETE FROM events WHERE rig = ?", [rig])
