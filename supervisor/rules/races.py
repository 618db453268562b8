"""When a row races, who enters, and which attempts are through."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_uppercase

from supervisor.model.plan_entries import PlanEntry
from supervisor.model.pulls import Pull
from supervisor.model.races import Entrant, Finalist, Race
from supervisor.model.rows import Landing, MissionPart, Problems, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, Stage, StageKind
from supervisor.rules import submitted


def raced_stage(row: Row) -> Stage:
    """Return the stage that is raced, which is the last build."""
    return [stage for stage in row.stages if stage.kind == StageKind.BUILD][-1]


def pick_stage(row: Row) -> Stage:
    """Return the first review after that. An attempt stops there."""
    later = row.stages[row.stages.index(raced_stage(row)) :]
    return next(stage for stage in later if stage.kind == StageKind.REVIEW)


def why_not(row: Row) -> str | None:
    """Say why a row cannot race, if it cannot."""
    if row.attempt_of:
        return "it is itself an attempt"
    if row.children:
        return "it is an epic, which no seat builds"
    if not row.lands:
        return f"it is a {row.flow}, which lands nothing"
    if row.part in (MissionPart.CATCH_UP, MissionPart.FINAL):
        return "it merges a mission's branch"
    if row.pull.watched or row.pull.shared:
        return "its pull request has somebody else's commits"
    return None


def size(row: Row) -> int:
    """Count the attempts that the row's next build is to have. A row races once, unless it is asked to again."""
    wanted = row.race.asked or (1 if row.race.rows else row.attempts)
    return 1 if wanted == 1 or why_not(row) else wanted


def is_due(row: Row) -> bool:
    """Say whether a row waits for its race to start, or to go on."""
    return (row.race.is_on or size(row) > 1) and row.state == RowState.QUEUED and row.current_stage == raced_stage(row)


def is_picking(row: Row) -> bool:
    """Say whether the row's review is a choice among attempts."""
    return row.race.is_on and bool(row.race.finalists) and not row.exit and row.current_stage == pick_stage(row)


def unstarted(row: Row) -> Row:
    """Return the row as it would be if no seat had had it."""
    return row.with_changes(branch=None, stage_owners={}, avoid=(), author_family=None, retry_in_new_conversation=False)


def attempt_at(row: Row, now: float) -> Row:
    """Make an attempt. It has the row's terms and its work so far, but not its place among other rows."""
    attempt = unstarted(row).with_changes(assignee=None, offered_to=None, scope_claim=0, new_conversation_per_seat=True)
    return attempt._replace(
        id=0,
        attempt_of=row.id,
        attempts=1,
        race=Race(),
        state=RowState.QUEUED,
        reason="",
        created_at=now,
        moved_at=now,
        destination=None,
        key=None,
        after=(),
        follows_up=None,
        reverts=(),
        mission=None,
        slice=None,
        part=MissionPart.NONE,
        plan_entry=PlanEntry(),
        unticked=False,
        landing=Landing(fork=row.landing.fork),
        problems=Problems(),
        pull=Pull(),
    )


def root_of(row: Row) -> int:
    """Return the number by which the user knows a row or an attempt at it."""
    return row.attempt_of or row.id


def without_attempts(rows: Iterable[Row]) -> list[Row]:
    """Keep the rows that the user knows. To them, a race is one row."""
    return [row for row in rows if not row.attempt_of]


def sparing_a_picker(
    row: Row, entrants: Collection[Entrant], able: Sequence[Seat], seats: Sequence[Seat]
) -> list[Seat]:
    """Leave out of those `able` to build an attempt the last seat that could pick among them."""
    barred = {*row.authors, *(entrant.seat for entrant in entrants)}
    role = pick_stage(row).role
    pickers = {seat.name for seat in seats if seat.is_agent and seat.role == role} - barred
    return [seat for seat in able if pickers != {seat.name}] or list(able)


def is_ready(attempt: Row, rules: RigSettings) -> bool:
    """Say whether an attempt has been submitted, and has got through its examination."""
    is_waiting = attempt.state == RowState.QUEUED and attempt.current_stage.kind == StageKind.REVIEW
    return is_waiting and not submitted.is_due(attempt, rules)


def finalists(ready: Sequence[Row]) -> tuple[Finalist, ...]:
    """Label the attempts in the order of their commits' ids, which says nothing of who made them, or when."""
    in_order = sorted(ready, key=lambda attempt: attempt.head or "")
    return tuple(
        Finalist(label, attempt.id, attempt.head or "", attempt.routing.author_family)
        for label, attempt in zip(ascii_uppercase, in_order, strict=False)
    )


def is_kept_blind(seat: Seat, row: Row) -> bool:
    """Say whether a seat could build or judge the attempts of a race that is still undecided."""
    if not row.race.is_on or row.finished:
        return False
    return seat.name == row.owner or seat.name in row.race.seats or any(stage.role == seat.role for stage in row.stages)
