"""Queries about what goes on beside the rows: schedules, heavy jobs, notifications and their buttons."""

from typing import Unpack

from supervisor.model.jobs import Job, JobChanges
from supervisor.model.notifications import Button, ButtonChanges, Notification, NotificationChanges
from supervisor.model.schedules import Schedule, ScheduleChanges
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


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


class Buttons(Table[Button]):
    name = "buttons"
    layout = Layout(Button)

    def update(self, button: Button, **changes: Unpack[ButtonChanges]) -> Button:
        return self._update(button, changes)

    def live(self) -> list[Button]:
        return self.recall("is_live ORDER BY id")

    def sent_to(self, rig: str, destination: str) -> list[Button]:
        return self.where("rig = ? AND destination = ? ORDER BY id", rig, destination)
