"""Which seat takes which row, and what each of the other rows waits for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.accounts import Closure
from supervisor.model.races import Entrant
from supervisor.model.rows import Priority, Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.settings import RigSettings, Stage, StageKind
from supervisor.model.text import listed
from supervisor.rules import accounts, availability, pacing, races, staffing, steps, submitted, takeovers
from supervisor.rules.missions import Wait
from supervisor.rules.row_order import RowOrder, is_started
from supervisor.rules.staffing import away
from supervisor.rules.waits import Waits

REVIEWS_A_SEAT = 5  # The limit on a review stage that sets none, for each seat that could do it.
EXPLAINED = 20  # Rows further back than this in one line are not told about every change of a seat's state.
AT_WORK = (SeatState.WORKING, SeatState.STARTING)
RESTING = (SeatState.IDLE, SeatState.ASLEEP)


class QueueState(NamedTuple):
    """All that dispatch needs to know about one rig."""

    rules: RigSettings
    rows: Sequence[Row]  # The open rows.
    seats: Sequence[Seat]
    cancelled: frozenset[int]  # Rows that open ones wait for in vain.
    engaged: Mapping[str, str]  # Idle seats that cannot take a row now, and why.
    now: float
    same_family: bool = False  # The user allows a review by the author's family while the other is away.
    served: Mapping[str, float] = {}  # When each lane last had a row started.
    missions: Mapping[int, Wait] = {}  # Rows that wait for a mission's branch, or for its witness.
    elsewhere: Mapping[int, Wait] = {}  # Rows that wait for a row of another rig.
    promised: Mapping[str, int] = {}  # Seats that have a message to read about a row, once they own it again.
    closed: Mapping[str, Closure] = {}  # Seats whose accounts are limited, or at their reserve.
    room: Mapping[str, float] = {}  # The percent of its quota that each seat may still use, where that is known.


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
        return f"{self.reason}: {self.remedy} {self.row.id}" if self.remedy else self.reason


def lane(row: Row) -> str:
    """Return the name of a row's lane: its stage and its priority."""
    return f"{row.stage} {row.priority}"


