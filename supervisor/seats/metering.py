"""Counting what a seat spends, and how full its context is, from what its CLI writes down."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor import runtimes
from supervisor.model.seats import ContextUsage, Cursor, Launch, Quota, Seat
from supervisor.model.usage import Usage
from supervisor.rules.status import Signal
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.results import TokenUsage
from supervisor.seats import account_records, denials
from supervisor.store.store import Store

MOST_BYTES = 2 << 20  # Bytes of one log in one sweep. A longer line is a pasted file or an image, and holds no usage.


class _LogNews(NamedTuple):
    usage: ContextUsage  # The seat's, as it now stands.
    spent: list[TokenUsage]
    with_quota: TokenUsage | None  # The last entry that reports one.
    denied_calls: list[str]  # Those that the CLI has refused.


def restarted(usage: ContextUsage, at: float, *, known: bool = True) -> ContextUsage:
    """Return the usage with which another conversation begins. The quota is the account's, and stays."""
    return ContextUsage(quota=usage.quota, since=at, cost=0 if known else None)


def _with_limits(usage: ContextUsage, window: int, quota: dict[str, Quota] | None) -> ContextUsage:
    """Take in a reported window and quota, and work out how full the context is."""
    usage = usage._replace(window=window or usage.window, quota=quota or usage.quota)
    if usage.occupied and usage.window:
        return usage._replace(context=min(100, round(100 * usage.occupied / usage.window, 1)))
    return usage


def _record_spending(store: Store, seat: Seat, launch: Launch, spent: Usage) -> None:
    """Store what was spent against the seat's row. The rest of the turn that submits a row is still that row's."""
    assignment = store.assignments.latest(seat.name)
    model = seat.spec.model or seat.usage.model
    row_id = None
    if assignment and (assignment.ended_at is None or assignment.ended_at >= launch.prompt_at):
        row = store.rows.get(assignment.row_id)
        row_id = row.attempt_of if row and row.attempt_of else assignment.row_id  # One budget covers a race.
        # A seat that has yet to be launched for its row still runs what it did before.
        if model and not assignment.model and (assignment.runtime, assignment.choice) == (seat.runtime, seat.choice):
            store.assignments.update(assignment, model=model)
    store.usage.add(spent._replace(row_id=row_id, runtime=seat.runtime, model=model))


def apply(store: Store, seat: Seat, launch: Launch, signal: Signal) -> Seat:
    """Record the cost, context, quota and model that a hook has reported. Return the seat as it then stands."""
    if signal.model and signal.model != seat.usage.model:
        seat = store.seats.update(seat, usage=seat.usage._replace(model=signal.model))
    usage = seat.usage
    if signal.cost is not None:
        # The total can fall: after a kill it resumes from what was last saved.
        if usage.cost is not None and signal.cost > usage.cost:
            _record_spending(
                store, seat, launch, Usage(signal.at, seat.rig, seat.name, None, cost=signal.cost - usage.cost)
            )
        usage = usage._replace(cost=signal.cost)
    if signal.context is not None:
        usage = usage._replace(context=min(100, signal.context))
    if signal.quota and signal.quota != usage.quota:  # A status line repeats its last reading whenever it is drawn.
        account_records.record_quota(store, seat, signal.quota, signal.at)
    usage = _with_limits(usage, signal.window, signal.quota)
    return seat if usage == seat.usage else store.seats.update(seat, usage=usage)


def read(store: Store, seat: Seat, launch: Launch) -> None:
    """Count what is new in a launch's logs.

    The cursors move in the transaction that records the usage, so nothing is counted twice.
    """
    if not launch.log:
        return
    runtime = runtimes.of(seat)
    grown = [path for path in runtime.usage_logs(Path(launch.log)) if _has_grown(seat.usage, path)]
    for path in grown:
        with store.transaction():
            current = store.seats.get(seat.name)
            if not current:
                return
            usage, readings, with_quota, denied_calls = _read_on(runtime, current.usage, path)
            if with_quota and with_quota.quota:
                account_records.record_quota(store, current, with_quota.quota, with_quota.at)
            for call in denied_calls:
                denials.record(store, current, call)
            if usage != current.usage:
                current = store.seats.update(seat, usage=usage)
            if readings:
                _record_spending(store, seat._replace(usage=current.usage), launch, _total(seat, readings))


def _total(seat: Seat, readings: list[TokenUsage]) -> Usage:
    return Usage(
        at=time.time(),
        rig=seat.rig,
        seat=seat.name,
        row_id=None,
        input=sum(reading.input for reading in readings),
        cached=sum(reading.cached for reading in readings),
        output=sum(reading.output for reading in readings),
    )


def _has_grown(usage: ContextUsage, path: Path) -> bool:
    try:
        return os.stat(path).st_size > usage.cursors.get(str(path), Cursor()).offset
    except OSError:
        return False


def _read_on(runtime: Runtime, usage: ContextUsage, path: Path) -> _LogNews:
    """Read on in a log."""
    cursor = usage.cursors.get(str(path), Cursor())
    data = _complete_lines(path, cursor.offset)
    spent = []
    with_quota = None
    for line in data.split(b"\n"):
        reading = _parse(runtime, line)
        if not reading:
            continue
        if reading.quota:
            with_quota = reading
        added = reading
        if reading.response == cursor.response:  # The same response again, which has only grown.
            added = reading._replace(input=0, cached=0, output=max(0, reading.output - cursor.output))
        cursor = Cursor(cursor.offset, reading.response, reading.output)
        if reading.at >= usage.since and (added.input or added.cached or added.output):
            spent.append(added)
        usage = usage._replace(occupied=reading.occupied or usage.occupied, model=reading.model or usage.model)
        usage = _with_limits(usage, reading.window, reading.quota)
    cursors = usage.cursors | {str(path): cursor._replace(offset=cursor.offset + len(data))}
    return _LogNews(usage._replace(cursors=cursors), spent, with_quota, denials.in_log(runtime, data, usage.since))


def _complete_lines(path: Path, offset: int) -> bytes:
    """Read on from an offset, but leave a last line that is still being written."""
    with path.open("rb") as log:
        log.seek(offset)
        data = log.read(MOST_BYTES)
    end = data.rfind(b"\n") + 1
    if not end and len(data) == MOST_BYTES:  # This is a part of a line that is too long to read.
        return data
    return data[:end]


def _parse(runtime: Runtime, line: bytes) -> TokenUsage | None:
    if b"usage" in line or b"token" in line:
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return runtime.parse_usage(json.loads(line))
    return None
