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
file=$(mktemp "$spool/.XXXXXXXXXX") && cat >"$file" || {{ touch -c {unsaved}; exit 0; }}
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
[ "${{1:-}}" != quiet ] && [ -p "$bell" ] && echo 1<>"$bell"
exit 0
"""


def script(home: Home, seat: Seat, repeat_role: Path | None) -> str:
    """Return the script that a seat's hooks run.

    `repeat_role` is a file to print again in a resumed conversation.
    """
    folder = home.spool(seat.name)
    paths = {"spool": folder, "bell": folder / spool.BELL, "unsaved": folder / spool.UNSAVED, "rig": home.command}
    remind = f"cat {shlex.quote(str(repeat_role))}" if repeat_role else ":"
    direct = "" if seat.spec.sandbox or seat.spec.wrap else "RIG_SPOOL= "  # A CLI's own sandbox leaves its hooks out.
    consult = shlex.join([str(home.python), "-EP", "-m", "supervisor.cli.consult", str(folder)])
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return SCRIPT.format(remind=remind, direct=direct, consult=consult, **quoted)


def drain(store: Store, seat: Seat, items: list[spool.Item]) -> None:
    """Apply and delete a seat's reports. A file goes only once it is applied. Applying one twice does no harm."""
    for item in items:
        apply_report(store, seat, item)
        item.path.unlink(missing_ok=True)


def apply_report(store: Store, seat: Seat, item: spool.Item) -> None:
    """Apply one file from a seat's spool: a refusal by the guard, or what a hook or `rig hook` has reported."""
    content = item.read()
    if not content:
        return
    if item.kind == "guard":
        details = {key: store.mask(clean(str(content.get(key))))[:500] for key in ("tool", "what", "reason")}
        store.log("guard.failed" if content.get("slip") else "guard.refused", seat, seat.name, **details)
        return
    signal = runtimes.of(seat).parse_hook_event(content) if item.kind == "hook" else _signal_from_command(content)
    if signal.log and seat.spec.sandbox:
        signal = signal._replace(log=sandbox.real_path(item.path.parents[1], signal.log))
    with store.transaction():
        launch = store.launches.get(item.launch)
        if launch and launch.seat == seat.name and item.path.exists():  # A worker may have been first.
            apply(store, launch, signal._replace(at=item.at / 1e9))


def _signal_from_command(content: dict[str, object]) -> Signal:
    """Read a report that was made with `rig hook`."""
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
    """Record all that one report says: receipts, the conversation, usage, and the state of the turn.

    `launch` is as it was before the report.
    """
    delivered = _take_receipts(store, launch, signal)
    seat = store.seats.get(launch.seat)
    if launch.ended_at or not seat:
        return
    seat = _follow_conversation(store, seat, launch, signal)
    seat = metering.apply(store, seat, launch, signal)
    if signal.denied:
        denials.record(store, seat, signal.denied)
    if not signal.passive:
        _follow_turn(store, seat, launch, signal, delivered)


def _follow_turn(store: Store, seat: Seat, launch: Launch, signal: Signal, delivered: Sequence[Message]) -> None:
    """Record that a turn has begun, gone on or ended."""
    was_in_turn = _is_in_turn(launch)
    is_working = signal.state == SeatState.WORKING
    typed_by_user = _was_typed_by_user(signal.prompt)
    from_user = typed_by_user or any(message.sender == HUMAN for message in delivered)

    seat = _record_prompt(store, seat, launch, signal, from_user=from_user)
    seat = _follow_limit(store, seat, launch, signal)
    if is_working and (delivered or typed_by_user or not was_in_turn):
        note_prompt(store, launch, delivered, from_human=from_user)
    changes = _launch_changes(launch, signal)
    store.launches.update(launch, **changes)
    if was_in_turn or is_working:
        conversations.record(store, seat, changes["log"])
    if was_in_turn and changes["hook"] == SeatState.IDLE:
        end_turn(store, seat, launch, signal)


def _is_in_turn(launch: Launch) -> bool:
    return launch.hook in (SeatState.WORKING, SeatState.NEEDS_INPUT)


def _is_new_prompt(launch: Launch, signal: Signal) -> bool:
    return signal.state == SeatState.WORKING and (signal.prompt is not None or not _is_in_turn(launch))


def _record_prompt(store: Store, seat: Seat, launch: Launch, signal: Signal, *, from_user: bool) -> Seat:
    """Record what follows from a prompt, if the report is of one. Return the seat as it then stands."""
    if _is_new_prompt(launch, signal) and seat.limit.until:
        seat = rate_limits.retrying(store, seat)
    if signal.prompt and signal.prompt.startswith(TASK_NOTICE) and not _is_in_turn(launch):
        store.log(WOKE_ITSELF, seat)
    if from_user:
        seat = store.seats.update(seat, human_at=signal.at)
        if signal.prompt and _was_typed_by_user(signal.prompt):
            user_input.record(store, seat, signal.prompt, signal.at)
    return seat


def _follow_limit(store: Store, seat: Seat, launch: Launch, signal: Signal) -> Seat:
    if signal.state == SeatState.LIMITED:
        return rate_limits.enter(store, seat, signal, cut=_is_in_turn(launch))
    if signal.served and seat.limit.kind and launch.hook is not None:  # A first `idle` only says that it started.
        return rate_limits.clear(store, seat)
    return seat


