"""A sandboxed seat's copy of its CLI's login, kept in step with the user's.

A CLI that replaces the file when it refreshes the login needs to write the folder, which also has its settings.
"""

import hashlib
import json
import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.host import files

LARGEST = 1 << 20
LEDGER = "logins.json"


class Login(NamedTuple):
    """The user's login file, and a seat's copy of it."""

    users: str
    copy: str
    agreed: str = ""  # A digest of what both last held.


def begin(folder: Path, copies: Mapping[Path, Path]) -> None:
    """Set up the copies for a launch. A refresh that the last launch made is first carried over."""
    exchange(folder)
    files.write(folder / LEDGER, json.dumps([Login(str(users), str(copy)) for users, copy in copies.items()]))
    exchange(folder)


def differ(folder: Path) -> bool:
    """Say whether any copy differs from the user's file."""
    return any(_read(Path(login.users).resolve()) != _read(Path(login.copy)) for login in _load(folder))


def exchange(folder: Path) -> None:
    """Bring each copy and the user's file in step."""
    if not _load(folder):
        return
    with files.locked(folder / "logins.lock"):
        files.write(folder / LEDGER, json.dumps([_bring_in_step(login) for login in _load(folder)]))


def _bring_in_step(login: Login) -> Login:
    """Copy a login from the side that has changed. If both have, the user's counts."""
    users_file = Path(login.users).resolve()
    copy_file = Path(login.copy)
    users = _read(users_file)
    copy = _read(copy_file)
    if users != copy:
        if _digest(users) == login.agreed and _is_refresh(users, copy):
            users = copy
            files.write(users_file, users)
        elif users:
            files.write(copy_file, users)
        else:
            copy_file.unlink(missing_ok=True)
    return login._replace(agreed=_digest(users))


def _is_refresh(old: bytes, new: bytes) -> bool:
    """Say whether a seat's new login is safe to give to the user.

    A CLI whose refresh has failed may empty its login, which must not log the user out.
    """
    try:
        before = json.loads(old)
        after = json.loads(new)
    except (ValueError, RecursionError):
        return False
    return isinstance(after, dict) and _keeps_texts(before, after) and _commands(after) <= _commands(before)


def _commands(login: Any) -> set[str]:
    """Find the keys that start with `!`. pi runs those as commands, and would do so outside the sandbox."""
    return set(re.findall(r'"!(?:\\.|[^"\\])*"', json.dumps(login)))


def _keeps_texts(before: Any, after: Any) -> bool:
    """Say whether every text that was filled in before is still filled in."""
    if isinstance(before, dict):
        return isinstance(after, dict) and all(_keeps_texts(value, after.get(key)) for key, value in before.items())
    return bool(after) or not (before and isinstance(before, str))


def _read(path: Path) -> bytes:
    """Read a regular file, or return nothing. The seat may have put anything in the file's place."""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return file.read(LARGEST)
    return b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _load(folder: Path) -> list[Login]:
    return [Login(*fields) for fields in json.loads(files.last_bytes(folder / LEDGER, LARGEST) or b"[]")]
