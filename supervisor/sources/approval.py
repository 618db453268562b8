"""Asking the user about text from outside the project."""

from collections.abc import Collection

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.settings import WorkSource
from supervisor.model.sources import SourceItem
from supervisor.model.text import MAX_TEXT
from supervisor.rules import quoting
from supervisor.store.store import Store

MOST_OPEN = 10  # For one source. Anybody can file issues, and the rest wait for their turn.


def ask(store: Store, source: WorkSource, item: SourceItem) -> None:
    """Show the user all that the item would put into a row. Call it in a transaction.

    Seats can read the first line, so that has no word of the item's author.
    """
    wish = item.wish
    what = f"Item {quoting.named(item.name)} of the source {source.name}"
    if item.row_id:
        lines = [f"{what} has been edited. Row {item.row_id} goes on with the earlier text unless you approve this:"]
    else:
        lines = [f"{what} may be from outside the project. It becomes a row only if you approve this text:"]
    settings = {
        "Author": wish.author,
        "Link": wish.url,
        "Priority": wish.priority,
        "Flow": wish.flow,
        "Mission": wish.mission,
        "Scope": ", ".join(wish.scope),
        "After": ", ".join(wish.after),
    }
    shown = "\n".join(f"{name}: {value}" for name, value in settings.items() if value)
    text = "\n\n".join(filter(None, [wish.summary, wish.body, shown]))
    lines.append(quoting.quoted(quoting.without_unseen(text), MAX_TEXT))
    if source.command and not source.trusted:
        lines.append("If only your own people write there, give the source `trusted: true` in the team file.")
    raised = asks.raise_ask(store, Ask(item.rig, AskKind.OUTSIDER, "\n".join(lines), subject=item.key))
    store.source_items.update(item, ask_id=raised.id)


def withdraw(store: Store, item: SourceItem) -> None:
    """Withdraw the ask about an item's text, if there is one."""
    if not item.ask_id:
        return
    with store.transaction():
        raised = store.asks.get(item.ask_id)
        if raised and raised.state == AskState.OPEN:
            asks.close(store, raised, None)
        store.source_items.update(item, ask_id=None)


def withdraw_for_others(store: Store, rig: str, sources: Collection[str]) -> None:
    """Withdraw the asks of the sources that the team file no longer has."""
    for item in store.source_items.asked_about(rig):
        if item.source not in sources:
            withdraw(store, item)
