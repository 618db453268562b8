"""Which seat takes which row, and what each of the other rows waits for."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.model.accounts import Closure
from supervisor.model.impasses import Impasse
from supervisor.model.races import Entrant
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import pacing, races, staffing, steps, takeovers
from supervisor.rules.free_seats import FreeSeats
from supervisor.rules.obstacles import Obstacles
from supervisor.rules.queue_state import QueueState
from supervisor.rules.row_order import RowOrder, is_started
from supervisor.rules.staffing import away

EXPLAINED = 20  # Rows further back than this in one line are not told about every change of a seat's state.


class Decision(NamedTuple):
    """The seat that takes a row, or why none does."""

    row: Row
    seat: Seat | None = None
    reason: str = ""
    waits_for: tuple[int, ...] = ()
    needs_human: bool = False  # Nothing that is moving will end this wait.
    family_away: float | None = None  # Since when the reviewers of another family have been away.
    others: tuple[Seat, ...] = ()  # Seats that would have done as well.
    unsent_text_in: tuple[str, ...] = ()  # Seats that could take the row, but for the text in their input box.
    remedy: str = ""  # A command that ends the wait, less the row's number. Rows can then share a reason.
    starts_race: bool = False  # No seat takes the row itself. Its attempts are to be given out.
    waits_for_seat: bool = False  # It could start, if one of its seats were free.

    @property
    def text(self) -> str:
        """The reason, with the command that ends the wait."""
        return Impasse(self.reason, self.remedy).text_for(self.row.id)


def lane(row: Row) -> str:
    """Return the name of a row's lane: its stage and its priority."""
    return f"{row.stage} {row.priority}"


