"""A rig's room: what is said there, which seats that gives a turn, and bringing their answers back."""

import time
from collections.abc import Sequence
from typing import Any, Unpack

from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.messages import Message, MessageState, Notice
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
MISSED_BYTES = 12_000  # A message is typed in full only up to 16 KiB.
MAX_POST = 256 << 10


def room_of(store: Store, rig: str) -> Room:
    """Return a rig's room, creating it if need be."""
    room = store.rooms.get(rig)
    if room:
        return room
    with store.transaction():
        return store.rooms.get(rig) or store.rooms.add(Room(rig, updated_at=time.time()))


def save(store: Store, room: Room, **changes: Unpack[RoomChanges]) -> Room:
    room = room._replace(**changes)
    changes["busy"] = bool(room.turns_under_way or room.step.kind)
    changes["updated_at"] = time.time()
    return store.rooms.update(room, **changes)


def post(
    store: Store, rig: Rig, sender: str, text: str, channel: str = MAIN, to: Sequence[str] = (), caucus_topic: str = ""
) -> Post:
    """Add a post to the room. It gives nobody a turn."""
    new_post = store.posts.add(Post(rig.name, channel, sender, text, tuple(to), time.time(), caucus_topic=caucus_topic))
    store.log("room.said", rig, sender, post=new_post.id, channel=channel, text=text[:200])
    return new_post


def _missed(store: Store, rig: Rig, seat: Seat, since: int) -> tuple[list[Post], bool]:
    """Return the latest posts that the seat has not seen, as many as fit, and whether any were left out."""
    posts = store.posts.latest(rig.name, MISSED_POSTS + 1, since=since)
    kept: list[Post] = []
    others = [missed for missed in reversed(posts) if missed.sender != seat.name]
    for missed in others[:MISSED_POSTS]:
        if kept and sum(len(shown.text.encode()) + 40 for shown in (*kept, missed)) > MISSED_BYTES:
            break
        kept.insert(0, missed)
    return kept, len(kept) < len(others) or len(posts) > MISSED_POSTS


def give_turn(
    store: Store, rig: Rig, room: Room, name: str, purpose: Purpose, sender: str = SUPERVISOR, **values: Any
) -> Room:
    """Give a seat a turn. `purpose` names its prompt."""
    seat = store.seats.get(name)
    if not seat:
        return room
    if purpose == Purpose.CHAT and _add_to_unread_turn(store, rig, room, seat, sender):
        calls = tuple(turn._replace(is_parked=False) if turn.seat == name else turn for turn in room.calls)
    else:
        since = room.seen.get(name, 0)
        text = _prompt(rig, seat, purpose, *_missed(store, rig, seat, since), values)
        message = messages.post(store, seat, text, sender, notice=Notice.ROOM)
        calls = (*room.calls, RoomTurn(name, message.id, purpose, since))
    return save(store, room, calls=calls, seen=room.seen | {name: store.posts.newest_id()})


def _prompt(rig: Rig, seat: Seat, purpose: Purpose, posts: list[Post], more: bool, values: dict[str, Any]) -> str:
    shown = [{"by": speaker(post.sender, rig.name), "text": post.text, "channel": post.channel} for post in posts]
    about_room = {
        "posts": shown,
        "more": more,
        "first_post": posts[0].id if posts else 0,
        "room": rig.name,
        "is_guest": seat.rig != rig.name,
        "me": seat.member,
    }
    return prompts.render(f"rooms/{purpose}", rig, seat, **about_room, **values)


def _add_to_unread_turn(store: Store, rig: Rig, room: Room, seat: Seat, sender: str) -> bool:
    """Put the new posts in the seat's last message, so that a busy seat pays for one turn. Say whether that was done.

    It is not done if typing has begun, or if any post would have to be left out.
    """
    turns = [turn for turn in room.calls if turn.seat == seat.name]
    if not turns or turns[-1].purpose != Purpose.CHAT:
        return False
    unread = store.messages.get(turns[-1].message)
    if not unread or unread.state != MessageState.QUEUED or unread.pastes:
        return False
    posts, more = _missed(store, rig, seat, turns[-1].since)
    if more:
        return False
    text = _prompt(rig, seat, Purpose.CHAT, posts, more, {})
    store.messages.update(unread, text=text, sender=HUMAN if unread.sender == HUMAN else sender)
    return True


