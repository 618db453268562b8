"""The stand-in's GraphQL API. Queries are validated and run against GitHub's own schema, which scripts/test fetches."""

import json
from functools import cache

import graphql

from tests.support import github_description

PATH = github_description.PATH.with_name("schema.json")


class Failure(graphql.GraphQLError):
    def __init__(self, kind, message):
        super().__init__(message, extensions={"type": kind})


@cache
def schema():
    return graphql.build_client_schema(json.loads(PATH.read_bytes()), assume_valid=True)


def answer(hub, body):
    """Return the reply, in which GitHub puts errors too. One that the stand-in did not mean is a fault."""
    result = graphql.graphql_sync(schema(), body["query"], Root(hub), variable_values=body["variables"])
    errors = []
    for error in result.errors or ():
        if "type" not in error.extensions:
            hub.faults.append(error.message)
        errors.append({"message": error.message, **error.extensions})
    return {"data": result.data} | ({"errors": errors} if errors else {})


def connection(nodes):
    def page(info, first=None, last=None, after=None, **filters):
        assert 1 <= (first or last) <= 100
        start = max(len(nodes) - last, 0) if last else int(after or 0)
        end = start + (first or last)
        return {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}

    return page


def actor(login):
    return login and {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def commit(oid):
    return oid and {"oid": oid}


class Root:
    def __init__(self, hub):
        self.hub = hub

    def repository(self, info, owner, name, **options):
        if f"{owner}/{name}" != self.hub.name:
            raise Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return self

    def mergeQueue(self, info, branch):
        return {"id": "queue"} if self.hub.has_queue else None

    def ref(self, info, qualifiedName):
        return {"refUpdateRule": {"requiresLinearHistory": self.hub.linear, "requiresSignatures": False}}

    def issues(self, info, labels, states, **paging):
        listed = [self._issue(number) for number, issue in self.hub.issues.items() if set(labels) & {*issue["labels"]}]
        return connection([issue for issue in listed if issue["state"] in states])(info, **paging)

    def issueOrPullRequest(self, info, number):
        if number in self.hub.pulls:
            return {"__typename": "PullRequest"}
        if number not in self.hub.issues:
            raise Failure("NOT_FOUND", f"Could not resolve to an issue or pull request with the number of {number}.")
        return self._issue(number)

    def _issue(self, number):
        issue = self.hub.issues[number]
        renames = [
            {"__typename": "RenamedTitleEvent", "createdAt": at, "actor": actor(by)} for at, by in issue["renames"]
        ]
        reopenings = [{"__typename": "ReopenedEvent", "createdAt": at} for at in issue.get("reopenings", ())]
        events = {"RENAMED_TITLE_EVENT": renames, "REOPENED_EVENT": reopenings}
        return {
            "__typename": "Issue",
            **{key: issue[key] for key in ("number", "title", "body", "url")},
            "state": issue["state"].upper(),
            "stateReason": issue["state_reason"] and issue["state_reason"].upper(),
            "updatedAt": issue["updated_at"],
            "lastEditedAt": issue["edited_at"],
            "author": actor(issue["author"]),
            "editor": actor(issue["editor"]),
            "labels": connection([{"name": name} for name in issue["labels"]]),
            "timelineItems": lambda info, itemTypes, **paging: connection(events[itemTypes[0]])(info, **paging),
        }

    def pullRequest(self, info, number):
        pull = self.hub.pulls[number]
        threads = [
            {
                "isResolved": note["id"] in pull["resolved"],
                "resolvedBy": actor(pull["resolved"].get(note["id"])),
                "comments": connection([{"fullDatabaseId": str(note["id"])}]),
            }
            for note in pull["lines"]
            if "in_reply_to_id" not in note
        ]
        reviews = [
            {"fullDatabaseId": str(review["id"]), "lastEditedAt": pull["edits"].get(review["id"])}
            for review in pull["reviews"]
        ]
        removals = [
            {"__typename": "RemovedFromMergeQueueEvent", "id": f"removal-{number}-{index}", "reason": reason}
            | {"actor": actor(by), "beforeCommit": commit(group)}
            for index, (reason, by, group) in enumerate(pull["removals"])
        ]
        dismissals = [
            {"__typename": "ReviewDismissedEvent", "previousReviewState": state, "review": {"fullDatabaseId": str(one)}}
            for one, state in pull["dismissals"]
        ]
        events = {"REMOVED_FROM_MERGE_QUEUE_EVENT": removals, "REVIEW_DISMISSED_EVENT": dismissals}
        return {
            "reviewThreads": connection(threads),
            "reviews": connection(reviews),
            "mergeQueueEntry": pull["group"] and {"headCommit": commit(pull["group"])},
            "timelineItems": lambda info, itemTypes, **paging: connection(events[itemTypes[0]])(info, **paging),
        }

    def enqueuePullRequest(self, info, input):
        number = int(input["pullRequestId"].removeprefix("PR_"))
        is_ready = self.hub.has_queue and self.hub.mergeable(number) in ("clean", "unstable")
        if not is_ready or self.hub.pulls[number]["group"] or input["expectedHeadOid"] != self.hub.head(number):
            raise Failure("UNPROCESSABLE", "Pull request is not mergeable")
        self.hub.enqueue(number)
        return {}

    def dequeuePullRequest(self, info, input):
        number = int(input["id"].removeprefix("PR_"))
        if not self.hub.pulls[number]["group"]:
            raise Failure("UNPROCESSABLE", "Pull request is not in the queue")
        self.hub.dequeue(number, "manual", self.hub.login)
        return {}
