"""Turn a forge's webhook deliveries into events. An event says only what changed; its reader asks for details."""

import re
from typing import Any

from typing_extensions import TypedDict

from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigKind
from supervisor.session import Session
from supervisor.web import idempotency

ACTOR = "github"
MAX_NUMBERS = 100
# For each kind of delivery, where it has the commit, the ref and the page.
PLACES = {
    "pull_request": ("pull_request.head.sha", "pull_request.head.ref", "pull_request.html_url"),
    "pull_request_review": ("review.commit_id", "pull_request.head.ref", "review.html_url"),
    "pull_request_review_comment": ("comment.commit_id", "pull_request.head.ref", "comment.html_url"),
    "check_run": ("check_run.head_sha", "check_run.check_suite.head_branch", "check_run.html_url"),
    "check_suite": ("check_suite.head_sha", "check_suite.head_branch", ""),
    "status": ("sha", "", "commit.html_url"),
    "issue_comment": ("", "", "comment.html_url"),
    "push": ("after", "ref", "compare"),
}
# Gitea sends GitHub's headers too, but has names of its own for a review.
GITEAS_REVIEWS = ("pull_request_approved", "pull_request_rejected", "pull_request_comment")


class Outcome(TypedDict):
    """What the forge is told of its delivery."""

    outcome: str
    events: list[int]


def _at(payload: Any, path: str) -> Any:
    for key in path.split("."):
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def _token_at(payload: dict[str, Any], path: str, pattern: str) -> str | None:
    """Return the value at a path if it matches the pattern.

    Strangers choose some of these values and agents read the log, so nothing that could be a sentence is kept.
    """
    value = _at(payload, path)
    return value if isinstance(value, str) and re.fullmatch(pattern, value, re.A) else None


def _numbers(kind: str, payload: dict[str, Any]) -> list[int]:
    listed = _at(payload, f"{kind}.pull_requests")
    pulls = list(listed) if isinstance(listed, list) else []
    pulls.append(payload.get("pull_request"))
    if kind == "pull_request":
        pulls.append(payload)
    if _at(payload, "issue.pull_request") is not None:
        pulls.append(payload["issue"])
    numbers = [_at(pull, "number") for pull in pulls]
    return sorted({number for number in numbers if type(number) is int and 0 < number < 1 << 53})[:MAX_NUMBERS]


def _essentials(kind: str, payload: dict[str, Any]) -> dict[str, Any]:
    commit, ref, url = PLACES[kind]
    return {
        "action": _token_at(payload, "action", r"\w{1,50}"),
        "repository": _token_at(payload, "repository.full_name", r"[\w.-]{1,100}/[\w.-]{1,100}"),
        "numbers": _numbers(kind, payload),
        "commit": _token_at(payload, commit, r"[0-9a-f]{7,64}"),
        "ref": _token_at(payload, ref, r"[\w./+@#-]{1,255}"),
        "sender": _token_at(payload, "sender.login", r"[\w-]{1,100}(\[bot\])?"),
        "url": _token_at(payload, url, r"https?://[\w.:/#%^+@-]{1,500}"),
    }


def _has_remote(rig: Rig, repository: str) -> bool:
    try:
        urls = remotes.all_urls(Git(rig.repo))
    except RigError:  # One rig's lost checkout must not cost the others their event.
        return False
    return any(re.search(rf"(?i)[/:]{re.escape(repository)}(\.git)?/?$", url) for url in urls)


def receive(session: Session, kind: str, delivery: str, payload: dict[str, Any]) -> Outcome:
    """Publish a delivery as an event for each rig on that repository. A repeated delivery is ignored."""
    if kind in GITEAS_REVIEWS:
        kind = "pull_request_review"
    if kind not in PLACES:
        return {"outcome": "pong" if kind == "ping" else "ignored", "events": []}
    store = session.store
    data = _essentials(kind, payload)
    key = f"delivery:{delivery}"
    teams = store.rigs.all(RigKind.TEAM)
    rigs = [rig for rig in teams if data["repository"] and _has_remote(rig, data["repository"])]
    with store.transaction():
        if store.served_requests.get(key):
            return {"outcome": "repeated", "events": []}
        idempotency.keep(session, key)
        names: list[str | None] = [rig.name for rig in rigs]
        events = [store.publish(f"github.{kind}", ACTOR, name, None, None, data).id for name in names or [None]]
    for rig in rigs or teams:
        session.wake_for(rig)
    return {"outcome": "published", "events": events}
