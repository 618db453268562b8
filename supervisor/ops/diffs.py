"""A row's change, as a patch."""

from contextlib import suppress

from supervisor.model.errors import RigError
from supervisor.model.rows import RowState
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.work.transitions import find

MAX_DIFF = 400_000


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, commit: str | None = None) -> str:
    """What the row would land, or landed; or that of the commit which an ask is about."""
    from supervisor.host.git.repository import Git

    row = find(session.store, number)
    git = Git(session.context.rig(row.rig).repo)
    rig = session.context.rig(row.rig)
    if not session.context.has_clone(rig):
        return ""
    with suppress(RigError):
        session.context.sharing.receive(rig, row)
    head = commit or row.head or (row.branch and f"refs/heads/{row.branch}")
    if not head or not (head := git.commit(head) or (row.landing.merged and git.commit(row.landing.merged))):
        return ""
    base = f"{row.landing.merged}^" if row.state == RowState.DONE and row.landing.merged else rig.rules.tip_of(row.base)
    return session.store.mask(git.patch(f"{base}...{head}", (), MAX_DIFF))
