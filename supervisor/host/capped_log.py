"""Logs that stay small, whatever the amount of output."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

HEAD = 2 << 20
TAIL = 2 << 20


def trim(path: Path) -> None:
    """Cut a log that has grown too large down to its last lines.

    It is cut in place, since its writers have it open for appending.
    """
    with suppress(OSError), path.open("r+b") as file:
        if file.seek(0, os.SEEK_END) > HEAD + TAIL:
            file.seek(-TAIL, os.SEEK_END)
            kept = file.read().partition(b"\n")[2]
            file.seek(0)
            file.write(kept)
            file.truncate()


class CappedLog:
    """A log that keeps the start and the end of what is written. A `listener` is given all of it."""

    def __init__(self, path: Path, listener: Callable[[bytes], None] | None = None) -> None:
        self.listener = listener
        self.file = path.open("wb", buffering=0)
        self.size = 0
        self.tail = bytearray()

    def write(self, data: bytes) -> None:
        if self.listener:
            self.listener(data)
        room = max(0, HEAD - self.size)
        self.size += len(data)
        if room:
            self.file.write(data[:room])
        self.tail += data[room:]
        del self.tail[:-TAIL]

    def is_complete(self) -> bool:
        return self.size <= HEAD + TAIL

    def close(self) -> None:
        with self.file:
            left_out = self.size - HEAD - len(self.tail)
            if left_out > 0:
                self.file.write(f"\n[... {left_out:,} bytes left out ...]\n".encode())
            self.file.write(self.tail)
