"""The commands and edits in each CLI's session file. A reader may raise on an entry that it does not expect."""

import glob
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.model.actions import ActionKind, ActionState
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.gemini import Gemini
from supervisor.runtimes.opencode import Opencode
from supervisor.runtimes.parsing import time_of
from supervisor.runtimes.pi import Pi


class Prompted(NamedTuple):
    """A turn began."""

    at: float


class Began(NamedTuple):
    call: str
    at: float
    kind: ActionKind
    what: str  # The command, or the files' names with a line for each.
    supersedes: bool = False  # It is the proper entry for a running one of the same text.


class Ended(NamedTuple):
    """Of any tool's call. One that is left in the background ends twice, the first time as still running."""

    call: str
    state: ActionState
    status: int | None = None
    output: str = ""


class Withdrawn(NamedTuple):
    """A call that other entries describe better."""

    call: str


class Spawned(NamedTuple):
    """A sub-agent whose session file is not beside the conversation's."""

    id: str


Entry = Prompted | Began | Ended | Withdrawn | Spawned


def _claude(entry: Any) -> Iterator[Entry]:
    if entry["type"] == "queue-operation":
        ending = r"<tool-use-id>(.*?)<.*<status>(\w+)<.*<summary>(.*?(?:exit code (\d+)\)?)?)</summary>"
        found = re.search(ending, entry["content"], re.S)
        if found:
            state = ActionState.OK if found[2] == "completed" else ActionState.FAILED
            yield Ended(found[1], state, int(found[4]) if found[4] else None, found[3])
    if entry["type"] not in ("user", "assistant"):
        return
    content = entry["message"]["content"]
    blocks = content if isinstance(content, list) else []
    results = [block for block in blocks if block["type"] == "tool_result"]
    is_own = entry.get("isMeta") or entry.get("isCompactSummary") or _text(content).startswith("<task-")
    if entry["type"] == "user" and not (results or is_own):
        yield Prompted(time_of(entry))
    for block in blocks:
        if block["type"] == "tool_use":
            yield from _began(Claude.tools, block["id"], time_of(entry), block["name"], block["input"])
    for block in results:
        yield _claude_result(block, entry.get("toolUseResult"))


def _claude_result(block: Any, details: Any) -> Ended:
    call = block["tool_use_id"]
    text = _text(block.get("content"))
    details = details if isinstance(details, dict) else {}
    found = block.get("is_error") and re.match(r"Exit code (\d+)\n?", text)
    if found:
        return _exited(call, int(found[1]), text[found.end() :])
    if block.get("is_error") or details.get("interrupted"):
        return Ended(call, ActionState.FAILED, None, re.sub(r"^PreToolUse:\w+ hook error: \[.*?\]: ", "", text))
    if details.get("backgroundTaskId") or details.get("taskId") or text.startswith("Command running in background"):
        return Ended(call, ActionState.RUNNING)
    text = text.removeprefix("(Bash completed with no output)")
    meaning = details.get("returnCodeInterpretation")
    if meaning:  # As from grep. It does not give the number.
        return Ended(call, ActionState.OK, None, f"{text}\n({meaning})")
    return _exited(call, 0, text)


def _codex(entry: Any) -> Iterator[Entry]:
    """A command has an item only when it is over. Until then there is the call, or the script that makes it."""
    payload = entry["payload"]
    match payload:
        case {"type": "task_started"}:
            yield Prompted(time_of(entry))
        case {"type": "function_call", "name": "exec_command", "call_id": call}:
            yield Began(call, time_of(entry), ActionKind.COMMAND, json.loads(payload["arguments"])["cmd"])
        case {"type": "function_call_output", "call_id": call, "output": output}:
            head, _, text = _text(output).partition("\nOutput:\n")
            found = re.search(r"^Process exited with code (-?\d+)", head, re.M)
            if found:
                yield _exited(call, int(found[1]), text)
            elif "\nProcess running" in head:
                yield Ended(call, ActionState.RUNNING, None, text)
            else:
                yield Ended(call, ActionState.FAILED, None, _text(output))
        case {"type": "custom_tool_call", "name": "exec", "call_id": call, "input": script}:
            if "tools.exec_command" in script:
                yield Began(call, time_of(entry), ActionKind.COMMAND, _scripted_command(script))
        case {"type": "custom_tool_call_output", "call_id": call, "output": output}:
            text = _text(output)
            if not text.startswith(("Script completed", "Script running")):
                yield Ended(call, ActionState.FAILED, None, text.rpartition("Script error:\n")[2])
            elif text.startswith("Script completed") and not re.search(r'"session_id":\d', text):
                yield Withdrawn(call)
        case {"type": "item_completed", "item": item}:
            yield from _codex_item(item, (payload.get("started_at_ms") or 0) / 1000 or time_of(entry))


