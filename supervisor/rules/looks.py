"""Where a summary begins: at the user's last look.

Looks that follow each other closely count as one visit. So the user can read the summary in the terminal, then open the
board, and see the same.
"""

from supervisor.model.rigs import Looked, Rig

SAME_VISIT = 1800  # Seconds.


def start(rig: Rig, now: float) -> float:
    """Return the time from which a summary tells what has happened."""
    looked = rig.looked
    since = looked.since if now - looked.at < SAME_VISIT else looked.at
    return max(since, rig.created_at)


def after_look(rig: Rig, at: float, *, is_done: bool = False) -> Looked:
    """Return the record of a look at the summary as it was `at` a time. If the user `is_done`, the visit ends."""
    since = start(rig, at)
    if is_done:
        since = max(since, at)
    return Looked(max(at, rig.looked.at), since)
