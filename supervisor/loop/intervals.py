"""When the next pass is needed, if nothing wakes the supervisor before."""

import time
from collections.abc import Collection, Mapping, Sequence

from supervisor.context import Context
from supervisor.host.tmux import Pane
from supervisor.model.seats import Launch, Seat, SeatState
from supervisor.seats.observe import GLANCE_EVERY, SETTLED, ObservedSeat
from supervisor.workers import MANY

# Seconds between passes.
IDLE = 1.0
CHANGING = 0.1
TYPING = 0.02
SLOW = 15  # For a team that has no work,
LISTING = 2.0  # whose panes are meanwhile listed this often.

BRISK = 2.0  # A screen lags behind hooks and keys, so for this long after one it is watched closely.
SILENT = 30  # Polling is slow only when no pane has printed for so long.
REST_PER_CPU_SECOND = 15  # After a pass while many seats start.
LONGEST_REST = 0.3


def pause(
    context: Context,
    seats: Sequence[Seat],
    observed_seats: Mapping[str, ObservedSeat],
    left_to_work: Collection[str],
    cpu: float,
) -> float:
    """Return the seconds to wait after a pass that took so much CPU."""
    starting = sum(seat.state == SeatState.STARTING for seat in seats)
    if starting >= MANY:  # Each step of each start wakes us, and the seats need the cores more.
        time.sleep(min(LONGEST_REST, REST_PER_CPU_SECOND * cpu))
    now = time.time()
    had_hook = any(abs(now - _state_reported_at(observed.launch)) < BRISK for observed in observed_seats.values())
    pending = context.store.messages.pending()
    pauses = [CHANGING if starting or had_hook else IDLE]
    if not (starting or had_hook or pending) and _is_steady(context, seats, observed_seats, left_to_work):
        return GLANCE_EVERY
    for message in pending:
        since_typed = abs(now - (message.typed_at or 0))
        if message.seat in observed_seats and since_typed < BRISK:
            until_enter = observed_seats[message.seat].runtime.paste_delay - since_typed
            is_settling = until_enter > 0 and not message.enters  # A paste needs no pass before its Enter is due.
            pauses.append(until_enter if is_settling else TYPING)
    return min(pauses)


def _is_steady(
    context: Context, seats: Sequence[Seat], observed_seats: Mapping[str, ObservedSeat], left_to_work: Collection[str]
) -> bool:
    """Say whether some seats are in long turns, whose ends will wake the supervisor, and nothing else has changed."""
    if not left_to_work or context.is_shared:  # There, each pass renews the host's lease.
        return False
    if any(observed.pane.attached or observed.launch.interrupt for observed in observed_seats.values()):
        return False
    now = time.time()
    return all(seat.name in left_to_work or now - seat.since > SETTLED for seat in seats)


def _state_reported_at(launch: Launch) -> float:
    """Return when a hook last changed what the screen should show. A tool call in the middle of a turn does not."""
    return launch.prompt_at if launch.hook == SeatState.WORKING else launch.hook_at


class SlowPolling:
    """While a team has nothing to do, a pass only lists the panes, to see that none has printed, died or gone."""

    def __init__(self) -> None:
        self.until = 0.0
        self.panes: Mapping[str, Pane] = {}

    def consider(self, context: Context, seats: Sequence[Seat], panes: Mapping[str, Pane]) -> None:
        """Begin to poll slowly if nothing is going on. It is called after a full pass in which no job ran."""
        now = time.time()
        if context.is_shared:  # There, a full pass renews the host's lease.
            return
        if not panes or any(now - pane.output_at < SILENT for pane in panes.values()):
            return
        if any(seat.state not in (SeatState.IDLE, SeatState.ASLEEP, SeatState.STOPPED) for seat in seats):
            return
        if not _has_work(context, now + SLOW):
            self.until = time.monotonic() + SLOW
            self.panes = panes

    def end(self) -> None:
        self.until = 0

    def continues(self, context: Context) -> bool:
        """Say whether the next full pass can still wait. If not, slow polling ends."""
        until = self.until
        self.until = 0  # So that it ends if tmux fails too.
        if time.monotonic() >= until:
            return False
        panes = {pane.seat: pane for pane in context.tmux.panes() if pane.launch}
        if panes != self.panes:
            return False
        self.until = until
        return True


def _has_work(context: Context, before: float) -> bool:
    """Say whether there is an open row, a pending message, a button to tap, or a schedule due before that time."""
    store = context.store
    for rig in store.rigs.all():
        due_times = [schedule.next_at for schedule in store.schedules.of(rig.name) if schedule.next_at]
        if store.rows.counts(rig.name) or any(at < before for at in due_times):
            return True
    return bool(store.messages.pending() or store.buttons.live())
