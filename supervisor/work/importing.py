"""Making rows of the items in a file: all of them, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from supervisor.imports.item import FINISHED, Item, digest_of
from supervisor.model.errors import BadInput, BadItem, RigError
from supervisor.model.plan_entries import PlanEntry, PlanFormat
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import MAX_LABEL, clean, listed, one_line
from supervisor.rules import waits
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import import_matching, import_order, imported_rows, limits, witness
from supervisor.work.import_matching import Match, Matches, has_begun
from supervisor.work.imported_rows import MOST_REASON
from supervisor.work.transitions import find


@dataclass
class Imported:
    """What an import has done. The rows are as it left them."""

    added: list[Row] = field(default_factory=list)
    updated: list[Row] = field(default_factory=list)
    closed: list[Row] = field(default_factory=list)  # Their items are now done or cancelled.
    removed: list[Row] = field(default_factory=list)  # Their tasks are no longer in the plan.
    existing: int = 0  # How many of the items already had a row.
    notes: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)  # The row of each item, by the item's name.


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


def add_all(
    session: Session, rig: Rig, items: list[Item], notes: list[str], name: str, dry_run: bool, mission: str | None
) -> Imported:
    """Add a row for every item whose key has none, or on an error add nothing. A dry run is rolled back."""
    if mission:
        items = [item._replace(fields={**item.fields, "mission": mission}) for item in items]
    with rolled_back(session.store) if dry_run else session.store.transaction():
        matches = import_matching.by_key(session.store, rig.name, items, name)
        imported = apply(session, rig, matches, name, PlanEntry())
    if not dry_run:
        session.wake_for(rig)
    imported.notes[:0] = notes
    return imported


def apply(session: Session, rig: Rig, matches: Matches, name: str, entry: PlanEntry) -> Imported:
    """Give each item a row, or bring the one that it has up to date. Call it in a transaction.

    `entry` says where the items are from. With no format, the rows that are there stay as they are.
    """
    witness.refuse_other_work(session.caller)
    ordered, unknown = import_order.in_order([match.item for match in matches.by_name.values()], name)
    run = _Import(session, rig, matches, entry)
    if unknown:
        run.result.notes.append(f"Dependencies on items that are not in the file were left out: {listed(unknown, 5)}.")
    for item in ordered:
        try:
            run.take(matches.by_name[item.name])
        except RigError as error:
            raise BadItem(f"{item.file or name}:{item.line}", str(error)) from None
    run.finish(ordered, name)
    return run.result


class _Import:
    def __init__(self, session: Session, rig: Rig, matches: Matches, entry: PlanEntry) -> None:
        self.result = Imported()
        self._session = session
        self._store = session.store
        self._rig = rig
        self._matches = matches
        self._entry = entry
        # A seat could otherwise reword, close and cancel the user's rows, by editing a file.
        self._may_change = not session.caller or session.has_users_word
        self._updates = self._may_change and entry.format not in (PlanFormat.NONE, PlanFormat.EXPORT)
        self._numbers: dict[str, tuple[int, ...]] = {}  # The rows that each item is done with.
        self._added: set[int] = set()
        self._kept: list[int] = []  # Rows that stay as they are, though their items have changed.
        self._not_closed: list[int] = []
        self._not_opened: list[int] = []

    def take(self, match: Match) -> None:
        item = match.item._replace(key=one_line(match.item.key, "key", MAX_LABEL))
        awaited = [number for other in item.after for number in self._numbers.get(other, ())]
        row = match.row or self._made_just_now(item)
        after = tuple(number for number in dict.fromkeys([*awaited, *match.follows]) if not row or number != row.id)
        if row:
            self.result.existing += 1
            self._bring_up_to_date(find(self._store, row.id), item, after)
        else:
            row = imported_rows.add(self._session, self._rig, self._with_free_key(item), after, self._entry)
            self._added.add(row.id)
            self.result.added.append(row)
        self.result.rows[item.name] = row
        self._numbers[item.name] = (*match.follows, row.id)

    def _made_just_now(self, item: Item) -> Row | None:
        """Find the row of an earlier item with the same key. In a plan, that is another task all the same."""
        return None if self._entry.plan else import_matching.keyed(self._store, self._rig.name, item.key)

    def _with_free_key(self, item: Item) -> Item:
        """Tell a task from one of another plan that has the same words."""
        key = item.key
        while self._entry.plan and self._store.rows.keyed(self._rig.name, key):
            key = f"{key.partition(':')[0]}:{digest_of(key, self._entry.plan)}"
        return item._replace(key=key)

    def _bring_up_to_date(self, row: Row, item: Item, after: tuple[int, ...]) -> None:
        if not self._updates or has_begun(row):
            self._leave(row, item)
        elif item.state in FINISHED:
            self.result.closed.append(imported_rows.close(self._session, self._rig, row, item, self._entry))
        elif imported_rows.update(self._session, self._rig, row, item, after, self._entry):
            self.result.updated.append(row)

    def _leave(self, row: Row, item: Item) -> None:
        """Leave a row as it is, and note whether its item has changed."""
        if row.finished:
            if import_matching.is_ticked_on_trunk(row) and item.state not in FINISHED and not row.children:
                self._not_opened.append(row.id)
            return
        if item.verify_lines and imported_rows.commands_of(item) != row.verify:
            command = f"rig queue edit {row.id} --verify COMMAND"
            self.result.notes.append(f"Row {row.id} keeps its commands. To change them: {command}")
        if item.state in FINISHED and self._updates:
            self._not_closed.append(row.id)
        elif imported_rows.differs(self._session, self._rig, row, item):
            self._kept.append(row.id)

    def finish(self, items: Sequence[Item], name: str) -> None:
        result = self.result
        if self._updates:
            self._follow_tasks_of_begun_rows()
            self._remove_rows()
        self._link(items)
        # New rows that no other waits for close no circle, and a source adds its rows one at a time.
        if result.updated or (self._added and any(item.after or item.children for item in items)):
            self._refuse_circle(name)
        caller = self._session.caller
        if caller and any(row.holds for row in limits.hold_surplus(self._store, caller, result.added)):
            result.notes.append("Some of these are on hold until the user has looked at them. Do not file them again.")
        self._note_what_stays()
        result.rows = {name: find(self._store, row.id) for name, row in result.rows.items()}
        current = {row.id: row for row in result.rows.values()}
        result.added = [current[row.id] for row in result.added]
        result.updated = [current[row.id] for row in result.updated]

    def _follow_tasks_of_begun_rows(self) -> None:
        """Keep up with where a begun row's tasks now are, so that the right boxes are ticked."""
        renamed = self._matches.renamed
        files = {task: match.item.file for match in self._matches.by_name.values() for task in match.item.tasks}
        for row in {row.id: row for row in self._matches.owners.values() if has_begun(row)}.values():
            was = row.plan_entry
            tasks = tuple(renamed.get(task, task) for task in was.tasks)
            file = next(filter(None, map(files.get, tasks)), self._entry.file)
            now = self._entry._replace(file=file, tasks=tasks, digests=was.digests, after=was.after, hold=was.hold)
            if now != was:
                is_new = bool(now.file) and not was.file and not row.imported_finished
                self._store.rows.update(row, plan_entry=now, unticked=row.unticked or is_new)

    def _remove_rows(self) -> None:
        begun = []
        for row in self._matches.removed:
            if has_begun(row):
                begun.append(row.id)
            else:
                self.result.removed.append(imported_rows.remove(self._session, row))
        if begun:
            command = f"rig queue cancel {' '.join(map(str, begun[:20]))}"
            self.result.notes.append(
                f"Row {listed(begun)} is no longer in the plan, but has started. To stop it: {command}"
            )

    def _link(self, items: Sequence[Item]) -> None:
        """Give epics their children, and make rows from an earlier import wait for new ones."""
        removed = {row.id for row in self.result.removed}
        already_started = []
        for item in items:
            after = [number for name in item.after for number in self._numbers.get(name, ()) if number in self._added]
            children = [number for name in item.children for number in self._numbers.get(name, ())]
            row = self.result.rows[item.name]
            if not (after or children or removed.intersection(row.children)) or row.finished:
                continue
            row = find(self._store, row.id)
            if not has_begun(row):
                self._give_children(row, children, removed)
            if after and row.id not in self._added and not row.finished:
                if has_begun(row):
                    already_started.append(row.id)
                elif not self._updates:
                    self._add_dependencies(row, item, after)
        if already_started:
            self.result.notes.append(
                f"Rows that have started do not wait for what is now before them: {listed(already_started)}."
            )

    def _give_children(self, row: Row, children: Sequence[int], removed: set[int]) -> None:
        if not (self._updates or row.id in self._added):
            children = [number for number in children if number in self._added]
        wanted = tuple(
            number for number in dict.fromkeys([*row.children, *children]) if number not in {*removed, row.id}
        )
        if wanted != row.children:
            self._store.rows.update(row, children=wanted)

    def _add_dependencies(self, row: Row, item: Item, after: list[int]) -> None:
        self._store.rows.update(row, after=(*row.after, *after))
        if not row.pause:
            self._store.rows.update(row, pause=clean(item.pause)[:MOST_REASON], pause_is_step=item.pause_is_step)
        self._store.log("row.edited", row, self._session.actor, fields=["after"])

    def _refuse_circle(self, name: str) -> None:
        """Refuse an order that, with children and with what was added by hand, would have rows wait for ever."""
        rows = self._store.rows.open(self._rig.name)
        _, circle = waits.in_order({row.id: (*row.after, *row.children) for row in rows})
        names = {row.id: item for item, row in self.result.rows.items()}
        if names.keys() & circle:
            waiting = listed(names.get(number, f"row {number}") for number in sorted(circle))
            raise BadInput(f"{name}: {waiting} would wait for each other in a circle. Remove one dependency.")

    def _note_what_stays(self) -> None:
        notes = self.result.notes
        if self._kept and self._may_change:
            notes.append(
                f"Row {listed(self._kept)} has started, so it keeps its text. To add to it: rig queue comment ROW TEXT"
            )
        elif self._kept:
            notes.append(
                f"Row {listed(self._kept)} keeps its text. To put the change to the user: rig plan approve FILE"
            )
        if self._not_opened:
            notes.append(
                f"Row {listed(self._not_opened)} is done, though its task is open in this copy of the plan. "
                "To have it built again, reword the task."
            )
        if self._not_closed:
            command = f"rig queue cancel {' '.join(map(str, self._not_closed[:20]))}"
            notes.append(
                f"Row {listed(self._not_closed)} is closed in the file, but has started. To stop it: {command}"
            )
