"""Requests to GitHub's REST API, through the user's own `gh` and so under their login."""

import json
import re
import shutil
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from supervisor.host import programs
from supervisor.model.errors import RigError
from supervisor.model.text import iso, tail

TIMEOUT = 60
PAGE = 100
MOST_PAGES = 30
REMEMBERED = 2000
RESERVE = 0.05  # Of the hour's requests, which the user's own tools share.
LEAST_PAUSE = 60  # GitHub's advice for a limit that names no time.
NOISY = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_PAGER": "cat", "NO_COLOR": "1"}
VERSION = "X-GitHub-Api-Version: 2022-11-28"  # A later one has no merge_commit_sha.
ESCAPES = "--allow-escape-sequences"


class GitHubError(RigError):
    """A request failed. Nothing is known from that, unless `code` is GitHub's own refusal."""

    def __init__(self, text: str, code: int = 0) -> None:
        super().__init__(text)
        self.code = code


class Limited(GitHubError):
    """GitHub's rate limit is used up."""

    def __init__(self, text: str) -> None:
        super().__init__(text, 429)


class Reply(NamedTuple):
    code: int
    headers: Mapping[str, str]
    body: bytes


class Account:
    """What is worth remembering between requests. A reply that is confirmed by its ETag costs none of the limit."""

    def __init__(self) -> None:
        self.replies: dict[tuple[str | None, str], Reply] = {}
        self.paused_until = 0.0

    def remember(self, key: tuple[str | None, str], reply: Reply) -> None:
        self.replies.pop(key, None)
        self.replies[key] = reply
        for old in list(self.replies)[:-REMEMBERED]:
            self.replies.pop(old, None)

    def heed(self, reply: Reply) -> None:
        """Pause our requests if the reply says that the rate limit is used up, or nearly so."""
        wait = _number(reply, "retry-after")
        remaining = _number(reply, "x-ratelimit-remaining")
        limit = _number(reply, "x-ratelimit-limit") or 0
        reset = _number(reply, "x-ratelimit-reset")
        if wait is not None:
            self.paused_until = time.time() + wait
        elif remaining is not None and reset and remaining <= limit * RESERVE:
            least = LEAST_PAUSE if _limited(reply) else 0
            self.paused_until = max(reset, time.time() + least)
        elif _limited(reply):
            self.paused_until = time.time() + LEAST_PAUSE

    @property
    def pause(self) -> str:
        """Why no request may be sent now. It is empty if one may."""
        if time.time() >= self.paused_until:
            return ""
        return f"GitHub's rate limit is used up until {iso(self.paused_until)}"


def _number(reply: Reply, header: str) -> float | None:
    value = reply.headers.get(header, "")
    return float(value) if value.isdecimal() else None


def _limited(reply: Reply) -> bool:
    return reply.code == 429 or (reply.code == 403 and b"rate limit" in reply.body.lower())


def _program(env: Mapping[str, str]) -> str:
    path = shutil.which("gh", path=env.get("PATH"))
    if not path:
        raise GitHubError("gh is not on the PATH. Install it from https://cli.github.com, then run: gh auth login")
    return path


class Gh:
    """For one short job: it reads nothing twice, unless it has written something in between."""

    def __init__(self, host: str | None, env: Mapping[str, str], account: Account) -> None:
        self.host = host
        self.account = account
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
            raise GitHubError(f"GitHub did not answer within {TIMEOUT} seconds") from None
        errors = tail(result.errors, 3)
        if ESCAPES in errors and ESCAPES not in words:  # Newer releases need it for a log, and older ones refuse it.
            return self.run([*words, ESCAPES], body)
        head, _, content = result.stdout.partition(b"\r\n\r\n")
        status = re.match(rb"HTTP/\S+ (\d{3})", head)
        if not status or result.status < 0 or (result.status and int(status[1]) < 300):
            raise GitHubError(f"gh could not reach GitHub: {errors}")
        headers = re.findall(r"(?m)^([\w-]+): (.*?)\r?$", head.decode(errors="replace"))
        return Reply(int(status[1]), {name.lower(): value for name, value in headers}, content)

    def request(self, method: str, path: str, body: Any = None, *, remember: bool = False) -> bytes:
        """Send a request, and return the reply's body. With `remember`, a repeat may be answered from memory."""
        account = self.account
        key = (self.host, path)
        if method != "GET":
            self.read.clear()
        elif path in self.read:
            return self.read[path]
        if account.pause:
            raise Limited(account.pause)
        known = account.replies.get(key) if remember else None
        condition = ["--header", f"If-None-Match: {known.headers['etag']}"] if known else []
        reply = self.run(["--method", method, *condition, path], body)
        account.heed(reply)
        if known and reply.code == 304:
            reply = known
        if _limited(reply):
            raise Limited(account.pause or "GitHub's rate limit is used up")
        if reply.code >= 300:
            advice = " Run: gh auth login" if reply.code == 401 else ""
            what = f"{method} {path.partition('?')[0]}"
            raise GitHubError(f"GitHub answered {what} with {reply.code}: {_complaint(reply)}.{advice}", reply.code)
        if remember:
            self.read[path] = reply.body
            if "etag" in reply.headers:
                account.remember(key, reply)
        return reply.body

    def json(self, method: str, path: str, body: Any = None) -> Any:
        try:
            return json.loads(self.request(method, path, body, remember=method == "GET"))
        except ValueError:
            raise GitHubError(f"The reply to {method} {path} is not JSON. Is a proxy in the way?") from None

    def pages(self, path: str, under: str | None = None) -> list[Any]:
        """Return the items of every page.

        A full page is always followed up, since one that is unchanged does not say whether another now follows it.
        """
        all_items: list[Any] = []
        for number in range(1, MOST_PAGES + 1):
            page = self.json("GET", f"{path}{'&' if '?' in path else '?'}per_page={PAGE}&page={number}")
            items = page[under] if under else page
            all_items += items
            if len(items) < PAGE:
                return all_items
        raise GitHubError(f"{path} has {PAGE * MOST_PAGES:,} entries or more, which is past what rig reads")


def _complaint(reply: Reply) -> str:
    try:
        content = json.loads(reply.body)
        details = [
            error.get("message", "") if isinstance(error, dict) else error for error in content.get("errors", ())
        ]
        return tail("; ".join(filter(None, [content["message"], *details])), 3).rstrip(".")
    except (ValueError, KeyError, TypeError, AttributeError):
        return "no reason was given"
