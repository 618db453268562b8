"""Queries about rigs, and about what each has one list of."""

from typing import Any

from supervisor.model.jobs import Job
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig
from supervisor.model.schedules import Schedule
from supervisor.rules.hosts import as_seen_from
from supervisor.store.database import EVERYONE
from supervisor.store.tables.base import Table, matching


class Rigs(Table[Rig]):
    name = "rigs"
    record = Rig
    key = "name"

    def decode(self, found: list[Any]) -> list[Rig]:
        return [as_seen_from(rig, self.database.host) if self.database.shared else rig for rig in super().decode(found)]

    def add(self, record: Rig) -> Rig:
        host = self.database.host
        return super().add(record._replace(origin=host, leader=host, clones={host: record.repo}) if host else record)

    def touch(self, *records: Rig) -> None:
        self.database.touched.update([EVERYONE] * (len({rig.state for rig in records}) > 1))

    def all(self, kind: str | None = None) -> list[Rig]:
        clause, values = matching(kind=kind)
        return self.where(f"{clause} ORDER BY name", *values)


class Schedules(Table[Schedule]):
    name = "schedules"
    record = Schedule

    def of(self, rig: str) -> list[Schedule]:
        return self.where("rig = ? ORDER BY id", rig)


class Jobs(Table[Job]):
    name = "jobs"
    record = Job

    def on(self, host: str) -> list[Job]:
        return self.where("host = ? ORDER BY id", host)


class Notifications(Table[Notification]):
    name = "notifications"
    record = Notification

    def waiting(self) -> list[Notification]:
        return self.where("next_at IS NOT NULL ORDER BY id")

    def find(self, rig: str, destination: str, cause: str) -> Notification | None:
        return self.first("rig = ? AND destination = ? AND cause = ?", rig, destination, cause)
