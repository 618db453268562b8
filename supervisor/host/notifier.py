"""Sending one notification. apprise runs in a child: it is large, and a child can be given up on."""

import html
import json
import logging
import sys
from collections.abc import Mapping, Sequence

from supervisor.host import programs
from supervisor.host.daemon import PYTHON
from supervisor.model.text import tail
from supervisor.rules.notifications import DESKTOP, without

SECONDS = 60
# The texts are arguments, and never part of the script. Most plain words are reserved there, and `argv` is not.
APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def understood(address: str) -> bool:
    """Say whether apprise knows how to send to an address."""
    import apprise  # Late, as it is large.

    logging.getLogger("apprise").disabled = True  # It would print the address.
    return apprise.Apprise.instantiate(address) is not None


def send(address: str, title: str, text: str, files: Sequence[str], env: Mapping[str, str]) -> str | None:
    """Send a notification, and return why that failed, if it did.

    The address may hold a token, so it stays off the command line and out of the reason.
    """
    if address == DESKTOP:
        command = _desktop_command(title, text)
        request = b""
    else:
        command = [*PYTHON, "-m", __name__]
        request = json.dumps([address, title, text, files]).encode()
    try:
        result = programs.run(command, seconds=SECONDS, env=env, stdin=request)
    except FileNotFoundError:
        return f"{command[0]} is not installed"
    except TimeoutError:
        return f"no answer in {SECONDS} seconds"
    if not result.status:
        return None
    lines = tail(without(address, result.errors)).split("\n")
    reason = lines[-1] if "Traceback" in lines[0] else lines[0]
    return reason.rstrip(".") or "refused"


def _desktop_command(title: str, text: str) -> list[str]:
    if sys.platform != "darwin":
        return ["notify-send", "--app-name=rig", "--", title, html.escape(text, quote=False)]
    command = ["osascript"]
    for line in APPLESCRIPT:
        command += ["-e", line]
    return [*command, "--", title, text]


def main() -> None:
    """Send the request on standard input. This is the child that `send` starts."""
    import apprise  # Late, as it is large.

    address, title, text, files = json.load(sys.stdin)
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="rig", app_desc="rig"))
    if not sender.add(address):
        sys.exit("apprise does not understand the address")
    for service in sender:
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # Which could refuse a long text.
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
    attached = files if files and all(service.attachment_support for service in sender) else None
    logging.basicConfig(format="%(message)s")
    sys.exit(not sender.notify(text, title, body_format=apprise.NotifyFormat.TEXT, attach=attached))


if __name__ == "__main__":
    main()
