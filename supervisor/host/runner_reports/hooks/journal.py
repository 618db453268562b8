"""What the Python hooks share: which runner is the outermost, and where it writes its results."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# By name, since the tests may patch `os` and `json` while they run.
from json.encoder import encode_basestring_ascii
from os import close, getpid, unlink, write
from os import open as open_file

INSIDE = "RIG_IN_RUNNER"
UNFINISHED = "The runner ended while this test was running."
LONGEST_DETAIL = 4000
MOST_ANCESTORS = 100


class Journal:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "settings.json"), "rb") as file:
            settings = json.load(file)
        self.folder = folder
        self.clone: str = settings["clone"]
        self.places: list[str] = settings["places"]
        self.excused = set(settings["excused"])
        self.rules: list[list[str]] = settings["rules"]
        self.import_path = os.path.join(folder, "path")
        self.has_left_path = False
        self.runner = ""
        self.owner = 0
        self.file = ""
        self.slots = 0

    def claim(self, runner: str) -> bool:
        """Begin a runner's journal, unless it was started by a test."""
        if self.runner or os.environ.get(INSIDE) == self.folder or self._descends_from_a_runner():
            return False
        self.owner = getpid()
        self.file = os.path.join(self.folder, "journals", f"{os.urandom(8).hex()}.jsonl")
        for path in (self.file, self._sign()):
            close(open_file(path, os.O_WRONLY | os.O_CREAT, 0o600))
        self.runner = runner
        os.environ[INSIDE] = self.folder
        self.leave_path()
        return True

    def release(self) -> None:
        if getpid() != self.owner:
            return
        self.runner = ""
        os.environ.pop(INSIDE, None)
        self.rejoin_path()
        with suppress(OSError):
            unlink(self._sign())

    def _sign(self) -> str:
        return os.path.join(self.folder, "running", str(self.owner))

    def _descends_from_a_runner(self) -> bool:
        """A test may start a runner with an environment of its own making."""
        running = set(os.listdir(os.path.join(self.folder, "running")))
        process = str(os.getppid())
        for _ in range(MOST_ANCESTORS):
            if not running or process in ("", "0", "1"):
                break
            if process in running:
                return True
            process = _parent_of(process)
        return False

    def leave_path(self) -> None:
        """Give the tests the PYTHONPATH that they would have had."""
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if self.import_path not in entries:
            return
        self.has_left_path = True
        entries.remove(self.import_path)
        if entries:
            os.environ["PYTHONPATH"] = os.pathsep.join(entries)
        else:
            del os.environ["PYTHONPATH"]

    def rejoin_path(self) -> None:
        if self.has_left_path:
            self.has_left_path = False
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [self.import_path, os.environ.get("PYTHONPATH")]))

    def relative(self, path: object) -> str:
        return os.path.relpath(os.path.realpath(str(path)), self.clone)

    def is_excused(self, name: str) -> bool:
        if not self.excused:
            return False
        for pattern, replacement in self.rules:
            name = re.sub(pattern, replacement, name)
        return name in self.excused

    def note(self, name: str, outcome: str, file: str, detail: str = "", slot: int = 0) -> int:
        """Write a result down, in the place of an earlier one if its slot is given. Returns the slot."""
        if not slot:
            self.slots += 1
            slot = self.slots
        if len(detail) > LONGEST_DETAIL:
            detail = detail[: LONGEST_DETAIL // 2] + detail[-LONGEST_DETAIL // 2 :]
        fields = ",".join(map(encode_basestring_ascii, (self.runner, name, outcome, file, detail)))
        if self.file and getpid() == self.owner:
            # Opened each time, since a test may close every descriptor.
            descriptor = open_file(self.file, os.O_WRONLY | os.O_APPEND)
            try:
                write(descriptor, f"[{slot},{fields}]\n".encode())
            finally:
                close(descriptor)
        return slot

    def begin(self, name: str, file: str) -> int:
        return self.note(name, "failed", file, UNFINISHED)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """On any error the tests go on, and the journal is dropped: part of one would mislead."""
        try:
            yield
        except Exception:
            if getpid() == self.owner:
                with suppress(OSError):
                    unlink(self.file)
            self.file = ""


def _parent_of(process: str) -> str:
    """Return a process's parent. The user's Python has no psutil, and a container may have no `ps`."""
    if os.path.isdir("/proc/self"):
        try:
            with open(f"/proc/{process}/stat", "rb") as file:
                return file.read().rpartition(b")")[2].split()[1].decode()
        except OSError:
            return ""
    import subprocess

    return subprocess.run(["/bin/ps", "-o", "ppid=", "-p", process], capture_output=True).stdout.decode().strip()
