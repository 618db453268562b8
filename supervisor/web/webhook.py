"""POST /webhook. The signature stands in for the token, and nothing is parsed before it has been checked."""

import hashlib
import hmac
import json
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from supervisor.web import deliveries
from supervisor.web.access import WEBHOOK
from supervisor.web.settings import settings_of
from supervisor.web.sign_in import same
from supervisor.web.transport import call

router = APIRouter(include_in_schema=False)


def _payload_of(body: bytes) -> dict[str, Any]:
    """Parse a delivery. GitHub sends JSON, or by default a form with the JSON in one field."""
    with suppress(ValueError, KeyError, RecursionError):
        text = parse_qs(body.decode(), max_num_fields=10)["payload"][0] if body.startswith(b"payload=") else body
        payload = json.loads(text)
        if isinstance(payload, dict):
            return payload
    raise HTTPException(400, "The body is neither a JSON object nor a form with one in `payload`.")


def _accept(request: Request, body: bytes, secret: str, signature: str) -> deliveries.Outcome:
    if not same(signature, f"sha256={hmac.new(secret.encode(errors='surrogateescape'), body, 'sha256').hexdigest()}"):
        if "x-gitea-event" in request.headers and body.startswith(b"payload="):  # It signs only what is in the form.
            raise HTTPException(401, "Gitea does not sign a form. Set the webhook's content type to application/json.")
        raise HTTPException(401, "The signature is wrong. Give the webhook the secret that is in RIG_WEBHOOK_SECRET.")
    kind = request.headers.get("x-github-event")
    if not kind:
        raise HTTPException(400, "The header X-GitHub-Event is missing.")
    delivery = request.headers.get("x-github-delivery", "").encode() or kind.encode() + body
    return call(request, deliveries.receive, kind, hashlib.sha256(delivery).hexdigest(), _payload_of(body))


@router.post(WEBHOOK)
async def deliver(request: Request) -> deliveries.Outcome:
    secret = settings_of(request).webhook_secret
    if not secret:
        raise HTTPException(403, "The webhook is off. Start the server with RIG_WEBHOOK_SECRET set.")
    signature = request.headers.get("x-hub-signature-256")
    if not signature:
        raise HTTPException(401, "The header X-Hub-Signature-256 is missing. Give the webhook its secret on the forge.")
    return await run_in_threadpool(_accept, request, await request.body(), secret, signature)
