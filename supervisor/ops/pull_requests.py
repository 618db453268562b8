"""Pull requests and issues on GitHub, as rows."""

import time
from collections.abc import Sequence

from supervisor.github import tracker
from supervisor.github.client import GitHubError
from supervisor.github.repository import Repository
from supervisor.host.git.repository import Git
from supervisor.imports.item import Item
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.names import SHEPHERD
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Pull, Row, RowState
from supervisor.model.settings import Via
from supervisor.model.text import iso
from supervisor.ops import OpenTo, operation, rows
from supervisor.rules import flows, quoting
from supervisor.rules.pull_requests import Issue, PullRequest
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.spec import prompts
from supervisor.views.imports import ImportView, import_view
from supervisor.views.pull_requests import PullRequestView, pull_request_view
from supervisor.work import importing
from supervisor.work.transitions import file_row, usual_flow

MOST_ISSUES = 200
LISTED = 200


def _summary_of(what: str, source: Issue | PullRequest) -> str:
    return f'{what.capitalize()} #{source.number}: "{quoting.named(source.title, 200)}"'


def _body_of(rig: Rig, what: str, source: Issue | PullRequest) -> str:
    quotation = quoting.quoted(f"{source.title}\n\n{quoting.visible(source.body)}", quoting.MOST_BODY)
    return prompts.compose(rig, "github/source", {"what": what, "source": source, "quotation": quotation})


def _watchable(hub: Repository, rig: Rig, number: int) -> PullRequest:
    try:
        sight = hub.pull(number)
    except GitHubError as error:
        advice = f"If it is an issue: rig queue import --github {number}"
        raise NotFound(f"{hub.name} has no pull request #{number}. {advice}") if error.code == 404 else error from None
    if sight.state != "open":
        raise RigError(f"Pull request #{number} is {sight.state}, so there is nothing to watch.")
    if sight.fork is None and (sight.branch == rig.rules.trunk or hub.is_protected(sight.branch)):
        raise RigError(
            f"Fixes would be pushed straight to {sight.branch}, which is the trunk or is protected. Use rows."
        )
    return sight


@operation("take on a pull request")
def watch(session: Session, number: int, rig: str | None) -> PullRequestView:
    """It starts at review, like any commit that nobody has judged. Watching it twice changes nothing."""
    from supervisor.work.assign import free_branch

    store = session.store
    found = session.team(rig)
    if found.rules.via != Via.GITHUB:
        raise RigError(f"{found.name} lands by itself. Put `land: {{via: github}}` in its team file, then run: rig up")
    known = store.rows.with_pull(found.name, number)
    if known and not known.finished:
        return pull_request_view(session, known)
    hub = tracker.repository(session.context, found)
    git = Git(found.repo)
    sight = _watchable(hub, found, number)
    tip = workspace.fresh_tip(found, sight.base)
    head = tracker.fetch(found, sight)
    now = time.time()
    # What was said before its latest commit is taken to have been seen to.
    made = iso(git.committed_at(head)) or ""
    seen = tuple(one.id for one in hub.remarks(number) if (one.commit != head if one.state else one.at < made))
    build, *rest = flows.from_build(found.rules.flows[usual_flow(found.rules)])
    pull = Pull(number, sight.url, sight.branch, head, watched=True, shared=True, seen=seen)
    with store.transaction():
        row = store.rows.with_pull(found.name, number)
        if not row or row.finished:
            row = file_row(
                store,
                found,
                _summary_of("pull request", sight),
                _body_of(found, "pull request", sight),
                actor=session.actor,
                stages=(build._replace(role=SHEPHERD), *rest),
                stage=rest[0].name,
                base=sight.base,
                head=head,
                fork=git.fork_point(tip, head),
                authors=(f"github:{sight.author}",),
                pull=pull._replace(pushed_at=now, changed_at=now, told_at=now),
            )
            branch = free_branch(git, row)
            git.make_branch(branch, head)
            row = store.rows.update(row, branch=branch, scope_claim=store.rows.highest_scope_claim(found.name) + 1)
            store.log("pr.watched", row, session.actor, number=number, url=sight.url)
    session.context.sharing.publish(found, row)
    session.wake_for(found)
    return pull_request_view(session, row)


def _row_of(session: Session, number: int, rig: str | None) -> Row:
    row = session.store.rows.with_pull(session.rig(rig).name, number)
    if not row:
        raise RigError(f"No row has pull request #{number}. See: rig pr list")
    return row


@operation(open_to=OpenTo.SEATS)
def list_pull_requests(session: Session, rig: str | None, everything: bool) -> list[PullRequestView]:
    found = session.store.rows.with_pulls(session.rig(rig).name, everything, LISTED)
    return [pull_request_view(session, row) for row in found]


@operation(open_to=OpenTo.SEATS)
def status(session: Session, number: int, rig: str | None) -> PullRequestView:
    return pull_request_view(session, _row_of(session, number, rig))


@operation(open_to=OpenTo.SEATS)
def stop(session: Session, number: int, rig: str | None) -> PullRequestView:
    """Cancels the row, and leaves the pull request as it is."""
    rows.cancel(session, _row_of(session, number, rig).id)
    return status(session, number, rig)


@operation("import issues")
def load(session: Session, numbers: Sequence[int], rig: str | None, dry_run: bool, mission: str | None) -> ImportView:
    """As drafts, since anybody can file an issue."""
    numbers = list(dict.fromkeys(numbers))
    if len(numbers) > MOST_ISSUES:
        raise BadInput(f"Import at most {MOST_ISSUES} issues at a time.")
    found = session.team(rig)
    hub = tracker.repository(session.context, found)
    items = []
    notes = []
    for number in numbers:
        try:
            issue = hub.issue(number)
        except GitHubError as error:
            raise RigError(f"{error} Nothing was imported.") from None
        if issue.is_pull_request:
            raise BadInput(f"#{number} is a pull request. Nothing was imported. To take it on: rig pr watch {number}")
        notes += [f"Issue #{number} is {issue.state}."] * (issue.state != "open")
        fields: RowFields = {"summary": _summary_of("issue", issue), "body": _body_of(found, "issue", issue)}
        key = f"github:{hub.name.lower()}#{number}"
        items.append(Item(number, key, key, fields, state=RowState.DRAFT, reason="it comes from an issue on GitHub"))
    return import_view(importing.add_all(session, found, items, notes, hub.name, dry_run, mission), dry_run)
