"""Every question that is asked of the store."""

import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from supervisor.model.hosts import BROKEN_AFTER, Cluster, as_seen_from
from supervisor.model.records import (
    HUMAN,
    SUPERVISOR,
    Action,
    ActionState,
    Ask,
    Assignment,
    Event,
    File,
    Glimpse,
    Host,
    Job,
    Launch,
    Message,
    MissionBranch,
    Notification,
    Plan,
    Post,
    Proof,
    Receipt,
    Remark,
    Rig,
    Room,
    Row,
    Schedule,
    Seat,
    Usage,
)
from supervisor.model.settings import Amount
from supervisor.model.transitions import Move
from supervisor.store.database import EVERYONE, Database
from supervisor.store.table import Record, Table

OPEN = "state NOT IN ('done', 'cancelled')"  # Word for word as in the index, or SQLite will not use it.
DECIDING = {"moved_at", "stage", "scope", "after", "base", "destination", "assignee", "holds"}
PULLED = """rig = ? AND pull NOT LIKE '{"number": 0,%'"""
UNNEEDED = """state = 'done' AND "exit" != ''"""
# What lands on a mission's branch reaches the trunk with the whole, and is counted once, as that.
LANDED = "rig = ? AND state = 'done' AND merged IS NOT NULL AND moved_at >= ? AND part IN ('', 'whole')"
ON_MISSION_BRANCH = "part IN ('task', 'catch-up')"


def matching(**columns: Any) -> tuple[str, list[Any]]:
    """A clause for the filters that were given."""
    given = {name: value for name, value in columns.items() if value is not None}
    return " AND ".join(f'"{name}" = ?' for name in given) or "TRUE", list(given.values())


class Paged(Table[Record]):
    def after(self, cursor: int, limit: int, states: Sequence[str] = (), **columns: Any) -> list[Record]:
        """The next ones by id, in any of these states."""
        clause, values = matching(**columns)
        among = f"state IN ({', '.join('?' * len(states))})" if states else "TRUE"
        return self.where(f"id > ? AND {clause} AND {among} ORDER BY id LIMIT ?", cursor, *values, *states, limit)


class Rigs(Table[Rig]):
    name, record, key = "rigs", Rig, "name"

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


class Hosts(Table[Host]):
    name, record, key = "hosts", Host, "name"

    def cluster(self) -> Cluster:
        if not self.database.shared:
            return Cluster()
        found = self.database.query(f"SELECT {self.columns}, {self.database.NOW} FROM hosts ORDER BY name")
        known = self.decode([values[:-1] for values in found])
        return Cluster({host.name: host for host in known}, self.database.host, found[0][-1] if found else 0)

    def beat(self, name: str, token: str, ago: float = 0) -> None:
        """One statement, which waits for no writer and wakes nobody."""
        now = self.database.NOW
        since = f"CASE WHEN {now} - seen_at < ? THEN up_since ELSE {now} END"
        self.database.query(
            f"UPDATE hosts SET seen_at = {now} - ?, up_since = {since} WHERE name = ? AND token = ?",
            [ago, BROKEN_AFTER, name, token],
        )


class Seats(Table[Seat]):
    name, record, key, concerns = "seats", Seat, "name", ("name",)

    def here(self) -> list[Seat]:
        return (
            self.where("host = ? ORDER BY rig, port, name", self.database.host) if self.database.shared else self.all()
        )

    def touch(self, *records: Seat) -> None:
        """A host listens only for the seats that it knows it has."""
        super().touch(*records)
        self.database.touched.update([EVERYONE] * (len(records) == 1 or records[0].host != records[1].host))

    def all(self, rig: str | None = None) -> list[Seat]:
        clause, values = matching(rig=rig)
        return self.recall(f"{clause} ORDER BY rig, port, name", *values)

    def called(self, word: str) -> list[Seat]:
        return self.where("? IN (pod || '-' || member, pod || '.' || member, member) ORDER BY name", word)

    def at_row(self, number: int) -> list[Seat]:
        return self.where("checkout = ?", number)

    def launched_as(self, launch: str) -> Seat | None:
        return self.first("launch = ?", launch)


