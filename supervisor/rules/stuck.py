"""Whether a seat is stuck. It has to be earned: every witness must have been asked, and none may show progress."""

from typing import NamedTuple

from supervisor.model.seats import Launch, SeatState
from supervisor.model.settings import RigSettings
from supervisor.model.text import age
from supervisor.rules.progress import circling

WITNESSES = {"hook": "hook", "output": "new output", "row": "row move", "tree": "worktree change", "cpu": "busy child"}


class ProgressSigns(NamedTuple):
    """When each kind of progress was last seen; 0 if it has not been."""

    since: float  # Nothing before this counts against the seat: it was unwatched, excused, or the machine slept.
    hook: float = 0
    output: float = 0
    row: float = 0
    tree: float = 0
    cpu: float = 0
    probed_at: float = 0  # When the worktree and the children were last both measured.
    trouble: str = ""  # Why they could not be.


class StuckVerdict(NamedTuple):
    state: SeatState | None = None  # In place of the one that the hooks and the screen give.
    reason: str = ""
    quiet: float = 0  # For how long nothing has progressed, as far as has been checked.


def probe_interval(rules: RigSettings) -> float:
    return min(rules.stuck_after / 4, 30)


def last_progress(pulse: ProgressSigns, launch: Launch, now: float) -> float:
    """While it goes round in circles, its hooks, output and children all stay busy and prove nothing."""
    if circling(launch.calls, now):
        return max(launch.calls.novel_at, pulse.row)
    return max(pulse.hook, pulse.output, pulse.row, pulse.tree, pulse.cpu)


def judge(
    pulse: ProgressSigns, launch: Launch, stuck_since: float | None, rules: RigSettings, now: float
) -> StuckVerdict:
    """For a seat that has work or is in a turn, and is not waiting for anybody."""
    if launch.turn_at and now - launch.turn_at >= rules.max_turn:
        return StuckVerdict(
            SeatState.STUCK, f"one turn has lasted over max_turn, {age(rules.max_turn)}", rules.max_turn
        )
    last = last_progress(pulse, launch, now)
    still_stuck = stuck_since is not None and last <= stuck_since
    quiet = max(0, pulse.probed_at - max(last, pulse.since))
    if pulse.trouble and not still_stuck and now - max(last, pulse.since) >= rules.stuck_after:
        return StuckVerdict(SeatState.UNKNOWN, f"it is quiet, and could not be checked: {pulse.trouble}")
    if circling(launch.calls, now) and (still_stuck or quiet >= rules.stuck_after):
        reason = f"going round in circles: {launch.calls.what!r} keeps giving the same result"
        return StuckVerdict(SeatState.STUCK, f"{reason}; nothing new for {age(max(0, pulse.probed_at - last))}", quiet)
    if still_stuck or quiet >= rules.stuck_after:
        return StuckVerdict(SeatState.STUCK, f"nothing has progressed: {_ages(pulse)}", quiet)
    silent = pulse.probed_at - max(pulse.since, pulse.hook, pulse.output, pulse.row)
    if not launch.turn_at and min(silent, pulse.probed_at - pulse.tree) >= rules.max_turn:
        return StuckVerdict(SeatState.STUCK, f"only a child has been busy for over max_turn: {_ages(pulse)}", silent)
    return StuckVerdict(None, f"quiet, not stuck: {_ages(pulse)}" if silent > 0 else "", quiet)


def _ages(pulse: ProgressSigns) -> str:
    """As of the last probe, so that the words do not change with every sweep."""
    if not pulse.probed_at:
        return "as before the supervisor was restarted"
    seen = {label: getattr(pulse, name) for name, label in WITNESSES.items()}
    return ", ".join(
        f"{label} {age(pulse.probed_at - at)} ago" if at else f"no {label} in {age(pulse.probed_at - pulse.since)}"
        for label, at in seen.items()
    )
