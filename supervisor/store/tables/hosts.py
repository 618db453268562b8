"""Queries that only a shared store needs."""

from collections.abc import Sequence
from typing import Unpack

from supervisor.model.hosts import File, Host, HostChanges, RemoteScreen, RemoteScreenChanges
from supervisor.rules.hosts import BROKEN_AFTER, Cluster
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


class Hosts(Table[Host]):
    name = "hosts"
    layout = Layout(Host)
    key = "name"

    def update(self, host: Host, **changes: Unpack[HostChanges]) -> Host:
        return self._update(host, changes)

    def cluster(self) -> Cluster:
        """Return every host, with the database's own time."""
        if not self.database.shared:
            return Cluster()
        stored_rows = self.database.query(f"SELECT {self.columns}, {self.database.NOW} FROM hosts ORDER BY name")
        hosts = self.decode([values[:-1] for values in stored_rows])
        now = stored_rows[0][-1] if stored_rows else 0
        return Cluster({host.name: host for host in hosts}, self.database.host, now)

    def beat(self, name: str, token: str, ago: float = 0) -> None:
        """Record a host's heartbeat, in one statement that waits for no writer and wakes nobody."""
        now = self.database.NOW
        since = f"CASE WHEN {now} - seen_at < ? THEN up_since ELSE {now} END"
        self.database.query(
            f"UPDATE hosts SET seen_at = {now} - ?, up_since = {since} WHERE name = ? AND token = ?",
            [ago, BROKEN_AFTER, name, token],
        )


class RemoteScreens(Table[RemoteScreen]):
    name = "glimpses"
    layout = Layout(RemoteScreen)
    key = "seat"

    def update(self, record: RemoteScreen, **changes: Unpack[RemoteScreenChanges]) -> RemoteScreen:
        return self._update(record, changes)

    def seats_to_wake(self, before: RemoteScreen | None, after: RemoteScreen) -> Sequence[str]:
        return [after.seat]

    def wanted(self) -> list[RemoteScreen]:
        """List the requests for screens that this host has yet to reply to."""
        return self.where("asked > served AND seat IN (SELECT name FROM seats WHERE host = ?)", self.database.host)


class Files(Table[File]):
    name = "files"
    layout = Layout(File)

    def find(self, rig: str, name: str) -> File | None:
        return self.first("rig = ? AND name = ?", rig, name)

    def keep(self, rig: str, name: str, content: bytes) -> None:
        """Store a file outside any transaction.

        Nothing depends on it yet, so a large one need not hold up the writers.
        """
        sql = "INSERT INTO files (rig, name, content) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self.database.query(sql, [rig, name, content])
