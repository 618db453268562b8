"""Rendering a page in Chromium at three widths."""

import importlib.util
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from supervisor.model.errors import RigError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, ConsoleMessage

SIZES = {"desktop": (1280, 800), "tablet": (768, 1024), "phone": (375, 667)}
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
DOWNLOADS = (".cache/ms-playwright", "Library/Caches/ms-playwright")
LOAD_MILLISECONDS = 30_000
MAX_HEIGHT = 8000
ADVICE = (
    "Install rig with the extra `visual`, and Chromium (sudo apt-get install chromium, or playwright install chromium)"
)


class Shot(NamedTuple):
    size: str
    picture: Path
    faults: list[str]


def program(env: Mapping[str, str]) -> str | None:
    """Return the path of a Chromium that is on the PATH."""
    return next(filter(None, (shutil.which(name, path=env.get("PATH", "")) for name in PROGRAMS)), None)


def available(env: Mapping[str, str]) -> bool:
    """Say whether Playwright and a browser for it are installed."""
    folders = [env.get("PLAYWRIGHT_BROWSERS_PATH"), *(os.path.join(env.get("HOME", "/"), name) for name in DOWNLOADS)]
    downloaded = any(any(Path(folder).glob("chromium*")) for folder in folders if folder)
    return bool(importlib.util.find_spec("playwright") and (program(env) or downloaded))


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Serve a folder on loopback, and yield its address. Modules and paths from the root do not work from a file."""
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer  # Late, as few callers serve a page.

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def translate_path(self, path: str) -> str:
            """Refuse a link that leads out of the folder, which would put a user's file in a picture."""
            local = super().translate_path(path)
            places = (Path(local), Path(local, "index.html"), Path(local, "index.htm"))
            return local if all(place.resolve().is_relative_to(folder.resolve()) for place in places) else ""

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def render(url: str, folder: Path, env: Mapping[str, str]) -> list[Shot]:
    """Take a picture of a page at each width.

    A page that cannot be loaded is an error and no verdict, since the cause may be a server that is not up.
    """
    if not available(env):
        raise RigError(f"There is no browser here, so the human must look. {ADVICE}.")
    from playwright.sync_api import Error, sync_playwright  # Late, as it is an extra.

    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program(env), env=dict(env))
            return [_shoot(browser, url, size, folder / f"{size}.png") for size in SIZES]
    except Error as error:
        raise RigError(f"{url} could not be rendered: {error.message.splitlines()[0]}") from None


def _shoot(browser: "Browser", url: str, size: str, picture: Path) -> Shot:
    width, height = SIZES[size]
    page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
    errors: list[str] = []

    def note_error(line: "ConsoleMessage") -> None:
        # The browser asks for an icon by itself, whether or not the page names one.
        if line.type == "error" and not line.location["url"].endswith("/favicon.ico"):
            errors.append(line.text)

    page.on("console", note_error)
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(url, timeout=LOAD_MILLISECONDS)
    page.wait_for_function("document.fonts.status === 'loaded'", timeout=LOAD_MILLISECONDS)
    page.wait_for_timeout(250)  # For what a script draws once the page has loaded.
    page_height = min(MAX_HEIGHT, page.evaluate("document.documentElement.scrollHeight"))
    page.screenshot(
        path=picture,
        full_page=True,
        animations="disabled",
        clip={"x": 0, "y": 0, "width": width, "height": max(page_height, height)},
    )
    faults = page.evaluate(Path(__file__).with_name("layout.js").read_text())
    page.close()
    first_errors = list(dict.fromkeys(errors))[:5]
    return Shot(size, picture, [*faults, *(f"console error: {text[:200]}" for text in first_errors)])
