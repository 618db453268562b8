"""The connection: transactions, durability and migrations."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from supervisor.model.errors import RigError

MIGRATIONS = os.path.join(os.path.dirname(__file__), "migrations")
BUSY_SECONDS = 30


class StoreError(RigError):
    pass


def migrations() -> list[str]:
    """Version N is the schema after the first N of these."""
    return sorted(name for name in os.listdir(MIGRATIONS) if name.endswith(".sql"))


class Database:
    def __init__(self, path: str, on_commit: Callable[[], None], mask: Callable[[str], str] = str) -> None:
        self.path, self.on_commit, self.mask = path, on_commit, mask
        self.known = migrations()
        try:
            self.connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
        except sqlite3.Error as error:
            raise self.failure(error) from error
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

    def failure(self, error: sqlite3.Error) -> StoreError:
        advice = "Free some disk space, then try again" if "disk" in str(error) else "Run: rig doctor"
        if "malformed" in str(error) or "not a database" in str(error):
            advice = "Move the damaged file aside or restore a backup of it"
        return StoreError(f"The store at {self.path} failed: {error}. Nothing was changed. {advice}.")

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Read to the end, because an unfinished cursor keeps the write-ahead log from being recycled."""
        try:
            return self.connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self.failure(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Writers take turns from the start, so what is read inside still holds at the commit. Nests."""
        if self.connection.in_transaction:
            yield
            return
        changes = self.connection.total_changes
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.connection.rollback()
        if self.connection.total_changes != changes:
            self.on_commit()

    def version(self) -> int:
        """The schema's version, which must not be newer than this program."""
        ((version,),) = self.query("PRAGMA user_version")
        if version > len(self.known):
            raise StoreError(
                f"The store at {self.path} is at version {version}, newer than this rig ({len(self.known)}). "
                "Upgrade rig."
            )
        return int(version)

    def migrate(self) -> None:
        # Changing the journal mode does not wait for other writers, so first openers queue here.
        with open(f"{self.path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (version := self.version()) == len(self.known):
                return
            if version:
                self.backup(f"{self.path}.v{version}-{int(time.time())}.backup")
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction():
                for name in self.known[version:]:
                    with open(os.path.join(MIGRATIONS, name), encoding="utf-8") as script:
                        for statement in script.read().split(";\n"):
                            self.query(statement)
                self.query(f"PRAGMA user_version = {len(self.known)}")

    def backup(self, target: str) -> None:
        try:
            with closing(sqlite3.connect(target)) as copy:
                self.connection.backup(copy)
        except sqlite3.Error as error:
            raise self.failure(error) from error

    def damage(self) -> list[str]:
        return [line for (line,) in self.query("PRAGMA quick_check") if line != "ok"]
