"""Gitea's replies, as records."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

from supervisor.model.forge import (
    Check,
    Issue,
    IssueState,
    Mergeable,
    PullRemark,
    PullRequest,
    PullState,
    RemarkState,
    ThreadComment,
)

Json = Mapping[str, Any]

PASSED = {"success": True, "skipped": True, "failure": False, "error": False, "warning": False}
VERDICTS = {"APPROVED": RemarkState.APPROVED, "REQUEST_CHANGES": RemarkState.CHANGES}
SUBMITTED = {**VERDICTS, "COMMENT": RemarkState.COMMENTED}
ACTIONS = "gitea-actions"
MACHINES = (ACTIONS, "forgejo-actions")  # The logins of workflows.


def login(entry: Json, key: str = "user") -> str:
    return str((entry.get(key) or {}).get("login", "Ghost"))  # As Gitea shows an account that was deleted.


def _utc(moment: str) -> str:
    """Gitea gives times in the server's zone."""
    return datetime.fromisoformat(moment).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _labels(entry: Json) -> tuple[str, ...]:
    return tuple(label["name"] for label in entry["labels"] or ())


def pull_request(pull: Json, reviews: Sequence[Json], rule: Json) -> PullRequest:
    """`rule` is as much of the base's protection as our login is shown."""
    source = (pull["head"]["repo"] or {}).get("full_name", "")
    # `requested_reviewers` also has those who have answered.
    latest = {login(review): review["state"] for review in reviews if review["user"]}
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        title=pull["title"],
        body=pull["body"] or "",
        state=PullState.MERGED if pull["merged"] else PullState(pull["state"]),
        author=login(pull),
        base=pull["base"]["ref"],
        head=pull["head"]["sha"],
        branch=pull["head"]["ref"],
        fork=None if source == pull["base"]["repo"]["full_name"] else source,
        mergeable=_mergeable(pull, reviews, rule),
        requested=tuple(user for user, state in latest.items() if state == "REQUEST_REVIEW"),
        merged_as=pull["merge_commit_sha"],
        merged_by=login(pull, "merged_by"),
        labels=_labels(pull),
    )


def _mergeable(pull: Json, reviews: Sequence[Json], rule: Json) -> Mergeable:
    """Gitea's own `mergeable` says nothing of protection."""
    if pull.get("draft"):
        return Mergeable.DRAFT
    if not pull["mergeable"]:
        return Mergeable.DOUBTFUL
    counting = [review for review in reviews if review["official"] and not review["dismissed"]]
    if rule.get("ignore_stale_approvals"):
        counting = [review for review in counting if not (review["stale"] and review["state"] == "APPROVED")]
    states = [review["state"] for review in counting]
    is_blocked = (
        states.count("APPROVED") < rule.get("required_approvals", 0)
        or (rule.get("block_on_official_review_requests") and "REQUEST_REVIEW" in states)
        or (rule.get("block_on_rejected_reviews") and "REQUEST_CHANGES" in states)
    )
    return Mergeable.BLOCKED if is_blocked else Mergeable.CLEAN


def issue(entry: Json, *, by_member: bool) -> Issue:
    return Issue(
        number=entry["number"],
        url=entry["html_url"],
        title=entry["title"],
        body=entry["body"] or "",
        author=entry.get("original_author") or login(entry),
        by_member=by_member,
        state=IssueState(entry["state"]),
        reason=None,
        updated_at=_utc(entry["updated_at"]),
        editors=(),
        labels=_labels(entry),
    )


def status(entry: Json, server: str) -> Check:
    """A status that Actions has set has no creator, and a link without the server."""
    state = entry["status"]
    link = entry["target_url"] or ""
    is_job = not entry["creator"] and "/actions/runs/" in link
    by = ACTIONS if is_job else login(entry, "creator")
    url = urljoin(server, link) if is_job else link
    return Check(
        f"status:{entry['id']}", entry["context"], by, state, PASSED.get(state), entry["description"] or "", url
    )


def comment(entry: Json) -> PullRemark:
    at = _utc(entry["created_at"])
    edited_at = _utc(entry["updated_at"])
    return PullRemark(
        f"comment:{entry['id']}", login(entry), entry["body"], entry["html_url"], at=at, edited_at=edited_at
    )


def review(entry: Json, comments: Sequence[Json], summary: Json | None, *, is_replaced: bool) -> list[PullRemark]:
    """Make a remark of a review, and one of each later reply, which Gitea files under the review that it answers.

    `summary` is the review's entry in the timeline, which alone has its text as edited. `is_replaced` says that its
    author has given a later verdict. Gitea marks that as a dismissal, though nothing was taken back.
    """
    by = login(entry)
    at = _utc(entry["submitted_at"])
    resolved = {_place(note) for note in comments if note["resolver"]}  # Only a thread's first comment is marked.
    lines = []
    edits = [_utc(summary["updated_at"])] if summary else []
    replies = []
    for note in sorted(comments, key=lambda note: note["id"]):
        line = ThreadComment(_place(note), note["body"], _place(note) in resolved)
        made_at = _utc(note["created_at"])
        edited_at = _utc(note["updated_at"])
        if login(note) == by and made_at <= at:
            lines.append(line)
            edits.append(edited_at)
        else:
            reply = PullRemark(f"reply:{note['id']}", login(note), "", note["html_url"], RemarkState.REPLIED)
            replies.append(reply._replace(commit=entry["commit_id"], lines=(line,), at=made_at, edited_at=edited_at))
    state = SUBMITTED[entry["state"]]
    if entry["dismissed"] and not is_replaced:
        state = RemarkState.LAPSED if state == RemarkState.APPROVED else RemarkState.DISMISSED
    remark = PullRemark(f"review:{entry['id']}", by, (summary or entry)["body"], entry["html_url"], state)
    remark = remark._replace(commit=entry["commit_id"], lines=tuple(lines), at=at, edited_at=max(edits, default=""))
    return [remark, *replies]


def _place(note: Json) -> str:
    return f"{note['path']}:{note['position'] or note['original_position']}"
