"""Ending what an agent started for a row that it no longer holds. Its CLI stays, with what the CLI runs for itself."""

import time

from supervisor.context import Context
from supervisor.host import processes
from supervisor.model.seats import Launch, Seat, SeatState
from supervisor.seats import process_tree
from supervisor.store.store import Store

LAST_HOOK_EXITS = 0.3  # The hook that reported the end of the turn may still be running.
NOTICED_WITHIN = 10  # By the CLI that had started them.


def end(context: Context, seat: Seat, before: float | None = None) -> None:
    """Those started before that time, or else up to the end of the last turn. A new turn may begin at any moment."""
    launch = context.store.launches.get(seat.launch)
    if not launch or not launch.pid or not launch.ready_at or not seat.is_agent:
        return
    began = min(launch.ready_at, launch.prompt_at or launch.ready_at)
    ended = before or _turn_ended_at(seat, launch)
    found = processes.left_behind(process_tree.TAG, launch.id, launch.pid, began, ended) | process_tree.orphans(
        context, seat, began, ended
    )
    found = processes.outlast(found, LAST_HOOK_EXITS)
    if found:
        context.store.log(
            "seat.processes_ended", seat, processes=processes.names(found)[:20]
        )  # First, for `just_ended`.
        processes.end(processes.with_descendants(found))
    if launch.leftovers_before:
        context.store.launches.update(launch, leftovers_before=None)


def end_after_turn(store: Store, seat: Seat) -> None:
    """For a seat that goes from one row to the next inside a turn, when its commands cannot be told apart."""
    launch = store.launches.get(seat.launch)
    if launch:
        store.launches.update(launch, leftovers_before=time.time())


def just_ended(store: Store, seat: Seat) -> bool:
    latest = store.events.latest(1, type="seat.processes_ended", seat=seat.name)
    return bool(latest) and time.time() - latest[0].at < NOTICED_WITHIN


def _turn_ended_at(seat: Seat, launch: Launch) -> float:
    return launch.hook_at if launch.hook == SeatState.IDLE else seat.rested_at
