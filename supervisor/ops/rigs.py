"""Whole rigs: listing, stopping, pausing and forgetting them."""

from supervisor.model.errors import RigError
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.rigs import RemovedRigView, RigStateView, RigView, listed_rigs, rig_views


@operation(open_to=OpenTo.SEATS)
def ps(session: Session, rig: str | None = None) -> list[RigView]:
    return rig_views(session, listed_rigs(session, rig))


@operation("stop a team")
def down(session: Session, rig: str | None = None) -> RigStateView:
    store = session.store
    with store.transaction():
        found = session.rig(rig)
        if found.state != RigState.DOWN:
            store.rigs.update(found, state=RigState.DOWN)
            store.log("rig.down", found, session.actor)
        for seat in store.seats.all(found.name):
            if seat.wanted == DesiredState.UP:
                store.seats.update(seat, wanted=DesiredState.DOWN, reconciled=False)
    return {"name": found.name, "state": RigState.DOWN}


@operation("pause or resume a team")
def pause(session: Session, rig: str | None, paused: bool) -> RigStateView:
    state = RigState.PAUSED if paused else RigState.UP
    with session.store.transaction():
        found = session.rig(rig)
        if found.state == RigState.DOWN:
            raise RigError(f"{found.name} is down. Start it: rig up {found.name}")
        if found.state != state:
            session.store.rigs.update(found, state=state)
            session.store.log("rig.paused" if paused else "rig.resumed", found, session.actor)
    if not paused:
        session.wake()
    return {"name": found.name, "state": state}


@operation("remove a team")
def remove(session: Session, rig: str) -> RemovedRigView:
    import shutil
    from contextlib import suppress

    from supervisor.host.git import switching
    from supervisor.landing.checker import worktree
    from supervisor.landing.fresh_clone import FreshClone
    from supervisor.seats import stopping, workspace
    from supervisor.work import notifications

    store = session.store
    found = session.rig(rig)
    seats = store.seats.all(found.name)
    if found.state != RigState.DOWN or any(seat.launch or not seat.reconciled for seat in seats):
        raise RigError(f"{found.name} is not down. First: rig down {found.name}")
    kept = [item for seat in seats for item in stopping.forget(session.context, seat.name)]
    for path in session.home.landing(found.name).parent.glob("row_*"):
        number = path.name.removeprefix("row_")
        if number.isdecimal() and (row := store.rows.get(int(number))):
            kept += workspace.remove(session.context, found, workspace.user_as_seat(session.context, found, row))
    landing = worktree(session.context, found)
    FreshClone(session.context, found).clear_away()
    if landing.exists():
        switching.remove(landing)
    if (landing.repo.path / ".git").exists():
        branches = [ref.removeprefix("refs/heads/") for (ref,) in landing.repo.refs(f"refs/heads/rig/{found.name}/row")]
        branches += [branch.name for branch in store.mission_branches.all(found.name) if branch.ours]
        kept += [
            branch
            for branch in branches
            if not landing.repo.drop_if_merged(branch, found.rules.tip_of(found.rules.trunk))
        ]
    kept += [f"whatever is in {host}:{path}" for host, path in found.clones.items() if host != session.context.host]
    with store.transaction():
        store.rigs.delete(found)
        store.events.forget(found.name)
        store.log("rig.removed", found, session.actor, kept=kept)
    notifications.forget_unused(session.context)
    shutil.rmtree(session.home.rig(found.name), ignore_errors=True)
    with suppress(OSError):
        landing.path.parent.rmdir()
    return {"name": found.name, "kept": kept}
