"""The queue of notifications: one for each cause and destination, tried until it is sent or given up on."""

import hashlib
import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from supervisor.context import Context
from supervisor.host import files, notifier, ntfy, secrets
from supervisor.host.home import Home
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.errors import RigError
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig
from supervisor.model.text import clean
from supervisor.rules import notifications as rules
from supervisor.rules.buttons import offered
from supervisor.seats import screening
from supervisor.work import buttons, proofs

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
MOST_PICTURES = 4
SEALED = "#"
OWN_TOPIC = ".ntfy"


def with_addresses_hidden(home: Home, rig: Rig) -> Rig:
    """Return the rig as it may be stored. An address often holds a token, so it becomes a secret with a name."""
    names = []
    for destination in rig.rules.notify.to:
        if "://" in destination:
            address = destination
            destination = (
                destination.partition("://")[0] + SEALED + hashlib.sha256(destination.encode()).hexdigest()[:8]
            )
            files.write(home.secrets / f".{destination}", address)
        names.append(destination)
    return rig._replace(rules=rig.rules._replace(notify=rig.rules.notify._replace(to=tuple(names))))


def make_topic(home: Home, env: Mapping[str, str], destinations: Collection[str]) -> str | None:
    """Give the address to subscribe to, if `ntfy` is among the destinations. Its name is all that protects a topic."""
    if rules.NTFY not in destinations:
        return None
    with files.locked(home.root / "token.lock"):
        if not (home.secrets / OWN_TOPIC).exists():
            files.write(home.secrets / OWN_TOPIC, f"rig-{os.urandom(16).hex()}")
    topic = rules.public_topic(address(home, env, rules.NTFY))
    return f"https://ntfy.sh/{topic}" if topic else None


def forget_unused(context: Context) -> None:
    """Delete the hidden addresses that no rig uses. The transaction protects a rig that is being stored."""
    with context.store.transaction():
        used = {f".{destination}" for rig in context.store.rigs.all() for destination in rig.rules.notify.to}
        for path in context.home.secrets.glob(f".*{SEALED}*"):
            if path.name not in used:
                path.unlink()


def address(home: Home, env: Mapping[str, str], destination: str) -> str:
    """Return the address that a destination stands for."""
    if destination == rules.DESKTOP or "://" in destination:
        return destination
    if destination == rules.NTFY and not (destination in secrets.read(home.secrets) or env.get(destination)):
        topic = files.last_bytes(home.secrets / OWN_TOPIC, 100).decode()
        if not topic:
            raise RigError("this host has no topic. Run: rig up")
        return f"ntfys://{topic}"
    if SEALED in destination:
        hidden = files.last_bytes(home.secrets / f".{destination}", 1 << 16).decode()
        if not hidden:
            raise RigError("its address is no longer stored. Run: rig up")
        return hidden
    value = secrets.read(home.secrets).get(destination) or env.get(destination, "").strip()
    if not value:
        raise RigError(f"there is no secret or variable {destination}. Store the address: rig secret set {destination}")
    return value


def send(home: Home, env: Mapping[str, str], destination: str, title: str, text: str, *pictures: str) -> str | None:
    """Send one notification. Return what went wrong, or None."""
    try:
        return notifier.send(address(home, env, destination), title, text, pictures, env)
    except RigError as error:
        return str(error)


def queue(context: Context, rig: Rig, new: Notification) -> None:
    """Queue a notification for each destination that has not had one for the same cause."""
    store = context.store
    now = time.time()
    with store.transaction():
        for destination in rig.rules.notify.to:
            old = store.notifications.find(rig.name, destination, new.cause)
            if old and 0 < old.until < now:
                store.notifications.delete(old)
            elif old:
                continue
            store.notifications.add(new._replace(destination=destination, next_at=now))


def _pictures(context: Context, ask: Ask | None) -> list[str]:
    """List the pictures of the latest proof that has any, on the head of the ask's row."""
    row = context.store.rows.get(ask.row_id) if ask else None
    if not row:
        return []
    for proof in reversed(context.store.proofs.of(row.id)):
        paths = [path for path in proofs.paths(context, row.rig, proof) if path.name.lower().endswith(PICTURES)]
        pictures = [str(path) for path in paths if path.is_file()]
        if proof.commit == row.head and pictures:
            return pictures[:MOST_PICTURES]
    return []


