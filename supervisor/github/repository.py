"""One repository on GitHub: its pull requests, checks and issues, as records."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
    """The remote's URL, its host and `owner/name`. An alias from ssh's settings is left to be gh's default host."""
    for url in (git.configured(f"remote.{remote}.url") or "", git.call("remote", "get-url", "--", remote)[1]):
        found = re.fullmatch(ADDRESS, url)
        if found:
            host = (found[1] or found[2]).lower()
            host = "github.com" if re.match(r"(ssh\.|www\.)?github\.com([-_][^.]*)?$", host) else host
            return url, host if "." in host else None, found[3]
    raise BadInput(f"{git.path} has no remote {remote} on GitHub. Add one with `git remote add`, or set land.push.")


def _login(entry: Mapping[str, Any], key: str = "user") -> str:
    return str((entry.get(key) or {}).get("login", "ghost"))  # As GitHub shows an account that was deleted.


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        raise GitHubError(f"GitHub's reply is not as documented: {error!r}") from None


def _sight(pull: Mapping[str, Any]) -> PullRequest:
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
        fork=None
        if (name := (pull["head"]["repo"] or {}).get("full_name", "")) == pull["base"]["repo"]["full_name"]
        else name,
        mergeable="draft" if pull.get("draft") else pull.get("mergeable_state", "unknown"),
        requested=tuple(user["login"] for user in pull.get("requested_reviewers") or ()),
        merged_as=pull.get("merge_commit_sha"),
        merged_by=_login(pull, "merged_by"),
    )


