"""Keeping in reach of the tmux server that has our seats, when its socket is deleted or its program is upgraded."""

import json
import os
import signal
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, processes

PATIENCE = 3.0
SPARE = "-2"  # Ends the name of our server's socket, when another server has taken its first.


class Server(NamedTuple):
    """The one in which a seat was last started."""

    pid: int
    fingerprint: str
    bound: str  # Where it makes its socket.
    socket: str  # Where that is now,
    socket_file: list[int]  # and which file it is.
    version: str
    program_file: list[int]  # Which file the user's tmux was at the last look,
    client: str = ""  # and what is used in its place, if that is of another version.

    @classmethod
    def load(cls, record: Path) -> "Server | None":
        try:
            return cls(**json.loads(record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def save(self, record: Path) -> None:
        with suppress(OSError):  # On a full disk, the next look finds it out again.
            files.write(record, json.dumps(self._asdict()), durable=False)

    def is_running(self) -> bool:
        return processes.fingerprint(self.pid) == self.fingerprint


def _identify(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_ino] if stat.S_ISSOCK(status.st_mode) else [status.st_ino, status.st_mtime_ns]


def remember(record: Path, pid: int, program: str, socket: str) -> None:
    known = Server.load(record)
    fingerprint = processes.fingerprint(pid)
    if fingerprint and not (known and (known.pid, known.fingerprint) == (pid, fingerprint)):
        real = os.path.realpath(program)
        Server(pid, fingerprint, socket, socket, _identify(socket), _version(real), _identify(real)).save(record)
        with suppress(OSError):  # An upgrade deletes it.
            files.write(_copy(record), Path(real).read_bytes(), 0o700, durable=False)


def _copy(record: Path) -> Path:
    return record.with_name("tmux-client")


def _version(program: str) -> str:
    try:
        said = subprocess.run([program, "-V"], capture_output=True, text=True, timeout=PATIENCE).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return said.strip().rpartition(" ")[2]  # Before it comes the name of its file.


def reach(record: Path, program: str, socket: str) -> tuple[str, str]:
    """Return the program and the socket to use in place of these. While nothing has changed, this starts no process."""
    server = Server.load(record)
    if not server or server.bound != socket:
        return program, socket
    if not server.client and (_identify(program), _identify(socket)) == (server.program_file, server.socket_file):
        return program, socket
    if not server.is_running():
        record.unlink(missing_ok=True)
        return program, socket
    if _identify(program) != server.program_file:
        server = server._replace(program_file=_identify(program), client=_client_for(server, program, _copy(record)))
        server.save(record)
    program = server.client or program
    if _identify(server.socket) != server.socket_file:
        with suppress(OSError), files.locked(record.with_suffix(".lock")):
            server = _recover(Server.load(record) or server, program)
            server.save(record)
    return program, server.socket


def _client_for(server: Server, program: str, copy: Path) -> str:
    """A client of another version may not understand it. Empty if the user's will do, or the copy does not run."""
    if _version(program) == server.version:
        return ""
    return str(copy) if _version(str(copy)) == server.version else ""


def _answering(program: str, socket: str) -> str:
    """The process id of the server that is there, if any is."""
    words = [program, "-S", socket, "display", "-p", "#{pid}"]
    try:
        return subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE).stdout.strip()
    except subprocess.TimeoutExpired as error:
        raise TimeoutError(socket) from error


def _recover(server: Server, program: str) -> Server:
    """On SIGUSR1 a server makes its socket again, over whatever is there. A newer server's is kept from that."""
    for path in (server.socket, server.bound):
        there = _answering(program, path)
        if there == str(server.pid):
            return server._replace(socket=path, socket_file=_identify(path))
    bound = Path(server.bound)
    aside = Path(f"{server.bound}.aside")
    bound.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if there:
        bound.rename(aside)
    try:
        os.kill(server.pid, signal.SIGUSR1)
        deadline = time.monotonic() + PATIENCE
        while _answering(program, server.bound) != str(server.pid):
            if time.monotonic() > deadline:
                raise TimeoutError(server.bound)
            time.sleep(0.02)
        socket = str(bound.rename(f"{bound}{SPARE}") if there else bound)
    finally:
        if there:
            aside.rename(bound)
    return server._replace(socket=socket, socket_file=_identify(socket))
