"""The part of a sweep that types: the next key for each seat, and all of them in one call to tmux."""

from collections.abc import Sequence
from functools import partial

from supervisor.loop.care import Facts
from supervisor.loop.workers import Workers, at_once
from supervisor.model import menus
from supervisor.model.records import SeatState
from supervisor.seats import delivery
from supervisor.seats.dialogs import Answerer
from supervisor.seats.site import Site
from supervisor.seats.watch import View


class Keyboards:
    def __init__(self, workers: Workers) -> None:
        self.guard = workers.guard
        self.answerers: dict[str, Answerer] = {}  # By launch.

    def sweep(self, site: Site, views: Sequence[View], facts: Facts) -> None:
        agents = {view.seat.name: view for view in views if view.seat.is_agent}
        ready = [view for name, view in agents.items() if name in facts.mail and view.doing == SeatState.IDLE]
        strokes = at_once(site.store, [partial(next_stroke, site, view, facts) for view in ready]) or []
        for view in ready if strokes else ():
            del agents[view.seat.name]
        earlier, self.answerers = self.answerers, {}
        for view in agents.values():
            with self.guard(site, "typing into it", view.seat):
                if dialog := menus.recognise(view.screen, view.sight, view.runtime.dialogs):
                    answerer = earlier.get(view.launch.id) or Answerer()
                    self.answerers[view.launch.id] = answerer
                    strokes.append(answerer.next_stroke(site, view, dialog))
                else:
                    strokes.append(next_stroke(site, view, facts))
        if any(strokes):
            delivery.strike(site, [stroke for stroke in strokes if stroke])


def next_stroke(site: Site, view: View, facts: Facts) -> delivery.Stroke | None:
    for message in facts.mail.get(view.seat.name, ()):
        if (why := facts.held_up(view.seat, message)) and why != message.reason:
            site.store.messages.update(message, reason=why)
    stroke = (delivery.interrupt if view.launch.interrupt else delivery.clear_leftover)(site, view)
    if not stroke and (queue := facts.sendable(view.seat)):
        return delivery.advance(site, view, queue)
    return stroke