class Launches(Table[Launch]):
    name, record, concerns = "launches", Launch, ("seat",)

    def here(self) -> list[Launch]:
        if not self.database.shared:
            return self.live()
        return self.where("id IN (SELECT launch FROM seats WHERE host = ?)", self.database.host)

    def live(self) -> list[Launch]:
        return self.where("id IN (SELECT launch FROM seats)")

    def ended_since(self, seat: str, since: float) -> list[Launch]:
        return self.where("seat = ? AND ended_at >= ? ORDER BY ended_at", seat, since)


class Messages(Paged[Message]):
    name, record, concerns = "messages", Message, ("seat",)

    def pending(self, seat: str | None = None) -> list[Message]:
        return [message for message in self.where("pending ORDER BY id") if seat in (None, message.seat)]

    def count_pending(self, seat: str) -> int:
        return int(self.database.query("SELECT count(*) FROM messages WHERE pending AND seat = ?", [seat])[0][0])

    def unanswered(self, seat: str) -> list[Message]:
        return self.where("seat = ? AND answered_at IS NULL AND NOT pending", seat)

    def lately_typed(self, seat: str) -> list[Message]:
        return self.where("seat = ? AND typed_at IS NOT NULL ORDER BY typed_at DESC LIMIT 4", seat)

    def count_between(self, sender: str, seat: str, since: float) -> int:
        sql = "SELECT count(*) FROM messages WHERE seat = ? AND sender = ? AND created_at > ?"
        return int(self.database.query(sql, [seat, sender, since])[0][0])

    def last_request(self, seat: str) -> Message | None:
        return self.first("seat = ? AND typed_at IS NOT NULL AND sender != ? ORDER BY id DESC", seat, SUPERVISOR)

    def turns_since(self, rig: str, since: float, most: int) -> int:
        """Count, among the latest so many that were typed, those that neither the user nor their schedule sent.

        One whose turn was cut short, as by a provider's limit, has a reason. It may well have cost nothing.
        """
        theirs = "SELECT 'schedule-' || id FROM schedules WHERE created_by = ?"
        clause = f"rig = ? AND typed_at IS NOT NULL AND reason = '' AND sender != ? AND sender NOT IN ({theirs})"
        sql = f"SELECT typed_at FROM messages WHERE {clause} ORDER BY id DESC LIMIT ?"
        return sum(at > since for (at,) in self.database.query(sql, [rig, HUMAN, HUMAN, most]))

    def latest(self, limit: int, rig: str | None, seat: str | None) -> list[Message]:
        clause, values = matching(rig=rig, seat=seat)
        return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]


