"""The processes of one launch, with those whose tags macOS hides."""

from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.context import Context
from supervisor.host import processes
from supervisor.model.seats import Launch, Seat

if TYPE_CHECKING:
    from supervisor.host.processes import Process

TAG = "RIG_LAUNCH_ID"
STARTS_WITHIN = 30  # Seconds from recording a launch until tmux has started its process.


def is_alive(launch: Launch) -> bool:
    """Say whether the process id that was recorded for the agent is still the agent's."""
    ours_at = launch.ready_at or launch.started_at + STARTS_WITHIN
    return launch.pid is not None and processes.carries(launch.pid, TAG, launch.id, ours_at)


def running_launches(context: Context) -> dict[str, str]:
    """Return the seat of each launch that has a process on this machine, by the launch's id."""
    environments = processes.environments_with("RIG_HOME", str(context.home.root))
    return {env[TAG]: env.get("RIG_SEAT", "") for env in environments if env.get(TAG)}


def all_processes(context: Context, seat: Seat, launch: Launch, root: int | None = None) -> "set[Process]":
    """Find the agent and everything that it has started."""
    return processes.family(TAG, launch.id, root) | orphans(context, seat, launch.started_at)


def orphans(context: Context, seat: Seat, since: float, until: float = float("inf")) -> "set[Process]":
    """Find the processes that only their folder gives away.

    Find none if they might be services that setup has started since.
    """
    hidden = processes.hidden_orphans(Path(seat.worktree), since, until)
    if hidden:
        from supervisor.host.git.worktree import Worktree  # Every command imports this module, and few need git.

        tree = Worktree(context.rig(seat.rig).repo, seat.worktree, f"{seat.rig}/{seat.local_name}")
        if (tree.notes().get("services_since") or 0) > since:
            return set()
    return processes.with_descendants(hidden)
