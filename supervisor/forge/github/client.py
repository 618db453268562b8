"""Requests to GitHub's APIs, through the user's own `gh` and so under their login."""

import json
import re
import shutil
import time
from collections.abc import Mapping
from typing import Any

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
from supervisor.host import programs
from supervisor.model.text import tail

PAGE = 100
RESERVE = 0.05  # Of the hour's requests, which the user's own tools share.
NOT_LOGGED_IN = 4  # gh's exit status.
GRAPHQL_CODES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "UNPROCESSABLE": 422}
NOISY = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_PAGER": "cat", "NO_COLOR": "1"}
VERSION = "X-GitHub-Api-Version: 2022-11-28"  # A later one has no merge_commit_sha.
ESCAPES = "--allow-escape-sequences"


class UnknownField(ForgeError):
    """The server's GraphQL schema lacks something that a query names."""


def _heed(memory: ForgeMemory, reply: Reply) -> None:
    """Pause our requests if the reply says that the rate limit is used up, or nearly so."""
    wait = _number(reply, "retry-after")
    remaining = _number(reply, "x-ratelimit-remaining")
    limit = _number(reply, "x-ratelimit-limit") or 0
    reset = _number(reply, "x-ratelimit-reset")
    if wait is not None:
        memory.paused_until = time.time() + wait
    elif remaining is not None and reset and remaining <= limit * RESERVE:
        least = LEAST_PAUSE if _limited(reply) else 0
        memory.paused_until = max(reset, time.time() + least)
    elif _limited(reply):
        memory.paused_until = time.time() + LEAST_PAUSE


def _number(reply: Reply, header: str) -> float | None:
    value = reply.headers.get(header, "")
    return float(value) if value.isdecimal() else None


def _limited(reply: Reply) -> bool:
    return reply.code == 429 or (reply.code == 403 and b"rate limit" in reply.body.lower())


def _program(env: Mapping[str, str]) -> str:
    path = shutil.which("gh", path=env.get("PATH"))
    if not path:
        raise ForgeError("gh is not on the PATH. Install it from https://cli.github.com, then run: gh auth login", 401)
    return path


class Gh:
    """For one short job: it reads nothing twice, unless it has written something in between."""

    def __init__(self, host: str | None, env: Mapping[str, str], memory: ForgeMemory) -> None:
        self.host = host
        self.memory = memory
        self.read: dict[str, bytes] = {}
        self.env = {name: value for name, value in env.items() if name not in NOISY} | QUIET

    def run(self, words: list[str], body: Any) -> Reply:
        """Run `gh api` with these arguments."""
        command = [_program(self.env), "api", "--include", "--header", VERSION, *words]
        if self.host:
            command += ["--hostname", self.host]
        if body is not None:
            command += ["--input", "-"]
        try:
            result = programs.run(command, seconds=TIMEOUT, env=self.env, cwd="/", stdin=json.dumps(body).encode())
        except TimeoutError:
            raise ForgeError(f"GitHub did not answer within {TIMEOUT} seconds") from None
        errors = tail(result.errors, 3)
        if ESCAPES in errors and ESCAPES not in words:  # Newer releases need it for a log, and older ones refuse it.
            return self.run([*words, ESCAPES], body)
        head, _, content = result.stdout.partition(b"\r\n\r\n")
        status = re.match(rb"HTTP/\S+ (\d{3})", head)
        if not status and result.status == NOT_LOGGED_IN:
            raise ForgeError("gh is not logged in. Run: gh auth login", 401)
        # gh also fails for an error that GraphQL reports in a whole reply.
        is_cut_short = status and result.status and int(status[1]) < 300 and "graphql" not in words
        if not status or result.status < 0 or is_cut_short:
            raise ForgeError(f"gh could not reach GitHub: {errors}")
        headers = re.findall(r"(?m)^([\w-]+): (.*?)\r?$", head.decode(errors="replace"))
        return Reply(int(status[1]), {name.lower(): value for name, value in headers}, content)

    def request(self, method: str, path: str, body: Any = None, *, remember: bool = False) -> bytes:
        """Send a request, and return the reply's body. With `remember`, a repeat may be answered from memory."""
        memory = self.memory
        key = (self.host, path)
        if method != "GET" and path != "graphql":
            self.read.clear()
        elif path in self.read:
            return self.read[path]
        if memory.pause:
            raise Limited(memory.pause)
        known = memory.replies.get(key) if remember else None
        condition = ["--header", f"If-None-Match: {known.headers['etag']}"] if known else []
        reply = self.run(["--method", method, *condition, path], body)
        _heed(memory, reply)
        if known and reply.code == 304:
            reply = known
        if _limited(reply):
            raise Limited(memory.pause or "GitHub's rate limit is used up")
        if reply.code >= 300:
            advice = " Run: gh auth login" if reply.code == 401 else ""
            what = f"{method} {path.partition('?')[0]}"
            raise ForgeError(f"GitHub answered {what} with {reply.code}: {_complaint(reply)}.{advice}", reply.code)
        if remember:
            self.read[path] = reply.body
            if "etag" in reply.headers:
                memory.remember(key, reply)
        return reply.body

    def json(self, method: str, path: str, body: Any = None) -> Any:
        try:
            return json.loads(self.request(method, path, body, remember=method == "GET"))
        except ValueError:
            raise ForgeError(f"The reply to {method} {path} is not JSON. Is a proxy in the way?") from None

    def graphql(self, query: str, variables: Mapping[str, Any]) -> Any:
        """Send a query, and return its data. Its errors come with status 200, so they are given codes as in REST."""
        if query.startswith("mutation"):
            self.read.clear()
        reply = self.json("POST", "graphql", {"query": query, "variables": variables})
        for error in reply.get("errors", ()):
            text = f"GitHub answered: {tail(error.get('message', ''), 3).rstrip('.')}."
            if error.get("type") == "RATE_LIMITED":
                self.memory.paused_until = max(self.memory.paused_until, time.time() + LEAST_PAUSE)
                raise Limited(self.memory.pause)
            if error.get("extensions", {}).get("code") == "undefinedField":
                raise UnknownField(text)
            raise ForgeError(text, GRAPHQL_CODES.get(error.get("type"), 0))
        return reply["data"]

    def pages(self, path: str, under: str | None = None) -> list[Any]:
        """Return the items of every page.

        A full page is always followed up, since one that is unchanged does not say whether another now follows it.
        """
        all_items: list[Any] = []
        for number in range(1, MOST_ENTRIES // PAGE + 1):
            page = self.json("GET", f"{path}{'&' if '?' in path else '?'}per_page={PAGE}&page={number}")
            items = page[under] if under else page
            all_items += items
            if len(items) < PAGE:
                return all_items
        raise too_many(path)


def _complaint(reply: Reply) -> str:
    try:
        content = json.loads(reply.body)
        details = [
            error.get("message", "") if isinstance(error, dict) else error for error in content.get("errors", ())
        ]
        return tail("; ".join(filter(None, [content["message"], *details])), 3).rstrip(".")
    except (ValueError, KeyError, TypeError, AttributeError):
        return "no reason was given"
