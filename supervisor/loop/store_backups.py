"""Looking after a machine's own store: backing it up as it changes, and noticing that its file has gone."""

import shutil
import time

from supervisor.context import Context
from supervisor.host import backups
from supervisor.model.rigs import RigState
from supervisor.seats.failures import Task
from supervisor.store.sqlite import SQLite
from supervisor.work import store_copies
from supervisor.workers import Workers

JOB = "backup"
SOONEST = 10.0  # Seconds from one backup to the next,
SHARE = 500  # or so many times as long as the last one took,
LATEST = 3600.0  # but no more than this.
AFTER_FAILURE = 300.0
ROOM = 4  # A backup is made only while the disk has room for so many.
ABANDONED = 3600  # The age at which a half-written backup is deleted.


class StoreBackups:
    """It is asked on passes that happen anyway, and reads the store only after something has rung."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.home = workers.home
        self.file = self._identify()
        self.rang = True
        self.saved_event = 0
        self.due = 0.0

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = self.home.store.stat()
        except FileNotFoundError:
            return None
        return status.st_dev, status.st_ino

    def has_store(self) -> bool:
        """Whether the store's file is still the one that was opened."""
        return self._identify() == self.file

    def consider(self, context: Context) -> None:
        database = context.store.database
        if not isinstance(database, SQLite) or not self.rang:
            return
        if not self.workers.jobs and all(rig.state == RigState.DOWN for rig in context.store.rigs.all()):
            # After `rig down`, people copy the file or copy a backup over it. A log beside it would spoil either.
            database.empty_log()
        if time.monotonic() < self.due or JOB in self.workers.busy():
            return
        self.rang = False
        rigs = sorted(context.store.rigs.all(), key=lambda rig: rig.state == RigState.DOWN)
        if rigs and context.store.events.newest_id() != self.saved_event:
            self.due = time.monotonic() + AFTER_FAILURE
            self.workers.start([JOB], self._back_up, Task("backing up the store", rigs[0]))

    def rescue(self, context: Context) -> None:
        """A deleted store can still be read through the connection that has it open."""
        self._back_up(context)

    def _back_up(self, context: Context) -> None:
        store = context.store
        began = time.thread_time()
        event = store.events.newest_id()
        rigs = store.rigs.all()
        if rigs and shutil.disk_usage(self.home.root).free > ROOM * store.database.size():
            name = f"{int(min(rig.created_at for rig in rigs) * 1000):x}"  # A new store has new rigs.
            store_copies.write(store, backups.next_automatic(self.home, name))
            backups.thin(self.home, name)
            for draft in backups.folder(self.home).glob(".*.tmp*"):
                if time.time() - draft.stat().st_mtime > ABANDONED:
                    draft.unlink(missing_ok=True)
        self.saved_event = event
        self.due = time.monotonic() + min(LATEST, max(SOONEST, SHARE * (time.thread_time() - began)))
