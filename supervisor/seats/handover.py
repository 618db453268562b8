"""Moving a seat to a fresh conversation, from a hand-over note: its own, else a peer's, else only the facts."""

import time
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.seats import Relay, RelayStage, Seat, SeatState
from supervisor.model.text import listed
from supervisor.rules import actions
from supervisor.seats import workspace
from supervisor.spec import prompts
from supervisor.store.store import Store

CANNOT_WRITE = (SeatState.STUCK, SeatState.LIMITED, SeatState.FAILED, SeatState.STOPPED)
MAX_NOTE = 20_000  # With the role prompt, it must fit one argument of 128 KiB.


def set_stage(store: Store, seat: Seat, relay: Relay, actor: str = SUPERVISOR) -> Seat:
    with store.transaction():
        store.log(f"relay.{relay.stage}", seat, actor, reason=relay.why, by=relay.by)
        return store.seats.update(seat, relay=relay._replace(at=time.time()))


def advance(store: Store, rig: Rig, seat: Seat, between_turns: bool, peers: Sequence[Seat]) -> bool:
    """Take the next step, if one is due. `peers` are free to write a note. Returns whether anything was done."""
    relay = seat.relay
    if relay.stage == RelayStage.WANTED:
        if not between_turns and seat.state not in CANNOT_WRITE:
            return False
        writer = seat if between_turns else None
    else:
        request = store.messages.get(relay.message)
        gave_up = relay.stage == RelayStage.SELF and seat.state in CANNOT_WRITE
        if request and not (request.answered_at or gave_up or time.time() - relay.at > rig.rules.stuck_after):
            return False
        writer = None
    if not writer and relay.stage != RelayStage.PEER:
        writer = next(iter(peers), None)
    with store.transaction():
        now = store.seats.get(seat.name)
        if now and now.relay == relay:
            withdraw_request(store, relay)
            if writer:
                request = messages.notify(
                    store, rig, writer, "relay", {"about": seat, "row": store.rows.owned_by(seat.name)}
                )
                stage = RelayStage.SELF if writer is seat else RelayStage.PEER
                set_stage(store, seat, relay._replace(stage=stage, message=request.id, by=writer.name))
            else:
                set_stage(store, seat, Relay(RelayStage.READY, relay.why))
    return True


def withdraw_request(store: Store, relay: Relay) -> None:
    request = store.messages.get(relay.message)
    if request and request.pending and not request.pastes:
        messages.drop(store, request, "the note is no longer needed")


def compose(context: Context, rig: Rig, seat: Seat) -> Seat:
    """Store the note, with the facts as they now stand. Without git's, it is still better than none."""
    store = context.store
    tree = workspace.of(rig, seat)
    row = store.rows.owned_by(seat.name)
    try:
        commits = tree.subjects(tree.tip(rig.rules.tip_of(row.base if row else rig.rules.trunk)), tree.head())[-15:]
        dirty = listed(tree.dirty(), 30)
    except RigError as error:
        commits = []
        dirty = f"not known ({error})"
    messages = [message for message in store.messages.latest(30, None, seat.name) if message.typed_at]
    exchanges = [message for message in messages if message.sender != SUPERVISOR][-3:]
    values = {"relay": seat.relay, "row": row, "commits": commits, "dirty": dirty, "exchanges": exchanges}
    since = store.assignments.last_ending(seat.name, time.time())
    done = store.actions.of(row.id) if row else store.actions.without_row(seat.name, since, actions.ACTIONS_IN_DIGEST)
    note = prompts.render("notices/hand-over", rig, seat, steps=actions.digest(done), **values)
    return store.seats.update(seat, note=note.encode()[:MAX_NOTE].decode(errors="ignore"))
