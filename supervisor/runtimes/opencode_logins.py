"""Lending the user's opencode logins to a database of a seat's own.

opencode keeps logins and conversations in one database. A seat cannot use the user's, because the user's background
server takes up every unfinished turn that it finds there, and would run the seat's with no guard.

As a program, it lends the logins, prints a line, and takes back what was renewed once its input ends. It then runs
under `python -IS`, and so imports nothing else of ours.
"""

import fcntl
import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

DatabaseError = sqlite3.Error
LEDGER = "opencode-logins.json"  # In a sandboxed seat's folder. It names the two databases.
TOKENS = ("access", "refresh", "expires")
SEARCH_CHOICE = "websearch:provider"
# Beside the logins: which layout the database has, and the answers that the user has given once and for all.
COPIED = {"migration": "1", "kv": f"key IN ('wellknown:sources', '{SEARCH_CHOICE}')"}


def _connect(path: Path, timeout: float = 30) -> closing[sqlite3.Connection]:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=timeout)
    connection.row_factory = sqlite3.Row
    return closing(connection)


def has_row(path: Path, table: str, column: str, value: str) -> bool:
    if not _is_current(path):
        return False
    with _connect(path) as database:
        return database.execute(f"SELECT 1 FROM {table} WHERE {column} = ?", (value,)).fetchone() is not None


def _is_current(path: Path) -> bool:
    """Say whether opencode 2 has set this database up."""
    if not path.is_file():
        return False
    with _connect(path) as database:
        return database.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_v2'").fetchone() is not None


def kind(users: Path, provider: str) -> str | None:
    """Say whether the login in use for a provider is `oauth` or a `key`."""
    if not _is_current(users):
        return None
    query = "SELECT value FROM credential WHERE integration_id = ? ORDER BY active DESC, time_created DESC"
    with _connect(users) as database:
        login = database.execute(query, (provider,)).fetchone()
    return str(json.loads(login["value"])["type"]) if login else None


@contextmanager
def lent(users: Path, seats: Path) -> Iterator[None]:
    """Copy the user's logins to a seat's database, and copy renewed tokens back afterwards.

    Other seats wait meanwhile, so that only one renews a token.
    """
    if not _is_current(users):
        yield
        return
    # The folder, since closing any other handle on the file would drop SQLite's own locks.
    folder = os.open(users.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        _exchange(users, seats)
        yield
        _exchange(users, seats)
    finally:
        os.close(folder)


def differ(folder: Path) -> bool:
    """Say whether a sandboxed seat's logins differ from the user's. This never waits for a lock."""
    with suppress(OSError, ValueError, DatabaseError):
        users, seats = map(Path, json.loads((folder / LEDGER).read_bytes()))
        with _connect(users, 0) as users_db, _connect(seats, 0) as seats_db:
            return _logins_in(users_db) != _logins_in(seats_db)
    return False


def catch_up(folder: Path) -> None:
    """Bring a sandboxed seat's logins and the user's into step."""
    if differ(folder):
        users, seats = map(Path, json.loads((folder / LEDGER).read_bytes()))
        with lent(users, seats):
            pass


def _logins_in(database: sqlite3.Connection) -> list[sqlite3.Row]:
    """List the logins, by the columns that both databases have even if one is a release behind."""
    return database.execute("SELECT id, active, value FROM credential ORDER BY id").fetchall()


def _exchange(users: Path, seats: Path) -> None:
    if seats.is_symlink():  # A sandboxed seat can write this folder.
        seats.unlink()
    seats.touch(0o600)
    with _connect(users) as users_db, _connect(seats) as seats_db, users_db, seats_db:
        seats_db.execute("BEGIN IMMEDIATE")  # So that a login which the seat renews meanwhile is not overwritten.
        if not seats_db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _copy_layout(users_db, seats_db)
        for login in seats_db.execute("SELECT id, value FROM credential").fetchall():
            _take_back(users_db, login["id"], json.loads(login["value"]))
        if _logins_in(users_db) != _logins_in(seats_db):
            seats_db.execute("DELETE FROM credential")
            _insert(seats_db, "credential", users_db.execute("SELECT * FROM credential").fetchall())


def _copy_layout(users_db: sqlite3.Connection, seats_db: sqlite3.Connection) -> None:
    for part in users_db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"):
        seats_db.execute(part["sql"])
    for table, condition in COPIED.items():
        _insert(seats_db, table, users_db.execute(f"SELECT * FROM {table} WHERE {condition}").fetchall())


def _insert(database: sqlite3.Connection, table: str, rows: list[sqlite3.Row]) -> None:
    for row in rows:
        names = ", ".join(row.keys())
        placeholders = ", ".join("?" * len(row))
        database.execute(f"INSERT INTO {table} ({names}) VALUES ({placeholders})", tuple(row))


def _take_back(users_db: sqlite3.Connection, login: str, borrowed: dict[str, object]) -> None:
    """Take only renewed tokens, so that a seat can neither add a login nor say where one is sent."""
    stored = users_db.execute("SELECT value FROM credential WHERE id = ?", (login,)).fetchone()
    if not stored:
        return
    value = json.loads(stored["value"])
    expires = borrowed.get("expires")
    is_complete = all(borrowed.get(name) for name in TOKENS)
    if value["type"] == "oauth" and is_complete and isinstance(expires, int | float) and expires > value["expires"]:
        value |= {name: borrowed[name] for name in TOKENS}
        users_db.execute("UPDATE credential SET value = ? WHERE id = ?", (json.dumps(value), login))


if __name__ == "__main__":
    with lent(Path(sys.argv[1]), Path(sys.argv[2])):
        print(flush=True)
        sys.stdin.read()
