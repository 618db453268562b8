"""Rooms and their posts, as callers see them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.rooms import Post, Room
from supervisor.model.text import iso
from supervisor.rules import mentions
from supervisor.store.store import Store


class PostView(TypedDict):
    """Something said in a rig's room. `to` has the seats that it gave a turn."""

    id: int
    rig: str
    channel: str
    sender: str
    to: list[str]
    text: str
    at: str


class NewPostView(PostView):
    """A post, with the names in it that are nobody's, and the seats named that are not running."""

    unknown: list[str]
    not_running: list[str]


class AnsweredPostView(NewPostView):
    replies: list[PostView]


class RoomView(TypedDict):
    """Some of a room's posts, and the seats that have yet to answer."""

    rig: str
    posts: list[PostView]
    has_older: bool
    waiting_for: list[str]


class RoomEntryView(TypedDict):
    """A room in the list of rooms, with its last post."""

    rig: str
    kind: str
    title: str | None
    posts: int
    at: str | None
    text: str | None
    waiting_for: list[str]


def post_view(post: Post) -> PostView:
    return {
        "id": post.id,
        "rig": post.rig,
        "channel": post.channel,
        "sender": post.sender,
        "to": list(post.to),
        "text": post.text,
        "at": iso(post.at),
    }


def called_in(store: Store, posts: Sequence[PostView]) -> dict[int, list[mentions.Mention]]:
    """Return, by post, the mentions that gave a seat a turn."""
    known = {agent.name: agent for agent in mentions.agents_among(store.seats.all())}
    called = {}
    for post in posts:
        agents = [known.get(name) or _removed_seat(name) for name in post["to"]]
        found = mentions.find(post["text"], agents, post["rig"]) if agents else []
        called[post["id"]] = [mention for mention in found if mention.seats]
    return called


def _removed_seat(name: str) -> mentions.Addressee:
    local_name, _, rig = name.partition("@")
    pod, _, member = local_name.partition("-")
    return mentions.addressee(pod, member, rig)


def room_view(store: Store, rig: str, since: int | None, limit: int, before: int | None = None) -> RoomView:
    room = store.rooms.get(rig)  # First, so that an answer which it no longer waits for is among the posts.
    posts = store.posts.latest(rig, limit, before=before) if since is None else store.posts.following(rig, since, limit)
    return {
        "rig": rig,
        "posts": [post_view(post) for post in posts],
        "has_older": bool(posts and store.posts.latest(rig, 1, before=posts[0].id)),
        "waiting_for": _awaited(room),
    }


def room_entry_view(store: Store, rig: Rig) -> RoomEntryView:
    room = store.rooms.get(rig.name)
    latest = store.posts.latest(rig.name, 1)
    return {
        "rig": rig.name,
        "kind": rig.kind,
        "title": room.title if room and room.title else None,
        "posts": store.posts.count(rig.name),
        "at": iso(latest[0].at) if latest else None,
        "text": latest[0].text if latest else None,
        "waiting_for": _awaited(room),
    }


def _awaited(room: Room | None) -> list[str]:
    return list(dict.fromkeys(turn.seat for turn in room.turns_under_way)) if room else []
