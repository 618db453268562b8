"""Queries about rigs, and about their schedules, heavy jobs and notifications."""

from collections.abc import Sequence
from typing import Any, Unpack

from supervisor.model.jobs import Job, JobChanges
from supervisor.model.notifications import Notification, NotificationChanges
from supervisor.model.rigs import Rig, RigChanges
from supervisor.model.schedules import Schedule, ScheduleChanges
from supervisor.rules.hosts import as_seen_from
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


class Schedules(Table[Schedule]):
    name = "schedules"
    layout = Layout(Schedule, renamed={"last_error": "trouble", "last_created": "made"})

    def update(self, schedule: Schedule, **changes: Unpack[ScheduleChanges]) -> Schedule:
        return self._update(schedule, changes)

    def of(self, rig: str) -> list[Schedule]:
        return self.where("rig = ? ORDER BY id", rig)


class Jobs(Table[Job]):
    name = "jobs"
    layout = Layout(Job)

    def update(self, job: Job, **changes: Unpack[JobChanges]) -> Job:
        return self._update(job, changes)

    def on(self, host: str) -> list[Job]:
        return self.where("host = ? ORDER BY id", host)


class Notifications(Table[Notification]):
    name = "notifications"
    layout = Layout(Notification, renamed={"last_error": "trouble"})

    def update(self, notification: Notification, **changes: Unpack[NotificationChanges]) -> Notification:
        return self._update(notification, changes)

    def waiting(self) -> list[Notification]:
        """List the notifications that have yet to be sent."""
        return self.where("next_at IS NOT NULL ORDER BY id")

    def find(self, rig: str, destination: str, cause: str) -> Notification | None:
        return self.first("rig = ? AND destination = ? AND cause = ?", rig, destination, cause)
