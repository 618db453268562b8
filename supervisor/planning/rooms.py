"""A rig's room: what is said there, whom that calls on, and bringing their answers back."""

import time
from collections.abc import Sequence
from typing import Any, Unpack

from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.messages import MessageState, Notice
from supervisor.model.names import HUMAN, MAIN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rooms import CouncilStep, Post, Purpose, Room, RoomChanges, RoomTurn
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.text import listed, suggest
from supervisor.rules import mentions
from supervisor.spec import prompts
from supervisor.store.store import Store

MAX_TRIES = 3
MISSED_POSTS = 50
MISSED_BYTES = 12_000  # A message is typed whole only up to 16 KiB.
MAX_POST = 256 << 10


def room_of(store: Store, rig: str) -> Room:
    room = store.rooms.get(rig)
    if room:
        return room
    with store.transaction():
        return store.rooms.get(rig) or store.rooms.add(Room(rig, updated_at=time.time()))


def save(store: Store, room: Room, **changes: Unpack[RoomChanges]) -> Room:
    room = room._replace(**changes)
    changes["busy"] = bool(room.calls or room.step.kind)
    changes["updated_at"] = time.time()
    return store.rooms.update(room, **changes)


def post(
    store: Store, rig: Rig, sender: str, text: str, channel: str = MAIN, to: Sequence[str] = (), caucus_topic: str = ""
) -> Post:
    made = store.posts.add(Post(rig.name, channel, sender, text, tuple(to), time.time(), caucus_topic=caucus_topic))
    store.log("room.said", rig, sender, post=made.id, channel=channel, text=text[:200])
    return made


def _missed(store: Store, room: Room, seat: Seat) -> tuple[list[Post], bool]:
    """The latest always, and as many before it as fit. Also whether any were left out."""
    posts = store.posts.latest(room.rig, MISSED_POSTS + 1, since=room.seen.get(seat.name, 0))
    kept: list[Post] = []
    others = [one for one in reversed(posts) if one.sender != seat.name]
    for one in others[:MISSED_POSTS]:
        if kept and sum(len(each.text.encode()) + 40 for each in (*kept, one)) > MISSED_BYTES:
            break
        kept.insert(0, one)
    return kept, len(kept) < len(others) or len(posts) > MISSED_POSTS


def give_turn(
    store: Store, rig: Rig, room: Room, name: str, purpose: Purpose, sender: str = SUPERVISOR, **values: Any
) -> Room:
    """Give a seat a turn. `purpose` names its prompt."""
    seat = store.seats.get(name)
    if not seat:
        return room
    for old in room.calls:
        message = store.messages.get(old.message)
        if (
            (old.seat, old.purpose) == (name, Purpose.CHAT) == (name, purpose)
            and message
            and message.state == MessageState.QUEUED
        ):
            messages.drop(store, message, "a later message carries it")  # So that a busy seat pays for one turn.
            sender = HUMAN if message.sender == HUMAN else sender
            room = _forget(store, room, old)
    posts, more = _missed(store, room, seat)
    shown = [{"by": speaker(one.sender), "text": one.text, "channel": one.channel} for one in posts]
    text = prompts.render(f"rooms/{purpose}", rig, seat, posts=shown, more=more, me=seat.member, **values)
    made = RoomTurn(
        name, messages.post(store, seat, text, sender, notice=Notice.ROOM).id, purpose, room.seen.get(name, 0)
    )
    return save(store, room, calls=(*room.calls, made), seen=room.seen | {name: store.posts.newest_id()})


def _forget(store: Store, room: Room, old: RoomTurn) -> Room:
    """The seat never read it, and so has still missed what it held."""
    seen = room.seen | {old.seat: min(old.since, room.seen.get(old.seat, 0))}
    return save(store, room, calls=tuple(one for one in room.calls if one != old), seen=seen)


def speaker(name: str) -> str:
    return name.partition("@")[0].removeprefix("council-")


