"""How a launch ends: stopped by us, or found dead."""

import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, processes, spool
from supervisor.host.tmux import Keys, Pane
from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.messages import Message
from supervisor.model.seats import DesiredState, Ending, Launch, LaunchCause, LimitKind, Seat, SeatChanges, SeatState
from supervisor.rules import limit_retries, restarts, screen
from supervisor.rules.screen import Box
from supervisor.rules.status import Signal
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
    if launch:
        # Collected first: once the agent is gone, its children no longer descend from anything of ours.
        root = pane.pid if pane and not pane.dead and pane.launch == launch.id else None
        family = process_tree.all_processes(context, seat, launch, root)
        if observed and observed.at_rest and not _quit_politely(context, observed) and (cause or sleep):
            return  # Someone got there first, so it is no longer idle.
        processes.end(family | processes.family(TAG, launch.id))
        launch = _last_words(context, seat, launch)
    if pane and not (cause or sleep):
        context.tmux.close(pane)
    if context.seat(name).wanted != DesiredState.UP and context.runs(seat):
        with suppress(RigError, OSError):  # A seat must stop even if its repository has gone.
            workspace.tear_down(context, context.rig(seat.rig), seat)
    with store.transaction():
        if _moved_on(context, seat):
            return
        cut = close(store, seat, launch, Ending.STOPPED) if launch else []
        if (
            cut
            and launch
            and launch.turn_at
            and context.seat(name).wanted == DesiredState.DOWN
            and not store.rows.owned_by(name)
        ):
            messages.report_loss(
                store, cut[-1], "was being worked on when the seat was stopped, and it will not go on unless told"
            )
        seat = context.seat(name)
        if seat.wanted != DesiredState.UP:
            set_state(store, seat, SeatState.STOPPED, "stopped by the user")
        elif sleep and not seat.relaunch:
            set_state(store, seat, SeatState.ASLEEP, "a message or a row will wake it")
        else:
            refreshed_at = time.time() if cause == LaunchCause.IDLE else seat.refreshed_at
            changes: SeatChanges = {"relaunch": seat.relaunch or cause, "refreshed_at": refreshed_at}
            set_state(store, seat, SeatState.STARTING, "relaunching", **changes)


def _moved_on(context: Context, seat: Seat) -> bool:
    """Whether the rig's leader has fenced this launch off meanwhile, so that the seat is no longer ours to change."""
    now = context.seat(seat.name)
    return not context.runs(now) or now.launch != seat.launch


def _last_words(context: Context, seat: Seat, launch: Launch) -> Launch:
    """Apply what the agent reported or wrote down just before it ended."""
    store = context.store
    hooks.drain(store, seat, [item for item in spool.items(context.home.spool(seat.name)) if item.kind != "call"])
    hooks.end_turn_from_log(context, seat, store.launches.get(launch.id) or launch, patience=0)
    metering.read(store, context.seat(seat.name), launch := store.launches.get(launch.id) or launch)
    recording.try_to_catch_up(context, seat, launch)
    return launch


def _quit_politely(context: Context, observed: ObservedSeat) -> bool:
    """Lets the CLI save its conversation. False if the input box is not as we left it."""
    word = observed.runtime.quit
    if not word:
        return True
    if context.tmux.type([Keys(observed.pane, observed.screen, ("-l", "--", word))]):
        return False
    deadline = time.monotonic() + QUIT_SECONDS
    while time.monotonic() < deadline:
        # Enter hard on the heels of typed text is taken as part of it.
        processes.await_exit(observed.pane.pid, max(0.2, observed.runtime.paste_delay))
        if not processes.exists(observed.pane.pid) or not (
            shown := context.tmux.screens([observed.pane]).get(observed.launch.id)
        ):
            break
        sight = screen.read(shown, observed.runtime.patterns)
        if not (sight.dialog or sight.working or sight.box == Box.EMPTY) and shown.cursor_line.endswith(word):
            context.tmux.type([Keys(observed.pane, shown, ("Enter",))])
    return True


def close(store: Store, seat: Seat, launch: Launch, ending: Ending, output: str = "") -> list[Message]:
    """Returns the messages whose turn was cut short."""
    store.launches.update(launch, ended_at=time.time(), ending=ending, output=output)
    store.seats.update(seat, launch=None)
    store.log("seat.exited", seat, ending=ending)
    return messages.launch_ended(store, seat.name)


