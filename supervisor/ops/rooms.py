"""Speaking in a rig's room, and reading it."""

from supervisor.model.rooms import Post
from supervisor.model.text import accept, iso
from supervisor.ops import OpenTo, messages, operation
from supervisor.planning import rooms
from supervisor.session import Data, Session


def _view(post: Post) -> Data:
    return {key: getattr(post, key) for key in ("id", "rig", "channel", "sender", "to", "text")} | {"at": iso(post.at)}


@operation(open_to=OpenTo.SEATS)
def say(session: Session, text: str, rig: str | None) -> Data:
    store = session.store
    found = session.rig(rig)
    text = accept(text, "message", limit=rooms.MAX_POST)
    with store.transaction():
        named, unknown = rooms.addressees(text, store.seats.all(found.name))
        post = rooms.say(store, found, session.actor, text, named)
    session.wake_for(found)
    held = {name: why for name in post.to if (why := messages.held_up(session, session.context.seat(name)))}
    return _view(post) | {"unknown": unknown, "not_running": list(held)}


@operation(open_to=OpenTo.SEATS)
def log(session: Session, rig: str | None, since: int | None, limit: int) -> Data:
    """The latest; or with `since`, the first ones after that post."""
    found = session.rig(rig).name
    store = session.store
    room = store.rooms.get(found)  # First, so that an answer which it no longer waits for is among the posts.
    posts = store.posts.latest(found, limit) if since is None else store.posts.following(found, since, limit)
    return {
        "rig": found,
        "posts": list(map(_view, posts)),
        "waiting_for": [call.seat for call in room.calls] if room else [],
    }


@operation(open_to=OpenTo.SEATS)
def list_rooms(session: Session) -> list[Data]:
    store = session.store
    found = []
    for rig in store.rigs.all():
        room = store.rooms.get(rig.name)
        last = store.posts.latest(rig.name, 1)
        found.append(
            {"rig": rig.name, "kind": rig.kind, "title": room.title or None if room else None}
            | {"posts": store.posts.count(rig.name), "at": iso(last[0].at) if last else None}
            | {
                "text": last[0].text if last else None,
                "waiting_for": [call.seat for call in room.calls] if room else [],
            }
        )
    return found
