"""What the agent sends: it is shown, written to the conversation's log and reported."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import RequestError, schema
from acp.connection import StreamDirection, StreamEvent

from supervisor.model.text import MAX_TEXT, tail
from supervisor.runtimes.acp.journal import Journal, Tokens
from supervisor.runtimes.acp.pane.calls import Call, Update
from supervisor.runtimes.acp.pane.reporting import Reporter
from supervisor.runtimes.acp.pane.terminal import Terminal
from supervisor.runtimes.acp.plan import PanePlan, guard_mark
from supervisor.runtimes.acp.runtime import Acp

WINDOWS = {"PT5H": "5h", "P7D": "7d", "P1W": "7d"}
SAID = "●"
THOUGHT = "·"


@dataclass
class Turn:
    on_receipt: Callable[[], None]
    has_receipt: bool = False
    answer: str = ""  # What the agent has said since its last tool call.
    error: str = ""  # Its provider's error, if that is the last that it said.
    objections: list[str] = field(default_factory=list)  # The guard's, which the protocol has no way to give.
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)

    def received(self) -> None:
        """Note a sign that the agent has the prompt. No agent echoes one."""
        if not self.has_receipt:
            self.has_receipt = True
            self.on_receipt()


class Listener:
    """The client's side of the protocol, for one run of the agent. The SDK calls its methods by their names."""

    def __init__(self, plan: PanePlan, runtime: Acp, terminal: Terminal, reporter: Reporter) -> None:
        self.plan = plan
        self.runtime = runtime
        self.terminal = terminal
        self.reporter = reporter
        self.session = ""
        self.journal: Journal | None = None  # Until the first prompt, whatever comes is a replay.
        self.turn: Turn | None = None
        self.was_compacted = False
        self.ran_unguarded = False
        self._calls: dict[str, Call] = {}
        self._line = ""  # What is said is shown once its line is whole.
        self._speaker = SAID
        self._is_first_line = True
        self._tokens = Tokens()
        self._occupied = 0
        self._cost: float | None = None

    def observe(self, event: StreamEvent) -> None:
        """Count tokens, which each agent reports in a way that the SDK's types leave out."""
        tokens = self.runtime.tokens_in(event.message) if event.direction == StreamDirection.INCOMING else None
        if not tokens:
            return
        added = tokens.since(self._tokens) if self.runtime.counts_from_start else tokens
        self._tokens = tokens
        if self.journal:
            self.journal.add_usage(added)

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if not self.journal or session_id != self.session:
            return
        match update:
            case schema.UsageUpdate():
                self._take_usage(self.journal, update)
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self._take_words(text)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._note_receipt()
                self._stream(THOUGHT, text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._take_call(update)
            case schema.AgentPlanUpdate(entries=entries):
                self._note_receipt()
                self.flush()
                marks = {"completed": "x", "in_progress": ">"}
                self.terminal.say("\n".join(f"[{marks.get(entry.status, ' ')}] {entry.content}" for entry in entries))

    async def quota_status_update(self, pools: list[schema.QuotaPool], **_: Any) -> None:
        """Report the plan's windows. Later pools are for one model or for extra credit, and do not stop the seat."""
        windows = []
        meters = pools[0].meters if pools else []
        for meter in meters:
            name = WINDOWS.get(meter.window or "", meter.meter_id)
            resets_at = meter.resets_at.timestamp() if meter.resets_at else 0
            used = 100 if meter.status == "exceeded" else meter.used_percent
            if used is not None:
                windows.append({"name": name, "used": used, "resets_at": resets_at})
        self.reporter.report("Figures", quota=windows)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        allowed = await self._decide(self._take_call(tool_call)) if self.journal else False
        # An answer that holds for good would be written to the user's settings, or let later calls past the guard.
        kinds = ("allow_once",) if allowed else ("reject_once",)
        if allowed and not any(option.kind == "allow_once" for option in options):
            kinds = ("allow_always",)
        chosen = next((option for option in options if option.kind in kinds), None)
        if not chosen or (self.turn and self.turn.interrupted.is_set()):
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def ext_method(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        raise RequestError.method_not_found(method)

    async def _decide(self, call: Call) -> bool:
        """Say whether a call that the agent asks about may go ahead."""
        turn = self.turn
        objection = "" if self.plan.pre_tool else self.reporter.objection(call)
        if objection:
            self.terminal.say(objection, "✗")
            if turn:
                turn.objections.append(objection)
            return False
        if not self.plan.asks or call.is_rig_command:
            return True
        if not turn:
            return await self.terminal.confirm(call.request())
        self.reporter.report("PermissionRequest")
        answer = asyncio.create_task(self.terminal.confirm(call.request()))
        interrupted = asyncio.create_task(turn.interrupted.wait())
        try:
            await asyncio.wait([answer, interrupted], return_when=asyncio.FIRST_COMPLETED)
            return answer.done() and answer.result()
        finally:
            answer.cancel()
            interrupted.cancel()
            if turn is self.turn:
                self.reporter.report("PermissionAnswered")

    def _note_receipt(self) -> None:
        if self.turn:
            self.turn.received()

    def _take_usage(self, journal: Journal, update: schema.UsageUpdate) -> None:
        if update.used < self._occupied / 2:
            self.was_compacted = True
        self._occupied = update.used
        journal.add_usage(Tokens(), update.used, update.size)
        if update.cost and update.cost.currency == "USD" and update.cost.amount != self._cost:
            self._cost = update.cost.amount
            self.reporter.report("Figures", cost=self._cost)

    def _take_words(self, text: str) -> None:
        self._note_receipt()
        is_error = _starts_with(self.runtime.error_pattern, text)
        if is_error or _starts_with(self.runtime.notice_pattern, text):
            self.flush()
            self.terminal.say(text, "!")
        else:
            self._stream(SAID, text)
        if self.turn:
            self.turn.error = text if is_error else ""
            if not _starts_with(self.runtime.notice_pattern, text):
                self.turn.answer = (self.turn.answer + text)[:MAX_TEXT]
        else:
            self.flush()

    def _stream(self, speaker: str, text: str) -> None:
        if speaker != self._speaker:
            self.flush()
            self._speaker = speaker
        whole, ends_line, self._line = (self._line + text).rpartition("\n")
        if ends_line:
            self._show_said(whole)

    def _show_said(self, text: str) -> None:
        if text.strip() or not self._is_first_line:
            self.terminal.say(text, self._speaker if self._is_first_line else " ")
            self._is_first_line = False

    def flush(self) -> None:
        """Show the rest of what the agent was saying."""
        if self._line:
            self._show_said(self._line)
        self._line = ""
        self._is_first_line = True

    def _take_call(self, update: Update) -> Call:
        assert self.journal
        self._note_receipt()
        if self.turn and update.tool_call_id not in self._calls:
            self.turn.answer = ""
            self.turn.error = ""
        call = self._calls.setdefault(update.tool_call_id, Call())
        was_over = call.is_over
        call.take(update)
        if not call.is_shown and (call.action or call.is_over):
            call.is_shown = True
            self.flush()
            if call.is_shell:
                self.terminal.say(call.command[:2000], "$")
            else:
                self.terminal.say(call.title[:2000], "→")
            if call.action:
                self.journal.add(began=update.tool_call_id, kind=call.action[0], what=call.action[1])
        if call.is_over and not was_over:
            self._end_call(self.journal, update.tool_call_id, call)
        return call

    def _end_call(self, journal: Journal, name: str, call: Call) -> None:
        succeeded, status, output = call.outcome(self.runtime.exit_pattern)
        if output.strip():
            self.terminal.say(tail(output, 6, 300))
        journal.add(ended=name, succeeded=succeeded, status=status, output=output if call.action else "")
        if self.turn:
            arguments = {"command": call.command} if call.is_shell else call.arguments
            self.reporter.report("PostToolUse", tool_name=call.title, tool_input=arguments, tool_response=output)
        has_run = call.is_shell and succeeded
        if has_run and self.plan.pre_tool and not guard_mark(Path(self.plan.own)).exists():
            self.ran_unguarded = True
            if self.turn:
                self.turn.interrupted.set()

    def end_calls(self) -> None:
        """Close the record of the calls that a turn has left unfinished, and forget them all."""
        for name, call in self._calls.items():
            if self.journal and call.action and not call.is_over:
                self.journal.add(ended=name, succeeded=False, status=None, output="The turn ended first.")
        self._calls.clear()


def _starts_with(pattern: str, text: str) -> bool:
    return bool(pattern and re.match(pattern, text))
