"""Which seats are free for a row during one round of dispatch, and why the others are not."""

from collections.abc import Collection

from supervisor.model.rows import Priority, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules import accounts, availability, pacing, staffing, steps, submitted
from supervisor.rules.queue_state import QueueState


class FreeSeats:
    """The seats of one rig, which become fewer as rows are given out."""

    def __init__(self, queue: QueueState, needed: Collection[int]) -> None:
        self.queue = queue
        self.needed = needed  # The rows that blocked ones wait for.
        self.taken = {row.owner: f"holds row {row.id}" for row in queue.rows if row.owner}
        self.moving = [row for row in queue.rows if self._is_moving(row)] if queue.room else []

    def keep(self, name: str, row: Row) -> None:
        """Keep a seat for a row, unless it is taken already."""
        self.taken.setdefault(name, f"is taking row {row.id}")

    def give(self, seat: Seat, row: Row) -> None:
        """Note that a seat begins a row, which needs its quota from now on."""
        self.keep(seat.name, row)
        self.moving.append(row.with_changes(owner=seat.name))

    def why_occupied(self, seat: Seat, row: Row) -> str | None:
        """Say why a seat is limited, busy or spoken for, if it is."""
        if seat.name in self.queue.closed:
            return f"is {self.queue.closed[seat.name].headline}"
        if steps.is_closed_for(row, seat):
            return f"is limited on {row.model}"
        why = self.taken.get(seat.name) or availability.why_not_resting(seat)
        if why:
            return why
        if self.queue.promised.get(seat.name, row.id) != row.id:
            return f"is taking row {self.queue.promised[seat.name]} back"
        if seat.has_unsubmitted_work and self.queue.now - seat.since < self.queue.rules.stuck_after:
            return "has work of its own to submit"
        return None

    def why_saving_quota(self, seat: Seat, row: Row) -> str | None:
        """Say why a seat begins no new row, if the little that its account has left is needed for begun ones."""
        room = self.queue.room.get(seat.name, 100)
        if room > accounts.LOW or row.branch or self.is_pressing(row):
            return None
        needing = pacing.rows_needing(seat, self.moving, self.queue.seats, self.queue.rules)
        if not needing:
            return None
        return f"keeps the last {max(0, room):.0f}% of its quota until row {listed(needing, 4)} is finished"

    def is_pressing(self, row: Row) -> bool:
        return row.priority != Priority.ROUTINE or row.id in self.needed

    def _is_moving(self, row: Row) -> bool:
        """Say whether a row is being worked on or checked at this moment, so that to wait for it is not to idle."""
        if not row.branch or row.hold:
            return False
        if row.state == RowState.QUEUED:
            return submitted.is_due(row, self.queue.rules)
        owner = next((seat for seat in self.queue.seats if seat.name == row.owner), None)
        if not owner or staffing.away(owner):
            return False
        is_about_to_work = owner.name in self.queue.engaged and not owner.has_unsent_text
        return owner.state in availability.AT_WORK or (owner.state in availability.RESTING and is_about_to_work)
