"""Which conversation a seat is to be in: one for each of its rows, and its own for everything else."""

from collections.abc import Iterable, Sequence

from supervisor.model.messages import Message, Notice
from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Conversation, Seat
from supervisor.model.settings import StageKind
from supervisor.model.steps import Choice
from supervisor.rules import steps

LINGER = 15 * 60  # For so long after a row, a message to its seat is taken to be about that row.
RETURN_AFTER = 60  # Rework or another row often comes sooner, and going back in between would be a restart wasted.
# Notices that only make sense in the conversation of the row that the seat has just had.
ABOUT_LAST_ROW = ("cancelled", "ended", "moved", "reminder", "reopened")


def for_row(
    seat: Seat, row: Row, history: Sequence[Assignment], choice: Choice, *, resumes: bool, anew: bool
) -> Conversation | None:
    """Choose the conversation in which a seat works on a row. None means its present one.

    With `anew`, the seat is to forget what it knew of the row. A conversation never passes to another model.
    """
    focus = seat.focus
    earlier = [past for past in history if past.seat == seat.name and past.conversation and past.choice == choice]
    runtime = steps.running(seat, choice).runtime
    earlier = [past for past in earlier if past.runtime in ("", runtime)]  # The team file may have changed since.
    if anew:
        earlier = []
    is_there = focus.row == row.id or (earlier and earlier[-1].conversation == seat.conversation)
    if not anew and is_there and choice == seat.choice:
        return None
    if earlier and resumes:
        return Conversation(earlier[-1].conversation, row.id, earlier[-1].note, earlier[-1].cost, choice)
    if choice == seat.choice and _stays(seat, row, resumes=resumes, anew=anew):
        return None
    return Conversation(row=row.id, choice=choice)


def _stays(seat: Seat, row: Row, *, resumes: bool, anew: bool) -> bool:
    """Say whether a seat is to begin a row in its present conversation."""
    focus = seat.focus
    if focus.blank or not (row.routing.new_conversation_per_seat or anew):
        return True
    return seat.role == "lead" and focus.row is None and not resumes  # What the user told it could never be had back.


def becomes_own(seat: Seat, *, by_human: bool) -> bool:
    """Say whether a prompt makes a row's conversation the seat's own.

    A lead takes requests even while it owns the row.
    """
    focus = seat.focus
    if focus.own or focus.next:
        return False
    if seat.checkout:
        return by_human and seat.role == "lead"
    return by_human or focus.blank


def after_row(seat: Seat, messages: Sequence[Message], rested_for: float, *, attended: bool) -> Conversation | None:
    """Choose the conversation for a seat that owns no row. None means its present one."""
    focus = seat.focus
    if focus.row is None or _must_stay(seat, messages):
        return None
    if focus.own:
        due = not attended and (seat.role == "lead" or rested_for >= RETURN_AFTER)
        return focus.own if messages or due else None
    if focus.blank or attended or any(message.notice == Notice.ANSWERED for message in messages):
        return None
    if seat.role == "lead" or any(message.separate or rested_for >= LINGER for message in messages):
        return Conversation()
    return None


def may_get_ready(seat: Seat, messages: Sequence[Message], owned_rows: Iterable[Row]) -> bool:
    """Say whether a reviewer may leave its last row's conversation for a new one, once that row has finished.

    It does while a row that it may have to review is being built, so that the review need not wait for its CLI.
    """
    focus = seat.focus
    if focus.row is None or focus.blank or focus.own or messages or _must_stay(seat, messages):
        return False
    return any(row.rig == seat.rig and _next_reviewer(row) == seat.role for row in owned_rows)


def _next_reviewer(row: Row) -> str | None:
    following = row.stages[row.stages.index(row.current_stage) + 1 :]
    is_next = following and following[0].kind == StageKind.REVIEW and row.routing.new_conversation_per_seat
    return following[0].role if is_next else None


def _must_stay(seat: Seat, messages: Sequence[Message]) -> bool:
    """Say whether a seat still has something to finish in the conversation of its last row."""
    if seat.focus.next or seat.checkout or seat.has_unsubmitted_work or seat.relay.stage:
        return True
    return any(message.notice in ABOUT_LAST_ROW or message.joined or message.pastes for message in messages)
