"""A request to the scripted model and its reply, in a form that is the same for every API."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

OUTPUT_TOKENS = 10


@dataclass
class Request:
    api: str
    path: str
    body: dict[str, Any]
    prompt: str = ""  # What the user has said since the model last spoke.
    results: list[str] = field(default_factory=list)  # What tools have returned since then.

    @property
    def text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def is_aside(self) -> bool:
        """Say whether the CLI made the request for itself, such as for a title. That is not a turn."""
        wants_json = "format" in (self.body.get("text") or {})
        return wants_json or (self.api != "responses" and not self.body.get("tools"))

    def model_spoke(self) -> None:
        """Forget what came before the model's last message."""
        self.prompt = ""
        self.results = []


@dataclass
class Reply:
    say: str = "Finished."  # With a status other than 200, the error's message.
    run: str | None = None  # A shell command, to call in place of speaking.
    tool: tuple[str, Any] | None = None  # Or any tool, with its arguments.
    status: int = 200
    error: dict[str, Any] = field(default_factory=dict)  # More of the error's fields.
    tokens: int = 100
    headers: dict[str, str] = field(default_factory=dict)


class Response(NamedTuple):
    status: int
    content_type: str
    text: str


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content or [])


def as_json(content: Any, status: int = 200) -> Response:
    return Response(status, "application/json", json.dumps(content))


def as_events(events: list[dict[str, Any]]) -> Response:
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(200, "text/event-stream", text)


def as_error(reply: Reply) -> Response:
    kind = {429: "rate_limit_error", 401: "authentication_error"}.get(reply.status, "api_error")
    return as_json({"type": "error", "error": {"type": kind, "message": reply.say, **reply.error}}, reply.status)
