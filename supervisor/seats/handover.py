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
from supervisor.seats import recording, workspace
from supervisor.spec import prompts
from supervisor.store.store import Store

CANNOT_WRITE = (SeatState.STUCK, SeatState.LIMITED, SeatState.FAILED, SeatState.STOPPED)
MAX_NOTE = 20_000  # With the role prompt, it must fit one argument of 128 KiB.


def set_stage(store: Store, seat: Seat, relay: Relay, actor: str = SUPERVISOR) -> Seat:
    """Store a relay's new stage, and log it."""
    with store.transaction():
        store.log(f"relay.{relay.stage}", seat, actor, reason=relay.why, by=relay.by)
        return store.seats.update(seat, relay=relay._replace(at=time.time()))


def advance(store: Store, rig: Rig, seat: Seat, between_turns: bool, peers: Sequence[Seat]) -> bool:
    """Take a relay's next step, and return whether one was due. `peers` are the seats that are free to write a note."""
    if not _is_step_due(store, rig, seat, between_turns):
        return False
    relay = seat.relay
    writer = _next_writer(seat, between_turns, peers)
    with store.transaction():
        current = store.seats.get(seat.name)
        if current and current.relay == relay:
            withdraw_request(store, relay)
            if writer:
                _request_note(store, rig, seat, writer)
            else:
                set_stage(store, seat, Relay(RelayStage.READY, relay.why))
    return True


def _is_step_due(store: Store, rig: Rig, seat: Seat, between_turns: bool) -> bool:
    relay = seat.relay
    if relay.stage == RelayStage.WANTED:
        return between_turns or seat.state in CANNOT_WRITE
    request = store.messages.get(relay.message)
    if not request or request.answered_at:
        return True
    if relay.stage == RelayStage.SELF and seat.state in CANNOT_WRITE:
        return True
    return time.time() - relay.at > rig.rules.stuck_after


def _next_writer(seat: Seat, between_turns: bool, peers: Sequence[Seat]) -> Seat | None:
    """Choose whom to ask for the note: first the seat itself, then one other, then nobody."""
    if seat.relay.stage == RelayStage.WANTED and between_turns:
        return seat
    if seat.relay.stage != RelayStage.PEER and peers:
        return peers[0]
    return None


def _request_note(store: Store, rig: Rig, seat: Seat, writer: Seat) -> None:
    request = messages.notify(store, rig, writer, "relay", {"about": seat, "row": store.rows.owned_by(seat.name)})
    stage = RelayStage.SELF if writer is seat else RelayStage.PEER
    set_stage(store, seat, seat.relay._replace(stage=stage, message=request.id, by=writer.name))


def withdraw_request(store: Store, relay: Relay) -> None:
    """Drop the request for a note, if it has not been typed yet."""
    request = store.messages.get(relay.message)
    if request and request.pending and not request.pastes:
        messages.drop(store, request, "the note is no longer needed")


def compose(context: Context, rig: Rig, seat: Seat) -> Seat:
    """Store the hand-over note, with the facts as they now stand. If git fails, the note goes without git's facts."""
    store = context.store
    tree = workspace.of(rig, seat)
    row = store.rows.owned_by(seat.name)
    try:
        commits = tree.subjects(tree.tip(rig.rules.tip_of(row.base if row else rig.rules.trunk)), tree.head())[-15:]
        dirty = listed(tree.dirty(), 30)
    except RigError as error:
        commits = []
        dirty = f"not known ({error})"
    typed = [message for message in store.messages.latest(30, None, seat.name) if message.typed_at]
    exchanges = [message for message in typed if message.sender != SUPERVISOR][-3:]
    values = {"relay": seat.relay, "row": row, "commits": commits, "dirty": dirty, "exchanges": exchanges}
    recording.try_to_catch_up(context, seat)
    since = store.assignments.last_ending(seat.name, time.time())
    taken_actions = (
        store.actions.of(row.id) if row else store.actions.without_row(seat.name, since, actions.ACTIONS_IN_DIGEST)
    )
    note = prompts.render("notices/hand-over", rig, seat, steps=actions.digest(taken_actions), **values)
    return store.seats.update(seat, note=note.encode()[:MAX_NOTE].decode(errors="ignore"))
