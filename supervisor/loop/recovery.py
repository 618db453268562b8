"""The part of a sweep that keeps seats going: noticing those that have stopped, and what is done about it."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.loop import closed_steps
from supervisor.loop.snapshot import Pass, SweepSnapshot
from supervisor.model.messages import Notice
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Escalation, Relay, RelayStage, Reminder, Seat, SeatState
from supervisor.rules import accounts, escalation, idleness, limit_retries, staffing, steps, stuck
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.screen import Box
from supervisor.rules.stuck import StuckVerdict
from supervisor.seats import handover, rate_limits
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat, last_lines
from supervisor.seats.progress import ProgressTracker
from supervisor.work import budgets, decider, refused_models, stuck_seats, unfinished
from supervisor.workers import Workers

CLOCK_JUMP = 60  # Passes are a second apart. A longer gap is a machine that slept or a clock that was set.
PROMPT_HOOK_LAG = 5


class _Case(NamedTuple):
    """One seat, with all that decides what is done for it."""

    context: Context
    snapshot: SweepSnapshot
    rig: Rig
    seat: Seat
    row: Row | None  # The one that it owns.
    observed: ObservedSeat | None  # None if it is not running.
    team: Sequence[Seat]


class Recovery:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._trackers: dict[str, ProgressTracker] = {}  # By launch.
        self._verdicts: dict[str, StuckVerdict] = {}  # From this pass, for each seat that should be making progress.
        self._approved_steps: dict[str, object] = {}  # For each seat, the step that the decider last agreed to.
        self._release_tried_for: dict[int, float] = {}  # For each row of a limited seat, the time of that limit.
        self._swept_at = time.time()
        self._machine_woke_at = self._swept_at

    def begin(self, context: Context, seats: Sequence[Seat]) -> None:
        """Start a pass. If the clock has jumped, count none of that time against any seat."""
        now = time.time()
        live_launches = {seat.launch for seat in seats}
        self._trackers = {launch: tracker for launch, tracker in self._trackers.items() if launch in live_launches}
        self._verdicts = {}
        if self._has_clock_jumped(now):
            gap = now - self._swept_at
            self._machine_woke_at = now
            for tracker in self._trackers.values():
                tracker.excuse(now)
            for launch in context.store.launches.here():
                if launch.turn_at:
                    context.store.launches.update(launch, turn_at=launch.turn_at + gap)
        self._swept_at = now

    def _has_clock_jumped(self, now: float) -> bool:
        return not -1 < now - self._swept_at < CLOCK_JUMP

    def assess(self, snapshot: SweepSnapshot, observed: ObservedSeat) -> StuckVerdict:
        """Judge whether a running seat is stuck."""
        seat = observed.seat
        launch = observed.launch
        now = time.time()
        if not seat.is_agent:
            return StuckVerdict()
        if self._has_clock_jumped(now):  # It did so during this pass. The next one allows for it.
            return StuckVerdict(seat.state, seat.reason)

        rig = snapshot.rigs[seat.rig]
        if launch.id not in self._trackers:
            self._trackers[launch.id] = ProgressTracker(observed, now)
        tracker = self._trackers[launch.id]
        signs = tracker.update(observed, rig, snapshot.owned_rows.get(seat.name), snapshot.messages_for(seat), now)
        closure = snapshot.reserved.get(seat.name)
        if closure and observed.at_rest:
            tracker.excuse(now)
            return StuckVerdict(SeatState.LIMITED, closure.reason)
        excuse = _excuse(snapshot, observed, now)
        if excuse is not None:
            tracker.excuse(now)
            return StuckVerdict(None, excuse)
        if tracker.wants_probe(observed, rig, now):
            tracker.probe_started_at = now
            task = Task("looking for its progress", seat)
            self.workers.start([f"probe {seat.name}"], lambda _: tracker.probe(rig, seat, launch), task)

        stuck_since = seat.since if seat.state == SeatState.STUCK else None
        verdict = stuck.judge(signs, launch, stuck_since, rig.rules, now)
        has_unsent_text = observed.activity == SeatState.IDLE and observed.screen_state.box == Box.TEXT
        if has_unsent_text and not snapshot.has_unread_keys(seat):
            verdict = StuckVerdict(quiet=verdict.quiet)  # A reminder will wait, and raise the ask about unsent text.
        self._verdicts[seat.name] = verdict
        return StuckVerdict() if observed.is_blocked else verdict  # Its own state says more than `stuck` would.

    def act(self, this_pass: Pass, seats: Sequence[Seat]) -> None:
        """Do at most one thing for each of a rig's seats. A seat that is acted on is left alone for this pass."""
        context = this_pass.context
        snapshot = this_pass.snapshot
        remedies = (
            _interrupt_if_over_budget,
            _interrupt_at_reserve,
            self._wait_out_limit,
            self._remind,
            _relay,
            self._escalate,
        )
        for seat in seats:
            is_ours = seat.is_agent and seat.wanted == DesiredState.UP and context.runs(seat)
            if not is_ours or seat.name in this_pass.busy:
                continue
            with self.workers.errors(context, "keeping it going", seat):
                row = snapshot.owned_rows.get(seat.name)
                observed = this_pass.observed_seats.get(seat.name)
                case = _Case(context, snapshot, snapshot.rigs[seat.rig], seat, row, observed, seats)
                if closed_steps.pass_over(this_pass, self.workers, seat) or any(remedy(case) for remedy in remedies):
                    this_pass.busy.add(seat.name)

    def _wait_out_limit(self, case: _Case) -> bool:
        """Set a rate-limited seat going again when its limit is over. Until then, try once to pass its row on."""
        seat = case.seat
        row = case.row
        reserved = case.snapshot.reserved.get(seat.name)
        is_refused = bool(seat.limit.until) and seat.state == SeatState.LIMITED
        if is_refused and time.time() >= limit_retries.resumes_at(seat.limit, seat.usage.quota):
            rate_limits.resume(case.context.store, case.rig, seat, relaunch=_is_left_at_dialog(case.observed))
            return True
        if not is_refused and not (reserved and seat.state in (SeatState.LIMITED, SeatState.ASLEEP)):
            return False
        if not row or case.rig.state != RigState.UP or refused_models.has_been_refused(seat, row):
            return False
        task = Task("passing its row on", seat)
        limited_at = reserved.since if reserved else seat.limit.at
        was_tried = self._release_tried_for.get(row.id) == limited_at and not task.failure
        if was_tried or not staffing.has_stand_in(row, _with_closed_accounts(case), case.rig.rules):
            return False
        self._release_tried_for[row.id] = limited_at
        return self.workers.start([seat.name], partial(stuck_seats.release_unstarted, seat=seat, row=row), task)

    def _remind(self, case: _Case) -> bool:
        """Look at a turn that has just ended, in case the seat forgot to submit its work or to give a verdict."""
        seat = case.seat
        observed = case.observed
        if not observed or observed.launch.reminder != Reminder.DUE or observed.activity != SeatState.IDLE:
            return False
        has_work = case.row or unfinished.may_have_own_work(case.rig, seat)
        if not has_work or not observed.at_rest or observed.attended or seat.name in case.snapshot.messages:
            unfinished.skip_reminder(case.context.store, seat)
            return False
        job = partial(unfinished.after_turn, name=seat.name)
        return self.workers.start([seat.name], job, Task("reminding it", seat))

    def _escalate(self, case: _Case) -> bool:
        """Take the next recovery step with a seat that has stopped, if one is due."""
        observed = case.observed
        if not observed or observed.launch.id not in self._trackers or case.seat.relaunch:
            return False
        has_nothing_to_do = (
            observed.activity == SeatState.IDLE and not case.row and case.seat.name not in case.snapshot.messages
        )
        case = case._replace(seat=self._reset_steps_after_progress(case, observed, has_nothing_to_do))
        if _must_be_left_alone(case, observed):
            return False

        step = _step_for_forgotten_work(case, observed) if has_nothing_to_do else self._step_due(case, observed)
        if step is None:
            return False
        has_unsent_text = observed.screen_state.box == Box.TEXT and not case.snapshot.is_typing_to(case.seat)
        if step != EscalationStep.REMIND and has_unsent_text:
            step = EscalationStep.ASK  # Any other step would lose the user's text.
        is_drastic = step not in (EscalationStep.REMIND, EscalationStep.ASK)
        if is_drastic and "stuck" in case.rig.rules.decider.questions and not self._decider_agrees(case, observed):
            return False
        store = case.context.store
        stuck_seats.take_recovery_step(
            store, case.rig, case.seat, observed.launch, case.row, step, blocked=observed.is_blocked
        )
        return True

    def _reset_steps_after_progress(self, case: _Case, observed: ObservedSeat, has_nothing_to_do: bool) -> Seat:
        """Start the recovery steps again if the seat's work has moved on. Return the seat as it then stands."""
        seat = case.seat
        if has_nothing_to_do and not seat.has_unsubmitted_work:
            steps_taken = Escalation()
        else:
            files_changed_at = self._trackers[observed.launch.id].signs.tree if case.row else 0
            steps_taken = escalation.current(
                seat.escalation, stuck_seats.work_started_at(seat, case.row), files_changed_at
            )
        if steps_taken == seat.escalation:
            return seat
        return case.context.store.seats.update(seat, escalation=steps_taken)

    def _step_due(self, case: _Case, observed: ObservedSeat) -> EscalationStep | None:
        seat = case.seat
        rig = case.rig
        verdict = self._verdicts.get(seat.name)
        if not verdict:
            return None
        is_stuck = verdict.state == SeatState.STUCK
        has_stand_in = False
        if is_stuck and rig.state == RigState.UP and case.row:
            others = _with_closed_accounts(case)
            has_stand_in = steps.can_move_up(case.row, seat) or staffing.has_stand_in(case.row, others, rig.rules)
        now = time.time()
        waiting_since = self._machine_woke_at
        if seat.escalation.at <= now:  # A later time is from before the clock was set back.
            waiting_since = max(seat.escalation.at, waiting_since)
        return escalation.due(
            seat.escalation,
            stuck=is_stuck,
            idle_for=verdict.quiet if observed.activity == SeatState.IDLE else 0,
            stand_in=has_stand_in,
            rules=rig.rules,
            waited=now - waiting_since,
            deaf=case.snapshot.has_unread_keys(seat) or observed.is_blocked,
        )

    def _decider_agrees(self, case: _Case, observed: ObservedSeat) -> bool:
        """Say whether the decider has agreed to the next step. If it has not, start a job that asks it."""
        seat = case.seat
        this_step = (observed.launch.id, seat.escalation)
        key = f"judgement of {seat.name}"

        def ask(context: Context) -> None:
            if decider.grants_more_time(context, case.rig, seat, last_lines(observed.screen, 40)):
                _count_as_step(context, seat)
            else:
                self._approved_steps[seat.name] = this_step

        if self._approved_steps.get(seat.name) != this_step and key not in self.workers.busy():
            self.workers.start([key], ask, Task("asking the decider about it", seat))
        return self._approved_steps.get(seat.name) == this_step


