"""What a seat is told with its next prompt, at no turn's cost.

News stays with the seat until a prompt that carried it has been read. So a paste that is typed again, or that went
with a crash, neither loses it nor tells it twice.
"""

from collections.abc import Sequence

from supervisor.model.messages import News
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import clean
from supervisor.rules.envelope import MAX_PREFACE
from supervisor.store.store import Store

WORKTREE = "worktree"
SALVAGE = "salvage of "


def add(store: Store, seat: Seat, text: str, topic: str = "") -> None:
    """It replaces unread news on the same topic."""
    with store.transaction():
        now = store.seats.get(seat.name)
        if now:
            earlier = [item for item in now.news if not (topic and item.topic == topic)]
            unread = (*earlier, News(clean(text).strip(), topic))
            if unread != now.news:
                store.seats.update(now, news=unread)


def about_worktree(store: Store, rig: Rig, seat: Seat, why: str, number: int | None = None) -> None:
    """A conversation in which nothing has been said has seen no files."""
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    if not seat.is_agent or seat.focus.blank:
        return
    if why == "followed" and any(item.topic == WORKTREE for item in seat.news):
        return  # What is unread says more.
    add(store, seat, prompts.render("notices/worktree", rig, seat, why=why, number=number), WORKTREE)


def about_salvage(store: Store, rig: Rig, seat: Seat, refs: Sequence[str]) -> None:
    from supervisor.spec import prompts

    if refs and seat.is_agent and not seat.focus.blank:
        add(store, seat, prompts.render("notices/worktree", rig, seat, why="salvaged", refs=refs), SALVAGE + refs[0])


def forget_worktree(store: Store, name: str, *, salvage_too: bool = True) -> None:
    """When the seat learns it in another way, or leaves the conversation that it was meant for."""
    with store.transaction():
        seat = store.seats.get(name)
        if seat:
            moot = [
                one for one in seat.news if one.topic == WORKTREE or (salvage_too and one.topic.startswith(SALVAGE))
            ]
            mark_read(store, name, tuple(moot))


def due(seat: Seat) -> tuple[News, ...]:
    """The oldest news, as much as one prompt takes. The rest goes with the next."""
    size = 0
    for count, item in enumerate(seat.news):
        size += len(item.text.encode())
        if count and size > MAX_PREFACE:
            return seat.news[:count]
    return seat.news


def mark_read(store: Store, name: str, read: tuple[News, ...]) -> None:
    if not read:
        return
    with store.transaction():
        seat = store.seats.get(name)
        if seat:
            unread = list(seat.news)
            for item in read:
                if item in unread:
                    unread.remove(item)
            store.seats.update(seat, news=tuple(unread))
