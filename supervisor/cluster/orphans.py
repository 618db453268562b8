"""Clearing up after seats that were evicted or moved away, most likely while this host was out of reach."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from supervisor.context import Context
from supervisor.host import processes, shell
from supervisor.host.git import locate, salvage, switching
from supervisor.host.git.worktree import Worktree
from supervisor.model.names import SUPERVISOR
from supervisor.model.seats import DesiredState, Seat
from supervisor.seats import process_tree, stopping, workspace
from supervisor.store.store import Store

WHY = "its seat went on without this host"


def clear(context: Context) -> None:
    """End the agents and salvage the worktrees of seats that no longer run here.

    The machine is looked at before the store, so that nothing made meanwhile is taken for an orphan.
    """
    panes = [pane for pane in context.tmux.panes() if pane.launch]
    worktrees = [path for path in context.home.root.glob("worktrees/*/*-*") if "." not in path.name]
    launches = process_tree.running_launches(context)
    own_seats = {seat.name: seat for seat in context.store.seats.here()}

    still_running = set()
    for pane in panes:
        if not _is_orphan(own_seats.get(pane.seat)):
            continue
        if pane.dead or _is_over(context.store, pane.launch, pane.seat):
            stopping.end_pane(context.tmux, pane)
        else:
            still_running.add(pane.seat)
    # What an agent has detached outlives its pane, as when the tmux server was killed.
    for launch, seat in launches.items():
        if _is_over(context.store, launch, seat):
            processes.end_family(process_tree.TAG, launch)
    for path in worktrees:
        name = f"{path.name}@{path.parent.name}"
        if name not in still_running and _is_orphan(own_seats.get(name)):
            _clear_worktree(context, path, name, own_seats.get(name))
    _delete_removed_rigs(context)
    _end_evictions(context.store, own_seats.values())


def _is_orphan(seat: Seat | None) -> bool:
    """Say whether a seat's pane and worktree are left over. `seat` is None if it is not this host's."""
    return seat is None or (seat.evicted and not seat.launch)


def _is_over(store: Store, launch_id: str, seat: str) -> bool:
    """Say whether the store knows that a launch is over. A removed seat's launches are deleted with it."""
    launch = store.launches.get(launch_id)
    if launch:
        return launch.ended_at is not None
    if store.events.latest(1, type="seat.removed", seat=seat):
        return True
    return bool(store.events.latest(1, type="rig.removed", rig=seat.partition("@")[2]))


def _clear_worktree(context: Context, path: Path, name: str, seat: Seat | None) -> None:
    if not seat:
        # The teardown is not run. It goes by the worktree's name, so it could drop a database that the seat still uses.
        shell.end_leftovers(path, services=True)
    elif seat.wanted != DesiredState.UP:
        workspace.tear_down(context, context.rig(seat.rig), seat)
    tree = _salvage(context, path, name)
    if not tree:
        return
    if seat:
        workspace.return_to_own_branch(context, context.rig(seat.rig), seat, WHY)
    elif not tree.holds_repositories():
        switching.remove(tree)


def _delete_removed_rigs(context: Context) -> None:
    """Delete this host's files of each rig that was removed on another."""
    for path in context.home.root.glob("rigs/*/environment.json"):
        rig = path.parent.name
        if context.store.rigs.get(rig):
            continue
        removals = context.store.events.latest(1, type="rig.removed", rig=rig)
        if removals and removals[0].at > path.stat().st_mtime:  # A newer file is that of a new rig of the same name.
            _delete_landing_worktree(context, rig)
            shutil.rmtree(path.parent, ignore_errors=True)


def _delete_landing_worktree(context: Context, rig: str) -> None:
    """Delete the worktree in which this host merged while it led. It holds nobody's work."""
    path = context.home.landing(rig)
    repo = locate.main_checkout(path) if (path / ".git").is_file() else None
    if repo:
        Worktree(repo, path, f"{rig}/{path.name}").delete()


def _end_evictions(store: Store, seats: Iterable[Seat]) -> None:
    """Record that the evicted seats have been cleared up after, unless they have changed meanwhile."""
    with store.transaction():
        for seat in seats:
            current = store.seats.get(seat.name) if seat.evicted else None
            if current and (current.host, current.launch) == (seat.host, seat.launch):
                store.seats.update(current, evicted=False)


def _salvage(context: Context, path: Path, seat: str) -> Worktree | None:
    """Save a worktree's work to refs, and return the worktree if it is one.

    Its rig may be gone from the store, so everything is taken from the worktree itself.
    """
    repo = locate.main_checkout(path) if (path / ".git").is_file() else None
    if not repo:
        return None
    rig = path.parent.name
    tree = Worktree(repo, path, f"{rig}/{path.name}")
    if not tree.exists():
        return None
    head = tree.head()
    kept = switching.switch(tree, head, None, WHY).refs
    if not kept and tree.only_here(head):
        kept = [salvage.keep_commit(tree, head, WHY)]
    for ref in kept:
        context.store.publish(
            "work.salvaged", SUPERVISOR, rig, seat, None, {"ref": ref, "reason": WHY, "host": context.host}
        )
    return tree
