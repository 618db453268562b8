"""Reading a source once, and making the queue follow it."""

from collections.abc import Callable

from supervisor.context import Context
from supervisor.forge.connecting import forge_of
from supervisor.forge.interface import ForgeMemory
from supervisor.imports.item import digest_of
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.forge import PullState
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Hold, HoldCause, Row
from supervisor.model.settings import WorkSource
from supervisor.model.sources import ItemState, Listed, Report, SourceItem, Verdict, actor_of
from supervisor.session import Session
from supervisor.sources import approval, commands, labels, taking
from supervisor.sources.listing import Listing
from supervisor.work import cancelling, holding, import_matching

MISSES_BEFORE_HOLD = 2
MOST_PROBLEMS = 5


def poll(context: Context, rig: Rig, source: WorkSource, memory: ForgeMemory, wanted: Callable[[], bool]) -> None:
    """It can be cut short and repeated at any point. What is wrong with single items is raised last."""
    store = context.store
    if source.label:
        listing = labels.read(store, rig, source, forge_of(context, rig, memory))
    else:
        names = [item.name for item in store.source_items.open(rig.name, source.name) if _is_live(context, item)]
        listing = commands.read(context, rig, source, names, wanted)
    rig = require_ours(context, rig, source)
    following = _Following(context, rig, source, memory)
    for listed in listing.items:
        following.note(listed)
    if source.command and not listing.problems:
        following.count_misses(listing)
    problems = [*listing.problems, *taking.take_all(following.session, rig, source)]
    if problems:
        more = [f"And {len(problems) - MOST_PROBLEMS} more."] if len(problems) > MOST_PROBLEMS else []
        raise RigError("\n".join([*problems[:MOST_PROBLEMS], *more]))


def require_ours(context: Context, rig: Rig, source: WorkSource) -> Rig:
    """Read the rig again, and give up if another host now leads it, or its team file no longer has this source."""
    current = context.rig(rig.name)
    if not context.leads(current) or source not in current.rules.sources:
        raise Interrupted(f"the source {source.name} is no longer this supervisor's to follow")
    return current


def _is_live(context: Context, item: SourceItem) -> bool:
    return bool(item.ask_id or _open_row(context, item))


def _open_row(context: Context, item: SourceItem) -> Row | None:
    row = context.store.rows.get(item.row_id)
    return row if row and not row.finished else None


class _Following:
    def __init__(self, context: Context, rig: Rig, source: WorkSource, memory: ForgeMemory) -> None:
        self._context = context
        self._store = context.store
        self._items = context.store.source_items
        self._rig = rig
        self._source = source
        self._memory = memory
        self.session = Session(context, None, actor=actor_of(source.name))

    def note(self, listed: Listed) -> None:
        """Store what the source says of one item. An item that has not changed costs no write."""
        known = self._items.keyed(self._rig.name, listed.key)
        digest = digest_of(*listed.wish)
        if listed.state != ItemState.OPEN:
            if known and known.is_open:
                self._close(known, listed.state)
        elif not known:
            self._add(listed, digest)
        elif not known.is_open:
            self._reopen(known, listed, digest)
        elif not self._is_as_before(known, listed, digest):
            self._update(known, listed, digest)

    def _is_as_before(self, known: SourceItem, listed: Listed, digest: str) -> bool:
        is_same = known.digest == digest and known.is_trusted == listed.is_trusted
        return is_same and known.source == self._source.name and not known.missed

    def _add(self, listed: Listed, digest: str) -> None:
        """Keep a new item. If it was imported by hand before, that row is its own, unless it has been reopened."""
        name = self._rig.name
        item = SourceItem(name, self._source.name, listed.name, listed.key, listed.wish, digest, listed.is_trusted)
        with self._store.transaction():
            row = import_matching.keyed(self._store, name, self._store.mask_label(listed.key))
            if row and (row.imported_finished or self._has_closed_its_issue(row)):
                self._store.rows.update(row, key=None)
            elif row:
                item = item._replace(row_id=row.id, taken=digest)
            self._items.add(item)

    def _has_closed_its_issue(self, row: Row) -> bool:
        is_merged = bool(row.landed_as and row.pull.number) and row.base == self._rig.rules.trunk
        return bool(self._source.label) and is_merged

    def _reopen(self, known: SourceItem, listed: Listed, digest: str) -> None:
        """Begin again with an item that had been closed. Its key passes to its next row."""
        with self._store.transaction():
            known = self._items.current(known)
            row = self._store.rows.get(known.row_id)
            if row and known.report != Report.SETTLED:
                return  # The source is first to hear of that one.
            if row:
                self._store.rows.update(row, key=None)
            known = self._items.update(
                known, is_open=True, row_id=None, taken="", verdict=Verdict.NONE, report=Report.OWED
            )
            self._update(known, listed, digest)

    def _update(self, known: SourceItem, listed: Listed, digest: str) -> None:
        with self._store.transaction():
            known = self._items.current(known)
            if digest != known.digest:
                approval.withdraw(self._store, known)
                self._items.update(known, wish=listed.wish, digest=digest, verdict=Verdict.NONE)
            self._items.update(known, source=self._source.name, is_trusted=listed.is_trusted, missed=0)
            row = _open_row(self._context, known)
            if row:
                holding.lift(self._store, row, [hold for hold in row.holds if hold.cause == HoldCause.UNLISTED])

    def _close(self, known: SourceItem, state: ItemState) -> None:
        seen = _open_row(self._context, known)
        if seen and self._is_merged(seen):
            return  # That is what closed the item. The row is about to be done.
        with self._store.transaction():
            known = self._items.current(known)
            row = _open_row(self._context, known)
            if row and (row.landing.sealed or not seen or row.pull.number != seen.pull.number):
                return  # It is landing this very moment. The next reading decides.
            approval.withdraw(self._store, known)
            self._items.update(known, is_open=False, missed=0)
            if row:
                self._items.update(known, report=Report.SETTLED)
                self._end_row(known, row, state)

    def _is_merged(self, row: Row) -> bool:
        if not row.pull.number:
            return False
        return forge_of(self._context, self._rig, self._memory).pull(row.pull.number).state == PullState.MERGED

    def _end_row(self, item: SourceItem, row: Row, state: ItemState) -> None:
        if state == ItemState.DONE and not import_matching.has_begun(row):
            taking.finish_elsewhere(self.session, self._rig, self._source, item, row)
        else:
            how = "is closed or has lost its label" if self._source.label else f"is {state}"
            cancelling.cancel(self.session, self._rig, row, f"{item.name} {how}")

    def count_misses(self, listing: Listing) -> None:
        """Hold the rows whose items a command keeps leaving out. It may be paging badly, so nothing is cancelled."""
        names = {listed.name for listed in listing.items}
        for item in self._items.open(self._rig.name, self._source.name):
            if item.name not in names and item.missed < MISSES_BEFORE_HOLD:
                self._miss(item)

    def _miss(self, item: SourceItem) -> None:
        with self._store.transaction():
            item = self._items.update(item, missed=item.missed + 1)
            if item.missed < MISSES_BEFORE_HOLD:
                return
            approval.withdraw(self._store, item)
            row = _open_row(self._context, item)
            if row and not row.landing.sealed:
                reason = f"the source {item.source} no longer lists it. If it is not wanted, cancel it"
                holding.place(self._store, row, Hold(SUPERVISOR, reason, HoldCause.UNLISTED))
