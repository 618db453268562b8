"""Making rows of the items in a file: all of them, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from supervisor.imports import markdown_plan, reading
from supervisor.imports.item import Item
from supervisor.model.errors import BadInput, RigError
from supervisor.model.missions import BranchState, Plan
from supervisor.model.names import WITNESS
from supervisor.model.remarks import Remark
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Hold, MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import MAX_LABEL, clean, listed, one_line, unfenced
from supervisor.rules import holds, verify_commands
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import import_order, limits, mission_plans, witness
from supervisor.work.mission_branching import branch_name, put_on_branch
from supervisor.work.row_edits import blank_row, with_fields
from supervisor.work.transitions import draft_reason, find

FINISHED = (RowState.DONE, RowState.CANCELLED)
BUILDERS = ("", "coder", "builder", "developer", "dev", "implementer", "engineer")


class Imported(NamedTuple):
    added: list[Row]
    existing: int  # How many of the items already had a row.
    notes: list[str]
    branch: str | None = None  # The mission's own, if it has one that has not landed.


class DryRun(Exception):
    """Rolls the import back."""


@contextmanager
def rolled_back(store: Store) -> Iterator[None]:
    """Open a transaction that is rolled back. Row numbers are restored too, which PostgreSQL would not do."""
    with suppress(DryRun), store.transaction():
        last = store.database.last_id("rows")
        yield
        store.database.last_id("rows", last)
        raise DryRun


def export_key(row: Row) -> str:
    """Return the key by which a row is recognised when its export is imported again."""
    return row.key or f"row:{row.id}:{row.created_at:.6f}"


def _existing(session: Session, rig: Rig, key: str) -> Row | None:
    """Find the row that an item's key names, whether the key was given or made by an export."""
    number = key.split(":")[1] if key.startswith("row:") else ""
    if number.isdecimal() and len(number) < 19:
        exported = session.store.rows.get(int(number))
        if exported and exported.rig == rig.name and export_key(exported) == key:
            return exported
    return session.store.rows.keyed(rig.name, key)


def import_file(
    session: Session,
    rig: Rig,
    text: str,
    name: str,
    request: Sequence[Remark],
    dry_run: bool = False,
    mission: str | None = None,
    branch: str | None = None,
) -> Imported:
    """Add a file's rows. A plan's text, and the request behind it, are kept with its mission."""
    store = session.store
    (items, notes) = reading.read(text, name, mission)
    outline = None if reading.is_json(text, name) else markdown_plan.outline(unfenced(text), name)
    if outline and not mission:
        mission = items[0].fields["mission"]
    mission = _checked_mission(mission, branch)
    if outline and not branch:
        branch = outline.branch
    branch = branch_name(rig, branch)
    quiet = session.quietly()
    with rolled_back(store) if dry_run else store.transaction():
        if mission and branch and _needs_branch(session, rig, mission, items):
            put_on_branch(quiet, rig, mission, branch)
        result = add_all(quiet, rig, items, notes, name, False, mission)
        added = [find(store, row.id) for row in result.added if request and not row.finished]
        mission_plans.attach_request(store, request, added)
        if mission and outline:
            _store_plan(
                store,
                Plan(rig.name, mission, clean(unfenced(text)).strip(), clean(outline.success), tuple(request)),
                items,
            )
        open_branch = _unlanded_branch(store, rig, mission)
    if not dry_run:
        session.wake_for(rig)
    return result._replace(branch=open_branch)


def _unlanded_branch(store: Store, rig: Rig, mission: str | None) -> str | None:
    """Return the name of the mission's latest branch, unless that has landed."""
    branch = store.mission_branches.latest(rig.name, mission)
    return branch.name if branch and branch.state != BranchState.LANDED else None


def _checked_mission(mission: str | None, branch: str | None) -> str | None:
    if mission:
        mission = one_line(mission, "mission", MAX_LABEL)
    if branch and not mission:
        raise BadInput("A branch is for one mission. Name that too, with --mission.")
    return mission


def _needs_branch(session: Session, rig: Rig, mission: str, items: Sequence[Item]) -> bool:
    """Say whether it has work still to do. A plan that has landed may be imported again, and that changes nothing."""
    is_new = any(item.state not in FINISHED and not _existing(session, rig, item.key) for item in items)
    if is_new or session.store.mission_branches.latest(rig.name, mission):
        return is_new
    return any(row.mission == mission for row in session.store.rows.open(rig.name))


def _store_plan(store: Store, plan: Plan, items: Sequence[Item]) -> None:
    """Store a plan. It replaces an earlier plan of the mission that has mostly the same tasks."""
    keys = {item.key for item in items}
    replaced = []
    for old in store.plans.of(plan.rig, plan.mission):
        old_keys = {item.key for item in markdown_plan.read(old.text, old.mission, old.mission)}
        if 2 * len(old_keys & keys) >= len(old_keys):
            store.plans.delete(old)
            replaced.append(old)
    store.plans.add(plan._replace(request=tuple(mission_plans.request_of([*replaced, plan]))))


