"""What agents report: the script that their hooks run, and applying what it files."""

import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import spool
from supervisor.host.home import Home
from supervisor.inbox import messages
from supervisor.model.messages import Message, MessageState, Notice
from supervisor.model.names import HUMAN
from supervisor.model.seats import Launch, LaunchCause, LaunchChanges, Reminder, Seat, SeatState
from supervisor.model.text import MAX_TEXT, clean
from supervisor.rules import envelope, progress
from supervisor.rules.status import Signal
from supervisor.runtimes.parsing import number
from supervisor.seats import conversations, denials, metering, rate_limits, sandbox, user_input
from supervisor.seats.state import lose_conversation
from supervisor.store.store import Store

TASK_NOTICE = "<task-"  # Starts the prompt that Claude Code gives itself when a command in the background ends.
WOKE_ITSELF = "seat.woke_itself"  # The event for a turn that such a prompt begins.

# Shell rather than Python, because it runs after every tool call. It never fails the agent's own work.
SCRIPT = """#!/bin/sh
spool={spool}
bell={bell}
said=
file=$(mktemp "$spool/.XXXXXXXXXX") && cat >"$file" || exit 0
# With `question`, it is a call of the CLI's own tool for asking the user. That becomes an ask, and is refused.
if [ "${{1:-}}" = question ]; then
    {consult} question <"$file" >&2 || echo 'Nobody is at this terminal. Ask with: rig ask' >&2
    rm "$file"
    exit 2
fi
# With `stop`, the supervisor may have the turn go on. Then it has not ended, and there is nothing to report.
if [ "${{1:-}}" = stop ] && {consult} stop <"$file" 2>/dev/null; then
    rm "$file"
    exit 0
fi
# A conversation that was resumed, cleared or compacted is reminded who it is and what it holds. A headless one is
# resumed for every turn, and needs that only for the first.
if [ "${{1:-}}" = start ] && ! grep -qE "\\"source\\": *\\"(startup${{RIG_CONTINUING:+|resume}})" "$file"; then
    {remind}
    {direct}{rig} next
fi 2>/dev/null
# With `prompt`, one that came in no envelope is given the seat's news. With `news`, nothing else is done.
case " $* " in *" prompt "* | " news ")
    grep -q '\\[rig message [0-9]* from ' "$file" || said=$({consult} prompt <"$file" 2>/dev/null)
    [ -z "$said" ] || printf '%s\\n' "$said"
esac
# JSON refuses the prompt, so no turn begins.
case "${{1:-}} $said" in "news "* | "prompt {{"*) rm "$file"; exit 0 ;; esac
mv "$file" "$spool/$RIG_LAUNCH_ID.${{file##*.}}.hook"
[ -p "$bell" ] && echo 1<>"$bell"
exit 0
"""


def script(home: Home, seat: Seat, repeat_role: Path | None) -> str:
    paths = {"spool": home.spool(seat.name), "bell": home.spool(seat.name) / spool.BELL, "rig": home.command}
    remind = f"cat {shlex.quote(str(repeat_role))}" if repeat_role else ":"
    direct = "" if seat.spec.sandbox or seat.spec.wrap else "RIG_SPOOL= "  # A CLI's own sandbox leaves its hooks out.
    consult = shlex.join([str(home.python), "-EP", "-m", "supervisor.cli.consult", str(home.spool(seat.name))])
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return SCRIPT.format(remind=remind, direct=direct, consult=consult, **quoted)


def drain(store: Store, seat: Seat, items: list[spool.Item]) -> None:
    """Each file goes only once it is applied, and applying one twice does no harm."""
    for item in items:
        apply_report(store, seat, item)
        item.path.unlink(missing_ok=True)


def apply_report(store: Store, seat: Seat, item: spool.Item) -> None:
    content = item.read()
    if content and item.kind == "guard":
        told = {key: store.mask(clean(str(content.get(key))))[:500] for key in ("tool", "what", "reason")}
        store.log("guard.failed" if content.get("slip") else "guard.refused", seat, seat.name, **told)
    elif content:
        signal = runtimes.of(seat).parse_hook_event(content) if item.kind == "hook" else _reported(content)
        if signal.log and seat.spec.sandbox:
            signal = signal._replace(log=sandbox.real_path(item.path.parents[1], signal.log))
        with store.transaction():
            launch = store.launches.get(item.launch)
            if launch and launch.seat == seat.name and item.path.exists():  # A worker may have been first.
                apply(store, launch, signal._replace(at=item.at / 1e9))


def _reported(content: dict[str, object]) -> Signal:
    """From `rig hook`."""
    texts = {key: value for key, value in content.items() if isinstance(value, str)}
    state = next((state for state in SeatState if state == texts.get("state")), None)
    return Signal(
        state,
        conversation=texts.get("conversation"),
        prompt=texts.get("prompt"),
        answer=texts.get("answer"),
        served=state == SeatState.IDLE,
        until=number(content, "until"),
        context=number(content, "context"),
    )