def _forget(store: Store, room: Room, old: RoomTurn) -> Room:
    """Remove a turn that the seat never read. Its posts count as unseen again."""
    seen = room.seen | {old.seat: min(old.since, room.seen.get(old.seat, 0))}
    return save(store, room, calls=tuple(turn for turn in room.calls if turn != old), seen=seen)


def speaker(name: str, room: str | None = None) -> str:
    """Return the name that a room shows for a seat. In a rig's `room`, a seat of another rig keeps its full name."""
    local_name, _, rig = name.partition("@")
    if room and rig and rig != room:
        return name
    return local_name.removeprefix("council-")


def say(store: Store, rig: Rig, sender: str, text: str, to: Sequence[str] | None = None) -> Post:
    """Post, and give a turn to the seats in `to`. By default those are the ones that the text mentions."""
    with store.transaction():
        room = room_of(store, rig.name)
        named = mentions.mentions(text, store.seats.all(), rig.name)[0] if to is None else to
        named = [name for name in named if name != sender]
        turns_left = len(named) if sender == HUMAN else max(0, rig.rules.room_turns - room.turns)
        new_post = post(store, rig, sender, text, to=named[:turns_left])
        is_first_over_limit = bool(named[turns_left:]) and room.turns <= rig.rules.room_turns
        room = save(store, room, turns=0 if sender == HUMAN else room.turns + len(named))
        for name in new_post.to:
            room = give_turn(store, rig, room, name, Purpose.CHAT, sender)
        if is_first_over_limit:  # After the turns, whose messages are sure to have room only for the latest post.
            spent = f"The agents have had their {rig.rules.room_turns} turns with each other"
            skipped = listed(speaker(name, rig.name) for name in named[turns_left:])
            post(store, rig, SUPERVISOR, f"{spent}, so {skipped} was not called. Say something to go on.")
    return new_post


def _away(seat: Seat | None) -> bool:
    return not seat or seat.state == SeatState.FAILED or seat.wanted != DesiredState.UP


def _waits_for_start(turn: RoomTurn, message: Message | None, seat: Seat | None) -> bool:
    """Say whether a turn is a mention that its seat will read when it is started."""
    if turn.purpose != Purpose.CHAT or not message or not seat:
        return False
    return message.pending and _away(seat) and seat.wanted != DesiredState.GONE


def has_news(store: Store, rig: Rig) -> bool:
    """Say whether a room can go on. This is asked in every sweep, so it writes nothing."""
    room = store.rooms.get(rig.name)
    if not room:
        return False
    for turn in room.calls:
        message = store.messages.get(turn.message)
        seat = store.seats.get(turn.seat)
        if turn.is_parked:
            if not _waits_for_start(turn, message, seat):
                return True
        elif not message or message.answered_at or _away(seat):
            return True
    return room.busy and not room.turns_under_way


def _park_and_unpark(store: Store, rig: Rig, room: Room) -> Room:
    """Set aside the mentions of seats that are not running, and take up those of seats that run again."""
    calls = []
    newly_parked = []
    for turn in room.calls:
        seat = store.seats.get(turn.seat)
        is_parked = _waits_for_start(turn, store.messages.get(turn.message), seat)
        if is_parked and not turn.is_parked:
            newly_parked.append(turn.seat)
        calls.append(turn._replace(is_parked=is_parked))
    for name in dict.fromkeys(newly_parked):
        post(store, rig, SUPERVISOR, f"{speaker(name, rig.name)} is not running. It gets this when it starts.")
    return save(store, room, calls=tuple(calls))


