"""The backups of a machine's own store, as files: their names, and which are worth keeping."""

import re
import shlex
import time
from pathlib import Path

from supervisor.host.home import Home

# An automatic backup's name has its store's id, then its date and time.
AUTOMATIC = re.compile(r"auto-(?P<store>\w+)-(?P<hour>(?P<day>\d{8})-\d\d)\d{4}\.db")
LATEST = 3
HOURS = 3
DAYS = 3
EARLIER_STORES = 3


def folder(home: Home) -> Path:
    return home.root / "backups"


def companions(database: Path) -> list[Path]:
    """List SQLite's log and its index, which belong to that one file."""
    return [Path(f"{database}-wal"), Path(f"{database}-shm")]


def stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime())


def next_automatic(home: Home, store: str) -> Path:
    return folder(home) / f"auto-{store}-{stamp()}.db"


def newest_first(home: Home) -> list[Path]:
    """List the backups, both the supervisor's and the user's."""
    return sorted(folder(home).glob("*.db"), key=lambda path: path.stat().st_mtime, reverse=True)


def remedy(home: Home) -> str:
    """Return what to tell a user whose store is damaged."""
    backups = newest_first(home)
    if not backups:
        return f"If you have a backup, run `rig store restore FILE`; if not, delete {home.store} and run: rig up"
    made_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(backups[0].stat().st_mtime))
    return f"To go back to its backup of {made_at}, run: rig store restore {shlex.quote(str(backups[0]))}"


def thin(home: Home, store: str) -> None:
    """Delete the automatic backups that are no longer needed.

    A new store's backups never push out the last backup of an earlier store.
    """
    own = {}
    others = {}
    for path in newest_first(home):
        name = AUTOMATIC.fullmatch(path.name)
        if name and name["store"] == store:
            own[path] = name
        elif name:
            others[path] = name
    kept = list(own)[:LATEST]
    kept += _newest_of_each(own, "hour")[:HOURS]
    kept += _newest_of_each(own, "day")[:DAYS]
    kept += _newest_of_each(others, "store")[:EARLIER_STORES]
    for path in (*own, *others):
        if path not in kept:
            path.unlink(missing_ok=True)


def _newest_of_each(backups: dict[Path, re.Match[str]], part: str) -> list[Path]:
    """Return the newest backup for each value of one part of their names. They must come newest first."""
    newest: dict[str, Path] = {}
    for path, name in backups.items():
        newest.setdefault(name[part], path)
    return list(newest.values())
