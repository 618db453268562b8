"""Requests to GitHub's REST API, through the user's own `gh` and so under their login."""

import json
import re
import shutil
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import sh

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
    """Nothing is known from it, unless `code` is GitHub's own refusal."""

    def __init__(self, text: str, code: int = 0) -> None:
        super().__init__(text)
        self.code = code


class Limited(GitHubError):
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
        left, limit, reset, wait = (
            float(value) if (value := reply.headers.get(name, "")).isdecimal() else None
            for name in ("x-ratelimit-remaining", "x-ratelimit-limit", "x-ratelimit-reset", "retry-after")
        )
        if wait is not None:
            self.paused_until = time.time() + wait
        elif left is not None and reset and left <= (limit or 0) * RESERVE:
            self.paused_until = max(reset, time.time() + LEAST_PAUSE * _limited(reply))
        elif _limited(reply):
            self.paused_until = time.time() + LEAST_PAUSE

    @property
    def pause(self) -> str:
        return f"GitHub's rate limit is used up until {iso(self.paused_until)}" * (time.time() < self.paused_until)


def _limited(reply: Reply) -> bool:
    return reply.code == 429 or (reply.code == 403 and b"rate limit" in reply.body.lower())


def _program(env: Mapping[str, str]) -> str:
    found = shutil.which("gh", path=env.get("PATH"))
    if not found:
        raise GitHubError("gh is not on the PATH. Install it from https://cli.github.com, then run: gh auth login")
    return found


class Gh:
    """For one short job: it reads nothing twice, unless it has written something in between."""

    def __init__(self, host: str | None, env: Mapping[str, str], account: Account) -> None:
        self.host = host
        self.account = account
        self.read: dict[str, bytes] = {}
        self.env = {name: value for name, value in env.items() if name not in NOISY} | QUIET

    def run(self, words: list[str], body: Any) -> Reply:
        words = [*words, *["--hostname", self.host or ""] * bool(self.host), *["--input", "-"] * (body is not None)]
        try:
            done = sh.Command(_program(self.env))(
                *("api", "--include", "--header", VERSION, *words),
                _in=json.dumps(body),
                _cwd="/",
                _env=self.env,
                _tty_out=False,
                _timeout=TIMEOUT,
                _ok_code=tuple(range(256)),
                _return_cmd=True,
            )
        except (sh.TimeoutException, sh.SignalException):
            raise GitHubError(f"GitHub did not answer within {TIMEOUT} seconds") from None
        said = tail(done.stderr.decode(errors="replace"), 3)
        if ESCAPES in said and ESCAPES not in words:  # Newer releases need it for a log, and older ones refuse it.
            return self.run([*words, ESCAPES], body)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        status = re.match(rb"HTTP/\S+ (\d{3})", head)
        if not status or (done.exit_code and int(status[1]) < 300):
            raise GitHubError(f"gh could not reach GitHub: {said}")
        headers = re.findall(r"(?m)^([\w-]+): (.*?)\r?$", head.decode(errors="replace"))
        return Reply(int(status[1]), {name.lower(): value for name, value in headers}, content)

    def request(self, method: str, path: str, body: Any = None, *, remember: bool = False) -> bytes:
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
        reply = known if known and reply.code == 304 else reply
        if _limited(reply):
            raise Limited(account.pause or "GitHub's rate limit is used up")
        if reply.code >= 300:
            advice = " Run: gh auth login" * (reply.code == 401)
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
        """A full page is always followed up, since one that is unchanged does not say that another now follows it."""
        found: list[Any] = []
        for number in range(1, MOST_PAGES + 1):
            page = self.json("GET", f"{path}{'&' if '?' in path else '?'}per_page={PAGE}&page={number}")
            found += (items := page[under] if under else page)
            if len(items) < PAGE:
                return found
        raise GitHubError(f"{path} has {PAGE * MOST_PAGES:,} entries or more, which is past what rig reads")


def _complaint(reply: Reply) -> str:
    try:
        said = json.loads(reply.body)
        details = [one.get("message", "") if isinstance(one, dict) else one for one in said.get("errors", ())]
        return tail("; ".join(filter(None, [said["message"], *details])), 3).rstrip(".")
    except (ValueError, KeyError, TypeError, AttributeError):
        return "no reason was given"
