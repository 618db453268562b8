"""Starting a seat's process."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files
from supervisor.inbox import messages
from supervisor.model.errors import Interrupted, RigError, explain
from supervisor.model.messages import Notice
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.seats import (
    ContextUsage,
    DesiredState,
    Launch,
    LaunchCause,
    LaunchEnding,
    Limit,
    Relay,
    RelayStage,
    Seat,
    SeatChanges,
    SeatState,
)
from supervisor.model.settings import StageKind
from supervisor.rules import restarts, steps
from supervisor.rules.transitions import Move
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
from supervisor.store.store import Store

RETRY_AFTER = 5


class _Opening(NamedTuple):
    """Which conversation a launch begins in."""

    seat: Seat  # With the hand-over note that it starts from.
    resumed: str | None = None  # None is a new conversation.
    is_relay: bool = False


def start(
    context: Context, name: str, should_continue: workspace.ShouldContinue, prepare: Callable[[Context, Seat], None]
) -> None:
    """Make a seat's worktree ready and start its agent, or record why that failed. `prepare` is run first."""
    seat = context.seat(name)
    if not context.runs(seat):
        return
    try:
        set_state(context.store, seat, SeatState.STARTING, "preparing its worktree")
        prepare(context, seat)
        rig = context.rig(seat.rig)
        workspace.ensure(context, rig, seat)
        _run_setup(context, rig, seat, should_continue)
        next_choice = conversations.next_choice(context.store, seat)
        upgrades.await_program(context, steps.running(seat, next_choice), should_continue)
        _spawn(context, rig, context.seat(name))
    except Interrupted:
        raise
    except (RigError, OSError) as error:
        fail(context, seat, explain(error))


def _run_setup(context: Context, rig: Rig, seat: Seat, should_continue: workspace.ShouldContinue) -> None:
    def announce(command: str) -> None:
        set_state(context.store, seat, SeatState.STARTING, f"running {command}")

    try:
        workspace.run_setup(context, rig, seat, should_continue, announce)
    except worktree_setup.SetupFailed as failure:
        # With work in the worktree, the agent may have broken setup itself, and is the one who can fix it.
        has_work = seat.checkout or seat.has_unsubmitted_work
        # A setup that was only detected is the first check's to report, and keeps no seat from starting.
        if not has_work and "setup" not in rig.rules.detected:
            advice = f"Correct worktree.setup, then: rig up {rig.name}"
            raise RigError(f"setup failed. {failure}\n{advice}") from None
        context.store.log("seat.setup_failed", seat, output=str(failure))


def fail(context: Context, seat: Seat, reason: str) -> None:
    """Record that a seat could not be launched.

    If somebody is waiting for the launch, the seat fails at once. Otherwise it counts as a crash and is tried again,
    since the cause may pass.
    """
    store = context.store
    rig = context.rig(seat.rig)
    now = time.time()
    cause = seat.relaunch or LaunchCause.RESTART
    is_awaited = cause in (LaunchCause.ASKED, LaunchCause.CHANGED)
    counts_as_crash = not is_awaited and not files.full(
        context.home.root, rig.repo
    )  # A full disk has an ask of its own.
    with store.transaction():
        if not context.runs(context.seat(seat.name)):
            return
        launch = store.launches.get(context.seat(seat.name).launch)
        if not launch and counts_as_crash:
            launch = Launch(os.urandom(8).hex(), seat.name, seat.host, cause, now)
            store.launches.add(launch)
        if launch:
            store.launches.update(
                launch,
                ended_at=now,
                ending=LaunchEnding.CRASHED if counts_as_crash else LaunchEnding.STOPPED,
                output=reason,
            )
        recent = store.launches.ended_since(seat.name, max(seat.forgiven_at, now - rig.rules.restart_window))
        delay = restarts.after_death(recent, rig.rules)[0] if counts_as_crash else 0
        if is_awaited or delay is None:
            set_state(store, seat, SeatState.FAILED, reason, launch=None)
        else:
            set_state(store, seat, SeatState.STARTING, reason, launch=None, not_before=now + max(RETRY_AFTER, delay))


def _choose_conversation(context: Context, rig: Rig, seat: Seat) -> _Opening:
    store = context.store
    can_resume = conversations.can_resume(seat)
    if seat.fresh:
        return _Opening(seat._replace(note=""))
    target = seat.focus.next
    if target:
        return _Opening(seat._replace(note=target.note), target.id if can_resume else None)
    if seat.is_agent and not can_resume and not seat.relay.stage and store.messages.lately_typed(seat.name):
        why = "it is set to start afresh" if runtimes.of(seat).resumes else "its runtime cannot resume"
        seat = store.seats.update(seat, relay=Relay(RelayStage.READY, why))
    if seat.relay.stage == RelayStage.READY:
        return _Opening(handover.compose(context, rig, seat), is_relay=True)
    return _Opening(seat, seat.conversation if can_resume else None)