class Repository:
    def __init__(self, git: Git, remote: str, env: Mapping[str, str], account: Account | None = None) -> None:
        self.url, host, self.name = locate(git, remote)
        self.gh = Gh(host, env, account or Account())
        self.root = f"repos/{self.name}"

    def url_of(self, fork: str) -> str:
        """Reached in the same way as the user reaches their own."""
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", fork):
            raise GitHubError("The fork that the pull request comes from is gone, so nothing can be pushed to it")
        return fork.join(self.url.rsplit(self.name, 1))

    @_understood()
    def may_push(self) -> bool:
        return bool(self.gh.json("GET", self.root).get("permissions", {}).get("push"))

    @_understood()
    def issue(self, number: int) -> Issue:
        found = self.gh.json("GET", f"{self.root}/issues/{number}")
        body = found.get("body") or ""
        is_pull_request = "pull_request" in found
        return Issue(number, found["html_url"], found["title"], body, _login(found), found["state"], is_pull_request)

    @_understood()
    def pull(self, number: int) -> PullRequest:
        return _sight(self.gh.json("GET", f"{self.root}/pulls/{number}"))

    @_understood()
    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Or find the one that an earlier try opened, whatever has become of it."""
        head = quote(f"{self.name.partition('/')[0]}:{branch}", safe="")
        for found in self.gh.json("GET", f"{self.root}/pulls?state=all&head={head}"):
            if found["head"]["ref"] == branch:
                return self.pull(found["number"])
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return _sight(self.gh.json("POST", f"{self.root}/pulls", fields))

    def describe(self, number: int, body: str) -> None:
        self.gh.request("PATCH", f"{self.root}/pulls/{number}", {"body": body})

    def comment(self, number: int, body: str) -> None:
        self.gh.request("POST", f"{self.root}/issues/{number}/comments", {"body": body})

    def request_review(self, number: int, reviewer: str) -> None:
        try:
            self.gh.request("POST", f"{self.root}/pulls/{number}/requested_reviewers", {"reviewers": [reviewer]})
        except GitHubError as error:
            if error.code != 422:  # Most bots cannot be asked, and review each push by themselves.
                raise

    def mark(self, commit: str, context: str, description: str, state: str = "success") -> None:
        """GitHub takes 140 characters, and none of four bytes."""
        fields = {"state": state, "context": context, "description": re.sub(r"[^ -\uffff]", " ", description)[:140]}
        self.gh.request("POST", f"{self.root}/statuses/{commit}", fields)

    def merge(self, number: int, head: str, method: str, message: str) -> None:
        title, _, rest = message.partition("\n\n")
        fields = {"sha": head, "merge_method": method, "commit_title": f"{title} (#{number})", "commit_message": rest}
        self.gh.request("PUT", f"{self.root}/pulls/{number}/merge", fields)

    @_understood()
    def checks(self, commit: str) -> list[Check]:
        """Oldest first: each check run, and each context's latest status."""
        found = []
        for run in sorted(
            self.gh.pages(f"{self.root}/commits/{commit}/check-runs", "check_runs"), key=lambda run: run["id"]
        ):
            state = run["conclusion"] or run["status"]
            app = (run["app"] or {}).get("slug", "")
            text = "\n".join(filter(None, (run["output"][key] for key in ("title", "summary", "text"))))
            job = run["id"] if app == "github-actions" else 0
            found.append(
                Check(
                    f"run:{run['id']}", run["name"], f"{app}[bot]", state, PASSED.get(state), text, run["html_url"], job
                )
            )
        statuses = sorted(self.gh.pages(f"{self.root}/commits/{commit}/statuses"), key=lambda status: status["id"])
        for name, one in {status["context"]: status for status in statuses}.items():
            by = _login(one, "creator")
            state = one["state"]
            found.append(
                Check(
                    f"status:{one['id']}",
                    name,
                    by,
                    state,
                    PASSED.get(state),
                    one["description"] or "",
                    one["target_url"],
                )
            )
        return found

    def log(self, job: int) -> str:
        """The lines up to the last error. Only cleaning up comes after it."""
        try:
            text = self.gh.request("GET", f"{self.root}/actions/jobs/{job}/logs")[-1 << 20 :].decode(errors="replace")
        except GitHubError as error:
            if error.code in (403, 404, 410):
                return "(Its log is not available.)"
            raise
        before, error_mark, after = re.sub(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT\S+Z ", "", text).rpartition("##[error]")
        return tail(before + (after.partition("\n")[0] if error_mark else after), 80)

    @_understood()
    def is_protected(self, branch: str) -> bool:
        return bool(self.gh.json("GET", f"{self.root}/branches/{quote(branch)}")["protected"])

    @_understood()
    def required(self, base: str) -> set[str]:
        """By the branch's protection and by rulesets. Both can be read without an admin's rights."""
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

    @_understood()
    def remarks(self, number: int) -> list[Remark]:
        """Reviews, oldest first and each with its comments on lines, and then the conversation."""
        reviews = self.gh.pages(f"{self.root}/pulls/{number}/reviews")
        on_lines = defaultdict(list)
        for one in self.gh.pages(f"{self.root}/pulls/{number}/comments") if reviews else ():
            on_lines[one["pull_request_review_id"]].append(one)
        found = []
        for one in (review for review in reviews if review["state"] != "PENDING"):
            comments = on_lines[one["id"]]
            lines = tuple((f"{note['path']}:{note.get('original_line') or 1}", note["body"]) for note in comments)
            replies = bool(comments) and all(note.get("in_reply_to_id") for note in comments)
            state = "REPLIED" if replies and one["state"] == "COMMENTED" else one["state"]
            found.append(
                Remark(
                    f"review:{one['id']}",
                    _login(one),
                    one["body"] or "",
                    one["html_url"],
                    state,
                    one["commit_id"],
                    lines,
                )
            )
        conversation = self.gh.pages(f"{self.root}/issues/{number}/comments")
        return found + [
            Remark(f"comment:{one['id']}", _login(one), one.get("body") or "", one["html_url"], at=one["created_at"])
            for one in conversation
        ]

    @_understood()
    def is_collaborator(self, user: str) -> bool:
        """A comment's `author_association` will not do: it counts every member of the organisation."""
        try:
            found = self.gh.json("GET", f"{self.root}/collaborators/{quote(user, safe='')}/permission")
        except GitHubError as error:
            if error.code == 404:
                return False
            raise
        return found["permission"] in ("admin", "write")