class Planner:
    """Decides for one row after another, keeping count of the seats and scopes that it has given out."""

    def __init__(self, queue: QueueState) -> None:
        self.queue = queue
        self.waits = Waits(queue.rows)
        self.order = RowOrder(queue.rows, queue.rules.age_after)
        self.taken = {row.owner: f"holds row {row.id}" for row in queue.rows if row.owner}
        # A race has as much in progress as it has attempts being built, but only one row of it goes on.
        active = [row for row in queue.rows if row.state == RowState.ACTIVE]
        self.active = Counter(row.stage for row in active if row.owner or not row.race.is_on)
        self.arrived = Counter(
            row.stage
            for row in queue.rows
            if row.state in (RowState.QUEUED, RowState.ACTIVE) and not (row.hold or row.attempt_of)
        )
        self.entrants = {row.id: set(row.race.entrants) for row in queue.rows if row.race.is_on}
        for row in active:
            if row.attempt_of:
                self._enter(row, [seat for seat in queue.seats if seat.name == row.owner])
        self.in_role = Counter(seat.role for seat in queue.seats)
        blocked = [row for row in queue.rows if row.blocked.on_row]
        self.needed = {number for row in blocked for number in self.waits.awaited(row, scopes=False)}
        self.waiting_lines: dict[
            object, list[Decision]
        ] = {}  # Rows that the same seats could take, and that found none.
        self.moving = [row for row in queue.rows if self._is_moving(row)] if queue.room else []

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
            decision = self.held_back(row) or (self._race(row) if races.is_due(row) else self.choose(row))
            decisions.append(decision)
            if decision.seat:
                self.taken[decision.seat.name] = f"is taking row {row.id}"
                self.active[row.stage] += 1
                self.waits.take(row)
                self._enter(row, [decision.seat])
                self.moving.append(row.with_changes(owner=decision.seat.name))
            else:
                self._keep_seat_for_moved(row)
        return decisions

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
                    self.taken[decision.seat.name] = f"is taking row {row.id}"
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
            if not (self._why_occupied(seat, row) or seat.name in queue.engaged or seat.name in assigned):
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
                self.taken.setdefault(taker, f"is taking row {row.id}")

    def _is_moving(self, row: Row) -> bool:
        """Say whether a row is being worked on or checked at this moment, so that to wait for it is not to idle."""
        if not row.branch or row.hold:
            return False
        if row.state == RowState.QUEUED:
            return submitted.is_due(row, self.queue.rules)
        owner = next((seat for seat in self.queue.seats if seat.name == row.owner), None)
        if not owner or away(owner):
            return False
        is_about_to_work = owner.name in self.queue.engaged and not owner.has_unsent_text
        return owner.state in AT_WORK or (owner.state in RESTING and is_about_to_work)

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
        decision = self.choose(races.unstarted(row))._replace(row=row)
        return decision._replace(reason="its race is about to start", starts_race=True) if decision.seat else decision

    def awaited(self, row: Row) -> list[int]:
        """List the open rows, of any rig, that a row was told to wait for, and its attempts while they are built."""
        wait = self.queue.elsewhere.get(row.id)
        attempts = self.waits.attempts_at(row) if row.race.is_on and not races.is_picking(row) else []
        return [*self.waits.named(row), *(wait.rows if wait else ()), *(attempt.id for attempt in attempts)]

    def _overdue(self, rows: Sequence[Row]) -> dict[int, Row]:
        """Return one row to put first for each lane that has been passed over for `age_after`.

        Only one: if every old row were lifted, a critical one would wait behind all of last night's backlog.
        """
        limit = self.queue.now - self.queue.rules.age_after
        first = dict[str, Row]()
        for row in rows:
            starved = row.moved_at <= limit and self.queue.served.get(lane(row), 0) <= limit
            if starved and lane(row) not in first and not self.held_back(row):
                first[lane(row)] = row
        return {row.id: row for row in first.values()}

    def held_back(self, row: Row) -> Decision | None:
        """Return what keeps a row from every seat alike, if anything does."""
        if row.hold:
            return Decision(row, reason=f"is on hold: {row.hold}. To go on: rig queue release {row.id}")
        wait = self._held_by_race(row) or self._held_by_order(row)
        if wait:
            return wait
        if row.children:
            return Decision(row, reason="its children have finished")
        if row.locked_tests.unproven:
            return Decision(row, reason="its tests are being run, to see that they fail first")
        if row.pause:
            return Decision(row, reason="waits for the human's go-ahead")
        if submitted.is_due(row, self.queue.rules):
            return Decision(row, reason="it is being checked before its review")
        overlapping = self.waits.scope_holders(row)
        if overlapping:
            return Decision(
                row, reason=f"its scope overlaps that of row {listed(overlapping)}", waits_for=tuple(overlapping)
            )
        return self._held_by_limit(row)

    def _held_by_race(self, row: Row) -> Decision | None:
        """Return the wait of an attempt that has been built, or whose race stands still."""
        if not row.attempt_of:
            return None
        if races.is_ready(row, self.queue.rules):
            return Decision(row, reason=f"is ready, and waits for the race of row {row.attempt_of} to be decided")
        raced = self.waits.rows.get(row.attempt_of)
        if not raced or raced.state != RowState.ACTIVE or raced.hold:
            return Decision(row, reason=f"waits for row {row.attempt_of} to go on")
        return None

    def _held_by_order(self, row: Row) -> Decision | None:
        """Return the wait of a row that comes after others."""
        earlier = self.waits.named(row)
        wait = self.queue.elsewhere.get(row.id)
        if wait and wait.needs_human:
            return Decision(row, reason=wait.reason, waits_for=(*earlier, *wait.rows), needs_human=True)
        cancelled = [other for other in row.after if other in self.queue.cancelled]
        if cancelled:
            others = ",".join(str(other) for other in row.after if other not in cancelled) or "''"
            go_on = f"rig queue edit {row.id} --after {others}"
            advice = f"To go on without that: `{go_on}`. Or: `rig queue cancel {row.id}`"
            reason = f"comes after row {listed(cancelled)}, which was cancelled. {advice}"
            return Decision(row, reason=reason, needs_human=True)
        if wait:
            reason = f"{wait.reason}, and for row {listed(earlier)}" if earlier else wait.reason
            return Decision(row, reason=reason, waits_for=(*earlier, *wait.rows))
        if earlier:
            return Decision(row, reason=f"waits for row {listed(earlier)}", waits_for=tuple(earlier))
        wait = self.queue.missions.get(row.id)
        if wait:
            return Decision(row, reason=wait.reason, waits_for=wait.rows, needs_human=wait.needs_human)
        return None

    def _held_by_limit(self, row: Row) -> Decision | None:
        """Return the wait of a row whose stage, or a later one, has too much in progress."""
        limit = self.limit(row.current_stage)
        if limit and self.active[row.stage] >= limit:
            return Decision(row, reason=f"{row.stage} is at its limit of {limit} in progress")
        # A row that a blocked one waits for is let through, or the limit could close a circle.
        if is_started(row) or row.id in self.needed:
            return None
        for stage in row.stages[1:]:
            limit = self.limit(stage)
            if limit and self.arrived[stage.name] >= limit:
                return Decision(row, reason=f"no more is started while {stage.name} is at its limit of {limit}")
        return None

    def limit(self, stage: Stage) -> int:
        """Return how many rows may be in progress at a stage. 0 is no limit."""
        usual = REVIEWS_A_SEAT * self.in_role[stage.role or ""] if stage.kind == StageKind.REVIEW else 0
        return self.queue.rules.wip.get(stage.name, stage.limit or usual)

    def choose(self, row: Row) -> Decision:
        """Find a seat for a row. If an earlier row found none among the same seats, this one waits behind it."""
        is_pressing = self.queue.room and self._is_pressing(row)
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
        return self._why_taken(seat, row) or self.queue.engaged.get(seat.name) or self.why_saving_quota(seat, row)

    def why_saving_quota(self, seat: Seat, row: Row) -> str | None:
        """Say why a seat begins no new row, if the little that its account has left is needed for begun ones."""
        room = self.queue.room.get(seat.name, 100)
        if room > accounts.LOW or row.branch or self._is_pressing(row):
            return None
        needing = pacing.rows_needing(seat, self.moving, self.queue.seats, self.queue.rules)
        if not needing:
            return None
        return f"keeps the last {max(0, room):.0f}% of its quota until row {listed(needing, 4)} is finished"

    def _is_pressing(self, row: Row) -> bool:
        return row.priority != Priority.ROUTINE or row.id in self.needed

    def _why_taken(self, seat: Seat, row: Row) -> str | None:
        why = self._why_occupied(seat, row)
        if why:
            return why
        other = on_its_branch(row, seat.name, self.queue.seats)
        return f"needs {other.local_name} to leave the row's branch" if other else None

    def _why_occupied(self, seat: Seat, row: Row) -> str | None:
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

    def _preference(self, seat: Seat, row: Row) -> tuple[object, ...]:
        return _preference(seat, row, self.queue.room.get(seat.name, 100), self._entrants_beside(row))


