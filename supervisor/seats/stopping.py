"""How a launch ends: stopped by us, or found dead."""

import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, processes, spool
from supervisor.host.tmux import Keys, Pane, Tmux
from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.messages import Message
from supervisor.model.seats import DesiredState, Launch, LaunchCause, LaunchEnding, LimitKind, Seat, SeatState
from supervisor.model.settings import RigSettings
from supervisor.rules import limit_retries, restarts, screen
from supervisor.rules.screen import Box
from supervisor.rules.status import Signal
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.parsing import ERRORS, limit_in
from supervisor.seats import hooks, metering, process_tree, rate_limits, recording, workspace
from supervisor.seats.observe import ObservedSeat, last_lines
from supervisor.seats.state import lose_conversation, set_state
from supervisor.store.store import Store

TAG = process_tree.TAG
QUIT_SECONDS = 5


def stop(
    context: Context,
    name: str,
    pane: Pane | None,
    observed: ObservedSeat | None,
    cause: LaunchCause | None = None,
    *,
    sleep: bool = False,
) -> None:
    """End the agent and everything that it started. With a `cause`, it is to be launched again in the same pane."""
    store = context.store
    seat = context.seat(name)
    launch = store.launches.get(seat.launch)
    comes_back = bool(cause or sleep)
    if launch:
        if not _end_processes(context, seat, launch, pane, observed, only_if_idle=comes_back):
            return
        launch = _apply_last_reports(context, seat, launch)
    if pane and not comes_back:
        context.tmux.close(pane)
    if context.seat(name).wanted != DesiredState.UP and context.runs(seat):
        with suppress(RigError, OSError):  # A seat must stop even if its repository has gone.
            workspace.tear_down(context, context.rig(seat.rig), seat)
    with store.transaction():
        if _was_evicted(context, seat):
            return
        if launch:
            _close_stopped(context, seat, launch)
        _set_state_after_stop(store, context.seat(name), cause, sleep=sleep)


def _end_processes(
    context: Context,
    seat: Seat,
    launch: Launch,
    pane: Pane | None,
    observed: ObservedSeat | None,
    *,
    only_if_idle: bool,
) -> bool:
    """Ask a resting CLI to quit, and then end all that is left. Return False if it was left running instead."""
    # These are collected first: once the agent is gone, its children no longer descend from anything of ours.
    root = pane.pid if pane and not pane.dead and pane.launch == launch.id else None
    family = process_tree.all_processes(context, seat, launch, root)
    if observed and observed.at_rest:
        was_still_idle = _quit_politely(context, observed)
        if only_if_idle and not was_still_idle:
            return False
    processes.end_family(TAG, launch.id, others=family)
    return True


def end_pane(tmux: Tmux, pane: Pane) -> None:
    """End a seat's agent and all that it started, by their tags alone."""
    processes.end_family(TAG, pane.launch, None if pane.dead else pane.pid)
    tmux.close(pane)


def _close_stopped(context: Context, seat: Seat, launch: Launch) -> None:
    """Record the end of a launch that we stopped. Tell the user if that dropped a request that no row covers."""
    store = context.store
    cut_short = close(store, seat, launch, LaunchEnding.STOPPED)
    if not cut_short or not launch.turn_at:
        return
    if context.seat(seat.name).wanted == DesiredState.DOWN and not store.rows.owned_by(seat.name):
        what = "was being worked on when the seat was stopped, and it will not go on unless told"
        messages.report_loss(store, cut_short[-1], what)


def _set_state_after_stop(store: Store, seat: Seat, cause: LaunchCause | None, *, sleep: bool) -> None:
    if seat.wanted != DesiredState.UP:
        set_state(store, seat, SeatState.STOPPED, "stopped by the user")
    elif sleep and not seat.relaunch:
        set_state(store, seat, SeatState.ASLEEP, "a message or a row will wake it")
    else:
        refreshed_at = time.time() if cause == LaunchCause.IDLE else seat.refreshed_at
        relaunch = seat.relaunch or cause
        set_state(store, seat, SeatState.STARTING, "relaunching", relaunch=relaunch, refreshed_at=refreshed_at)


