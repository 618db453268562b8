"""Finding a seat whose hooks do not fire. It has no guard and gives no receipts, so it must not work."""

import time
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host import files, spool
from supervisor.model.messages import Message, MessageState
from supervisor.model.seats import ReasonCode, SeatState
from supervisor.rules.screen import Box
from supervisor.seats import stopping
from supervisor.seats.observe import ObservedSeat
from supervisor.seats.state import set_state

PATIENCE = 20.0  # Less than the wait for a receipt, so that the message is kept for the next launch.


class HookCheck:
    def __init__(self) -> None:
        self.overdue_since: dict[str, float] = {}  # By launch.
        self.disk_full_at = 0.0

    def look_at_disk(self, context: Context) -> None:
        if files.full(context.home.root):
            self.disk_full_at = time.time()
            self.overdue_since.clear()

    def is_excused(self, context: Context, observed: ObservedSeat) -> bool:
        """Say whether a launch's hooks may have fired, and had no room for their reports.

        The disk may have been full only between two sweeps, or under an earlier supervisor. Then only the hook knows.
        """
        if spool.has_lost_an_item(context.home.spool(observed.seat.name)):
            return True
        return self.disk_full_at >= observed.launch.started_at

    def has_failed(self, observed: ObservedSeat, pending: Sequence[Message]) -> bool:
        """Say whether a launch's first hook has been overdue for too long."""
        if not _hook_is_overdue(observed, pending):
            self.overdue_since.pop(observed.launch.id, None)
            return False
        since = self.overdue_since.setdefault(observed.launch.id, time.monotonic())
        return time.monotonic() - since > PATIENCE


def _hook_is_overdue(observed: ObservedSeat, pending: Sequence[Message]) -> bool:
    if observed.launch.hook_at or not observed.runtime.receipts:
        return False
    if observed.seat.reason_code == ReasonCode.AWAITS_HOOKS:
        return True
    is_submitted = any(message.state == MessageState.TYPED and message.enters for message in pending)
    return is_submitted and observed.screen_state.box != Box.TEXT and not observed.screen_state.dialog


def try_again(context: Context, observed: ObservedSeat) -> None:
    """Stop a seat whose hooks have had no fair trial. The next sweep launches it."""
    stopping.stop(context, observed.seat.name, observed.pane, None)


def give_up(context: Context, observed: ObservedSeat) -> None:
    """Stop a seat whose hooks do not fire, and mark it as failed."""
    seat = observed.seat
    stopping.stop(context, seat.name, observed.pane, None)
    reason = (
        f"its hooks do not fire, so it has no guard and was stopped. {observed.runtime.hooks_advice}, "
        f"then: rig launch {seat.name}"
    )
    with context.store.transaction():
        if context.seat(seat.name).state == SeatState.STARTING:
            set_state(context.store, seat, SeatState.FAILED, reason)
