"""Gathering the signs of progress of one launch. A new supervisor starts them afresh, and so errs towards patience."""

import re
import time
from collections.abc import Sequence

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

ECHO = 5.0  # A reminder and its receipt show on the screen and in the hooks, and are no progress of the agent's.
BUSY = 0.05  # Of one core. An idle server uses less.
REMEMBERED_LINES = 2000


Sample = tuple[float, dict[int, float]]


def _measure(launch: Launch) -> Sample:
    return time.time(), processes.work_done(stopping.TAG, launch.id, launch.pid, launch.ready_at or time.time())


def _busy(before: Sample, after: Sample, share: float = BUSY) -> bool:
    used = sum(max(0, seconds - before[1].get(pid, 0)) for pid, seconds in after[1].items())
    return used >= share * (after[0] - before[0])


def children_busy(launch: Launch) -> bool:
    """Over so short a time one hook would pass for work, so it takes more."""
    before = _measure(launch)
    time.sleep(0.4)
    return _busy(before, _measure(launch), 3 * BUSY)


class ProgressTracker:
    def __init__(self, observed: ObservedSeat, now: float) -> None:
        echoed = observed.launch.hook_at < observed.seat.escalation.at + ECHO
        self.signs = ProgressSigns(now, hook=0 if echoed else min(now, observed.launch.hook_at))
        self.seen: dict[int, None] = {}
        self.screen: Screen | None = None
        self.hook_at = observed.launch.hook_at
        self.echo_until = now
        self.probe_started_at = 0.0
        self.held = False
        # The probe's thread writes only these two, each as a whole.
        self.sample: Sample | None = None
        self.probed = ProgressSigns(0)

    def excuse(self, now: float) -> None:
        self.signs = self.signs._replace(since=now)
        self.sample = None

    def update(
        self, observed: ObservedSeat, rig: Rig, row: Row | None, waiting: Sequence[Message], now: float
    ) -> ProgressSigns:
        ours = [message.typed_at or 0 for message in waiting if message.notice == Notice.REMINDER]
        latest = max(observed.seat.escalation.at, observed.launch.interrupted_at, *ours)
        self.echo_until = max(self.echo_until, latest + min(ECHO, rig.rules.stuck_after / 2))
        counts = now > self.echo_until
        pulse = self.signs
        if observed.launch.hook_at != self.hook_at and (
            counts or observed.launch.calls.novel_at == observed.launch.hook_at
        ):
            pulse = pulse._replace(hook=now)
        if self._new_lines(observed) and counts:
            pulse = pulse._replace(output=now)
        self.hook_at = observed.launch.hook_at
        probed = self.probed
        self.signs = pulse._replace(
            row=min(now, row.moved_at) if row else now if self.held else pulse.row,
            tree=probed.tree,
            cpu=probed.cpu,
            probed_at=probed.probed_at,
            trouble=probed.trouble,
        )
        self.held = row is not None
        return self.signs

    def _new_lines(self, observed: ObservedSeat) -> bool:
        if observed.screen is self.screen:
            return False
        self.screen = observed.screen
        patterns = observed.runtime.patterns
        spinner = patterns.get("spinner") or patterns.get("working")
        shown = {hash(mask(line)) for line in set(observed.screen.lines) if not (spinner and re.search(spinner, line))}
        new = shown - self.seen.keys()
        if len(self.seen) > 2 * REMEMBERED_LINES:
            self.seen = dict.fromkeys(list(self.seen)[-REMEMBERED_LINES:])
        self.seen |= dict.fromkeys(shown)
        return bool(new)

    def wants_probe(self, observed: ObservedSeat, rig: Rig, now: float) -> bool:
        """A seat whose hooks or screen show progress costs neither git nor the process table anything."""
        pulse = self.signs
        interval = stuck.probe_interval(rig.rules)
        shown = max(pulse.since, stuck.last_progress(pulse._replace(tree=0, cpu=0), observed.launch, now))
        return (now - shown >= interval or observed.seat.escalation.rung > 0) and abs(
            now - self.probe_started_at
        ) >= interval

    def probe(self, rig: Rig, seat: Seat, launch: Launch) -> None:
        """In a worker. Use of the processor takes two samples, so the first one settles nothing."""
        now = time.time()
        before = self.sample
        try:
            changed_at = workspace.of(rig, seat).changed_at()
            self.sample = sample = _measure(launch)
        except (RigError, OSError) as error:
            self.probed = self.probed._replace(trouble=str(error))
            return
        # A file dated in the future would pass for progress for ever.
        probed = self.probed._replace(trouble="", tree=changed_at if changed_at <= time.time() else self.probed.tree)
        if before and now - before[0] <= 4 * stuck.probe_interval(rig.rules):
            probed = probed._replace(probed_at=now, cpu=now if _busy(before, sample) else probed.cpu)
        self.probed = probed
