"""Calling an operation on another machine. It follows no redirect and uses no proxy: either would get the token."""

import http.client
import json
import re
import time
from contextlib import closing, suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from supervisor.model.errors import BadInput, RigError, Unreachable

PATH = "/api/call"
CONNECT_SECONDS = 15
REPLY_SECONDS = 300
PATIENCE = 10  # Seconds, when the server says to slow down.
MAX_BODY = 8 << 20  # The longest text, with every character escaped.


def _connection_to(url: str) -> tuple[http.client.HTTPConnection, str]:
    """Return a connection to a server, and the path that a proxy serves it under."""
    kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
    with suppress(ValueError, KeyError, http.client.InvalidURL):
        parts = urlsplit(url)
        if parts.hostname and re.fullmatch(r"[!-~]+", url) and "@" not in parts.netloc:
            port = parts.port or (443 if parts.scheme == "https" else 80)
            connection = kinds[parts.scheme](parts.hostname.encode("idna").decode(), port, timeout=CONNECT_SECONDS)
            return connection, parts.path.rstrip("/").removesuffix("/api")
    raise BadInput("RIG_URL is not a server's address. Write it like http://127.0.0.1:7447 or https://box.example.")


def _exchange(url: str, token: str, body: bytes) -> tuple[int, bytes, bool]:
    """Send a request. Return the status, the body, and whether it is an outage that will pass."""
    connection, prefix = _connection_to(url)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with closing(connection):
        try:
            connection.connect()
        except OSError as error:
            raise RigError(f"Cannot reach {url}: {error.strerror or error}. There, run: rig web status") from None
        try:
            connection.sock.settimeout(REPLY_SECONDS)
            connection.request("POST", prefix + PATH, body, headers)
            with connection.getresponse() as response:
                return response.status, response.read(), "Retry-After" in response.headers
        except (OSError, http.client.HTTPException) as error:
            raise RigError(f"{url} did not answer: {error}. It may have acted, so look before you repeat.") from None


def call(url: str, token: str, request: dict[str, Any]) -> Any:
    """Run an operation on the server at `url`, and return its result."""
    token = token.strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise BadInput("RIG_URL is set, so RIG_API_TOKEN must hold what `rig web token` prints on that machine.")
    body = json.dumps(request | {"version": version("rig")}).encode()
    if len(body) > MAX_BODY:
        raise BadInput(f"That is over the limit of {MAX_BODY >> 20} MiB for another machine. Run the command there.")
    status, text, outage = _exchange(url, token, body)
    for _ in range(PATIENCE):
        if status != http.client.TOO_MANY_REQUESTS:
            break
        time.sleep(1)
        status, text, outage = _exchange(url, token, body)
    if status == 401:
        raise RigError(f"{url} refused RIG_API_TOKEN. Set it to what `rig web token` prints on that machine.")
    if 300 <= status < 400:
        raise RigError(f"{url} redirects elsewhere, and the token is not sent on. Set RIG_URL to the final address.")
    with suppress(ValueError, KeyError, TypeError):
        if status == 200:
            return json.loads(text)["result"]
        message = str(json.loads(text)["error"])
        if outage:
            raise Unreachable(message)
        if status == 422:
            raise BadInput(message)
        raise RigError(message)
    raise RigError(
        f"{url} answered with status {status}, and not as rig does. Check RIG_URL, and there: rig web status"
    )
