"""The store: every table, transactions and the log of events."""

import json
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from supervisor.model.asks import Ask
from supervisor.model.events import Event
from supervisor.model.messages import Message
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.store.database import Database
from supervisor.store.tables.base import Table
from supervisor.store.tables.events import Events, ServedRequests
from supervisor.store.tables.messages import Asks, Messages
from supervisor.store.tables.rigs import Rigs
from supervisor.store.tables.row_history import Assignments, Proofs, Remarks
from supervisor.store.tables.rows import Rows
from supervisor.store.tables.seats import Launches, Seats, Usages

if TYPE_CHECKING:
    from supervisor.model.schedules import Schedule
    from supervisor.store.tables.actions import Actions
    from supervisor.store.tables.background import Buttons, Jobs, Notifications, Schedules
    from supervisor.store.tables.hosts import Files, Hosts, RemoteScreens
    from supervisor.store.tables.missions import MissionBranches, PlanDocuments, Plans
    from supervisor.store.tables.rooms import Posts, Rooms
    from supervisor.store.tables.sources import SourceItems


class Store:
    """One connection, for one thread. The tables that everyday commands never read are loaded on first use."""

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
        self.served_requests = ServedRequests(database)
        self.remarks = Remarks(database)

    @cached_property
    def schedules(self) -> "Schedules":
        from supervisor.store.tables.background import Schedules

        return Schedules(self.database)

    @cached_property
    def jobs(self) -> "Jobs":
        from supervisor.store.tables.background import Jobs

        return Jobs(self.database)

    @cached_property
    def notifications(self) -> "Notifications":
        from supervisor.store.tables.background import Notifications

        return Notifications(self.database)

    @cached_property
    def buttons(self) -> "Buttons":
        from supervisor.store.tables.background import Buttons

        return Buttons(self.database)

    @cached_property
    def rooms(self) -> "Rooms":
        from supervisor.store.tables.rooms import Rooms

        return Rooms(self.database)

    @cached_property
    def posts(self) -> "Posts":
        from supervisor.store.tables.rooms import Posts

        return Posts(self.database)

    @cached_property
    def actions(self) -> "Actions":
        from supervisor.store.tables.actions import Actions

        return Actions(self.database)

    @cached_property
    def plans(self) -> "Plans":
        from supervisor.store.tables.missions import Plans

        return Plans(self.database)

    @cached_property
    def plan_documents(self) -> "PlanDocuments":
        from supervisor.store.tables.missions import PlanDocuments

        return PlanDocuments(self.database)

    @cached_property
    def mission_branches(self) -> "MissionBranches":
        from supervisor.store.tables.missions import MissionBranches

        return MissionBranches(self.database)

    @cached_property
    def source_items(self) -> "SourceItems":
        from supervisor.store.tables.sources import SourceItems

        return SourceItems(self.database)

    @cached_property
    def hosts(self) -> "Hosts":
        from supervisor.store.tables.hosts import Hosts

        return Hosts(self.database)

    @cached_property
    def remote_screens(self) -> "RemoteScreens":
        from supervisor.store.tables.hosts import RemoteScreens

        return RemoteScreens(self.database)

    @cached_property
    def files(self) -> "Files":
        from supervisor.store.tables.hosts import Files

        return Files(self.database)

    @property
    def tables(self) -> list[Table[Any]]:
        """Every table, each after those that it refers to."""
        return [
            self.rigs,
            self.seats,
            self.launches,
            self.rows,
            self.assignments,
            self.proofs,
            self.messages,
            self.asks,
            self.events,
            self.usage,
            self.schedules,
            self.jobs,
            self.rooms,
            self.posts,
            self.notifications,
            self.buttons,
            self.served_requests,
            self.hosts,
            self.plans,
            self.plan_documents,
            self.mission_branches,
            self.remote_screens,
            self.files,
            self.remarks,
            self.actions,
            self.source_items,
        ]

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

    def move_history(self, attempt: Row, row: Row) -> None:
        """Make who worked on an attempt, and what they did and assumed, the history of the row that it has won."""
        with self.transaction():
            for table in (self.assignments, self.actions, self.remarks):
                self.database.query(f"UPDATE {table.name} SET row_id = ? WHERE row_id = ?", [row.id, attempt.id])

    def log(
        self, type: str, about: "Rig | Seat | Row | Message | Ask | Schedule", actor: str = SUPERVISOR, **data: Any
    ) -> None:
        """Append the event for a change, inside the change's own transaction."""
        rig = about.name if isinstance(about, Rig) else about.rig
        seat: str | None = None
        if isinstance(about, Seat):
            seat = about.name
        elif not isinstance(about, Rig | Row):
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
