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
from supervisor.runtimes import OVER_ACP
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.gemini import Gemini
from supervisor.runtimes.opencode import Opencode
from supervisor.runtimes.parsing import patched_files, time_of
from supervisor.runtimes.pi import Pi


class Prompted(NamedTuple):
    """A turn began."""

    at: float


class Began(NamedTuple):
    """A command or an edit began."""

    call: str
    at: float
    kind: ActionKind
    what: str  # The command, or the files' names with a line for each.
    supersedes: bool = False  # It is the proper entry for a running one of the same text.


class Ended(NamedTuple):
    """A tool call ended. One that is left in the background ends twice, the first time as still running."""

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
        yield from _claude_background_result(entry["content"])
    if entry["type"] not in ("user", "assistant"):
        return
    content = entry["message"]["content"]
    blocks = content if isinstance(content, list) else []
    results = [block for block in blocks if block["type"] == "tool_result"]
    is_from_cli = entry.get("isMeta") or entry.get("isCompactSummary") or _text(content).startswith("<task-")
    if entry["type"] == "user" and not (results or is_from_cli):
        yield Prompted(time_of(entry))
    for block in blocks:
        if block["type"] == "tool_use":
            yield from _began(Claude.tools, block["id"], time_of(entry), block["name"], block["input"])
    for block in results:
        yield _claude_result(block, entry.get("toolUseResult"))


def _claude_background_result(notice: str) -> Iterator[Ended]:
    """Read the notice that a command in the background has ended."""
    ending = r"<tool-use-id>(.*?)<.*<status>(\w+)<.*<summary>(.*?(?:exit code (\d+)\)?)?)</summary>"
    match = re.search(ending, notice, re.S)
    if match:
        call, status, summary, exit_code = match.groups()
        state = ActionState.OK if status == "completed" else ActionState.FAILED
        yield Ended(call, state, int(exit_code) if exit_code else None, summary)


def _claude_result(block: Any, details: Any) -> Ended:
    call = block["tool_use_id"]
    text = _text(block.get("content"))
    details = details if isinstance(details, dict) else {}
    match = block.get("is_error") and re.match(r"Exit code (\d+)\n?", text)
    if match:
        return _exited(call, int(match[1]), text[match.end() :])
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
    """Read an entry of Codex's log.

    A command has an item only when it is over. Until then there is the call, or the script that makes it.
    """
    payload = entry["payload"]
    match payload:
        case {"type": "task_started"}:
            yield Prompted(time_of(entry))
        case {"type": "function_call", "name": "exec_command", "call_id": call}:
            yield Began(call, time_of(entry), ActionKind.COMMAND, json.loads(payload["arguments"])["cmd"])
        case {"type": "function_call_output", "call_id": call, "output": output}:
            yield _codex_result(call, _text(output))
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


def _codex_result(call: str, output: str) -> Ended:
    head, _, text = output.partition("\nOutput:\n")
    exited = re.search(r"^Process exited with code (-?\d+)", head, re.M)
    if exited:
        return _exited(call, int(exited[1]), text)
    if "\nProcess running" in head:
        return Ended(call, ActionState.RUNNING, None, text)
    return Ended(call, ActionState.FAILED, None, output)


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
    """Return a script's command if it has exactly one, and otherwise the script."""
    # The string in `cmd: "ls -l",`.
    commands = re.findall(r"""\bcmd"?\s*:\s*("(?:\\.|[^"\\])*")\s*[,}]""", script)
    with suppress(ValueError):
        if len(commands) == 1:
            return str(json.loads(commands[0]))
    return script


def spawned_log(log: Path, child: Spawned) -> Path | None:
    """Find a sub-agent's log. Codex files each log under its own date."""
    return next(log.parents[3].glob(f"*/*/*/rollout-*-{glob.escape(Path(child.id).name)}.jsonl"), None)


def _gemini(entry: Any) -> Iterator[Entry]:
    """Read an entry of Gemini CLI's log.

    A message is written again each time that one of its calls moves on.
    """
    if entry["type"] == "user" and "functionResponse" not in json.dumps(entry["content"]):
        yield Prompted(time_of(entry))
    for call in entry.get("toolCalls") or ():
        yield from _began(Gemini.tools, call["id"], time_of(entry), call["name"], call["args"])
        if call["status"] in ("success", "error", "cancelled"):
            yield _gemini_result(call)


def _gemini_result(call: Any) -> Ended:
    responses = [
        part["functionResponse"]["response"] for part in call.get("result") or () if "functionResponse" in part
    ]
    text = "\n".join(str(response.get("output") or response.get("error") or "") for response in responses)
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    # The last lines, such as `Exit Code: 1`.
    match = re.search(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)*\Z", text[-1000:])
    footer = match[0] if match else ""
    fields = dict(line.split(": ", 1) for line in footer.split("\n")[1:])
    output = text.removesuffix(footer).removeprefix("Output: ").removeprefix("(empty)")
    if "Exit Code" in fields:
        return _exited(call["id"], int(fields["Exit Code"]), output)
    if call["status"] != "success" or "Signal" in fields:
        return Ended(call["id"], ActionState.FAILED, None, output)
    if call["name"] != "run_shell_command" or text.startswith("Output: "):
        return _exited(call["id"], 0, output)
    # It timed out, or was left in the background.
    return Ended(call["id"], ActionState.RUNNING if "background" in text else ActionState.FAILED, None, output)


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
        output, has_status, status = text.rpartition("Command exited with code ")
        if not message["isError"]:
            yield _exited(call, 0, text.removeprefix("(no output)"))
        elif has_status and status.isdecimal():
            yield _exited(call, int(status), output.removeprefix("(no output)"))
        else:
            yield Ended(call, ActionState.FAILED, None, text)


def _opencode(entry: Any) -> Iterator[Entry]:
    """Read an entry of the log in which rig's plugin copies opencode's tool calls."""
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


def _acp(entry: Any) -> Iterator[Entry]:
    """Read an entry of the log that an ACP seat's pane writes."""
    if "prompted" in entry:
        yield Prompted(entry["at"])
    elif "began" in entry:
        yield Began(entry["began"], entry["at"], ActionKind(entry["kind"]), entry["what"])
    elif "ended" in entry:
        state = ActionState.OK if entry["succeeded"] else ActionState.FAILED
        yield _exited(entry["ended"], entry["status"], entry["output"])._replace(state=state)


READERS: Mapping[str, Callable[[Any], Iterator[Entry]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "pi": _pi,
    "opencode": _opencode,
    **dict.fromkeys(OVER_ACP, _acp),
}


def _began(tools: Mapping[str, Mapping[str, str]], call: str, at: float, tool: str, arguments: Any) -> Iterator[Began]:
    """Yield the command or the edit that a tool call begins. A tool that only reads yields nothing."""
    for argument, meaning in tools.get(tool, {}).items():
        value = arguments.get(argument)
        if meaning == "patch" and isinstance(value, str):
            value = "\n".join(patched_files(value))
        if meaning in ("command", "write", "patch") and isinstance(value, str):
            yield Began(call, at, ActionKind.COMMAND if meaning == "command" else ActionKind.EDIT, value)


def _exited(call: str, status: object, output: str) -> Ended:
    """Return the end of a command. One with no exit status was stopped."""
    known = status if isinstance(status, int) and abs(status) < 1 << 32 else None
    return Ended(call, ActionState.OK if known == 0 else ActionState.FAILED, known, output)


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)
