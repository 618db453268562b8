"""An agent with no model, on the protocol's SDK.

It works on rows as `runtime: scripted` does, by the scripts in their bodies. A prompt with a line `do NAME TEXT` calls
the method `do_NAME` instead. Its arguments are its oddities: `no-load`, `no-login`, `choices` or `version-2`.
"""

import asyncio
import errno
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import acp
from acp import RequestError, schema

from supervisor.runtimes import scripted_agent

ODDITIES = sys.argv[1:]
KEPT = Path(os.environ["RIG_SCRATCH"], "conversations")


def text(words):
    return {"type": "text", "text": words}


class Agent:
    def __init__(self):
        self.settings = {"mode": "yolo", "model": "small", "effort": "low"}
        self.cancelled = asyncio.Event()

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        version = 2 if "version-2" in ODDITIES else 1
        abilities = schema.AgentCapabilities(load_session="no-load" not in ODDITIES)
        return schema.InitializeResponse(protocol_version=version, agent_capabilities=abilities)

    def options(self):
        lists = [("mode", "mode", ["yolo", "default"])]
        if "choices" in ODDITIES:
            lists += [("model", "model", ["small", "large"]), ("effort", "thought_level", ["low", "high"])]
        return [
            schema.SessionConfigOptionSelect(
                type="select",
                id=name,
                name=name,
                category=category,
                current_value=self.settings[name],
                options=[schema.SessionConfigSelectOption(value=value, name=value.title()) for value in values],
            )
            for name, category, values in lists
        ]

    async def new_session(self, **_):
        if "no-login" in ODDITIES:
            raise RequestError.auth_required()
        self.session = os.urandom(8).hex()
        return schema.NewSessionResponse(session_id=self.session, config_options=self.options())

    async def load_session(self, session_id, **_):
        if not (KEPT / session_id).exists():
            raise RequestError.session_not_found(session_id)
        self.session = session_id
        for prompt in self.history():
            await self.update("user_message_chunk", content=text(prompt))
            await self.update("tool_call", toolCallId="old", title="", rawInput={"command": "echo replayed"})
            await self.say("Replayed.")
        return schema.LoadSessionResponse(config_options=self.options())

    async def set_config_option(self, config_id, value, **_):
        self.settings[config_id] = value
        return schema.SetSessionConfigOptionResponse(config_options=self.options())

    async def cancel(self, **_):
        self.cancelled.set()

    async def prompt(self, prompt, **_):
        words = prompt[0].text
        if KEPT.with_name("full").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        KEPT.mkdir(exist_ok=True)
        with (KEPT / self.session).open("a") as file:
            print(json.dumps(words), file=file)
        self.cancelled.clear()
        order = re.search(r"^do (\w+) ?(.*)", words, re.M)
        answer = await (getattr(self, f"do_{order[1]}")(order[2]) if order else self.work(words))
        if answer:
            await self.say(answer)
        return schema.PromptResponse(stop_reason="cancelled" if self.cancelled.is_set() else "end_turn")

    def history(self):
        return [json.loads(line) for line in (KEPT / self.session).read_text().splitlines()]

    async def update(self, kind, /, **fields):
        notice = {"sessionId": self.session, "update": {"sessionUpdate": kind, **fields}}
        await self.client.session_update(self.session, schema.SessionNotification.model_validate(notice).update)

    async def say(self, words):
        await self.update("agent_message_chunk", content=text(words))

    async def work(self, prompt):
        await self.update("agent_thought_chunk", content=text("Following the script.\n"))
        with redirect_stdout(sys.stderr):
            return await asyncio.to_thread(scripted_agent.respond, prompt[max(0, prompt.find("[rig message ")) :])

    async def do_say(self, words):
        return json.loads(words)

    async def do_tell(self, _):
        return json.dumps({"prompts": self.history(), **self.settings})

    async def do_run(self, command):
        call = {"toolCallId": os.urandom(4).hex(), "title": "Run", "kind": "execute", "rawInput": {"command": command}}
        await self.update("tool_call", **call)
        kinds = ("allow_always", "allow_once", "reject_once")
        options = [schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in kinds]
        answer = await self.client.request_permission(
            session_id=self.session, tool_call=schema.ToolCallUpdate.model_validate(call), options=options
        )
        chosen = getattr(answer.outcome, "option_id", "cancelled")
        if chosen != "allow_once":
            await self.update("tool_call_update", toolCallId=call["toolCallId"], status="failed")
            return chosen
        done = await asyncio.to_thread(subprocess.run, command, shell=True, capture_output=True, text=True)
        result = {"output": done.stdout, "exit_code": done.returncode}
        await self.update("tool_call_update", toolCallId=call["toolCallId"], status="completed", rawOutput=result)
        return done.stdout

    async def do_garbage(self, _):
        odd = {"jsonrpc": "2.0", "method": "session/update", "params": {"update": {"sessionUpdate": "\x1b[2J"}}}
        os.write(1, b"Debugger attached\n\xff\xfe{\n[1, 2]\n" + json.dumps(odd).encode() + b"\n")
        sys.stderr.write("noise " * 100_000)
        return "Still here."

    async def do_huge(self, _):
        output = {"output": "x" * (8 << 20)}
        call = {"toolCallId": "huge", "title": "Run", "kind": "execute", "rawInput": {"command": "yes"}}
        await self.update("tool_call", **call, status="completed", rawOutput=output)
        return "That was long."

    async def do_spend(self, dollars):
        await self.update("usage_update", used=500, size=1000, cost={"amount": float(dollars), "currency": "USD"})

    async def do_compact(self, _):
        await self.update("usage_update", used=100, size=1000)

    async def do_fail(self, error):
        code, _, words = error.partition(" ")
        raise RequestError(int(code), "Internal error", {"details": words})

    async def do_wait(self, _):
        await self.say("Waiting.\n")
        await self.cancelled.wait()

    async def do_hang(self, _):
        await self.say("Hanging.\n")
        await asyncio.Event().wait()

    async def do_crash(self, _):
        await self.say("Crashing.\n")
        print("out of \x1b[31mluck", file=sys.stderr, flush=True)
        os._exit(3)


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
