"""One repository on GitHub."""

import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from supervisor.forge import logs
from supervisor.forge.addresses import Address
from supervisor.forge.github import queries, records
from supervisor.forge.github.client import Gh, UnknownField
from supervisor.forge.github.records import Json
from supervisor.forge.interface import (
    MOST_ENTRIES,
    Forge,
    ForgeError,
    ForgeMemory,
    NotAnIssue,
    NotMerged,
    Tolerating,
    as_documented,
    too_many,
)
from supervisor.model.forge import Check, Issue, Mergeable, MergeMethod, Policy, PullRemark, PullRequest, QueuePlace
from supervisor.model.settings import Via

METHODS = {
    MergeMethod.MERGE: "allow_merge_commit",
    MergeMethod.SQUASH: "allow_squash_merge",
    MergeMethod.REBASE: "allow_rebase_merge",
}
POLICY_LASTS = 600  # Reading it uses GraphQL, where even an unchanged reply counts against the rate limit.
LARGEST_NUMBER = 2**31 - 1  # That GraphQL takes.


class GitHub(Forge):
    via = Via.GITHUB

    def __init__(self, address: Address, env: Mapping[str, str], memory: ForgeMemory) -> None:
        super().__init__(address, memory)
        is_ssh_alias = "." not in address.host  # Then gh uses its default host.
        self.gh = Gh(None if is_ssh_alias else address.host, env, memory)

    def forget(self) -> None:
        self.gh.read.clear()

    @cached_property
    def _settings(self) -> Any:
        return self.gh.json("GET", f"repos/{self.name}")

    @as_documented()
    def current_name(self) -> str:
        return str(self._settings["full_name"])

    @as_documented()
    def name_now(self, name: str) -> str:
        return str(self.gh.json("GET", f"repos/{name}")["full_name"])

    @property
    def root(self) -> str:
        """Under an old name only reads would work, since gh does not follow the redirect of a write."""
        return f"repos/{self.current_name()}"

    def _query(self, query: str, **variables: Any) -> Any:
        owner, name = self.current_name().split("/")
        return self.gh.graphql(query, {"owner": owner, "name": name, **variables})["repository"]

    def _nodes(self, query: str, path: Sequence[str], **variables: Any) -> list[Any]:
        """Return the nodes of every page of the list at a path in the reply."""
        nodes: list[Any] = []
        after = None
        while len(nodes) < MOST_ENTRIES:
            page = self._query(query, after=after, **variables)
            for key in path:
                page = page[key]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]
        raise too_many(f"The list of {path[-1]}")

    def _branch(self, name: str) -> Any:
        return self.gh.json("GET", f"{self.root}/branches/{quote(name)}")

    def _rules(self, base: str) -> list[Any]:
        try:
            return self.gh.pages(f"{self.root}/rules/branches/{quote(base)}")
        except ForgeError as error:
            if error.code != 404 and not (error.code == 403 and "Upgrade to" in str(error)):
                raise
            return []  # The server or the plan has no rulesets.

    @as_documented()
    def require_usable(self, base: str, *, to_merge: bool) -> None:
        name = self.current_name()
        if self._settings["archived"]:
            raise ForgeError(f"{name} is archived. Name another remote in land.push", 403)
        if not self._settings.get("has_pull_requests", True):
            raise ForgeError(f"{name} has pull requests turned off. Turn them on in its settings", 403)
        if not self._settings.get("permissions", {}).get("push"):
            raise ForgeError(f"gh's login may not write to {name}. See: gh auth status", 403)
        # `permissions` are the user's, and a token may have fewer. None of the writes can succeed.
        tip = self._branch(base)["commit"]["sha"]
        self._probe("read checks", "GET", f"commits/{tip}/check-runs?per_page=1")
        self._probe("write commit statuses", "POST", f"statuses/{'0' * 40}", {"state": "pending"})
        self._probe("write pull requests", "POST", "pulls", {"head": base, "base": base, "title": "Nothing"})
        if to_merge:
            nothing = {"ref": f"refs/heads/{base}", "sha": "0" * 40}
            self._probe("write contents, as a merge does,", "POST", "git/refs", nothing)

    def _probe(self, right: str, method: str, path: str, body: Any = None) -> None:
        try:
            self.gh.request(method, f"{self.root}/{path}", body)
        except ForgeError as error:
            if error.code in (403, 404):
                problem = f"gh's token may not {right} in {self.current_name()}"
                raise ForgeError(f"{problem}. Use one with the scope `repo`, as from: gh auth login", 403) from None
            if error.code != 422:
                raise

    def policy(self, base: str) -> Policy:
        key = (self.address.url, base)
        read_at, policy = self.memory.policies.get(key, (0, None))
        if policy is None or time.time() - read_at > POLICY_LASTS:
            policy = self._read_policy(base)
            self.memory.policies[key] = (time.time(), policy)
        return policy

    @as_documented()
    def _read_policy(self, base: str) -> Policy:
        """Put together the repository's settings, its rulesets and the branch's protection."""
        try:
            reply = self._query(queries.POLICY, base=base, ref=f"refs/heads/{base}")
        except UnknownField:  # The server is older than merge queues.
            reply = {"mergeQueue": None, "ref": None}
        protection = (reply["ref"] or {}).get("refUpdateRule") or {}
        rules = self._rules(base)
        kinds = {rule["type"] for rule in rules}
        methods = [method for method, key in METHODS.items() if self._settings.get(key, True)]
        for rule in rules:
            allowed = rule.get("parameters", {}).get("allowed_merge_methods", methods)
            methods = [method for method in methods if method in allowed]
        if "required_linear_history" in kinds or protection.get("requiresLinearHistory"):
            methods = [method for method in methods if method != MergeMethod.MERGE]
        return Policy(
            tuple(methods),
            has_queue="merge_queue" in kinds or reply["mergeQueue"] is not None,
            needs_signatures="required_signatures" in kinds or bool(protection.get("requiresSignatures")),
        )

    @as_documented()
    def is_protected(self, branch: str) -> bool:
        return bool(self._branch(branch)["protected"])

    @as_documented()
    def is_collaborator(self, user: str) -> bool:
        """A comment's `author_association` would count every member of the organisation."""
        return self._rights(user).get("permission") in ("admin", "write")

    @as_documented()
    def is_insider(self, user: str) -> bool:
        """On a public repository, one who was invited to read looks like anybody else."""
        return bool(self._settings["private"]) or self._rights(user).get("role_name") == "triage"

    def _rights(self, user: str) -> Any:
        if user.endswith("[bot]"):
            return {}
        with Tolerating(404):
            return self.gh.json("GET", f"{self.root}/collaborators/{quote(user, safe='')}/permission")
        return {}

    @as_documented()
    def issues(self, label: str, *, closed_too: bool = False) -> list[Issue]:
        states = ["OPEN", "CLOSED"] if closed_too else ["OPEN"]
        return [self._issue(node) for node in self._nodes(queries.ISSUES, ["issues"], label=label, states=states)]

    @as_documented()
    def issue(self, number: int) -> Issue:
        if number > LARGEST_NUMBER:
            raise ForgeError(f"{self.name} has no issue #{number}.", 404)
        node = self._query(queries.ISSUE, number=number)["issueOrPullRequest"]
        if node["__typename"] != "Issue":
            raise NotAnIssue(f"#{number} is a pull request.")
        return self._issue(node)

    def was_unlabelled(self, number: int, label: str) -> bool:
        with Tolerating(404):
            self.gh.json("GET", f"{self.root}/labels/{quote(label, safe='')}")
            return True
        return False

    @as_documented()
    def reopened_at(self, number: int) -> float:
        events = self._query(queries.REOPENING, number=number)["issueOrPullRequest"]["timelineItems"]["nodes"]
        return datetime.fromisoformat(events[-1]["createdAt"]).timestamp() if events else 0

    @as_documented()
    def labels(self) -> list[str]:
        return [label["name"] for label in self.gh.pages(f"{self.root}/labels")]

    def _issue(self, node: Json) -> Issue:
        return records.issue(node, by_member=self.is_collaborator(records.actor(node["author"])))

    def comment(self, number: int, body: str) -> None:
        self.gh.request("POST", f"{self.root}/issues/{number}/comments", {"body": body})

    @as_documented()
    def comments(self, number: int) -> list[PullRemark]:
        return [records.comment(entry) for entry in self.gh.pages(f"{self.root}/issues/{number}/comments")]

    def close_issue(self, number: int, *, completed: bool = True) -> None:
        fields = {"state": "closed", "state_reason": "completed" if completed else "not_planned"}
        self.gh.request("PATCH", f"{self.root}/issues/{number}", fields)

    @as_documented()
    def pull(self, number: int) -> PullRequest:
        return records.pull_request(self.gh.json("GET", f"{self.root}/pulls/{number}"))

    @as_documented()
    def pull_from(self, branch: str, base: str) -> PullRequest | None:
        head = quote(f"{self.current_name().partition('/')[0]}:{branch}", safe="")
        for existing in self.gh.json("GET", f"{self.root}/pulls?state=all&head={head}"):
            if existing["head"]["ref"] == branch:
                return self.pull(existing["number"])
        return None

    @as_documented()
    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return records.pull_request(self.gh.json("POST", f"{self.root}/pulls", fields))

    def describe(self, number: int, body: str) -> None:
        self.gh.request("PATCH", f"{self.root}/pulls/{number}", {"body": body})

    def close(self, number: int) -> None:
        self.gh.request("PATCH", f"{self.root}/pulls/{number}", {"state": "closed"})

    @as_documented()
    def reviews(self, number: int) -> list[PullRemark]:
        entries = self.gh.pages(f"{self.root}/pulls/{number}/reviews")
        if not entries:
            return []
        comments = defaultdict(list)
        for comment in self.gh.pages(f"{self.root}/pulls/{number}/comments"):
            comments[comment["pull_request_review_id"]].append(comment)
        resolved = self._resolved_threads(number) if comments else set()
        edits = self._review_edits(number) if any(entry["body"] for entry in entries) else {}
        lapsed = self._lapsed_approvals(number) if any(entry["state"] == "DISMISSED" for entry in entries) else set()
        return [
            records.review(entry, comments[entry["id"]], resolved, edits.get(entry["id"]), lapsed)
            for entry in entries
            if entry["state"] != "PENDING"
        ]

    def _resolved_threads(self, number: int) -> set[int]:
        """A pull request's author may resolve threads too, and may be a stranger."""
        threads = self._nodes(queries.THREADS, ["pullRequest", "reviewThreads"], number=number)
        resolved = [
            thread
            for thread in threads
            if thread["isResolved"] and thread["resolvedBy"] and self.is_collaborator(thread["resolvedBy"]["login"])
        ]
        return {int(first["fullDatabaseId"]) for thread in resolved for first in thread["comments"]["nodes"]}

    def _lapsed_approvals(self, number: int) -> set[int]:
        """Only the timeline tells what a dismissed review used to be."""
        events = self._nodes(queries.DISMISSALS, ["pullRequest", "timelineItems"], number=number)
        approvals = [event["review"] for event in events if event["previousReviewState"] == "APPROVED"]
        return {int(review["fullDatabaseId"]) for review in approvals if review}

    def _review_edits(self, number: int) -> dict[int, str | None]:
        reviews = self._nodes(queries.REVIEW_EDITS, ["pullRequest", "reviews"], number=number)
        return {int(review["fullDatabaseId"]): review["lastEditedAt"] for review in reviews}

    def request_review(self, number: int, reviewer: str) -> None:
        with Tolerating(422):  # Most bots cannot be asked, and review each push by themselves.
            self.gh.request("POST", f"{self.root}/pulls/{number}/requested_reviewers", {"reviewers": [reviewer]})

    def merge(self, number: int, head: str, method: MergeMethod, message: str) -> None:
        title, _, rest = message.partition("\n\n")
        fields = {"sha": head, "merge_method": method, "commit_title": f"{title} (#{number})", "commit_message": rest}
        try:
            self.gh.request("PUT", f"{self.root}/pulls/{number}/merge", fields)
        except ForgeError as error:
            self.memory.policies.clear()  # The rules may have changed.
            if error.code == 409 or (error.code == 405 and "Base branch was modified" in str(error)):
                raise NotMerged(str(error), Mergeable.UNKNOWN) from None
            raise

    @as_documented()
    def checks(self, commit: str) -> list[Check]:
        runs = sorted(self.gh.pages(f"{self.root}/commits/{commit}/check-runs", "check_runs"), key=itemgetter("id"))
        names = {run["name"] for run in runs}
        is_ambiguous = len({(run["name"], records.suite_of(run)) for run in runs}) > len(names)
        workflows = self._workflows(commit) if is_ambiguous else {}
        statuses = self.gh.pages(f"{self.root}/commits/{commit}/statuses")
        latest = {status["context"]: status for status in sorted(statuses, key=itemgetter("id"))}
        return records.check_runs(runs, workflows) + list(map(records.status, latest.values()))

    def _workflows(self, commit: str) -> dict[int, str]:
        """Name each suite's workflow and event. A workflow that is set off again gets a new suite."""
        try:
            runs = self.gh.pages(f"{self.root}/actions/runs?head_sha={commit}", "workflow_runs")
        except ForgeError as error:
            if error.code in (403, 404):  # Then every suite counts, which errs on the safe side.
                return {}
            raise
        return {run.get("check_suite_id"): f"{run['workflow_id']} {run['event']}" for run in runs}

    @as_documented()
    def required(self, base: str, commit: str) -> set[str]:
        """Both branch protection and rulesets can be read without an admin's rights."""
        classic = self._branch(base)["protection"].get("required_status_checks", {})
        names = set() if classic.get("enforcement_level") == "off" else set(classic.get("contexts", ()))
        wanted = (rule["parameters"] for rule in self._rules(base) if rule["type"] == "required_status_checks")
        return names | {check["context"] for rule in wanted for check in rule["required_status_checks"]}

    def set_status(self, commit: str, context: str, description: str, *, passed: bool = True) -> None:
        """GitHub takes 140 characters of description, and none of four bytes."""
        description = re.sub(r"[^ -\uffff]", " ", description)[:140]
        fields = {"state": "success" if passed else "pending", "context": context, "description": description}
        self.gh.request("POST", f"{self.root}/statuses/{commit}", fields)

    def log(self, check: Check) -> str:
        if not check.job:
            return ""
        with Tolerating(403, 404, 410):
            return logs.ending(self.gh.request("GET", f"{self.root}/actions/jobs/{check.job}/logs"))
        return logs.UNAVAILABLE

    @as_documented()
    def queue_place(self, number: int) -> QueuePlace:
        return records.queue_place(self._query(queries.QUEUE_PLACE, number=number)["pullRequest"])

    def enqueue(self, number: int, head: str) -> None:
        self.gh.graphql(queries.ENQUEUE, {"id": self._node_id(number), "head": head})

    def dequeue(self, number: int) -> None:
        self.gh.graphql(queries.DEQUEUE, {"id": self._node_id(number)})

    @as_documented()
    def _node_id(self, number: int) -> str:
        return str(self.gh.json("GET", f"{self.root}/pulls/{number}")["node_id"])
