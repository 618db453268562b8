"""Finding a seat whose hooks do not fire. It has no guard and gives no receipts, so it must not work."""

import time
from collections.abc import Sequence

from supervisor.context import Context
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

    def has_found(self, view: ObservedSeat, mail: Sequence[Message]) -> bool:
        if not _hook_is_overdue(view, mail):
            self.overdue_since.pop(view.launch.id, None)
            return False
        since = self.overdue_since.setdefault(view.launch.id, time.monotonic())
        return time.monotonic() - since > PATIENCE


def _hook_is_overdue(view: ObservedSeat, mail: Sequence[Message]) -> bool:
    if view.launch.hook_at or not view.runtime.receipts:
        return False
    if view.seat.reason_code == ReasonCode.AWAITS_HOOKS:
        return True
    is_submitted = any(message.state == MessageState.TYPED and message.enters for message in mail)
    return is_submitted and view.screen_state.box != Box.TEXT and not view.screen_state.dialog


def give_up(context: Context, view: ObservedSeat) -> None:
    seat = view.seat
    stopping.stop(context, seat.name, view.pane, None)
    reason = (
        f"its hooks do not fire, so it has no guard and was stopped. {view.runtime.hooks_advice}, "
        f"then: rig launch {seat.name}"
    )
    with context.store.transaction():
        if context.seat(seat.name).state == SeatState.STARTING:
            set_state(context.store, seat, SeatState.FAILED, reason)
