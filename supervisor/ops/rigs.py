"""Whole rigs: listing, stopping, pausing and forgetting them."""

from contextlib import suppress

from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import DesiredState
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.rigs import RemovedRigView, RigStateView, RigView, listed_rigs, rig_views

# The late imports keep git out of `rig ps`.


@operation(open_to=OpenTo.SEATS)
def ps(session: Session, rig: str | None = None) -> list[RigView]:
    return rig_views(session, listed_rigs(session, rig))


@operation("stop a team")
def down(session: Session, rig: str | None = None) -> RigStateView:
    """Ask for a rig's seats to be stopped. The supervisor stops them."""
    store = session.store
    with store.transaction():
        team = session.rig(rig)
        if team.state != RigState.DOWN:
            store.rigs.update(team, state=RigState.DOWN)
            store.log("rig.down", team, session.actor)
        for seat in store.seats.all(team.name):
            if seat.wanted == DesiredState.UP:
                store.seats.update(seat, wanted=DesiredState.DOWN, reconciled=False)
    return {"name": team.name, "state": RigState.DOWN}


@operation("pause or resume a team")
def pause(session: Session, rig: str | None, paused: bool) -> RigStateView:
    state = RigState.PAUSED if paused else RigState.UP
    with session.store.transaction():
        team = session.rig(rig)
        if team.state == RigState.DOWN:
            raise RigError(f"{team.name} is down. Start it: rig up {team.name}")
        if team.state != state:
            session.store.rigs.update(team, state=state)
            session.store.log("rig.paused" if paused else "rig.resumed", team, session.actor)
    if not paused:
        session.wake()
    return {"name": team.name, "state": state}


@operation("remove a team")
def remove(session: Session, rig: str) -> RemovedRigView:
    """Forget a rig that is down. Work that has not been merged is kept, and listed."""
    import shutil

    from supervisor.seats import stopping
    from supervisor.work import notifications, other_rigs

    store = session.store
    team = session.rig(rig)
    seats = store.seats.all(team.name)
    if team.state != RigState.DOWN or any(seat.launch or not seat.reconciled for seat in seats):
        raise RigError(f"{team.name} is not down. First: rig down {team.name}")
    kept = _clear_tries(session, team)
    for seat in seats:
        kept += stopping.forget(session.context, seat.name)
    kept += _remove_other_worktrees(session, team)
    kept += _remove_merged_branches(session, team)
    kept += [f"whatever is in {host}:{path}" for host, path in team.clones.items() if host != session.context.host]
    with store.transaction():
        other_rigs.before_removal(store, team)
        store.rigs.delete(team)
        store.events.forget(team.name)
        store.log("rig.removed", team, session.actor, kept=kept)
    notifications.forget_unused(session.context)
    shutil.rmtree(session.home.rig(team.name), ignore_errors=True)
    with suppress(OSError):
        session.home.landing(team.name).parent.rmdir()
    return {"name": team.name, "kept": kept}


def _clear_tries(session: Session, rig: Rig) -> list[str]:
    """Clear away the rig's tries that were killed, and refuse if one is running. Return the work that was kept."""
    from supervisor.work import tries

    kept = []
    for trial in tries.recorded(session.home):
        if trial.rig == rig.name:
            if tries.is_running(session.home, trial):
                raise RigError(f"`rig try {trial.row}` is still running. End that first.")
            kept += tries.clear_if_abandoned(session.context, trial.slot)
    return kept


def _remove_other_worktrees(session: Session, rig: Rig) -> list[str]:
    """Remove the worktrees of rows done by hand, and those for landing. Return the work that was kept."""
    from supervisor.host.git import switching
    from supervisor.landing.checker import worktree
    from supervisor.landing.fresh_clone import in_each_lane
    from supervisor.seats import workspace

    context = session.context
    kept: list[str] = []
    for path in session.home.landing(rig.name).parent.glob("row_*"):
        number = path.name.removeprefix("row_")
        row = session.store.rows.get(int(number)) if number.isdecimal() else None
        if row:
            kept += workspace.remove(context, rig, workspace.user_as_seat(context, rig, row))
    landing = worktree(context, rig)
    for clone in in_each_lane(context, rig):
        clone.clear_away()
    with suppress(OSError):
        session.home.side_runs(rig.name).rmdir()
    if landing.exists():
        switching.remove(landing)
    return kept


def _remove_merged_branches(session: Session, rig: Rig) -> list[str]:
    """Remove the branches of rows and missions that are on the trunk. Return the others."""
    from supervisor.host.git.repository import Git
    from supervisor.ops import gc

    git = Git(rig.repo)
    if not (git.path / ".git").exists():
        return []
    branches = [ref.removeprefix("refs/heads/") for (ref,) in git.refs(f"refs/heads/rig/{rig.name}/row")]
    branches += [branch.name for branch in session.store.mission_branches.all(rig.name) if branch.ours]
    kept = []
    for branch in branches:
        is_gone = git.drop_if_merged(branch, rig.rules.tip_of(rig.rules.trunk))
        if not is_gone and not gc.drop_if_squashed(session, rig, git, branch):
            kept.append(branch)
    return kept
