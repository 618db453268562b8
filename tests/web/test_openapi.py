"""The OpenAPI document against the API's real replies."""

import jsonschema
import pytest

from supervisor.ops import asks, steering
from tests.support.web import Served

BUILDER = "dev-builder@shop"
# Each route's path, the path to ask for, and a body. They run in this order.
CALLS = [
    ("POST", "/api/rows", "/api/rows", {"summary": "Another", "mission": "m", "after": [1, 2]}),
    ("PATCH", "/api/rows/{id}", "/api/rows/3", {"success": "It works"}),
    ("POST", "/api/rows/{id}/comments", "/api/rows/2/comments", {"text": "And the docs"}),
    ("POST", "/api/rows/{id}/hold", "/api/rows/3/hold", {"reason": "Wait"}),
    ("GET", "/api/rows/{id}/why", "/api/rows/3/why", None),
    ("POST", "/api/rows/{id}/release", "/api/rows/3/release", {}),
    ("POST", "/api/rows/{id}/move", "/api/rows/3/move", {"to": "builder"}),
    ("GET", "/api/rows/{id}/cancel", "/api/rows/2/cancel", None),
    ("POST", "/api/rows/{id}/cancel", "/api/rows/3/cancel", {}),
    ("GET", "/api/rows/{id}/revert", "/api/rows/1/revert", None),
    ("POST", "/api/reverts/preview", "/api/reverts/preview", {"rows": [1]}),
    ("POST", "/api/rows/{id}/revert", "/api/rows/1/revert", {"reason": "It is slow"}),
    ("POST", "/api/reverts", "/api/reverts", {"rows": [1]}),
    ("POST", "/api/messages", "/api/messages", {"seat": BUILDER, "text": "Hello"}),
    ("POST", "/api/asks/{id}/answer", "/api/asks/1/answer", {"text": "This one"}),
    ("POST", "/api/rigs/{name}/room", "/api/rigs/shop/room", {"text": "@builder hello"}),
    ("POST", "/api/events", "/api/events", {"type": "deploy.finished"}),
    ("POST", "/api/seats", "/api/seats", {"runtime": "puppet", "name": "extra", "prompt": "Hello"}),
    ("POST", "/api/seats/{name}/stop", "/api/seats/reviewer/stop", {}),
    ("POST", "/api/seats/{name}/start", "/api/seats/reviewer/start", {}),
    ("POST", "/api/rigs/{name}/looks", "/api/rigs/shop/looks", {"until": 1}),
    ("GET", "/api/summary", "/api/summary", None),
    ("GET", "/api/usage", "/api/usage?by=rig&since=today", None),
    ("GET", "/api/usage/models", "/api/usage/models", None),
    ("GET", "/api/rigs/{name}", "/api/rigs/shop", None),
    ("GET", "/api/rigs/{name}/room", "/api/rigs/shop/room", None),
    ("GET", "/api/seats/{name}", "/api/seats/builder", None),
    ("GET", "/api/asks", "/api/asks?all=true", None),
    *(("GET", f"/api/{noun}/{{id}}", f"/api/{noun}/1", None) for noun in ("rows", "messages", "asks")),
    *(
        ("GET", f"/api/{noun}", f"/api/{noun}", None)
        for noun in ("health", "status", "rigs", "seats", "rows", "messages", "events")
    ),
]


def validate(document, method, route, reply):
    """The published document leaves room for keys to come. Here an object may have only those that it declares."""
    schemas = document["components"]["schemas"]
    closed = {name: {**schema, "additionalProperties": False} for name, schema in schemas.items()}
    status = "4XX" if reply.status >= 400 else str(reply.status)
    schema = document["paths"][route][method.lower()]["responses"][status]["content"]["application/json"]["schema"]
    jsonschema.Draft202012Validator({**schema, "components": {"schemas": closed}}).validate(reply.json)


def test_every_reply_has_exactly_the_keys_that_the_document_declares(desk):
    team = desk(check="true")
    team.attempt({"a": "1"})
    team.held(team.create())
    asks.ask(team.acting(BUILDER), "Which one?", ["This one"])
    steering.hold(team.human, 2, "for now")
    with Served(team.world) as api:
        document = api.get("/api/openapi.json").json
        routes = {(method.upper(), route) for route, methods in document["paths"].items() for method in methods}
        assert routes - {call[:2] for call in CALLS} == {("GET", "/api/events/stream")}
        for method, route, path, body in CALLS:
            reply = api.request(method, path, body)
            assert (reply.status < 300, bool(reply.json)) == (True, True), reply.text
            validate(document, method, route, reply)
        validate(document, "GET", "/api/rows/{id}", api.get("/api/rows/99"))
        row = api.get("/api/rows/2")
    assert all(row.json[key] for key in ("history", "remarks", "holds"))
    schemas = document["components"]["schemas"]
    assert {"Row", "Seat", "Rig", "Ask", "Message", "Event", "Error"} <= schemas.keys()
    assert "blocked" in schemas["Row"]["properties"]["state"]["enum"]
    del schemas["RowTimeline"]["properties"]["findings"]
    with pytest.raises(jsonschema.ValidationError, match="'findings' was unexpected"):
        validate(document, "GET", "/api/rows/{id}", row)
