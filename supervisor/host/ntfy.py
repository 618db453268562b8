"""What apprise cannot do with an ntfy server: send buttons, and read the topic that their taps go to."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from supervisor.host import programs
from supervisor.host.daemon import PYTHON
from supervisor.model.errors import RigError
from supervisor.model.text import tail
from supervisor.rules.notifications import without

SECONDS = 60
FORBIDDEN = (401, 403)
SILENT = 2  # The highest priority at which a phone makes no sound.
LONGEST_TOPIC = 64
ANSWERS = "-answers"

_servers: dict[str, "Server"] = {}  # By address. Reading one takes apprise, which is slow to load.


class Forbidden(RigError):
    """The server's access rules do not allow the request."""


class Server(NamedTuple):
    url: str
    topics: list[str]
    authorization: str  # A header's value. It is for rig's own requests, and never for a button.
    authorities: str | None  # The file of those that may sign its certificate. None if that is not to be checked.
    priority: int

    @property
    def answers(self) -> str:
        """The topic that taps go to."""
        return self.topics[0][: LONGEST_TOPIC - len(ANSWERS)] + ANSWERS


class Message(NamedTuple):
    title: str
    text: str
    slot: str  # A later message with the same slot takes its place on the phone, from ntfy 2.16 on.
    buttons: Sequence[tuple[str, str]] = ()  # Each has its label, and the text that a tap sends.
    is_silent: bool = False


class Received(NamedTuple):
    id: str
    text: str


def is_address(address: str) -> bool:
    return bool(re.match(r"(?i)ntfys?://|https?://ntfy\.sh/", address))


def locate(address: str, env: Mapping[str, str]) -> Server:
    """Read an apprise URL as apprise does. This contacts nobody."""
    if address not in _servers:
        _servers[address] = Server(**_ask_child({"address": address}, address, env))
    return _servers[address]


def publish(server: Server, message: Message, env: Mapping[str, str]) -> None:
    actions = [
        {"action": "http", "label": label, "url": f"{server.url}/{server.answers}", "body": body, "clear": True}
        for label, body in message.buttons
    ]
    fields = {
        "title": message.title,
        "message": message.text,
        "priority": min(server.priority, SILENT) if message.is_silent else server.priority,
        "sequence_id": message.slot,
        "actions": actions,
    }
    for topic in server.topics:
        _request(server, "", env, json.dumps({"topic": topic, **fields}, ensure_ascii=False))


def try_tapping(server: Server, env: Mapping[str, str]) -> None:
    """Raise Forbidden unless a phone, which sends no login with a tap, may write the answers and we may read them."""
    _request(server._replace(authorization=""), f"{server.answers}?cache=no&firebase=no", env, "a test")
    _request(server, f"{server.answers}/json?poll=1&since=1s", env)


def poll(server: Server, after: str | None, env: Mapping[str, str]) -> list[Received]:
    """Return the next messages on the topic of answers. Of a flood, it returns the first part."""
    received = []
    for line in _request(server, f"{server.answers}/json?poll=1&since={after or 'all'}", env).split("\n")[:-1]:
        try:
            event = json.loads(line)
            if re.fullmatch(r"\w{1,64}", event["id"], re.ASCII):
                received.append(Received(event["id"], str(event.get("message", ""))))
        except (ValueError, LookupError, TypeError):
            raise RigError("its reply is not ntfy's") from None
    return received


def _request(server: Server, path: str, env: Mapping[str, str], body: str | None = None) -> str:
    request = {
        "url": f"{server.url}/{path}",
        "body": body,
        "authorization": server.authorization,
        "authorities": server.authorities,
    }
    reply = _ask_child(request, f"://{' '.join([*server.topics, server.authorization])}", env)
    if reply["status"] != 200:
        kind = Forbidden if reply["status"] in FORBIDDEN else RigError
        raise kind(f"ntfy answered with status {reply['status']}")
    return str(reply["text"])


def _ask_child(request: Mapping[str, object], hidden: str, env: Mapping[str, str]) -> dict[str, Any]:
    """Run `ntfy_request`. A child has the team's proxies, and can be given up on. Secrets stay off its command line."""
    command = [*PYTHON, "-m", "supervisor.host.ntfy_request"]
    try:
        result = programs.run(command, seconds=SECONDS, env=env, stdin=json.dumps(request).encode())
    except TimeoutError:
        raise RigError(f"no answer in {SECONDS} seconds") from None
    if result.status:
        raise RigError(tail(without(hidden, result.errors), 1) or "refused")
    return dict(json.loads(result.output))
