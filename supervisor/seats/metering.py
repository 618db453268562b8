"""Counting what a seat spends, and how full its context is, from what its CLI writes down."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from supervisor import runtimes
from supervisor.model.seats import ContextUsage, Cursor, Launch, Quota, Seat
from supervisor.model.usage import Usage
from supervisor.rules.status import Signal
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.results import TokenUsage
from supervisor.seats import denials
from supervisor.store.store import Store

AT_ONCE = 2 << 20  # Bytes of one log in one sweep. A longer line is a pasted file or an image, and holds no usage.


def restarted(gauge: ContextUsage, at: float, *, known: bool = True) -> ContextUsage:
    """For another conversation. The quota is the account's, and stays."""
    return ContextUsage(quota=gauge.quota, since=at, cost=0 if known else None)


def _updated(gauge: ContextUsage, window: int, quota: dict[str, Quota] | None) -> ContextUsage:
    gauge = gauge._replace(window=window or gauge.window, quota=quota or gauge.quota)
    if gauge.occupied and gauge.window:
        return gauge._replace(context=min(100, round(100 * gauge.occupied / gauge.window, 1)))
    return gauge


def _spend(store: Store, seat: Seat, launch: Launch, usage: Usage) -> None:
    """The rest of the turn in which a seat hands a row in still belongs to that row."""
    held = store.assignments.latest(seat.name)
    row = held.row_id if held and (held.ended_at is None or held.ended_at >= launch.prompt_at) else None
    store.usage.add(usage._replace(row_id=row))


def apply(store: Store, seat: Seat, launch: Launch, signal: Signal) -> Seat:
    gauge = seat.usage
    if signal.cost is not None:
        # The total can fall: after a kill it resumes from what was last saved.
        if gauge.cost is not None and signal.cost > gauge.cost:
            _spend(store, seat, launch, Usage(signal.at, seat.rig, seat.name, None, cost=signal.cost - gauge.cost))
        gauge = gauge._replace(cost=signal.cost)
    if signal.context is not None:
        gauge = gauge._replace(context=min(100, signal.context))
    gauge = _updated(gauge, signal.window, signal.quota)
    return seat if gauge == seat.usage else store.seats.update(seat, usage=gauge)


def read(store: Store, seat: Seat, launch: Launch) -> None:
    """The cursors move in the transaction that records the usage, so nothing is counted twice."""
    runtime = runtimes.of(seat)
    grown = [path for path in (runtime.usage_logs(Path(launch.log)) if launch.log else ()) if _unread(seat.usage, path)]
    for path in grown:
        with store.transaction():
            now = store.seats.get(seat.name)
            if not now:
                return
            gauge, used, denied = _count(runtime, now.usage, path)
            for what in denied:
                denials.record(store, now, what)
            if gauge != now.usage:
                store.seats.update(seat, usage=gauge)
            if used:
                sums = (sum(getattr(reading, name) for reading in used) for name in ("input", "cached", "output"))
                _spend(store, seat, launch, Usage(time.time(), seat.rig, seat.name, None, *sums))


def _unread(gauge: ContextUsage, path: Path) -> bool:
    try:
        return os.stat(path).st_size > gauge.cursors.get(str(path), Cursor()).offset
    except OSError:
        return False


def _count(runtime: Runtime, gauge: ContextUsage, path: Path) -> tuple[ContextUsage, list[TokenUsage], list[str]]:
    """Read on in a log. Returns the gauge, what was used, and the calls that the CLI refused."""
    cursor = gauge.cursors.get(str(path), Cursor())
    used = []
    with path.open("rb") as log:
        log.seek(cursor.offset)
        data = log.read(AT_ONCE)
    whole = data.rfind(b"\n") + 1 or (len(data) if len(data) == AT_ONCE else 0)
    for line in data[:whole].split(b"\n"):
        reading = None
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            reading = runtime.parse_usage(json.loads(line)) if b"usage" in line or b"token" in line else None
        if not reading:
            continue
        new = reading
        if reading.response == cursor.response:
            new = reading._replace(input=0, cached=0, output=max(0, reading.output - cursor.output))
        cursor = Cursor(cursor.offset, reading.response, reading.output)
        used += [new] if reading.at >= gauge.since and (new.input or new.cached or new.output) else []
        gauge = _updated(gauge._replace(occupied=reading.occupied or gauge.occupied), reading.window, reading.quota)
    cursors = gauge.cursors | {str(path): cursor._replace(offset=cursor.offset + whole)}
    return gauge._replace(cursors=cursors), used, denials.in_log(runtime, data[:whole], gauge.since)
