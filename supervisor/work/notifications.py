"""The queue of notifications: one for each cause and destination, tried until it is sent or given up on."""

import hashlib
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path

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
    """As it may be stored. An address often holds a token, so it goes among the secrets and leaves only a name."""
    names = []
    for word in rig.rules.notify.to:
        if "://" in word:
            address = word
            word = word.partition("://")[0] + SEALED + hashlib.sha256(word.encode()).hexdigest()[:8]
            files.write(home.secrets / f".{word}", address)
        names.append(word)
    return rig._replace(rules=rig.rules._replace(notify=rig.rules.notify._replace(to=tuple(names))))


def make_topic(home: Home, env: Mapping[str, str], words: Collection[str]) -> str | None:
    """Give the address to subscribe to, if `ntfy` is among the destinations. Its name is all that protects a topic."""
    if rules.NTFY not in words:
        return None
    with files.locked(home.root / "token.lock"):
        if not (home.secrets / OWN_TOPIC).exists():
            files.write(home.secrets / OWN_TOPIC, f"rig-{os.urandom(16).hex()}")
    topic = rules.public_topic(address(home, env, rules.NTFY))
    return f"https://ntfy.sh/{topic}" if topic else None


def forget_unused(context: Context) -> None:
    """In a transaction, as is sealing, so that an address is not taken from a rig that is being stored."""
    with context.store.transaction():
        used = {f".{word}" for rig in context.store.rigs.all() for word in rig.rules.notify.to}
        for path in context.home.secrets.glob(f".*{SEALED}*"):
            if path.name not in used:
                path.unlink()


def address(home: Home, env: Mapping[str, str], word: str) -> str:
    if word == rules.DESKTOP or "://" in word:
        return word
    if word == rules.NTFY and not (word in secrets.read(home.secrets) or env.get(word)):
        topic = files.last_bytes(home.secrets / OWN_TOPIC, 100).decode()
        if not topic:
            raise RigError("this host has no topic. Run: rig up")
        return f"ntfys://{topic}"
    if SEALED in word and not (found := files.last_bytes(home.secrets / f".{word}", 1 << 16).decode()):
        raise RigError("its address is no longer stored. Run: rig up")
    if SEALED not in word and not (found := secrets.read(home.secrets).get(word) or env.get(word, "").strip()):
        raise RigError(f"there is no secret or variable {word}. Store the address: rig secret set {word}")
    return found


def send(home: Home, env: Mapping[str, str], word: str, title: str, text: str, *pictures: str) -> str | None:
    try:
        return notifier.send(address(home, env, word), title, text, pictures, env)
    except RigError as error:
        return str(error)


def queue(context: Context, rig: Rig, new: Notification) -> None:
    store = context.store
    now = time.time()
    with store.transaction():
        for word in rig.rules.notify.to:
            old = store.notifications.find(rig.name, word, new.cause)
            if old and 0 < old.until < now:
                store.notifications.delete(old)
            elif old:
                continue
            store.notifications.add(new._replace(destination=word, next_at=now))


def _pictures(context: Context, ask: Ask | None) -> list[str]:
    """Of the latest proof that has any, on the commit that is in question."""
    if not ask or not (row := context.store.rows.get(ask.row_id)):
        return []
    for proof in reversed(context.store.proofs.of(row.id)):
        paths = [path for path in proofs.paths(context, row.rig, proof) if path.name.lower().endswith(PICTURES)]
        if proof.commit == row.head and (found := list(map(str, filter(Path.is_file, paths)))):
            return found[:MOST_PICTURES]
    return []


def deliver(context: Context, rig: Rig, word: str) -> None:
    """All that is due for one destination. Each keeps its own count, so one that is refused holds up no other."""
    store = context.store
    now = time.time()
    ripe = []
    for one in store.notifications.waiting():
        if (one.rig, one.destination) == (rig.name, word):
            ask = store.asks.get(one.ask_id)
            settled = ask and ask.state != AskState.OPEN
            if settled or 0 < one.until < now or word not in rig.rules.notify.to:
                store.notifications.update(one, next_at=None)
            elif (one.next_at or 0) <= now:
                ripe.append(one)
    for group in rules.together(ripe):
        bare = group[1:] or group[0].tries >= rules.TRIES_WITH_FILES
        attached = [] if bare else _pictures(context, store.asks.get(group[0].ask_id))
        title, text = (clean(screening.without_secrets(context, rig, store.mask(part))) for part in rules.words(group))
        trouble = send(context.home, context.env(rig.name), word, title, text, *attached)
        with store.transaction():
            for one in group:
                if trouble:
                    _put_off(context, rig, one, trouble)
                else:
                    store.notifications.update(one, next_at=None, last_error="")
                    store.log("notification.sent", rig, to=word, cause=one.cause)


def _put_off(context: Context, rig: Rig, one: Notification, trouble: str) -> None:
    store = context.store
    word = one.destination
    tries = one.tries + 1
    again = time.time() + rules.wait_after(tries) if tries < rules.MOST_TRIES else None
    store.notifications.update(one, tries=tries, next_at=again, last_error=trouble)
    if tries == 1:
        store.log("notification.delayed", rig, to=word, cause=one.cause, reason=trouble)
    if not again and not any(ask.kind == AskKind.NOTIFY for ask in store.asks.open(rig.name)):
        text = f"A notification to {word} was given up on: {trouble}. Test it: rig doctor --notify"
        asks.raise_ask(store, Ask(rig.name, AskKind.NOTIFY, text))
