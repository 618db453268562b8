"""The part of a sweep that types: the next key for each seat, and all of them in one call to tmux."""

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.loop.recovery import SweepSnapshot
from supervisor.model.seats import SeatState
from supervisor.rules import dialog_menus
from supervisor.seats import delivery
from supervisor.seats.dialogs import DialogAnswerer
from supervisor.seats.observe import ObservedSeat
from supervisor.workers import Workers, in_one_transaction


class MessageTyping:
    def __init__(self, workers: Workers) -> None:
        self.errors = workers.errors
        self.answerers: dict[str, DialogAnswerer] = {}  # By launch.

    def sweep(self, context: Context, views: Sequence[ObservedSeat], facts: SweepSnapshot) -> None:
        agents = {view.seat.name: view for view in views if view.seat.is_agent}
        ready = [view for name, view in agents.items() if name in facts.mail and view.activity == SeatState.IDLE]
        strokes = (
            in_one_transaction(context.store, [partial(_next_stroke, context, view, facts) for view in ready]) or []
        )
        for view in ready if strokes else ():
            del agents[view.seat.name]
        earlier = self.answerers
        self.answerers = {}
        for view in agents.values():
            with self.errors(context, "typing into it", view.seat):
                dialog = dialog_menus.recognise(view.screen, view.screen_state, view.runtime.dialogs)
                if dialog:
                    answerer = earlier.get(view.launch.id) or DialogAnswerer()
                    self.answerers[view.launch.id] = answerer
                    strokes.append(answerer.next_stroke(context, view, dialog))
                else:
                    strokes.append(_next_stroke(context, view, facts))
        if any(strokes):
            delivery.send_keys(context, [stroke for stroke in strokes if stroke])


def _next_stroke(context: Context, view: ObservedSeat, facts: SweepSnapshot) -> delivery.Stroke | None:
    for message in facts.mail.get(view.seat.name, ()):
        why = facts.held_up(view.seat, message)
        if why and why != message.reason:
            context.store.messages.update(message, reason=why)
    stroke = (delivery.interrupt if view.launch.interrupt else delivery.clear_leftover)(context, view)
    if not stroke and (queue := facts.sendable(view.seat)):
        return delivery.advance(context, view, queue)
    return stroke
