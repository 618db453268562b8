"""Reading the issues that have a label."""

from supervisor.forge.interface import Forge, ForgeError
from supervisor.model.forge import CloseReason, Issue, IssueState
from supervisor.model.rigs import Rig
from supervisor.model.settings import WorkSource
from supervisor.model.sources import ItemState, Listed, SourceItem, Wish
from supervisor.model.text import listed
from supervisor.rules import quoting
from supervisor.sources import renames
from supervisor.sources.listing import Listing
from supervisor.store.store import Store

GONE = (404, 410)


def read(store: Store, rig: Rig, source: WorkSource, forge: Forge) -> Listing:
    """List the labelled issues, and those that were labelled and are now seen to be closed or unlabelled.

    A list may lag or be cut short. So an issue is read by itself before it counts as closed, or as open again.
    """
    renames.follow(store, rig.name, forge)
    items = []
    seen = set()
    for issue in forge.issues(source.label):
        seen.add(issue.number)
        known = store.source_items.keyed(rig.name, forge.issue_key(issue.number))
        if known and not known.is_open:
            issue = forge.issue(issue.number)
        if issue.state == IssueState.OPEN and _taker(rig, issue) == source:
            items.append(_listed(forge, issue, known))

    stripped = []
    for known in store.source_items.open(rig.name, source.name):
        number = forge.issue_of(known.key)
        if not number or number in seen:
            continue
        state = _state_of(rig, source, forge, number)
        if state is None:
            row = store.rows.get(known.row_id)
            if row and not row.finished:
                stripped.append(known.name)
        elif state != ItemState.OPEN:
            items.append(Listed(known.name, known.key, known.wish, known.is_trusted, state))
    return Listing(items, [_about_lost_label(source, stripped)] if stripped else [])


def _taker(rig: Rig, issue: Issue) -> WorkSource | None:
    """Return the first source whose label the issue has."""
    labels = {" ".join(label.split()).casefold() for label in issue.labels}
    return next((source for source in rig.rules.sources if source.label and source.label.casefold() in labels), None)


def wish_of(issue: Issue, known: SourceItem | None) -> Wish:
    wish = Wish(issue.title, quoting.visible(issue.body).strip(), issue.url, issue.author)
    if known:  # A user or a repository that is renamed is no edit.
        return wish._replace(url=known.wish.url, author=known.wish.author)
    return wish


def _listed(forge: Forge, issue: Issue, known: SourceItem | None) -> Listed:
    is_trusted = issue.by_member and all(map(forge.is_collaborator, issue.editors))
    return Listed(f"#{issue.number}", forge.issue_key(issue.number), wish_of(issue, known), is_trusted)


def _state_of(rig: Rig, source: WorkSource, forge: Forge, number: int) -> ItemState | None:
    """Say what has become of an issue that is no longer listed. None means that the label itself is gone."""
    try:
        issue = forge.issue(number)
    except ForgeError as error:
        if error.code not in GONE:
            raise
        forge.forget()
        forge.issues(source.label)  # A token that has just lost the right to read issues gets a 404 too.
        return ItemState.CANCELLED
    if issue.state != IssueState.OPEN:
        return ItemState.DONE if issue.reason == CloseReason.COMPLETED else ItemState.CANCELLED
    if _taker(rig, issue):
        return ItemState.OPEN
    return ItemState.CANCELLED if forge.was_unlabelled(number, source.label) else None


def _about_lost_label(source: WorkSource, names: list[str]) -> str:
    return (
        f"The label {source.label} is no longer on {listed(names)}, but was not taken off there. Nothing was "
        "cancelled. If it was renamed or deleted, correct `sources` in the team file, or label those issues again."
    )
