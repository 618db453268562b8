"""What the store says at the start of a pass, and what the steps of that pass share."""

import time
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from supervisor.cluster.peers import Peers
from supervisor.context import Context
from supervisor.loop.budget_limits import BudgetLimits
from supervisor.model.accounts import Closure
from supervisor.model.asks import Ask
from supervisor.model.messages import Message, MessageState, Notice
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import Seat, SeatState
from supervisor.rules import accounts, availability
from supervisor.seats.observe import ObservedSeat
from supervisor.work import budgets, follow_ups, job_slots, questions


class SweepSnapshot(NamedTuple):
    """What the store said at the start of this pass."""

    rigs: Mapping[str, Rig]
    owned_rows: Mapping[str, Row]  # By owner, for the seats on this machine.
    messages: Mapping[str, Sequence[Message]]  # Pending ones, by seat.
    asking: frozenset[str]  # Seats with a question open about what they are doing now.
    halted: Mapping[str, Ask]  # Rigs that may spend no more, each with the ask that says why.
    queueing: frozenset[str]  # Seats that wait for a slot for a heavy job.
    promised: Mapping[str, int]  # Seats that are about to be given back a row that the user has added to.
    reserved: Mapping[str, Closure]  # Seats whose accounts are at their reserve.

    def messages_for(self, seat: Seat) -> Sequence[Message]:
        return self.messages.get(seat.name, ())

    def is_typing_to(self, seat: Seat) -> bool:
        """Say whether a message has been typed into the seat, and has yet to be confirmed."""
        return any(message.state == MessageState.TYPED for message in self.messages_for(seat))

    def has_unread_keys(self, seat: Seat) -> bool:
        """Say whether a message waits because the seat has not read the keys that were typed before."""
        return any(message.keys_unread for message in self.messages_for(seat))

    def has_messages_before_row(self, seat: Seat) -> bool:
        """Say whether the seat must get its messages before it is given a row.

        Messages that wait for a promised row do not count, or each would wait for the other.
        """
        if seat.name not in self.messages:
            return False
        return seat.name not in self.promised or self.is_typing_to(seat)

    def is_free_for_errand(self, seat: Seat) -> bool:
        """Say whether the seat can be sent a request of rig's own, such as to fill in a draft."""
        return seat.name not in self.reserved and availability.is_free_for_errand(
            seat, has_messages=seat.name in self.messages, owns_row=seat.name in self.owned_rows
        )

    def is_working(self, rig: Rig) -> bool:
        """Say whether the rig is up and within its budget."""
        return rig.state == RigState.UP and rig.name not in self.halted

    def may_not_spend(self, seat: Seat) -> bool:
        """Say whether a budget or a reserve keeps a seat from any turn that the user has not asked for."""
        return seat.rig in self.halted or seat.name in self.reserved

    def why_delayed(self, seat: Seat, message: Message) -> str | None:
        """Say why a message may not be typed yet, or return None if it may."""
        if message.state == MessageState.TYPED:
            return None
        if seat.rig in self.halted and message.sender != HUMAN and message.notice != Notice.ANSWERED:
            return budgets.REASONS[self.halted[seat.rig].kind]
        if seat.name in self.reserved and (message.sender != HUMAN or message.notice):
            return f"the seat is {self.reserved[seat.name].reason}"
        if seat.name in self.promised:  # Every message waits, so that they stay in order.
            return f"it waits until the seat has row {self.promised[seat.name]} again"
        cuts_in = message.now and seat.state == SeatState.WORKING
        if seat.focus.next and (message.row_id or message.joined or not cuts_in):
            return "it waits for the seat to change conversation"
        if seat.relay.stage and message.id != seat.relay.message and not cuts_in:
            return "it waits for the seat's fresh conversation"
        return None

    def sendable(self, seat: Seat) -> list[Message]:
        """Return the seat's messages that may be typed now."""
        return [message for message in self.messages_for(seat) if not self.why_delayed(seat, message)]


class Pass(NamedTuple):
    """What the steps of one pass share."""

    context: Context
    peers: Peers
    snapshot: SweepSnapshot
    observed_seats: Mapping[str, ObservedSeat]  # The running seats, by name.
    busy: set[str]  # The keys of seats, rows and repositories to leave alone. A step adds those that it acts on.


def take_snapshot(context: Context, peers: Peers, budget_limits: BudgetLimits, rigs: Sequence[Rig]) -> SweepSnapshot:
    """Read what a pass needs. On the way, enforce the budgets and pass overdue questions on to the user."""
    store = context.store
    budget_limits.count(context, [rig for rig in rigs if rig.state != RigState.DOWN])
    messages: dict[str, list[Message]] = {}
    for message in store.messages.pending():
        messages.setdefault(message.seat, []).append(message)
    open_asks = store.asks.open()
    owned_rows = peers.owned_rows(context)
    questions.pass_to_user(store, {rig.name: rig for rig in rigs if context.leads(rig)}, open_asks)
    queueing = frozenset(job.seat for job in job_slots.live_jobs(store) if job.seat and not job.started_at)
    halted = _with_times_raised(budget_limits.halts, open_asks)
    within_budget = [rig for rig in rigs if rig.name not in halted]
    return SweepSnapshot(
        rigs={rig.name: rig for rig in rigs},
        owned_rows=owned_rows,
        messages=messages,
        asking=_asking_seats(open_asks, owned_rows),
        halted=halted,
        queueing=queueing,
        promised=follow_ups.coming_back(store, within_budget, chain.from_iterable(messages.values())),
        reserved=_at_reserve(context, rigs),
    )


def _at_reserve(context: Context, rigs: Sequence[Rig]) -> dict[str, Closure]:
    now = time.time()
    reserved = {}
    for rig in rigs:
        if not rig.rules.reserve:
            continue
        for seat in context.store.seats.all(rig.name):
            closure = accounts.reserved(rig, seat, now)
            if closure:
                reserved[seat.name] = closure
    return reserved


def _asking_seats(open_asks: Sequence[Ask], owned_rows: Mapping[str, Row]) -> frozenset[str]:
    """Name the seats that wait for an answer about the row that they own, or about no row if they own none."""
    names = set()
    for ask in open_asks:
        if ask.seat and ask.kind.traits.seat_waits:
            row = owned_rows.get(ask.seat)
            row_id = row.id if row else None
            if ask.row_id == row_id:
                names.add(ask.seat)
    return frozenset(names)


def _with_times_raised(halts: Mapping[str, Ask], open_asks: Sequence[Ask]) -> dict[str, Ask]:
    """Date each halt by the open ask that has the same cause. A halt that has none yet is dated now."""
    raised_at = {ask.cause: ask.created_at for ask in open_asks}
    return {rig: ask._replace(created_at=raised_at.get(ask.cause, time.time())) for rig, ask in halts.items()}
