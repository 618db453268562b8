"""The entries of a row's timeline that only the log knows of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from supervisor.model.events import Event
from supervisor.model.names import HUMAN, local_name
from supervisor.model.rows import Assignment
from supervisor.model.seats import LaunchEnding
from supervisor.model.text import listed
from supervisor.model.timeline import EntryKind, Tone
from supervisor.store.store import Store
from supervisor.views.timeline_entries import Entry

MOST_SEAT_EVENTS = 200  # In one turn at a stage.


class Wording(NamedTuple):
    kind: EntryKind
    title: str  # It is filled in from the event's data.
    text: str = ""  # The key of that data which has more to say.
    tone: Tone = Tone.PLAIN


WORDINGS = {
    "row.held": Wording(EntryKind.HOLD, "put it on hold", "reason", Tone.WARNING),
    "row.unheld": Wording(EntryKind.HOLD, "released it"),
    "row.edited": Wording(EntryKind.EDIT, "changed its {fields}"),
    "row.readied": Wording(EntryKind.MOVE, "queued it"),
    "row.drafted": Wording(EntryKind.MOVE, "made it a draft"),
    "row.moved": Wording(EntryKind.MOVE, "gave it to {seat}"),
    "row.returned": Wording(EntryKind.MOVE, "sent it back to {stage}", tone=Tone.WARNING),
    "row.diverted": Wording(EntryKind.MOVE, "sent it to {stage}"),
    "row.blocked": Wording(EntryKind.MOVE, "blocked it", "reason", Tone.WARNING),
    "row.unblocked": Wording(EntryKind.MOVE, "let it go on"),
    "row.raced": Wording(EntryKind.MOVE, "began a race of {count} attempts"),
    "row.race_ended": Wording(EntryKind.MOVE, "ended the race: {result}", "summary"),
    "row.attempt_blocked": Wording(EntryKind.MOVE, "blocked it", "reason", Tone.WARNING),
    "row.attempt_unblocked": Wording(EntryKind.MOVE, "let it go on"),
    "row.rebased": Wording(EntryKind.MOVE, "rebased it"),
    "row.faulted": Wording(EntryKind.TROUBLE, "found a fault: {code}", tone=Tone.BAD),
    "row.mended": Wording(EntryKind.TROUBLE, "saw to a fault: {code}"),
    "work.failed": Wording(EntryKind.TROUBLE, "failed at {task}", "error", Tone.BAD),
    "work.salvaged": Wording(EntryKind.TROUBLE, "put work aside as {ref}", "reason", Tone.WARNING),
    "guard.breach": Wording(EntryKind.TROUBLE, "found that {seat} got past the guard", "finding", Tone.BAD),
    "pr.opened": Wording(EntryKind.PULL, "opened pull request #{number}", "url"),
    "pr.pushed": Wording(EntryKind.PULL, "pushed to pull request #{number}"),
    "pr.queued": Wording(EntryKind.PULL, "put pull request #{number} in the merge queue"),
    "pr.closed": Wording(EntryKind.PULL, "closed pull request #{number}", "url"),
    "pr.watched": Wording(EntryKind.PULL, "began to watch pull request #{number}", "url"),
}
SEAT_WORDINGS = {
    "seat.failed": Wording(EntryKind.TROUBLE, "failed", "reason", Tone.BAD),
    "seat.stuck": Wording(EntryKind.TROUBLE, "got stuck", "reason", Tone.BAD),
    "seat.limited": Wording(EntryKind.TROUBLE, "reached a limit", "reason", Tone.WARNING),
    "guard.refused": Wording(EntryKind.TROUBLE, "was refused by the guard", "what", Tone.WARNING),
}
EXITS = {
    LaunchEnding.CRASHED: Wording(EntryKind.TROUBLE, "crashed", tone=Tone.BAD),
    LaunchEnding.LOST: Wording(EntryKind.TROUBLE, "lost its pane", tone=Tone.BAD),
}


def of_row(events: Sequence[Event]) -> Iterator[Entry]:
    for event in events:
        is_told_by_ask = event.type == "row.blocked" and event.data.get("ask")
        if event.type in WORDINGS and not is_told_by_ask:
            yield _entry(event, event.actor, WORDINGS[event.type])


def of_seats(store: Store, assignments: Sequence[Assignment]) -> Iterator[Entry]:
    """Yield what befell each seat while it owned the row."""
    for assignment in assignments:
        if assignment.seat == HUMAN:
            continue
        types = ["seat.exited", *SEAT_WORDINGS]
        span = (assignment.started_at, assignment.ended_at)
        for event in store.events.between(*span, MOST_SEAT_EVENTS, seat=assignment.seat, types=types):
            wording = SEAT_WORDINGS.get(event.type) or EXITS.get(event.data.get("ending", ""))
            if wording:
                yield _entry(event, assignment.seat, wording)


def _entry(event: Event, by: str, wording: Wording) -> Entry:
    values = defaultdict(str, event.data)
    values["seat"] = local_name(event.seat or "the next free seat")
    values["fields"] = listed(event.data.get("fields", ()))
    title = wording.title.format_map(values)
    text = str(event.data.get(wording.text) or "")
    return Entry(event.at, wording.kind, by, title, text, wording.tone, event.data.get("commit"))
