"""The part of a sweep that brings the worktrees of seats without a row back to the trunk."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git import locate
from supervisor.loop import row_errors
from supervisor.loop.snapshot import Pass
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat, SeatState
from supervisor.seats import workspace
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat
from supervisor.workers import MANY, Workers

RETRY_AFTER = 20.0  # The seat's messages must not wait on a worktree that cannot be fixed.
FOLLOW_EVERY = 300.0
FOLLOWING_AT_ONCE = 2
STARTING_SECONDS = 30  # A start that takes longer is waiting for something other than the cores.


class _Stamp(NamedTuple):
    """A worktree is tidied again when any of these has changed."""

    state_since: float
    checkout: int | None
    trunk: object


class Tidying:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._tidied: dict[str, _Stamp] = {}  # By seat.
        self._failed_at: dict[str, float] = {}  # By seat.
        self._tidied_at: dict[str, float] = {}  # By seat.
        self._following: set[str] = set()  # The seats that are being tidied with nothing waiting for that.

    def sweep(self, this_pass: Pass, rig: Rig, seats: Sequence[Seat]) -> None:
        """Start on each free seat that has had a turn, or whose trunk has moved, since it was last tidied."""
        trunk_stamp = locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk))
        are_many_starting = sum(_is_starting(seat) for seat in seats) >= MANY
        are_many_idle = sum(seat.name not in this_pass.snapshot.owned_rows for seat in seats) >= MANY
        self._following &= this_pass.busy
        for seat in seats:
            if not _is_free(this_pass, seat):
                continue
            stamp = _Stamp(seat.since, seat.checkout, trunk_stamp)
            failed_lately = time.time() - self._failed_at.get(seat.name, 0) <= RETRY_AFTER
            if self._tidied.get(seat.name) == stamp or failed_lately:
                continue
            can_wait = are_many_idle and self._can_wait(this_pass, seat, stamp)
            if can_wait and (are_many_starting or not self._is_turn_to_follow(seat)):
                continue
            job = partial(self._tidy, seat=seat, stamp=stamp)
            if self.workers.start([seat.name], job, Task("tidying its worktree", seat)):
                this_pass.busy.add(seat.name)
                if can_wait:
                    self._following.add(seat.name)

    def _can_wait(self, this_pass: Pass, seat: Seat, stamp: _Stamp) -> bool:
        """Say whether a seat has only the trunk to follow, and nobody is about to use it."""
        observed = this_pass.observed_seats.get(seat.name)
        if seat.checkout is not None or seat.name in this_pass.snapshot.messages:
            return False
        if observed and observed.pane.attached:
            return False
        last = self._tidied.get(seat.name)
        if last:
            return last.state_since == stamp.state_since
        return observed is not None and not observed.launch.prompt_at

    def _is_turn_to_follow(self, seat: Seat) -> bool:
        """Pace the idle seats of a large team. Each landing would otherwise cost a checkout for every one of them."""
        is_recent = 0 <= time.time() - self._tidied_at.get(seat.name, 0) < FOLLOW_EVERY
        return not is_recent and len(self._following) < FOLLOWING_AT_ONCE

    def _tidy(self, context: Context, seat: Seat, stamp: _Stamp) -> None:
        try:
            workspace.tidy(context, seat.name, self.workers.running)
            self._tidied[seat.name] = stamp._replace(checkout=None)
            self._tidied_at[seat.name] = time.time()
        except Exception as error:
            self._failed_at[seat.name] = time.time()
            row = None if seat.detached else context.store.rows.get(seat.checkout)
            if not row or row.owner or not row.current_stage.role:
                raise
            # The row waits for its branch, so it is the row's ask that tells the user.
            row_errors.record(context, row, RigError(f"{seat.local_name} cannot leave its branch. {error}"))


def _is_starting(seat: Seat) -> bool:
    return seat.state == SeatState.STARTING and time.time() - seat.since < STARTING_SECONDS


def _is_free(this_pass: Pass, seat: Seat) -> bool:
    snapshot = this_pass.snapshot
    if not this_pass.context.runs(seat) or seat.name in this_pass.busy:
        return False
    if seat.name in snapshot.owned_rows or snapshot.is_typing_to(seat):
        return False
    return _is_between_turns(seat, this_pass.observed_seats.get(seat.name))


def _is_between_turns(seat: Seat, observed: ObservedSeat | None) -> bool:
    if not observed:
        return not seat.launch and (seat.checkout is not None or seat.state == SeatState.ASLEEP)
    if observed.is_blocked and observed.launch.ready_at is None:  # It has had no turn.
        return True
    return observed.activity in (SeatState.IDLE, SeatState.LIMITED) and not observed.screen_state.working
