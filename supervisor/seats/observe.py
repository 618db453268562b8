"""Looking at every running seat at once."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host.tmux import Pane
from supervisor.model.seats import Launch, ReasonCode, Seat, SeatState
from supervisor.model.text import tail
from supervisor.rules import dialog_menus, screen, status
from supervisor.rules.screen import Box, Screen, ScreenState
from supervisor.rules.status import Signal, Status
from supervisor.rules.stuck import StuckVerdict
from supervisor.runtimes.base import Runtime
from supervisor.seats import conversations, hooks, rate_limits
from supervisor.seats.screen_lookalikes import Lookalikes
from supervisor.seats.state import set_state

REDRAW = 3.0  # A screen caught between two frames is not yet an unknown one.
ANSWERING = 60.0
TERMINAL_STARTS = 0.5
HUMAN_PAUSE = 60


class ObservedSeat(NamedTuple):
    seat: Seat
    launch: Launch
    pane: Pane
    runtime: Runtime
    screen: Screen
    screen_state: ScreenState
    activity: SeatState = SeatState.UNKNOWN  # Its state, leaving aside whether it is stuck.

    @property
    def attended(self) -> bool:
        """A human has typed here lately."""
        return self.pane.attached and time.time() - self.pane.touched_at < HUMAN_PAUSE

    @property
    def reports_start(self) -> bool:
        return self.runtime.reports_start and not self.seat.spec.headless

    @property
    def is_blocked(self) -> bool:
        """It shows a screen that nothing may be typed into, and that the team file has not left to the user."""
        if self.activity == SeatState.NEEDS_INPUT:
            return self.seat.spec.permissions != "ask"
        return self.activity == SeatState.UNKNOWN

    @property
    def at_rest(self) -> bool:
        """Between turns, with nothing typed."""
        return self.activity == SeatState.IDLE and self.screen_state.box in (Box.EMPTY, Box.UNREAD)


class Capture(NamedTuple):
    output_at: int
    first_at: float  # When that was first seen. It is in whole seconds, so for one more the screen may change under it.
    final: bool
    screen: Screen
    sight: ScreenState


class Watcher:
    """Captures only the panes that have printed something since it last looked."""

    def __init__(self) -> None:
        self.captures: dict[str, Capture] = {}
        self.recognised_at: dict[str, float] = {}
        self.lookalikes: dict[str, Lookalikes] = {}

    def look(self, context: Context, running: Sequence[tuple[Seat, Launch, Pane]]) -> list[ObservedSeat]:
        now = time.time()
        old = self.captures
        self.captures = {}
        same = {
            p.launch: old[p.launch] for _, _, p in running if p.launch in old and old[p.launch].output_at == p.output_at
        }
        changed = {p.launch: p for _, _, p in running if not (p.launch in same and same[p.launch].final)}
        tick = time.monotonic()
        screens = context.tmux.screens(list(changed.values()))
        views = []
        for seat, launch, pane in running:
            runtime = runtimes.of(seat)
            if launch.id in screens:
                shown = screens[launch.id]
                first_at = same[launch.id].first_at if launch.id in same else tick
                capture = Capture(
                    pane.output_at, first_at, tick - first_at > 1, shown, screen.read(shown, runtime.patterns)
                )
            elif pane.launch not in changed:
                capture = old[launch.id]
            else:
                continue
            self.captures[launch.id] = capture
            sight = capture.sight
            if seat.runtime not in runtimes.BUILT_IN and not seat.spec.headless:
                lookalikes = self.lookalikes.setdefault(launch.id, Lookalikes(now))
                sight = lookalikes.read(context.store, seat, launch, capture.screen, sight, now)
            views.append(ObservedSeat(seat, launch, pane, runtime, capture.screen, sight))
        self.lookalikes = {launch: one for launch, one in self.lookalikes.items() if launch in self.captures}
        self.recognised_at = {launch: self.recognised_at.get(launch, now) for launch in self.captures}
        return views

    def judge(
        self, context: Context, observed: ObservedSeat, assess: Callable[[ObservedSeat], StuckVerdict]
    ) -> ObservedSeat:
        """Record the state that the view shows, or that `assess` puts in its place, and return the view with it."""
        now = time.time()
        observed = _corrected(context, observed)
        launch = observed.launch
        shown = _status_of(observed, now)
        doing = shown.state
        if doing != SeatState.LIMITED and dialog_menus.recognise(
            observed.screen, observed.screen_state, observed.runtime.dialogs
        ):
            if 0 <= now - self.recognised_at[launch.id] < ANSWERING:
                return observed  # It is being answered, and is nobody's business unless that fails.
        elif doing != SeatState.UNKNOWN and not _flashes_prompt(observed):
            self.recognised_at[launch.id] = now
        elif 0 <= now - self.recognised_at[launch.id] < REDRAW:
            return observed
        observed = _mark_turns(context, observed._replace(activity=doing), now)
        judged = _with_verdict(shown, assess(observed))
        seat = observed.seat
        if not seat.reconciled or judged != Status(seat.state, seat.reason, seat.reason_code):
            seat = set_state(context.store, seat, judged.state, judged.reason, reason_code=judged.code)
        return observed._replace(seat=seat)


def _status_of(observed: ObservedSeat, now: float) -> Status:
    if observed.seat.is_agent:
        return status.derive(
            observed.seat, observed.launch, observed.screen_state, now, hook_due=observed.reports_start
        )
    has_started = now - observed.launch.started_at > TERMINAL_STARTS
    return Status(SeatState.IDLE if has_started else SeatState.STARTING, "runs its command")


def _with_verdict(shown: Status, verdict: StuckVerdict) -> Status:
    """Put the verdict's state in place of the one that is shown, or else add its reason."""
    if verdict.state:
        return Status(verdict.state, verdict.reason)
    if not verdict.reason:
        return shown
    code = ReasonCode.NONE if shown.code == ReasonCode.READY else shown.code
    return Status(shown.state, f"{shown.reason}; {verdict.reason}", code)


