"""The attempts of a race, as callers see them."""

from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.rows import Row, RowState
from supervisor.rules import races
from supervisor.session import Session
from supervisor.views.choices import Choices


class AttemptView(TypedDict):
    """One seat's try at a row that races."""

    row: int  # For `rig diff`, `rig queue show` and `rig transcript --row`.
    label: str | None  # What the reviewer knew it as.
    seat: str | None
    family: str | None
    state: Annotated[str, Choices(RowState)]  # The winner is done, and the others are cancelled.
    standing: str
    branch: str | None
    head: str | None
    uncommitted: str | None  # The ref of the files that it had not committed.


def attempt_views(session: Session, row: Row) -> list[AttemptView]:
    if session.caller and races.is_kept_blind(session.caller, row):
        return []
    labels = {finalist.row: finalist.label for finalist in row.race.finalists}
    return [_attempt_view(attempt, labels.get(attempt.id)) for attempt in session.store.rows.attempts_at(row)]


def _attempt_view(attempt: Row, label: str | None) -> AttemptView:
    is_submitted = attempt.current_stage != races.raced_stage(attempt)
    usual = "being built" if attempt.owner else attempt.state
    return {
        "row": attempt.id,
        "label": label,
        "seat": builder_of(attempt),
        "family": attempt.routing.author_family,
        "state": attempt.state,
        "standing": attempt.problems.last_error or attempt.reason or usual,
        "branch": attempt.branch,
        "head": attempt.head if is_submitted else None,
        "uncommitted": attempt.salvage_ref if attempt.branch else None,
    }


def builder_of(attempt: Row) -> str | None:
    return attempt.routing.stage_owners.get(races.raced_stage(attempt).name)