def runs_under_lost_server(launch: Launch, panes: Sequence[Pane]) -> bool:
    """Whether an agent whose pane we cannot find still runs under tmux, as when the server's socket was deleted."""
    parent = processes.parent(launch.pid) if launch.pid and process_tree.is_alive(launch) else None
    return bool(parent and "tmux" in parent[1] and all(pane.server != parent[0] for pane in panes))


def record_exit(context: Context, name: str, pane: Pane | None) -> None:
    """Clear up after an agent that ended by itself, and decide whether it is started again."""
    store = context.store
    seat = context.seat(name)
    launch = store.launches.get(seat.launch)
    if not launch:
        return
    rules = context.rig(seat.rig).rules
    processes.end(process_tree.all_processes(context, seat, launch))
    launch = _last_words(context, seat, launch)
    output = _last_output(context, seat, pane)
    runtime = runtimes.of(seat)
    now = time.time()

    def said(pattern: str) -> bool:
        return pattern in runtime.patterns and re.search(runtime.patterns[pattern], output, re.M) is not None

    with store.transaction():
        if _moved_on(context, seat):
            return
        seat = context.seat(name)
        unconfirmed = launch.resumed and not launch.confirmed
        # Not every CLI has words for it, and a row must not fail a seat for the sake of an old conversation.
        never_worked = launch.cause == LaunchCause.SWITCH and seat.rested_at < launch.started_at and pane is not None
        if unconfirmed and ((not launch.prompt_at and said("lost")) or (never_worked and not said("limited"))):
            close(store, lose_conversation(store, seat, launch), launch, Ending.STOPPED, output)
            reason = "its conversation could not be resumed, so it starts a new one from a hand-over note"
            set_state(store, seat, SeatState.STARTING, reason, relaunch=launch.cause)
            return
        if said("limited") and not seat.limit.until:
            signal = Signal(answer=output, limit=limit_in(ERRORS, output) or LimitKind.USAGE)
            seat = rate_limits.enter(store, seat, signal, cut=launch.hook == SeatState.WORKING)
        if seat.limit.until:
            close(store, seat, launch, Ending.STOPPED, output)
            set_state(store, seat, SeatState.LIMITED, limit_retries.reason(seat.limit, seat.usage.quota))
            return
        cut = close(store, seat, launch, Ending.CRASHED if pane else Ending.LOST, output)
        if cut and not store.rows.owned_by(name) and launch.hook == SeatState.WORKING:
            messages.report_loss(
                store, cut[-1], "was being worked on when the agent died, and it was not told to go on"
            )
        if pane and pane.status == "0" and not seat.is_agent:
            set_state(store, seat, SeatState.STOPPED, "its command finished", wanted=DesiredState.DOWN)
            return
        recent = store.launches.ended_since(name, max(seat.forgiven_at, now - rules.restart_window))
        delay, verdict = restarts.after_death(recent, rules)
        if delay is None:
            reason = f"{verdict}. Its last output:\n{output or '(none)'}\nFix the cause, then: rig launch {name}"
            set_state(store, seat, SeatState.FAILED, reason)
        else:
            set_state(store, seat, SeatState.STARTING, verdict, not_before=now + delay)


def _last_output(context: Context, seat: Seat, pane: Pane | None) -> str:
    # With history, as tmux's own notice can scroll a one-line error out of sight.
    text = context.tmux.history(pane, 50) if pane else ""
    text = re.sub(r"(?m)^Pane is dead.*", "", text).strip()
    return last_lines(text or files.last_bytes(context.home.transcript(seat.name), 1024).decode(errors="replace"))


def remove(context: Context, name: str) -> None:
    """If its work cannot be put aside, the seat stays, and says why."""
    try:
        forget(context, name)
    except (RigError, OSError) as error:
        reason = f"it could not be removed: {error}"
        set_state(context.store, context.seat(name), SeatState.STOPPED, reason, wanted=DesiredState.DOWN)


def forget(context: Context, name: str) -> list[str]:
    """Remove a stopped seat. Returns what was kept of its work."""
    store = context.store
    seat = context.seat(name)
    kept = (
        workspace.remove(context, context.rig(seat.rig), seat) if context.runs(seat) else []
    )  # Its host sees to that.
    with store.transaction():
        messages.withdraw(store, name, "the seat was removed")
        store.log("seat.removed", seat, kept=kept)
        store.seats.delete(seat)
    shutil.rmtree(context.home.seat(name), ignore_errors=True)
    return kept