class Rows(Paged[Row]):
    name, record, concerns = "rows", Row, ("owner", "offer")

    def update(self, record: Row, **changes: Any) -> Row:
        """An offer lapses when anything changes by which it was decided."""
        return super().update(record, **({"offer": None} if changes.keys() & DECIDING else {}) | changes)

    def offered_here(self) -> list[Row]:
        return self.where("offer IN (SELECT name FROM seats WHERE host = ?) AND offer IS NOT NULL", self.database.host)

    def left_on_remote(self, rig: str) -> list[Row]:
        pushed = """saved NOT LIKE '%"pushed": []%'"""
        return self.where(f"rig = ? AND {pushed} AND state IN ('done', 'cancelled') LIMIT 100", rig)

    def open(self, rig: str) -> list[Row]:
        return self.recall(f"rig = ? AND {OPEN} ORDER BY id", rig)

    def held_by(self, seat: str) -> Row | None:
        return self.first("owner = ?", seat)

    def by_hand(self) -> list[Row]:
        return self.where("owner = ? ORDER BY id", HUMAN)

    def parked_on(self, ask: Ask) -> list[Row]:
        return self.where("rig = ? AND state = 'blocked' AND blocked_ask = ?", ask.rig, ask.id)

    def holders(self, host: str | None = None) -> dict[str, Row]:
        clause, values = (
            ("owner IN (SELECT name FROM seats WHERE host = ?)", [host]) if host is not None else ("TRUE", [])
        )
        return {row.owner: row for row in self.where(f"owner IS NOT NULL AND {clause}", *values) if row.owner}

    def on_branch(self, rig: str, branch: str | None) -> Row | None:
        return self.first(f"rig = ? AND {OPEN} AND branch = ?", rig, branch)

    def with_branch(self, rig: str, branch: str) -> Row | None:
        return self.first("rig = ? AND branch = ?", rig, branch)

    def with_pull(self, rig: str, number: int) -> Row | None:
        return self.first(f"{PULLED} AND pull LIKE ? ORDER BY id DESC", rig, f'{{"number": {number},%')

    def with_pulls(self, rig: str, finished_too: bool, limit: int) -> list[Row]:
        return self.where(f"{PULLED} AND {'TRUE' if finished_too else OPEN} ORDER BY id DESC LIMIT ?", rig, limit)[::-1]

    def cancelled(self, numbers: set[int]) -> list[int]:
        found, ordered = [], sorted(numbers)
        for some in (ordered[start : start + 500] for start in range(0, len(ordered), 500)):
            sql = f'SELECT id, state FROM "rows" WHERE id IN ({", ".join("?" * len(some))})'
            found += [number for number, state in self.database.query(sql, some) if state == "cancelled"]
        return found

    def locked(self, rig: str) -> list[Row]:
        return self.where('rig = ? AND "lock" > 0', rig)

    def highest_lock(self, rig: str) -> int:
        sql = 'SELECT max("lock") FROM "rows" WHERE rig = ? AND "lock" > 0'
        return int(self.database.query(sql, [rig])[0][0] or 0)

    def landed(self, rig: str, limit: int, since: float = 0) -> list[Row]:
        return self.where(f"{LANDED} ORDER BY moved_at DESC LIMIT ?", rig, since, limit)

    def unneeded(self, rig: str, limit: int, since: float) -> list[Row]:
        return self.where(f"rig = ? AND {UNNEEDED} AND moved_at >= ? ORDER BY moved_at DESC LIMIT ?", rig, since, limit)

    def landing_times(self, rig: str, since: float) -> list[float]:
        return [at for (at,) in self.database.query(f'SELECT moved_at FROM "rows" WHERE {LANDED}', [rig, since])]

    def missions_unwitnessed(self, rig: str) -> list[str]:
        found = self.database.query('SELECT DISTINCT rig, mission FROM "rows" WHERE unwitnessed', [])
        return sorted(mission for of, mission in found if of == rig and mission)

    def of_mission(self, rig: str, mission: str) -> list[Row]:
        return sorted(self.where("rig = ? AND mission = ?", rig, mission), key=lambda row: row.id)

    def missions(self, rig: str) -> list[tuple[str, str, int]]:
        """Each one's count of rows in each state."""
        sql = 'SELECT mission, state, count(*) FROM "rows" WHERE rig = ? AND mission IS NOT NULL GROUP BY 1, 2'
        return self.database.query(sql, [rig])

    def mission_counts(self, rig: str, mission: str) -> dict[str, int]:
        sql = 'SELECT state FROM "rows" WHERE rig = ? AND mission = ?'  # Grouped, it would walk the index of states.
        return Counter(state for (state,) in self.database.query(sql, [rig, mission]))

    def around(self, row: Row, limit: int) -> list[Row]:
        """List so many rows of its mission from before it, and so many from after it."""
        # The numbers first, since the index of missions alone gives them.
        sql = 'SELECT id FROM "rows" WHERE rig = ? AND mission = ?'
        numbers = sorted(number for (number,) in self.database.query(sql, [row.rig, row.mission]))
        earlier = [number for number in numbers if number < row.id][-limit:]
        later = [number for number in numbers if number > row.id][:limit]
        return list(filter(None, map(self.get, [*earlier, *later])))

    def landings_among(self, numbers: set[int]) -> list[tuple[int, str | None, bool, float]]:
        """For each of these that has landed: its number, its mission, whether only on that one's branch, and when."""
        found, ordered = [], sorted(numbers)
        for start in range(0, len(ordered), 500):
            some = ordered[start : start + 500]
            among = f"id IN ({', '.join('?' * len(some))}) AND merged IS NOT NULL"
            found += self.database.query(
                f'SELECT id, mission, {ON_MISSION_BRANCH}, moved_at FROM "rows" WHERE {among}', some
            )
        return found

    def count_on_branch(self, rig: str, mission: str) -> int:
        """Count those that have landed on the mission's branch, and not yet on the trunk."""
        clause = f"rig = ? AND mission = ? AND {ON_MISSION_BRANCH} AND state = 'done' AND merged IS NOT NULL"
        return int(self.database.query(f'SELECT count(*) FROM "rows" WHERE {clause}', [rig, mission])[0][0])

    def open_witness(self, rig: str, mission: str) -> Row | None:
        return self.first(f"rig = ? AND {OPEN} AND mission = ? AND flow = 'witness'", rig, mission)

    def made_by(self, rig: str, mission: str, seat: str) -> list[Row]:
        return self.where("rig = ? AND mission = ? AND created_by = ? ORDER BY id", rig, mission, seat)

    def filed_since(self, rig: str, seat: str, since: float) -> list[str]:
        """The priority of each."""
        sql = 'SELECT priority FROM "rows" WHERE rig = ? AND created_by = ? AND created_at > ?'
        return [priority for (priority,) in self.database.query(sql, [rig, seat, since])]

    def twin_of(self, row: Row) -> Row | None:
        alike = self.where(
            f"rig = ? AND {OPEN} AND created_by = ? AND summary = ?", row.rig, row.created_by, row.summary
        )
        terms = ("body", "contract", "scope", "flow", "mission", "destination", "base")
        return next((one for one in alike if all(getattr(one, name) == getattr(row, name) for name in terms)), None)

    def last_done_at(self, rig: str) -> float:
        sql = """SELECT max(moved_at) FROM "rows" WHERE rig = ? AND state = 'done'"""
        return float(self.database.query(sql, [rig])[0][0] or 0)

    def following(self, rig: str, number: int, limit: int) -> list[Row]:
        return self.where("rig = ? AND id > ? ORDER BY id LIMIT ?", rig, number, limit)

    def explain(self, row: Row, reason: str) -> None:
        """Say what a row waits for, unless it has moved since it was read."""
        (reason,) = self.encode(["reason"], [reason])
        with self.database.transaction():
            self.database.query(
                'UPDATE "rows" SET reason = ? WHERE id = ? AND moved_at = ?', [reason, row.id, row.moved_at]
            )

    def keyed(self, rig: str, key: str) -> Row | None:
        return self.first('rig = ? AND "key" IN (?, ?)', rig, key, *self.encode(["key"], [key]))

    def page(self, rig: str, state: str | None, seat: str | None, finished_too: bool, limit: int) -> list[Row]:
        """The oldest open rows; or the newest, when finished ones are included."""
        clause, values = matching(rig=rig, state=state)
        if seat:
            clause, values = f"{clause} AND ? IN (destination, owner)", [*values, seat]
        if finished_too:
            return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)
        return self.where(f"{clause} AND {OPEN} ORDER BY id LIMIT ?", *values, limit)

    def counts(self, rig: str) -> dict[str, int]:
        """Of the open ones. The states are named, or SQLite would walk the finished ones too."""
        states = "state IN ('draft', 'queued', 'active', 'blocked')"
        return dict(
            self.database.query(f'SELECT state, count(*) FROM "rows" WHERE rig = ? AND {states} GROUP BY 1', [rig])
        )


