"""The browsers that are signed in.

Each has a file, whose name is made from its key and the API's token. So the name does not reveal the key, a rotation
signs every browser out, and a request is checked without opening the store.
"""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

from starlette.requests import Request

from supervisor.host import files
from supervisor.web.settings import Settings

HEADER = "X-Rig-Browser"  # Not Authorization, which a proxy with a password of its own needs.
KEY_SECONDS = 30 * 86400


def signature(settings: Settings, text: str) -> str:
    """Sign a text with the token, which that does not reveal."""
    return hmac.new(settings.token().encode(), text.encode(errors="replace"), "sha256").hexdigest()


def _id_for(settings: Settings, key: str) -> str:
    return signature(settings, f"browser {key}")


def _is_current(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime < KEY_SECONDS
    return False


def is_signed_in(settings: Settings, browser: str) -> bool:
    """Say whether the browser with this id is signed in."""
    return _is_current(settings.home.browsers / browser)


def of_request(settings: Settings, request: Request) -> str | None:
    """Return the id of the browser that sent a request, if it is signed in."""
    browser = _id_for(settings, request.headers.get(HEADER, ""))
    return browser if is_signed_in(settings, browser) else None


def sign_in(settings: Settings) -> str:
    """Return the key for a new browser, and forget those that have expired."""
    key = secrets.token_urlsafe(32)
    files.write(settings.home.browsers / _id_for(settings, key), "")
    for path in settings.home.browsers.iterdir():
        if not _is_current(path):
            path.unlink(missing_ok=True)
    return key


def sign_out(settings: Settings, request: Request) -> None:
    """End the session of the browser that sent a request, if it has one."""
    browser = of_request(settings, request)
    if browser:
        (settings.home.browsers / browser).unlink(missing_ok=True)
