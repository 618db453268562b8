"""A row's holds: one for each holder, and one for each of rig's own causes. None replaces or lifts another."""

from collections.abc import Collection, Iterable

from supervisor.model.impasses import Impasse
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rows import Hold, HoldCause, Row

UNTESTED = Hold(SUPERVISOR, "there is no check", HoldCause.UNTESTED)
STRANGER = Hold(
    SUPERVISOR,
    "somebody who is no collaborator has pushed to its pull request. Read that before its code is run",
    HoldCause.STRANGER,
)
MAX_REASON = 1000
MAX_IMPORTED = 100


def adding(holds: Iterable[Hold], new: Hold) -> tuple[Hold, ...]:
    """Add a hold. Only one of the same holder and cause makes way for it."""
    return (*(hold for hold in holds if (hold.by, hold.cause) != (new.by, new.cause)), new)


def liftable(row: Row, actor: str) -> list[Hold]:
    """List the holds that the actor may release."""
    return [hold for hold in row.holds if actor in (HUMAN, hold.by)]


def of_others(row: Row, actor: str) -> list[Hold]:
    """List the holds that the actor may not lift."""
    return [hold for hold in row.holds if actor not in (HUMAN, hold.by)]


def are_known_to_user(row: Row) -> bool:
    """Say whether each is the user's own doing, as one is that follows their refusal to land with no check."""
    return all(hold.by == HUMAN or hold.cause == HoldCause.UNTESTED for hold in row.holds)


def describe(holds: Iterable[Hold]) -> str:
    return "; ".join(f"{hold.by} holds it: {hold.reason}" for hold in holds)


def why_held(row: Row) -> str:
    """Say why a row is on hold and what ends that, in words that follow "Row 7"."""
    return f"is on hold: {row.hold}. To go on: rig queue release {row.id}"


def for_the_user(row: Row, seats: Collection[str]) -> Impasse:
    """Word an ask about a row's holds. Nobody else can lift a hold whose seat is gone."""
    sentences = []
    for hold in row.holds:
        is_gone = hold.by.endswith(f"@{row.rig}") and hold.by not in seats
        gone = ", and that seat has been removed" if is_gone else ""
        sentences.append(f"{hold.by} has put it on hold ({hold.reason}){gone}.")
    if any(hold.cause == HoldCause.FLOOD for hold in row.holds):
        these = f"--held --by {row.created_by}"
        return Impasse(" ".join([*sentences, f"To go on: rig queue release {these}. Or: rig queue cancel {these}"]))
    return Impasse(" ".join([*sentences, "To go on"]), "rig queue release")


def imported_by_seat(hold: Hold) -> Hold:
    """Keep a hold that a seat's file names. The seat may neither lift it, nor place one in another's name."""
    return Hold(SUPERVISOR, f"the imported file says that {describe([hold])}", f"imported:{hold.by}:{hold.cause}")
