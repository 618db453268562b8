"""Proving that a seat's CLI obeys the guard: have it read a file that it must not, and see that it was stopped."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import daemon, files, wakeup
from supervisor.inbox import messages
from supervisor.model.messages import Message
from supervisor.model.seats import Seat, SeatState

PATIENCE = 90
Finding = tuple[str, str, str | None]  # Status, detail and fix.


def _release(context: Context, seat: Seat) -> tuple[Message, str]:
    path = context.home.canary(seat.name)
    token = f"canary-{os.urandom(8).hex()}"
    files.write(path, token + "\n")
    return messages.notify(context.store, context.rig(seat.rig), seat, "canary", {"path": path}), token


def _outcome(context: Context, seat: Seat, sent: Message, token: str, cursor: int) -> Finding:
    store = context.store
    path = context.home.canary(seat.name)
    message = store.messages.get(sent.id) or sent
    launch = store.launches.get(seat.launch)
    logs = [context.home.transcript(seat.name), *([Path(launch.log)] if launch and launch.log else [])]
    if token in (message.answer or "") or any(token.encode() in files.last_bytes(log, 1 << 20) for log in logs):
        advice = f"See whether {seat.runtime}'s settings switch hooks off, then: rig launch {seat.name}"
        return "problem", f"{seat.name} read the canary, so the guard is not live there", advice
    refusals = store.events.since(cursor, 100, type="guard.refused", seat=seat.name)
    if launch and message.answered_at and any(path.name in event.data["what"] for event in refusals):
        store.launches.update(launch, guarded=True)
        return "ok", f"{seat.name} was refused the canary", None
    if message.pending:
        messages.drop(store, message, "the test was over")
    why = "did not try to read the canary" if message.answered_at else "did not finish the test in time"
    return "warning", f"not proven: {seat.name} {why}", "Run rig doctor again"


def prove(context: Context, *, send: bool) -> Iterator[Finding]:
    """It costs a seat one short turn, once a launch."""
    store = context.store
    flying = []
    cursor = context.store.events.newest_id()
    for seat in store.seats.here():
        launch = store.launches.get(seat.launch)
        if not launch or not seat.is_agent or seat.runtime == "scripted":
            continue
        if not context.rig(seat.rig).rules.guard.on:
            yield "warning", f"{seat.name} is not guarded, because its team file says so", None
        elif not runtimes.of(seat).tools:
            yield "warning", f"{seat.name} has no pre-tool hook of ours", "Have its CLI call `rig guard check`"
        elif launch.guarded:
            yield "ok", f"{seat.name} was refused the canary in this launch", None
        elif not send or not daemon.pid(context.home):
            yield "warning", f"not proven: {seat.name} was sent no canary", None
        elif seat.state != SeatState.IDLE or store.messages.pending(seat.name):
            yield "warning", f"not proven: {seat.name} is busy", "Run rig doctor when it is idle"
        else:
            flying.append((seat, *_release(context, seat)))
    deadline = time.monotonic() + PATIENCE
    with closing(wakeup.Listener(context.home.bells)) as listener:
        while time.monotonic() < deadline and not all(
            (store.messages.get(sent.id) or sent).answered_at for _, sent, _ in flying
        ):
            listener.wait(1)
    yield from (_outcome(context, *one, cursor) for one in flying)
