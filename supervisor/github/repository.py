"""One repository on GitHub: its pull requests, checks and issues, as records."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from supervisor.github.client import Account, Gh, GitHubError
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput
from supervisor.model.text import tail
from supervisor.rules.pull_requests import Check, Issue, PullRequest, Remark

ADDRESS = (
    r"(?:(?:https?|ssh|git)://(?:[^/@]+@)?([^/:]+)(?::\d+)?/|(?:[^/@:]+@)?([^/:]+):/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
PASSED = {"success": True, "neutral": True, "skipped": True}
PASSED |= dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), False)


def locate(git: Git, remote: str) -> tuple[str, str | None, str]:
    """Return the remote's URL, its host and `owner/name`. For an ssh alias the host is None, so gh uses its default."""
    for url in (git.configured(f"remote.{remote}.url") or "", git.call("remote", "get-url", "--", remote)[1]):
        match = re.fullmatch(ADDRESS, url)
        if not match:
            continue
        url_host, ssh_host, name = match.groups()
        host = (url_host or ssh_host).lower()
        if re.match(r"(ssh\.|www\.)?github\.com([-_][^.]*)?$", host):
            host = "github.com"
        return url, host if "." in host else None, name
    raise BadInput(f"{git.path} has no remote {remote} on GitHub. Add one with `git remote add`, or set land.push.")


def _login(entry: Mapping[str, Any], key: str = "user") -> str:
    return str((entry.get(key) or {}).get("login", "ghost"))  # As GitHub shows an account that was deleted.


@contextmanager
def _as_documented() -> Iterator[None]:
    """Turn the errors of reading an unexpected reply into a GitHubError."""
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        raise GitHubError(f"GitHub's reply is not as documented: {error!r}") from None


def _pull_request(pull: Mapping[str, Any]) -> PullRequest:
    source = (pull["head"]["repo"] or {}).get("full_name", "")  # Empty if the fork has been deleted.
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        title=pull["title"],
        body=pull["body"] or "",
        state="merged" if pull["merged_at"] else pull["state"],
        author=_login(pull),
        base=pull["base"]["ref"],
        head=pull["head"]["sha"],
        branch=pull["head"]["ref"],
        fork=None if source == pull["base"]["repo"]["full_name"] else source,
        mergeable="draft" if pull.get("draft") else pull.get("mergeable_state", "unknown"),
        requested=tuple(user["login"] for user in pull.get("requested_reviewers") or ()),
        merged_as=pull.get("merge_commit_sha"),
        merged_by=_login(pull, "merged_by"),
    )


def _check_run(run: Mapping[str, Any]) -> Check:
    state = run["conclusion"] or run["status"]
    app = (run["app"] or {}).get("slug", "")
    text = "\n".join(filter(None, (run["output"][key] for key in ("title", "summary", "text"))))
    job = run["id"] if app == "github-actions" else 0
    return Check(f"run:{run['id']}", run["name"], f"{app}[bot]", state, PASSED.get(state), text, run["html_url"], job)


def _status(status: Mapping[str, Any]) -> Check:
    state = status["state"]
    by = _login(status, "creator")
    text = status["description"] or ""
    return Check(f"status:{status['id']}", status["context"], by, state, PASSED.get(state), text, status["target_url"])


def _review(review: Mapping[str, Any], comments: Sequence[Mapping[str, Any]]) -> Remark:
    """Make a remark of a review and its comments on lines."""
    lines = tuple((f"{comment['path']}:{comment.get('original_line') or 1}", comment["body"]) for comment in comments)
    state = review["state"]
    if state == "COMMENTED" and comments and all(comment.get("in_reply_to_id") for comment in comments):
        state = "REPLIED"
    text = review["body"] or ""
    return Remark(f"review:{review['id']}", _login(review), text, review["html_url"], state, review["commit_id"], lines)


def _comment(comment: Mapping[str, Any]) -> Remark:
    text = comment.get("body") or ""
    return Remark(f"comment:{comment['id']}", _login(comment), text, comment["html_url"], at=comment["created_at"])


