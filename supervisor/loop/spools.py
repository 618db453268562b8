"""The first part of a sweep: taking in what the agents have reported, and starting on what they have asked."""

from collections.abc import Sequence
from functools import partial

from supervisor.host import spool
from supervisor.loop import calls
from supervisor.loop.workers import Workers, at_once
from supervisor.model.records import Seat
from supervisor.seats import hooks
from supervisor.seats.failures import Task
from supervisor.seats.site import Site


def read(site: Site, workers: Workers, seats: Sequence[Seat]) -> bool:
    """Whether any agent had reported anything."""
    reports, asked = [], []
    for seat in seats:
        with workers.guard(site, "listing its reports", seat):
            items = spool.items(site.home.spool(seat.name))
            if told := [item for item in items if item.kind != "call"]:
                reports.append((seat, told))
            if call := next((item for item in items if item.kind == "call"), None):
                asked.append((seat, call))
    apply(site, workers, reports)
    for seat, call in asked:
        task = Task("taking a command from it", seat)
        workers.start([f"call from {seat.name}"], partial(calls.serve, seat=seat.name, item=call), task)
    return bool(reports)


def apply(site: Site, workers: Workers, reports: list[tuple[Seat, list[spool.Item]]]) -> None:
    """One of each seat's to a commit, so that a crash leaves no more than one to be applied twice."""
    while at_once(site.store, [partial(hooks.take_in, site.store, seat, items[0]) for seat, items in reports]):
        applied, reports = reports, []
        for seat, (first, *rest) in applied:
            with workers.guard(site, "removing its reports", seat):
                first.path.unlink(missing_ok=True)
                reports += [(seat, rest)] if rest else []
    for seat, items in reports:
        with workers.guard(site, "reading its reports", seat):
            hooks.drain(site.store, seat, items)