def collect(store: Store, rig: Rig, room: Room) -> list[tuple[RoomTurn, str | None]]:
    """Return the turns that have ended, with their answers. A turn that was cut short is asked for again."""
    ended: list[tuple[RoomTurn, str | None]] = []
    room = _park_and_unpark(store, rig, room)
    for turn in room.turns_under_way:
        message = store.messages.get(turn.message)
        seat = store.seats.get(turn.seat)
        is_away = _away(seat)
        if message and not message.answered_at and not is_away:
            continue
        others = tuple(other for other in room.calls if other != turn)
        if message and message.answered_at and not message.reason:
            room = save(store, room, calls=others)
            ended.append((turn, message.answer or ""))
        elif message and seat and not is_away and turn.tries < MAX_TRIES:
            again = messages.post(store, seat, message.text, message.sender, notice=Notice.ROOM)
            room = save(store, room, calls=(*others, turn._replace(message=again.id, tries=turn.tries + 1)))
        else:
            room = _give_up_on(store, rig, room, turn, message, seat)
            ended.append((turn, None))
    return ended


def _give_up_on(store: Store, rig: Rig, room: Room, turn: RoomTurn, message: Message | None, seat: Seat | None) -> Room:
    """End a turn that will get no answer, and say why in the room."""
    if message and message.state == MessageState.QUEUED:
        messages.drop(store, message, "the seat is not running")
    if message and not _away(seat):
        why = message.reason
    elif seat:
        why = f"it is {seat.state}"
    else:
        why = "it is gone"
    post(store, rig, SUPERVISOR, f"{speaker(turn.seat, rig.name)} did not answer: {why}")
    if not message or not message.typed_at:
        return _forget(store, room, turn)
    return save(store, room, calls=tuple(other for other in room.calls if other != turn))


def post_answer(store: Store, rig: Rig, turn: RoomTurn, answer: str) -> None:
    """Post a seat's answer, unless it has just said the same with `rig room say`."""
    message = store.messages.get(turn.message)
    asked_at = message.created_at if message else 0
    posted = [
        recent.text
        for recent in store.posts.latest(rig.name, 20)
        if recent.sender == turn.seat and recent.at > asked_at
    ]
    if answer.strip() and answer.strip() not in posted:
        say(store, rig, turn.seat, answer.strip())
    elif not posted:
        post(
            store,
            rig,
            SUPERVISOR,
            f"{speaker(turn.seat, rig.name)} ended its turn without an answer. See: rig capture {turn.seat}",
        )


def interrupt(store: Store, rig: Rig, actor: str) -> bool:
    """Stop every turn and the council's step. Say whether anything was going on."""
    with store.transaction():
        room = room_of(store, rig.name)
        if not room.busy:
            return False
        for turn in room.calls:
            message = store.messages.get(turn.message)
            seat = store.seats.get(turn.seat)
            if not message or message.answered_at:
                continue
            launch = store.launches.get(seat.launch) if seat and message.typed_at else None
            if launch:
                store.launches.update(launch, interrupt=True)
            if message.pending:
                messages.drop(store, message, f"{actor} interrupted it")
                room = _forget(store, room, turn)
        post(store, rig, SUPERVISOR, f"The {room.step.kind} was interrupted." if room.step.kind else "Interrupted.")
        save(store, room, calls=(), step=CouncilStep())
    return True


def addressees(text: str, seats: list[Seat], room: str) -> tuple[list[str], list[str]]:
    """Return the seats that a text mentions, and the unknown names.

    An unknown name is refused if it opens the text or names a rig. Elsewhere `@word` may be only a word.
    """
    named, unknown = mentions.mentions(text, seats, room)
    for name in unknown:
        if "@" in name or text.lstrip().startswith(f"@{name}"):
            known: set[str] = set()
            for agent in mentions.agents_among(seats):
                known |= agent.short_names if agent.rig == room and "@" not in name else {agent.name}
            raise RigError(f"There is nobody called {name} here, so nothing was said. {suggest(name, known)}")
    return named, unknown
