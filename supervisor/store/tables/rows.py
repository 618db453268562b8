"""Queries about rows."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Unpack

from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN
from supervisor.model.rows import PARTS, Ending, Row, RowChanges
from supervisor.rules import search
from supervisor.store.tables.base import IDS_AT_ONCE, Paged, in_batches, key_begins, matching, placeholders
from supervisor.store.tables.layout import Layout

OPEN = "state NOT IN ('done', 'cancelled')"  # Word for word as in the index, or SQLite will not use it.
DECIDING = {"moved_at", "stage", "scope", "after", "base", "destination", "assignee", "holds"}
PULLED = "rig = ? AND pull_number > 0"
NO_ATTEMPT = "attempt_of IS NULL"  # To the user, a race is one row.
DONE_HERE = f"state = 'done' AND NOT imported_finished AND {NO_ATTEMPT}"
# What lands on a mission's branch reaches the trunk with its final row, and is counted once, as that row.
LANDED = "rig = ? AND state = 'done' AND merged IS NOT NULL AND moved_at >= ? AND part IN ('', 'whole')"
FINISHED = "rig = ? AND state IN ('done', 'cancelled') AND moved_at >= ?"  # Word for word as in the index.
ON_MISSION_BRANCH = "part IN ('task', 'catch-up')"
# As `Row.ending` has it, for a row that finished here.
ENDING = f"""CASE
    WHEN state = 'cancelled' THEN '{Ending.CANCELLED}'
    WHEN "exit" != '' THEN '{Ending.NOT_NEEDED}'
    WHEN merged IS NULL THEN '{Ending.NOTHING_TO_LAND}'
    WHEN {ON_MISSION_BRANCH} THEN '{Ending.ON_MISSION_BRANCH}'
    WHEN part = 'delivered' THEN '{Ending.WITH_MISSION}'
    ELSE '{Ending.LANDED}' END"""


# The fields whose columns have other names.
COLUMN_NAMES = {
    "author_family": "family",
    "checkpoint": "saved",
    "commit": "tests",
    "conflicts_with": "warned",
    "fault_count": "faults",
    "files": "locked",
    "last_error": "trouble",
    "new_conversation_per_seat": "afresh",
    "offered_to": "offer",
    "on_ask": "blocked_ask",
    "on_row": "blocked_on",
    "pending_request": "errand",
    "retry_in_new_conversation": "fresh",
    "salvage_ref": "carried",
    "schedule_depth": "depth",
    "scope_claim": "lock",
    "stage_owners": "holders",
    "until": "blocked_until",
}


class Rows(Paged[Row]):
    name = "rows"
    layout = Layout(Row, parts=PARTS, renamed=COLUMN_NAMES)

    def update(self, row: Row, **changes: Unpack[RowChanges]) -> Row:
        """Write the named fields. An offer lapses when anything changes by which it was decided."""
        if changes.keys() & DECIDING:
            changes.setdefault("offered_to", None)
        return self._update(row, changes)

    def encode(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Add the columns by which SQL finds what is inside JSON."""
        stored = super().encode(fields)
        if "pull" in fields:
            stored["pull_number"] = fields["pull"].number
            stored["pull_to_close"] = fields["pull"].ours_to_close
        if "plan_entry" in fields:
            stored["plan"] = fields["plan_entry"].plan
        if "checkpoint" in fields:
            stored["on_remote"] = bool(fields["checkpoint"].pushed)
        return stored

    def seats_to_wake(self, before: Row | None, after: Row) -> Sequence[str | None]:
        seats = [after.owner, after.routing.offered_to]
        if before:
            seats += [before.owner, before.routing.offered_to]
        return seats

    def offered_here(self) -> list[Row]:
        """List the rows that are offered to seats on this host."""
        return self.where("offer IN (SELECT name FROM seats WHERE host = ?) AND offer IS NOT NULL", self.database.host)

    def left_on_remote(self, rig: str) -> list[Row]:
        """List some finished rows that still have refs on the remote."""
        return self.where("rig = ? AND on_remote AND state IN ('done', 'cancelled') LIMIT 100", rig)

    def left_on_forge(self, rig: str) -> list[Row]:
        """List some finished rows whose pull requests are still to be closed."""
        return self.where("rig = ? AND pull_to_close AND state IN ('done', 'cancelled') LIMIT 100", rig)

    def open(self, rig: str) -> list[Row]:
        return self.recall(f"rig = ? AND {OPEN} ORDER BY id", rig)

    def of_plan(self, rig: str, plan: str) -> list[Row]:
        return self.where("""rig = ? AND "plan" = ? AND "plan" != '' ORDER BY id""", rig, plan)

    def plans_in(self, rig: str, mission: str) -> list[str]:
        """List the plans from which a mission's rows were imported."""
        sql = """SELECT DISTINCT "plan" FROM "rows" WHERE rig = ? AND mission = ? AND "plan" != ''"""
        return [plan for (plan,) in self.database.query(sql, [rig, mission])]

    def to_tick(self, rig: str) -> list[Row]:
        """List the rows that are done, and are not yet known to be ticked in their plans."""
        return self.recall("rig = ? AND unticked AND state = 'done' ORDER BY id", rig)

    def pressing(self, rig: str, limit: int) -> list[Row]:
        """List the open rows that are critical, or wait for the user."""
        clause = f"rig = ? AND {OPEN} AND (priority = 'critical' OR blocked_ask IS NOT NULL)"
        return self.where(f"{clause} ORDER BY id LIMIT ?", rig, limit)

    def owned_by(self, seat: str) -> Row | None:
        return self.first("owner = ?", seat)

    def owned_by_user(self) -> list[Row]:
        return self.where("owner = ? ORDER BY id", HUMAN)

    def blocked_on(self, ask: Ask) -> list[Row]:
        return self.where("rig = ? AND state = 'blocked' AND blocked_ask = ?", ask.rig, ask.id)

    def by_owner(self, host: str | None = None) -> dict[str, Row]:
        """Return each row that has an owner. With a host, only those that its seats own."""
        if host is None:
            rows = self.where("owner IS NOT NULL")
        else:
            rows = self.where("owner IS NOT NULL AND owner IN (SELECT name FROM seats WHERE host = ?)", host)
        return {row.owner: row for row in rows if row.owner}

    def on_branch(self, rig: str, branch: str | None) -> Row | None:
        """Find the open row that has this branch."""
        return self.first(f"rig = ? AND {OPEN} AND branch = ?", rig, branch)

    def with_branch(self, rig: str, branch: str) -> Row | None:
        """Find the row that has this branch, even if it is finished."""
        return self.first("rig = ? AND branch = ?", rig, branch)

    def worked_on_branch(self, rig: str, branch: str | None) -> Row | None:
        """Find the row to which files on this branch belong: an open one, or an attempt, which may have just ended."""
        return self.first(f"rig = ? AND branch = ? AND ({OPEN} OR attempt_of IS NOT NULL)", rig, branch)

    def attempts_at(self, row: Row) -> list[Row]:
        """List the attempts of all of a row's races."""
        return self.where("rig = ? AND attempt_of = ? ORDER BY id", row.rig, row.id) if row.race.rows else []

    def lost_attempts(self, rig: str) -> list[Row]:
        """List the attempts that were begun, and did not win."""
        clause = "rig = ? AND attempt_of IS NOT NULL AND state = 'cancelled' AND branch IS NOT NULL"
        return self.where(f"{clause} ORDER BY id", rig)

    def with_pull(self, rig: str, number: int) -> Row | None:
        if number.bit_length() > 63:
            return None
        return self.first(f"{PULLED} AND pull_number = ? ORDER BY id DESC", rig, number)

    def with_pulls(self, rig: str, finished_too: bool, limit: int) -> list[Row]:
        return self.where(f"{PULLED} AND {'TRUE' if finished_too else OPEN} ORDER BY id DESC LIMIT ?", rig, limit)[::-1]

    def cancelled(self, numbers: set[int]) -> list[int]:
        """Return those of these numbers whose rows were cancelled."""
        cancelled = []
        for batch in in_batches(numbers):
            sql = f'SELECT id, state FROM "rows" WHERE id IN ({placeholders(len(batch))})'
            cancelled += [number for number, state in self.database.query(sql, batch) if state == "cancelled"]
        return cancelled

    def outside(self, rig: str, numbers: set[int]) -> set[int]:
        """Return those of these numbers that are not this rig's. Each is another's, or went with a removed rig."""
        others = set(numbers)
        for batch in in_batches(numbers):
            sql = f'SELECT id, rig FROM "rows" WHERE id IN ({placeholders(len(batch))})'
            others -= {number for number, its_rig in self.database.query(sql, batch) if its_rig == rig}
        return others

    def still_to_land(self, rig: str, mission: str) -> tuple[int, ...]:
        """Return the open rows that a mission's branch needs before it is on the trunk."""
        sql = f"SELECT id FROM \"rows\" WHERE rig = ? AND mission = ? AND {OPEN} AND part != ''"
        return tuple(sorted(number for (number,) in self.database.query(sql, [rig, mission])))

    def claiming_scope(self, rig: str) -> list[Row]:
        """List the rows that have a claim on their scope."""
        return self.where('rig = ? AND "lock" > 0', rig)

    def highest_scope_claim(self, rig: str) -> int:
        sql = 'SELECT max("lock") FROM "rows" WHERE rig = ? AND "lock" > 0'
        return int(self.database.query(sql, [rig])[0][0] or 0)

    def landed(self, rig: str, limit: int, since: float = 0) -> list[Row]:
        return self.where(f"{LANDED} ORDER BY moved_at DESC LIMIT ?", rig, since, limit)

    def done_since(self, rig: str, since: float) -> list[Row]:
        """List the rows that were done at a time or later, on any branch, oldest first."""
        return self.where(f"rig = ? AND {DONE_HERE} AND moved_at >= ? ORDER BY moved_at", rig, since)

    def reverts_of(self, row: Row) -> list[Row]:
        """List the rows that were made to revert this one, whatever became of them, oldest first."""
        reverts = self.where("rig = ? AND reverts != '[]'", row.rig)
        return sorted((revert for revert in reverts if row.id in revert.reverts), key=lambda revert: revert.id)

    def open_revert_of(self, row: Row) -> Row | None:
        """Find the row that is to revert this one, and has yet to land."""
        return next((revert for revert in self.reverts_of(row) if not revert.finished), None)

    def worked_on_since(self, rig: str, since: float) -> list[Row]:
        """List the rows that anybody has owned since a time."""
        owned = "SELECT row_id FROM assignments WHERE ended_at IS NULL OR ended_at >= ?"
        return self.where(f"rig = ? AND id IN ({owned}) ORDER BY id", rig, since)

    def latest_done(self, rig: str, since: float, limit: int) -> list[Row]:
        """List the latest rows that are done, whether or not they landed, but not those imported as done."""
        return self.where(f"{FINISHED} AND {DONE_HERE} ORDER BY moved_at DESC LIMIT ?", rig, since, limit)

    def endings(self, rig: str, since: float) -> dict[Ending, int]:
        """Count the rows that have finished since a time, by how they ended. An import finishes none."""
        clause = f"{FINISHED} AND NOT imported_finished AND {NO_ATTEMPT}"
        sql = f'SELECT {ENDING}, count(*) FROM "rows" WHERE {clause} GROUP BY 1'
        return {Ending(ending): count for ending, count in self.database.query(sql, [rig, since])}

    def count_reverted(self, rig: str, since: float) -> int:
        """Count the rows that have landed since a time, and have been taken back out."""
        sql = f'SELECT count(*) FROM "rows" WHERE {FINISHED} AND reverted_by IS NOT NULL'
        return int(self.database.query(sql, [rig, since])[0][0])

    def landing_times(self, rig: str, since: float) -> list[float]:
        return [at for (at,) in self.database.query(f'SELECT moved_at FROM "rows" WHERE {LANDED}', [rig, since])]

    def missions_unwitnessed(self, rig: str) -> list[str]:
        """Name the missions with a landed row that no witness has tried."""
        pairs = self.database.query('SELECT DISTINCT rig, mission FROM "rows" WHERE unwitnessed', [])
        return sorted(mission for its_rig, mission in pairs if its_rig == rig and mission)

    def of_mission(self, rig: str, mission: str) -> list[Row]:
        return sorted(self.where("rig = ? AND mission = ?", rig, mission), key=lambda row: row.id)

    def missions(self, rig: str) -> list[tuple[str, str, int]]:
        """List each mission with a state, and its count of rows in that state."""
        sql = 'SELECT mission, state, count(*) FROM "rows" WHERE rig = ? AND mission IS NOT NULL GROUP BY 1, 2'
        return self.database.query(sql, [rig])

    def reverted_in_missions(self, rig: str) -> dict[str, int]:
        """Count each mission's rows that a revert has taken back out."""
        where = "rig = ? AND mission IS NOT NULL AND reverted_by IS NOT NULL"
        return dict(self.database.query(f'SELECT mission, count(*) FROM "rows" WHERE {where} GROUP BY 1', [rig]))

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
        """List those of these rows that have landed.

        Each is given as its number, its mission, whether it is only on that mission's branch, and when it landed.
        """
        landings = []
        for batch in in_batches(numbers):
            clause = f"id IN ({placeholders(len(batch))}) AND state = 'done' AND merged IS NOT NULL"
            sql = f'SELECT id, mission, {ON_MISSION_BRANCH}, moved_at FROM "rows" WHERE {clause}'
            landings += self.database.query(sql, batch)
        return landings

    def count_on_branch(self, rig: str, mission: str) -> int:
        """Count those that have landed on the mission's branch, and not yet on the trunk."""
        clause = f"rig = ? AND mission = ? AND {ON_MISSION_BRANCH} AND state = 'done' AND merged IS NOT NULL"
        return int(self.database.query(f'SELECT count(*) FROM "rows" WHERE {clause}', [rig, mission])[0][0])

    def open_witness(self, rig: str, mission: str) -> Row | None:
        return self.first(f"rig = ? AND {OPEN} AND mission = ? AND flow = 'witness'", rig, mission)

    def made_by(self, rig: str, mission: str, seat: str) -> list[Row]:
        return self.where("rig = ? AND mission = ? AND created_by = ? ORDER BY id", rig, mission, seat)

    def filed_since(self, rig: str, seat: str, since: float) -> list[str]:
        """Return the priority of each row that a seat has created since a time."""
        sql = f'SELECT priority FROM "rows" WHERE rig = ? AND created_by = ? AND created_at > ? AND {NO_ATTEMPT}'
        return [priority for (priority,) in self.database.query(sql, [rig, seat, since])]

    def twin_of(self, row: Row) -> Row | None:
        """Find an open row by the same creator that asks for exactly the same."""
        clause = f"rig = ? AND {OPEN} AND created_by = ? AND summary = ? AND {NO_ATTEMPT}"
        for other in self.where(clause, row.rig, row.created_by, row.summary):
            if _request_of(other) == _request_of(row):
                return other
        return None

    def last_done_at(self, rig: str) -> float:
        sql = f'SELECT max(moved_at) FROM "rows" WHERE rig = ? AND {DONE_HERE}'
        return float(self.database.query(sql, [rig])[0][0] or 0)

    def following(self, rig: str, number: int, limit: int) -> list[Row]:
        """List the rows after the one with this number."""
        return self.where(f"rig = ? AND id > ? AND {NO_ATTEMPT} ORDER BY id LIMIT ?", rig, number, limit)

    def explain(self, row: Row, reason: str) -> None:
        """Say what a row waits for, unless it has moved since it was read."""
        reason = self.encode({"reason": reason})["reason"]
        with self.database.transaction():
            self.database.query(
                'UPDATE "rows" SET reason = ? WHERE id = ? AND moved_at = ?', [reason, row.id, row.moved_at]
            )

    def keyed(self, rig: str, key: str) -> Row | None:
        """Find the row that was created with this key."""
        return self.first('rig = ? AND "key" IN (?, ?)', rig, key, self.encode({"key": key})["key"])

    def keyed_otherwise(self, rig: str, prefix: str, longer: str) -> list[Row]:
        """List those whose keys begin with a prefix, but not with a longer one."""
        return self.where(f"rig = ? AND {key_begins(prefix, longer)} ORDER BY id", rig, prefix, longer)

    def page(
        self,
        rig: str | None,
        state: str | None,
        seat: str | None,
        finished_too: bool,
        limit: int,
        *,
        mission: str | None = None,
        since: int | None = None,
        before: int | None = None,
        words: Sequence[str] = (),
    ) -> list[Row]:
        """Return the oldest rows after `since`, or the newest `before` a number. Each has all of the `words`.

        With neither number, the newest come first if finished rows are wanted too.
        """
        clause, values = matching(rig=rig, state=state, mission=mission)
        clause += f" AND {NO_ATTEMPT}"
        if seat:
            clause += ' AND (? IN (destination, owner) OR id IN (SELECT attempt_of FROM "rows" WHERE owner = ?))'
            values += [seat, seat]
        if since is not None:
            clause += " AND id > ?"
            values.append(since)
        if not finished_too:
            clause += f" AND {OPEN}"
        if before is not None:
            clause += " AND id < ?"
            values.append(before)
        order = "id DESC" if (finished_too or before is not None) and since is None else "id"
        if not words:
            return self.where(f"{clause} ORDER BY {order} LIMIT ?", *values, limit)
        candidates = self.database.query(f'SELECT id FROM "rows" WHERE {clause} ORDER BY {order}', values)
        found = islice(self._having(words, [number for (number,) in candidates]), limit)
        return list(filter(None, map(self.get, found)))

    def _having(self, words: Sequence[str], numbers: Sequence[int]) -> Iterator[int]:
        """Yield those of the rows that have all the words. It is not done in SQL, which ignores case only in ASCII."""
        for start in range(0, len(numbers), IDS_AT_ONCE):
            batch = numbers[start : start + IDS_AT_ONCE]
            among = placeholders(len(batch))
            texts: dict[int, list[str | None]] = {}
            sql = f'SELECT id, contract, summary, body, mission, slice, "key", branch FROM "rows" WHERE id IN ({among})'
            for number, contract, *others in self.database.query(sql, batch):
                texts[number] = [*others, *json.loads(contract).values()]
            for number, text in self.database.query(
                f"SELECT row_id, text FROM remarks WHERE row_id IN ({among})", batch
            ):
                texts[number].append(text)
            yield from (number for number in batch if search.matches(words, number, texts.get(number, [])))

    def follow_ups_of(self, row: Row) -> list[Row]:
        return self.where("follows_up = ? ORDER BY id", row.id)

    def counts(self, rig: str) -> dict[str, int]:
        """Count the open rows in each state. The states are named, or SQLite would walk the finished rows too."""
        states = f"state IN ('draft', 'queued', 'active', 'blocked') AND {NO_ATTEMPT}"
        return dict(
            self.database.query(f'SELECT state, count(*) FROM "rows" WHERE rig = ? AND {states} GROUP BY 1', [rig])
        )


def _request_of(row: Row) -> tuple[object, ...]:
    return row.body, row.contract, row.scope, row.flow, row.mission, row.destination, row.base
