"""Ending what an agent started for a row that it no longer owns. Its CLI stays, with what the CLI runs for itself."""

import time

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import processes
from supervisor.model.seats import Launch, Seat, SeatState
from supervisor.seats import process_tree
from supervisor.store.store import Store

LAST_HOOK_EXITS = 0.3  # The hook that reported the end of the turn may still be running.
NOTICED_WITHIN = 10  # By the CLI that had started them.


def end(context: Context, seat: Seat, before: float | None = None) -> None:
    """End the processes that were started before that time, or else before the last turn ended.

    Later ones are spared, since a new turn may begin at any moment.
    """
    launch = context.store.launches.get(seat.launch)
    if not launch or not launch.pid or not launch.ready_at or not seat.is_agent:
        return
    since = min(launch.ready_at, launch.prompt_at or launch.ready_at)
    until = before or _turn_ended_at(seat, launch)
    detaches = runtimes.of(seat).detaches_servers
    tagged = processes.left_behind(process_tree.TAG, launch.id, launch.pid, since, until, detaches_servers=detaches)
    untagged = process_tree.orphans(context, seat, since, until)
    left_over = processes.outlast(tagged | untagged, LAST_HOOK_EXITS)
    if left_over:
        # The event comes first, so that `just_ended` is true by the time the CLI notices.
        context.store.log("seat.processes_ended", seat, processes=processes.names(left_over)[:20])
        processes.end(processes.with_descendants(left_over))
    if launch.leftovers_before:
        context.store.launches.update(launch, leftovers_before=None)


def end_after_turn(store: Store, seat: Seat) -> None:
    """Have what a seat has started so far ended when its turn is over.

    This is for a seat that goes from one row to the next inside a turn, when its commands cannot be told apart.
    """
    launch = store.launches.get(seat.launch)
    if launch:
        store.launches.update(launch, leftovers_before=time.time())


def just_ended(store: Store, seat: Seat) -> bool:
    """Say whether some of a seat's processes were ended a moment ago."""
    latest = store.events.latest(1, type="seat.processes_ended", seat=seat.name)
    return bool(latest) and time.time() - latest[0].at < NOTICED_WITHIN


def _turn_ended_at(seat: Seat, launch: Launch) -> float:
    return launch.hook_at if launch.hook == SeatState.IDLE else seat.rested_at