def _flashes_prompt(observed: ObservedSeat) -> bool:
    """Claude Code shows a permission prompt for as long as our hook takes to answer it."""
    is_answered = observed.seat.runtime in runtimes.BUILT_IN and observed.seat.spec.permissions != "ask"
    return is_answered and observed.screen_state.dialog and observed.launch.hook == SeatState.WORKING


def _reread(context: Context, observed: ObservedSeat) -> ObservedSeat:
    return observed._replace(
        seat=context.seat(observed.seat.name), launch=context.store.launches.get(observed.launch.id) or observed.launch
    )


def _corrected(context: Context, observed: ObservedSeat) -> ObservedSeat:
    """After applying what no hook has said."""
    seat = observed.seat
    launch = observed.launch
    sight = observed.screen_state
    if not (sight.working or sight.dialog) and hooks.end_turn_from_log(context, seat, launch):
        return _reread(context, observed)
    if (
        sight.dialog
        and launch.hook == SeatState.WORKING
        and (refusal := observed.runtime.limit_on_screen(observed.screen))
    ):
        with context.store.transaction():
            hooks.apply(context.store, launch, refusal._replace(at=time.time()))
        return _reread(context, observed)
    if launch.resumed and not launch.confirmed and observed.runtime.shows_conversation(observed.screen, launch.resumed):
        with context.store.transaction():
            hooks.apply(context.store, launch, Signal(conversation=launch.resumed, passive=True))
        return _reread(context, observed)
    # Only words that a turn has just left count, or they would be read again after every retry.
    fresh = not seat.limit.until and seat.limit.at < seat.rested_at
    if sight.limited and not sight.working and fresh and not launch.turn_at and seat.rested_at > (launch.ready_at or 0):
        return observed._replace(seat=rate_limits.enter(context.store, seat, Signal(), cut=True))
    return observed


def _mark_turns(context: Context, observed: ObservedSeat, now: float) -> ObservedSeat:
    """Note when a launch became ready, and when its turns begin and end."""
    store = context.store
    seat = observed.seat
    launch = observed.launch
    becomes_ready = launch.ready_at is None and observed.activity in (SeatState.IDLE, SeatState.WORKING)
    if not becomes_ready and (launch.turn_at is not None) == (observed.activity == SeatState.WORKING):
        return observed
    with store.transaction():
        if becomes_ready:
            store.launches.update(launch, ready_at=now)
            store.seats.update(seat, rested_at=seat.rested_at or now)
        store.launches.update(
            launch, turn_at=(launch.turn_at or now) if observed.activity == SeatState.WORKING else None
        )
        if observed.activity == SeatState.WORKING and not observed.runtime.receipts:
            conversations.mark_used(store, seat.name, by_human=False)
        if launch.turn_at and observed.activity == SeatState.IDLE:
            # With hooks, only they can say which prompt the turn answered.
            hooks.end_turn(store, seat, launch, Signal(at=0 if observed.runtime.receipts else now))
    return _reread(context, observed)


def last_lines(shown: Screen | str, lines: int = 12) -> str:
    return tail(shown if isinstance(shown, str) else shown.text, lines, 200)
