"""How a race stands, and what it does next."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from supervisor.model.names import HUMAN
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, StageKind
from supervisor.rules import availability, submitted
from supervisor.rules.races import finalists, is_picking, is_ready, raced_stage


class RaceStep(Enum):
    """What a race does next."""

    REST = "nothing: the row is held, paused or with its reviewer"
    WAIT = "wait for attempts that are moving"
    STALL = "wait a while longer for attempts that are not"
    PICK = "have a reviewer choose"
    ADOPT = "go on with the only attempt that is left"
    GIVE_UP = "go on with none"
    REOPEN = "take the choice back from the reviewer, since an attempt has changed"
    ABANDON = "end the race, since the row has been sent elsewhere"


class Standing(NamedTuple):
    step: RaceStep
    ready: tuple[Row, ...] = ()
    unfinished: tuple[Row, ...] = ()


def judge(row: Row, attempts: Sequence[Row], seats: Sequence[Seat], rules: RigSettings, now: float) -> Standing:
    """Decide a race's next step from its open attempts."""
    ready = tuple(attempt for attempt in attempts if is_ready(attempt, rules))
    unfinished = tuple(attempt for attempt in attempts if attempt not in ready)
    if is_picking(row):
        is_current = finalists(ready) == row.race.finalists
        step = RaceStep.REST if is_current or row.state == RowState.BLOCKED else RaceStep.REOPEN
    elif not row.lands or row.current_stage != raced_stage(row):
        step = RaceStep.ABANDON
    elif row.state != RowState.ACTIVE or row.hold:
        step = RaceStep.REST
    elif unfinished and not _is_stalled(row, ready, unfinished, seats, rules):
        step = RaceStep.WAIT
    elif unfinished and (row.race.stalled_at is None or now - row.race.stalled_at < rules.stuck_after):
        step = RaceStep.STALL
    elif len(ready) > 1:
        step = RaceStep.PICK
    else:
        step = RaceStep.ADOPT if ready else RaceStep.GIVE_UP
    return Standing(step, ready, unfinished)


def _is_stalled(
    row: Row, ready: Sequence[Row], unfinished: Sequence[Row], seats: Sequence[Seat], rules: RigSettings
) -> bool:
    """Say whether some attempts are through, and none of the others is moving."""
    if len(unfinished) == len(row.race.rows):
        return False
    if not ready and all(attempt.state == RowState.QUEUED for attempt in unfinished):
        return False  # Without them, the row would only wait for the same seats.
    at_work = {HUMAN, *(seat.name for seat in seats if seat.state in availability.AT_WORK)}
    for attempt in unfinished:
        if attempt.owner in at_work or (submitted.is_due(attempt, rules) and not attempt.problems.last_error):
            return False
    return True


def describe(row: Row, standing: Standing) -> str:
    """Say how a race stands, and what it waits for."""
    total = len(row.race.rows)
    being_built = [attempt for attempt in standing.unfinished if attempt.owner]
    waiting = [attempt for attempt in standing.unfinished if not attempt.owner]
    being_checked = [attempt for attempt in waiting if attempt.current_stage.kind == StageKind.REVIEW]
    counts = {
        "being built": len(being_built),
        "being checked": len(being_checked),
        "ready": len(standing.ready),
        "out": total - len(standing.ready) - len(standing.unfinished),
        "waiting": len(waiting) - len(being_checked),
    }
    text = f"{total} attempts: " + ", ".join(f"{count} {how}" for how, count in counts.items() if count)
    first = next((attempt for attempt in waiting if attempt not in being_checked and attempt.reason), None)
    return f"{text}. Row {first.id}: {first.reason}" if first else text
