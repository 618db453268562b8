"""Sending an ask to ntfy with a button for each option. `ops/taps.py` collects the taps."""

import os
import time
from collections.abc import Mapping

from supervisor.context import Context
from supervisor.host import ntfy
from supervisor.model.asks import Ask
from supervisor.model.notifications import Button, Notification
from supervisor.model.rigs import Rig
from supervisor.model.text import clean
from supervisor.rules import buttons, notifications
from supervisor.seats import screening


def obstacle(address: str, env: Mapping[str, str]) -> str | None:
    """Say why an ntfy address can have no buttons, if it cannot. It raises if the server cannot be asked."""
    server = ntfy.locate(address, env)
    if server.url == notifications.PUBLIC_SERVER and not server.authorization:
        is_guessable = any(len(topic) < notifications.SHORTEST_TOPIC for topic in server.topics)
        return "anybody who guesses the topic could tap them. Use `to: ntfy`" if is_guessable else None
    try:
        ntfy.try_tapping(server, env)
    except ntfy.Forbidden:
        return (
            f"the server must let everyone write to TOPIC{ntfy.ANSWERS}, and rig's user read it. "
            f"There, run: ntfy access everyone TOPIC{ntfy.ANSWERS} write-only"
        )
    return None


def send(context: Context, rig: Rig, address: str, notification: Notification, ask: Ask, *, is_silent: bool) -> None:
    """Send an ask as it is now. Its buttons are stored first, since the server may take it and then not say so."""
    store = context.store
    env = context.env(rig.name)
    options = buttons.offered(ask)
    mask = screening.secrets_mask(context, rig, "\n".join([ask.text, *options]))
    shown = {option: clean(mask(store.mask(option))) for option in options}
    pages = buttons.pages(ask, notifications.heading(ask), clean(mask(store.mask(ask.text))), shown)
    taps = {option: f"rig {os.urandom(16).hex()}" for option in options}
    with store.transaction():
        fingerprint = buttons.fingerprint(ask, store.rows.get(ask.row_id))
        for option, tap in taps.items():
            digest = buttons.digest(tap)
            store.buttons.add(
                Button(rig.name, notification.destination, ask.id, option, digest, fingerprint, time.time())
            )
    for position, page in enumerate(pages):
        actions = [(label, taps[option]) for label, option in page.buttons]
        slot = _slot(rig, ask.id, position)
        message = ntfy.Message(notification.title, page.text, slot, actions, is_silent or position > 0)
        ntfy.publish(ntfy.locate(address, env), message, env)


def send_closing(rig: Rig, address: str, env: Mapping[str, str], ask_id: int, title: str, text: str) -> None:
    """Put what became of an ask in the place of its notification."""
    ntfy.publish(ntfy.locate(address, env), ntfy.Message(title, text, _slot(rig, ask_id, 0), is_silent=True), env)


def _slot(rig: Rig, ask_id: int, page: int) -> str:
    return f"{rig.name[:32]}-{ask_id}-{page}"