def say(store: Store, rig: Rig, sender: str, text: str, to: Sequence[str] | None = None) -> Post:
    """It costs a turn only to those whom it is for: by default, those that it mentions."""
    with store.transaction():
        room = room_of(store, rig.name)
        named = mentions.mentions(text, store.seats.all(rig.name))[0] if to is None else to
        named = [name for name in named if name != sender]
        left = len(named) if sender == HUMAN else max(0, rig.rules.room_turns - room.turns)
        made = post(store, rig, sender, text, to=named[:left])
        if named[left:] and room.turns <= rig.rules.room_turns:
            spent = f"The agents have had their {rig.rules.room_turns} turns with each other"
            skipped = listed(map(speaker, named[left:]))
            post(store, rig, SUPERVISOR, f"{spent}, so {skipped} was not called. Say something to go on.")
        room = save(store, room, turns=0 if sender == HUMAN else room.turns + len(named))
        for name in made.to:
            room = give_turn(store, rig, room, name, Purpose.CHAT, sender)
    return made


def _away(seat: Seat | None) -> bool:
    return not seat or seat.state == SeatState.FAILED or seat.wanted != DesiredState.UP


def has_news(store: Store, rig: Rig, seats: Sequence[Seat]) -> bool:
    """Asked in every sweep, so it writes nothing."""
    room = store.rooms.get(rig.name)
    if not room or not room.busy:
        return False
    named = {seat.name: seat for seat in seats}
    messages = [store.messages.get(one.message) for one in room.calls]
    return not messages or any(not one or one.answered_at or _away(named.get(one.seat)) for one in messages)


def collect(store: Store, rig: Rig, room: Room) -> list[tuple[RoomTurn, str | None]]:
    """The calls that have ended, with their answers. A turn that was cut short is asked for again."""
    ended: list[tuple[RoomTurn, str | None]] = []
    for one in room.calls:
        message = store.messages.get(one.message)
        seat = store.seats.get(one.seat)
        lost = _away(seat)
        if message and not message.answered_at and not lost:
            continue
        others = tuple(other for other in room.calls if other != one)
        unread = not (message and message.typed_at)
        if message and message.answered_at and not message.reason:
            room = save(store, room, calls=others)
            ended.append((one, message.answer or ""))
        elif message and seat and not lost and one.tries < MAX_TRIES:
            again = messages.post(store, seat, message.text, message.sender, notice=Notice.ROOM)
            room = save(store, room, calls=(*others, one._replace(message=again.id, tries=one.tries + 1)))
        else:
            if message and message.state == MessageState.QUEUED:
                messages.drop(store, message, "the seat is not running")
            why = message.reason if message and not lost else f"it is {seat.state if seat else 'gone'}"
            post(store, rig, SUPERVISOR, f"{speaker(one.seat)} did not answer: {why}")
            room = _forget(store, room, one) if unread else save(store, room, calls=others)
            ended.append((one, None))
    return ended


def post_answer(store: Store, rig: Rig, one: RoomTurn, answer: str) -> None:
    """A seat that has just said the same with `rig room say` is not heard twice."""
    message = store.messages.get(one.message)
    asked_at = message.created_at if message else 0
    said = [each.text for each in store.posts.latest(rig.name, 20) if each.sender == one.seat and each.at > asked_at]
    if answer.strip() and answer.strip() not in said:
        say(store, rig, one.seat, answer.strip())
    elif not said:
        post(
            store, rig, SUPERVISOR, f"{speaker(one.seat)} ended its turn without an answer. See: rig capture {one.seat}"
        )


def interrupt(store: Store, rig: Rig, actor: str) -> bool:
    """Whether anything was going on."""
    with store.transaction():
        room = room_of(store, rig.name)
        if not room.busy:
            return False
        for one in room.calls:
            message = store.messages.get(one.message)
            seat = store.seats.get(one.seat)
            if not message or message.answered_at:
                continue
            if message.typed_at and seat and (live := store.launches.get(seat.launch)):
                store.launches.update(live, interrupt=True)
            if message.pending:
                messages.drop(store, message, f"{actor} interrupted it")
                room = _forget(store, room, one)
        post(store, rig, SUPERVISOR, f"The {room.step.kind} was interrupted." if room.step.kind else "Interrupted.")
        save(store, room, calls=(), step=CouncilStep())
    return True


def addressees(text: str, seats: list[Seat]) -> tuple[list[str], list[str]]:
    """A line that opens with a name was meant for somebody. Elsewhere `@word` may be only a word."""
    named, unknown = mentions.mentions(text, seats)
    if unknown and text.lstrip().startswith(f"@{unknown[0]}"):
        known = {"all", *(name for seat in seats if seat.is_agent for name in mentions.names(seat))}
        raise RigError(f"There is nobody called {unknown[0]} here, so nothing was said. {suggest(unknown[0], known)}")
    return named, unknown
