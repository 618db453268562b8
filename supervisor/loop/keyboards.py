"""The part of a sweep that types: the next key for each seat, and all of them in one call to tmux."""

from collections.abc import Sequence
from functools import partial

from supervisor.loop.care import Facts
from supervisor.loop.workers import Workers, at_once
from supervisor.model.records import SeatState
from supervisor.seats import delivery
from supervisor.seats.site import Site
from supervisor.seats.watch import View


def sweep(site: Site, workers: Workers, views: Sequence[View], facts: Facts) -> None:
    agents = {view.seat.name: view for view in views if view.seat.is_agent}
    ready = [view for name, view in agents.items() if name in facts.mail and view.doing == SeatState.IDLE]
    strokes = at_once(site.store, [partial(next_stroke, site, view, facts) for view in ready]) or []
    for view in ready if strokes else ():
        del agents[view.seat.name]
    for name, view in agents.items():
        with workers.guard(name):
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
