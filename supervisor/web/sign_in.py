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


def same(one: str, other: str) -> bool:
    """In constant time."""
    return hmac.compare_digest(one.encode(errors="replace"), other.encode(errors="replace"))


def _key(settings: Settings, purpose: str, expiry: str) -> str:
    """Signed with the token, which it does not give away, and whose rotation ends it."""
    return f"{expiry}.{hmac.new(settings.token().encode(), f'{purpose} {expiry}'.encode(), 'sha256').hexdigest()}"


def _opens(settings: Settings, purpose: str, given: str) -> bool:
    expiry = given.partition(".")[0]
    return same(given, _key(settings, purpose, expiry)) and int(expiry) > time.time()


def signed_in(settings: Settings, request: Request) -> bool:
    return _opens(settings, BROWSER, request.headers.get(HEADER, ""))


def link_to(settings: Settings, attachment: str) -> str:
    """A picture is fetched with no header. Its link stays the same all day, so that a page does not load it again."""
    expiry = (int(time.time()) // DAY + 2) * DAY
    return f"{attachment}?key={_key(settings, attachment, str(expiry))}"


def follows_link(settings: Settings, request: Request) -> bool:
    path = request.scope["path"]
    return bool(re.fullmatch(ATTACHMENT, path)) and _opens(settings, path, request.query_params.get("key", ""))


def empty_page(status: int) -> Response:
    """Its script fetches what belongs in it."""
    return HTMLResponse(render("sign_in.html", {"waiting": 0, "unwatched": False}), status)


@router.get(PATH)
def sign_in() -> Response:
    """Only the script uses the code up, so a chat app's preview of the link does not."""
    return empty_page(200)


@router.post(PATH)
def redeem(request: Request, body: Code) -> dict[str, str]:
    if not call(request, control.redeem, body.code):
        raise HTTPException(401, "That link has been used, or has expired.")
    return {"key": _key(settings_of(request), BROWSER, str(int(time.time()) + KEY_SECONDS))}