def _count_as_step(context: Context, seat: Seat) -> None:
    """Count the decider's sparing of a seat as a recovery step, so that the limit on steps covers it."""
    current = context.seat(seat.name)
    if current.escalation == seat.escalation:
        counted = seat.escalation._replace(steps=seat.escalation.steps + 1, at=time.time())
        context.store.seats.update(current, escalation=counted)


def _interrupt_if_over_budget(case: _Case) -> bool:
    """Interrupt a turn in a rig that may spend no more, unless the user has asked for that turn since."""
    halt = case.snapshot.halted.get(case.seat.rig)
    return halt is not None and _interrupt_turn(case, halt.created_at, "budget")


def _interrupt_at_reserve(case: _Case) -> bool:
    """Interrupt a turn on an account that is at its reserve, unless the user has asked for that turn since."""
    closure = case.snapshot.reserved.get(case.seat.name)
    return closure is not None and _interrupt_turn(case, closure.since, "reserve")


def _interrupt_turn(case: _Case, stopped_at: float, why: str) -> bool:
    """Have a turn interrupted. The reminder to go on waits until the seat may spend again."""
    if not case.observed:
        return False
    launch = case.observed.launch
    if not launch.turn_at or launch.interrupt or launch.interrupted_at >= launch.turn_at:
        return False
    # The screen shows a turn before its hook has said whose prompt began it.
    is_unreported = case.observed.runtime.receipts and launch.hook != SeatState.WORKING
    if case.seat.human_at > stopped_at or (is_unreported and time.time() - launch.turn_at < PROMPT_HOOK_LAG):
        return False
    store = case.context.store
    with store.transaction():
        store.launches.update(launch, interrupt=True)
        messages.withdraw_reminders(store, case.seat.name)
        messages.post_reminder(store, case.rig, case.seat, why, case.row)
    return True


