"""Google's Gemini API."""

import json
from typing import Any

from supervisor.runtimes.scripted_model.exchange import OUTPUT_TOKENS, Reply, Request, Response, as_json, text_of


def read(body: dict[str, Any], path: str) -> Request:
    model = path.partition("models/")[2].partition(":")[0]  # The other APIs have it in the body.
    request = Request("gemini", path, body | {"model": model})
    for content in body["contents"]:
        if content.get("role") == "model":
            request.model_spoke()
            continue
        request.prompt += text_of(content["parts"]) + "\n"
        results = [part["functionResponse"]["response"] for part in content["parts"] if "functionResponse" in part]
        request.results += ["\n".join(map(str, result.values())) for result in results]
    return request


def respond(request: Request, reply: Reply) -> Response:
    if reply.status != 200:
        return as_json({"error": {"code": reply.status, "message": reply.say, **reply.error}}, reply.status)
    part: dict[str, Any] = {"text": reply.say}
    if reply.tool or reply.run:
        name, arguments = reply.tool or ("run_shell_command", {"command": reply.run})
        part = {"functionCall": {"name": name, "args": arguments}}
    usage = {
        "promptTokenCount": reply.tokens,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": reply.tokens + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    content = {"candidates": [candidate], "usageMetadata": usage}
    if "alt=sse" in request.path:
        return Response(200, "text/event-stream", f"data: {json.dumps(content)}\n\n")
    return as_json(content)
