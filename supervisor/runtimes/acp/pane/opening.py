"""Starting an agent, and opening a session in it with the seat's mode, model, effort and MCP servers."""

import asyncio
import json
import os
import shutil
import signal
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import acp
from acp import RequestError, schema
from acp.connection import StreamObserver
from pydantic import ValidationError

from supervisor.model.seats import LimitKind
from supervisor.model.text import listed, tail
from supervisor.runtimes.acp.plan import LOST, PanePlan
from supervisor.runtimes.acp.runtime import Acp
from supervisor.runtimes.parsing import ERRORS, limit_in, provider_error

T = TypeVar("T")
Opened = schema.NewSessionResponse | schema.LoadSessionResponse | schema.ResumeSessionResponse
OPEN_SECONDS = 300  # A first start may download the agent, and a long conversation is replayed in full.
QUIT_SECONDS = 2
LIMITS = {-32000: LimitKind.LOGIN, -32003: LimitKind.USAGE, -32004: LimitKind.OUTAGE}  # By the protocol's codes.


class Failure(Exception):
    """Why the pane's program has to end."""

    def __init__(
        self, reason: str, details: str = "", *, hopeless: bool = False, limit: LimitKind | None = None
    ) -> None:
        super().__init__(reason)
        self.details = details  # The agent's own words.
        self.hopeless = hopeless  # The fault is in the set-up.
        self.limit = limit


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)


def words_of(error: RequestError) -> str:
    """Return all that an error says. Many agents call it internal, and put the cause in its data."""
    data = error.data.get("details", error.data) if isinstance(error.data, dict) else error.data
    if not data:
        return str(error)
    return f"{error}: {data if isinstance(data, str) else json.dumps(data)}"


def limit_of(error: RequestError) -> LimitKind:
    return LIMITS.get(error.code) or provider_error(words_of(error))