def apply(store: Store, launch: Launch, signal: Signal) -> None:
    read = _take_receipts(store, launch, signal)
    typed_in_pane = _is_humans(signal.prompt)
    from_human = typed_in_pane or any(message.sender == HUMAN for message in read)
    if launch.ended_at or not (seat := store.seats.get(launch.seat)):
        return
    seat = metering.apply(store, _follow_conversation(store, seat, launch, signal), launch, signal)
    if signal.denied:
        denials.record(store, seat, signal.denied)
    if signal.passive:
        return
    # Any event after a dialog, such as a tool that finished, means that it was answered.
    state = signal.state or (SeatState.WORKING if launch.hook == SeatState.NEEDS_INPUT else launch.hook)
    in_turn = launch.hook in (SeatState.WORKING, SeatState.NEEDS_INPUT)
    changes: LaunchChanges = {"hook": state, "hook_at": signal.at, "log": signal.log or launch.log}
    if signal.call:
        changes["calls"] = progress.after_call(launch.calls, signal.call, clean(signal.command), signal.at)
    if signal.state == SeatState.WORKING and (signal.prompt is not None or not in_turn):
        changes |= {"prompt_at": signal.at, "calls": launch.calls._replace(repeats=0)}
        seat = rate_limits.retrying(store, seat) if seat.limit.until else seat
    if signal.prompt and signal.prompt.startswith(TASK_NOTICE) and not in_turn:
        store.log(WOKE_ITSELF, seat)
    if from_human:
        seat = store.seats.update(seat, human_at=signal.at)
        if signal.prompt and typed_in_pane:
            user_input.record(store, seat, signal.prompt, signal.at)
    if signal.state == SeatState.LIMITED:
        changes["hook"] = SeatState.IDLE  # The limit is the seat's, and outlasts this launch.
        seat = rate_limits.enter(store, seat, signal, cut=in_turn)
    elif signal.served and seat.limit.kind and launch.hook is not None:  # A first `idle` only says that it started.
        seat = rate_limits.clear(store, seat)
    if signal.state == SeatState.WORKING and (read or typed_in_pane or not in_turn):
        note_prompt(store, launch, read, from_human=from_human)
    if typed_in_pane or (in_turn and signal.state == SeatState.IDLE and not signal.served):
        changes["reminder"] = None  # The human is talking to it or has stopped it, or its request failed.
    store.launches.update(launch, **changes)
    if in_turn or signal.state == SeatState.WORKING:
        conversations.record(store, seat, changes["log"])
    if in_turn and changes["hook"] == SeatState.IDLE:
        end_turn(store, seat, launch, signal)


def _take_receipts(store: Store, launch: Launch, signal: Signal) -> list[Message]:
    """Returns the messages that the prompt delivered."""
    read = []
    for message in map(store.messages.get, envelope.receipts(signal.prompt or "")):
        if message and message.seat == launch.seat and message.typed_at and message.state != MessageState.DELIVERED:
            read.append(
                messages.set_state(store, message, MessageState.DELIVERED, delivered_at=signal.at, answered_at=None)
            )
    return read


def _is_humans(prompt: str | None) -> bool:
    """Whether the human typed it in the pane. One that starts with a tag is the CLI's own."""
    if not prompt or prompt.startswith(TASK_NOTICE):
        return False
    return not envelope.receipts(prompt) and envelope.CONTINUATION not in prompt


def note_prompt(store: Store, launch: Launch, read: Sequence[Message], *, from_human: bool) -> None:
    """A turn has begun, with these messages if any. Every new conversation gets the start-up ones, so they are none."""
    if not read or any(message.notice != Notice.STARTUP for message in read):
        conversations.mark_used(store, launch.seat, by_human=from_human)
    if read:
        allowed = any(message.notice not in (Notice.REMINDER, Notice.STARTUP) for message in read)
        store.launches.update(launch, reminder=Reminder.ALLOWED if allowed else None)


def _follow_conversation(store: Store, seat: Seat, launch: Launch, signal: Signal) -> Seat:
    conversation = signal.conversation and clean(signal.conversation)
    if launch.resumed and not launch.confirmed and (conversation or signal.restarted):
        store.launches.update(launch, confirmed=True)
        if conversation == launch.resumed:
            store.log("seat.resumed", seat, conversation=conversation)
        elif conversation:
            seat = lose_conversation(store, seat, launch)
    if not signal.restarted and conversation in (None, seat.conversation):
        return seat
    gauge = seat.usage
    if seat.conversation or signal.resumed:
        gauge = metering.restarted(gauge, signal.at - 1, known=not signal.resumed)
    focus = seat.focus._replace(blank=False) if signal.resumed else seat.focus  # The human has opened another.
    return store.seats.update(seat, conversation=conversation, usage=gauge, focus=focus)


def end_turn(store: Store, seat: Seat, launch: Launch, signal: Signal) -> None:
    """A turn can be over before any sweep has seen it."""
    now = time.time()
    launch = store.launches.update(launch, turn_at=None, interrupt=False)
    if launch.reminder == Reminder.ALLOWED and signal.state != SeatState.LIMITED:
        store.launches.update(launch, reminder=Reminder.DUE)
    relaunch = None if seat.relaunch == LaunchCause.IDLE else seat.relaunch
    since = seat.since if seat.state == SeatState.STUCK else now
    store.seats.update(seat, since=since, rested_at=now, relaunch=relaunch)
    if signal.state == SeatState.LIMITED:
        messages.cut_turn(store, seat.name, "its provider turned the seat away; the turn will be taken up again")
    else:
        messages.end_turn(store, seat.name, signal.answer and clean(signal.answer[:MAX_TEXT]), signal.at)


def end_turn_from_log(context: Context, seat: Seat, launch: Launch, *, patience: float = 0.5) -> bool:
    """Ask the CLI's own records about a turn that no hook has ended. Returns whether they did.

    The hook for an ordinary end of turn carries the answer, so it is given a moment to arrive first.
    """
    if launch.hook not in (SeatState.WORKING, SeatState.NEEDS_INPUT):
        return False
    signal = runtimes.of(seat).read_state(launch, context.env(seat.rig, seat.name))
    ended = signal and signal.state in (SeatState.IDLE, SeatState.LIMITED)
    if not signal or not ended or not launch.hook_at < signal.at < time.time() - patience:
        return False
    with context.store.transaction():
        apply(context.store, launch, signal)
    return True
