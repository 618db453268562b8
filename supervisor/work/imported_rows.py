"""Making one row of an imported item, and bringing it up to date when the item has changed."""

from typing import cast

from supervisor.imports.item import FINISHED, Item, digest_of
from supervisor.model.names import WITNESS
from supervisor.model.plan_entries import PlanEntry
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Blocked, Hold, MissionPart, Row, RowChanges, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import MAX_LABEL, clean, one_line
from supervisor.rules import holds, verify_commands
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.work import holding
from supervisor.work.row_edits import blank_row, with_fields
from supervisor.work.transitions import draft_reason, move

BUILDERS = ("", "coder", "builder", "developer", "dev", "implementer", "engineer")
MOST_REASON = 500
# What an import gives a row. Each is compared by its first field, and the others change with that.
GIVEN = (
    ("summary",),
    ("body",),
    ("scope",),
    ("verify",),
    ("priority",),
    ("slice",),
    ("mission", "base", "part"),
    ("stages", "flow", "stage"),
    ("pause", "pause_is_step"),
    ("new_conversation_per_seat",),
    ("attempts",),
)


def commands_of(item: Item) -> tuple[str, ...]:
    return verify_commands.accept(map(verify_commands.from_plan, item.verify_lines))


def add(session: Session, rig: Rig, item: Item, after: tuple[int, ...], entry: PlanEntry) -> Row:
    row = _as_given(session, rig, item)
    reason = clean(item.reason)[:MOST_REASON]
    row = row._replace(key=item.key, after=after, state=item.state, holds=_holds_of(session, item))
    if entry.format:
        entry = _noted(entry, row, item, after)
        row = row._replace(plan_entry=entry, unticked=bool(entry.file) and not row.finished)
    if row.finished:
        row = row._replace(reason=f"was {row.state} before it was imported", imported_finished=True)
        row = row._replace(part=MissionPart.NONE, base=rig.rules.trunk)
    elif row.state == RowState.BLOCKED:
        row = row._replace(holds=row.holds or (Hold(session.actor, reason or "no reason was given"),))
    elif _why_draft(rig, row, reason, item):
        row = row._replace(state=RowState.DRAFT)
    row = session.store.rows.add(row)
    if row.state == RowState.DRAFT:  # Its reason names its number.
        row = session.store.rows.update(row, reason=_why_draft(rig, row, reason, item))
    session.store.log("row.imported", row, session.actor, state=row.state, summary=row.summary)
    return row


def _as_given(session: Session, rig: Rig, item: Item) -> Row:
    """Make the row that an item describes, and check it. Nothing is stored."""
    row = with_fields(session, rig, blank_row(session, rig, rig.rules.flow), _fields_of(rig, item))
    row = _for_role(session, rig, row, item)
    row = row._replace(pause=clean(item.pause)[:MOST_REASON], pause_is_step=item.pause_is_step)
    verify_commands.require_landing(row._replace(state=item.state))  # Its role may have changed its flow.
    return row


def _fields_of(rig: Rig, item: Item) -> RowFields:
    fields = item.fields.copy()
    if item.verify_lines:
        fields["verify"] = list(commands_of(item))
    if item.state in FINISHED:  # Its flow and its branch may be long gone.
        fields.pop("base", None)
        if fields.get("flow") == WITNESS or fields.get("flow") not in rig.rules.flows:
            fields.pop("flow", None)
    return fields


def _for_role(session: Session, rig: Rig, row: Row, item: Item) -> Row:
    """Have a plan's role start the row, if the team has such a seat. What a reviewer does never lands."""
    role = item.role
    if role in BUILDERS:
        return row
    if not any(seat.role == role for seat in session.store.seats.all(rig.name)):
        if item.role_as_written:
            return with_fields(session, rig, row, {"summary": row.summary + item.role_as_written[:50]})
        return row._replace(body=f"{row.body}\n\nThe plan gives this to: {role}".strip())
    judges = {stage.role for flow in rig.rules.flows.values() for stage in flow if stage.kind == StageKind.REVIEW}
    flow = "task" if role in judges else row.flow
    first, *rest = rig.rules.flows[flow]
    return row._replace(flow=flow, stages=(first._replace(role=role), *rest), stage=first.name)


def _why_draft(rig: Rig, row: Row, reason: str, item: Item) -> str:
    """Say why an imported row is a draft, if it is. `reason` is the file's own."""
    missing = "" if item.children else draft_reason(row, rig.rules)
    if reason and not missing:
        return f"{reason}. To queue it: rig queue release {row.id}"
    return missing