class Agent:
    """A running agent, and the one session that the seat has in it."""

    def __init__(
        self, plan: PanePlan, runtime: Acp, process: asyncio.subprocess.Process, client: Any, observer: StreamObserver
    ) -> None:
        self.plan = plan
        self.runtime = runtime
        self.process = process
        self.connection = acp.connect_to_agent(
            client, process.stdin, process.stdout, use_unstable_protocol=True, observers=[observer]
        )
        self.session = ""
        self.has_role = plan.role_is_given
        self._errors = b""
        self._reading_errors = asyncio.create_task(self._read_errors())

    @staticmethod
    async def spawn(plan: PanePlan, env: Mapping[str, str]) -> asyncio.subprocess.Process:
        pipe = asyncio.subprocess.PIPE
        try:  # In a session of its own, it cannot write to the terminal.
            return await asyncio.create_subprocess_exec(
                *plan.words, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, limit=1 << 20
            )
        except OSError as error:
            raise Failure(f"{plan.words[0]} does not run: {error.strerror}") from error

    async def _read_errors(self) -> None:
        assert self.process.stderr
        while data := await self.process.stderr.read(1 << 16):
            self._errors = (self._errors + data)[-4000:]

    async def _exited(self) -> None:
        # Not `wait`, which also waits for every process that the agent has left with its pipes.
        while self.process.returncode is None:
            await asyncio.sleep(0.25)

    async def while_alive(self, awaited: Awaitable[T]) -> T:
        """Wait for something, but raise Failure if the agent ends first."""
        task = asyncio.ensure_future(awaited)
        exited = asyncio.create_task(self._exited())
        try:
            await asyncio.wait([task, exited], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                with suppress(ConnectionError):
                    return task.result()
            await asyncio.wait([exited], timeout=QUIT_SECONDS)
        finally:
            task.cancel()
            exited.cancel()
        status = self.process.returncode
        what = "closed its output" if status is None else f"exited with status {status}"
        raise Failure(f"{self.runtime.program} {what}", self._last_errors())

    def _last_errors(self) -> str:
        return tail(self._errors.decode(errors="replace"), 8, 300)

    async def end(self, patience: float = QUIT_SECONDS) -> None:
        """Let the agent save its conversation and exit, and then end what is left of it."""
        assert self.process.stdin
        self.process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), patience)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has just ended.
            os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(ConnectionError):
            await self.connection.close()

    async def open(self, conversation: str | None) -> None:
        """Open a new session, or that of a conversation."""
        program = self.runtime.program
        try:
            await self.while_alive(asyncio.wait_for(self._open(conversation), OPEN_SECONDS))
        except TimeoutError:
            reason = f"{program} did not answer within {OPEN_SECONDS} seconds. Is that the command for its ACP mode?"
            raise Failure(reason, self._last_errors()) from None
        except ValidationError as error:
            raise Failure(f"{program} does not speak ACP version 1", str(error), hopeless=True) from error
        except RequestError as error:
            if LIMITS.get(error.code) == LimitKind.LOGIN:
                reason = f"{program} is not logged in. {self.runtime.login_advice}"
                raise Failure(reason, words_of(error), limit=LimitKind.LOGIN) from error
            raise Failure(f"{program} did not open a session", words_of(error), limit=LIMITS.get(error.code)) from error

    async def _open(self, conversation: str | None) -> None:
        offered = schema.ClientCapabilities(field_meta=dict(self.runtime.capabilities) or None)
        hello = await self.connection.initialize(
            acp.PROTOCOL_VERSION, offered, schema.Implementation(name="rig", version="1")
        )
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            reason = f"{self.runtime.program} speaks version {hello.protocol_version} of ACP, and rig version 1"
            raise Failure(reason, hopeless=True)
        abilities = hello.agent_capabilities or schema.AgentCapabilities()
        try:
            opened = await self._open_session(abilities, conversation)
        except RequestError as error:
            if LIMITS.get(error.code) != LimitKind.LOGIN or not self.runtime.login_method:
                raise
            await self.connection.authenticate(self.runtime.login_method)
            opened = await self._open_session(abilities, conversation)
        options = await self._choose("model", "model", self.plan.model, opened.config_options)
        options = await self._choose("effort", "thought_level", self.plan.effort, options)
        await self._set_mode(opened.modes, options)

    async def _open_session(self, abilities: schema.AgentCapabilities, conversation: str | None) -> Opened:
        sessions = abilities.session_capabilities or schema.SessionCapabilities()
        request: dict[str, Any] = {"cwd": os.getcwd(), "mcp_servers": self._servers(abilities), **self.plan.meta}
        if sessions.system_prompt and not self.plan.role_is_given:
            request["system_prompt"] = schema.SystemPrompt(mode="append", content=[text_block(self.plan.role)])
            self.has_role = True
        if not conversation:
            new = await self.connection.new_session(**request)
            self.session = new.session_id
            return new
        self.session = conversation
        try:
            if abilities.load_session:
                return await self.connection.load_session(session_id=conversation, **request)
            if sessions.resume:
                return await self.connection.resume_session(session_id=conversation, **request)
        except RequestError as error:
            if error.code in LIMITS or limit_in({LimitKind.LOGIN: ERRORS[LimitKind.LOGIN]}, str(error)):
                raise  # The conversation may still be there.
            raise Failure(f"{LOST}.", words_of(error)) from error
        raise Failure(f"{LOST}, because {self.runtime.program} cannot load one.")

    def _servers(self, abilities: schema.AgentCapabilities) -> list[schema.HttpMcpServer | schema.McpServerStdio]:
        passed = {name: os.environ[name] for name in self.plan.passed if name in os.environ}
        servers: list[schema.HttpMcpServer | schema.McpServerStdio] = []
        for name, (command, env, url) in self.plan.servers.items():
            if not url:
                variables = [schema.EnvVariable(name=key, value=value) for key, value in (passed | env).items()]
                program = os.path.abspath(shutil.which(command[0]) or command[0])  # The protocol wants a full path.
                servers.append(schema.McpServerStdio(name=name, command=program, args=list(command[1:]), env=variables))
            elif abilities.mcp_capabilities and abilities.mcp_capabilities.http:
                servers.append(schema.HttpMcpServer(type="http", name=name, url=url, headers=[]))
            else:
                reason = f"{self.runtime.program} takes no MCP server by its url. Give {name} a command, or take it out"
                raise Failure(reason, hopeless=True)
        return servers

    async def _choose(
        self, key: str, category: str, wanted: str | None, options: Sequence[object] | None
    ) -> Sequence[object]:
        """Set what the team file's `key` asks for. Return the options anew, since one can change another."""
        if not wanted:
            return options or ()
        program = self.runtime.program
        option = _option(options, category)
        if not option:
            reason = f"{program} offers no choice of {key} over ACP. Take `{key}` out, and set it in `args` or `env`"
            raise Failure(reason, hopeless=True)
        choices = _choices(option)
        by_name = {choice.name.lower(): choice.value for choice in choices}
        by_value = {choice.value.lower(): choice.value for choice in choices}
        value = (by_name | by_value).get(wanted.lower())
        if value is None:
            known = listed([choice.value for choice in choices], 12)
            raise Failure(f"{program} has no {key} {wanted!r}. It has {known}", hopeless=True)
        if value == option.current_value:
            return options or ()
        answer = await self.connection.set_config_option(config_id=option.id, session_id=self.session, value=value)
        return answer.config_options

    async def _set_mode(self, modes: schema.SessionModeState | None, options: Sequence[object]) -> None:
        """Choose the mode, since an agent's default changes between releases and with the user's settings."""
        option = _option(options, "mode")
        if modes:
            offered = [mode.id for mode in modes.available_modes]
        else:
            offered = [choice.value for choice in _choices(option)] if option else []
        by_name = {mode.rpartition("#")[2]: mode for mode in offered}  # Some are addresses that end in the name.
        preferred = self.runtime.asking_modes if self.plan.asks else self.runtime.modes
        mode = next((by_name[name] for name in preferred if name in by_name), None)
        if mode and modes:
            await self.connection.set_session_mode(session_id=self.session, mode_id=mode)
        elif mode and option:
            await self.connection.set_config_option(config_id=option.id, session_id=self.session, value=mode)
        elif offered and self.plan.asks:
            reason = f"rig cannot tell which of {self.runtime.program}'s modes asks: {listed(offered)}"
            raise Failure(f"{reason}. Change the seat's `permissions`", hopeless=True)


def _option(options: Sequence[object] | None, category: str) -> schema.SessionConfigOptionSelect | None:
    lists = [option for option in options or () if isinstance(option, schema.SessionConfigOptionSelect)]
    return next((option for option in lists if category in (option.category, option.id)), None)


def _choices(option: schema.SessionConfigOptionSelect) -> list[schema.SessionConfigSelectOption]:
    choices = []
    for entry in option.options:
        choices += entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
    return choices
