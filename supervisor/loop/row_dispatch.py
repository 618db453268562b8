"""The part of a sweep that gives queued rows to free seats."""

import sys
import time
from collections.abc import Sequence
from functools import partial

from supervisor.cluster.peers import Peers
from supervisor.context import Context
from supervisor.host.git.runner import GitError
from supervisor.loop import row_errors
from supervisor.loop.snapshot import Pass
from supervisor.model.errors import Unreachable
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.rules import accounts, availability, dispatch, escalation
from supervisor.rules.dispatch import Decision
from supervisor.rules.queue_state import QueueState
from supervisor.rules.screen import Box
from supervisor.seats.observe import ObservedSeat
from supervisor.store.store import Store
from supervisor.work import assign, attempts, budgets, decider, questions, queue_state, stuck_seats, wakeups
from supervisor.work.transitions import find
from supervisor.workers import PAUSE_AFTER_FAILURE, Workers, hand_over_task, row_key

SKIP_SEAT_FOR = 20.0  # Seconds after a failed hand-over, so that another seat gets the next try.


class RowDispatch:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._going_to: dict[int, str] = {}  # The seat that is being prepared for each row.
        self._failed_at: dict[str, float] = {}  # When each seat last failed to take a row.

    def refresh_rows(self, context: Context, rig: Rig, seats: Sequence[Seat]) -> list[Row]:
        """Unblock the rows whose wait is over, and take rows back from seats that have gone. Return the open rows."""
        rows = []
        by_name = {seat.name: seat for seat in seats}
        for row in context.store.rows.open(rig.name):
            with self.workers.errors(context, f"looking after {row_key(row)}", rig):
                woken = wakeups.wake(context.store, row, time.time())
                row = wakeups.reclaim(context.store, rig, woken, by_name)
            rows.append(row)
        # An epic that has just ended may have paused the rows that follow it.
        has_epic_ended = any(row.children and row.finished for row in rows)
        return context.store.rows.open(rig.name) if has_epic_ended else rows

    def sweep(self, this_pass: Pass, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat]) -> list[Decision]:
        """Start handing over each row that has a seat, and store why the others wait."""
        store = this_pass.context.store
        halt = this_pass.snapshot.halted.get(rig.name)
        if halt:
            _explain_halt(store, rows, budgets.pause_reason(halt))
            return []
        if rig.state != RigState.UP:
            return []
        self.accept_from_peers(this_pass, seats)  # An earlier leader may have sent some.
        closed = accounts.closed_seats(rig, seats, time.time())
        if not any(row.state in (RowState.QUEUED, RowState.DRAFT) or row.owner in closed for row in rows):
            return []

        current_board = self._read_board(this_pass, rig, rows, seats)
        planner = dispatch.Planner(current_board)
        moves = planner.moves()
        decisions = planner.plan()
        while _start_a_race(store, decisions, this_pass.busy):  # Its attempts come before the rows behind it.
            current_board = self._read_board(this_pass, rig, store.rows.open(rig.name), seats)
            planner = dispatch.Planner(current_board)
            moves = planner.moves()
            decisions = planner.plan()
        _move_rows(this_pass, current_board, moves)
        questions.block_waiting_rows(store, current_board, decisions)
        for name, observed in this_pass.observed_seats.items():
            if observed.seat.rig == rig.name and name not in this_pass.busy and _is_given_up_on(observed):
                stuck_seats.block_stuck_row(store, current_board, decisions, observed.seat)
        self._start_hand_overs(this_pass, decisions)
        _explain_waits(store, decisions)
        return [*decisions, *moves]

    def accept_from_peers(self, this_pass: Pass, seats: Sequence[Seat]) -> None:
        """Hand over the rows that another supervisor has chosen these seats for."""

        def is_engaged(seat: Seat) -> bool:
            return bool(self._why_engaged(this_pass, seat))

        hand_over = partial(self._hand_over, peers=this_pass.peers)
        this_pass.peers.take_offers(this_pass.context, seats, this_pass.busy, is_engaged, hand_over)

    def _read_board(self, this_pass: Pass, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat]) -> QueueState:
        context = this_pass.context
        engaged = {}
        for seat in seats:
            reason = self._why_engaged(this_pass, seat)
            if reason:
                engaged[seat.name] = reason
        barred = this_pass.peers.barred_seats(context, rig, seats)
        allowed_seats = [seat for seat in seats if seat.name not in barred]
        rows = this_pass.peers.follow_offers(context, rig, rows, allowed_seats, self._note_failure)
        rows = [self._as_if_handed_over(row, this_pass.busy) for row in rows]
        current_board = queue_state.read(context.store, rig, rows, seats, engaged | barred)
        return current_board._replace(promised=this_pass.snapshot.promised)

    def _why_engaged(self, this_pass: Pass, seat: Seat) -> str | None:
        """Say why a resting seat cannot take a row now, from its screen and its workers as well as from the store."""
        observed = this_pass.observed_seats.get(seat.name)
        is_unseen = not observed and seat.state != SeatState.ASLEEP and this_pass.context.runs(seat)
        if seat.name in this_pass.busy or seat.evicted or is_unseen:
            return "is being prepared"
        if observed and not observed.at_rest:
            return availability.HAS_UNSENT_TEXT if observed.activity == SeatState.IDLE else "is redrawing its screen"
        if observed and observed.attended and not seat.focus.blank:
            return "is being talked to"  # A row would take its conversation away.
        latest = observed.seat if observed else seat
        reason = availability.why_engaged(latest, has_messages=this_pass.snapshot.has_messages_before_row(seat))
        if reason:
            return reason
        if time.time() - self._failed_at.get(seat.name, 0) < SKIP_SEAT_FOR:
            return "could not take the last row"
        return None

    def _as_if_handed_over(self, row: Row, busy: set[str]) -> Row:
        """Count a row whose seat is being prepared as that seat's already, with its scope claimed."""
        if row_key(row) not in busy:
            self._going_to.pop(row.id, None)
        seat = row.routing.offered_to or self._going_to.get(row.id)
        if not seat or row.state != RowState.QUEUED:
            return row
        return row.with_changes(
            state=RowState.ACTIVE, owner=seat, branch=row.branch or "uncut", scope_claim=sys.maxsize
        )

    def _start_hand_overs(self, this_pass: Pass, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            row = decision.row
            seat = decision.seat
            if seat and not decision.starts_race and row_key(row) not in this_pass.busy:
                keys = [row_key(row), seat.name]
                this_pass.busy.update(keys)
                self._going_to[row.id] = seat.name
                job = partial(self._hand_over, row=row, seat=seat, peers=this_pass.peers, alternatives=decision.others)
                self.workers.start(keys, job, hand_over_task(row, seat))

    def _hand_over(
        self, context: Context, row: Row, seat: Seat, *, peers: Peers, alternatives: Sequence[Seat] = ()
    ) -> None:
        """Give a row to a seat, unless the decider prefers one of the alternatives. It runs in a worker."""
        try:
            chosen = seat
            if alternatives:
                chosen = decider.choose_seat(context, context.rig(row.rig), row, [seat, *alternatives])
            if chosen is not seat:
                _reserve_for(context.store, row, chosen)  # This job has only the one seat. The next pass goes on.
            elif context.runs(seat):
                assign.assign_to_seat(context, row, seat, self.workers.running)
            else:
                peers.offer(context, row, seat)
        except Exception as error:  # noqa: BLE001
            if isinstance(error, GitError) and row_errors.base_was_renamed(context, row):
                return  # The next pass hands it over.
            if not isinstance(error, Unreachable):
                self._note_failure(seat.name)
            row_errors.retry_later(self.workers, context, row, error, PAUSE_AFTER_FAILURE)

    def _note_failure(self, seat: str) -> None:
        self._failed_at[seat] = time.time()


def _move_rows(this_pass: Pass, queue: QueueState, moves: Sequence[Decision]) -> None:
    """Move each row that has a taker, once its owner is out of its turn and nobody is at its keyboard."""
    for decision in moves:
        row = decision.row
        if not decision.seat or not row.owner or {row.owner, row_key(row)} & this_pass.busy:
            continue
        observed = this_pass.observed_seats.get(row.owner)
        if observed and (observed.attended or observed.screen_state.working):
            continue
        if observed and row.owner in this_pass.snapshot.reserved and this_pass.snapshot.sendable(observed.seat):
            continue  # The user's own message is about to set it going.
        stuck_seats.move_row(this_pass.context.store, row, decision.seat, queue.closed[row.owner])
        this_pass.busy.add(row.owner)


def _start_a_race(store: Store, decisions: Sequence[Decision], busy: set[str]) -> bool:
    """Start the first race that is due, and say whether there was one."""
    due = (decision.row for decision in decisions if decision.starts_race and row_key(decision.row) not in busy)
    return any(attempts.start(store, row) for row in due)


def _reserve_for(store: Store, row: Row, seat: Seat) -> None:
    with store.transaction():
        current = find(store, row.id)
        if current.moved_at == row.moved_at and not current.routing.assignee:
            store.rows.update(current, assignee=seat.name)


def _is_given_up_on(observed: ObservedSeat) -> bool:
    """Say whether every recovery step has been tried on a seat, and a relaunch would lose nothing of the user's."""
    is_stuck = observed.seat.state == SeatState.STUCK and escalation.at_top(observed.seat.escalation)
    return is_stuck and observed.screen_state.box != Box.TEXT and not observed.attended


def _explain_halt(store: Store, rows: Sequence[Row], reason: str) -> None:
    for row in rows:
        if row.state == RowState.QUEUED and row.current_stage.role and row.reason != reason:
            store.rows.explain(row, reason)


def _explain_waits(store: Store, decisions: Sequence[Decision]) -> None:
    changed = [decision for decision in decisions if not decision.seat and decision.row.reason != decision.text]
    if changed:
        with store.transaction():
            for decision in changed:
                store.rows.explain(decision.row, decision.text)
