"""Waiting for what a command has set going. It runs in the caller's process, however the operations are reached."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, ClassVar, Concatenate, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

from supervisor.host.wakeup import FALLBACK
from supervisor.model.errors import RigError, TimedOut, Unreachable
from supervisor.model.text import listed
from supervisor.session import Session
from supervisor.views.events import EventView, VisitsView
from supervisor.views.messages import MessageView
from supervisor.views.rooms import PostView, RoomView
from supervisor.views.rows import RowView
from supervisor.views.seats import SeatProgressView, SeatView
from supervisor.views.spawning import SpawnedView

# Each wait imports only the operation that it calls, which keeps git and Jinja out of `rig send`.

P = ParamSpec("P")
R = TypeVar("R")
READY = ("idle", "working", "asleep", "stuck", "limited")  # The states of a seat that has started.


if TYPE_CHECKING:
    from supervisor.ops.events import EventFilters


class Call(Protocol):
    """Runs an operation, in this process or in another."""

    def __call__(self, operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **options: P.kwargs) -> R: ...


class Changes(Protocol):
    """Yields at once, and then whenever the store may have changed, until the time is up."""

    def __call__(self, seconds: float | None, *, at_least_every: float) -> Iterator[None]: ...


class Transport(NamedTuple):
    """How a face reaches the operations, hears that the store may have changed, and tells its user something."""

    call: Call
    changes: Changes
    note: Callable[[str], None]


class Waiter:
    """Waits for things to happen. All its waits share one deadline."""

    SINCE: ClassVar[str] = "--since {}"  # How this face's user gives a cursor.

    def __init__(self, transport: Transport, seconds: float | None = None, at_least_every: float = FALLBACK) -> None:
        self.transport = transport
        self.call = transport.call
        self.at_least_every = at_least_every
        self.deadline = None if seconds is None else time.monotonic() + seconds

    def changes(self) -> Iterator[None]:
        seconds_left = None if self.deadline is None else max(0, self.deadline - time.monotonic())
        return self.transport.changes(seconds_left, at_least_every=self.at_least_every)

    def looks(
        self, look: Callable[[], R], *, begun: bool = True, more: Callable[[R], object] | None = None
    ) -> Iterator[R]:
        """Yield what `look` returns: at once, after each change until the time is up, and again while there is `more`.

        If the store cannot be reached, the user is told once and the wait goes on. But a command that has not `begun`,
        by changing or reading something, fails as any other does.
        """
        has_told_of_outage = False
        for _ in self.changes():
            try:
                while True:
                    result = look()
                    begun = True
                    has_told_of_outage = False
                    yield result
                    if not (more and more(result)):
                        break
            except Unreachable:
                if not begun:
                    raise
                if not has_told_of_outage:
                    self.transport.note("The store cannot be reached. Waiting for it to come back.")
                has_told_of_outage = True

    def events(
        self, since: int, rig: str | None, filters: "EventFilters", last: int | None = None
    ) -> Iterator[EventView]:
        """Yield each event after `since` as it comes. With `last`, begin with only that many of the latest."""
        from supervisor.ops import events

        def read() -> list[EventView]:
            if last is None:
                return self.call(events.list_events, rig, filters, since=since)["items"]
            latest = self.call(events.list_events, rig, filters, limit=last)["items"]
            return [event for event in latest if event["id"] > since]

        for page in self.looks(read, begun=False, more=bool):
            yield from page
            since = page[-1]["id"] if page else since
            last = None

    def event(self, since: int | None, rig: str | None, filters: "EventFilters") -> EventView:
        """Return the first event after `since` that fits the filters."""
        from supervisor.ops import events

        since = self.call(events.newest) if since is None else since
        for event in self.events(since, rig, filters):
            return event
        advice = f"To go on without missing one, add {self.SINCE.format(since)}"
        raise TimedOut(f"There has been no {listed(filters['types'])}. {advice}")

    def state(self, target: str, state: str, since: int | None, rig: str | None) -> RowView | SeatView:
        """Return the row or the seat, once it is or has been in that state."""
        from supervisor.ops import events

        def read() -> VisitsView:
            return self.call(events.visits, target, since, rig)

        name = f"Row {target}" if target.isdecimal() else target
        for visits in self.looks(read, begun=False):
            row = visits["row"]
            subject = row or visits["seat"]
            assert subject
            since = visits["cursor"]
            if state in visits["states"]:
                return subject
            if row and _will_never_be(row, state):
                raise RigError(f"{name} is {row['state']}, so it will never be {state}. See: rig queue show {target}")
            if subject["state"] == "failed":
                raise RigError(f"{name} has failed. See: rig seat status {target}")
        advice = f"To go on without missing a change, add {self.SINCE.format(since)}"
        why = f"rig queue why {target}" if visits["row"] else f"rig seat status {target}"
        raise TimedOut(f"{name} is still {visits['states'][-1]}. See: {why}\n{advice}")

    def receipts(
        self, sent: list[MessageView], until: Literal["settled", "answered_at"] = "settled"
    ) -> list[MessageView]:
        """Wait for messages to arrive, and return them as they last stood. `trouble` says what is wrong with one."""
        from supervisor.ops import messages

        numbers = [message["id"] for message in sent]
        for latest in self.looks(lambda: self.call(messages.show, numbers)):
            sent = latest
            if all(message[until] or message["state"] == "failed" for message in sent):
                break
        return sent

    def answers(self, sent: list[MessageView]) -> list[MessageView]:
        """Wait for the turns that these messages began to end, and return the messages with their answers."""
        return list(map(self.with_answer, self.receipts(sent, "answered_at")))

    def with_answer(self, message: MessageView) -> MessageView:
        """Fill in a message's answer from the screen, if the runtime has not reported one."""
        from supervisor.ops import seats

        if message["answer"] is not None or not message["answered_at"] or message["reason"]:
            return message
        screen = self.call(seats.capture, message["seat"])["text"]
        return {**message, "answer": screen.rpartition(f"message {message['id']}]")[2].strip()}

    def replies(self, post: PostView) -> Iterator[PostView]:
        """Yield each post that follows this one, until no seat has yet to answer."""
        from supervisor.ops import rooms

        def read() -> RoomView:
            return self.call(rooms.log, post["rig"], since, 1000)

        since = post["id"]
        awaited = post["to"]
        for room in self.looks(read):
            yield from room["posts"]
            awaited = room["waiting_for"]
            if not awaited:
                return
            since = room["posts"][-1]["id"] if room["posts"] else since
        later = f"rig room log --since {post['id']}"
        raise TimedOut(f"It was said, but {listed(awaited)} has not answered yet. Read it later: {later}")

    def seats_settled(
        self, rig: str, only: str | None = None, show: Callable[[list[SeatProgressView]], object] = len
    ) -> list[SeatProgressView]:
        """Return the seats, once the supervisor has done what was asked of them."""
        from supervisor.ops import seats

        for progress in self.looks(lambda: self.call(seats.progress, rig)):
            awaited = [entry for entry in progress if only in (None, entry["seat"]["name"])]
            show(awaited)
            if not any(entry["pending"] for entry in awaited):
                return awaited
        raise TimedOut(f"The supervisor is still seeing to {only or rig}; do not ask again. See: rig ps --nodes")

    def finished(self, spawned: SpawnedView) -> str | None:
        """Return a spawned seat's answer to its prompt, once it has also finished with its row."""
        from supervisor.ops import rows

        name = spawned["name"]
        answer = None
        if spawned["message"]:
            (message,) = self.answers([spawned["message"]])
            error = trouble(message, reply=True)
            if error:
                raise error
            answer = str(message["answer"])
        number = spawned["row"]
        for row in self.looks(lambda: self.call(rows.show, number) if number else None):
            if not row or row["state"] == "cancelled" or name not in (row["owner"], row["assignee"]):
                self._wait_for_turn_end(name, number)
                return answer
        raise TimedOut(f"{name} has not finished, and carries on. See: rig seat status {name}")

    def _wait_for_turn_end(self, name: str, row: int | None) -> None:
        """Wait for a seat's turn to end.

        A seat submits its row before its turn ends, and shows as working until the sweep after that.
        """
        from supervisor.ops import seats

        for seat in self.looks(lambda: self.call(seats.status, name)):
            if seat["state"] != "working" or seat["row"] not in (None, row):
                return


def _will_never_be(row: RowView, state: str) -> bool:
    if row["state"] in ("done", "cancelled"):
        return True
    has_started = bool(row["authors"]) and row["stage_kind"] != "work"
    return state == "draft" and has_started


def trouble(message: MessageView, *, reply: bool) -> RigError | None:
    """Return the error for a message that was waited for, if it has no receipt or no answer."""
    name = f"Message {message['id']} to {message['seat']}"
    later = f"rig inbox {message['id']}"
    if message["state"] == "failed" or (reply and message["answered_at"] and message["reason"]):
        outcome = "failed" if message["state"] == "failed" else "got no answer"
        return RigError(f"{name} {outcome}: {message['reason']}. Look: rig capture {message['seat']}")
    if not message["settled"]:
        return TimedOut(f"{name} has no receipt yet and stays queued; do not send it again. Follow it: {later}")
    if reply and not message["answered_at"]:
        return TimedOut(f"{name} was delivered, but the turn has not ended. Read the answer later: {later}")
    return None
