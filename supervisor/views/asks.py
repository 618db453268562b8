"""Asks, as callers see them."""

from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.asks import Ask, AskState
from supervisor.model.text import iso
from supervisor.views.choices import Choices


class AskView(TypedDict):
    """A question for the user."""

    id: int
    rig: str
    kind: str
    state: Annotated[str, Choices(AskState)]
    seat: str | None
    text: str
    options: list[str]
    gate: str | None
    commit: str | None
    subject: str | None
    answer: str | None
    row: int | None
    with_lead: str | None
    answered_by: str | None
    answerable: bool
    created_at: str
    closed_at: str | None


class DelegationView(TypedDict):
    """The kinds of ask that the operator may answer."""

    rig: str
    kinds: list[str]
    until: str | None


def ask_view(ask: Ask) -> AskView:
    return {
        "id": ask.id,
        "rig": ask.rig,
        "kind": ask.kind,
        "state": ask.state,
        "seat": ask.seat,
        "text": ask.text,
        "options": list(ask.options),
        "gate": ask.gate,
        "commit": ask.commit,
        "subject": ask.subject,
        "answer": ask.answer,
        "row": ask.row_id,
        "with_lead": ask.lead if ask.message_to_lead else None,
        "answered_by": ask.answered_by,
        "answerable": ask.is_answerable,
        "created_at": iso(ask.created_at),
        "closed_at": iso(ask.closed_at),
    }
