"""How each model has fared at each stage, from the records of the rows that it worked on."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from supervisor.model.events import Event
from supervisor.model.names import HUMAN
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import Assignment, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.usage import Usage
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.transitions import Move

GIVEN_UP = (EscalationStep.HAND_OVER, EscalationStep.ASK)


class Worker(NamedTuple):
    """What one line of the record is about. The model is empty if it is not known, and so is the stage of no row."""

    runtime: str
    model: str
    stage: str


class RowRecord(NamedTuple):
    """A row, with its records, oldest first."""

    row: Row
    assignments: Sequence[Assignment]
    failures: Sequence[Proof]
    returns: Sequence[Event]
    recovery_steps: Sequence[Event]


@dataclass
class Record:
    rows: int = 0
    taken_over: int = 0  # Rows whose stage another model had first.
    finished: int = 0  # Rows that are done, and on which it had the last word at its stage.
    judged: int = 0  # Rows on which at least one of its tries has passed or failed.
    first_pass: int = 0
    rounds: int = 0
    seconds: float = 0
    usage: list[Usage] = field(default_factory=list)


Spells = Mapping[str, Sequence[tuple[float, float]]]  # By seat, from when until when.


def add_up(
    rows: Sequence[RowRecord], usage: Iterable[Usage], limited: Spells, since: float, now: float
) -> dict[Worker, Record]:
    """Add up the work since a time. A model answers only for its own tries, time and spending."""
    records: dict[Worker, Record] = defaultdict(Record)
    for known in rows:
        by_worker: dict[Worker, list[Assignment]] = defaultdict(list)
        for assignment in known.assignments:
            if assignment.seat != HUMAN:
                by_worker[_worker(assignment)].append(assignment)
        for worker, own in by_worker.items():
            if (own[-1].ended_at or now) >= since:
                _add_row(records[worker], known, own)
                records[worker].seconds += sum(_seconds(each, limited.get(each.seat, ()), since, now) for each in own)

    by_seat: dict[str, list[Assignment]] = defaultdict(list)
    for assignment in sorted((each for known in rows for each in known.assignments), key=lambda each: each.started_at):
        by_seat[assignment.seat].append(assignment)
    for used in usage:
        records[_spender(used, by_seat[used.seat])].usage.append(used)
    return dict(records)


def _worker(assignment: Assignment) -> Worker:
    return Worker(assignment.runtime, assignment.model, assignment.stage)


def _spender(used: Usage, assignments: Sequence[Assignment]) -> Worker:
    """Find whose spending this is by its seat and its time, since in a race it is charged to another row."""
    if not used.row_id or not assignments:
        return Worker(used.runtime, used.model, "")
    position = bisect_right(assignments, used.at, key=lambda each: each.started_at)
    latest = assignments[max(0, position - 1)]
    following = assignments[position : position + 1]
    # Work that began with no row is charged to the row that it became.
    if latest.row_id != used.row_id and following and following[0].row_id == used.row_id:
        latest = following[0]
    return _worker(latest)


def _add_row(record: Record, known: RowRecord, own: Sequence[Assignment]) -> None:
    at_stage = [each for each in known.assignments if each.stage == own[0].stage]
    record.rows += 1
    record.taken_over += at_stage[0] != own[0]
    record.finished += known.row.state == RowState.DONE and at_stage[-1] == own[-1]
    if not any(stage.name == own[0].stage and stage.kind != StageKind.REVIEW for stage in known.row.stages):
        return  # Nothing judges a review.
    verdicts = [verdict for each in own if (verdict := _has_passed(known, each, at_stage)) is not None]
    if verdicts:
        record.judged += 1
        record.first_pass += verdicts[0]
        record.rounds += len(verdicts)


def _has_passed(known: RowRecord, tried: Assignment, at_stage: Sequence[Assignment]) -> bool | None:
    """Say whether a try has passed or failed. It has done neither if it is still open, or was cut short by no fault."""
    if tried.ended_at is None:
        return None
    if tried.outcome != Move.ADVANCE:
        return False if _got_stuck(known, tried) else None
    following = next((each for each in at_stage if each.id > tried.id), None)
    until = following.started_at if following else math.inf
    failures = [proof for proof in known.failures if tried.ended_at <= proof.created_at <= until]
    returns = [event for event in known.returns if tried.ended_at <= event.at <= until]
    if any(event.data.get("stage") == tried.stage for event in returns):
        return None if failures and _is_conflict(failures[-1]) else False
    if following:
        return None  # The user added to the row.
    if known.row.state == RowState.CANCELLED and failures and not _is_conflict(failures[-1]):
        return False
    return True if known.row.state == RowState.DONE else None


def _is_conflict(failure: Proof) -> bool:
    return failure.kind == ProofKind.MERGE and not failure.code  # It made no commit.


def _got_stuck(known: RowRecord, tried: Assignment) -> bool:
    """Say whether rig gave up on the seat, and took the row from it."""
    if tried.outcome not in (Move.RELEASE, Move.BLOCK):
        return False
    given_up = [event for event in known.recovery_steps if event.data.get("step") in GIVEN_UP]
    return any(tried.started_at <= event.at <= (tried.ended_at or 0) for event in given_up)


def _seconds(assignment: Assignment, limited: Sequence[tuple[float, float]], since: float, now: float) -> float:
    """Return how long a seat had a row in the period, less the time for which it was limited."""
    start = max(assignment.started_at, since)
    end = assignment.ended_at or now
    waited = sum(max(0, min(end, until) - max(start, began)) for began, until in limited)
    return max(0, end - start - waited)
