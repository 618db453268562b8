"""What cancelling some rows does to the others. The user is told this first, and it is what then happens."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from supervisor.model.rows import Row
from supervisor.model.text import listed
from supervisor.rules import waits


class Effects(NamedTuple):
    """The other open rows that a cancel bears on."""

    children: list[Row]  # Those of a cancelled epic. They are cancelled with it.
    emptied: list[Row]  # Epics that have no child left, open or done. They are cancelled too.
    thinned: list[Row]  # Epics that lose a child, and keep another.
    stranded: list[Row]  # They come after a cancelled row, so they stop, and the user is asked.
    behind: list[Row]  # They wait for a stranded row.
    freed: list[Row]  # They were blocked on a cancelled row, and go on without it.
    rig: str = ""  # That of the cancelled rows. Any other is named.


def effects(chosen: Collection[int], rows: Sequence[Row], with_done_child: Collection[int]) -> Effects:
    """Work out the effects on the open `rows` of every rig. `with_done_child` are the epics that have one."""
    by_number = {row.id: row for row in rows}
    gone = set(chosen)
    open_children = {row.id: by_number.keys() & row.children for row in rows if row.children}
    children = waits.reachable(gone, open_children) - gone
    gone |= children
    emptied = _emptied(gone, by_number, with_done_child)
    gone |= emptied
    left = [row for row in rows if row.id not in gone]
    stranded = {row.id for row in left if gone.intersection(row.after)}
    behind = waits.reachable(stranded, waits.waiters({row.id: row.awaited for row in left})) - stranded
    return Effects(
        children=[row for row in rows if row.id in children],
        emptied=[row for row in rows if row.id in emptied],
        thinned=[row for row in left if gone.intersection(row.children)],
        stranded=[row for row in left if row.id in stranded],
        behind=[row for row in left if row.id in behind],
        freed=[row for row in left if row.blocked.on_row in gone and row.id not in stranded],
    )


def _emptied(gone: set[int], rows: dict[int, Row], with_done_child: Collection[int]) -> set[int]:
    epics = [row for row in rows.values() if row.children and row.id not in with_done_child]
    ended = set(gone)
    while True:
        new = set()
        for epic in epics:
            open_children = rows.keys() & set(epic.children)
            if epic.id not in ended and open_children and open_children <= ended:
                new.add(epic.id)
        if not new:
            return ended - gone
        ended |= new


def describe(found: Effects) -> list[str]:
    """Put the effects into words, with one sentence for each kind."""
    kinds = [
        (found.children, "Cancelled too, as part of a cancelled epic"),
        (found.emptied, "Cancelled too, as an epic with no child left"),
        (found.stranded, "Stopped for want of a cancelled row, until you say whether to go on without it"),
        (found.behind, "Kept waiting behind what is stopped"),
        (found.freed, "No longer blocked, and going on without the cancelled work"),
        (found.thinned, "An epic that ends without the cancelled work, so you are asked before anything follows it"),
    ]
    return [f"{words}: {listed((_named(row, found.rig) for row in rows), 20)}." for rows, words in kinds if rows]


def _named(row: Row, rig: str) -> str:
    summary = row.summary if len(row.summary) <= 60 else f"{row.summary[:57]}..."
    of_rig = f" of {row.rig}" if rig and row.rig != rig else ""
    return f"row {row.id}{of_rig} ({summary})"
