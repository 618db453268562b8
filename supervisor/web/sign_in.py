"""The cookie, and getting one for a code from `rig web open`."""

import hashlib
import hmac
import time

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from supervisor.ops import web
from supervisor.web.calling import call
from supervisor.web.settings import Settings, settings_of

PATH = "/sign-in"
COOKIE_SECONDS = 30 * 86400
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Sign in to rig</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<main><h1>Sign in to rig</h1><p>{}On the machine where rig runs, run <code>rig web open</code></p></main></html>
"""
router = APIRouter(include_in_schema=False)


def same(one: str, other: str) -> bool:
    """In constant time."""
    return hmac.compare_digest(one.encode(errors="replace"), other.encode(errors="replace"))


def cookie_name(settings: Settings) -> str:
    """Cookies take no notice of ports, so two servers on one machine need two names."""
    return f"rig_{hashlib.sha256(bytes(settings.home.root)).hexdigest()[:8]}"


def cookie(settings: Settings, expiry: str) -> str:
    """Signed with the token, which it does not give away, and whose rotation ends it."""
    return f"{expiry}.{hmac.new(settings.token().encode(), f'cookie {expiry}'.encode(), 'sha256').hexdigest()}"


def signed_in(settings: Settings, request: Request) -> bool:
    given = request.cookies.get(cookie_name(settings), "")
    expiry = given.partition(".")[0]
    return same(given, cookie(settings, expiry)) and int(expiry) > time.time()


def page(reason: str = "") -> Response:
    return HTMLResponse(PAGE.format(reason), 401)


@router.get(PATH)
def sign_in(request: Request, code: str = "") -> Response:
    settings, response = settings_of(request), RedirectResponse("/", 303)
    if call(request, web.redeem, code):
        # Lax, or a link followed from a notification would arrive without it. No GET changes anything.
        response.set_cookie(
            cookie_name(settings),
            cookie(settings, str(int(time.time()) + COOKIE_SECONDS)),
            COOKIE_SECONDS,
            secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
            httponly=True,
            samesite="lax",
        )
    elif not signed_in(settings, request):
        return page("That link has been used, or has expired. ")
    return response
