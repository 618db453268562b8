"""What each runtime and model has done and cost, as callers see it. A figure that is not known is null, never zero."""

import time

from typing_extensions import TypedDict

from supervisor.model.seats import SeatState
from supervisor.rules import track_record
from supervisor.rules.track_record import Record, RowRecord, Spells, Worker
from supervisor.rules.transitions import Move
from supervisor.store.store import Store


class ModelUsageView(TypedDict):
    """One runtime and model at one stage. With no stage, it is what that model spent on no row."""

    rig: str
    runtime: str | None
    model: str | None
    stage: str | None
    rows: int
    taken_over: int
    finished: int
    judged: int  # The number of rows behind the rate and the rounds.
    first_pass: int
    first_pass_rate: float | None  # From 0 to 1.
    rounds: float | None
    seconds: float | None
    tokens: int | None
    cost: float | None
    cost_per_finished: float | None


def usage_by_model(store: Store, rig: str, since: float) -> list[ModelUsageView]:
    now = time.time()
    usage = store.usage.by_model(rig, since)
    records = track_record.add_up(_row_records(store, rig, since), usage, _limited(store, rig, now), since, now)
    in_order = sorted(records, key=lambda worker: (not worker.stage, worker.stage, worker))
    return [_view(rig, worker, records[worker]) for worker in in_order]


def _row_records(store: Store, rig: str, since: float) -> list[RowRecord]:
    rows = store.rows.worked_on_since(rig, since)
    numbers = [row.id for row in rows]
    assignments = store.assignments.of_rows(numbers)
    proofs = store.proofs.of_rows(numbers)
    returns = store.events.of_rows(numbers, type=f"row.{Move.RETURN}")
    recovery_steps = store.events.of_rows(numbers, type="seat.nudged")
    return [
        RowRecord(
            row,
            assignments[row.id],
            [proof for proof in proofs[row.id] if not proof.passed],
            returns[row.id],
            recovery_steps[row.id],
        )
        for row in rows
    ]


def _limited(store: Store, rig: str, now: float) -> Spells:
    endings = [f"seat.{state}" for state in SeatState]
    spells: dict[str, list[tuple[float, float]]] = {}
    for seat, start, end in store.events.spells(rig, f"seat.{SeatState.LIMITED}", endings):
        spells.setdefault(seat, []).append((start, end or now))
    return spells


def _view(rig: str, worker: Worker, record: Record) -> ModelUsageView:
    costs = [used.cost for used in record.usage if used.cost is not None]
    return {
        "rig": rig,
        "runtime": worker.runtime or None,
        "model": worker.model or None,
        "stage": worker.stage or None,
        "rows": record.rows,
        "taken_over": record.taken_over,
        "finished": record.finished,
        "judged": record.judged,
        "first_pass": record.first_pass,
        "first_pass_rate": round(record.first_pass / record.judged, 4) if record.judged else None,
        "rounds": round(record.rounds / record.judged, 2) if record.judged else None,
        "seconds": round(record.seconds, 1) if record.rows else None,
        "tokens": sum(used.input + used.output for used in record.usage) or None,
        "cost": round(sum(costs), 4) if costs else None,
        "cost_per_finished": round(sum(costs) / record.finished, 4) if costs and record.finished else None,
    }
