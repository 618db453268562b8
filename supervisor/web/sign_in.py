"""A browser's key, and getting one for a code from `rig web open`.

It is no cookie, which a browser would also send to every other port of the host. The board's script keeps it in
storage that belongs to this port alone, and sends it in a header.
"""

import hmac
import re
import time

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel
from starlette.responses import HTMLResponse, Response

from supervisor.web import control
from supervisor.web.rendering import render
from supervisor.web.settings import Settings, settings_of
from supervisor.web.transport import call

PATH = "/sign-in"
HEADER = "X-Rig-Browser"  # Not Authorization, which a proxy with a password of its own needs.
DAY = 86400
KEY_SECONDS = 30 * DAY
BROWSER = "browser"
ATTACHMENT = r"/rows/\d+/proofs/\d+/\d+"
router = APIRouter(include_in_schema=False)


class Code(BaseModel):
    code: str


def same(first: str, second: str) -> bool:
    """Compare two strings in constant time."""
    return hmac.compare_digest(first.encode(errors="replace"), second.encode(errors="replace"))


def _key(settings: Settings, purpose: str, expiry: str) -> str:
    """Return a key that is signed with the token. It does not reveal the token, and a rotation invalidates it."""
    return f"{expiry}.{hmac.new(settings.token().encode(), f'{purpose} {expiry}'.encode(), 'sha256').hexdigest()}"


def _is_valid_key(settings: Settings, purpose: str, given: str) -> bool:
    expiry = given.partition(".")[0]
    return same(given, _key(settings, purpose, expiry)) and int(expiry) > time.time()


def signed_in(settings: Settings, request: Request) -> bool:
    return _is_valid_key(settings, BROWSER, request.headers.get(HEADER, ""))


def link_to(settings: Settings, attachment: str) -> str:
    """Return a signed link to an attachment, because a browser fetches a picture without our header.

    The link stays the same all day, so that a page does not load the picture again.
    """
    expiry = (int(time.time()) // DAY + 2) * DAY
    return f"{attachment}?key={_key(settings, attachment, str(expiry))}"


def follows_link(settings: Settings, request: Request) -> bool:
    """Return whether the request is for an attachment and has a valid signed link."""
    path = request.scope["path"]
    return bool(re.fullmatch(ATTACHMENT, path)) and _is_valid_key(settings, path, request.query_params.get("key", ""))


def empty_page(status: int) -> Response:
    """Return the page shell, whose script fetches the content."""
    return HTMLResponse(render("sign_in.html", {"waiting": 0, "unwatched": False}), status)


@router.get(PATH)
def sign_in() -> Response:
    """Serve the sign-in page. Only its script uses up the code, so a chat app's link preview does not."""
    return empty_page(200)


@router.post(PATH)
def redeem(request: Request, body: Code) -> dict[str, str]:
    if not call(request, control.redeem, body.code):
        raise HTTPException(401, "That link has been used, or has expired.")
    return {"key": _key(settings_of(request), BROWSER, str(int(time.time()) + KEY_SECONDS))}