def plan(queue: QueueState) -> list[Decision]:
    """Decide, for each queued row, which seat takes it or what it waits for."""
    return Planner(queue).plan()


def on_its_branch(row: Row, taker: str, seats: Sequence[Seat]) -> Seat | None:
    """Return another seat that still has the row's branch, which git lets only one worktree have."""
    if not row.branch or row.current_stage.kind == StageKind.REVIEW:  # A review needs no branch.
        return None
    return next((seat for seat in seats if seat.checkout == row.id and not seat.detached and seat.name != taker), None)


def _preference(seat: Seat, row: Row, room: float, entrants: set[Entrant]) -> tuple[object, ...]:
    """Return the key by which seats are sorted for a row, the best first.

    Context counts in quarters, so that seats that are much alike still take turns.
    """
    crowded = (seat.usage.context or 0) // 25
    return (
        bool(seat.limit.kind),
        seat.name != row.routing.stage_owners.get(row.stage),  # It has the conversation.
        any(entrant.family == steps.for_row(row, seat).family for entrant in entrants),
        any(entrant.seat == seat.name for entrant in entrants),
        seat.checkout != row.id,
        pacing.tightness(room),
        seat.has_unsubmitted_work,
        seat.state == SeatState.ASLEEP,
        crowded,
        seat.since,
    )