def _spawn(context: Context, rig: Rig, seat: Seat) -> None:
    """Write the launch's files, record the launch, and only then start its pane."""
    store = context.store
    target = seat.focus.next
    cause = seat.relaunch or LaunchCause.RESTART
    if target and cause != LaunchCause.ASKED:
        cause = LaunchCause.SWITCH
    before = seat
    seat = steps.running(seat, conversations.next_choice(store, seat))
    opening = _choose_conversation(context, rig, seat)
    seat = opening.seat
    launch = Launch(os.urandom(8).hex(), seat.name, seat.host, cause, time.time(), opening.resumed)
    command = launch_files.write(context, rig, seat, launch)
    with store.transaction():
        current = context.seat(seat.name)
        if current.focus.next != target or not _is_still_wanted(context, before, current):
            return  # It changed while the files were written. The next pass starts again.
        _record_launch(store, rig, opening, current, launch, command.conversation)
        _record_new_family(store, seat)
        _post_greetings(context, seat, launch)
        _resume_row(context, rig, seat, launch)
    transcript.mark_launch(context.home.transcript(seat.name), launch)
    pipe_script = transcript.write_pipe_script(context.home, seat.name)
    pid = context.tmux.start(seat.name, launch.id, context.home.seat(seat.name) / "launch.sh", pipe_script)
    store.launches.update(launch, pid=pid)


def _is_still_wanted(context: Context, planned: Seat, current: Seat) -> bool:
    if current.wanted != DesiredState.UP or current.evicted or not context.runs(current):
        return False
    return steps.as_changes(current) == steps.as_changes(planned) and current.fresh == planned.fresh


def _record_launch(
    store: Store, rig: Rig, opening: _Opening, current: Seat, launch: Launch, new_conversation: str | None
) -> None:
    seat = opening.seat
    target = current.focus.next
    store.launches.add(launch)
    store.log("seat.launched", seat, cause=launch.cause, resumed=launch.resumed)
    changes: SeatChanges = {
        "launch": launch.id,
        "relaunch": None,
        "fresh": False,
        "conversation": launch.resumed or new_conversation,
        "focus": conversations.launched(store, rig, current, launch, relayed=opening.is_relay),
    }
    if target or not launch.resumed:
        usage = metering.restarted(seat.usage, launch.started_at)
        if target and launch.resumed:
            usage = usage._replace(cost=target.cost)
        changes["note"] = seat.note
        changes["usage"] = usage
    if seat.choice != current.choice or steps.is_due_another_cli(current):
        changes |= _changes_for_other_model(current, seat, changes.get("usage", seat.usage))
    if opening.is_relay or seat.fresh or target:
        handover.withdraw_request(store, current.relay)
        changes["relay"] = Relay()
    if opening.is_relay:
        store.log("relay.done", seat, reason=seat.relay.why, by=seat.relay.by or SUPERVISOR)
    set_state(store, seat, SeatState.STARTING, "waiting for its input box", **changes)


def _changes_for_other_model(before: Seat, seat: Seat, usage: ContextUsage) -> SeatChanges:
    """Return what changes as a seat goes to another step. A limit is the old model's, and a quota the old CLI's."""
    if seat.runtime != before.runtime:
        usage = usage._replace(quota={})
    return {**steps.as_changes(seat), "limit": Limit(), "usage": usage}


def _record_new_family(store: Store, seat: Seat) -> None:
    """Have a row know that another family goes on with it, as after a change to the team file. Reviews go by that."""
    row = store.rows.owned_by(seat.name)
    assignment = store.assignments.current(row.id) if row else None
    if not row or not assignment or assignment.family == seat.family:
        return
    now = time.time()
    summary = f"its seat was changed to {steps.label_of(seat)}"
    store.assignments.update(assignment, ended_at=now, outcome=Move.RELEASE, summary=summary)
    store.assignments.add(steps.assignment(row, seat, assignment.commit, assignment.brief, now))
    if row.current_stage.kind != StageKind.REVIEW:
        earlier = tuple(sorted({*row.routing.earlier_families, assignment.family}))
        store.rows.update(row, author_family=seat.family, earlier_families=earlier)


def _resume_row(context: Context, rig: Rig, seat: Seat, launch: Launch) -> None:
    """Set a seat that owns a row going again. One that owns none is told nothing, and so costs nothing."""
    store = context.store
    row = store.rows.owned_by(seat.name)
    assignment = store.assignments.current(row.id) if row else None
    if not row or not assignment:
        return
    waiting = [message.text for message in store.messages.pending(seat.name) if message.row_id == row.id]
    if launch.resumed and not waiting and launch.cause != LaunchCause.IDLE:
        messages.notify(store, rig, seat, "resumed", {"row": row}, row_id=row.id)
    elif not launch.resumed and assignment.brief not in waiting:
        messages.withdraw(store, seat.name, "the conversation was replaced", row.id)
        messages.post(store, seat, f"{assignment.brief}\n\n{seat.note}".strip(), row_id=row.id, notice=Notice.BRIEF)


def _post_greetings(context: Context, seat: Seat, launch: Launch) -> None:
    """Queue the seat's start-up messages.

    A resumed conversation gets none after a relaunch of the supervisor's own, such as waking.
    """
    if launch.resumed and launch.cause not in (LaunchCause.ASKED, LaunchCause.RESTART):
        return
    if not seat.is_agent:
        return
    occasion = "resume" if launch.resumed else "fresh"
    waiting = [message.text for message in context.store.messages.pending(seat.name)]
    for greeting in seat.spec.startup:
        if occasion in greeting.on and greeting.text not in waiting:
            messages.post(context.store, seat, greeting.text, notice=Notice.STARTUP)
