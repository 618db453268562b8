"""Queries about rigs."""

from collections.abc import Sequence
from typing import Any, Unpack

from supervisor.model.rigs import Rig, RigChanges
from supervisor.store.database import EVERYONE
from supervisor.store.tables.base import Table, matching
from supervisor.store.tables.layout import Layout


class Rigs(Table[Rig]):
    name = "rigs"
    layout = Layout(
        Rig,
        renamed={
            "broken_trunks": "red",
            "trunk_check": "checked",
            "last_started_at": "served",
            "excused_tests": "excused",
        },
    )
    key = "name"

    def update(self, rig: Rig, **changes: Unpack[RigChanges]) -> Rig:
        return self._update(rig, changes)

    def decode(self, stored_rows: list[Any]) -> list[Rig]:
        """Make the records. On a shared store, each gets this host's paths."""
        rigs = super().decode(stored_rows)
        if not self.database.shared:
            return rigs
        from supervisor.rules.hosts import as_seen_from  # Late, as one machine never needs it.

        return [as_seen_from(rig, self.database.host) for rig in rigs]

    def add(self, record: Rig) -> Rig:
        """Insert a rig. On a shared store, this host is its origin and its leader."""
        host = self.database.host
        if host:
            record = record._replace(origin=host, leader=host, clones={host: record.repo})
        return super().add(record)

    def seats_to_wake(self, before: Rig | None, after: Rig) -> Sequence[str]:
        return [EVERYONE] if before and before.state != after.state else []

    def all(self, kind: str | None = None) -> list[Rig]:
        clause, values = matching(kind=kind)
        return self.where(f"{clause} ORDER BY name", *values)
