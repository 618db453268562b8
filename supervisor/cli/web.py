"""`rig web`."""

# The server's libraries are optional, so they are imported late. So is the browser, which only `open` needs.

import os
import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import urlsplit

import click

from supervisor.cli import options, output
from supervisor.cli.transport import local_session
from supervisor.host import web as process
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError, StoreError
from supervisor.web import control

LOOPBACK = "127.0.0.1"
PORT = 7447
MIN_TOKEN = 16


def _own_home() -> Home:
    """Return RIG_HOME, but refuse a seat. It works with a broken store, so the server can always be stopped."""
    seat = bool(os.environ.get("RIG_LAUNCH_ID"))
    with suppress(StoreError):
        seat = seat or bool(local_session().caller)
    if seat:
        raise RigError("Only the user may use `rig web`. If it is needed, say what and why with: rig ask")
    return Home.find()


def _require_extra() -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise RigError(
            "The web server needs rig installed with the extra `web`: in its source folder, "
            f"run uv tool install --force '.[web]' or {sys.executable} -m pip install '.[web]'"
        )


def _host_name(given: str) -> str:
    """Return the host name from a name or a pasted URL."""
    with suppress(ValueError):
        name = urlsplit(given.strip() if "//" in given else f"//{given.strip()}").hostname or ""
        if re.fullmatch(r"[a-z0-9_.-]{1,253}", name):
            return name
    raise BadInput(f"{given!r} is not a host name. Write it like box.example.net.")


def _server_options(command: options.Command) -> options.Command:
    port = click.option(
        "--port", type=click.IntRange(0, 65535), metavar="N", help=f"Default: {PORT}. 0 is any free one."
    )
    host = click.option("--host", metavar="ADDRESS", help=f"Where to listen. Default: {LOOPBACK}, this machine only.")
    allow = click.option(
        "--allow-host",
        "names",
        metavar="NAME",
        multiple=True,
        callback=lambda _, __, given: tuple(map(_host_name, given)),
        help="A name that a tunnel or a proxy reaches it by. Repeatable.",
    )
    return port(host(allow(command)))


def _show(state: control.ServerView, as_json: bool) -> None:
    webhook = "on" if state["webhook"] else "off"
    running = f"The web server is at {state['url']}, as process {state['pid']}. Its webhook is {webhook}."
    output.report(state, as_json, f"{running} To sign in: rig web open" if state["pid"] else "The web server is down.")
    if state["host"] and not re.fullmatch(r"localhost|127[.\d]+|::1", state["host"]):
        output.note(f"It listens on {state['host']} without TLS, so the token crosses the network in the clear.")


def _ensure_running(port: int | None, host: str | None, names: tuple[str, ...]) -> process.Running:
    home = _own_home()
    _require_extra()
    arguments = [f"--port={PORT if port is None else port}", f"--host={host or LOOPBACK}"]
    server = process.start(home, [*arguments, *(f"--allow-host={name}" for name in names)])
    missing = []
    if port not in (None, 0, server.port):
        missing.append(f"--port {port}")
    if host not in (None, server.host):
        missing.append(f"--host {host}")
    missing += [f"--allow-host {name}" for name in dict.fromkeys(names) if name not in server.allowed_hosts]
    if missing:
        raise RigError(
            f"The web server is already at {server.url}, started without {' '.join(missing)}. First: rig web stop"
        )
    return server


@click.group()
def web() -> None:
    """Run the web server, for the board, the REST API and a forge's webhook.

    Example: rig web open
    """


@web.command()
@_server_options
def run(port: int | None, host: str | None, names: tuple[str, ...]) -> None:
    """Run the server in the foreground.

    Example: rig web run --port 8080
    """
    home = _own_home()
    _require_extra()
    from supervisor.web import server
    from supervisor.web.settings import Settings

    # Taken out, so that nothing which the server starts inherits them.
    token, secret = (os.environ.pop(name, "").strip() for name in ("RIG_API_TOKEN", "RIG_WEBHOOK_SECRET"))
    if token and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN},}}", token):
        raise BadInput(
            f"RIG_API_TOKEN needs {MIN_TOKEN} or more ASCII characters and no space. Unset it to get one made."
        )
    settings = Settings(home, names, token, secret)
    port = PORT if port is None else port
    with suppress(KeyboardInterrupt):
        server.run(settings, host or LOOPBACK, port, lambda: _show(control.status(home), False))


@web.command()
@_server_options
@options.as_json
def start(port: int | None, host: str | None, names: tuple[str, ...], as_json: bool) -> None:
    """Start the web server in the background, unless it is running.

    Example: rig web start --allow-host box.example.net
    """
    if not _ensure_running(port, host, names).webhook and os.environ.get("RIG_WEBHOOK_SECRET", "").strip():
        raise RigError("The web server is already running, without RIG_WEBHOOK_SECRET. First: rig web stop")
    _show(control.status(_own_home()), as_json)


@web.command()
@options.as_json
def stop(as_json: bool) -> None:
    """Stop the web server. The teams keep running.

    Example: rig web stop
    """
    _show(control.stop(_own_home()), as_json)


@web.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show whether the web server is running, and its address.

    Example: rig web status --json
    """
    _show(control.status(_own_home()), as_json)


@web.command("open")
@_server_options
@click.option("--at", metavar="URL", help="Only print a link, for a device that reaches the server at this address.")
@options.as_json
def sign_in(port: int | None, host: str | None, names: tuple[str, ...], at: str | None, as_json: bool) -> None:
    """Open the board in a browser, signed in. It starts the server if need be.

    Example: rig web open --at https://box.example.net
    """
    if at and not re.fullmatch(r"https?://[^/\s]+/?", at):
        raise BadInput(f"--at {at} is not a server's address. Write it like https://box.example.net.")
    if at:
        name = _host_name(at)
        if not process.always_known(name):
            names += (name,)
    server = _ensure_running(port, host, names)
    link = f"{(at or server.url).rstrip('/')}/sign-in?code={control.new_code(local_session())}"
    output.report({"url": link}, as_json, link)
    output.note(f"The link signs one browser in, within {control.CODE_SECONDS // 60} minutes.")
    # With no display, Python would run a text browser in this terminal.
    has_browser = sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if has_browser and not (at or as_json):
        import webbrowser

        webbrowser.open(link)


@web.command()
@click.option("--rotate", is_flag=True, help="Make a new one. The old one stops working, and browsers are signed out.")
@options.as_json
def token(rotate: bool, as_json: bool) -> None:
    """Print the API's token. Whoever has it can run code on this machine.

    \b
    Example: curl -H "Authorization: Bearer $(rig web token)" http://127.0.0.1:7447/api/status
    """
    api_token = control.token(_own_home(), rotate)
    output.report({"token": api_token}, as_json, api_token)
