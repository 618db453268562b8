"""Starting a seat's process."""

import os
import time
from collections.abc import Callable

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files
from supervisor.inbox import messages
from supervisor.model.errors import Interrupted, RigError, explain
from supervisor.model.messages import Notice
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.seats import (
    DesiredState,
    Ending,
    Launch,
    LaunchCause,
    Relay,
    RelayStage,
    Seat,
    SeatChanges,
    SeatState,
)
from supervisor.rules import restarts
from supervisor.seats import (
    conversations,
    handover,
    launch_files,
    metering,
    transcript,
    upgrades,
    workspace,
    worktree_setup,
)
from supervisor.seats.state import set_state

RETRY_AFTER = 5


def start(
    context: Context, name: str, wanted: workspace.ShouldContinue, prepare: Callable[[Context, Seat], None]
) -> None:
    store = context.store
    seat = context.seat(name)
    if not context.runs(seat):
        return
    try:
        set_state(store, seat, SeatState.STARTING, "preparing its worktree")
        prepare(context, seat)
        rig = context.rig(seat.rig)
        workspace.ensure(context, rig, seat)
        try:
            workspace.run_setup(
                context,
                rig,
                seat,
                wanted,
                lambda command: set_state(store, seat, SeatState.STARTING, f"running {command}"),
            )
        except worktree_setup.SetupFailed as failure:
            # With work in the worktree, the agent may have broken set-up itself, and is the one who can mend it.
            # One that was only detected is the first check's to report, and keeps no seat from starting.
            if not (seat.checkout or seat.has_unsubmitted_work or "setup" in rig.rules.detected):
                advice = f"Correct worktree.setup, then: rig up {rig.name}"
                raise RigError(f"set-up failed. {failure}\n{advice}") from None
            store.log("seat.setup_failed", seat, output=str(failure))
        upgrades.await_program(context, seat, wanted)
        _spawn(context, rig, context.seat(name))
    except Interrupted:
        raise
    except (RigError, OSError) as error:
        fail(context, seat, explain(error) if isinstance(error, OSError) else str(error))


def fail(context: Context, seat: Seat, reason: str) -> None:
    """Whoever asked for the launch hears at once. With nobody waiting it counts as a death, since trouble may pass."""
    store = context.store
    rig = context.rig(seat.rig)
    now = time.time()
    cause = seat.relaunch or LaunchCause.RESTART
    awaited = cause in (LaunchCause.ASKED, LaunchCause.CHANGED)
    counts = not awaited and not files.full(context.home.root, rig.repo)  # A full disk has an ask of its own.
    with store.transaction():
        if not context.runs(context.seat(seat.name)):
            return
        launch = store.launches.get(context.seat(seat.name).launch)
        if not launch and counts:
            launch = Launch(os.urandom(8).hex(), seat.name, seat.host, cause, now)
            store.launches.add(launch)
        if launch:
            store.launches.update(
                launch, ended_at=now, ending=Ending.CRASHED if counts else Ending.STOPPED, output=reason
            )
        recent = store.launches.ended_since(seat.name, max(seat.forgiven_at, now - rig.rules.restart_window))
        delay = restarts.after_death(recent, rig.rules)[0] if counts else 0
        if awaited or delay is None:
            set_state(store, seat, SeatState.FAILED, reason, launch=None)
        else:
            set_state(store, seat, SeatState.STARTING, reason, launch=None, not_before=now + max(RETRY_AFTER, delay))


def _opening(context: Context, rig: Rig, seat: Seat) -> tuple[Seat, str | None, bool]:
    """The seat with the note that it starts from, the conversation to resume, and whether this is a relay."""
    store = context.store
    resumes = conversations.can_resume(seat)
    if seat.fresh:
        return seat._replace(note=""), None, False
    target = seat.focus.next
    if target:
        return seat._replace(note=target.note), target.id if resumes else None, False
    if seat.is_agent and not (resumes or seat.relay.stage) and store.messages.lately_typed(seat.name):
        why = "it is set to start afresh" if runtimes.of(seat).resumes else "its runtime cannot resume"
        seat = store.seats.update(seat, relay=Relay(RelayStage.READY, why))
    if seat.relay.stage == RelayStage.READY:
        return handover.compose(context, rig, seat), None, True
    return seat, seat.conversation if resumes else None, False