def _holds_of(session: Session, item: Item) -> tuple[Hold, ...]:
    kept: tuple[Hold, ...] = ()
    for given in item.holds:
        hold = Hold(
            one_line(given.by, "holder", MAX_LABEL),
            one_line(clean(given.reason)[: holds.MAX_REASON], "hold's reason", 4 * holds.MAX_REASON),
            clean(given.cause)[:MAX_LABEL],
        )
        kept = holds.adding(kept, holds.imported_by_seat(hold) if session.caller else hold)
    return kept


def _noted(entry: PlanEntry, given: Row, item: Item, after: tuple[int, ...]) -> PlanEntry:
    """Note what this import gives a row, for the next one to compare."""
    entry = entry._replace(tasks=item.tasks, file=item.file or entry.file)
    if item.state in FINISHED:
        return entry
    digests = {name: digest_of(given.value_of(name))[:8] for name, *_ in GIVEN}
    hold = clean(item.reason)[:MOST_REASON] if item.state == RowState.BLOCKED else ""
    return entry._replace(digests=digests, after=after, hold=hold)


def differs(session: Session, rig: Rig, row: Row, item: Item) -> bool:
    """Say whether an item asks for something else than it did when its row was made."""
    noted = _noted(PlanEntry(), _as_given(session, rig, item._replace(verify_lines=())), item, ()).digests
    before = row.plan_entry.digests
    return bool(before and noted) and any(noted[name] != before.get(name) for name in ("summary", "body"))


def update(session: Session, rig: Rig, row: Row, item: Item, after: tuple[int, ...], entry: PlanEntry) -> list[str]:
    """Change in a row that has not begun what has changed in its item. Return the names of those fields."""
    store = session.store
    given = _as_given(session, rig, item)
    was = row.plan_entry
    now = _noted(entry, given, item, after)
    changes: dict[str, object] = {}
    for name, *others in GIVEN:
        # With no digest, it is not known what was edited by hand, so that is all kept.
        if name in was.digests and was.digests[name] != now.digests[name]:
            changes.update({field: given.value_of(field) for field in (name, *others)})
    dropped_by_hand = set(was.after) - set(row.after)
    added_by_hand = [number for number in row.after if number not in was.after]
    if set(after) != set(was.after):
        changes["after"] = tuple(dict.fromkeys([*(one for one in after if one not in dropped_by_hand), *added_by_hand]))
    changed = sorted(name for name, value in changes.items() if value != row.value_of(name))
    changes.update(plan_entry=now, unticked=bool(now.file))
    row = store.rows.update(row, **cast(RowChanges, changes))
    if was.digests and was.hold != now.hold:
        row = _follow_hold(session, row, was.hold, now.hold)
        changed.append("holds")
    if changed:
        names = [name.replace("new_conversation_per_seat", "fresh") for name in changed]
        store.log("row.edited", row, session.actor, fields=names)
        _follow_contract(session, rig, row, item)
    return changed


def _follow_hold(session: Session, row: Row, was: str, now: str) -> Row:
    """Lift the hold that the file had asked for, and place the one that it now does."""
    store = session.store
    row = holding.lift(store, row, [hold for hold in row.holds if hold.reason == was], session.actor)
    if now and not row.holds:
        return holding.place(store, row, Hold(session.actor, now))
    if row.state == RowState.BLOCKED and not row.holds and row.blocked == Blocked():
        return move(store, row, Move.UNBLOCK, session.actor)
    return row


def _follow_contract(session: Session, rig: Rig, row: Row, item: Item) -> None:
    """Queue a draft that is now whole, or make a draft of a row that no longer is."""
    reason = "" if item.children else draft_reason(row, rig.rules)
    if row.state == RowState.DRAFT and not reason and item.state == RowState.QUEUED:
        move(session.store, row, Move.READY, session.actor)
    elif row.state == RowState.QUEUED and reason:
        move(session.store, row, Move.DRAFT, session.actor, reason=reason)


def close(session: Session, rig: Rig, row: Row, item: Item, entry: PlanEntry) -> Row:
    """End a row that has not begun, since its item has ended elsewhere."""
    store = session.store
    if row.state == RowState.DRAFT:
        row = move(store, row, Move.READY, session.actor)
    return move(
        store,
        row,
        Move.DIVERT,
        session.actor,
        to=item.state,
        reason=f"was {item.state} when it was imported again",
        holds=(),
        imported_finished=True,
        unticked=False,
        plan_entry=_noted(entry, row, item, ()),
        part=MissionPart.NONE,
        base=rig.rules.trunk,
    )


def remove(session: Session, row: Row) -> Row:
    """Cancel a row that has not begun, and whose tasks are gone. If they come back, they get a new row."""
    reason = f"cancelled by {session.actor}, as it is no longer in the plan"
    entry = row.plan_entry._replace(tasks=())
    return move(session.store, row, Move.CANCEL, session.actor, reason=reason, holds=(), plan_entry=entry)
