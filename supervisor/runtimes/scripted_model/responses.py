"""OpenAI's Responses API."""

import json
import uuid
from typing import Any

from supervisor.runtimes.scripted_model.exchange import (
    OUTPUT_TOKENS,
    Reply,
    Request,
    Response,
    as_error,
    as_events,
    text_of,
)


def read(body: dict[str, Any], path: str) -> Request:
    request = Request("responses", path, body)
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind.endswith("_call") or item.get("role") == "assistant":
            request.model_spoke()
        elif kind.endswith("_call_output"):
            request.results.append(text_of(item["output"]))
        elif item.get("role") == "user":
            request.prompt += text_of(item["content"]) + "\n"
        elif kind == "agent_message":  # Between an agent and its sub-agent.
            request.prompt += json.dumps(item["content"]) + "\n"
    return request


def respond(request: Request, reply: Reply) -> Response:
    if reply.status != 200:
        return as_error(reply)
    name = uuid.uuid4().hex
    usage = {"input_tokens": reply.tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": reply.tokens + OUTPUT_TOKENS}
    return as_events(
        [
            {"type": "response.created", "response": {"id": name}},
            {"type": "response.output_item.done", "item": _item(request, reply, name)},
            {"type": "response.completed", "response": {"id": name, "usage": usage}},
        ]
    )


def _item(request: Request, reply: Reply, call: str) -> dict[str, Any]:
    if not (reply.tool or reply.run):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.say}]}
    tool, arguments = reply.tool or ("exec_command", {"cmd": reply.run, "yield_time_ms": 30_000})
    item = {"type": "function_call", "call_id": call, "name": tool, "arguments": json.dumps(arguments)}
    if "." in tool:
        namespace, name = tool.split(".")
        return item | {"namespace": namespace, "name": name}
    if any(known.get("name") == tool for known in request.body.get("tools") or []):
        return item
    # Codex's own models call tools from JavaScript.
    script = f"text(await tools.{tool}({json.dumps(arguments)}))"
    return {"type": "custom_tool_call", "call_id": call, "name": "exec", "input": script}
