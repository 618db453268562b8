"""One repository on Gitea or Forgejo."""

import re
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property
from operator import itemgetter
from typing import Any
from urllib.parse import quote, urlsplit

from supervisor.forge import logs
from supervisor.forge.addresses import Address
from supervisor.forge.gitea import records
from supervisor.forge.gitea.client import Client
from supervisor.forge.gitea.records import Json
from supervisor.forge.interface import Forge, ForgeError, ForgeMemory, NotAnIssue, NotMerged, Tolerating, as_documented
from supervisor.model.forge import Check, Issue, Mergeable, MergeMethod, Policy, PullRemark, PullRequest
from supervisor.model.settings import Via

METHODS = {
    MergeMethod.MERGE: "allow_merge_commits",
    MergeMethod.SQUASH: "allow_squash_merge",
    MergeMethod.REBASE: "allow_rebase",
}
# Only its words tell one refusal of a merge from another.
PASSING_REFUSALS = {
    "behind the base branch": Mergeable.BEHIND,
    "try again later": Mergeable.DOUBTFUL,
    "out of date": Mergeable.UNKNOWN,
}


class Gitea(Forge):
    via = Via.GITEA

    def __init__(self, address: Address, token: str, memory: ForgeMemory) -> None:
        super().__init__(address, memory)
        self.client = Client(address.server, token, memory)

    def forget(self) -> None:
        self.client.read.clear()

    @cached_property
    def _settings(self) -> Any:
        return self.client.json("GET", f"repos/{self.name}")

    @as_documented()
    def current_name(self) -> str:
        return str(self._settings["full_name"])

    @as_documented()
    def name_now(self, name: str) -> str:
        return str(self.client.json("GET", f"repos/{name}")["full_name"])

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        return self.client.json(method, f"repos/{self.current_name()}/{path}", body)

    def _list(self, path: str, under: str | None = None) -> list[Any]:
        return sorted(self.client.pages(f"repos/{self.current_name()}/{path}", under), key=itemgetter("id"))

    def _if_shown(self, path: str) -> Any:
        """Read what not every login or every version is shown. Return None if this one is not."""
        with Tolerating(403, 404):
            return self._ask("GET", path)
        return None

    def _branch(self, name: str) -> Any:
        return self._ask("GET", f"branches/{quote(name)}")

    @as_documented()
    def require_usable(self, base: str, *, to_merge: bool) -> None:
        name = self.current_name()
        if self._settings["archived"] or self._settings["mirror"]:
            raise ForgeError(f"{name} is archived or is a mirror. Name another remote in land.push", 403)
        if not self._settings["has_pull_requests"]:
            raise ForgeError(f"{name} has pull requests turned off. Turn them on in its settings", 403)
        if not self._settings["permissions"]["push"]:
            raise ForgeError(f"The token's user may not write to {name}. Add that user as a collaborator", 403)
        # A token cannot list its scopes. Gitea checks them before it finds that these requests are empty.
        for path in ("pulls", "issues/0/comments"):
            with Tolerating(404, 422):
                self._ask("POST", path, {})

    @as_documented()
    def policy(self, base: str) -> Policy:
        methods = tuple(method for method, key in METHODS.items() if self._settings[key])
        needs_signatures = bool(self._protection(base).get("require_signed_commits"))
        return Policy(methods, may_merge=self._branch(base)["user_can_merge"], needs_signatures=needs_signatures)

    def _protection(self, base: str) -> Any:
        """Return the branch's rule. Only an admin is shown all of it, and the branch has some under the same keys."""
        branch = self._branch(base)
        name = branch["effective_branch_protection_name"]
        rule = self._if_shown(f"branch_protections/{quote(name, safe='')}") if name else None
        return rule or branch

    @as_documented()
    def warnings(self, base: str) -> list[str]:
        warnings = []
        protected_files = self._protection(base).get("protected_file_patterns")
        if protected_files:
            warnings.append(f"Gitea will merge no row that changes these files of {base}: {protected_files}")
        has_workflows = (self._if_shown("actions/workflows") or {}).get("total_count")
        if has_workflows and self._if_shown("actions/runs?limit=1") is None:
            problem = (
                "Gitea does not list the runs of Actions for this login, so builders will get no log of a failed job"
            )
            warnings.append(f"{problem}. Use the token of an owner of {self.current_name()}.")
        return warnings

    @as_documented()
    def is_protected(self, branch: str) -> bool:
        return bool(self._branch(branch)["protected"])

    @as_documented()
    def is_collaborator(self, user: str) -> bool:
        """Gitea has no exact answer. It gives a team's writers the permission `read`, and tells only an admin.

        The assignees are the writers, with the members of any team that may read pull requests.
        """
        if user in self._logins("assignees"):
            return True
        rights = self._if_shown(f"collaborators/{quote(user, safe='')}/permission")
        return bool(rights) and rights["permission"] in ("owner", "admin", "write")

    @as_documented()
    def is_insider(self, user: str) -> bool:
        if user in records.MACHINES:
            return False
        return self._settings["private"] or self._settings["internal"] or user in self._logins("reviewers")

    def _logins(self, path: str) -> set[str]:
        return {user["login"] for user in self._ask("GET", path)}

    @as_documented()
    def issues(self, label: str, *, closed_too: bool = False) -> list[Issue]:
        query = f"type=issues&state={'all' if closed_too else 'open'}"
        if "," not in label:
            query += f"&labels={quote(label, safe='')}"
        # Asked for a label that it does not have, Gitea lists every issue.
        return [
            self._issue(entry)
            for entry in self._list(f"issues?{query}")
            if label.casefold() in {own["name"].casefold() for own in entry["labels"] or ()}
        ]

    @as_documented()
    def issue(self, number: int) -> Issue:
        entry = self._ask("GET", f"issues/{number}")
        if entry["pull_request"]:
            raise NotAnIssue(f"#{number} is a pull request.")
        return self._issue(entry)

    @as_documented()
    def was_unlabelled(self, number: int, label: str) -> bool:
        """The timeline tells. An organisation's labels could be listed only with a wider token."""
        events = [event for event in self._list(f"issues/{number}/timeline") if event["type"] == "label"]
        own = [event for event in events if event["label"] and event["label"]["name"].casefold() == label.casefold()]
        return bool(own)

    @as_documented()
    def reopened_at(self, number: int) -> float:
        events = [event for event in self._list(f"issues/{number}/timeline") if event["type"] == "reopen"]
        return datetime.fromisoformat(events[-1]["created_at"]).timestamp() if events else 0

    @as_documented()
    def labels(self) -> list[str]:
        return [label["name"] for label in self._list("labels")]

    def _issue(self, entry: Json) -> Issue:
        is_migrated = bool(entry.get("original_author"))  # It is then filed under whoever moved the repository.
        return records.issue(entry, by_member=not is_migrated and self.is_collaborator(records.login(entry)))

    def comment(self, number: int, body: str) -> None:
        self._ask("POST", f"issues/{number}/comments", {"body": body})

    @as_documented()
    def comments(self, number: int) -> list[PullRemark]:
        return [records.comment(entry) for entry in self._list(f"issues/{number}/comments")]

    def close_issue(self, number: int, *, completed: bool = True) -> None:
        self._ask("PATCH", f"issues/{number}", {"state": "closed"})

    @as_documented()
    def pull(self, number: int) -> PullRequest:
        return self._pull(self._ask("GET", f"pulls/{number}"))

    def _pull(self, entry: Json) -> PullRequest:
        if entry["state"] != "open":
            return records.pull_request(entry, (), {})
        reviews = self._list(f"pulls/{entry['number']}/reviews")
        return records.pull_request(entry, reviews, self._protection(entry["base"]["ref"]))

    @as_documented()
    def pull_from(self, branch: str, base: str) -> PullRequest | None:
        try:
            entry = self._ask("GET", f"pulls/{quote(base, safe='')}/{quote(branch)}")
        except ForgeError as error:
            if error.code == 404:
                return None
            raise
        return self._pull(entry)

    @as_documented()
    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return self._pull(self._ask("POST", "pulls", {"head": branch, "base": base, "title": title, "body": body}))

    def describe(self, number: int, body: str) -> None:
        self._ask("PATCH", f"pulls/{number}", {"body": body})

    def close(self, number: int) -> None:
        self._ask("PATCH", f"pulls/{number}", {"state": "closed"})

    @as_documented()
    def reviews(self, number: int) -> list[PullRemark]:
        entries = [entry for entry in self._list(f"pulls/{number}/reviews") if entry["state"] in records.SUBMITTED]
        timeline = self._list(f"issues/{number}/timeline") if entries else []
        summaries = {event["review_id"]: event for event in timeline if event["type"] == "review"}
        last_verdict = {records.login(entry): entry["id"] for entry in entries if entry["state"] in records.VERDICTS}
        remarks = []
        for entry in entries:
            comments = []
            if entry["comments_count"]:
                comments = self._ask("GET", f"pulls/{number}/reviews/{entry['id']}/comments")
            for note in comments:  # A pull request's author may resolve threads too, and may be a stranger.
                if note["resolver"] and not self.is_collaborator(note["resolver"]["login"]):
                    note["resolver"] = None
            is_replaced = entry["id"] < last_verdict.get(records.login(entry), 0)
            remarks += records.review(entry, comments, summaries.get(entry["id"]), is_replaced=is_replaced)
        return sorted(remarks, key=lambda remark: remark.at)

    def request_review(self, number: int, reviewer: str) -> None:
        with Tolerating(403, 404, 422):
            self._ask("POST", f"pulls/{number}/requested_reviewers", {"reviewers": [reviewer]})

    def merge(self, number: int, head: str, method: MergeMethod, message: str) -> None:
        title, _, rest = message.partition("\n\n")
        fields = {"Do": method, "head_commit_id": head}
        fields |= {"MergeTitleField": f"{title} (#{number})", "MergeMessageField": rest}
        try:
            self._ask("POST", f"pulls/{number}/merge", fields)
        except ForgeError as error:
            for words, mergeable in PASSING_REFUSALS.items():
                if error.code in (405, 409) and words in str(error).lower():
                    raise NotMerged(str(error), mergeable) from None
            if error.code == 405:
                raise ForgeError(f"Pull request #{number} may not be merged yet. {error}", error.code) from None
            raise

    @as_documented()
    def checks(self, commit: str) -> list[Check]:
        statuses = self._list(f"commits/{commit}/status", "statuses")
        return [records.status(entry, self.address.server)._replace(commit=commit) for entry in statuses]

    @as_documented()
    def log(self, check: Check) -> str:
        if check.by != records.ACTIONS:
            return ""
        with Tolerating(403, 404, 500):  # The last is for a log that was never stored, or has been removed.
            job = self._job_of(check)
            if job:
                return logs.ending(self.client.content(f"repos/{self.current_name()}/actions/jobs/{job}/logs"))
        return logs.UNAVAILABLE

    def _job_of(self, check: Check) -> int | None:
        """Find the id of a check's job. Its link has only the places of the run and the job among their like."""
        page = urlsplit(check.url or "").path.partition("/actions/")[2]
        for run in self._list(f"actions/runs?head_sha={check.commit}", "workflow_runs"):
            for job in self._list(f"actions/runs/{run['id']}/jobs", "jobs"):
                if job["html_url"].endswith(f"/actions/{page}"):
                    return int(job["id"])
        return None

    @as_documented()
    def required(self, base: str, commit: str) -> set[str]:
        """Gitea requires every status that a pattern matches, and at least one. With no patterns, it requires all."""
        branch = self._branch(base)
        if not branch["enable_status_check"]:
            return set()
        names = [check.name for check in self.checks(commit)]
        required = set()
        for pattern in branch["status_check_contexts"] or ():
            required.update([name for name in names if _matches(name, pattern)] or [pattern])
        return required

    def set_status(self, commit: str, context: str, description: str, *, passed: bool = True) -> None:
        fields = {"state": "success" if passed else "pending", "context": context, "description": description[:250]}
        self._ask("POST", f"statuses/{commit}", fields)


def _matches(name: str, pattern: str) -> bool:
    """Match a name against a glob, which may have alternatives in braces."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return fnmatchcase(name, pattern)
    return any(_matches(name, pattern.replace(braces[0], option, 1)) for option in braces[1].split(","))