def add_all(
    session: Session, rig: Rig, items: list[Item], notes: list[str], name: str, dry_run: bool, mission: str | None
) -> Imported:
    """Add a row for every item that has none, or on an error add nothing. A dry run is rolled back."""
    witness.refuse_other_work(session.caller)
    ordered, unknown = import_order.in_order(items, name)
    if unknown:
        notes.append(f"Dependencies on items that are not in the file were left out: {listed(unknown, 5)}.")
    added: list[Row] = []
    with rolled_back(session.store) if dry_run else session.store.transaction():
        numbers: dict[str, int] = {}
        for item in ordered:
            try:
                item = item._replace(key=one_line(item.key, "key", MAX_LABEL))
                row = _existing(session, rig, item.key)
                if not row:
                    after = tuple(numbers[other] for other in item.after if other in numbers)
                    row = _add(session, rig, item, after, mission)
                    added.append(row)
                elif item.verify_lines and not row.finished and _commands_of(item) != row.verify:
                    command = f"rig queue edit {row.id} --verify COMMAND"
                    notes.append(f"Row {row.id} keeps its commands. To change them: {command}")
            except RigError as error:
                raise BadInput(f"{name}:{item.line}: {error} Nothing was imported.") from None
            numbers[item.name] = row.id
        notes += _link(session, ordered, numbers, {row.id for row in added})
        if session.caller and any(row.holds for row in limits.hold_surplus(session.store, session.caller, added)):
            notes.append("Some of these are on hold until the user has looked at them. Do not file them again.")
    if not dry_run:
        session.wake_for(rig)
    return Imported(added, len(items) - len(added), notes)


def _link(session: Session, items: list[Item], numbers: dict[str, int], new: set[int]) -> list[str]:
    """Give epics their children, and make rows from an earlier import wait for new ones. Return notes for the user."""
    store = session.store
    already_started = []
    for item in items:
        after = [numbers[name] for name in item.after if numbers.get(name) in new]
        children = [numbers[name] for name in item.children if numbers.get(name) in new]
        if not after and not children:
            continue
        row = find(store, numbers[item.name])
        if row.finished:
            continue
        if children and not row.branch:
            row = store.rows.update(row, children=(*row.children, *children))
        if after and row.id not in new:
            if row.branch:
                already_started.append(row.id)
            else:
                _add_dependencies(session, row, item, after)
    if not already_started:
        return []
    return [f"Rows that have started do not wait for what is now before them: {listed(already_started)}."]


def _add_dependencies(session: Session, row: Row, item: Item, after: list[int]) -> None:
    store = session.store
    store.rows.update(row, after=(*row.after, *after))
    if not row.pause:
        store.rows.update(row, pause=clean(item.pause)[:500], pause_is_step=item.pause_is_step)
    store.log("row.edited", row, session.actor, fields=["after"])


def _commands_of(item: Item) -> tuple[str, ...]:
    return verify_commands.accept(map(verify_commands.from_plan, item.verify_lines))


def _fields_of(rig: Rig, item: Item, mission: str | None) -> RowFields:
    fields = item.fields.copy()
    if mission:
        fields["mission"] = mission
    if item.verify_lines:
        fields["verify"] = list(_commands_of(item))
    if item.state in FINISHED:  # Its flow and its branch may be long gone.
        fields.pop("base", None)
        if fields.get("flow") == WITNESS or fields.get("flow") not in rig.rules.flows:
            fields.pop("flow", None)
    return fields


def _add(session: Session, rig: Rig, item: Item, after: tuple[int, ...], mission: str | None) -> Row:
    row = with_fields(session, rig, blank_row(session, rig, rig.rules.flow), _fields_of(rig, item, mission))
    row = _for_role(session, rig, row, item.role)
    reason = clean(item.reason)[:500]
    row = row._replace(key=item.key, after=after, state=item.state, pause=clean(item.pause)[:500])
    row = row._replace(pause_is_step=item.pause_is_step, holds=_holds_of(session, item))
    verify_commands.require_landing(row)  # Its role may have changed its flow.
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


def _for_role(session: Session, rig: Rig, row: Row, role: str) -> Row:
    """Have a plan's role start the row, if the team has such a seat. What a reviewer does never lands."""
    if role in BUILDERS:
        return row
    if not any(seat.role == role for seat in session.store.seats.all(rig.name)):
        return row._replace(body=f"{row.body}\n\nThe plan gives this to: {role}".strip())
    judges = {stage.role for flow in rig.rules.flows.values() for stage in flow if stage.kind == StageKind.REVIEW}
    flow = "task" if role in judges else row.flow
    first, *rest = rig.rules.flows[flow]
    return row._replace(flow=flow, stages=(first._replace(role=role), *rest), stage=first.name)