class Assignments(Table[Assignment]):
    name, record = "assignments", Assignment

    def current(self, row: int) -> Assignment | None:
        return self.first("row_id = ? AND ended_at IS NULL", row)

    def held_by(self, seat: str) -> Assignment | None:
        return self.first("seat = ? AND ended_at IS NULL", seat)

    def in_conversation(self, seat: str, conversation: str | None) -> list[Assignment]:
        return self.where("seat = ? AND conversation = ?", seat, conversation) if conversation else []

    def latest(self, seat: str) -> Assignment | None:
        return self.held_by(seat) or self.first("seat = ? ORDER BY ended_at DESC", seat)

    def held_since(self, seat: str, since: float) -> list[Assignment]:
        """The oldest first."""
        ended = self.where("seat = ? AND ended_at >= ? ORDER BY id", seat, since)
        return [*ended, *self.where("seat = ? AND ended_at IS NULL", seat)]

    def last_advanced_at(self, seat: str) -> float:
        latest = self.first("seat = ? AND outcome = ? ORDER BY ended_at DESC", seat, Move.ADVANCE.value)
        return (latest.ended_at or 0) if latest else 0

    def last_ending(self, seat: str, before: float) -> float:
        sql = "SELECT max(ended_at) FROM assignments WHERE seat = ? AND ended_at < ?"
        return float(self.database.query(sql, [seat, before])[0][0] or 0)

    def of(self, row: int) -> list[Assignment]:
        return self.where("row_id = ? ORDER BY id", row)


