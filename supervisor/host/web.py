"""Finding and starting the one web server of a RIG_HOME, and keeping its token."""

import ipaddress
import json
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from supervisor.host import daemon, files
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.text import decode, tail


class Running(NamedTuple):
    """What a server writes down once it listens."""

    pid: int
    url: str
    host: str
    port: int
    allowed_hosts: list[str]
    webhook: bool  # Whether it has a secret.
    token_from_environment: bool

    def save(self, home: Home) -> None:
        files.write(home.web, json.dumps(self._asdict()), durable=False)


def always_known(name: str) -> bool:
    """A stranger's page can point its own name at this machine, but it cannot take an address for its name."""
    try:
        ipaddress.ip_address(name.removeprefix("[").removesuffix("]"))
    except ValueError:
        return name.rpartition(".")[2] == "localhost"
    return True


def running(home: Home) -> Running | None:
    """The lock says whether it lives. The file may be that of an earlier one."""
    with suppress(FileNotFoundError, ValueError):
        found = Running(**json.loads(home.web.read_bytes()))
        return found if found.pid == daemon.holder(home.web_lock) else None
    return None


def start(home: Home, options: Sequence[str]) -> Running:
    import subprocess

    with files.locked(home.root / "web-start.lock"), home.web_log.open("ab") as log:
        found = running(home)
        if found:
            return found
        before = log.tell()
        server = subprocess.Popen(
            [*daemon.RIG, "web", "run", *options],
            cwd=home.root,
            env=os.environ | {"RIG_HOME": str(home.root)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        daemon.until(lambda: running(home) is not None or server.poll() is not None)
        found = running(home)
        if found:
            return found
        server.kill()
    said = files.last_bytes(home.web_log, min(4096, home.web_log.stat().st_size - before)).decode(errors="replace")
    raise RigError(f"The web server did not start. {tail(said, 3).removeprefix('rig: ') or 'Try: rig web run'}")


def token(home: Home) -> str:
    """Made when it is first needed."""
    found = _stored_token(home)
    if found:
        return found
    with files.locked(home.root / "token.lock"):
        return _stored_token(home) or new_token(home)


def _stored_token(home: Home) -> str:
    try:
        return decode(home.token.read_bytes(), str(home.token)).strip()
    except FileNotFoundError:
        return ""


def new_token(home: Home) -> str:
    made = f"rig_{secrets.token_urlsafe(32)}"
    files.write(home.token, made)
    return made
