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
    """Add to a seat's news. It replaces unread news on the same topic."""
    with store.transaction():
        current = store.seats.get(seat.name)
        if not current:
            return
        earlier = [item for item in current.news if not topic or item.topic != topic]
        unread = (*earlier, News(clean(text).strip(), topic))
        if unread != current.news:
            store.seats.update(current, news=unread)


def about_worktree(store: Store, rig: Rig, seat: Seat, why: str, number: int | None = None) -> None:
    """Tell a seat that its worktree has changed. A blank conversation has seen no files, and is not told."""
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    if not seat.is_agent or seat.focus.blank:
        return
    if why == "followed" and any(item.topic == WORKTREE for item in seat.news):
        return  # What is unread says more.
    add(store, seat, prompts.render("notices/worktree", rig, seat, why=why, number=number), WORKTREE)


def about_salvage(store: Store, rig: Rig, seat: Seat, refs: Sequence[str]) -> None:
    """Tell a seat where its work was salvaged to."""
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    if refs and seat.is_agent and not seat.focus.blank:
        add(store, seat, prompts.render("notices/worktree", rig, seat, why="salvaged", refs=refs), SALVAGE + refs[0])


def forget_worktree(store: Store, name: str, *, salvage_too: bool = True) -> None:
    """Drop the news about a seat's worktree, when the seat learns it in another way or leaves the conversation."""
    with store.transaction():
        seat = store.seats.get(name)
        if not seat:
            return
        outdated = [item for item in seat.news if item.topic == WORKTREE]
        if salvage_too:
            outdated += [item for item in seat.news if item.topic.startswith(SALVAGE)]
        mark_read(store, name, tuple(outdated))


def due(seat: Seat) -> tuple[News, ...]:
    """Return the oldest news, as much as one prompt takes. The rest goes with the next."""
    size = 0
    for count, item in enumerate(seat.news):
        size += len(item.text.encode())
        if count and size > MAX_PREFACE:
            return seat.news[:count]
    return seat.news


def mark_read(store: Store, name: str, read: tuple[News, ...]) -> None:
    """Take news off a seat's unread list."""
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
