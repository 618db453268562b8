"""Gathering the signs of progress of one launch. A new supervisor starts them afresh, and so errs towards patience."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.host import processes
from supervisor.model.errors import RigError
from supervisor.model.messages import Message, Notice
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Launch, Seat
from supervisor.rules import stuck
from supervisor.rules.progress import mask
from supervisor.rules.screen import Screen
from supervisor.rules.stuck import ProgressSigns
from supervisor.seats import stopping, workspace
from supervisor.seats.observe import ObservedSeat

# A reminder and its receipt show on the screen and in the hooks, and are no progress of the agent's.
ECHO_SECONDS = 5.0
BUSY_SHARE = 0.05  # Of one core. An idle server uses less.
REMEMBERED_LINES = 2000


class Sample(NamedTuple):
    at: float
    cpu_seconds: dict[int, float]  # By process id.


def _measure(launch: Launch) -> Sample:
    now = time.time()
    return Sample(now, processes.work_done(stopping.TAG, launch.id, launch.pid, launch.ready_at or now))


def _was_busy(before: Sample, after: Sample, share: float = BUSY_SHARE) -> bool:
    used = sum(max(0, seconds - before.cpu_seconds.get(pid, 0)) for pid, seconds in after.cpu_seconds.items())
    return used >= share * (after.at - before.at)


def children_busy(launch: Launch) -> bool:
    """Say whether the agent's commands are using the processor now.

    Over so short a time one hook would pass for work, so the bar is higher than usual.
    """
    before = _measure(launch)
    time.sleep(0.4)
    return _was_busy(before, _measure(launch), 3 * BUSY_SHARE)


class ProgressTracker:
    def __init__(self, observed: ObservedSeat, now: float) -> None:
        is_echo = observed.launch.hook_at < observed.seat.escalation.at + ECHO_SECONDS
        self.signs = ProgressSigns(now, hook=0 if is_echo else min(now, observed.launch.hook_at))
        self.seen_lines: dict[int, None] = {}  # Their hashes, oldest first.
        self.screen: Screen | None = None
        self.hook_at = observed.launch.hook_at
        self.echo_until = now
        self.probe_started_at = 0.0
        self.owned_row = False
        # The probe's thread writes only these two, each as a whole.
        self.sample: Sample | None = None
        self.probed = ProgressSigns(0)

    def excuse(self, now: float) -> None:
        """Count the time without progress from now."""
        self.signs = self.signs._replace(since=now)
        self.sample = None

    def update(
        self, observed: ObservedSeat, rig: Rig, row: Row | None, pending: Sequence[Message], now: float
    ) -> ProgressSigns:
        """Take in what this pass shows, and return the signs of progress so far."""
        launch = observed.launch
        reminded_at = [message.typed_at or 0 for message in pending if message.notice == Notice.REMINDER]
        disturbed_at = max(observed.seat.escalation.at, launch.interrupted_at, *reminded_at)
        self.echo_until = max(self.echo_until, disturbed_at + min(ECHO_SECONDS, rig.rules.stuck_after / 2))
        is_past_echo = now > self.echo_until

        signs = self.signs
        if launch.hook_at != self.hook_at and (is_past_echo or launch.calls.novel_at == launch.hook_at):
            signs = signs._replace(hook=now)
        self.hook_at = launch.hook_at
        if self._has_new_lines(observed) and is_past_echo:
            signs = signs._replace(output=now)
        if row:
            signs = signs._replace(row=min(now, row.moved_at))
        elif self.owned_row:  # It has just let go of one.
            signs = signs._replace(row=now)
        self.owned_row = row is not None

        probed = self.probed
        self.signs = signs._replace(
            tree=probed.tree, cpu=probed.cpu, probed_at=probed.probed_at, trouble=probed.trouble
        )
        return self.signs

    def _has_new_lines(self, observed: ObservedSeat) -> bool:
        """Say whether the screen has a line that was not seen before, apart from spinners, and remember its lines."""
        if observed.screen is self.screen:
            return False
        changed = set(observed.screen.lines).difference(self.screen.lines if self.screen else ())
        self.screen = observed.screen
        patterns = observed.runtime.patterns
        spinner = patterns.get("spinner") or patterns.get("working")
        shown = {hash(mask(line)) for line in changed if not (spinner and re.search(spinner, line))}
        new = shown - self.seen_lines.keys()
        if len(self.seen_lines) > 2 * REMEMBERED_LINES:
            self.seen_lines = dict.fromkeys(list(self.seen_lines)[-REMEMBERED_LINES:])
        self.seen_lines |= dict.fromkeys(shown)
        return bool(new)

    def wants_probe(self, observed: ObservedSeat, rig: Rig, now: float) -> bool:
        """Say whether it is time to ask git and the process table. Hooks or output that show progress save that."""
        interval = stuck.probe_interval(rig.rules)
        unprobed_signs = self.signs._replace(tree=0, cpu=0)
        progress_at = max(self.signs.since, stuck.last_progress(unprobed_signs, observed.launch, now))
        is_in_doubt = now - progress_at >= interval or observed.seat.escalation.rung > 0
        return is_in_doubt and abs(now - self.probe_started_at) >= interval

    def probe(self, rig: Rig, seat: Seat, launch: Launch) -> None:
        """Look for changed files and for use of the processor. It runs in a worker.

        Use of the processor takes two samples, so the first probe settles nothing.
        """
        now = time.time()
        before = self.sample
        try:
            changed_at = workspace.of(rig, seat).changed_at()
            after = _measure(launch)
        except (RigError, OSError) as error:
            self.probed = self.probed._replace(trouble=str(error))
            return
        self.sample = after
        probed = self.probed._replace(trouble="")
        if changed_at <= time.time():  # A file dated in the future would pass for progress for ever.
            probed = probed._replace(tree=changed_at)
        if before and now - before.at <= 4 * stuck.probe_interval(rig.rules):
            probed = probed._replace(probed_at=now)
            if _was_busy(before, after):
                probed = probed._replace(cpu=now)
        self.probed = probed
