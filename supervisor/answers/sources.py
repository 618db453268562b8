"""Answers about the items of a source."""

from supervisor.model.ask_kinds import Option
from supervisor.model.asks import Ask
from supervisor.model.sources import Report, Verdict
from supervisor.session import Session


def approve_or_reject(session: Session, ask: Ask) -> None:
    """Record the verdict. The source is read once more before a row gets the text, in case the item has closed."""
    items = session.store.source_items
    verdict = Verdict.APPROVED if ask.chosen == Option.APPROVE else Verdict.REJECTED
    for item in items.asked_about(ask.rig):
        if item.ask_id == ask.id:
            items.update(item, verdict=verdict, ask_id=None, is_answered=True)


def report_again_or_not(session: Session, ask: Ask) -> None:
    items = session.store.source_items
    item = items.keyed(ask.rig, ask.subject or "")
    if item and item.report == Report.UNSURE:
        items.update(item, report=Report.OWED if ask.chosen == Option.RETRY else Report.SETTLED)