def _launch_changes(launch: Launch, signal: Signal) -> LaunchChanges:
    state = _state_after(launch, signal)
    changes: LaunchChanges = {"hook": state, "hook_at": signal.at, "log": signal.log or launch.log}
    if signal.call:
        changes["calls"] = progress.after_call(launch.calls, signal.call, clean(signal.command), signal.at)
    if _is_new_prompt(launch, signal):
        changes["prompt_at"] = signal.at
        changes["calls"] = launch.calls._replace(repeats=0)
    # Either the user has stopped the turn, or its request has failed.
    was_cut_short = _is_in_turn(launch) and signal.state == SeatState.IDLE and not signal.served
    if was_cut_short or _was_typed_by_user(signal.prompt):
        changes["reminder"] = None
    return changes


def _state_after(launch: Launch, signal: Signal) -> SeatState | None:
    if signal.state == SeatState.LIMITED:
        return SeatState.IDLE  # The limit is recorded on the seat, since it outlasts this launch.
    if signal.state:
        return signal.state
    if launch.hook == SeatState.NEEDS_INPUT:
        return SeatState.WORKING  # Any event after a dialog, such as a tool that finished, means it was answered.
    return launch.hook


def _take_receipts(store: Store, launch: Launch, signal: Signal) -> list[Message]:
    """Mark as delivered the messages that a prompt carried, and return them."""
    delivered = []
    for message in map(store.messages.get, envelope.receipts(signal.prompt or "")):
        if message and message.seat == launch.seat and message.typed_at and message.state != MessageState.DELIVERED:
            delivered.append(
                messages.set_state(store, message, MessageState.DELIVERED, delivered_at=signal.at, answered_at=None)
            )
    return delivered


def _was_typed_by_user(prompt: str | None) -> bool:
    """Say whether the user typed a prompt in the pane. One that starts with a tag is the CLI's own."""
    if not prompt or prompt.startswith(TASK_NOTICE):
        return False
    return not envelope.receipts(prompt) and envelope.CONTINUATION not in prompt


def note_prompt(store: Store, launch: Launch, delivered: Sequence[Message], *, from_human: bool) -> None:
    """Record that a turn has begun, with these messages if any.

    Start-up messages alone leave a conversation blank, since every new one gets them.
    """
    if not delivered or any(message.notice != Notice.STARTUP for message in delivered):
        conversations.mark_used(store, launch.seat, by_human=from_human)
    if delivered:
        may_remind = any(message.notice not in (Notice.REMINDER, Notice.STARTUP) for message in delivered)
        store.launches.update(launch, reminder=Reminder.ALLOWED if may_remind else None)


def _follow_conversation(store: Store, seat: Seat, launch: Launch, signal: Signal) -> Seat:
    """Record which conversation the CLI says it is in. Return the seat as it then stands."""
    conversation = signal.conversation and clean(signal.conversation)
    if launch.resumed and not launch.confirmed and (conversation or signal.restarted):
        store.launches.update(launch, confirmed=True)
        if conversation == launch.resumed:
            store.log("seat.resumed", seat, conversation=conversation)
        elif conversation:
            seat = lose_conversation(store, seat, launch)
    if not signal.restarted and conversation in (None, seat.conversation):
        return seat
    usage = seat.usage
    if seat.conversation or signal.resumed:
        usage = metering.restarted(usage, signal.at - 1, known=not signal.resumed)
    focus = seat.focus._replace(blank=False) if signal.resumed else seat.focus  # The human has opened another.
    return store.seats.update(seat, conversation=conversation, usage=usage, focus=focus)


def end_turn(store: Store, seat: Seat, launch: Launch, signal: Signal) -> None:
    """Record the end of a turn, and give its answer to whoever waits. It may be one that no pass has seen."""
    now = time.time()
    launch = store.launches.update(launch, turn_at=None, interrupt=False)
    if launch.reminder == Reminder.ALLOWED and signal.state != SeatState.LIMITED:
        store.launches.update(launch, reminder=Reminder.DUE)
    relaunch = None if seat.relaunch == LaunchCause.IDLE else seat.relaunch
    since = seat.since if seat.state == SeatState.STUCK else now
    store.seats.update(seat, since=since, rested_at=now, relaunch=relaunch)
    if signal.state == SeatState.LIMITED:
        messages.cut_turn(
            store, seat.name, "the seat was rate-limited or refused by its provider; the turn will be taken up again"
        )
    else:
        messages.end_turn(store, seat.name, signal.answer and clean(signal.answer[:MAX_TEXT]), signal.at)


def end_turn_from_log(context: Context, seat: Seat, launch: Launch, *, patience: float = 0.5) -> bool:
    """End a turn that no hook has ended, if the CLI's own records say that it is over. Return whether they do.

    The hook for an ordinary end of turn carries the answer, so it is given a moment to arrive first.
    """
    if not _is_in_turn(launch):
        return False
    signal = runtimes.of(seat).read_state(launch, context.env(seat.rig, seat.name))
    if not signal or signal.state not in (SeatState.IDLE, SeatState.LIMITED):
        return False
    if not launch.hook_at < signal.at < time.time() - patience:
        return False
    with context.store.transaction():
        apply(context.store, launch, signal)
    return True
