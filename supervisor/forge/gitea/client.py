"""Requests to Gitea's API. The token goes in a header, and only to the server that it was stored for."""

import json
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from supervisor.forge.interface import (
    LEAST_PAUSE,
    MOST_ENTRIES,
    TIMEOUT,
    ForgeError,
    ForgeMemory,
    Limited,
    Reply,
    too_many,
)
from supervisor.model.text import tail
from supervisor.rules import forge_tokens

PAGE = 50
MOST_BYTES = 64 << 20
MOST_REDIRECTS = 3
SCOPES = "write:repository and write:issue"


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow one to any host, and would turn a write into a read that seems to succeed."""

    def redirect_request(self, *details: Any, **more: Any) -> None:
        return None


class Client:
    def __init__(self, server: str, token: str, memory: ForgeMemory) -> None:
        self.server = server
        self.api = f"{server}/api/v1/"
        self._token = token
        self.memory = memory
        self.read: dict[str, Any] = {}
        secret = forge_tokens.secret_for(server)
        self.token_advice = f"Make a token on {server} with the scopes {SCOPES}, then run: rig secret set {secret}"

    def json(self, method: str, path: str, body: Any = None) -> Any:
        if method != "GET":
            self.read.clear()
        elif path in self.read:
            return self.read[path]
        reply = self._request(method, path, body)
        try:
            content = json.loads(reply.body or "null")
        except ValueError:
            raise ForgeError(f"The reply to {method} {path} is not JSON. Is {self.server} a Gitea?") from None
        if method == "GET":
            self.read[path] = content
        return content

    def content(self, path: str) -> bytes:
        return self._request("GET", path, None).body

    def pages(self, path: str, under: str | None = None) -> list[Any]:
        """Return the items of every page, up to one that has nothing new.

        A short page need not be the last, since the server sets their size. Some lists come whole on every page.
        """
        found: dict[int, Any] = {}
        number = 0
        while len(found) < MOST_ENTRIES:
            number += 1
            page = self.json("GET", f"{path}{'&' if '?' in path else '?'}limit={PAGE}&page={number}")
            items = {item["id"]: item for item in (page[under] if under else page) or ()}
            if items.keys() <= found.keys():
                return list(found.values())
            found |= items
        raise too_many(path)

    def _request(self, method: str, path: str, body: Any) -> Reply:
        if not self._token:
            raise ForgeError(f"There is no token for {self.server}. {self.token_advice}", 401)
        if not (self._token.isascii() and self._token.isprintable()):  # http.client would quote it in its error.
            raise ForgeError(f"The secret for {self.server} is not a token. {self.token_advice}", 401)
        if self.memory.pause:
            raise Limited(self.memory.pause)
        reply = self._follow(method, self.api + path, body)
        if reply.code == 429:
            wait = reply.headers.get("retry-after", "")
            self.memory.paused_until = time.time() + (int(wait) if wait.isdecimal() else LEAST_PAUSE)
            raise Limited(self.memory.pause)
        if reply.code >= 300:
            complaint = _complaint(reply).replace(self._token, "*")
            advice = f" {self.token_advice}" if reply.code == 401 or "required scope" in complaint else ""
            what = f"{method} {path.partition('?')[0]}"
            raise ForgeError(f"Gitea answered {what} with {reply.code}: {complaint}.{advice}", reply.code)
        return reply

    def _follow(self, method: str, url: str, body: Any) -> Reply:
        """Send a request, and follow a read's redirects within this server's API, as after a rename."""
        for _ in range(MOST_REDIRECTS):
            reply = self._send(method, url, body)
            if method != "GET" or reply.code not in (301, 302, 303, 307, 308):
                break
            url = urljoin(url, reply.headers.get("location", ""))
            if not url.startswith(self.api):
                target = urlsplit(url)
                elsewhere = f"{target.scheme}://{target.netloc}{target.path}"[:200]
                problem = f"{self.server} redirects to {elsewhere}, and rig sends its token nowhere else"
                raise ForgeError(f"{problem}. Correct the remote's URL, or set land.server", 421)
        return reply

    def _send(self, method: str, url: str, body: Any) -> Reply:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "rig"}
        request = Request(url, data, headers | {"Authorization": f"token {self._token}"}, method=method)
        try:
            try:
                response = build_opener(_NoRedirects).open(request, timeout=TIMEOUT)
            except HTTPError as refusal:
                response = refusal
            with response:
                names = {name.lower(): value for name, value in response.headers.items()}
                return Reply(response.status, names, response.read(MOST_BYTES))
        except (OSError, HTTPException) as error:
            raise ForgeError(f"{self.server} could not be reached: {getattr(error, 'reason', error)}") from None


def _complaint(reply: Reply) -> str:
    try:
        return tail(json.loads(reply.body)["message"], 3).rstrip(".") or "no reason was given"
    except (ValueError, KeyError, TypeError, AttributeError):
        return "no reason was given"