def _codex_item(item: Any, at: float) -> Iterator[Entry]:
    match item:
        case {"type": "CommandExecution", "id": call, "command": words}:
            command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
            yield Began(call, at, ActionKind.COMMAND, command, supersedes=True)
            yield _exited(call, item.get("exit_code"), item.get("aggregated_output") or "")
        case {"type": "FileChange", "id": call, "changes": changes}:
            yield Began(call, at, ActionKind.EDIT, "\n".join(changes))
            state = ActionState.OK if item["status"] == "completed" else ActionState.FAILED
            yield Ended(call, state, None, item.get("stderr") or "")
        case {"type": "CollabAgentToolCall", "tool": "spawn_agent", "receiver_thread_ids": threads}:
            yield from map(Spawned, threads)
        case {"type": "SubAgentActivity", "agent_thread_id": thread}:
            yield Spawned(thread)


def _scripted_command(script: str) -> str:
    """The one command of a script, or else the script."""
    found = re.findall(r"""\bcmd"?\s*:\s*("(?:\\.|[^"\\])*")\s*[,}]""", script)
    with suppress(ValueError):
        if len(found) == 1:
            return str(json.loads(found[0]))
    return script


def spawned_log(log: Path, child: Spawned) -> Path | None:
    """Codex files each under its own date."""
    return next(log.parents[3].glob(f"*/*/*/rollout-*-{glob.escape(Path(child.id).name)}.jsonl"), None)


def _gemini(entry: Any) -> Iterator[Entry]:
    """A message is written again each time that one of its calls moves on."""
    if entry["type"] == "user" and "functionResponse" not in json.dumps(entry["content"]):
        yield Prompted(time_of(entry))
    for call in entry.get("toolCalls") or ():
        yield from _began(Gemini.tools, call["id"], time_of(entry), call["name"], call["args"])
        if call["status"] not in ("success", "error", "cancelled"):
            continue
        responses = [
            part["functionResponse"]["response"] for part in call.get("result") or () if "functionResponse" in part
        ]
        text = "\n".join(str(one.get("output") or one.get("error") or "") for one in responses)
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        ending = re.search(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)*\Z", text[-1000:])
        facts = dict(line.split(": ", 1) for line in ending[0].split("\n")[1:]) if ending else {}
        output = text.removesuffix(ending[0] if ending else "").removeprefix("Output: ").removeprefix("(empty)")
        if "Exit Code" in facts:
            yield _exited(call["id"], int(facts["Exit Code"]), output)
        elif call["status"] != "success" or "Signal" in facts:
            yield Ended(call["id"], ActionState.FAILED, None, output)
        elif call["name"] != "run_shell_command" or text.startswith("Output: "):
            yield _exited(call["id"], 0, output)
        else:  # It timed out, or was left in the background.
            yield Ended(call["id"], ActionState.RUNNING if "background" in text else ActionState.FAILED, None, output)


def _pi(entry: Any) -> Iterator[Entry]:
    message = entry["message"]
    if message["role"] == "user":
        yield Prompted(time_of(entry))
    elif message["role"] == "assistant":
        for block in message["content"]:
            if block["type"] == "toolCall":
                yield from _began(Pi.tools, block["id"], time_of(entry), block["name"], block["arguments"])
    elif message["role"] == "toolResult":
        call = message["toolCallId"]
        text = _text(message["content"])
        output, said, status = text.rpartition("Command exited with code ")
        if not message["isError"]:
            yield _exited(call, 0, text.removeprefix("(no output)"))
        elif said and status.isdecimal():
            yield _exited(call, int(status), output.removeprefix("(no output)"))
        else:
            yield Ended(call, ActionState.FAILED, None, text)


def _opencode(entry: Any) -> Iterator[Entry]:
    """From the log of our plugin, which copies each call from opencode's own events."""
    if entry.get("prompted"):
        yield Prompted(entry["at"] / 1000)
        return
    call = entry["call"]
    yield from _began(Opencode.tools, call, entry["at"] / 1000, entry["tool"], entry["input"])
    if entry["status"] == "completed":
        status = entry.get("exit") if entry["tool"] == "shell" else 0
        output = entry["output"].removeprefix("(no output)").removesuffix(f"Exited with code {status}")
        yield _exited(call, status, output)
    elif entry["status"] == "error":
        yield Ended(call, ActionState.FAILED, None, entry["output"])


READERS: Mapping[str, Callable[[Any], Iterator[Entry]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "pi": _pi,
    "opencode": _opencode,
}


def _began(tools: Mapping[str, Mapping[str, str]], call: str, at: float, tool: str, given: Any) -> Iterator[Began]:
    """Nothing for a tool that only reads."""
    for argument, meaning in tools.get(tool, {}).items():
        value = given.get(argument)
        if meaning == "patch" and isinstance(value, str):
            value = "\n".join(re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)", value))
        if meaning in ("command", "write", "patch") and isinstance(value, str):
            yield Began(call, at, ActionKind.COMMAND if meaning == "command" else ActionKind.EDIT, value)


def _exited(call: str, status: object, output: str) -> Ended:
    """With no status it was stopped."""
    known = status if isinstance(status, int) and abs(status) < 1 << 32 else None
    return Ended(call, ActionState.OK if known == 0 else ActionState.FAILED, known, output)


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)
