"""The part of a sweep that types: the next key for each seat, and all of them in one call to tmux."""

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.loop.snapshot import Pass, SweepSnapshot
from supervisor.model.seats import SeatState
from supervisor.seats import delivery
from supervisor.seats.dialogs import DialogAnswerer
from supervisor.seats.observe import ObservedSeat
from supervisor.workers import Workers, in_one_transaction


class MessageTyping:
    def __init__(self, workers: Workers) -> None:
        self.errors = workers.errors
        self.answerers: dict[str, DialogAnswerer] = {}  # By launch.

    def sweep(self, this_pass: Pass) -> None:
        """Choose the next keys for each agent that no job has, and send them all."""
        context = this_pass.context
        snapshot = this_pass.snapshot
        free = [observed for name, observed in this_pass.observed_seats.items() if name not in this_pass.busy]
        agents = [observed for observed in free if observed.seat.is_agent]

        # If many idle seats have messages, their writes share one commit.
        ready = [observed for observed in agents if _is_idle_with_messages(snapshot, observed)]
        steps = [partial(_next_stroke, context, observed, snapshot) for observed in ready]
        strokes = in_one_transaction(context.store, steps) or []
        if strokes:
            agents = [observed for observed in agents if not _is_idle_with_messages(snapshot, observed)]
        strokes += self._one_at_a_time(context, snapshot, agents)
        if any(strokes):
            delivery.send_keys(context, [stroke for stroke in strokes if stroke])

    def _one_at_a_time(
        self, context: Context, snapshot: SweepSnapshot, agents: Sequence[ObservedSeat]
    ) -> list[delivery.Stroke | None]:
        """Choose each seat's keys by itself, so that an error stops no other. A dialog is answered first."""
        earlier_answerers = self.answerers
        self.answerers = {}
        strokes = []
        for observed in agents:
            with self.errors(context, "typing into it", observed.seat):
                dialog = observed.known_dialog()
                if dialog:
                    answerer = earlier_answerers.get(observed.launch.id) or DialogAnswerer()
                    self.answerers[observed.launch.id] = answerer
                    strokes.append(answerer.next_stroke(context, observed, dialog))
                else:
                    strokes.append(_next_stroke(context, observed, snapshot))
        return strokes


def _is_idle_with_messages(snapshot: SweepSnapshot, observed: ObservedSeat) -> bool:
    return observed.activity == SeatState.IDLE and observed.seat.name in snapshot.messages


def _next_stroke(context: Context, observed: ObservedSeat, snapshot: SweepSnapshot) -> delivery.Stroke | None:
    """Choose the keys for a seat that shows no dialog: to interrupt it, to clear its input box, or for a message."""
    for message in snapshot.messages_for(observed.seat):
        reason = snapshot.why_delayed(observed.seat, message)
        if reason and reason != message.reason:
            context.store.messages.update(message, reason=reason)
    if observed.launch.interrupt:
        stroke = delivery.interrupt(context, observed)
    else:
        stroke = delivery.clear_leftover(context, observed)
    if stroke:
        return stroke
    queue = snapshot.sendable(observed.seat)
    return delivery.advance(context, observed, queue) if queue else None
