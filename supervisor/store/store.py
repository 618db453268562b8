"""The store: every table, transactions and the log of events."""

import json
import time
from typing import Any

from supervisor.model.asks import Ask
from supervisor.model.events import Event
from supervisor.model.messages import Message
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.schedules import Schedule
from supervisor.model.seats import Seat
from supervisor.store.database import Database
from supervisor.store.tables.base import Table
from supervisor.store.tables.events import Events, ServedRequests
from supervisor.store.tables.hosts import Files, Hosts, RemoteScreens
from supervisor.store.tables.messages import Asks, Messages, Posts, Rooms
from supervisor.store.tables.missions import MissionBranches, Plans
from supervisor.store.tables.rigs import Jobs, Notifications, Rigs, Schedules
from supervisor.store.tables.row_history import Actions, Assignments, Proofs, Remarks
from supervisor.store.tables.rows import Rows
from supervisor.store.tables.seats import Launches, Seats, Usages


class Store:
    """One connection, for one thread."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.mask = database.mask
        self.transaction = database.transaction
        self.rigs = Rigs(database)
        self.seats = Seats(database)
        self.launches = Launches(database)
        self.rows = Rows(database)
        self.assignments = Assignments(database)
        self.proofs = Proofs(database)
        self.messages = Messages(database)
        self.asks = Asks(database)
        self.events = Events(database)
        self.usage = Usages(database)
        self.schedules = Schedules(database)
        self.jobs = Jobs(database)
        self.rooms = Rooms(database)
        self.posts = Posts(database)
        self.notifications = Notifications(database)
        self.served_requests = ServedRequests(database)
        self.hosts = Hosts(database)
        self.plans = Plans(database)
        self.mission_branches = MissionBranches(database)
        self.remote_screens = RemoteScreens(database)
        self.files = Files(database)
        self.remarks = Remarks(database)
        self.actions = Actions(database)

    @property
    def tables(self) -> list[Table[Any]]:
        """Every table, each after those that it refers to."""
        return [table for table in vars(self).values() if isinstance(table, Table)]

    def mask_label(self, text: str) -> str:
        """Return a mission, a slice or a key as it would be stored."""
        return str(self.rows.encode({"key": text})["key"])

    def assign_all_to_host(self, host: str) -> None:
        """Give a host everything that was in its machine's own store, after that has been moved."""
        for table in (self.seats, self.launches, self.jobs):
            self.database.query(f"UPDATE {table.name} SET host = ?", [host])
        for name, repo in self.database.query("SELECT name, repo FROM rigs"):
            self.database.query(
                "UPDATE rigs SET origin = ?, leader = ?, clones = ? WHERE name = ?",
                [host, host, json.dumps({host: repo}), name],
            )

    def log(
        self, type: str, about: Rig | Seat | Row | Message | Ask | Schedule, actor: str = SUPERVISOR, **data: Any
    ) -> None:
        """Append the event for a change, inside the change's own transaction."""
        rig = about.name if isinstance(about, Rig) else about.rig
        seat: str | None = None
        if isinstance(about, Seat):
            seat = about.name
        elif isinstance(about, Message | Ask | Schedule):
            seat = about.seat
        row: int | None = None
        if isinstance(about, Row):
            row = about.id
        elif isinstance(about, Message | Ask):
            row = about.row_id
        self.publish(type, actor, rig, data.pop("seat", seat), data.pop("row", row), data)

    def publish(
        self, type: str, actor: str, rig: str | None, seat: str | None, row: int | None, data: dict[str, Any]
    ) -> Event:
        """Append an event to the log."""
        return self.events.add(Event(time.time(), type, actor, rig, seat, row, data))
