"""Taking the prompts that are typed in the pane through the agent, one turn at a time."""

import asyncio
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from acp import RequestError
from pydantic import ValidationError

from supervisor import runtimes
from supervisor.model.errors import RigError
from supervisor.model.seats import LimitKind, Seat
from supervisor.model.settings import SeatSpec
from supervisor.runtimes.acp.journal import Journal
from supervisor.runtimes.acp.pane.listener import Listener, Turn
from supervisor.runtimes.acp.pane.opening import Agent, Failure, limit_of, text_block, words_of
from supervisor.runtimes.acp.pane.reporting import Reporter
from supervisor.runtimes.acp.pane.terminal import Terminal
from supervisor.runtimes.acp.plan import LABEL, STARTING, WORKING, PanePlan, guard_mark
from supervisor.runtimes.acp.runtime import Acp
from supervisor.runtimes.parsing import json_object, provider_error

CANCEL_SECONDS = 5
MOST_OBJECTIONS = 3  # So many times in one turn, the agent is told why the guard refused it, and goes on.
NO_ROOM = re.compile(r"ENOSPC|EDQUOT|no space left on device|disk is full|disk quota exceeded", re.I)


class ProviderError(Exception):
    def __init__(self, words: str, kind: LimitKind) -> None:
        super().__init__(words)
        self.kind = kind


class NotTaken(Exception):
    """The agent has refused a prompt, because it has no room on the disk to store it."""


class WillNotStop(Exception):
    """The agent has not ended a turn that was cancelled."""


