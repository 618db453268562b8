"""Finding and starting the one web server of a RIG_HOME, and keeping its token."""

import ipaddress
import json
import os
import secrets
import subprocess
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
    """Say whether a Host header needs no permission: it is an address, or localhost.

    A stranger's page can point its own name at this machine, but it cannot take an address for its name.
    """
    try:
        ipaddress.ip_address(name.removeprefix("[").removesuffix("]"))
    except ValueError:
        return name.rpartition(".")[2] == "localhost"
    return True


def running(home: Home) -> Running | None:
    """Return the server that is running. The lock says whether it lives, as the file may be an earlier one's."""
    with suppress(FileNotFoundError, ValueError):
        server = Running(**json.loads(home.web.read_bytes()))
        return server if server.pid == daemon.holder(home.web_lock) else None
    return None


def start(home: Home, options: Sequence[str]) -> Running:
    """Start the server unless it is running."""
    with files.locked(home.root / "web-start.lock"), home.web_log.open("ab") as log:
        serving = running(home)
        if serving:
            return serving
        before = log.tell()
        # Not with sh, since the server outlives us.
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
        serving = running(home)
        if serving:
            return serving
        server.kill()
    output = files.last_bytes(home.web_log, min(4096, home.web_log.stat().st_size - before)).decode(errors="replace")
    raise RigError(f"The web server did not start. {tail(output, 3).removeprefix('rig: ') or 'Try: rig web run'}")


def token(home: Home) -> str:
    """Return the API's token, which is made when it is first needed."""
    stored = _stored_token(home)
    if stored:
        return stored
    with files.locked(home.root / "token.lock"):
        return _stored_token(home) or new_token(home)


def _stored_token(home: Home) -> str:
    try:
        return decode(home.token.read_bytes(), str(home.token)).strip()
    except FileNotFoundError:
        return ""


def new_token(home: Home) -> str:
    fresh_token = f"rig_{secrets.token_urlsafe(32)}"
    files.write(home.token, fresh_token)
    return fresh_token
