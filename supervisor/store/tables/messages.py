"""Queries about messages and asks."""

from collections.abc import Sequence
from typing import Unpack

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskChanges
from supervisor.model.messages import Message, MessageChanges
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.store.tables.base import Paged, matching
from supervisor.store.tables.layout import Layout


class Messages(Paged[Message]):
    name = "messages"
    layout = Layout(Message)

    def update(self, message: Message, **changes: Unpack[MessageChanges]) -> Message:
        """Write the named fields. A new reason ends `keys_unread`, which stands for the old one."""
        if "reason" in changes:
            changes.setdefault("keys_unread", False)
        return self._update(message, changes)

    def seats_to_wake(self, before: Message | None, after: Message) -> Sequence[str]:
        return [after.seat]

    def pending(self, seat: str | None = None) -> list[Message]:
        return [message for message in self.where("pending ORDER BY id") if seat in (None, message.seat)]

    def count_pending(self, seat: str) -> int:
        return int(self.database.query("SELECT count(*) FROM messages WHERE pending AND seat = ?", [seat])[0][0])

    def unanswered(self, seat: str) -> list[Message]:
        """List the messages that a seat has read, and whose turn has not ended."""
        return self.where("seat = ? AND answered_at IS NULL AND NOT pending", seat)

    def lately_typed(self, seat: str) -> list[Message]:
        """List the last few messages that were typed into a seat, newest first."""
        return self.where("seat = ? AND typed_at IS NOT NULL ORDER BY typed_at DESC LIMIT 4", seat)

    def count_between(self, sender: str, seat: str, since: float) -> int:
        sql = "SELECT count(*) FROM messages WHERE seat = ? AND sender = ? AND created_at > ?"
        return int(self.database.query(sql, [seat, sender, since])[0][0])

    def last_request(self, seat: str) -> Message | None:
        """Return the last message that was typed into a seat, apart from rig's own."""
        return self.first("seat = ? AND typed_at IS NOT NULL AND sender != ? ORDER BY id DESC", seat, SUPERVISOR)

    def turns_since(self, rig: str, since: float, most: int) -> int:
        """Count, among the latest so many that were typed, those that neither the user nor their schedule sent.

        One whose turn was cut short, as by a provider's limit, has a reason. It may well have cost nothing.
        """
        users_schedules = "SELECT 'schedule-' || id FROM schedules WHERE created_by = ?"
        clause = (
            f"rig = ? AND typed_at IS NOT NULL AND reason = '' AND sender != ? AND sender NOT IN ({users_schedules})"
        )
        sql = f"SELECT typed_at FROM messages WHERE {clause} ORDER BY id DESC LIMIT ?"
        return sum(at > since for (at,) in self.database.query(sql, [rig, HUMAN, HUMAN, most]))

    def latest(self, limit: int, rig: str | None, seat: str | None, before: int | None = None) -> list[Message]:
        clause, values = matching(rig=rig, seat=seat)
        return self.latest_where(clause, values, limit, before)


class Asks(Paged[Ask]):
    name = "asks"
    layout = Layout(Ask, renamed={"message_to_lead": "errand"})

    def update(self, ask: Ask, **changes: Unpack[AskChanges]) -> Ask:
        return self._update(ask, changes)

    def open(self, rig: str | None = None) -> list[Ask]:
        return [ask for ask in self.where("state = 'open' ORDER BY id") if rig in (None, ask.rig)]

    def last_answered(self, rig: str, kind: AskKind, row: int | None = None) -> float:
        """Return when an ask of this kind was last answered, or 0."""
        clause, values = matching(rig=rig, kind=kind, row_id=row, state="answered")
        return float(self.database.query(f"SELECT max(closed_at) FROM asks WHERE {clause}", values)[0][0] or 0)

    def last_answered_by_user(self, row: int) -> float:
        sql = "SELECT max(closed_at) FROM asks WHERE row_id = ? AND answered_by = ?"
        return float(self.database.query(sql, [row, HUMAN])[0][0] or 0)

    def last_closed(self, seat: str, kind: AskKind) -> float:
        sql = "SELECT max(closed_at) FROM asks WHERE seat = ? AND kind = ?"
        return float(self.database.query(sql, [seat, kind])[0][0] or 0)

    def assumed(self, rig: str, since: float, limit: int) -> list[Ask]:
        """List the assumptions that seats have made since a time."""
        clause = "rig = ? AND kind = ? AND created_at >= ? ORDER BY id LIMIT ?"
        return self.where(clause, rig, AskKind.ASSUMPTION, since, limit)

    def answered_by_lead(self, rig: str, since: float, limit: int) -> list[Ask]:
        return self.where("rig = ? AND answered_by = lead AND closed_at >= ? ORDER BY id LIMIT ?", rig, since, limit)

    def of_seat(self, seat: str, limit: int) -> list[Ask]:
        return self.where("seat = ? ORDER BY id DESC LIMIT ?", seat, limit)[::-1]

    def standing(self, rig: str) -> list[Ask]:
        """List the asks whose cause still held at the last look, whether or not they have been answered."""
        return [ask for ask in self.where("cause IS NOT NULL") if ask.rig == rig]

    def latest(self, limit: int, rig: str | None) -> list[Ask]:
        clause, values = matching(rig=rig)
        return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]
