"""A scripted seat's placeholder commits pass every gate like any others, and never land."""

from supervisor.host.git.repository import Git
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules.transitions import Move
from supervisor.runtimes.scripted_agent import PLACEHOLDER
from supervisor.store.store import Store
from supervisor.work.transitions import find, move

REHEARSED = "rehearsed: it passed every gate, and its placeholder commits do not land"


def placeholder_in(git: Git, tip: str, head: str) -> str | None:
    """Find a scripted seat's placeholder among the commits that a head adds."""
    return git.mentioning(f"{tip}..{head}", PLACEHOLDER)


def is_rehearsal(store: Store, row: Row) -> bool:
    """Say whether only scripted seats wrote it. Otherwise it has real work, which must not end here."""
    seats = [store.seats.get(name) for name in row.authors]
    return all(seat and seat.runtime == "scripted" for seat in seats)


def advice(commit: str) -> str:
    remove = f"git rebase --onto {commit[:12]}^ {commit[:12]}"
    return f"Its commit {commit[:12]} is a rehearsal's placeholder, which may not land. Take it out: {remove}"


def finish(store: Store, rig: Rig, row: Row) -> None:
    """Finish a rehearsed row without landing it."""
    with store.transaction():
        row = find(store, row.id)
        if row.state == RowState.ACTIVE:
            unwitnessed = bool(rig.rules.witness.on and row.mission)
            move(
                store, row, Move.ADVANCE, SUPERVISOR, REHEARSED, reason=REHEARSED, merged=None, unwitnessed=unwitnessed
            )