def takes_answers(context: Context, rig: Rig, destination: str) -> bool:
    """Say whether the user has turned buttons on, and this is a destination that can have them."""
    if rig.rules.notify.answers and destination in rig.rules.notify.to:
        with suppress(RigError):
            return ntfy.is_address(address(context.home, context.env(rig.name), destination))
    return False


def deliver(context: Context, rig: Rig, destination: str) -> None:
    """Send all that is due for one destination. Each counts its own tries, so one that fails delays no other."""
    store = context.store
    due = _due(context, rig, destination)
    about_buttons = []
    if takes_answers(context, rig, destination):
        for notification in due:
            ask = store.asks.get(notification.ask_id)
            if notification.closes_ask or (ask and offered(ask)):
                about_buttons.append(notification)
    # Each needs a message of its own. Past the first few they are silent, for the reason that others are grouped.
    for position, notification in enumerate(about_buttons):
        failure = _send_about_buttons(context, rig, notification, is_silent=position >= rules.MOST_SEPARATE)
        _record(context, rig, [notification], failure)
    for group in rules.together([notification for notification in due if notification not in about_buttons]):
        _record(context, rig, group, _send_group(context, rig, group))


def _due(context: Context, rig: Rig, destination: str) -> list[Notification]:
    """List what is to be sent now, and drop what is stale."""
    store = context.store
    now = time.time()
    due = []
    for notification in store.notifications.waiting():
        if (notification.rig, notification.destination) == (rig.name, destination):
            ask = store.asks.get(notification.ask_id)
            settled = ask and ask.state != AskState.OPEN
            if settled or 0 < notification.until < now or destination not in rig.rules.notify.to:
                store.notifications.update(notification, next_at=None)
            elif (notification.next_at or 0) <= now:
                due.append(notification)
    return due


def _words(context: Context, rig: Rig, group: Sequence[Notification]) -> list[str]:
    return [clean(screening.without_secrets(context, rig, context.store.mask(part))) for part in rules.words(group)]


def _send_group(context: Context, rig: Rig, group: Sequence[Notification]) -> str | None:
    is_text_only = len(group) > 1 or group[0].tries >= rules.TRIES_WITH_FILES
    attached = [] if is_text_only else _pictures(context, context.store.asks.get(group[0].ask_id))
    return send(context.home, context.env(rig.name), group[0].destination, *_words(context, rig, group), *attached)


def _send_about_buttons(context: Context, rig: Rig, notification: Notification, *, is_silent: bool) -> str | None:
    """Send an ask with its buttons, or the notice that they are closed. Return what went wrong, or None."""
    env = context.env(rig.name)
    try:
        url = address(context.home, env, notification.destination)
        if notification.closes_ask:
            buttons.send_closing(rig, url, env, notification.closes_ask, *_words(context, rig, [notification]))
            return None
        obstacle = buttons.obstacle(url, env)
        if obstacle:
            text = f"{notification.text}\n\nThis has no buttons, because {obstacle}"
            return _send_group(context, rig, [notification._replace(text=text)])
        ask = context.store.asks.get(notification.ask_id)
        if not ask or not offered(ask):  # It has just been settled.
            return None
        buttons.send(context, rig, url, notification, ask, is_silent=is_silent)
    except RigError as error:
        return str(error)
    pictures = _pictures(context, ask)
    if pictures:  # The ask has arrived, so it is not sent again for their sake.
        send(context.home, env, notification.destination, notification.title, f"For ask {ask.id}", *pictures)
    return None


def _record(context: Context, rig: Rig, group: Sequence[Notification], failure: str | None) -> None:
    store = context.store
    with store.transaction():
        for notification in group:
            if failure:
                _retry_later(context, rig, notification, failure)
            else:
                store.notifications.update(notification, next_at=None, last_error="")
                store.log("notification.sent", rig, to=notification.destination, cause=notification.cause)


def _retry_later(context: Context, rig: Rig, notification: Notification, failure: str) -> None:
    store = context.store
    destination = notification.destination
    tries = notification.tries + 1
    again = time.time() + rules.wait_after(tries) if tries < rules.MOST_TRIES else None
    store.notifications.update(notification, tries=tries, next_at=again, last_error=failure)
    if tries == 1:
        store.log("notification.delayed", rig, to=destination, cause=notification.cause, reason=failure)
    if not again and not any(ask.kind == AskKind.NOTIFY for ask in store.asks.open(rig.name)):
        text = f"A notification to {destination} was given up on: {failure}. Test it: rig doctor --notify"
        asks.raise_ask(store, Ask(rig.name, AskKind.NOTIFY, text))