def _with_closed_accounts(case: _Case) -> list[Seat]:
    """Return the team, with the seats that could do no work shown as limited."""
    return accounts.as_limited(case.team, accounts.closed_seats(case.rig, case.team, time.time()))


def _is_left_at_dialog(observed: ObservedSeat | None) -> bool:
    """Say whether a limit has left a dialog of its own, which we never answer, and nobody is there to close it."""
    if not observed or observed.attended:
        return False
    return observed.screen_state.dialog or observed.screen_state.box == Box.HIDDEN


def _relay(case: _Case) -> bool:
    """Begin to move a seat whose context is nearly full to a fresh conversation, or take the next step of that."""
    store = case.context.store
    seat = case.seat
    is_halted = case.snapshot.may_not_spend(seat)
    if seat.relay.stage == RelayStage.READY:
        return False
    if not seat.relay.stage:
        if is_halted or not _needs_relay(case):
            return False
        handover.set_stage(store, seat, Relay(RelayStage.WANTED, f"its context was {seat.usage.context:.0f}% full"))
        return True
    if is_halted:  # A note would cost a turn, and the user's messages must not wait for one.
        handover.withdraw_request(store, seat.relay)
        handover.set_stage(store, seat, Relay(RelayStage.READY, seat.relay.why))
        return True
    other_agents = [other for other in case.team if other.is_agent and other is not seat]
    free_agents = [other for other in other_agents if case.snapshot.is_free_for_errand(other)]
    return handover.advance(store, case.rig, seat, _is_between_turns(case), free_agents)


