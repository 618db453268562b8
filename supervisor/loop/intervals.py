"""When the next pass is needed, if nothing rings before."""

import time
from collections.abc import Mapping, Sequence

from supervisor.context import Context
from supervisor.host.tmux import Pane
from supervisor.model.seats import Seat, SeatState
from supervisor.seats.observe import ObservedSeat
from supervisor.workers import MANY

IDLE = 1.0
CHANGING = 0.1
TYPING = 0.02  # Seconds between passes.
BRISK = 2.0  # A screen lags behind hooks and keys, so for this long after one it is watched closely.
REST = 15
LONGEST_REST = 0.3  # After a pass while many seats start: as a multiple of its CPU, and in seconds.
SILENT = 30
DOZE = 5  # When no pane has printed for the first, a team with no work needs a whole pass at the second.


def pause(context: Context, seats: Sequence[Seat], views: Mapping[str, ObservedSeat], cpu: float) -> float:
    """After a pass that took so much CPU. A paste that is settling needs none before its Enter is due."""
    starting = sum(seat.state == SeatState.STARTING for seat in seats)
    if starting >= MANY:
        time.sleep(min(LONGEST_REST, REST * cpu))  # Each step of each start rings, and they need the cores more.
    now = time.time()
    pauses = [CHANGING if starting or any(abs(now - view.launch.hook_at) < BRISK for view in views.values()) else IDLE]
    for message in context.store.messages.pending():
        if message.seat in views and (waited := abs(now - (message.typed_at or 0))) < BRISK:
            left = views[message.seat].runtime.settle - waited
            pauses.append(left if left > 0 and not message.enters else TYPING)
    return min(pauses)


class SlowPolling:
    """While a team has nothing to do, a pass only lists the panes, to see that none has printed, died or gone."""

    def __init__(self) -> None:
        self.until = 0.0
        self.panes: Mapping[str, Pane] = {}

    def consider(self, context: Context, seats: Sequence[Seat], panes: Mapping[str, Pane]) -> None:
        """After a whole pass in which no job ran. Never on a shared store, where a pass renews the host's lease."""
        store = context.store
        now = time.time()
        if context.is_shared or any(now - pane.output_at < SILENT for pane in panes.values()):
            return
        if not panes or any(seat.state not in (SeatState.IDLE, SeatState.ASLEEP, SeatState.STOPPED) for seat in seats):
            return
        for rig in store.rigs.all():
            times = [schedule.next_at for schedule in store.schedules.of(rig.name) if schedule.next_at]
            if store.rows.counts(rig.name) or any(at < now + DOZE for at in times):
                return
        if not store.messages.pending():
            self.until = time.monotonic() + DOZE
            self.panes = panes

    def end(self) -> None:
        self.until = 0

    def lasts(self, context: Context) -> bool:
        until = self.until
        self.until = 0  # So that it ends if tmux fails too.
        if time.monotonic() < until and self.panes == {pane.seat: pane for pane in context.tmux.panes() if pane.launch}:
            self.until = until
        return bool(self.until)
