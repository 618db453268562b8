"""The part of a sweep that keeps seats going: noticing those that have stopped, and what is done about it."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.model.asks import Ask
from supervisor.model.messages import Message, MessageState, Notice
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Escalation, Relay, RelayStage, Reminder, Seat, SeatState
from supervisor.rules import availability, escalation, idleness, limit_retries, staffing, stuck
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.screen import Box
from supervisor.rules.stuck import StuckVerdict
from supervisor.seats import handover, rate_limits
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat, last_lines
from supervisor.seats.progress import ProgressTracker
from supervisor.work import budgets, decider, stuck_seats, unfinished
from supervisor.workers import Workers

JUMP = 60  # Sweeps are a second apart. A longer gap is a machine that slept or a clock that was set.


class SweepSnapshot(NamedTuple):
    """What the store said at the start of this sweep."""

    rigs: Mapping[str, Rig]
    rows: Mapping[str, Row]  # By holder, on this host.
    mail: Mapping[str, Sequence[Message]]
    asking: frozenset[str]  # Seats with a question open about what they are doing now.
    halted: Mapping[str, Ask]  # Rigs that may spend no more, each with the ask that says why.
    queueing: frozenset[str]  # Seats that wait for a slot for a heavy job.
    promised: Mapping[str, int]  # Seats that are about to be given back a row that the user has added to.

    def is_free_for_errand(self, seat: Seat) -> bool:
        return availability.is_free_for_errand(
            seat, has_messages=seat.name in self.mail, owns_row=seat.name in self.rows
        )

    def deaf(self, seat: Seat) -> bool:
        """Say whether a message waits because the seat has not read the keys that were typed before."""
        return any(message.keys_unread for message in self.mail.get(seat.name, ()))

    def held_up(self, seat: Seat, message: Message) -> str | None:
        if message.state == MessageState.TYPED:
            return None
        if seat.rig in self.halted and message.sender != HUMAN and message.notice != Notice.ANSWERED:
            return budgets.REASONS[self.halted[seat.rig].kind]
        if seat.name in self.promised:  # All of it waits, so that it stays in order.
            return f"it waits until the seat has row {self.promised[seat.name]} again"
        cuts_in = message.now and seat.state == SeatState.WORKING
        if seat.focus.next and (message.row_id or message.joined or not cuts_in):
            return "it waits for the seat to change conversation"
        passes = message.id == seat.relay.message or cuts_in
        return "it waits for the seat's fresh conversation" if seat.relay.stage and not passes else None

    def sendable(self, seat: Seat) -> list[Message]:
        return [message for message in self.mail.get(seat.name, ()) if not self.held_up(seat, message)]


class Recovery:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.trackers: dict[str, ProgressTracker] = {}  # By launch.
        self.verdicts: dict[
            str, StuckVerdict
        ] = {}  # This sweep's, for the seats that are expected to be making progress.
        self.upheld: dict[str, object] = {}  # For each seat, the step that the decider last agreed to.
        self.offered: set[tuple[int, float]] = set()  # Rows of limited seats that have been looked at.
        self.swept_at = self.woke_at = time.time()

    def begin(self, context: Context, seats: Sequence[Seat]) -> None:
        now = time.time()
        live = {seat.launch for seat in seats}
        self.trackers = {launch: tracker for launch, tracker in self.trackers.items() if launch in live}
        self.verdicts = {}
        gap = now - self.swept_at
        if not -1 < gap < JUMP:
            self.woke_at = now
            for tracker in self.trackers.values():
                tracker.excuse(now)
            for launch in context.store.launches.here():
                if launch.turn_at:
                    context.store.launches.update(launch, turn_at=launch.turn_at + gap)
        self.swept_at = now

    def assess(self, facts: SweepSnapshot, view: ObservedSeat) -> StuckVerdict:
        seat = view.seat
        now = time.time()
        if not seat.is_agent:
            return StuckVerdict()
        if not -1 < now - self.swept_at < JUMP:  # In the middle of this very sweep. The next one allows for it.
            return StuckVerdict(seat.state, seat.reason)
        rig = facts.rigs[seat.rig]
        row = facts.rows.get(seat.name)
        tracker = self.trackers.get(view.launch.id) or self.trackers.setdefault(
            view.launch.id, ProgressTracker(view, now)
        )
        pulse = tracker.update(view, rig, row, facts.mail.get(seat.name, ()), now)
        excuse = _excused(facts, view, now)
        if excuse is not None:
            tracker.excuse(now)
            return StuckVerdict(None, excuse)
        if tracker.wants_probe(view, rig, now):
            tracker.tried_at = now
            self.workers.start(
                [f"probe {seat.name}"],
                lambda _: tracker.probe(rig, seat, view.launch),
                Task("looking for its progress", seat),
            )
        verdict = stuck.judge(pulse, view.launch, seat.since if seat.state == SeatState.STUCK else None, rig.rules, now)
        if view.activity == SeatState.IDLE and view.screen_state.box == Box.TEXT and not facts.deaf(seat):
            verdict = StuckVerdict(quiet=verdict.quiet)  # The reminder waits, and raises the draft's ask.
        self.verdicts[seat.name] = verdict
        return StuckVerdict() if view.is_blocked else verdict  # Its own state says more than `stuck` would.

    def act(
        self,
        context: Context,
        facts: SweepSnapshot,
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        held: set[str],
    ) -> None:
        """For one rig's seats. One that something is done to is added to `held`, and left alone for this sweep."""
        for seat in seats:
            if seat.is_agent and seat.wanted == DesiredState.UP and seat.name not in held and context.runs(seat):
                with self.errors(context, "keeping it going", seat):
                    view = views.get(seat.name)
                    steps = (self._halt, self._wait_out_limit, self._remind, self.relay, self._nudge)
                    if any(step(context, facts, seat, view, seats) for step in steps):
                        held.add(seat.name)

    def _halt(
        self, context: Context, facts: SweepSnapshot, seat: Seat, view: ObservedSeat | None, _: Sequence[Seat]
    ) -> bool:
        """A turn that the human has asked for since the budget ran out is theirs to pay for."""
        if seat.rig not in facts.halted or not view or not (turn_at := view.launch.turn_at):
            return False
        if (
            view.launch.interrupt
            or view.launch.interrupted_at >= turn_at
            or seat.human_at > facts.halted[seat.rig].created_at
        ):
            return False
        with context.store.transaction():
            context.store.launches.update(view.launch, interrupt=True)
            messages.withdraw_reminders(context.store, seat.name)
            messages.post_reminder(context.store, facts.rigs[seat.rig], seat, "budget", facts.rows.get(seat.name))
        return True

    def _wait_out_limit(
        self, context: Context, facts: SweepSnapshot, seat: Seat, view: ObservedSeat | None, seats: Sequence[Seat]
    ) -> bool:
        if not seat.limit.until or seat.state != SeatState.LIMITED:
            return False
        rig = facts.rigs[seat.rig]
        row = facts.rows.get(seat.name)
        if time.time() >= limit_retries.resumes_at(seat.limit, seat.usage.quota):
            # A limit may have left a dialog of its own, which we never answer.
            blocked = (
                view is not None
                and (view.screen_state.dialog or view.screen_state.box == Box.HIDDEN)
                and not view.attended
            )
            rate_limits.resume(context.store, rig, seat, relaunch=blocked)
            return True
        if not row or rig.state != RigState.UP:
            return False
        mark = (row.id, seat.limit.at)
        task = Task("passing its row on", seat)
        if (mark in self.offered and not task.failure) or not staffing.has_stand_in(row, seats, rig.rules):
            return False
        self.offered = {*(old for old in self.offered if old[0] != row.id), mark}
        return self.workers.start([seat.name], partial(stuck_seats.release_unstarted, seat=seat, row=row), task)

    def _remind(
        self, context: Context, facts: SweepSnapshot, seat: Seat, view: ObservedSeat | None, _: Sequence[Seat]
    ) -> bool:
        """Right after a turn that may have ended with no verdict or hand-in."""
        if not view or view.launch.reminder != Reminder.DUE or view.activity != SeatState.IDLE:
            return False
        has_work = seat.name in facts.rows or unfinished.may_have_own_work(facts.rigs[seat.rig], seat)
        if not has_work or not view.at_rest or view.attended or seat.name in facts.mail:
            unfinished.skip_reminder(context.store, seat)
            return False
        return self.workers.start(
            [seat.name], partial(unfinished.after_turn, name=seat.name), Task("reminding it", seat)
        )

    def relay(
        self, context: Context, facts: SweepSnapshot, seat: Seat, view: ObservedSeat | None, seats: Sequence[Seat]
    ) -> bool:
        rig = facts.rigs[seat.rig]
        if seat.relay.stage == RelayStage.READY or (seat.rig in facts.halted and not seat.relay.stage):
            return False
        if seat.rig in facts.halted:  # A note would cost a turn, and the human's mail must not wait for one.
            handover.withdraw_request(context.store, seat.relay)
            handover.set_stage(context.store, seat, Relay(RelayStage.READY, seat.relay.why))
            return True
        typing = any(message.state == MessageState.TYPED for message in facts.mail.get(seat.name, ()))
        between_turns = view.at_rest and not (view.attended or typing) if view else seat.state == SeatState.ASLEEP
        if seat.relay.stage:
            peers = [
                other for other in seats if other.is_agent and other is not seat and facts.is_free_for_errand(other)
            ]
            return handover.advance(context.store, rig, seat, between_turns, peers)
        if view and between_turns and idleness.crowded(seat, rig.rules):
            row = facts.rows.get(seat.name)
            if seat.focus.next or (seat.focus.row and not row):
                return False  # It has done with this conversation, and a note would be a turn wasted.
            launches = [*context.store.launches.ended_since(seat.name, row.moved_at), view.launch] if row else []
            if row and idleness.relayed_enough([launch for launch in launches if launch.started_at > row.moved_at]):
                return False
            handover.set_stage(
                context.store, seat, Relay(RelayStage.WANTED, f"its context was {seat.usage.context:.0f}% full")
            )
            return True
        return False

    def _confirmed(self, context: Context, rig: Rig, seat: Seat, view: ObservedSeat) -> bool:
        """Whether the decider lets the next step be taken. Sparing a seat counts as a step, and so is bounded."""
        mark = (view.launch.id, seat.escalation)
        job = f"judgement of {seat.name}"

        def ask(context: Context) -> None:
            if not decider.grants_more_time(context, rig, seat, last_lines(view.screen, 40)):
                self.upheld[seat.name] = mark
            elif (now := context.seat(seat.name)).escalation == seat.escalation:
                context.store.seats.update(
                    now, escalation=seat.escalation._replace(steps=seat.escalation.steps + 1, at=time.time())
                )

        if self.upheld.get(seat.name) != mark and job not in self.workers.busy():
            self.workers.start([job], ask, Task("asking the decider about it", seat))
        return self.upheld.get(seat.name) == mark

    def _nudge(
        self, context: Context, facts: SweepSnapshot, seat: Seat, view: ObservedSeat | None, seats: Sequence[Seat]
    ) -> bool:
        if not view or view.launch.id not in self.trackers or seat.relaunch:
            return False
        store = context.store
        rig = facts.rigs[seat.rig]
        row = facts.rows.get(seat.name)
        now = time.time()
        resting = view.activity == SeatState.IDLE and not row and seat.name not in facts.mail
        climbed = escalation.current(
            seat.escalation,
            stuck_seats.work_started_at(seat, row),
            self.trackers[view.launch.id].pulse.tree * bool(row),
        )
        if resting and not seat.has_unsubmitted_work:
            climbed = Escalation()
        if climbed != seat.escalation:
            seat = store.seats.update(seat, escalation=climbed)
        if (
            view.attended
            or seat.relay.stage
            or seat.rig in facts.halted
            or (seat.focus.next and not view.launch.turn_at)
        ):
            return False
        if resting:
            forgotten = (
                seat.has_unsubmitted_work
                and seat.role == "implementer"
                and not (view.pane.attached or seat.name in facts.asking)
            )
            forgotten = forgotten and not (view.launch.reminded_of and not view.launch.reminder)  # Told at once.
            step = (
                EscalationStep.REMIND
                if forgotten and not climbed.steps and now - seat.since >= escalation.REMIND_AFTER
                else None
            )
        elif verdict := self.verdicts.get(seat.name):
            is_stuck = verdict.state == SeatState.STUCK
            step = escalation.due(
                climbed,
                stuck=is_stuck,
                idle_for=verdict.quiet if view.activity == SeatState.IDLE else 0,
                stand_in=is_stuck
                and rig.state == RigState.UP
                and row is not None
                and staffing.has_stand_in(row, seats, rig.rules),
                rules=rig.rules,
                waited=now - max(climbed.at, self.woke_at) if climbed.at <= now else now - self.woke_at,
                deaf=facts.deaf(seat) or view.is_blocked,
            )
        else:
            step = None
        typing = any(message.state == MessageState.TYPED for message in facts.mail.get(seat.name, ()))
        if step not in (None, EscalationStep.REMIND) and view.screen_state.box == Box.TEXT and not typing:
            step = EscalationStep.ASK  # A human's draft would be lost.
        if (
            step not in (None, EscalationStep.REMIND, EscalationStep.ASK)
            and "stuck" in rig.rules.decider.questions
            and not self._confirmed(context, rig, seat, view)
        ):
            return False
        if step:
            stuck_seats.take_recovery_step(store, rig, seat, view.launch, row, step, blocked=view.is_blocked)
        return step is not None


def _excused(facts: SweepSnapshot, view: ObservedSeat, now: float) -> str | None:
    """Why the seat is not expected to be making progress, or None if it is. The reason may go without saying."""
    seat = view.seat
    if seat.name in facts.queueing:
        return "it waits for a slot for a heavy job"
    if view.activity == SeatState.WORKING:
        return None
    if view.is_blocked:
        is_looked_at = view.pane.attached and now - view.pane.touched_at < facts.rigs[seat.rig].rules.stuck_after
        return "" if is_looked_at else None
    reminded = any(message.notice == Notice.REMINDER for message in facts.mail.get(seat.name, ()))
    if view.activity != SeatState.IDLE or not (seat.name in facts.rows or reminded or facts.deaf(seat)):
        return ""
    if seat.name in facts.asking:
        return "it waits for the human's answer"
    if seat.rig in facts.halted:
        return budgets.REASONS[facts.halted[seat.rig].kind]
    talked_at = max(seat.human_at, view.pane.touched_at if view.pane.attached else 0)
    return "a human is talking to it" if 0 <= now - talked_at < facts.rigs[seat.rig].rules.stuck_after else None
