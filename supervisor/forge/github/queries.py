"""What only GitHub's GraphQL API tells or does: merge queues, resolved threads, and who edited what."""

_MORE = "pageInfo { hasNextPage endCursor }"
_ACTOR = "{ __typename login }"
_ISSUE = f"""
    number url title body state stateReason updatedAt lastEditedAt author {_ACTOR} editor {_ACTOR}
    labels(first: 100) {{ nodes {{ name }} }}
    timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) {{
        nodes {{ ... on RenamedTitleEvent {{ actor {_ACTOR} }} }}
    }}
"""


def _of_repository(variables: str, fields: str) -> str:
    repository = f"repository(owner: $owner, name: $name) {{ {fields} }}"
    return f"query($owner: String!, $name: String!, {variables}) {{ {repository} }}"


def _of_pull(fields: str, variables: str = "") -> str:
    return _of_repository(f"$number: Int! {variables}", f"pullRequest(number: $number) {{ {fields} }}")


ISSUES = _of_repository(
    "$label: String!, $states: [IssueState!], $after: String",
    f"""issues(labels: [$label], states: $states, first: 100, after: $after,
        orderBy: {{field: CREATED_AT, direction: ASC}}) {{ {_MORE} nodes {{ {_ISSUE} }} }}""",
)
ISSUE = _of_repository(
    "$number: Int!", f"issueOrPullRequest(number: $number) {{ __typename ... on Issue {{ {_ISSUE} }} }}"
)
REOPENING = _of_repository(
    "$number: Int!",
    """issueOrPullRequest(number: $number) { ... on Issue {
        timelineItems(last: 1, itemTypes: [REOPENED_EVENT]) { nodes { ... on ReopenedEvent { createdAt } } }
    } }""",
)
POLICY = _of_repository(
    "$base: String!, $ref: String!",
    """mergeQueue(branch: $base) { id }
    ref(qualifiedName: $ref) { refUpdateRule { requiresLinearHistory requiresSignatures } }""",
)
THREADS = _of_pull(
    f"""reviewThreads(first: 100, after: $after) {{
        {_MORE} nodes {{ isResolved resolvedBy {{ login }} comments(first: 1) {{ nodes {{ fullDatabaseId }} }} }}
    }}""",
    "$after: String",
)
REVIEW_EDITS = _of_pull(
    f"reviews(first: 100, after: $after) {{ {_MORE} nodes {{ fullDatabaseId lastEditedAt }} }}", "$after: String"
)
DISMISSALS = _of_pull(
    f"""timelineItems(first: 100, after: $after, itemTypes: [REVIEW_DISMISSED_EVENT]) {{
        {_MORE} nodes {{ ... on ReviewDismissedEvent {{ previousReviewState review {{ fullDatabaseId }} }} }}
    }}""",
    "$after: String",
)
QUEUE_PLACE = _of_pull(f"""
    mergeQueueEntry {{ headCommit {{ oid }} }}
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {{
        nodes {{ ... on RemovedFromMergeQueueEvent {{ id reason actor {_ACTOR} beforeCommit {{ oid }} }} }}
    }}
""")
ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
    enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId }
}"""
DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"
