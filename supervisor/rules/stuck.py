"""Whether a seat is stuck. Every sign of progress must have been checked, and none may show any."""

from typing import NamedTuple

from supervisor.model.seats import Launch, SeatState
from supervisor.model.settings import RigSettings
from supervisor.model.text import age
from supervisor.rules.progress import circling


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


def last_progress(signs: ProgressSigns, launch: Launch, now: float) -> float:
    """Return when a seat last made progress.

    While it repeats itself, its hooks, output and children all stay busy, and so do not count.
    """
    if circling(launch.calls, now):
        return max(launch.calls.novel_at, signs.row)
    return max(signs.hook, signs.output, signs.row, signs.tree, signs.cpu)


def judge(
    signs: ProgressSigns, launch: Launch, stuck_since: float | None, rules: RigSettings, now: float
) -> StuckVerdict:
    """Judge a seat that has work or is in a turn, and is not waiting for anybody."""
    if launch.turn_at and now - launch.turn_at >= rules.max_turn:
        return StuckVerdict(
            SeatState.STUCK, f"one turn has lasted over max_turn, {age(rules.max_turn)}", rules.max_turn
        )
    last = last_progress(signs, launch, now)
    still_stuck = stuck_since is not None and last <= stuck_since
    quiet = max(0, signs.probed_at - max(last, signs.since))
    if signs.trouble and not still_stuck and now - max(last, signs.since) >= rules.stuck_after:
        return StuckVerdict(SeatState.UNKNOWN, f"it is quiet, and could not be checked: {signs.trouble}")
    if circling(launch.calls, now) and (still_stuck or quiet >= rules.stuck_after):
        reason = f"going round in circles: {launch.calls.what!r} keeps giving the same result"
        return StuckVerdict(SeatState.STUCK, f"{reason}; nothing new for {age(max(0, signs.probed_at - last))}", quiet)
    if still_stuck or quiet >= rules.stuck_after:
        return StuckVerdict(SeatState.STUCK, f"nothing has progressed: {_ages(signs)}", quiet)
    silent = signs.probed_at - max(signs.since, signs.hook, signs.output, signs.row)
    if not launch.turn_at and min(silent, signs.probed_at - signs.tree) >= rules.max_turn:
        return StuckVerdict(SeatState.STUCK, f"only a child has been busy for over max_turn: {_ages(signs)}", silent)
    return StuckVerdict(None, f"quiet, not stuck: {_ages(signs)}" if silent > 0 else "", quiet)


def _ages(signs: ProgressSigns) -> str:
    """Say how old each sign was at the last probe, so that the words do not change with every sweep."""
    if not signs.probed_at:
        return "as before the supervisor was restarted"
    seen = {
        "hook": signs.hook,
        "new output": signs.output,
        "row move": signs.row,
        "worktree change": signs.tree,
        "busy child": signs.cpu,
    }
    return ", ".join(
        f"{label} {age(signs.probed_at - at)} ago" if at else f"no {label} in {age(signs.probed_at - signs.since)}"
        for label, at in seen.items()
    )
