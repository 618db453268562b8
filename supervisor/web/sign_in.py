"""A browser's key, getting one for a code from `rig web open`, and giving it up.

It is no cookie, which a browser would also send to every other port of the host. The board's script keeps it in
storage that belongs to this port alone, and sends it in a header.
"""

import hmac
import os
import re
import time

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel
from starlette.responses import HTMLResponse, Response

from supervisor.host import wakeup
from supervisor.web import browsers, control
from supervisor.web.rendering import render
from supervisor.web.settings import Settings, settings_of
from supervisor.web.transport import call

PATH = "/sign-in"
SIGN_OUT = "/sign-out"
DAY = 86400
BROWSER = "browser"
ATTACHMENT = r"/rows/\d+/proofs/\d+/\d+"
LINK_KEY = r"(?P<expiry>[0-9]{1,12})\.(?P<browser>[0-9a-f]{64}|)\.[0-9a-f]{64}"
router = APIRouter(include_in_schema=False)


class Code(BaseModel):
    code: str


def same(first: str, second: str) -> bool:
    """Compare two strings in constant time."""
    return hmac.compare_digest(first.encode(errors="replace"), second.encode(errors="replace"))


def signed_in(settings: Settings, request: Request) -> bool:
    return browsers.of_request(settings, request) is not None


def _link_key(settings: Settings, attachment: str, browser: str, expiry: int) -> str:
    return f"{expiry}.{browser}.{browsers.signature(settings, f'{attachment} {browser} {expiry}')}"


def link_to(request: Request, attachment: str) -> str:
    """Return a signed link to an attachment, because a browser fetches a picture without our header.

    The link stays the same all day, so that a page does not load the picture again. It ends when its browser signs out.
    """
    settings = settings_of(request)
    expiry = (int(time.time()) // DAY + 2) * DAY
    return f"{attachment}?key={_link_key(settings, attachment, browsers.of_request(settings, request) or '', expiry)}"


def follows_link(settings: Settings, request: Request) -> bool:
    """Return whether the request is for an attachment and has a valid signed link."""
    path = request.scope["path"]
    key = re.fullmatch(LINK_KEY, request.query_params.get("key", ""))
    if not key or not re.fullmatch(ATTACHMENT, path):
        return False
    browser = key["browser"]  # Empty if the page was fetched with the token.
    expiry = int(key["expiry"])
    if expiry <= time.time() or not same(key[0], _link_key(settings, path, browser, expiry)):
        return False
    return not browser or browsers.is_signed_in(settings, browser)


def empty_page(status: int) -> Response:
    """Return the page shell, whose script fetches the content."""
    return HTMLResponse(render("sign_in.html", {"waiting": 0, "unwatched": False}), status)


@router.get(PATH)
def sign_in() -> Response:
    """Serve the sign-in page. Only its script uses up the code, so a chat app's link preview does not."""
    return empty_page(200)


@router.post(PATH)
def redeem(request: Request, body: Code) -> dict[str, str]:
    settings = settings_of(request)
    if not call(request, control.redeem, body.code, os.getpid() if settings.given_token else None):
        raise HTTPException(401, "That link has been used, or has expired.")
    browsers.sign_out(settings, request)  # Or its old key would outlast a later sign-out.
    return {"key": browsers.sign_in(settings)}


@router.post(SIGN_OUT)
def sign_out(request: Request) -> dict[str, bool]:
    """End this browser's session. One that has already ended gets the same reply."""
    settings = settings_of(request)
    if signed_in(settings, request):
        browsers.sign_out(settings, request)
        wakeup.wake_all(settings.home.bells)  # So that its stream ends now.
    return {"signed_in": False}