class Actions(Table[Action]):
    name, record = "actions", Action

    def of(self, row: int) -> list[Action]:
        return self.where("row_id = ? ORDER BY at, id", row)

    def loose(self, seat: str, since: float, limit: int) -> list[Action]:
        return self.where("seat = ? AND row_id IS NULL AND at >= ? ORDER BY at DESC LIMIT ?", seat, since, limit)[::-1]

    def running(self, seat: str, session: str) -> list[Action]:
        return self.where("seat = ? AND session = ? AND state = ?", seat, session, ActionState.RUNNING.value)

    def has(self, action: Action) -> bool:
        return bool(self.first('seat = ? AND session = ? AND "call" = ?', action.seat, action.session, action.call))

    def adopt(self, assignment: Assignment, since: float) -> None:
        """Give a row what its seat did before it was one."""
        sql = "UPDATE actions SET row_id = ?, assignment = ? WHERE seat = ? AND row_id IS NULL AND at BETWEEN ? AND ?"
        with self.database.transaction():
            self.database.query(sql, [assignment.row_id, assignment.id, assignment.seat, since, assignment.started_at])

    def trim(self, seat: str, row: int | None, most: int) -> None:
        """Keep the latest of a row, or of those that a seat did without one."""
        clause, value = ("row_id = ?", row) if row else ("seat = ? AND row_id IS NULL", seat)
        kept = f"SELECT id FROM actions WHERE {clause} ORDER BY at DESC, id DESC LIMIT ?"
        with self.database.transaction():
            self.database.query(f"DELETE FROM actions WHERE {clause} AND id NOT IN ({kept})", [value, value, most])


class Proofs(Table[Proof]):
    name, record = "proofs", Proof

    def of(self, row: int) -> list[Proof]:
        return self.where("row_id = ? ORDER BY id", row)

    def bearing_on_kept_tests(self, rig: str) -> list[Proof]:
        """List the examinations, of commits that have landed, that keep tests in force or end that."""
        landed = f'SELECT 1 FROM "rows" WHERE id = row_id AND head = proofs."commit" AND {LANDED}'
        return self.where(f"code = 'keeps' AND EXISTS ({landed}) ORDER BY id", rig, 0)

    def last_witnessed(self, rig: str, mission: str) -> Proof | None:
        witnesses = """SELECT id FROM "rows" WHERE rig = ? AND mission = ? AND flow = 'witness'"""
        return self.first(f"kind = 'witness' AND row_id IN ({witnesses}) ORDER BY id DESC", rig, mission)


class Remarks(Table[Remark]):
    name, record = "remarks", Remark

    def of(self, row: int) -> list[Remark]:
        return self.where("row_id = ? ORDER BY at, id", row)

    def from_source(self, source: str, limit: int) -> list[Remark]:
        """The latest first."""
        return self.where("source = ? ORDER BY id DESC LIMIT ?", source, limit)