class Conversation:
    def __init__(self, plan: PanePlan, terminal: Terminal) -> None:
        seat = Seat("", "", "", "", "", plan.runtime, "", SeatSpec(command=tuple(plan.named)))
        runtime = runtimes.of(seat._replace(worktree=os.getcwd()))
        assert isinstance(runtime, Acp)
        self.plan = plan
        self.runtime = runtime
        self.terminal = terminal
        self.reporter = Reporter(plan)
        self.conversation = plan.conversation
        self.preface = ""  # What the agent is told before the next prompt.

    async def run(self) -> None:
        """Run the agent until the wish to quit. One that will not stop a turn is started again."""
        try:
            env = {**os.environ, **self.runtime.prepare(self.plan, os.environ)}
        except (RigError, OSError) as error:
            raise Failure(f"{self.runtime.program} could not be set up: {error}") from error
        guard_mark(Path(self.plan.own)).unlink(missing_ok=True)
        while True:
            listener = Listener(self.plan, self.runtime, self.terminal, self.reporter)
            agent = Agent(self.plan, self.runtime, await Agent.spawn(self.plan, env), listener, listener.observe)
            try:
                await self._open(agent)
                await self._converse(agent, listener)
                return
            except WillNotStop:
                await agent.end(patience=0)
                self.terminal.say("It did not stop, so it is started again.", "!")
                self.terminal.set_label(STARTING)
                self.reporter.report("Interrupt")
            finally:
                await agent.end()

    async def _open(self, agent: Agent) -> None:
        try:
            await agent.open(self.conversation)
        except Failure as failure:
            has_worked = Journal(Path(self.plan.own), "").path.parent.exists()
            if failure.limit == LimitKind.LOGIN and not has_worked:
                failure.hopeless = True  # It was never logged in, and whoever starts the team should hear that now.
            elif failure.limit:
                self.reporter.report("StopFailure", limit=failure.limit, last_assistant_message=str(failure))
            raise
        if self.conversation:
            self.terminal.say(f"Resumed the conversation {agent.session}.")
        self._announce(agent, "resume" if self.conversation else "startup")

    def _announce(self, agent: Agent, source: str) -> None:
        """Report that the conversation has begun, or has lost its context, and prepare what the agent must be told."""
        reminder = self.reporter.report("SessionStart", "start", source=source, **self._names(agent))
        role = "" if agent.has_role else f"These instructions hold for the whole conversation:\n\n{self.plan.role}"
        self.preface = "\n\n".join(filter(None, (role, reminder)))

    def _names(self, agent: Agent) -> dict[str, str]:
        return {"session_id": agent.session, "transcript_path": str(Journal(Path(self.plan.own), agent.session).path)}

    async def _converse(self, agent: Agent, listener: Listener) -> None:
        while True:
            if self.terminal.prompts.empty():
                self.terminal.set_label(LABEL)
            prompt = await agent.while_alive(self.terminal.prompts.get())
            if prompt is None:
                return
            self.terminal.set_label(WORKING)
            self.terminal.show_prompt(prompt)
            await self._take_turn(agent, listener, prompt)

    async def _take_turn(self, agent: Agent, listener: Listener, prompt: str) -> None:
        def report_receipt() -> None:
            self.conversation = agent.session
            self.reporter.report("UserPromptSubmit", prompt=prompt, **self._names(agent))

        turn = Turn(report_receipt)
        listener.session = agent.session
        listener.journal = Journal(Path(self.plan.own), agent.session)
        listener.journal.add(prompted=True)
        listener.turn = turn
        self.terminal.on_interrupt = turn.interrupted.set
        preface = self._take_preface(agent, listener, prompt)
        try:
            text = f"{self._escaped(preface)}\n\n{prompt}" if preface else prompt
            await self._prompt_until_done(agent, listener, turn, text)
        except NotTaken:
            # No report could be filed now. The supervisor sees its message in the box, and presses Enter again.
            self.preface = preface or self.preface
            self.terminal.put_back(prompt)
        except ProviderError as error:
            self.reporter.report("StopFailure", limit=error.kind, last_assistant_message=" ".join(str(error).split()))
        finally:
            listener.turn = None
            turn.interrupted.set()  # A request for permission may still be showing.
            listener.flush()
            listener.end_calls()
            if listener.ran_unguarded:
                reason = f"{self.runtime.program} ran a command without asking the guard, and was stopped"
                raise Failure(f"{reason}. {self.runtime.hooks_advice}", hopeless=True)

    def _take_preface(self, agent: Agent, listener: Listener, prompt: str) -> str:
        """Return what the agent must be told before this prompt."""
        if prompt.startswith("/"):  # One of the agent's own commands, which only a person types.
            return ""
        if listener.was_compacted:
            listener.was_compacted = False
            self._announce(agent, "compact")
        news = self.reporter.report("UserPromptSubmit", "news", prompt=prompt)
        parts = [self.preface, news]
        self.preface = ""
        return "\n\n".join(filter(None, parts))

    def _escaped(self, text: str) -> str:
        """Keep the agent from acting on rig's own text. The supervisor has done that for what it types."""
        return self.runtime.escape_prompt(text, os.environ)

    async def _prompt_until_done(self, agent: Agent, listener: Listener, turn: Turn, text: str) -> None:
        """Send a prompt, and after it whatever the guard or the supervisor has to say before the turn may end."""
        objections = 0
        while text:
            was_cancelled = await self._prompt(agent, listener, turn, text)
            if turn.interrupted.is_set() or (was_cancelled and not turn.objections):
                self.terminal.say("Interrupted.", "!")
                self.reporter.report("Interrupt")
                return
            if turn.objections and objections < MOST_OBJECTIONS:
                objections += 1
                text = "\n".join(["It was rig's guard that refused:", *turn.objections, "Go on."])
            else:
                verdict = json_object(self.reporter.report("Stop", "stop", last_assistant_message=turn.answer.strip()))
                text = str(verdict["reason"]) if verdict else ""
            if text:
                self.terminal.show_prompt(text)
                text = self._escaped(text)
                turn.objections.clear()
                turn.answer = ""

    async def _prompt(self, agent: Agent, listener: Listener, turn: Turn, text: str) -> bool:
        """Send one prompt and wait for its end. Return whether the agent says that it was cancelled."""
        began = time.time()
        reply = asyncio.create_task(agent.while_alive(agent.connection.prompt(agent.session, [text_block(text)])))
        interrupted = asyncio.create_task(turn.interrupted.wait())
        await asyncio.wait([reply, interrupted], return_when=asyncio.FIRST_COMPLETED)
        interrupted.cancel()
        if not reply.done():
            with suppress(ConnectionError, TimeoutError):
                await asyncio.wait_for(agent.connection.cancel(agent.session), CANCEL_SECONDS)
                await asyncio.wait([reply], timeout=0 if listener.ran_unguarded else CANCEL_SECONDS)
        if not reply.done():
            reply.cancel()
            turn.received()  # Or the prompt that was cancelled would be typed again.
            raise WillNotStop
        refusal = reply.exception()
        if isinstance(refusal, RequestError) and not turn.has_receipt and NO_ROOM.search(words_of(refusal)):
            self.terminal.say(words_of(refusal), "!")
            raise NotTaken
        if not isinstance(refusal, Failure):
            turn.received()
        listener.flush()
        try:
            stop_reason = reply.result().stop_reason
        except ValidationError:
            stop_reason = "end_turn"  # It has a reason to stop that is newer than the SDK.
        except RequestError as error:
            if turn.interrupted.is_set():
                return True
            self.terminal.say(words_of(error), "!")
            raise ProviderError(words_of(error), limit_of(error)) from error
        if stop_reason not in ("end_turn", "cancelled"):
            self.terminal.say(f"It stopped early: {stop_reason.replace('_', ' ')}.", "!")
        if stop_reason == "end_turn":
            await self._raise_hidden_error(listener, turn, began)
        return stop_reason == "cancelled"

    async def _raise_hidden_error(self, listener: Listener, turn: Turn, began: float) -> None:
        """Raise the provider's error that an agent has passed off as the ordinary end of a turn."""
        assert listener.journal
        words = turn.error
        if not words:
            words = await asyncio.to_thread(self.runtime.unreported_error, listener.journal.path, began)
            if words:
                self.terminal.say(words, "!")
        if words:
            raise ProviderError(words, provider_error(words))