def _spawn(context: Context, rig: Rig, seat: Seat) -> None:
    store = context.store
    target = seat.focus.next
    cause = seat.relaunch or LaunchCause.RESTART
    if target and cause != LaunchCause.ASKED:
        cause = LaunchCause.SWITCH
    seat, resumed, relayed = _opening(context, rig, seat)
    launch = Launch(os.urandom(8).hex(), seat.name, seat.host, cause, time.time(), resumed)
    command = launch_files.write(context, rig, seat, launch)
    with store.transaction():
        now = context.seat(seat.name)
        changed = (now.wanted, now.runtime, now.spec, now.fresh) != (
            DesiredState.UP,
            seat.runtime,
            seat.spec,
            seat.fresh,
        )
        if changed or now.focus.next != target or now.evicted or not context.runs(now):
            return  # Changed while the files were written. The next sweep starts again.
        store.launches.add(launch)
        store.log("seat.launched", seat, cause=launch.cause, resumed=resumed)
        changes: SeatChanges = {
            "launch": launch.id,
            "relaunch": None,
            "fresh": False,
            "conversation": resumed or command.conversation,
            "focus": conversations.launched(store, rig, now, launch, relayed=relayed),
        }
        if target or not resumed:
            gauge = metering.restarted(seat.usage, launch.started_at)
            changes |= {"note": seat.note, "usage": gauge._replace(cost=target.cost) if target and resumed else gauge}
        if relayed or seat.fresh or target:
            handover.withdraw_request(store, now.relay)
            changes["relay"] = Relay()
        if relayed:
            store.log("relay.done", seat, reason=seat.relay.why, by=seat.relay.by or SUPERVISOR)
        set_state(store, seat, SeatState.STARTING, "waiting for its input box", **changes)
        _greet(context, seat, launch)
        _remind(context, rig, seat, launch)
    transcript.mark_launch(context.home.transcript(seat.name), launch)
    pid = context.tmux.start(
        seat.name,
        launch.id,
        context.home.seat(seat.name) / "launch.sh",
        transcript.write_pipe_script(context.home, seat.name),
    )
    store.launches.update(launch, pid=pid)


def _remind(context: Context, rig: Rig, seat: Seat, launch: Launch) -> None:
    """A seat that holds a row is set going again. One that holds none is told nothing, and so costs nothing."""
    store = context.store
    row = store.rows.owned_by(seat.name)
    if not row or not (assignment := store.assignments.current(row.id)):
        return
    waiting = [message.text for message in store.messages.pending(seat.name) if message.row_id == row.id]
    if launch.resumed and not waiting and launch.cause != LaunchCause.IDLE:
        messages.notify(store, rig, seat, "resumed", {"row": row}, row_id=row.id)
    elif not launch.resumed and assignment.brief not in waiting:
        messages.withdraw(store, seat.name, "the conversation was replaced", row.id)
        messages.post(store, seat, f"{assignment.brief}\n\n{seat.note}".strip(), row_id=row.id, notice=Notice.BRIEF)


def _greet(context: Context, seat: Seat, launch: Launch) -> None:
    """A relaunch of the supervisor's own, such as waking, goes unnoticed in a conversation that it resumes."""
    if launch.resumed and launch.cause not in (LaunchCause.ASKED, LaunchCause.RESTART):
        return
    waiting = [message.text for message in context.store.messages.pending(seat.name)]
    for text, on in seat.spec.startup if seat.is_agent else ():
        if ("resume" if launch.resumed else "fresh") in on and text not in waiting:
            messages.post(context.store, seat, text, notice=Notice.STARTUP)
