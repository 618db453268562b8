"""Looking after a machine's own store: backing it up as it changes, and noticing that its file has gone."""

import shutil
import time

from supervisor.context import Context
from supervisor.host import backups
from supervisor.model.rigs import RigState
from supervisor.seats.failures import Task, rig_to_tell
from supervisor.store.sqlite import SQLite
from supervisor.work import store_copies
from supervisor.workers import Workers

KEY = "backup"
SHORTEST_INTERVAL = 10.0  # Seconds from one backup to the next.
INTERVAL_PER_CPU_SECOND = 500  # A backup that took longer is followed by a longer wait.
LONGEST_INTERVAL = 3600.0
RETRY_AFTER = 300.0
ROOM = 4  # A backup is made only while the disk has room for so many.
ABANDONED_AFTER = 3600  # The age at which a half-written backup is deleted.


class StoreBackups:
    """Backs the store up on passes that happen anyway. It reads the store only after the supervisor was woken."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.home = workers.home
        self.file_id = self._identify()
        self.store_may_have_changed = True
        self.saved_event = 0
        self.due_at = 0.0

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = self.home.store.stat()
        except FileNotFoundError:
            return None
        return status.st_dev, status.st_ino

    def has_store(self) -> bool:
        """Say whether the store's file is still the one that was opened."""
        return self._identify() == self.file_id

    def consider(self, context: Context) -> None:
        """Start a backup if one is due and the store has changed."""
        database = context.store.database
        if not isinstance(database, SQLite) or not self.store_may_have_changed:
            return
        if not self.workers.jobs and all(rig.state == RigState.DOWN for rig in context.store.rigs.all()):
            # After `rig down`, people copy the file or copy a backup over it. A log beside it would spoil either.
            database.empty_log()
        if time.monotonic() < self.due_at or KEY in self.workers.busy():
            return
        self.store_may_have_changed = False
        rig = rig_to_tell(context.store.rigs.all())
        if rig and context.store.events.newest_id() != self.saved_event:
            self.due_at = time.monotonic() + RETRY_AFTER
            self.workers.start([KEY], self._back_up, Task("backing up the store", rig))

    def rescue(self, context: Context) -> None:
        """Back up a store whose file was deleted. It can still be read through the connection that has it open."""
        self._back_up(context)

    def _back_up(self, context: Context) -> None:
        store = context.store
        cpu_before = time.thread_time()
        newest_event = store.events.newest_id()
        rigs = store.rigs.all()
        if rigs and shutil.disk_usage(self.home.root).free > ROOM * store.database.size():
            series = f"{int(min(rig.created_at for rig in rigs) * 1000):x}"  # A new store has new rigs.
            store_copies.write(store, backups.next_automatic(self.home, series))
            backups.thin(self.home, series)
            self._delete_abandoned()
        self.saved_event = newest_event
        interval = INTERVAL_PER_CPU_SECOND * (time.thread_time() - cpu_before)
        self.due_at = time.monotonic() + min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, interval))

    def _delete_abandoned(self) -> None:
        for path in backups.folder(self.home).glob(".*.tmp*"):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                path.unlink(missing_ok=True)
