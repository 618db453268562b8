"""Giving rows the text of the items that are trusted or approved."""

import time
from collections.abc import Sequence

from supervisor.imports import wording
from supervisor.imports.item import Item
from supervisor.model.errors import BadItem, RigError
from supervisor.model.plan_entries import PlanEntry, PlanFormat
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import WorkSource
from supervisor.model.sources import SourceItem, Verdict
from supervisor.model.text import MAX_TEXT, listed
from supervisor.rules import quoting, waits
from supervisor.session import Session
from supervisor.sources import approval
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import follow_ups, import_matching, imported_rows, importing
from supervisor.work.import_matching import Match

ENTRY = PlanEntry(PlanFormat.SOURCE)


def take_all(session: Session, rig: Rig, source: WorkSource) -> list[str]:
    """Make or update a row for each item whose text is new, or ask about it. Return what is wrong with any."""
    store = session.store
    store.source_items.forget_answers(rig.name, source.name)
    items = store.source_items.open(rig.name, source.name)
    changed, problems = _in_order([item for item in items if item.digest != item.taken and not item.missed])
    room = approval.MOST_OPEN - sum(bool(item.ask_id) for item in items)
    for seen in changed:
        try:
            with store.transaction():
                item = store.source_items.current(seen)
                row = store.rows.get(item.row_id)
                if row and row.finished:
                    approval.withdraw(store, item)
                elif item.may_be_taken:
                    approval.withdraw(store, item)
                    _take(session, rig, source, item, row)
                elif item.verdict == Verdict.NONE and not item.ask_id and room > 0:
                    approval.ask(store, source, item)
                    room -= 1
        except RigError as error:
            problems.append(f"{seen.name}: {error}")
    return problems


def _in_order(items: Sequence[SourceItem]) -> tuple[list[SourceItem], list[str]]:
    """Put each item after those that it names. If some wait in a circle, also say so."""
    by_id = {item.id: item for item in items}
    ids = {item.name: item.id for item in items}
    ordered, circle = waits.in_order(
        {item.id: [ids[name] for name in item.wish.after if name in ids] for item in items}
    )
    problems = []
    if circle:
        problems.append(f"{listed(by_id[number].name for number in sorted(circle))} wait for each other in a circle.")
    return [by_id[number] for number in ordered], problems


def _take(session: Session, rig: Rig, source: WorkSource, item: SourceItem, row: Row | None) -> None:
    store = session.store
    wanted = _as_import(rig, source, item)
    # Of a row that was imported by hand, it is not known which words are the user's own.
    if row and (import_matching.has_begun(row) or not row.plan_entry.digests):
        if row.landing.sealed:
            return
        _tell_of_edit(session, rig, item, row, wanted)
    else:
        earlier = _earlier_rows(store, source, item)
        if earlier is None:
            return
        row = _apply(session, rig, source, Match(wanted, row, earlier))
    store.source_items.update(item, row_id=row.id, taken=item.digest)


def _apply(session: Session, rig: Rig, source: WorkSource, match: Match) -> Row:
    """Import one item. Its row is known by number, since the user may have changed its key."""
    wanted = match.item
    matches = import_matching.by_key(session.store, rig.name, [wanted], source.name)
    matches.by_name[wanted.name] = match._replace(row=match.row or matches.by_name[wanted.name].row)
    try:
        return importing.apply(session, rig, matches, source.name, ENTRY).rows[wanted.name]
    except BadItem as error:  # An item has no line in a file.
        raise RigError(error.problem) from None


def _earlier_rows(store: Store, source: WorkSource, item: SourceItem) -> tuple[int, ...] | None:
    """Return the rows of the items that this one comes after, or None if one of them is yet to get its row."""
    numbers = []
    for name in item.wish.after:
        other = store.source_items.keyed(item.rig, f"{source.name}:{name}")
        if other and other.row_id:
            numbers.append(other.row_id)
        elif other and other.is_open and other.verdict == Verdict.REJECTED:
            raise RigError(f"it comes after {name}, which you rejected. Close that, or take it out of `after`.")
        elif other and other.is_open and not other.missed:
            return None
    return tuple(numbers)


def _tell_of_edit(session: Session, rig: Rig, item: SourceItem, row: Row, wanted: Item) -> None:
    """Add the new text to a row that has begun, as a comment of the user's is added."""
    latest = [remark for remark in session.store.remarks.of(row.id) if remark.by == session.actor][-1:]
    text = f"{item.name} has been edited, and this replaces its earlier text.\n\n"
    text += f"{wanted.fields['summary']}\n\n{wanted.fields['body']}"
    if latest:
        is_news = latest[0].text != session.store.mask(text)
    else:
        is_news = not row.plan_entry.digests or imported_rows.differs(session, rig, row, wanted)
    if is_news:
        follow_ups.join(session.store, rig, row, [Remark(RemarkKind.FOLLOW_UP, session.actor, text, time.time())])


def finish_elsewhere(session: Session, rig: Rig, source: WorkSource, item: SourceItem, row: Row) -> None:
    """End a row that has not begun, since somebody else has done its item. The rows after it go on."""
    fields: RowFields = {"summary": item.name}
    _apply(session, rig, source, Match(Item(0, item.name, item.key, fields, state=RowState.DONE), row))


def _as_import(rig: Rig, source: WorkSource, item: SourceItem) -> Item:
    wish = item.wish
    title = quoting.without_unseen(wish.summary)
    body = quoting.without_unseen(wish.body)
    values = {
        "name": quoting.named(item.name),
        "source": source.name,
        "author": quoting.named(quoting.without_unseen(wish.author)),
        "url": quoting.named(quoting.without_unseen(wish.url), 300),
        "is_trusted": item.is_trusted,
        # An outsider's headings fill no field of the contract. Nobody's set a scope or a budget.
        "text": wording.without_limits(body) if item.is_trusted else quoting.quoted(body, MAX_TEXT),
    }
    fields = wording.fields_of(title, [prompts.compose(rig, "rows/source", values)])
    fields["priority"] = wish.priority or source.priority
    fields["flow"] = wish.flow or source.flow
    fields["mission"] = quoting.without_unseen(wish.mission)
    fields["scope"] = list(map(quoting.without_unseen, wish.scope))
    return Item(0, item.name, item.key, fields)
