"""The part of a sweep that follows what seats have done: their usage, commands, transcripts and turns."""

import threading
import time
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host import secrets
from supervisor.loop.snapshot import Pass
from supervisor.model.rigs import Rig
from supervisor.model.seats import SeatState
from supervisor.seats import metering, recording, transcript
from supervisor.seats.failures import Task
from supervisor.seats.observe import SETTLED, ObservedSeat
from supervisor.work import guard_audit
from supervisor.workers import Workers

LOG_LAG = 30  # A CLI may write a turn's usage some time after its last hook.
RECORD_EVERY = 5  # Seconds between two looks at one seat's commands.
RECORD_IN_TURN_EVERY = 60  # Whoever asks for them on this host has them recorded first.
METER_IN_TURN_EVERY = 10


class SeatLogs:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._audited_prompt_at: dict[str, float] = {}  # For each seat, the start of the last turn that was audited.
        self._recorded_stamps: dict[str, object] = {}  # For each seat, how its file stood when it was last recorded.
        self._recorded_at: dict[str, float] = {}  # By seat.
        self._metered_at: dict[str, float] = {}  # By seat.
        self._recording_slot = threading.Semaphore(1)  # Many at once would only fight over the interpreter.
        self._archiving_slot = threading.Semaphore(1)  # Each archive is read whole, so many at once would need memory.

    def audit_turns(self, this_pass: Pass) -> None:
        """Start the guard's audit of each turn that has ended, before the seat's worktree can be switched."""
        for name, observed in this_pass.observed_seats.items():
            seat = observed.seat
            launch = observed.launch
            task = Task("looking at what its turn did", seat)
            is_new = task.failure or launch.prompt_at > self._audited_prompt_at.get(name, 0)
            is_due = is_new and observed.activity == SeatState.IDLE and this_pass.snapshot.rigs[seat.rig].rules.guard.on
            if not is_due or name in this_pass.busy:
                continue
            if self.workers.start([name], partial(guard_audit.run, seat=seat, launch=launch), task):
                self._audited_prompt_at[name] = launch.prompt_at
                this_pass.busy.add(name)

    def read(self, context: Context, rig: Rig, observed: ObservedSeat) -> None:
        """Count a seat's usage, record its commands, and archive its transcript if that has grown."""
        if time.time() - observed.pane.output_at > LOG_LAG and not observed.launch.turn_at:
            return  # Only a pane that has printed lately can have anything new.
        seat = observed.seat
        if self._is_metering_due(rig, observed):
            metering.read(context.store, seat, observed.launch)
        self._record_commands(context, observed)
        key = f"transcript of {seat.name}"
        if transcript.needs_rotating(context.home.transcript(seat.name)) and key not in self.workers.busy():
            task = Task("archiving its transcript", seat)
            self.workers.start(
                [key], partial(self._archive, observed=observed), task, self._archiving_slot, wakes=False
            )

    def _is_metering_due(self, rig: Rig, observed: ObservedSeat) -> bool:
        """Say whether to count a seat's usage now. Well into a turn, it can wait if no budget depends on it."""
        now = time.time()
        name = observed.seat.name
        can_wait = _is_in_long_turn(observed) and not rig.rules.limits_spending
        if can_wait and 0 <= now - self._metered_at.get(name, 0) < METER_IN_TURN_EVERY:
            return False
        self._metered_at[name] = now
        return True

    def _record_commands(self, context: Context, observed: ObservedSeat) -> None:
        seat = observed.seat
        every = RECORD_IN_TURN_EVERY if _is_in_long_turn(observed) else RECORD_EVERY
        if 0 <= time.time() - self._recorded_at.get(seat.name, 0) < every:
            return
        path = _file_to_record(context, observed)
        if not path:
            return
        key = f"record of {seat.name}"
        stamp = (path, observed.launch.hook_at, transcript.size_of(path))
        task = Task("recording its commands", seat)
        is_due = task.failure or self._recorded_stamps.get(seat.name) != stamp
        if is_due and key not in self.workers.busy():
            self._recorded_stamps[seat.name] = stamp
            self._recorded_at[seat.name] = time.time()
            self.workers.start([key], partial(recording.catch_up, seat=seat), task, self._recording_slot, wakes=False)

    def _archive(self, context: Context, observed: ObservedSeat) -> None:
        seat = observed.seat
        with self.workers.errors.logging(f"record of {seat.name}"):
            recording.catch_up(context, seat)  # This comes first, since it reads only the raw file.
        script = transcript.write_pipe_script(context.home, seat.name)
        reopen = partial(context.tmux.pipe, observed.pane, script)
        transcript.rotate(context.home.transcript(seat.name), secrets.masker(context.home.secrets), reopen)


def _is_in_long_turn(observed: ObservedSeat) -> bool:
    began_at = observed.launch.turn_at
    return began_at is not None and time.time() - began_at > SETTLED


def _has_had_turn(observed: ObservedSeat) -> bool:
    launch = observed.launch
    return bool(launch.prompt_at) or (launch.ready_at is not None and observed.seat.rested_at > launch.ready_at)


def _file_to_record(context: Context, observed: ObservedSeat) -> Path | None:
    """Return the file from which a seat's commands can be read now."""
    seat = observed.seat
    if recording.has_session_file(seat):
        return Path(observed.launch.log) if observed.launch.log else None
    # A pane makes most sense one turn at a time.
    if seat.is_agent and observed.activity != SeatState.WORKING and _has_had_turn(observed):
        return context.home.transcript(seat.name)
    return None
