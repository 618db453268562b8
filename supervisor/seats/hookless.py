"""Finding a seat whose hooks do not fire. It has no guard and gives no receipts, so it must not work."""

import time
from collections.abc import Sequence

from supervisor.model import status
from supervisor.model.records import Message, MessageState, SeatState
from supervisor.model.screen import Box
from supervisor.seats import ending
from supervisor.seats.site import Site
from supervisor.seats.state import set_state
from supervisor.seats.watch import View

PATIENCE = 20.0  # Less than the wait for a receipt, so that the message is kept for the next launch.


class Lookout:
    def __init__(self) -> None:
        self.overdue_since: dict[str, float] = {}  # By launch.

    def has_found(self, view: View, mail: Sequence[Message]) -> bool:
        if not _hook_is_overdue(view, mail):
            self.overdue_since.pop(view.launch.id, None)
            return False
        since = self.overdue_since.setdefault(view.launch.id, time.monotonic())
        return time.monotonic() - since > PATIENCE


def _hook_is_overdue(view: View, mail: Sequence[Message]) -> bool:
    if view.launch.hook_at or not view.runtime.receipts:
        return False
    if view.seat.reason == status.AWAITS_HOOKS:
        return True
    is_submitted = any(message.state == MessageState.TYPED and message.enters for message in mail)
    return is_submitted and view.sight.box != Box.TEXT and not view.sight.dialog


def give_up(site: Site, view: View) -> None:
    seat = view.seat
    ending.stop(site, seat.name, view.pane, None)
    reason = (
        f"its hooks do not fire, so it has no guard and was stopped. {view.runtime.hooks_advice}, "
        f"then: rig launch {seat.name}"
    )
    with site.store.transaction():
        if site.seat(seat.name).state == SeatState.STARTING:
            set_state(site.store, seat, SeatState.FAILED, reason)