class Asks(Paged[Ask]):
    name, record = "asks", Ask

    def open(self, rig: str | None = None) -> list[Ask]:
        return [ask for ask in self.where("state = 'open' ORDER BY id") if rig in (None, ask.rig)]

    def last_answered(self, rig: str, kind: str, row: int | None = None) -> float:
        clause, values = matching(rig=rig, kind=kind, row_id=row, state="answered")
        return float(self.database.query(f"SELECT max(closed_at) FROM asks WHERE {clause}", values)[0][0] or 0)

    def last_answered_by_user(self, row: int) -> float:
        sql = "SELECT max(closed_at) FROM asks WHERE row_id = ? AND answered_by = ?"
        return float(self.database.query(sql, [row, HUMAN])[0][0] or 0)

    def last_closed(self, seat: str, kind: str) -> float:
        sql = "SELECT max(closed_at) FROM asks WHERE seat = ? AND kind = ?"
        return float(self.database.query(sql, [seat, kind])[0][0] or 0)

    def assumed(self, rig: str, since: float, limit: int) -> list[Ask]:
        return self.where("rig = ? AND kind = 'assumption' AND created_at >= ? ORDER BY id LIMIT ?", rig, since, limit)

    def answered_by_lead(self, rig: str, since: float, limit: int) -> list[Ask]:
        return self.where("rig = ? AND answered_by = lead AND closed_at >= ? ORDER BY id LIMIT ?", rig, since, limit)

    def of_seat(self, seat: str, limit: int) -> list[Ask]:
        return self.where("seat = ? ORDER BY id DESC LIMIT ?", seat, limit)[::-1]

    def standing(self, rig: str) -> list[Ask]:
        return [ask for ask in self.where("cause IS NOT NULL") if ask.rig == rig]

    def latest(self, limit: int, rig: str | None) -> list[Ask]:
        clause, values = matching(rig=rig)
        return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]


class Rooms(Table[Room]):
    name, record, key = "rooms", Room, "rig"


class Posts(Table[Post]):
    name, record = "posts", Post

    def latest(self, rig: str, limit: int, since: int = 0) -> list[Post]:
        return self.where("rig = ? AND id > ? ORDER BY id DESC LIMIT ?", rig, since, limit)[::-1]

    def following(self, rig: str, since: int, limit: int) -> list[Post]:
        return self.where("rig = ? AND id > ? ORDER BY id LIMIT ?", rig, since, limit)

    def count(self, rig: str) -> int:
        return int(self.database.query("SELECT count(*) FROM posts WHERE rig = ?", [rig])[0][0])


class Usages(Table[Usage]):
    name, record = "usage", Usage

    def spent(self, rig: str, since: float, row: int | None = None) -> Amount:
        clause, values = matching(row_id=row) if row else matching(rig=rig)
        sql = f"SELECT coalesce(sum(cost), 0), coalesce(sum(input + output), 0) FROM usage WHERE {clause} AND at >= ?"
        return Amount(*self.database.query(sql, [*values, since])[0])

    def spent_without_row(self, seat: Seat, since: float) -> Amount:
        sums = "coalesce(sum(cost), 0), coalesce(sum(input + output), 0)"
        sql = f"SELECT {sums} FROM usage WHERE rig = ? AND at >= ? AND seat = ? AND row_id IS NULL"
        return Amount(*self.database.query(sql, [seat.rig, since, seat.name])[0])

    def totals(self, rig: str, by: Literal["rig", "seat", "row_id"], since: float) -> dict[Any, Usage]:
        sums = "sum(input), sum(cached), sum(output), sum(cost)"
        found = self.database.query(
            f"SELECT {by}, {sums} FROM usage WHERE rig = ? AND at >= ? GROUP BY 1", [rig, since]
        )
        return {key: Usage(since, rig, "", None, *figures) for key, *figures in found}

    def series(self, rig: str, since: float, step: int) -> list[tuple[int, int, float | None]]:
        """For each step of time in which anything was used: its number, the tokens and the cost."""
        sql = "SELECT CAST(at - ? AS BIGINT) / ?, sum(input + output), sum(cost) FROM usage WHERE rig = ? AND at >= ?"
        return self.database.query(f"{sql} GROUP BY 1", [since, step, rig, since])

    def charge(self, row: Row, seat: str, since: float) -> None:
        """Work that began without a row is counted against the one that it became."""
        with self.database.transaction():
            self.database.query(
                "UPDATE usage SET row_id = ? WHERE rig = ? AND at >= ? AND seat = ? AND row_id IS NULL",
                [row.id, row.rig, since, seat],
            )


class Schedules(Table[Schedule]):
    name, record = "schedules", Schedule

    def of(self, rig: str) -> list[Schedule]:
        return self.where("rig = ? ORDER BY id", rig)