def _was_evicted(context: Context, seat: Seat) -> bool:
    """Say whether the rig's leader has ended this launch meanwhile, so that the seat is no longer ours to change."""
    current = context.seat(seat.name)
    return not context.runs(current) or current.launch != seat.launch


def _apply_last_reports(context: Context, seat: Seat, launch: Launch) -> Launch:
    """Apply what the agent reported or wrote down just before it ended. Return the launch as it then stands."""
    store = context.store
    reports = [item for item in spool.items(context.home.spool(seat.name)) if item.kind != "call"]
    hooks.drain(store, seat, reports)
    hooks.end_turn_from_log(context, seat, store.launches.get(launch.id) or launch, patience=0)
    launch = store.launches.get(launch.id) or launch
    metering.read(store, context.seat(seat.name), launch)
    recording.try_to_catch_up(context, seat, launch)
    return launch


def _quit_politely(context: Context, observed: ObservedSeat) -> bool:
    """Type the CLI's command to quit, so that it saves its conversation.

    Return False if the input box is no longer as we saw it, and so nothing was typed.
    """
    pane = observed.pane
    runtime = observed.runtime
    if not runtime.quit:
        return True
    refused = context.tmux.type([Keys(pane, observed.screen, ("-l", "--", runtime.quit))])
    if refused:
        return False
    deadline = time.monotonic() + QUIT_SECONDS
    while time.monotonic() < deadline:
        # An Enter that comes right after typed text is taken as part of it.
        processes.await_exit(pane.pid, max(0.2, runtime.paste_delay))
        if not processes.exists(pane.pid):
            break
        shown = context.tmux.screens([pane]).get(observed.launch.id)
        if not shown:
            break
        state = screen.read(shown, runtime.patterns)
        if not (state.dialog or state.working or state.box == Box.EMPTY) and shown.cursor_line.endswith(runtime.quit):
            context.tmux.type([Keys(pane, shown, ("Enter",))])
    return True


def close(store: Store, seat: Seat, launch: Launch, ending: LaunchEnding, output: str = "") -> list[Message]:
    """Record the end of a launch. Return the messages whose turn was cut short."""
    store.launches.update(launch, ended_at=time.time(), ending=ending, output=output)
    store.seats.update(seat, launch=None)
    store.log("seat.exited", seat, ending=ending)
    return messages.launch_ended(store, seat.name)


def runs_under_lost_server(launch: Launch, panes: Sequence[Pane]) -> bool:
    """Say whether an agent whose pane we cannot find still runs under tmux, as when the server's socket was deleted."""
    if not launch.pid or not process_tree.is_alive(launch):
        return False
    parent = processes.parent(launch.pid)
    if not parent:
        return False
    parent_pid, parent_name = parent
    return "tmux" in parent_name and all(pane.server != parent_pid for pane in panes)


def record_exit(context: Context, name: str, pane: Pane | None) -> None:
    """Clear up after an agent that ended by itself, and decide whether it is started again."""
    store = context.store
    seat = context.seat(name)
    launch = store.launches.get(seat.launch)
    if not launch:
        return
    rules = context.rig(seat.rig).rules
    processes.end_family(TAG, launch.id, others=process_tree.orphans(context, seat, launch.started_at))
    launch = _apply_last_reports(context, seat, launch)
    output = _last_output(context, seat, pane)
    runtime = runtimes.of(seat)
    now = time.time()

    with store.transaction():
        if _was_evicted(context, seat):
            return
        seat = context.seat(name)
        if _failed_to_resume(runtime, seat, launch, pane, output):
            close(store, lose_conversation(store, seat, launch), launch, LaunchEnding.STOPPED, output)
            reason = "its conversation could not be resumed, so it starts a new one from a hand-over note"
            set_state(store, seat, SeatState.STARTING, reason, relaunch=launch.cause)
            return
        if _shows(runtime, "limited", output) and not seat.limit.until:
            signal = Signal(answer=output, limit=limit_in(ERRORS, output) or LimitKind.USAGE)
            seat = rate_limits.enter(store, seat, signal, cut=launch.hook == SeatState.WORKING)
        if seat.limit.until:
            close(store, seat, launch, LaunchEnding.STOPPED, output)
            set_state(store, seat, SeatState.LIMITED, limit_retries.reason(seat.limit, seat.usage.quota))
            return
        _close_crashed(store, seat, launch, LaunchEnding.CRASHED if pane else LaunchEnding.LOST, output)
        if pane and pane.status == "0" and not seat.is_agent:
            set_state(store, seat, SeatState.STOPPED, "its command finished", wanted=DesiredState.DOWN)
        elif _shows(runtime, "hopeless", output):
            _give_up(store, seat, "it cannot work as it is set up", output)
        else:
            _restart_or_give_up(store, rules, seat, output, now)


