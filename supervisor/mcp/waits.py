"""The tools that read the log and wait on it."""

from typing import Annotated

from supervisor.mcp.tool import Count, Number, OneOf, OnRig, Visit, Waiting, about
from supervisor.model.errors import BadInput, RigError, TimedOut
from supervisor.model.records import RowState, SeatState
from supervisor.model.text import listed
from supervisor.ops import events
from supervisor.ops.rows import choice
from supervisor.ops.session import Data


class Events(OnRig):
    """Read the latest of the log of everything that has happened, oldest first."""

    effect = "reads"
    types: list[str] = about("Only these types, like row.* or seat.stuck.", [])
    row: Number | None = None
    seat: str | None = None
    actor: str | None = about("Only those by human, rig or a seat's full name.")
    since: Number | None = about("The first events after this one instead.")
    limit: Count = 50

    def run(self, visit: Visit) -> list[Data]:
        only = self.model_dump(include={"types", "row", "seat", "actor"})
        found = visit.call(events.read, self.since or 0, self.rig, self.limit if self.since is None else None, only)
        if len(found) > self.limit:
            visit.notes.append(f"There are more. Go on with since: {found[self.limit - 1]['id']}")
        return found[: self.limit]


class Wait(Waiting):
    """Wait until a row or a seat is in a state, and return it; or wait for an event. Use this instead of polling. After
    a timeout, call it again with the `since` that the error gives."""

    effect = "reads"
    row: Number | None = None
    seat: str | None = None
    state: Annotated[str, OneOf("state", (*RowState, *SeatState))] | None = about(
        "Default: done for a row, idle for a seat."
    )
    events: list[str] = about("In place of a state, types of event, like ask.* or row.done.", [])
    since: Number | None = about("Count what has happened after this event too.")

    def run(self, visit: Visit) -> Data:
        if self.events and not self.state:
            return self.for_event(visit)
        if self.events or (self.row is None) == (not self.seat):
            raise BadInput("Give a row or a seat with a state, or else events.")
        if self.seat:
            return self.for_state(visit, self.seat, choice(self.state or "idle", "seat state", tuple(SeatState)))
        return self.for_state(visit, str(self.row), choice(self.state or "done", "row state", tuple(RowState)))

    def for_event(self, visit: Visit) -> Data:
        since = visit.call(events.newest) if self.since is None else self.since
        only = {"types": self.events, "row": self.row, "seat": self.seat}
        for _ in visit.changes():
            if found := visit.call(events.read, since, self.rig, None, only):
                return found[0]
        raise TimedOut(f"There has been no {listed(self.events)}. To go on without missing one, add since: {since}")

    def for_state(self, visit: Visit, target: str, state: str) -> Data:
        name, cursor = self.seat or f"Row {target}", self.since
        for _ in visit.changes():
            seen = visit.call(events.visits, target, cursor, self.rig)
            now, cursor = dict(seen["now"]), seen["cursor"]
            if state in seen["states"]:
                return now
            begun = state == "draft" and now["authors"] and now["stage_kind"] != "work"
            if begun or now["state"] in ("done", "cancelled"):
                raise RigError(f"{name} is {now['state']}, so it will never be {state}. See: rig queue show {target}")
            if now["state"] == "failed":
                raise RigError(f"{name} has failed: {now['reason']}")
        raise TimedOut(f"{name} is still {now['state']}. To go on without missing a change, add since: {cursor}")
