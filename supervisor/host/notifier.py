"""Sending one notification. apprise runs in a child: it is large, and a child can be given up on."""

import html
import json
import logging
import subprocess
import sys
from collections.abc import Mapping, Sequence

from supervisor.host.daemon import PYTHON
from supervisor.model.text import tail
from supervisor.rules.notifications import DESKTOP, without

SECONDS = 60
# The texts are arguments, and never part of the script. Most plain words are reserved there, and `argv` is not.
APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def understood(address: str) -> bool:
    import apprise

    logging.getLogger("apprise").disabled = True  # It would print the address.
    return apprise.Apprise.instantiate(address) is not None


def send(address: str, title: str, text: str, files: Sequence[str], env: Mapping[str, str]) -> str | None:
    """Returns why it failed. The address may hold a token, so it stays off the command line and out of the reason."""
    command = [*PYTHON, "-m", __name__]
    request = json.dumps([address, title, text, files])
    if address == DESKTOP and sys.platform == "darwin":
        command = ["osascript", *(word for line in APPLESCRIPT for word in ("-e", line)), "--", title, text]
        request = ""
    elif address == DESKTOP:
        command = ["notify-send", "--app-name=rig", "--", title, html.escape(text, quote=False)]
        request = ""
    try:
        done = subprocess.run(
            command, input=request, env=env, capture_output=True, text=True, errors="replace", timeout=SECONDS
        )
    except FileNotFoundError:
        return f"{command[0]} is not installed"
    except subprocess.TimeoutExpired:
        return f"no answer in {SECONDS} seconds"
    lines = tail(without(address, done.stderr)).split("\n")
    return ((lines[-1] if "Traceback" in lines[0] else lines[0]).rstrip(".") or "refused") if done.returncode else None


def main() -> None:
    import apprise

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
