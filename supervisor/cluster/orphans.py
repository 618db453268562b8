"""Clearing up after seats that were fenced off or moved away, most likely while this host was out of touch."""

import shutil
from pathlib import Path

from supervisor.context import Context
from supervisor.host import processes
from supervisor.host.git import locate, salvage, switching
from supervisor.host.git.worktree import Worktree
from supervisor.host.tmux import Pane
from supervisor.model.names import SUPERVISOR
from supervisor.seats import stopping, workspace

WHY = "its seat went on without this host"


def clear(context: Context) -> None:
    """The machine is looked at before the store, so that nothing made meanwhile is taken for a stray."""
    store = context.store
    panes = [pane for pane in context.tmux.panes() if pane.launch]
    paths = [path for path in context.home.root.glob("worktrees/*/*-*") if "." not in path.name]
    mine = {seat.name: seat for seat in store.seats.here()}
    fenced = {name for name, seat in mine.items() if seat.evicted and not seat.launch}
    running = {
        pane.seat for pane in panes if (pane.seat in fenced or pane.seat not in mine) and not _end(context, pane)
    }
    for path in paths:
        name = f"{path.name}@{path.parent.name}"
        if name not in running and (name in fenced or name not in mine) and (tree := _put_aside(context, path, name)):
            if name in mine:
                workspace.return_to_own_branch(context, context.rig(mine[name].rig), mine[name], WHY)
            elif not tree.holds_repositories():
                switching.remove(tree)
    for path in context.home.root.glob("rigs/*/environment.json"):
        removals = (
            [] if store.rigs.get(path.parent.name) else store.events.latest(1, type="rig.removed", rig=path.parent.name)
        )
        if removals and removals[0].at > path.stat().st_mtime:  # Else a new rig of that name is being started.
            shutil.rmtree(path.parent, ignore_errors=True)
    with store.transaction():
        for seat in mine.values():
            if (
                seat.evicted
                and (now := store.seats.get(seat.name))
                and (now.host, now.launch) == (seat.host, seat.launch)
            ):
                store.seats.update(now, evicted=False)


def _end(context: Context, pane: Pane) -> bool:
    """An agent is ended only if the store says that its launch is over."""
    launch = context.store.launches.get(pane.launch)
    if not (pane.dead or (launch and launch.ended_at)):
        return False
    processes.end(processes.family(stopping.TAG, pane.launch, None if pane.dead else pane.pid))
    context.tmux.close(pane)
    return True


def _put_aside(context: Context, path: Path, seat: str) -> Worktree | None:
    """Its rig may be gone from the store, so everything is taken from the worktree itself."""
    repo = locate.main_checkout(path) if (path / ".git").is_file() else None
    rig = path.parent.name
    if not repo or not (tree := Worktree(repo, path, f"{rig}/{path.name}")).exists():
        return None
    head = tree.head()
    kept = switching.switch(tree, head, None, WHY)
    if not kept and tree.only_here(head):
        kept = [salvage.keep_commit(tree, head, WHY)]
    for ref in kept:
        context.store.publish(
            "work.salvaged", SUPERVISOR, rig, seat, None, {"ref": ref, "reason": WHY, "host": context.host}
        )
    return tree