def _is_between_turns(case: _Case) -> bool:
    if not case.observed:
        return case.seat.state == SeatState.ASLEEP
    return case.observed.at_rest and not case.observed.attended and not case.snapshot.is_typing_to(case.seat)


def _needs_relay(case: _Case) -> bool:
    seat = case.seat
    row = case.row
    if not (case.observed and _is_between_turns(case) and idleness.is_context_full(seat, case.rig.rules)):
        return False
    if seat.focus.next or (seat.focus.row and not row):
        return False  # It has finished with this conversation, so a note would waste a turn.
    if not row:
        return True
    launches = [*case.context.store.launches.ended_since(seat.name, row.moved_at), case.observed.launch]
    return not idleness.relayed_enough([launch for launch in launches if launch.started_at > row.moved_at])


def _must_be_left_alone(case: _Case, observed: ObservedSeat) -> bool:
    seat = case.seat
    if observed.attended or seat.relay.stage or case.snapshot.may_not_spend(seat):
        return True
    return bool(seat.focus.next) and not observed.launch.turn_at  # It is about to change conversation.


def _step_for_forgotten_work(case: _Case, observed: ObservedSeat) -> EscalationStep | None:
    """Remind an idle builder, once, of work that belongs to no row and that it has not submitted."""
    seat = case.seat
    if not seat.has_unsubmitted_work or seat.role != "implementer":
        return None
    if observed.pane.attached or seat.name in case.snapshot.asking:
        return None
    if observed.launch.reminded_of and not observed.launch.reminder:  # It was told when its turn ended.
        return None
    if seat.escalation.steps or time.time() - seat.since < escalation.REMIND_AFTER:
        return None
    return EscalationStep.REMIND


def _excuse(snapshot: SweepSnapshot, observed: ObservedSeat, now: float) -> str | None:
    """Say why a seat is not expected to be making progress, or return None if it is.

    The reason is empty if it goes without saying.
    """
    seat = observed.seat
    pane = observed.pane
    stuck_after = snapshot.rigs[seat.rig].rules.stuck_after
    if seat.name in snapshot.queueing:
        return "it waits for a slot for a heavy job"
    if observed.activity == SeatState.WORKING:
        return None
    if observed.is_blocked:
        is_looked_at = pane.attached and now - pane.touched_at < stuck_after
        return "" if is_looked_at else None
    if observed.activity != SeatState.IDLE or not _has_something_to_do(snapshot, seat):
        return ""
    if seat.name in snapshot.asking:
        return "it waits for the human's answer"
    if seat.rig in snapshot.halted:
        return budgets.REASONS[snapshot.halted[seat.rig].kind]
    talked_at = max(seat.human_at, pane.touched_at if pane.attached else 0)
    return "a human is talking to it" if 0 <= now - talked_at < stuck_after else None


def _has_something_to_do(snapshot: SweepSnapshot, seat: Seat) -> bool:
    has_reminder = any(message.notice == Notice.REMINDER for message in snapshot.messages_for(seat))
    return seat.name in snapshot.owned_rows or has_reminder or snapshot.has_unread_keys(seat)
