"""Queries about rooms and their posts."""

from typing import Unpack

from supervisor.model.rooms import Post, Room, RoomChanges
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


class Rooms(Table[Room]):
    name = "rooms"
    layout = Layout(Room, renamed={"last_ask_reported": "told", "summarized_at": "summed_at"})
    key = "rig"

    def update(self, room: Room, **changes: Unpack[RoomChanges]) -> Room:
        return self._update(room, changes)


class Posts(Table[Post]):
    name = "posts"
    layout = Layout(Post)

    def latest(self, rig: str, limit: int, since: int = 0, before: int | None = None) -> list[Post]:
        return self.latest_where("rig = ? AND id > ?", [rig, since], limit, before)

    def following(self, rig: str, since: int, limit: int) -> list[Post]:
        """List the posts after the one with this id."""
        return self.where("rig = ? AND id > ? ORDER BY id LIMIT ?", rig, since, limit)

    def count(self, rig: str) -> int:
        return int(self.database.query("SELECT count(*) FROM posts WHERE rig = ?", [rig])[0][0])
