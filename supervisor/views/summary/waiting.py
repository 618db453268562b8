"""What needs the user, what is stuck and why, and what is being worked on."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.text import excerpt, iso
from supervisor.rules.backlog import Backlog
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.views.asks import AskView, ask_view
from supervisor.work import queue_state, wait_graph

MOST_NAMED = 100  # Rows behind one ask.


class RankedAskView(AskView):
    """An ask, with the rows that cannot finish until it is settled."""

    rows_waiting: int
    waiting: list[int]  # The first of them.


class StuckView(TypedDict):
    """A row that does not move, and does not merely wait for its turn or for another row."""

    id: int
    summary: str
    reason: str
    ask: int | None  # The one that it waits for.
    rows_waiting: int  # How many other rows wait for it.
    since: str


class InProgressView(TypedDict):
    id: int
    summary: str
    stage: str
    owner: str | None


def ranked_asks(session: Session, backlog: Backlog) -> list[RankedAskView]:
    """List the open asks. The one with the most work behind it is first, then the one with the most pressing work."""
    ranks = {row.id: row.priority.rank for row in backlog.queue.rows}
    behind = {ask.id: sorted(backlog.behind(ask)) for ask in backlog.asks}

    def order(number: int) -> tuple[int, int, int]:
        most_pressing = max((ranks.get(row, 0) for row in behind[number]), default=0)
        return -len(behind[number]), -most_pressing, number

    asks = [ask.for_seats() if session.caller else ask for ask in backlog.asks]
    return [
        {**ask_view(ask), "rows_waiting": len(behind[ask.id]), "waiting": behind[ask.id][:MOST_NAMED]}
        for ask in sorted(asks, key=lambda ask: order(ask.id))
    ]


def read_backlog(store: Store, rig: Rig) -> Backlog:
    return Backlog(rig, queue_state.read(store, rig), store.asks.open(rig.name), wait_graph.outside(store, rig))


def _held_up_elsewhere(store: Store, backlog: Backlog) -> dict[int, str]:
    if not backlog.queue.elsewhere:
        return {}
    causes: dict[int, str] = {}
    for other in store.rigs.all():
        if other.name != backlog.rig.name:
            causes |= read_backlog(store, other).held_up()
    return causes


def stuck_views(store: Store, backlog: Backlog) -> list[StuckView]:
    return [
        {
            "id": stuck.row.id,
            "summary": stuck.row.summary,
            "reason": excerpt(stuck.reason, 400),
            "ask": stuck.ask.id if stuck.ask else None,
            "rows_waiting": stuck.behind,
            "since": iso(stuck.row.moved_at),
        }
        for stuck in backlog.stuck(_held_up_elsewhere(store, backlog))
    ]


def in_progress(rows: Sequence[Row], stuck: Sequence[StuckView]) -> list[InProgressView]:
    stuck_numbers = {entry["id"] for entry in stuck}
    return [
        {"id": row.id, "summary": row.summary, "stage": row.stage, "owner": row.owner}
        for row in rows
        if row.state == RowState.ACTIVE and row.id not in stuck_numbers
    ]


def halts(session: Session, rig: Rig) -> list[str]:
    """Say what stops the whole team, or all that would land on a branch."""
    reasons = []
    if rig.state == RigState.DOWN:
        reasons.append(f"The rig is down, so no row moves. Start it: rig up {rig.name}")
    elif rig.state == RigState.PAUSED:
        reasons.append(f"The rig is paused, so no row starts or lands. To go on: rig resume {rig.name}")
    elif not session.watching()(rig.leader):
        reasons.append("The supervisor is not running, so no row moves. Start it: rig supervisor start")
    for branch, breakage in rig.broken_trunks.items():
        fix = session.store.rows.get(breakage.row)
        fixing = f" Row {fix.id} is to fix it." if fix and not fix.finished else ""
        reasons.append(f"{branch} fails its check, so only a fix can land there.{fixing}")
    return reasons