class Planner:
    """Decides for one row after another, keeping count of the seats and scopes that it has given out."""

    def __init__(self, queue: QueueState) -> None:
        self.queue = queue
        self.order = RowOrder(queue.rows, queue.rules.age_after)
        self.obstacles = Obstacles(queue)
        self.free = FreeSeats(queue, self.obstacles.needed)
        self.entrants = {row.id: set(row.race.entrants) for row in queue.rows if row.race.is_on}
        for row in queue.rows:
            if row.attempt_of and row.state == RowState.ACTIVE:
                self._enter(row, [seat for seat in queue.seats if seat.name == row.owner])
        # Rows that the same seats could take, and that found none.
        self.waiting_lines: dict[object, list[Decision]] = {}

    def in_turn(self) -> list[Row]:
        """List the queued rows that need a seat, most pressing first."""
        queued = [row for row in self.queue.rows if row.state == RowState.QUEUED]
        return sorted((row for row in queued if row.current_stage.kind != StageKind.LAND), key=self.order.place)

    def plan(self) -> list[Decision]:
        """Return one decision for each queued row that needs a seat."""
        rows = self.in_turn()
        first = self._overdue(rows)
        decisions = []
        for row in (*first.values(), *(row for row in rows if row.id not in first)):
            decision = self._decide(row)
            decisions.append(decision)
            if decision.seat:
                self.free.give(decision.seat, row)
                self.obstacles.take(row)
                self._enter(row, [decision.seat])
            else:
                self._keep_seat_for_moved(row)
        return decisions

    def _decide(self, row: Row) -> Decision:
        wait = self.obstacles.of(row)
        if wait:
            return Decision(row, reason=wait.reason, waits_for=wait.rows, needs_human=wait.needs_human)
        return self._race(row) if races.is_due(row) else self._choose(row)

    def moves(self) -> list[Decision]:
        """Decide, for each row that a long limit has stopped, which free seat takes it over or why none does."""
        queue = self.queue
        decisions = []
        for row in sorted(queue.rows, key=lambda row: (-row.priority.rank, row.id)):
            closure = queue.closed.get(row.owner or "")
            if closure and not row.hold and takeovers.is_due(closure, queue.rules, queue.now):
                decision = self._find_taker(row, closure)
                decisions.append(decision)
                if decision.seat:
                    self.free.keep(decision.seat.name, row)
        return decisions

    def _find_taker(self, row: Row, closure: Closure) -> Decision:
        queue = self.queue
        owner = next(seat for seat in queue.seats if seat.name == row.owner)
        others = takeovers.on_other_accounts(row, owner, queue.seats, queue.rules, queue.now)
        others = [seat for seat in others if takeovers.leaves_a_reviewer(row, seat, queue.seats)]
        if not others:
            return Decision(row, reason="no seat on another account can take it over")
        independent = [seat for seat in others if self._keeps_review_independent(row, seat)]
        if not independent and not queue.same_family:
            reason = "it stays, since after a move only a family that wrote it could review it"
            return Decision(row, reason=reason, family_away=closure.since)
        assigned = {other.routing.assignee for other in queue.rows if other.state == RowState.QUEUED and other.branch}
        for seat in sorted(independent or others, key=lambda seat: self._preference(seat, row)):
            if not (self.free.why_occupied(seat, row) or seat.name in queue.engaged or seat.name in assigned):
                return Decision(row, seat, f"moving to {seat.local_name}")
        return Decision(
            row, reason=f"it moves when {listed((seat.local_name for seat in independent or others), 4)} is free"
        )

    def _keeps_review_independent(self, row: Row, seat: Seat) -> bool:
        return takeovers.keeps_review_independent(row, seat, self.queue.seats, self.queue.rules)

    def _keep_seat_for_moved(self, row: Row) -> None:
        """Give no new row to a seat that only waits for a limited one to leave the branch of a row that has moved."""
        taker = row.routing.assignee
        if taker and not (row.hold or row.problems.last_error):
            leaving = on_its_branch(row, taker, self.queue.seats)
            if leaving and leaving.name in self.queue.closed:
                self.free.keep(taker, row)

    def _enter(self, row: Row, seats: Sequence[Seat]) -> None:
        """Note the seats that are being given an attempt, of which the store does not know yet."""
        if row.attempt_of in self.entrants:
            self.entrants[row.attempt_of].update(Entrant(seat.name, steps.for_row(row, seat).family) for seat in seats)

    def _entrants_beside(self, row: Row) -> set[Entrant]:
        return self.entrants.get(row.attempt_of or 0, set())

    def _race(self, row: Row) -> Decision:
        """Start a row's race as soon as there is a seat for one attempt."""
        if row.race.is_on:
            return Decision(row, reason="its race is about to go on", starts_race=True)
        other = on_its_branch(row, "", self.queue.seats)
        if other:  # Only then is it settled what the attempts set out from.
            return Decision(row, reason=f"its race needs {other.local_name} to leave the row's branch")
        decision = self._choose(races.unstarted(row))._replace(row=row)
        return decision._replace(reason="its race is about to start", starts_race=True) if decision.seat else decision

    def _overdue(self, rows: Sequence[Row]) -> dict[int, Row]:
        """Return one row to put first for each lane that has been passed over for `age_after`.

        Only one: if every old row were lifted, a critical one would wait behind all of last night's backlog.
        """
        limit = self.queue.now - self.queue.rules.age_after
        first = dict[str, Row]()
        for row in rows:
            starved = row.moved_at <= limit and self.queue.served.get(lane(row), 0) <= limit
            if starved and lane(row) not in first and not self.obstacles.of(row):
                first[lane(row)] = row
        return {row.id: row for row in first.values()}

    def _choose(self, row: Row) -> Decision:
        """Find a seat for a row. If an earlier row found none among the same seats, this one waits behind it."""
        is_pressing = self.queue.room and self.free.is_pressing(row)
        is_interchangeable = not (is_started(row) or row.routing.assignee or is_pressing)
        line = self.waiting_lines.setdefault(
            (row.current_stage.role, row.destination, row.model) if is_interchangeable else row.id, []
        )
        if line and (len(line) < EXPLAINED or line[0].needs_human):
            line.append(line[0]._replace(row=row))
            return line[-1]
        if line:
            reason = f"waits for a seat, behind other rows for the {row.current_stage.role}"
            return Decision(row, reason=reason, waits_for_seat=True)
        decision = self._find_seat(row)
        if not decision.seat:
            line.append(decision)
        return decision

    def _find_seat(self, row: Row) -> Decision:
        queue = self.queue
        seats, only_other_family = staffing.eligible(row, queue.seats, queue.rules, same_family=queue.same_family)
        if not seats:
            own_seat = staffing.temporary_seat(row)
            if own_seat and own_seat == staffing.named_seat(row):
                return Decision(row, reason="its seat is being started")
            reason, remedy = staffing.why_nobody(row, queue.seats)
            return Decision(row, reason=reason, needs_human=True, remedy=remedy)
        allowed = self.may_take_over(row, seats)
        if allowed != seats:
            seats = allowed
            only_other_family = True
        wanted = "a seat"
        if row.attempt_of:
            seats = races.sparing_a_picker(row, self._entrants_beside(row), seats, queue.seats)
            unlike = self._of_new_families(row, seats)
            if unlike and len(unlike) < len(seats):
                seats = unlike
                wanted = "a seat of another family"
        reasons = []
        for seat in sorted(seats, key=lambda seat: self._preference(seat, row)):
            why = self.unavailable(seat, row)
            if not why:
                asks_decider = "seat" in queue.rules.decider.questions
                others = tuple(
                    other for other in seats if asks_decider and other is not seat and not self.unavailable(other, row)
                )
                return Decision(row, seat, f"going to {seat.local_name}", others=others)
            reasons.append(f"{seat.local_name} {why}")
        return self._wait_for(seats, row, f"waits for {wanted}: {listed(sorted(reasons), 4)}", only_other_family)

    def _of_new_families(self, attempt: Row, seats: Sequence[Seat]) -> list[Seat]:
        """List the seats whose families have yet to enter a race. An attempt waits for them, but not for long."""
        if attempt.branch or self.queue.now - attempt.moved_at >= self.queue.rules.stuck_after:
            return []
        families = {entrant.family for entrant in self._entrants_beside(attempt)}
        present = [seat for seat in seats if not away(seat) and seat.name not in self.queue.closed]
        return [seat for seat in present if families and steps.for_row(attempt, seat).family not in families]

    def may_take_over(self, row: Row, seats: list[Seat]) -> list[Seat]:
        """Keep the seats that may go on with a limited author's work, and leave it an independent review."""
        queue = self.queue
        author = row.routing.stage_owners.get(row.stage)
        is_chosen = [seat.name for seat in seats] == [row.routing.assignee]
        if author not in queue.closed or row.current_stage.kind == StageKind.REVIEW or is_chosen or queue.same_family:
            return seats
        allowed = [seat for seat in seats if self._keeps_review_independent(row, seat)]
        return allowed or [seat for seat in queue.seats if seat.name == author]

    def _wait_for(self, seats: Sequence[Seat], row: Row, reason: str, only_other_family: bool) -> Decision:
        """Return the wait of a row whose eligible seats are all unavailable."""
        if only_other_family and all(map(away, seats)):
            return Decision(row, reason=reason, family_away=max(seat.since for seat in seats))
        if all(seat.wanted != DesiredState.UP for seat in seats):
            return Decision(row, reason=f"{reason}. Start one: rig launch {seats[0].name}", needs_human=True)
        with_text = tuple(seat.name for seat in seats if seat.has_unsent_text and not self._why_taken(seat, row))
        return Decision(row, reason=reason, unsent_text_in=with_text, waits_for_seat=True)

    def unavailable(self, seat: Seat, row: Row) -> str | None:
        """Say why a seat that is eligible for a row cannot take it now, if it cannot."""
        return self._why_taken(seat, row) or self.queue.engaged.get(seat.name) or self.free.why_saving_quota(seat, row)

    def _why_taken(self, seat: Seat, row: Row) -> str | None:
        why = self.free.why_occupied(seat, row)
        if why:
            return why
        other = on_its_branch(row, seat.name, self.queue.seats)
        return f"needs {other.local_name} to leave the row's branch" if other else None

    def _preference(self, seat: Seat, row: Row) -> tuple[object, ...]:
        """Return the key by which seats are sorted for a row, the best first."""
        entrants = self._entrants_beside(row)
        crowded = (seat.usage.context or 0) // 25  # In quarters, so that seats that are much alike still take turns.
        return (
            bool(seat.limit.kind),
            seat.name != row.routing.stage_owners.get(row.stage),  # It has the conversation.
            any(entrant.family == steps.for_row(row, seat).family for entrant in entrants),
            any(entrant.seat == seat.name for entrant in entrants),
            seat.checkout != row.id,
            pacing.tightness(self.queue.room.get(seat.name, 100)),
            seat.has_unsubmitted_work,
            seat.state == SeatState.ASLEEP,
            crowded,
            seat.since,
        )


def plan(queue: QueueState) -> list[Decision]:
    """Decide, for each queued row, which seat takes it or what it waits for."""
    return Planner(queue).plan()


def on_its_branch(row: Row, taker: str, seats: Sequence[Seat]) -> Seat | None:
    """Return another seat that still has the row's branch, which git lets only one worktree have."""
    if not row.branch or row.current_stage.kind == StageKind.REVIEW:  # A review needs no branch.
        return None
    return next((seat for seat in seats if seat.checkout == row.id and not seat.detached and seat.name != taker), None)