def _shows(runtime: Runtime, pattern: str, output: str) -> bool:
    """Say whether output matches the runtime's pattern of that name, if it has one."""
    return pattern in runtime.patterns and re.search(runtime.patterns[pattern], output, re.M) is not None


def _failed_to_resume(runtime: Runtime, seat: Seat, launch: Launch, pane: Pane | None, output: str) -> bool:
    if not launch.resumed or launch.confirmed:
        return False
    if not launch.prompt_at and _shows(runtime, "lost", output):
        return True
    # Not every CLI has words for it, and a row must not fail a seat for the sake of an old conversation.
    never_worked = launch.cause == LaunchCause.SWITCH and seat.rested_at < launch.started_at and pane is not None
    return never_worked and not _shows(runtime, "limited", output)


def _close_crashed(store: Store, seat: Seat, launch: Launch, ending: LaunchEnding, output: str) -> None:
    """Record the end of a launch that died. Tell the user if that dropped a request that no row covers."""
    cut_short = close(store, seat, launch, ending, output)
    if cut_short and not store.rows.owned_by(seat.name) and launch.hook == SeatState.WORKING:
        what = "was being worked on when the agent died, and it was not told to go on"
        messages.report_loss(store, cut_short[-1], what)


def _restart_or_give_up(store: Store, rules: RigSettings, seat: Seat, output: str, now: float) -> None:
    recent = store.launches.ended_since(seat.name, max(seat.forgiven_at, now - rules.restart_window))
    delay, verdict = restarts.after_death(recent, rules)
    if delay is None:
        _give_up(store, seat, verdict, output)
    else:
        set_state(store, seat, SeatState.STARTING, verdict, not_before=now + delay)


def _give_up(store: Store, seat: Seat, verdict: str, output: str) -> None:
    reason = f"{verdict}.\nIts last output:\n{output or '(none)'}\nFix the cause, then: rig launch {seat.name}"
    set_state(store, seat, SeatState.FAILED, reason)


def _last_output(context: Context, seat: Seat, pane: Pane | None) -> str:
    # With history, as tmux's own notice can scroll a one-line error out of sight.
    text = context.tmux.history(pane, 50) if pane else ""
    text = re.sub(r"(?m)^Pane is dead.*", "", text).strip()
    return last_lines(text or files.last_bytes(context.home.transcript(seat.name), 1024).decode(errors="replace"))


def remove(context: Context, name: str) -> None:
    """Remove a stopped seat. If its work cannot be salvaged, the seat stays, and says why."""
    try:
        forget(context, name)
    except (RigError, OSError) as error:
        reason = f"it could not be removed: {error}"
        set_state(context.store, context.seat(name), SeatState.STOPPED, reason, wanted=DesiredState.DOWN)


def forget(context: Context, name: str) -> list[str]:
    """Remove a stopped seat's worktree, record and files. Return what was kept of its work."""
    store = context.store
    seat = context.seat(name)
    kept = []
    if context.runs(seat):  # Otherwise its own host removes the worktree.
        kept = workspace.remove(context, context.rig(seat.rig), seat)
    with store.transaction():
        messages.withdraw(store, name, "the seat was removed")
        store.log("seat.removed", seat, kept=kept)
        store.seats.delete(seat)
    shutil.rmtree(context.home.seat(name), ignore_errors=True)
    return kept
