"""The web server's process, its token, and the codes by which a browser signs in."""

import hashlib
import os
import secrets
import time

from typing_extensions import TypedDict

from supervisor.host import daemon, web
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.session import Session
from supervisor.web import idempotency

CODE_SECONDS = 300


class ServerView(TypedDict):
    """The web server. All but `log` is null while it is down."""

    pid: int | None
    url: str | None
    host: str | None
    port: int | None
    allowed_hosts: list[str] | None
    webhook: bool | None
    token_from_environment: bool | None
    log: str


def status(home: Home) -> ServerView:
    server = web.running(home)
    return {
        "pid": server.pid if server else None,
        "url": server.url if server else None,
        "host": server.host if server else None,
        "port": server.port if server else None,
        "allowed_hosts": server.allowed_hosts if server else None,
        "webhook": server.webhook if server else None,
        "token_from_environment": server.token_from_environment if server else None,
        "log": str(home.web_log),
    }


def stop(home: Home) -> ServerView:
    daemon.end_holder(home.web_lock)
    return status(home)


def token(home: Home, rotate: bool) -> str:
    """Return the token that the server accepts, or would accept if it were started from here."""
    server = web.running(home)
    given = os.environ.get("RIG_API_TOKEN", "").strip()
    from_environment = server.token_from_environment if server else bool(given)
    if not from_environment:
        return web.new_token(home) if rotate else web.token(home)
    if rotate or not given:
        raise RigError(
            "The web server's token is the RIG_API_TOKEN that it is started with. "
            "To use a stored one, unset that variable, then: rig web stop; rig web start"
        )
    return given


def _receipt_for(home: Home, code: str, server: int | None) -> str:
    """Return the key under which a sign-in code is stored. It depends on the token, so a rotation voids the code.

    A token from the environment is known only to its `server`, and changes only with that process.
    """
    current = f"process {server}" if server else web.token(home)
    return f"sign-in:{hashlib.sha256(f'{current} {code}'.encode(errors='replace')).hexdigest()}"


def new_code(session: Session) -> str:
    code = secrets.token_urlsafe(24)
    running = web.running(session.home)
    server = running.pid if running and running.token_from_environment else None
    idempotency.keep(session, _receipt_for(session.home, code, server))
    return code


def redeem(session: Session, code: str, server: int | None) -> bool:
    """Use up a sign-in code, and return whether it was valid.

    A wrong code takes no write lock, because anybody can send one.
    """
    store = session.store
    key = _receipt_for(session.home, code, server)
    if not store.served_requests.get(key):
        return False
    with store.transaction():
        receipt = store.served_requests.get(key)
        if receipt:
            store.served_requests.delete(receipt)
    return receipt is not None and time.time() - receipt.at < CODE_SECONDS
