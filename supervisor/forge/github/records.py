"""GitHub's replies, as records."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from supervisor.model.forge import (
    Check,
    CloseReason,
    Issue,
    IssueState,
    Mergeable,
    PullRemark,
    PullRequest,
    PullState,
    QueuePlace,
    RemarkState,
    Removal,
    RemovalCause,
    ThreadComment,
)

Json = Mapping[str, Any]

PASSED = {"success": True, "neutral": True, "skipped": True}
PASSED |= dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), False)
MERGEABLE = {state.value: state for state in Mergeable} | {"has_hooks": Mergeable.CLEAN}
CLOSE_REASONS = {reason.upper(): reason for reason in CloseReason}
REMOVALS = {
    "merged": RemovalCause.MERGED,
    "failed_checks": RemovalCause.FAILED,
    "merge_conflict": RemovalCause.CONFLICT,
}
GHOST = "ghost"  # As GitHub shows an account that was deleted.


def _login(entry: Json, key: str = "user") -> str:
    return str((entry.get(key) or {}).get("login", GHOST))


def actor(entry: Json | None) -> str:
    """Return a login from GraphQL, where an app's is not marked and could pass for a user's."""
    if not entry:
        return GHOST
    return f"{entry['login']}[bot]" if entry["__typename"] == "Bot" else str(entry["login"])


def pull_request(pull: Json) -> PullRequest:
    source = (pull["head"]["repo"] or {}).get("full_name", "")
    mergeable = MERGEABLE.get(pull.get("mergeable_state", ""), Mergeable.UNKNOWN)
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        title=pull["title"],
        body=pull["body"] or "",
        state=PullState.MERGED if pull["merged_at"] else PullState(pull["state"]),
        author=_login(pull),
        base=pull["base"]["ref"],
        head=pull["head"]["sha"],
        branch=pull["head"]["ref"],
        fork=None if source == pull["base"]["repo"]["full_name"] else source,
        mergeable=Mergeable.DRAFT if pull.get("draft") else mergeable,
        requested=tuple(user["login"] for user in pull.get("requested_reviewers") or ()),
        merged_as=pull.get("merge_commit_sha"),
        merged_by=_login(pull, "merged_by"),
        labels=tuple(label["name"] for label in pull["labels"]),
    )


def issue(node: Json, *, by_member: bool) -> Issue:
    editors = [actor(event["actor"]) for event in node["timelineItems"]["nodes"]]
    if node["lastEditedAt"]:
        editors.append(actor(node["editor"]))
    return Issue(
        number=node["number"],
        url=node["url"],
        title=node["title"],
        body=node["body"],
        author=actor(node["author"]),
        by_member=by_member,
        state=IssueState(node["state"].lower()),
        reason=CLOSE_REASONS.get(node["stateReason"]),
        updated_at=node["updatedAt"],
        editors=tuple(editors),
        labels=tuple(label["name"] for label in node["labels"]["nodes"]),
    )


def check_runs(runs: Sequence[Json], workflows: Mapping[int, str]) -> list[Check]:
    """Make checks of runs, oldest first. `workflows` names the workflow of each suite that has one.

    GitHub lists only a suite's latest attempt. So two jobs of one name in it, as a matrix can have, both count.
    """
    checks = []
    namesakes: Counter[tuple[int, str]] = Counter()
    for run in runs:
        check = _check_run(run)
        suite = suite_of(run)
        if check.job:
            namesakes[suite, check.name] += 1
        checks.append(check._replace(suite=f"{workflows.get(suite, suite)} {namesakes[suite, check.name]}"))
    return checks


def _check_run(run: Json) -> Check:
    state = run["conclusion"] or run["status"]
    app = (run["app"] or {}).get("slug", "")
    text = "\n".join(filter(None, (run["output"][key] for key in ("title", "summary", "text"))))
    check = Check(f"run:{run['id']}", run["name"], f"{app}[bot]", state, PASSED.get(state), text, run["html_url"])
    return check._replace(job=run["id"] if app == "github-actions" else 0)


def suite_of(run: Json) -> int:
    return int((run["check_suite"] or {}).get("id", 0))


def status(entry: Json) -> Check:
    state = entry["state"]
    by = _login(entry, "creator")
    text = entry["description"] or ""
    return Check(f"status:{entry['id']}", entry["context"], by, state, PASSED.get(state), text, entry["target_url"])


def review(
    entry: Json, comments: Sequence[Json], resolved: Collection[int], edited_at: str | None, lapsed: Collection[int]
) -> PullRemark:
    """Make a remark of a review and its comments on lines. `resolved` has the first comment of each such thread.

    `lapsed` has the dismissed reviews that were approvals.
    """
    lines = []
    for note in comments:
        thread = note.get("in_reply_to_id") or note["id"]
        lines.append(
            ThreadComment(f"{note['path']}:{note.get('original_line') or 1}", note["body"], thread in resolved)
        )
    state = RemarkState.LAPSED if entry["id"] in lapsed else RemarkState(entry["state"])
    if state == RemarkState.COMMENTED and comments and all(note.get("in_reply_to_id") for note in comments):
        state = RemarkState.REPLIED
    return PullRemark(
        id=f"review:{entry['id']}",
        by=_login(entry),
        text=entry["body"] or "",
        url=entry["html_url"],
        state=state,
        commit=entry["commit_id"],
        lines=tuple(lines),
        at=entry["submitted_at"],
        edited_at=max([edited_at or "", *(note["updated_at"] for note in comments)]),
    )


def comment(entry: Json) -> PullRemark:
    remark = PullRemark(f"comment:{entry['id']}", _login(entry), entry.get("body") or "", entry["html_url"])
    return remark._replace(at=entry["created_at"], edited_at=entry["updated_at"])


def queue_place(pull: Json) -> QueuePlace:
    removal = None
    for event in pull["timelineItems"]["nodes"]:
        reason = (event["reason"] or "").lower()
        cause = REMOVALS.get(reason, RemovalCause.OTHER)
        commit = (event["beforeCommit"] or {}).get("oid")
        removal = Removal(f"removal:{event['id']}", cause, actor(event["actor"]), reason.replace("_", " "), commit)
    entry = pull["mergeQueueEntry"]
    if not entry:
        return QueuePlace(removal=removal)
    return QueuePlace(True, (entry["headCommit"] or {}).get("oid"), removal)
