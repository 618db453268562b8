"""With no check, nothing lands until the user has said that it may."""

from collections.abc import Sequence

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules.holds import UNTESTED
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import holding
from supervisor.work.transitions import block_on_ask, find, move

QUESTION = (
    "No tests were found, so there is no check. May rows land untested until the project has some?\n"
    "To give a check instead, set `check:` in rig.yaml (rig init writes one) and run: rig up"
)


def allowed(rig: Rig) -> bool:
    """Say whether the user lets rows land with no check."""
    return rig.rules.untested or rig.trunk_check.waived


def _open_ask(store: Store, rig: Rig) -> Ask | None:
    return next((ask for ask in store.asks.open(rig.name) if ask.kind == AskKind.UNTESTED), None)


def block(store: Store, rig: Rig, row: Row) -> None:
    """Block the row on the one ask that all such rows share."""
    with store.transaction():
        current = find(store, row.id)
        if current.moved_at == row.moved_at and not allowed(store.rigs.get(rig.name) or rig):
            block_on_ask(store, current, _open_ask(store, rig) or Ask(rig.name, AskKind.UNTESTED, QUESTION), SUPERVISOR)


def release(store: Store, rig: Rig, rows: Sequence[Row]) -> None:
    """Let the rows go on once there is a check, or the user has said that none is wanted."""
    if not (rig.rules.check or allowed(rig)):
        return
    on_hold = [row for row in rows if UNTESTED in row.holds]
    is_any_blocked = any(
        row.state == RowState.BLOCKED and row.blocked.on_ask and row.current_stage.kind == StageKind.LAND
        for row in rows
    )
    if not (on_hold or (is_any_blocked and _open_ask(store, rig))):
        return
    with store.transaction():
        for row in on_hold:
            holding.lift(store, row, [UNTESTED])
        ask = _open_ask(store, rig)
        if ask:
            asks.close(store, ask, None)
            for row in store.rows.blocked_on(ask):
                move(store, row, Move.UNBLOCK, SUPERVISOR)
