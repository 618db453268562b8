"""How much work waits behind each ask, and which rows are stuck for a reason of their own."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.rules import dispatch, holds, races, staffing, standing_asks, waits
from supervisor.rules.queue_state import QueueState

TROUBLED = (SeatState.STUCK, SeatState.FAILED, SeatState.LIMITED, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)
ABOUT_A_SEAT = (AskKind.FAILED, AskKind.STUCK, AskKind.DIALOG, AskKind.UNKNOWN, AskKind.UNSENT_TEXT)


class Stuck(NamedTuple):
    """A row that does not move, and does not merely wait for its turn or for another row."""

    row: Row
    reason: str
    ask: Ask | None  # The one whose answer it waits for.
    behind: int  # How many other rows wait for it.


class Backlog:
    """One rig's open rows, and what each waits for, by the same rules that give rows to seats."""

    def __init__(self, rig: Rig, queue: QueueState, asks: Sequence[Ask], outside: Mapping[int, set[int]]) -> None:
        """`outside` has what each open row of the other rigs waits for."""
        self.rig = rig
        self.queue = queue
        self.asks = asks
        self.rows = {row.id: row for row in queue.rows}
        self.seats = {seat.name: seat for seat in queue.seats}
        planner = dispatch.Planner(queue)
        self.moves = planner.moves()
        self.decisions = {decision.row.id: decision for decision in planner.plan()}
        self.awaited = {**outside, **{row.id: set(planner.obstacles.awaited(row)) for row in queue.rows}}
        for number, decision in self.decisions.items():
            self.awaited[number].update(decision.waits_for)
        self.waiters = waits.waiters(self.awaited)
        self.stopped_by = {ask.id: {row.id for row in self._stopped_by(ask)} for ask in asks}

    def behind(self, ask: Ask) -> set[int]:
        """Return the rows that cannot finish until an ask is settled, however indirectly they wait for it."""
        return self._with_waiters(self.stopped_by[ask.id])

    def held_up(self) -> dict[int, str]:
        """Name, for each row of any rig that is behind an ask or a stuck row of this one, what it is behind."""
        causes: dict[int, str] = {}
        for stuck in reversed(self.stuck({})):
            behind = self._with_waiters([stuck.row.id])
            causes |= dict.fromkeys(behind, f"Row {stuck.row.id} of {self.rig.name} {stuck.reason}")
        for ask in reversed(self.asks):
            causes |= dict.fromkeys(self.behind(ask), f"That is behind ask {ask.id} of {self.rig.name}")
        return causes

    def stuck(self, held_up_elsewhere: Mapping[int, str]) -> list[Stuck]:
        """List the stuck rows. The one that the most others wait for is first.

        `held_up_elsewhere` is what `held_up` gives in the other rigs, whose troubles this rig's user may not have seen.
        """
        ask_of = {number: ask for ask in reversed(self.asks) for number in self.stopped_by[ask.id]}
        stuck: dict[int, Stuck] = {}
        for row in self.queue.rows:
            ask = ask_of.get(row.id)
            reason = self._why_stuck(row)
            if ask and not reason and self._is_about(ask, row):
                reason = f"waits for ask {ask.id}"
            if not reason and row.id in self.queue.elsewhere and row.id in held_up_elsewhere:
                reason = f"{self.queue.elsewhere[row.id].reason}. {held_up_elsewhere[row.id]}"
            if reason:
                own_ask = ask if ask and self._is_about(ask, row) else None
                whole = self.rows.get(races.root_of(row), row)
                if row.attempt_of:
                    reason = f"has an attempt, row {row.id}, that {reason}"
                stuck.setdefault(whole.id, Stuck(whole, reason, own_ask, len(self._with_waiters([whole.id])) - 1))
        return sorted(stuck.values(), key=lambda entry: (-entry.behind, -entry.row.priority.rank, entry.row.id))

    def _is_about(self, ask: Ask, row: Row) -> bool:
        """Say whether an ask is about this row, and not about the whole team or a seat that it would need."""
        return row.blocked.on_ask == ask.id or ask.row_id == row.id or ask.kind in (AskKind.ROW, AskKind.CIRCLE)

    def _with_waiters(self, numbers: Iterable[int]) -> set[int]:
        found = waits.reachable(numbers, self.waiters)
        return {races.root_of(self.rows[number]) if number in self.rows else number for number in found}

    def _why_stuck(self, row: Row) -> str:
        if row.hold:
            return holds.why_held(row)
        if row.problems.last_error:
            return f"cannot move: {row.problems.last_error}"
        if row.state == RowState.DRAFT:
            return f"is a draft: {row.reason}"
        if row.state == RowState.BLOCKED and not row.blocked.on_row:
            return f"is blocked: {row.reason}"
        wait = self.queue.elsewhere.get(row.id)
        if row.blocked.on_row and wait and wait.needs_human:
            return f"cannot move: {wait.reason}"
        owner = self.seats.get(row.owner or "")
        if owner and owner.name in self.queue.closed:
            return f"is with {owner.local_name}, which is {self.queue.closed[owner.name].headline}"
        if owner and (owner.state in TROUBLED or owner.state == SeatState.STOPPED):
            return f"is with {owner.local_name}, which is {owner.state}"
        decision = self.decisions.get(row.id)
        if decision and decision.needs_human:
            return f"cannot move: {decision.text}"
        if decision and self._needs_one_of(row, self.queue.closed):
            return decision.text
        troubled = [seat.name for seat in self.queue.seats if seat.state in TROUBLED]
        if self._needs_one_of(row, troubled):
            return f"needs a seat for {row.stage}, and all that could take it are in trouble"
        return ""

    def _stopped_by(self, ask: Ask) -> list[Row]:
        """List the rows that wait for an ask itself."""
        rows = self.queue.rows
        blocked = [row for row in rows if row.blocked.on_ask == ask.id]
        own = [row for row in rows if row.id == ask.row_id]
        match ask.kind:
            case AskKind.DISK:
                return list(rows)
            case AskKind.DAY_BUDGET | AskKind.FRUITLESS:  # What has passed its review still lands.
                return [row for row in rows if row.current_stage.kind != StageKind.LAND]
            case AskKind.CHECK | AskKind.RED:
                return [*blocked, *(row for row in rows if row.lands and row.base == ask.subject)]
            case AskKind.UNTESTED:
                return [row for row in rows if row.lands]
            case AskKind.FALLBACK:
                decisions = [*self.decisions.values(), *self.moves]
                return [decision.row for decision in decisions if decision.family_away is not None]
            case AskKind.DRAFTS:
                return [row for row in rows if row.state == RowState.DRAFT]
            case AskKind.CIRCLE:
                _, circle = waits.in_order(self.awaited)
                return [row for row in rows if row.id in circle]
            case AskKind.ROW:
                groups = standing_asks.stopped_rows(rows, list(self.decisions.values()), self.queue.seats)
                return next((group for group in groups.values() if own and own[0] in group), own)
        seats = self._seats_of(ask)
        if seats:
            return [row for row in rows if row.owner in seats or self._needs_one_of(row, seats)]
        if ask.kind.traits.seat_waits or ask.kind == AskKind.PULL:
            return [*blocked, *own]
        return blocked

    def _seats_of(self, ask: Ask) -> list[str]:
        """Name the seats that do no work until an ask is settled."""
        if ask.kind in ABOUT_A_SEAT and ask.seat:
            return [ask.seat]
        if ask.kind in (AskKind.LOGIN, AskKind.LIMIT):
            return [seat.name for seat in self.queue.seats if self._is_refused(seat, ask)]
        if ask.kind == AskKind.HOST:
            return [seat.name for seat in self.queue.seats if seat.evicted]
        return []

    def _is_refused(self, seat: Seat, ask: Ask) -> bool:
        return bool(seat.limit.kind) and ask.cause == standing_asks.cause_of_refusal(ask.kind, self.rig, seat.runtime)

    def _needs_one_of(self, row: Row, names: Collection[str]) -> bool:
        """Say whether a row is ready for a seat, and only one of these could take it."""
        if not names or row.id not in self.decisions or self.awaited[row.id]:
            return False
        if row.attempt_of and row.current_stage.kind == StageKind.REVIEW:  # No seat takes it there.
            return False
        queue = self.queue
        eligible, _ = staffing.eligible(row, queue.seats, queue.rules, same_family=queue.same_family)
        return bool(eligible) and all(seat.name in names for seat in eligible)
