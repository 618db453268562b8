"""Tool calls that a CLI has refused by its own rules, where the guard would have let them through."""

import json
import time
from contextlib import suppress

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.seats import Seat
from supervisor.model.text import clean
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.parsing import time_of
from supervisor.store.store import Store

# So many refusals within so many seconds are more than a model's one wrong try.
REPEATED = 3
WITHIN = 3600


def in_log(runtime: Runtime, lines: bytes, since: float) -> list[str]:
    """List the refused calls in a piece of a CLI's log. Neither Claude Code nor Codex fires a hook for one."""
    marks = [mark for mark in runtime.denial_marks if mark in lines]
    if not marks:
        return []
    calls = []
    for line in lines.split(b"\n"):
        if not any(mark in line for mark in marks):
            continue
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            entry = json.loads(line)
            call = runtime.parse_denial(entry) if time_of(entry) >= since else None
            if call:
                calls.append(call)
    return calls


def record(store: Store, seat: Seat, what: str) -> None:
    """Log a refused call, and ask the user if it keeps happening."""
    store.log("seat.denied", seat, what=clean(what)[:500])
    if any((ask.kind, ask.seat) == (AskKind.DENIED, seat.name) for ask in store.asks.open(seat.rig)):
        return
    since = max(time.time() - WITHIN, store.asks.last_answered(seat.rig, AskKind.DENIED))
    recent = store.events.lately(store.events.cursor_at(since), REPEATED, type="seat.denied", seat=seat.name)
    if len(recent) < REPEATED:
        return
    lines = [
        f"{seat.runtime} keeps refusing what {seat.name} tries, by its own settings and not by rig's guard:",
        *(f"- {event.data['what']}" for event in recent),
        "If that is wrong, change those settings or the seat's `permissions`. Your answer goes to the seat.",
    ]
    asks.raise_ask(store, Ask(seat.rig, AskKind.DENIED, "\n".join(lines), seat=seat.name))
