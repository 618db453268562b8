"""Looking at every running seat at once."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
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

REDRAW_SECONDS = 3.0  # A screen caught between two frames is not yet an unknown one.
ANSWER_SECONDS = 60.0
SETTLED = 10  # A turn that has run for so many seconds is only kept an eye on,
GLANCE_EVERY = 5.0  # with this many between two readings of its screen.
TERMINAL_STARTS = 0.5
HUMAN_PAUSE = 60


class ObservedSeat(NamedTuple):
    """A running seat, with what its pane showed in this pass."""

    seat: Seat
    launch: Launch
    pane: Pane
    runtime: Runtime
    screen: Screen
    screen_state: ScreenState
    activity: SeatState = SeatState.UNKNOWN  # Its state, leaving aside whether it is stuck.

    @property
    def attended(self) -> bool:
        """Whether the user has typed here lately."""
        return self.pane.attached and time.time() - self.pane.touched_at < HUMAN_PAUSE

    @property
    def reports_start(self) -> bool:
        """Whether a hook is due as soon as its CLI has started."""
        return self.runtime.reports_start and not self.seat.spec.headless

    @property
    def is_blocked(self) -> bool:
        """Whether it shows a screen that nothing may be typed into, and that is not left to the user."""
        if self.activity == SeatState.NEEDS_INPUT:
            return self.seat.spec.permissions != "ask"
        return self.activity == SeatState.UNKNOWN

    @property
    def at_rest(self) -> bool:
        """Whether it is between turns, with nothing typed."""
        return self.activity == SeatState.IDLE and self.screen_state.box in (Box.EMPTY, Box.UNREAD)

    def known_dialog(self) -> dialog_menus.Dialog | None:
        """Return the dialog that it shows, if that is one that rig answers."""
        return dialog_menus.recognise(self.screen, self.screen_state, self.runtime.dialogs)


class Capture(NamedTuple):
    """A pane's screen, as it was last read."""

    output_at: int  # When the pane last printed, in whole seconds.
    first_seen_at: float  # When that time was first seen. For one more second the screen may change under it.
    is_final: bool  # It was read after that second, so it holds until the pane prints again.
    screen: Screen
    screen_state: ScreenState
    read_at: float


class Watcher:
    """Captures only the panes that have printed something since it last looked."""

    def __init__(self) -> None:
        self.captures: dict[str, Capture] = {}
        self.recognised_at: dict[str, float] = {}
        self.lookalikes: dict[str, Lookalikes] = {}
        self.not_read_again: set[str] = set()  # The launches left to work whose screens this pass has not read again.

    def look(
        self, context: Context, running: Sequence[tuple[Seat, Launch, Pane]], left_to_work: Collection[str] = ()
    ) -> list[ObservedSeat]:
        """Return each running seat with its screen. One whose screen could not be read is left out.

        The seats that are `left_to_work` print all the time, and may be given the screen of a few seconds ago.
        """
        now = time.time()
        earlier = self.captures
        self.captures = {}  # So that none is trusted if tmux fails.
        self.captures = _capture(context, running, earlier, left_to_work)
        reused = {
            launch
            for launch, capture in self.captures.items()
            if capture is earlier.get(launch) and not capture.is_final
        }
        self.not_read_again = {launch.id for seat, launch, _ in running if seat.name in left_to_work} & reused
        observed_seats = []
        for seat, launch, pane in running:
            capture = self.captures.get(launch.id)
            if not capture:
                continue
            screen_state = capture.screen_state
            if runtimes.is_custom(seat) and not seat.spec.headless:
                lookalikes = self.lookalikes.setdefault(launch.id, Lookalikes(now))
                screen_state = lookalikes.read(context.store, seat, launch, capture.screen, screen_state, now)
            observed_seats.append(ObservedSeat(seat, launch, pane, runtimes.of(seat), capture.screen, screen_state))
        self.lookalikes = {launch: known for launch, known in self.lookalikes.items() if launch in self.captures}
        self.recognised_at = {launch: self.recognised_at.get(launch, now) for launch in self.captures}
        return observed_seats

    def judge(
        self, context: Context, observed: ObservedSeat, assess: Callable[[ObservedSeat], StuckVerdict]
    ) -> ObservedSeat:
        """Record the state that a seat shows, or that `assess` puts in its place. Return the seat with that state."""
        now = time.time()
        if observed.launch.id not in self.not_read_again:
            observed = _with_unreported_changes(context, observed)
        shown = _status_of(observed, now)
        if self._may_pass_soon(observed, shown.state, now):
            return observed
        observed = _mark_turns(context, observed._replace(activity=shown.state), now)
        judged = _with_verdict(shown, assess(observed))
        seat = observed.seat
        if not seat.reconciled or judged != Status(seat.state, seat.reason, seat.reason_code):
            seat = set_state(context.store, seat, judged.state, judged.reason, reason_code=judged.code)
        return observed._replace(seat=seat)

    def _may_pass_soon(self, observed: ObservedSeat, state: SeatState, now: float) -> bool:
        """Say whether an unusual screen is too new to record. For an ordinary screen, note that it was seen."""
        launch = observed.launch.id
        unusual_for = now - self.recognised_at[launch]
        if state != SeatState.LIMITED and observed.known_dialog():
            return 0 <= unusual_for < ANSWER_SECONDS  # It is being answered, and matters only if that fails.
        if state == SeatState.UNKNOWN or _flashes_prompt(observed):
            return 0 <= unusual_for < REDRAW_SECONDS
        self.recognised_at[launch] = now
        return False


