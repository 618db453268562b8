"""Wake-ups without polling: each listener has a FIFO in one folder, and a writer wakes them all."""

import errno
import os
import select
import stat
from contextlib import suppress
from pathlib import Path

FALLBACK = 5.0  # Seconds after which a listener checks anyway, in case a wake-up is lost.
SUPERVISOR_BELL = "supervisor"
own: set[Path] = set()  # Where this process listens.
extensions: dict[Path, int] = {}  # More FIFOs that wake the supervisor, which holds them open for as long as it lives.


def poke(fifo: str | Path) -> bool:
    """Wake the listener at a FIFO, and return whether there is one."""
    try:
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        return error.errno not in (errno.ENXIO, errno.ENOENT)
    with suppress(OSError):  # A full pipe will wake its reader just as well.
        os.write(descriptor, b"\n")
    os.close(descriptor)
    return True


def wake_all(folder: Path) -> None:
    with suppress(OSError):  # The write is already safe, and every listener also has a slow timer.
        for name in os.listdir(folder):
            if not name.startswith(".") and not poke(folder / name) and name != SUPERVISOR_BELL:
                (folder / name).unlink(missing_ok=True)


def wake_own() -> None:
    for fifo in own.copy():
        poke(fifo)


def supervisor_bell(folder: Path) -> Path:
    """Return the supervisor's FIFO, after making it if need be."""
    with suppress(FileExistsError):
        os.mkfifo(folder / SUPERVISOR_BELL, 0o600)
    return folder / SUPERVISOR_BELL


def extend(fifo: Path) -> None:
    """Listen at a FIFO in a seat's spool too. Anything else that the seat has put in its place is passed over."""
    with suppress(OSError):
        status = os.lstat(fifo)
        known = extensions.get(fifo)
        if not stat.S_ISFIFO(status.st_mode) or (known and os.path.samestat(status, os.fstat(known))):
            return
        descriptor = os.open(fifo, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)
        if not stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            os.close(descriptor)
        elif known:
            os.dup2(descriptor, known, inheritable=False)  # Not closed, since another thread may be waiting on it.
            os.close(descriptor)
        else:
            extensions[fifo] = descriptor
        wake_own()


def drop_deleted() -> None:
    """Close the FIFOs of seats that have been removed. Only the thread that waits on them may call this."""
    for fifo, descriptor in extensions.copy().items():
        if not fifo.parent.exists():
            os.close(extensions.pop(fifo, descriptor))


class Listener:
    def __init__(self, folder: Path, *, supervisor: bool = False) -> None:
        self.own = None if supervisor else folder / os.urandom(8).hex()
        if self.own:
            # Hidden until it is open, or a writer would clear it away as abandoned.
            path = folder / f".{self.own.name}"
            os.mkfifo(path, 0o600)
        else:
            path = supervisor_bell(folder)
        self.descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        if self.own:
            path = path.rename(self.own)
        self.path = path
        own.add(path)

    def wait(self, seconds: float) -> bool:
        """Wait to be woken, and return whether that happened in time."""
        others = [] if self.own else list(extensions.copy().values())
        ready = select.select([self.descriptor, *others], [], [], max(0, seconds))[0]
        for descriptor in ready:
            with suppress(BlockingIOError):  # A seat may have emptied its own FIFO.
                os.read(descriptor, 1 << 16)
        return bool(ready)

    def close(self) -> None:
        own.discard(self.path)
        if self.own:
            self.own.unlink(missing_ok=True)
        os.close(self.descriptor)
