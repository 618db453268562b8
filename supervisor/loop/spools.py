"""The first part of a sweep: taking in what the agents have reported, and starting on what they have asked."""

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.host import spool
from supervisor.loop import seat_requests
from supervisor.model.seats import Seat
from supervisor.seats import hooks
from supervisor.seats.failures import Task
from supervisor.workers import Workers, in_one_transaction


def read(context: Context, workers: Workers, seats: Sequence[Seat]) -> bool:
    """Whether any agent had reported anything."""
    reports = []
    asked = []
    for seat in seats:
        with workers.errors(context, "listing its reports", seat):
            items = spool.items(context.home.spool(seat.name))
            told = [item for item in items if item.kind != "call"]
            if told:
                reports.append((seat, told))
            call = next((item for item in items if item.kind == "call"), None)
            if call:
                asked.append((seat, call))
    _apply(context, workers, reports)
    for seat, call in asked:
        task = Task("taking a command from it", seat)
        workers.start([f"call from {seat.name}"], partial(seat_requests.serve, seat=seat.name, item=call), task)
    return bool(reports)


def _apply(context: Context, workers: Workers, reports: list[tuple[Seat, list[spool.Item]]]) -> None:
    """One of each seat's to a commit, so that a crash leaves no more than one to be applied twice."""
    while in_one_transaction(
        context.store, [partial(hooks.apply_report, context.store, seat, items[0]) for seat, items in reports]
    ):
        applied = reports
        reports = []
        for seat, (first, *rest) in applied:
            with workers.errors(context, "removing its reports", seat):
                first.path.unlink(missing_ok=True)
                reports += [(seat, rest)] if rest else []
    for seat, items in reports:
        with workers.errors(context, "reading its reports", seat):
            hooks.drain(context.store, seat, items)
