"""A process's environment on Linux, read so that it is whole even while the process changes programs.

During an `exec` the kernel shows none, and a read in several parts, as psutil makes it, breaks off.
The fields of `stat` are numbered in proc(5).
"""

import os
import time
from pathlib import Path

MOST_BYTES = 6 << 20  # The kernel's own limit.
EXEC_SECONDS = 1
FIRST_AFTER_NAME = 3
MEMORY_SIZE = 23
CODE_START = 26  # Zero until an `exec` has loaded the new program and its environment.
ENVIRONMENT_START = 50
ENVIRONMENT_END = 51


def environment(pid: int) -> dict[str, str]:
    """Return a process's environment. Raise OSError if it has ended or is another user's."""
    deadline = time.monotonic() + EXEC_SECONDS
    block = _read_at_once(pid)
    while not block and not _has_no_variables(pid) and time.monotonic() < deadline:
        time.sleep(0.0002)
        block = _read_at_once(pid)
    entries = [entry.partition("=") for entry in os.fsdecode(block).split("\0")]
    return {name: value for name, equals, value in entries if name and equals}


def _read_at_once(pid: int) -> bytes:
    with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:
        return file.read(MOST_BYTES)


def _has_no_variables(pid: int) -> bool:
    """Say whether a process's environment is truly empty, as after `env -i`."""
    after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
    fields = dict(enumerate(after_name.split(), FIRST_AFTER_NAME))
    if fields.get(MEMORY_SIZE, b"0") == b"0":  # It has ended, or is a thread of the kernel.
        raise ProcessLookupError(pid)
    return fields[CODE_START] != b"0" and fields[ENVIRONMENT_START] == fields[ENVIRONMENT_END]
