"""Which seat takes which row, and what each of the other rows waits for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.rows import Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.settings import RigSettings, Stage, StageKind
from supervisor.model.text import listed
from supervisor.rules import availability, staffing, submitted
from supervisor.rules.missions import Wait
from supervisor.rules.staffing import away
from supervisor.rules.waits import Waits

REVIEWS_A_SEAT = 5  # The limit on a review stage that sets none, for each seat that could do it.
EXPLAINED = 20  # Rows further back than this in one line are not told about every change of a seat's state.


class Board(NamedTuple):
    rules: RigSettings
    rows: Sequence[Row]  # The open ones.
    seats: Sequence[Seat]
    cancelled: frozenset[int]  # Rows that open ones wait for in vain.
    engaged: Mapping[str, str]  # Idle seats that cannot take a row now, and why.
    now: float
    same_family: bool = False  # The human allows it while the other family is away.
    served: Mapping[str, float] = {}  # When each lane last had a row started.
    missions: Mapping[int, Wait] = {}  # Rows that wait for a mission's branch, or for its witness.
    promised: Mapping[str, int] = {}  # Seats that have a message to read about a row, once they hold it again.


class Decision(NamedTuple):
    row: Row
    seat: Seat | None = None
    reason: str = ""
    waits_for: tuple[int, ...] = ()
    needs_human: bool = False  # Nothing that is moving will end this wait.
    family_away: float | None = None  # Since when.
    others: tuple[Seat, ...] = ()  # Seats that would have done as well.
    unsent_text_in: tuple[str, ...] = ()  # Seats that could take the row, but for the text in their input box.


def lane(row: Row) -> str:
    return f"{row.stage} {row.priority}"


def in_turn(board: Board) -> list[Row]:
    """The queued rows that need a seat, most pressing first. Within a priority, what was started is finished first."""
    queued = [row for row in board.rows if row.state == RowState.QUEUED and row.current_stage.kind != StageKind.LAND]
    return sorted(queued, key=lambda row: (-row.priority.rank, row.branch is None, row.id))


class Planner:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.waits = Waits(board.rows)
        self.taken = {row.owner: f"holds row {row.id}" for row in board.rows if row.owner}
        self.active = Counter(row.stage for row in board.rows if row.state == RowState.ACTIVE)
        self.arrived = Counter(
            row.stage for row in board.rows if row.state in (RowState.QUEUED, RowState.ACTIVE) and not row.hold
        )
        self.in_role = Counter(seat.role for seat in board.seats)
        parked = [row for row in board.rows if row.blocked.on_row]
        self.needed = {number for row in parked for number in self.waits.awaited(row, scopes=False)}
        self.lines: dict[object, list[Decision]] = {}  # Rows that the same seats could take, and that found none.

    def plan(self) -> list[Decision]:
        """One decision for each queued row that needs a seat."""
        rows = in_turn(self.board)
        first = self._overdue(rows)
        decisions = []
        for row in (*first.values(), *(row for row in rows if row.id not in first)):
            decision = self.held_back(row) or self.choose(row)
            decisions.append(decision)
            if decision.seat:
                self.taken[decision.seat.name] = f"is taking row {row.id}"
                self.active[row.stage] += 1
                self.waits.take(row)
        return decisions

    def _overdue(self, rows: Sequence[Row]) -> dict[int, Row]:
        """Ageing. A priority that has been passed over for `age_after` at a stage has one row put first.

        Only one: if every old row were lifted, a critical one would wait behind the whole of last night's backlog.
        """
        limit = self.board.now - self.board.rules.age_after
        first = dict[str, Row]()
        for row in rows:
            starved = row.moved_at <= limit and self.board.served.get(lane(row), 0) <= limit
            if starved and lane(row) not in first and not self.held_back(row):
                first[lane(row)] = row
        return {row.id: row for row in first.values()}

    def held_back(self, row: Row) -> Decision | None:
        """Whatever keeps it from every seat alike."""
        if row.hold:
            return Decision(row, reason=f"is on hold: {row.hold}. To go on: rig queue release {row.id}")
        gone = [other for other in row.after if other in self.board.cancelled]
        if gone:
            advice = f"Change its order with `rig queue edit {row.id} --after`, or cancel it"
            return Decision(
                row, reason=f"comes after row {listed(gone)}, which was cancelled. {advice}", needs_human=True
            )
        earlier = self.waits.named(row)
        if earlier:
            return Decision(row, reason=f"waits for row {listed(earlier)}", waits_for=tuple(earlier))
        wait = self.board.missions.get(row.id)
        if wait:
            return Decision(row, reason=wait.reason, waits_for=wait.rows, needs_human=wait.needs_human)
        if row.children:
            return Decision(row, reason="its children have finished")
        if row.locked_tests.unproven:
            return Decision(row, reason="its tests are being run, to see that they fail first")
        if row.pause:
            return Decision(row, reason="waits for the human's go-ahead")
        if submitted.is_due(row, self.board.rules):
            return Decision(row, reason="it is being checked before its review")
        holders = self.waits.scope_holders(row)
        if holders:
            return Decision(row, reason=f"its scope overlaps that of row {listed(holders)}", waits_for=tuple(holders))
        limit = self.limit(row.current_stage)
        if limit and self.active[row.stage] >= limit:
            return Decision(row, reason=f"{row.stage} is at its limit of {limit} in progress")
        # A row that a parked one waits for is let through, or the limit could close a circle.
        for stage in row.stages[1:] if not row.branch and row.id not in self.needed else ():
            limit = self.limit(stage)
            if limit and self.arrived[stage.name] >= limit:
                return Decision(row, reason=f"no more is started while {stage.name} is at its limit of {limit}")
        return None

    def limit(self, stage: Stage) -> int:
        usual = REVIEWS_A_SEAT * self.in_role[stage.role or ""] if stage.kind == StageKind.REVIEW else 0
        return self.board.rules.wip.get(stage.name, stage.limit or usual)

    def choose(self, row: Row) -> Decision:
        plain = not (row.branch or row.routing.assignee)
        line = self.lines.setdefault((row.current_stage.role, row.destination) if plain else row.id, [])
        if line and (len(line) < EXPLAINED or line[0].needs_human):
            line.append(line[0]._replace(row=row))
            return line[-1]
        if line:
            return Decision(row, reason=f"waits for a seat, behind other rows for the {row.current_stage.role}")
        decision = self._find_seat(row)
        if not decision.seat:
            line.append(decision)
        return decision

    def _find_seat(self, row: Row) -> Decision:
        board = self.board
        seats, only_other_family = staffing.eligible(row, board.seats, board.rules, same_family=board.same_family)
        if not seats and (name := staffing.visitor(row)) and name == staffing.named_seat(row):
            return Decision(row, reason="its seat is being started")
        if not seats:
            return Decision(row, reason=staffing.nobody(row, board.seats), needs_human=True)
        reasons = []
        for seat in sorted(seats, key=lambda seat: _preference(seat, row)):
            why = self.unavailable(seat, row)
            if not why:
                asked = "seat" in board.rules.decider.questions
                others = tuple(
                    other for other in seats if asked and other is not seat and not self.unavailable(other, row)
                )
                return Decision(row, seat, f"going to {seat.local_name}", others=others)
            reasons.append(f"{seat.local_name} {why}")
        reason = f"waits for a seat: {listed(sorted(reasons), 4)}"
        if only_other_family and all(map(away, seats)):
            return Decision(row, reason=reason, family_away=max(seat.since for seat in seats))
        if all(seat.wanted != DesiredState.UP for seat in seats):
            return Decision(row, reason=f"{reason}. Start one: rig launch {seats[0].name}", needs_human=True)
        with_text = tuple(seat.name for seat in seats if seat.has_unsent_text and not self._why_taken(seat, row))
        return Decision(row, reason=reason, unsent_text_in=with_text)

    def unavailable(self, seat: Seat, row: Row) -> str | None:
        """Say why a seat that is eligible for a row cannot take it now, if it cannot."""
        return self._why_taken(seat, row) or self.board.engaged.get(seat.name)

    def _why_taken(self, seat: Seat, row: Row) -> str | None:
        why = self.taken.get(seat.name) or availability.why_not_resting(seat)
        if why:
            return why
        if self.board.promised.get(seat.name, row.id) != row.id:
            return f"is taking row {self.board.promised[seat.name]} back"
        if seat.has_unsubmitted_work and self.board.now - seat.since < self.board.rules.stuck_after:
            return "has work of its own to hand in"
        other = on_its_branch(row, seat.name, self.board.seats)
        if other:
            return f"needs {other.local_name} to leave the row's branch"
        return None


def plan(board: Board) -> list[Decision]:
    return Planner(board).plan()


def on_its_branch(row: Row, taker: str, seats: Sequence[Seat]) -> Seat | None:
    """Another seat that still has the branch, which git lets only one worktree have. A review needs no branch."""
    others = seats if row.branch and row.current_stage.kind != StageKind.REVIEW else ()
    return next((seat for seat in others if seat.checkout == row.id and not seat.detached and seat.name != taker), None)


def _preference(seat: Seat, row: Row) -> tuple[object, ...]:
    """Context counts in quarters, so that seats that are much alike still take turns."""
    crowded = (seat.usage.context or 0) // 25
    return (
        bool(seat.limit.kind),
        seat.name != row.routing.stage_owners.get(row.stage),  # It has the conversation.
        seat.checkout != row.id,
        seat.has_unsubmitted_work,
        seat.state == SeatState.ASLEEP,
        crowded,
        seat.since,
    )
