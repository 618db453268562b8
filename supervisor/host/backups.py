"""The backups of a machine's own store, as files: their names, and which are worth keeping."""

import re
import shlex
import time
from pathlib import Path

from supervisor.host.home import Home

# The store that it is of, and the day, the hour and the rest of its time.
AUTOMATIC = re.compile(r"auto-(?P<store>\w+)-(?P<hour>(?P<day>\d{8})-\d\d)\d{4}\.db")
LATEST = 3
HOURS = 3
DAYS = 3
EARLIER_STORES = 3


def folder(home: Home) -> Path:
    return home.root / "backups"


def companions(database: Path) -> list[Path]:
    """SQLite's log and its index, which belong to that one file."""
    return [Path(f"{database}-wal"), Path(f"{database}-shm")]


def stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime())


def next_automatic(home: Home, store: str) -> Path:
    return folder(home) / f"auto-{store}-{stamp()}.db"


def newest_first(home: Home) -> list[Path]:
    """The supervisor's and the user's."""
    return sorted(folder(home).glob("*.db"), key=lambda path: path.stat().st_mtime, reverse=True)


def remedy(home: Home) -> str:
    found = newest_first(home)
    if not found:
        return f"If you have a backup, run `rig store restore FILE`; if not, delete {home.store} and run: rig up"
    made = time.strftime("%Y-%m-%d %H:%M", time.localtime(found[0].stat().st_mtime))
    return f"To go back to its backup of {made}, run: rig store restore {shlex.quote(str(found[0]))}"


def thin(home: Home, store: str) -> None:
    """Delete the automatic backups that are spare. Those of a new store never crowd out an earlier store's last."""
    named = [(path, found) for path in newest_first(home) if (found := AUTOMATIC.fullmatch(path.name))]
    own = [(path, found) for path, found in named if found["store"] == store]
    others = [(path, found) for path, found in named if found["store"] != store]
    kept = {path for path, _ in own[:LATEST]}
    for backups, part, most in ((own, "hour", HOURS), (own, "day", DAYS), (others, "store", EARLIER_STORES)):
        newest: dict[str, Path] = {}
        for path, found in backups:
            newest.setdefault(found[part], path)
        kept.update(list(newest.values())[:most])
    for path, _ in named:
        if path not in kept:
            path.unlink(missing_ok=True)
