"""The store of one machine: a file."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from supervisor.model.errors import RigError, StoreError
from supervisor.store.database import BUSY_SECONDS, Damaged, Database


class SQLite(Database):
    NOW = "((julianday('now') - 2440587.5) * 86400)"

    def __init__(
        self,
        path: str,
        on_commit: Callable[[], None],
        mask: Callable[[str], str] = str,
        moved: Callable[[], bool] = bool,
        remedy: Callable[[], str] = lambda: "Use another copy of it",
    ) -> None:
        super().__init__(path, on_commit, mask)
        self.has_moved = moved
        self.remedy = remedy  # Says what to do about damage.
        try:
            self.connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
        except sqlite3.Error as error:
            raise self._store_error(error) from error
        try:
            self.query("PRAGMA synchronous = FULL")
            self.query("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the drive's cache.
            self.query("PRAGMA foreign_keys = ON")
            if self.version() < len(self.known):
                self.migrate()
        except (RigError, OSError):
            self.close()
            raise

    def close(self) -> None:
        self.connection.close()

    def _store_error(self, error: sqlite3.Error) -> StoreError:
        if "malformed" in str(error) or "not a database" in str(error):
            return self._damaged(str(error))
        advice = "Free some disk space, then try again" if "disk" in str(error) else "Run: rig doctor"
        return StoreError(f"The store at {self.name} failed: {error}.", f"Nothing was changed. {advice}.")

    def _damaged(self, how: str) -> Damaged:
        return Damaged(f"The store at {self.name} is damaged: {how}. {self.remedy()}")

    def require_sound(self) -> None:
        damage = self.damage()
        if damage:
            raise self._damaged(damage[0].splitlines()[-1])

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run a statement and read all its rows.

        An unfinished cursor would keep the write-ahead log from being recycled.
        """
        before = self.connection.total_changes
        try:
            rows = self.connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._store_error(error) from error
        self.changed |= self.connection.total_changes != before
        return rows

    def begin(self) -> None:
        self.query("BEGIN IMMEDIATE")
        if self.has_moved():  # While this writer waited for its turn, or since it was opened.
            raise StoreError("The store has moved to PostgreSQL. Nothing was changed. Run that again.")

    def rollback(self) -> None:
        self.connection.rollback()

    def stored_version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def migrate(self) -> None:
        # Changing the journal mode does not wait for other writers, so first openers queue here.
        with open(f"{self.name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            version = self.version()
            if version == len(self.known):
                return
            if version:
                self.backup(f"{self.name}.v{version}-{int(time.time())}.backup")
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction():
                for statement in self.statements(version):
                    self.query(statement)
                self.query(f"PRAGMA user_version = {len(self.known)}")

    def backup(self, target: str) -> None:
        try:
            with closing(sqlite3.connect(target)) as copy:
                self.connection.backup(copy)
        except sqlite3.Error as error:
            raise self._store_error(error) from error

    def empty_log(self) -> None:
        """Move all that is in the write-ahead log into the store's own file."""
        log = f"{self.name}-wal"
        if os.path.exists(log) and os.path.getsize(log):
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def damage(self) -> list[str]:
        return [line for (line,) in self.query("PRAGMA quick_check") if line != "ok"]

    def size(self) -> int:
        return sum(os.path.getsize(path) for path in (self.name, f"{self.name}-wal") if os.path.exists(path))

    def last_id(self, table: str, set_to: int | None = None) -> int:
        if set_to:
            self.query("DELETE FROM sqlite_sequence WHERE name = ?", [table])
            self.query("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, set_to])
        return int(self.query("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", [table])[0][0] or 0)
