"""Queries about the log of events, and about HTTP requests that have been served."""

import re
from collections.abc import Sequence
from typing import Any

from supervisor.model.events import Event
from supervisor.model.requests import ServedRequest
from supervisor.store.tables.base import Table, matching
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
        """It relies on writers taking turns, so that ids commit in order."""
        clause, values = self.filtered(**filters)
        return self.where(f"id > ? AND {clause} ORDER BY id LIMIT ?", cursor, *values, limit)

    def latest(self, limit: int, **filters: Any) -> list[Event]:
        clause, values = self.filtered(**filters)
        return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]

    def last_of_user(self, rig: str) -> float:
        """Neither an event that a script has published nor their old words that a seat has passed on."""
        clause, values = self.filtered(("rig.*", "ask.*", "message.*", "room.*", "row.*"))
        theirs = "rig = ? AND actor = 'human'"  # Word for word as in the index.
        event = self.first(f"{theirs} AND {clause} AND type != 'row.remarked' ORDER BY id DESC", rig, *values)
        return event.at if event else 0

    def count_since(self, moment: float, most: int, **filters: Any) -> int:
        return len(self.lately(self.cursor_at(moment), most, **filters))

    def cursor_at(self, moment: float) -> int:
        """From which to read what has happened since then."""
        found = self.database.query("SELECT id FROM events WHERE at >= ? ORDER BY at LIMIT 1", [moment])
        return int(found[0][0]) - 1 if found else self.newest_id()

    def lately(self, cursor: int, limit: int, **filters: Any) -> list[Event]:
        """As `latest`, but it looks no further back than the cursor, however few it finds."""
        clause, values = self.filtered(**filters)
        return self.where(f"id > ? AND {clause} ORDER BY id DESC LIMIT ?", cursor, *values, limit)[::-1]

    def filtered(self, types: Sequence[str] = (), **filters: Any) -> tuple[str, list[Any]]:
        """In a type, `*` stands for anything."""
        clause, values = matching(**filters)
        patterns = [re.sub(r"[!%_]", r"!\g<0>", pattern).replace("*", "%") for pattern in types]
        alike = " OR ".join(["type LIKE ? ESCAPE '!'"] * len(patterns)) or "TRUE"
        return f"{clause} AND ({alike})", [*values, *patterns]

    def forget(self, rig: str) -> None:
        with self.database.transaction():
            self.database.query("DELETE FROM events WHERE rig = ?", [rig])
