"""Access control. Any caller that gets in can run code on this machine, so routes are closed unless listed here."""

import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supervisor.host.remote import MAX_BODY
from supervisor.host.web import always_known
from supervisor.web import rate_limits, sign_in
from supervisor.web.errors import failure
from supervisor.web.settings import Settings

WEBHOOK = "/webhook"
OPEN = ("/api/health", WEBHOOK)  # Under any host name, so that a tunnel can be for the webhook alone.
JSON = "application/json"
MAX_DELIVERY = 25 << 20  # GitHub's own limit.
HEADERS = {
    # Only the script sends a form. A browser that did so itself would leave the page for the API's raw reply.
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _known_host(settings: Settings, host: str) -> bool:
    name = re.sub(r":\d*$", "", host)
    return always_known(name) or name in settings.allowed_hosts


def _own_origin(settings: Settings, origin: str, host: str) -> bool:
    """Return whether the request comes from one of this server's pages.

    The port must match, because another port may be a seat's dev server. A proxy may have rewritten Host.
    """
    scheme, _, place = origin.lower().partition("://")
    return (scheme in ("http", "https") and place == host) or (scheme == "https" and place in settings.allowed_hosts)


def _credential(settings: Settings, request: Request) -> str | None:
    """Return the kind of valid credential that the request has, or None."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and sign_in.same(token.strip(), settings.token()):
        return "token"
    if sign_in.signed_in(settings, request) or sign_in.follows_link(settings, request):
        return sign_in.BROWSER
    return None


def _refusal(settings: Settings, allowances: rate_limits.Rates, request: Request) -> Response | None:
    path = request.scope["path"]
    headers = request.headers
    host = headers.get("host", "").lower()
    origin = headers.get("origin")
    credential = _credential(settings, request)
    # Strangers are counted apart, so that they cannot use up the user's allowance.
    if not allowances.allows(credential or f"from {request.client.host if request.client else ''}"):
        limit = f"{rate_limits.BURST:,} requests at once, and then {rate_limits.PER_SECOND} a second"
        return failure(429, f"That is over the limit of {limit}. Nothing was done. Slow down.", {"Retry-After": "1"})
    if path in OPEN:
        return None
    if not _known_host(settings, host):
        return failure(403, "This server does not answer to that host name. Allow it: rig web start --allow-host NAME")
    if origin is not None and not _own_origin(settings, origin, host):
        return failure(403, "A page from another origin may not call this server.")
    if credential:
        MutableHeaders(scope=request.scope)["content-type"] = JSON  # `curl -d` calls everything a form.
        return None
    if path in (sign_in.PATH, sign_in.SIGN_OUT) or path.startswith("/static/"):
        return None
    if "text/html" in headers.get("accept", ""):
        return sign_in.empty_page(401)
    advice = "Send `Authorization: Bearer TOKEN`, with what `rig web token` prints, or sign in with: rig web open"
    return failure(401, f"The token is missing or wrong. {advice}", {"WWW-Authenticate": "Bearer"})


def _capped(request: Request) -> Receive:
    """Return a reader that refuses a body over the limit, before reading it if Content-Length is too large."""
    limit = MAX_DELIVERY if request.scope["path"] == WEBHOOK else MAX_BODY
    size = 0
    declared = int(request.headers.get("content-length", 0))

    async def receive() -> Message:
        nonlocal size
        if declared <= limit:
            message = await request.receive()
            size += len(message.get("body", b""))
            if size <= limit:
                return message
        raise HTTPException(413, f"The body is over the limit of {limit >> 20} MiB. Send less.")

    return receive


class Access:
    """Middleware that checks each request and adds the security headers to each response."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.settings = settings
        self.allowances = rate_limits.Rates()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            request = Request(scope, receive)
            answer = _refusal(self.settings, self.allowances, request) or self.app
            await answer(scope, _capped(request), with_headers)
