"""Keeping in reach of the tmux server that has our seats, when its socket is deleted or its program is upgraded."""

import json
import os
import signal
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, processes, programs

PATIENCE = 3.0
SPARE = "-2"  # Ends the name of our server's socket, when another server has taken its first.


class Server(NamedTuple):
    """The server in which a seat was last started."""

    pid: int
    fingerprint: str
    bound: str  # Where it makes its socket.
    socket: str  # Where its socket is now.
    socket_file: list[int]  # Which file that socket is.
    version: str
    program_file: list[int]  # Which file the user's tmux was at the last look.
    client: str = ""  # What is used in place of the user's tmux, if that is of another version.

    @classmethod
    def load(cls, record: Path) -> "Server | None":
        try:
            return cls(**json.loads(record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def save(self, record: Path) -> None:
        with suppress(OSError):  # On a full disk, the next call works it out again.
            files.write(record, json.dumps(self._asdict()), durable=False)

    def is_running(self) -> bool:
        return processes.fingerprint(self.pid) == self.fingerprint


def _identify(path: str) -> list[int]:
    """Return numbers that change when a file is replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_ino] if stat.S_ISSOCK(status.st_mode) else [status.st_ino, status.st_mtime_ns]


def remember(record: Path, pid: int, program: str, socket: str) -> None:
    """Record a server that is new to us, and keep a copy of the program that can talk to it."""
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
        output = programs.run([program, "-V"], seconds=PATIENCE).output
    except OSError:
        return ""
    return output.strip().rpartition(" ")[2]  # Before the version comes the name of its file.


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
    """Return our copy of tmux, if that has the server's version and the user's no longer does. Or else nothing."""
    if _version(program) == server.version:
        return ""
    return str(copy) if _version(str(copy)) == server.version else ""


def _answering(program: str, socket: str) -> str:
    """Return the process id of the server at a socket. It is empty if there is none."""
    from supervisor.host import tmux_client  # Late, since every command comes through this module.

    return "".join(tmux_client.Server(program, socket, PATIENCE).cmd("display-message", "-p", "#{pid}").stdout)


def _recover(server: Server, program: str) -> Server:
    """Get a socket for a server that has lost its own.

    On SIGUSR1 a server makes its socket again, over whatever is there. So a newer server's socket is first moved aside.
    """
    for path in (server.socket, server.bound):
        answering_pid = _answering(program, path)
        if answering_pid == str(server.pid):
            return server._replace(socket=path, socket_file=_identify(path))
    is_taken = bool(answering_pid)
    bound = Path(server.bound)
    aside = Path(f"{server.bound}.aside")
    bound.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if is_taken:
        bound.rename(aside)
    try:
        os.kill(server.pid, signal.SIGUSR1)
        deadline = time.monotonic() + PATIENCE
        while _answering(program, server.bound) != str(server.pid):
            if time.monotonic() > deadline:
                raise TimeoutError(server.bound)
            time.sleep(0.02)
        socket = str(bound.rename(f"{bound}{SPARE}") if is_taken else bound)
    finally:
        if is_taken:
            aside.rename(bound)
    return server._replace(socket=socket, socket_file=_identify(socket))