def _capture(
    context: Context,
    running: Sequence[tuple[Seat, Launch, Pane]],
    earlier: Mapping[str, Capture],
    left_to_work: Collection[str],
) -> dict[str, Capture]:
    """Read, in one call to tmux, the screens that may have changed. Return a capture for each launch."""
    without_new_output = {}
    captures = {}
    now = time.monotonic()
    for seat, launch, pane in running:
        old = earlier.get(launch.id)
        if old and seat.name in left_to_work and now - old.read_at < GLANCE_EVERY and not _shows_dialog(seat, old):
            captures[launch.id] = old
        if old and old.output_at == pane.output_at:
            without_new_output[launch.id] = old
            if old.is_final:
                captures[launch.id] = old

    screens = context.tmux.screens([pane for _, launch, pane in running if launch.id not in captures])
    for seat, launch, pane in running:
        if launch.id in screens:
            old = without_new_output.get(launch.id)
            first_seen_at = old.first_seen_at if old else now
            is_final = now - first_seen_at > 1
            screen_state = screen.read(screens[launch.id], runtimes.of(seat).patterns)
            captures[launch.id] = Capture(
                pane.output_at, first_seen_at, is_final, screens[launch.id], screen_state, now
            )
    return captures


def _shows_dialog(seat: Seat, capture: Capture) -> bool:
    known = runtimes.of(seat).dialogs
    return capture.screen_state.dialog or bool(dialog_menus.recognise(capture.screen, capture.screen_state, known))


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
    """Say whether a permission prompt is one that is shown only while our hook answers it, as in Claude Code."""
    is_answered = observed.seat.runtime in runtimes.BUILT_IN and observed.seat.spec.permissions != "ask"
    return is_answered and observed.screen_state.dialog and observed.launch.hook == SeatState.WORKING


def _reread(context: Context, observed: ObservedSeat) -> ObservedSeat:
    return observed._replace(
        seat=context.seat(observed.seat.name), launch=context.store.launches.get(observed.launch.id) or observed.launch
    )


def _with_unreported_changes(context: Context, observed: ObservedSeat) -> ObservedSeat:
    """Apply what the screen or the CLI's log shows and no hook has said. Return the seat as it then stands."""
    seat = observed.seat
    launch = observed.launch
    screen_state = observed.screen_state
    if not (screen_state.working or screen_state.dialog) and hooks.end_turn_from_log(context, seat, launch):
        return _reread(context, observed)
    signal = _signal_from_screen(observed)
    if signal:
        with context.store.transaction():
            hooks.apply(context.store, launch, signal)
        return _reread(context, observed)
    if _shows_new_limit(observed):
        return observed._replace(seat=rate_limits.enter(context.store, seat, Signal(), cut=True))
    return observed


def _signal_from_screen(observed: ObservedSeat) -> Signal | None:
    """Read from the screen that the provider has refused a turn, or that a conversation was resumed."""
    launch = observed.launch
    if observed.screen_state.dialog and launch.hook == SeatState.WORKING:
        refusal = observed.runtime.limit_on_screen(observed.screen)
        if refusal:
            return refusal._replace(at=time.time())
    if launch.resumed and not launch.confirmed and observed.runtime.shows_conversation(observed.screen, launch.resumed):
        return Signal(conversation=launch.resumed, passive=True)
    return None


def _shows_new_limit(observed: ObservedSeat) -> bool:
    """Say whether a turn has just left the words of a limit. Older ones would be read again after every retry."""
    seat = observed.seat
    launch = observed.launch
    if not observed.screen_state.limited or observed.screen_state.working or launch.turn_at or seat.limit.until:
        return False
    return seat.rested_at > max(seat.limit.at, launch.ready_at or 0)


def _mark_turns(context: Context, observed: ObservedSeat, now: float) -> ObservedSeat:
    """Note when a launch became ready, and when its turns begin and end."""
    store = context.store
    seat = observed.seat
    launch = observed.launch
    is_working = observed.activity == SeatState.WORKING
    is_idle = observed.activity == SeatState.IDLE
    was_working = launch.turn_at is not None
    becomes_ready = launch.ready_at is None and (is_idle or is_working)
    if not becomes_ready and is_working == was_working:
        return observed
    with store.transaction():
        if becomes_ready:
            store.launches.update(launch, ready_at=now)
            store.seats.update(seat, rested_at=seat.rested_at or now)
        turn_at = launch.turn_at or now
        store.launches.update(launch, turn_at=turn_at if is_working else None)
        if is_working and not observed.runtime.receipts:
            conversations.mark_used(store, seat.name, by_human=False)
        if launch.turn_at and is_idle:
            # With hooks, only they can say which prompt the turn answered.
            hooks.end_turn(store, seat, launch, Signal(at=0 if observed.runtime.receipts else now))
    return _reread(context, observed)


def last_lines(shown: Screen | str, lines: int = 12) -> str:
    """Return the end of a screen, to show to the user."""
    return tail(shown if isinstance(shown, str) else shown.text, lines, 200)
