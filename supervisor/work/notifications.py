"""The queue of notifications: one for each cause and destination, tried until it is sent or given up on."""

import hashlib
import os
import time
from collections.abc import Collection, Mapping

from supervisor.context import Context
from supervisor.host import files, notifier, secrets
from supervisor.host.home import Home
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.errors import RigError
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig
from supervisor.model.text import clean
from supervisor.rules import notifications as rules
from supervisor.seats import screening
from supervisor.work import proofs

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


def deliver(context: Context, rig: Rig, destination: str) -> None:
    """Send all that is due for one destination. Each counts its own tries, so one that fails delays no other."""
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
    for group in rules.together(due):
        is_text_only = len(group) > 1 or group[0].tries >= rules.TRIES_WITH_FILES
        attached = [] if is_text_only else _pictures(context, store.asks.get(group[0].ask_id))
        title, text = (clean(screening.without_secrets(context, rig, store.mask(part))) for part in rules.words(group))
        failure = send(context.home, context.env(rig.name), destination, title, text, *attached)
        with store.transaction():
            for notification in group:
                if failure:
                    _retry_later(context, rig, notification, failure)
                else:
                    store.notifications.update(notification, next_at=None, last_error="")
                    store.log("notification.sent", rig, to=destination, cause=notification.cause)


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