class Plans(Table[Plan]):
    name, record = "plans", Plan

    def of(self, rig: str, mission: str) -> list[Plan]:
        return self.where("rig = ? AND mission = ? AND ask_id IS NULL ORDER BY id", rig, mission)

    def proposed_in(self, ask: Ask) -> Plan | None:
        return self.first("rig = ? AND ask_id = ?", ask.rig, ask.id)


class MissionBranches(Table[MissionBranch]):
    name, record = "mission_branches", MissionBranch

    def open(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? AND state != 'landed' ORDER BY id", rig)

    def all(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? ORDER BY id", rig)

    def latest(self, rig: str, mission: str | None) -> MissionBranch | None:
        return self.first("rig = ? AND mission = ? ORDER BY id DESC", rig, mission)


class Jobs(Table[Job]):
    name, record = "jobs", Job

    def on(self, host: str) -> list[Job]:
        return self.where("host = ? ORDER BY id", host)


class Notifications(Table[Notification]):
    name, record = "notifications", Notification

    def waiting(self) -> list[Notification]:
        return self.where("next_at IS NOT NULL ORDER BY id")

    def find(self, rig: str, destination: str, cause: str) -> Notification | None:
        return self.first("rig = ? AND destination = ? AND cause = ?", rig, destination, cause)


class Glimpses(Table[Glimpse]):
    name, record, key, concerns = "glimpses", Glimpse, "seat", ("seat",)

    def wanted(self) -> list[Glimpse]:
        return self.where("asked > served AND seat IN (SELECT name FROM seats WHERE host = ?)", self.database.host)


class Files(Table[File]):
    name, record = "files", File

    def find(self, rig: str, name: str) -> File | None:
        return self.first("rig = ? AND name = ?", rig, name)

    def keep(self, rig: str, name: str, content: bytes) -> None:
        """Nothing else depends on it yet, so a large one need not hold up the writers."""
        sql = "INSERT INTO files (rig, name, content) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self.database.query(sql, [rig, name, content])


class Receipts(Table[Receipt]):
    name, record, key = "receipts", Receipt, "key"

    def expire(self, before: float) -> None:
        with self.database.transaction():
            self.database.query("DELETE FROM receipts WHERE at < ?", [before])


class Events(Table[Event]):
    name, record = "events", Event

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


class Store:
    """One connection, for one thread."""

    def __init__(self, database: Database) -> None:
        self.database, self.mask = database, database.mask
        self.transaction = database.transaction
        self.rigs, self.seats, self.launches = Rigs(database), Seats(database), Launches(database)
        self.rows, self.assignments, self.proofs = Rows(database), Assignments(database), Proofs(database)
        self.messages, self.asks, self.events = Messages(database), Asks(database), Events(database)
        self.usage, self.schedules, self.jobs = Usages(database), Schedules(database), Jobs(database)
        self.rooms, self.posts, self.notifications = Rooms(database), Posts(database), Notifications(database)
        self.receipts, self.hosts = Receipts(database), Hosts(database)
        self.plans, self.mission_branches = Plans(database), MissionBranches(database)
        self.glimpses, self.files = Glimpses(database), Files(database)
        self.remarks = Remarks(database)
        self.actions = Actions(database)

    @property
    def tables(self) -> list[Table[Any]]:
        """Each after those that it refers to."""
        return [table for table in vars(self).values() if isinstance(table, Table)]

    def mask_label(self, text: str) -> str:
        """As a mission, a slice or a key is stored."""
        return str(self.rows.encode(["key"], [text])[0])

    def settle_on(self, host: str) -> None:
        """Make all that a machine's own store held that host's."""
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
        seat = about.name if isinstance(about, Seat) else getattr(about, "seat", None)
        row = about.id if isinstance(about, Row) else getattr(about, "row_id", None)
        self.publish(type, actor, rig, data.pop("seat", seat), data.pop("row", row), data)

    def publish(
        self, type: str, actor: str, rig: str | None, seat: str | None, row: int | None, data: dict[str, Any]
    ) -> Event:
        return self.events.add(Event(time.time(), type, actor, rig, seat, row, data))