class Repository:
    def __init__(self, git: Git, remote: str, env: Mapping[str, str], account: Account | None = None) -> None:
        self.url, host, self.name = locate(git, remote)
        self.gh = Gh(host, env, account or Account())
        self.root = f"repos/{self.name}"

    def url_of(self, fork: str) -> str:
        """Return a fork's URL, in the same form as the user's own remote."""
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", fork):
            raise GitHubError("The fork that the pull request comes from is gone, so nothing can be pushed to it")
        return fork.join(self.url.rsplit(self.name, 1))

    @_as_documented()
    def may_push(self) -> bool:
        return bool(self.gh.json("GET", self.root).get("permissions", {}).get("push"))

    @_as_documented()
    def issue(self, number: int) -> Issue:
        issue = self.gh.json("GET", f"{self.root}/issues/{number}")
        body = issue.get("body") or ""
        is_pull_request = "pull_request" in issue
        return Issue(number, issue["html_url"], issue["title"], body, _login(issue), issue["state"], is_pull_request)

    @_as_documented()
    def pull(self, number: int) -> PullRequest:
        return _pull_request(self.gh.json("GET", f"{self.root}/pulls/{number}"))

    @_as_documented()
    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a pull request, or return the one that an earlier try opened, whatever has become of it."""
        head = quote(f"{self.name.partition('/')[0]}:{branch}", safe="")
        for existing in self.gh.json("GET", f"{self.root}/pulls?state=all&head={head}"):
            if existing["head"]["ref"] == branch:
                return self.pull(existing["number"])
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return _pull_request(self.gh.json("POST", f"{self.root}/pulls", fields))

    def describe(self, number: int, body: str) -> None:
        """Replace a pull request's body."""
        self.gh.request("PATCH", f"{self.root}/pulls/{number}", {"body": body})

    def comment(self, number: int, body: str) -> None:
        self.gh.request("POST", f"{self.root}/issues/{number}/comments", {"body": body})

    def request_review(self, number: int, reviewer: str) -> None:
        try:
            self.gh.request("POST", f"{self.root}/pulls/{number}/requested_reviewers", {"reviewers": [reviewer]})
        except GitHubError as error:
            if error.code != 422:  # Most bots cannot be asked, and review each push by themselves.
                raise

    def set_status(self, commit: str, context: str, description: str, state: str = "success") -> None:
        """Set a commit status. GitHub takes 140 characters of description, and none of four bytes."""
        fields = {"state": state, "context": context, "description": re.sub(r"[^ -\uffff]", " ", description)[:140]}
        self.gh.request("POST", f"{self.root}/statuses/{commit}", fields)

    def merge(self, number: int, head: str, method: str, message: str) -> None:
        title, _, rest = message.partition("\n\n")
        fields = {"sha": head, "merge_method": method, "commit_title": f"{title} (#{number})", "commit_message": rest}
        self.gh.request("PUT", f"{self.root}/pulls/{number}/merge", fields)

    @_as_documented()
    def checks(self, commit: str) -> list[Check]:
        """List a commit's check runs, and then each context's latest status. The oldest come first."""
        runs = self.gh.pages(f"{self.root}/commits/{commit}/check-runs", "check_runs")
        checks = [_check_run(run) for run in sorted(runs, key=itemgetter("id"))]
        statuses = self.gh.pages(f"{self.root}/commits/{commit}/statuses")
        latest = {status["context"]: status for status in sorted(statuses, key=itemgetter("id"))}
        return checks + [_status(status) for status in latest.values()]

    def log(self, job: int) -> str:
        """Return the end of a job's log, up to its last error. Only cleaning up comes after that."""
        try:
            text = self.gh.request("GET", f"{self.root}/actions/jobs/{job}/logs")[-1 << 20 :].decode(errors="replace")
        except GitHubError as error:
            if error.code in (403, 404, 410):
                return "(Its log is not available.)"
            raise
        before, error_mark, after = re.sub(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT\S+Z ", "", text).rpartition("##[error]")
        return tail(before + (after.partition("\n")[0] if error_mark else after), 80)

    @_as_documented()
    def is_protected(self, branch: str) -> bool:
        return bool(self.gh.json("GET", f"{self.root}/branches/{quote(branch)}")["protected"])

    @_as_documented()
    def required(self, base: str) -> set[str]:
        """Name the checks that branch protection and rulesets require. Both can be read without an admin's rights."""
        branch = quote(base)
        protection = self.gh.json("GET", f"{self.root}/branches/{branch}")["protection"]
        classic = protection.get("required_status_checks", {})
        names = set() if classic.get("enforcement_level") == "off" else set(classic.get("contexts", ()))
        try:
            rules = self.gh.pages(f"{self.root}/rules/branches/{branch}")
        except GitHubError as error:
            if error.code != 404 and not (error.code == 403 and "Upgrade to" in str(error)):
                raise
            rules = []  # The server or the plan has no rulesets.
        wanted = (rule["parameters"] for rule in rules if rule["type"] == "required_status_checks")
        return names | {check["context"] for rule in wanted for check in rule["required_status_checks"]}

    @_as_documented()
    def remarks(self, number: int) -> list[Remark]:
        """List the submitted reviews, oldest first, and then the comments of the conversation."""
        reviews = self.gh.pages(f"{self.root}/pulls/{number}/reviews")
        line_comments = defaultdict(list)
        if reviews:
            for comment in self.gh.pages(f"{self.root}/pulls/{number}/comments"):
                line_comments[comment["pull_request_review_id"]].append(comment)
        remarks = [_review(review, line_comments[review["id"]]) for review in reviews if review["state"] != "PENDING"]
        conversation = self.gh.pages(f"{self.root}/issues/{number}/comments")
        return remarks + [_comment(comment) for comment in conversation]

    @_as_documented()
    def is_collaborator(self, user: str) -> bool:
        """Say whether a user may push.

        A comment's `author_association` would count every member of the organisation.
        """
        try:
            reply = self.gh.json("GET", f"{self.root}/collaborators/{quote(user, safe='')}/permission")
        except GitHubError as error:
            if error.code == 404:
                return False
            raise
        return reply["permission"] in ("admin", "write")
