"""A seat's own folder, through which its hooks and some of its commands reach the supervisor.

One file an item, renamed into place: appends from several writers to one file would tear. The agent can write here,
so whatever is read is treated as untrusted.
"""

import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.host import files, wakeup
from supervisor.model.errors import BadInput, TimedOut, Unreachable

MAX_ITEM = 16 << 20
CALL_SECONDS = 120
BELL = "bell"
LAUNCH = "launch"
UNSAVED = "unsaved"  # Dated 1970 until an item cannot be saved. A new date needs no room on the disk.


class Item(NamedTuple):
    at: int  # Nanoseconds.
    path: Path
    launch: str
    kind: str  # `hook` from a CLI, `signal` from `rig hook`, `guard` for a refusal, or `call`.

    def read(self) -> dict[str, Any] | None:
        try:
            with open(os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                content = json.loads(file.read(MAX_ITEM) or b"")
        except (OSError, ValueError, RecursionError):
            return None
        return content if isinstance(content, dict) else None


def create(folder: Path, bells: Path, launch: str, *, confined: bool) -> None:
    """Set up a seat's spool. A seat `confined` to a sandbox cannot reach the supervisor's FIFO, so it gets its own."""
    files.write(folder / LAUNCH, launch, durable=False)
    files.write(folder / UNSAVED, "", durable=False)
    os.utime(folder / UNSAVED, (0, 0), follow_symlinks=False)
    (folder / BELL).unlink(missing_ok=True)
    if confined:
        os.mkfifo(folder / BELL, 0o600)
        wakeup.extend(folder / BELL)
    else:
        (folder / BELL).symlink_to(wakeup.supervisor_bell(bells))


def listen_to_all(root: Path) -> None:
    """Have a new supervisor listen to the seats that an earlier one launched."""
    for fifo in root.glob(f"rigs/*/seats/*/spool/{BELL}"):
        wakeup.extend(fifo)


def put(folder: Path, launch: str, kind: str, content: dict[str, Any]) -> Path:
    """Leave an item for the supervisor, and wake it."""
    path = folder / f"{launch}.{os.urandom(6).hex()}.{kind}"
    try:
        files.write(path, json.dumps(content), durable=kind != "call")
    except OSError:
        with suppress(OSError):
            os.utime(folder / UNSAVED, follow_symlinks=False)
        raise
    wakeup.poke(folder / BELL)
    return path


def has_lost_an_item(folder: Path) -> bool:
    """Say whether the current launch had something to leave here, and could not save it."""
    try:
        return (folder / UNSAVED).lstat().st_mtime > 0
    except FileNotFoundError:
        return False


def items(folder: Path) -> list[Item]:
    """List what is waiting in a spool, oldest first."""
    waiting = []
    with suppress(FileNotFoundError):
        for name in os.listdir(folder):
            if name.endswith((".hook", ".signal", ".guard", ".call")):
                with suppress(FileNotFoundError):
                    status = os.lstat(folder / name)
                    if stat.S_ISREG(status.st_mode):
                        waiting.append(Item(status.st_mtime_ns, folder / name, name.split(".")[0], name.split(".")[-1]))
    return sorted(waiting)


def call(
    folder: Path, launch: str, request: dict[str, Any], seconds: float = CALL_SECONDS, *, to_take: float = CALL_SECONDS
) -> dict[str, Any]:
    """Have the supervisor run an operation, and return its reply. It has `to_take` seconds to begin."""
    if len(json.dumps(request)) > MAX_ITEM:
        raise BadInput(f"That is over the limit of {MAX_ITEM >> 20} MiB for a seat in a sandbox. Send less.")
    path = put(folder, launch, "call", request)
    reply = path.with_suffix(".reply")
    began = time.monotonic()
    pause = 0.002
    while not reply.exists():
        is_listening = wakeup.poke(folder / BELL) if pause > 0.05 else True
        waited = time.monotonic() - began
        if (not is_listening or waited > min(to_take, seconds)) and _withdraw(path):
            raise Unreachable("The supervisor is not answering, so nothing was done. Wait a minute, then try again.")
        if (not is_listening or waited > seconds) and not reply.exists():
            raise TimedOut("The supervisor took this command but gave no reply. See what stands: rig next")
        pause = min(pause * 1.5, 0.1)
        time.sleep(pause)
    content: dict[str, Any] = json.loads(reply.read_bytes())
    reply.unlink()
    return content


def _withdraw(path: Path) -> bool:
    """Take a call back, and say whether that was in time. The supervisor renames it, so only one side gets it."""
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    return True


def take(item: Item) -> dict[str, Any] | None:
    """Claim a call, unless its caller has withdrawn it. It runs at most once."""
    taken = item._replace(path=item.path.with_suffix(".taken"))
    try:
        item.path.rename(taken.path)
    except FileNotFoundError:
        return None
    request = taken.read()
    taken.path.unlink(missing_ok=True)
    return request


def answer(item: Item, reply: dict[str, Any]) -> None:
    files.write(item.path.with_suffix(".reply"), json.dumps(reply), durable=False)
