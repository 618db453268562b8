"""Files that are written completely or not at all, and locks."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LEAST_ROOM = 20 << 20

# The command that copies a folder. Either clones a file where the disk can.
COPY = ("/bin/cp", "-cRp") if sys.platform == "darwin" else ("cp", "-a", "--reflink=auto")


def write(path: Path, text: str | bytes, mode: int = 0o600, *, durable: bool = True) -> None:
    """Replace a file in one step. If it is `durable`, its content is on the disk first."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape"))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def update(path: Path, text: str, mode: int = 0o600) -> None:
    """Write a file only if it has changed, so that a full disk does not stop what needs no room."""
    data = text.encode("utf-8", "surrogateescape")
    if last_bytes(path, len(data) + 1) != data:
        write(path, data, mode)


def last_bytes(path: Path, size: int) -> bytes:
    """Return the end of a file, or nothing if there is no such file."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read()
    except FileNotFoundError:
        return b""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock on a file or a folder, after waiting for it. The lock goes with its holder, however that ends."""
    descriptor = os.open(path, os.O_RDONLY | (0 if path.is_dir() else os.O_CREAT), 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def locked_if_free(path: Path) -> Iterator[bool]:
    """Hold a lock on a file unless somebody else does, and yield whether we have it."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_ours = False
        else:
            is_ours = True
        yield is_ours
    finally:
        os.close(descriptor)


@contextmanager
def held(folder: Path) -> Iterator[tuple[Path, int]]:
    """Create a lock file, and yield its path and its locked descriptor.

    The lock shows other processes that this one is alive, even across a sandbox.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{os.urandom(8).hex()}.lock"
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield path, descriptor
    finally:
        path.unlink(missing_ok=True)
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def is_inside(folder: Path, name: str | Path) -> bool:
    """Say whether a name leads to a place in a folder, where somebody may have put a link on the way."""
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def full(*paths: str | Path) -> Path | None:
    """Return the first of these paths whose disk is almost full."""
    for path in paths:
        with suppress(OSError):
            disk = os.statvfs(path)
            if disk.f_blocks and disk.f_bavail * disk.f_frsize < LEAST_ROOM:
                return Path(path)
    return None


def remove_folder(folder: Path) -> None:
    """Delete a folder that a user's command has worked in, and may have made parts of read-only."""
    import shutil  # Late, since every command comes through this module.

    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            if not inner.is_symlink():
                inner.chmod(0o700)
    shutil.rmtree(folder)


def replace_folder(made: Path, target: Path) -> None:
    """Move a folder into the place of whatever is there."""
    if target.is_file():
        target.unlink()
    remove_folder(target)
    made.rename(target)
