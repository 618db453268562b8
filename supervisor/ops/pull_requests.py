"""Pull requests and issues on a forge, as rows."""

import time
from collections.abc import Sequence

from supervisor.forge import tracker
from supervisor.forge.connecting import forge_of
from supervisor.forge.interface import Forge, ForgeError, NotAnIssue
from supervisor.host.git.repository import Git
from supervisor.imports.item import Item
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.forge import Issue, IssueState, PullRequest, PullState
from supervisor.model.names import SHEPHERD
from supervisor.model.pulls import Pull
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Row, RowState
from supervisor.model.text import iso
from supervisor.ops import OpenTo, operation, rows
from supervisor.rules import flows, objections, quoting
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.sources import renames
from supervisor.spec import prompts
from supervisor.views.imports import ImportView, import_view
from supervisor.views.pull_requests import PullRequestView, pull_request_view
from supervisor.work import importing
from supervisor.work.assign import free_branch
from supervisor.work.transitions import file_row, usual_flow

MAX_ISSUES = 200
MAX_LISTED = 200


def _summary_of(what: str, source: Issue | PullRequest) -> str:
    return f'{what.capitalize()} #{source.number}: "{quoting.named(source.title, 200)}"'


def _body_of(rig: Rig, forge: Forge, what: str, source: Issue | PullRequest) -> str:
    quotation = quoting.quoted(f"{source.title}\n\n{quoting.visible(source.body)}", quoting.MOST_BODY)
    values = {"what": what, "source": source, "quotation": quotation, "forge": forge.via.label}
    return prompts.compose(rig, "github/source", values)


def _watchable(forge: Forge, rig: Rig, number: int) -> PullRequest:
    """Fetch a pull request, and refuse one that rig cannot take on."""
    try:
        request = forge.pull(number)
    except ForgeError as error:
        if error.code != 404:
            raise
        advice = f"If it is an issue: rig queue import --github {number}"
        raise NotFound(f"{forge.name} has no pull request #{number}. {advice}") from None
    if request.state != PullState.OPEN:
        raise RigError(f"Pull request #{number} is {request.state}, so there is nothing to watch.")
    if request.fork is None and (request.branch == rig.rules.trunk or forge.is_protected(request.branch)):
        raise RigError(
            f"Fixes would be pushed straight to {request.branch}, which is the trunk or is protected. Use rows."
        )
    return request


@operation("take on a pull request")
def watch(session: Session, number: int, rig: str | None) -> PullRequestView:
    """Make a row for a pull request. Watching it twice changes nothing.

    The row starts at review, like any commit that nobody has judged.
    """

    store = session.store
    team = session.team(rig)
    if not team.rules.via.is_forge:
        raise RigError(
            f"{team.name} lands by itself. Give its team file `land: {{via: github}}` or gitea, then run: rig up"
        )
    existing = store.rows.with_pull(team.name, number)
    if existing and not existing.finished:
        return pull_request_view(session, existing)
    forge = forge_of(session.context, team)
    git = Git(team.repo)
    request = _watchable(forge, team, number)
    tip = workspace.fresh_tip(team, request.base)
    head = tracker.fetch(team, request)
    now = time.time()
    seen = _earlier_comments(forge, git, number, head)
    build, *rest = flows.from_build(team.rules.flows[usual_flow(team.rules)])
    pull = Pull(number, request.url, request.branch, head, watched=True, shared=True, seen=seen)
    with store.transaction():
        row = store.rows.with_pull(team.name, number)
        if not row or row.finished:
            row = file_row(
                store,
                team,
                _summary_of("pull request", request),
                _body_of(team, forge, "pull request", request),
                actor=session.actor,
                stages=(build._replace(role=SHEPHERD), *rest),
                stage=rest[0].name,
                base=request.base,
                head=head,
                fork=git.fork_point(tip, head),
                authors=(f"{forge.via}:{request.author}",),
                pull=pull._replace(pushed_at=now, changed_at=now, told_at=now),
            )
            branch = free_branch(git, row)
            git.make_branch(branch, head)
            row = store.rows.update(row, branch=branch, scope_claim=store.rows.highest_scope_claim(team.name) + 1)
            store.log("pr.watched", row, session.actor, number=number, url=request.url)
    session.context.sharing.publish(team, row)
    session.wake_for(team)
    return pull_request_view(session, row)


def _earlier_comments(forge: Forge, git: Git, number: int, head: str) -> tuple[str, ...]:
    """List the reviews and comments from before the latest commit, which start no work."""
    committed_at = iso(git.committed_at(head)) or ""
    earlier = []
    for remark in forge.remarks(number):
        is_review = bool(remark.state)
        is_earlier = remark.commit != head if is_review else remark.at < committed_at
        if is_earlier:
            earlier.append(objections.plain_key(remark))
    return tuple(earlier)


def _row_of(session: Session, number: int, rig: str | None) -> Row:
    row = session.store.rows.with_pull(session.rig(rig).name, number)
    if not row:
        raise RigError(f"No row has pull request #{number}. See: rig pr list")
    return row


@operation(open_to=OpenTo.SEATS)
def list_pull_requests(session: Session, rig: str | None, everything: bool) -> list[PullRequestView]:
    with_pulls = session.store.rows.with_pulls(session.rig(rig).name, everything, MAX_LISTED)
    return [pull_request_view(session, row) for row in with_pulls]


@operation(open_to=OpenTo.SEATS)
def status(session: Session, number: int, rig: str | None) -> PullRequestView:
    return pull_request_view(session, _row_of(session, number, rig))


@operation(open_to=OpenTo.SEATS)
def stop(session: Session, number: int, rig: str | None) -> PullRequestView:
    """Cancel a pull request's row, and leave the pull request as it is."""
    with session.store.transaction():
        row = _row_of(session, number, rig)
        if not row.finished:
            session.store.rows.update(row, pull=row.pull._replace(ours_to_close=False))
        rows.cancel(session, row.id)
    return status(session, number, rig)


@operation("import issues")
def load(session: Session, numbers: Sequence[int], rig: str | None, dry_run: bool, mission: str | None) -> ImportView:
    """Import issues as drafts, since anybody can file an issue."""
    numbers = list(dict.fromkeys(numbers))
    if len(numbers) > MAX_ISSUES:
        raise BadInput(f"Import at most {MAX_ISSUES} issues at a time.")
    team = session.team(rig)
    forge = forge_of(session.context, team)
    if not dry_run:
        renames.follow(session.store, team.name, forge)
    items = []
    notes = []
    for number in numbers:
        try:
            issue = forge.issue(number)
        except NotAnIssue as error:
            raise BadInput(f"{error} Nothing was imported. To take it on: rig pr watch {number}") from None
        except ForgeError as error:
            raise RigError(f"{error} Nothing was imported.") from None
        if issue.state != IssueState.OPEN:
            notes.append(f"Issue #{number} is {issue.state}.")
        fields: RowFields = {"summary": _summary_of("issue", issue), "body": _body_of(team, forge, "issue", issue)}
        key = forge.issue_key(number)
        reason = f"it comes from an issue on {forge.via.label}"
        items.append(Item(number, key, key, fields, state=RowState.DRAFT, reason=reason))
    return import_view(importing.add_all(session, team, items, notes, forge.name, dry_run, mission), dry_run)
