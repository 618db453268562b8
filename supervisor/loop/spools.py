"""The first part of a sweep: applying what the agents have reported, and starting the commands that they have sent."""

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.host import spool
from supervisor.loop import seat_requests
from supervisor.model.seats import Seat
from supervisor.seats import hooks
from supervisor.seats.failures import Task
from supervisor.workers import Workers, in_one_transaction

Reports = list[tuple[Seat, list[spool.Item]]]  # Each seat that has any, with its own in order.


def read(context: Context, workers: Workers, seats: Sequence[Seat]) -> bool:
    """Apply the seats' reports, and start on each one's next command. Return whether there were any reports."""
    reports = []
    commands = []
    for seat in seats:
        with workers.errors(context, "listing its reports", seat):
            items = spool.items(context.home.spool(seat.name))
            own_reports = [item for item in items if item.kind != "call"]
            if own_reports:
                reports.append((seat, own_reports))
            own_commands = [item for item in items if item.kind == "call"]
            if own_commands:
                commands.append((seat, own_commands[0]))
    _apply(context, workers, reports)
    for seat, command in commands:
        job = partial(seat_requests.serve, seat=seat.name, item=command)
        workers.start([f"call from {seat.name}"], job, Task("taking a command from it", seat))
    return bool(reports)


def _apply(context: Context, workers: Workers, reports: Reports) -> None:
    """Apply the reports, in shared commits while many seats have some.

    A commit has only one of each seat's, so that a crash leaves no more than one to be applied twice.
    """
    while _apply_first_of_each(context, reports):
        reports = _delete_first_of_each(context, workers, reports)
    for seat, items in reports:
        with workers.errors(context, "reading its reports", seat):
            hooks.drain(context.store, seat, items)


def _apply_first_of_each(context: Context, reports: Reports) -> bool:
    steps = [partial(hooks.apply_report, context.store, seat, items[0]) for seat, items in reports]
    return in_one_transaction(context.store, steps) is not None


def _delete_first_of_each(context: Context, workers: Workers, reports: Reports) -> Reports:
    remaining = []
    for seat, (first, *rest) in reports:
        with workers.errors(context, "removing its reports", seat):
            first.path.unlink(missing_ok=True)
            if rest:
                remaining.append((seat, rest))
    return remaining
