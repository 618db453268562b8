"""Anthropic's Messages API."""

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
    as_json,
    text_of,
)

SHELL_TOOLS = ("bash", "shell", "run_shell_command")


def read(body: dict[str, Any], path: str) -> Request:
    request = Request("anthropic", path, body)
    for message in body.get("messages", ()):
        if message["role"] == "assistant":
            request.model_spoke()
        elif message["role"] == "user":
            request.prompt += text_of(message["content"]) + "\n"
            parts = message["content"] if isinstance(message["content"], list) else []
            request.results += [text_of(part.get("content")) for part in parts if part["type"] == "tool_result"]
    return request


def respond(request: Request, reply: Reply) -> Response:
    if reply.status != 200:
        return as_error(reply)
    block = _block(request, reply)
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "content": [block],
        "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
        "usage": {"input_tokens": reply.tokens, "output_tokens": OUTPUT_TOKENS},
    }
    return as_events(_events(message, block)) if request.body.get("stream") else as_json(message)


def _block(request: Request, reply: Reply) -> dict[str, Any]:
    if reply.tool:
        name, arguments = reply.tool
    elif reply.run:
        name = next(tool["name"] for tool in request.body["tools"] if tool["name"].lower() in SHELL_TOOLS)
        arguments = {"command": reply.run, "description": "Run it"}
    else:
        return {"type": "text", "text": reply.say}
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}


def _events(message: dict[str, Any], block: dict[str, Any]) -> list[dict[str, Any]]:
    if block["type"] == "tool_use":
        start = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        start = {**block, "text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
