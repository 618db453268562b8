"""A row's change, as a patch."""

from contextlib import suppress

from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rows import Row, RowState
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.work.transitions import find

MAX_DIFF = 400_000


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, commit: str | None = None) -> str:
    """Return what the row would land or has landed. With `commit`, return the change up to that commit."""
    row = find(session.store, number)
    rig = session.context.rig(row.rig)
    git = Git(rig.repo)
    if not session.context.has_clone(rig):
        return ""
    with suppress(RigError):
        session.context.sharing.receive(rig, row)
    head = _head_of(git, row, commit)
    if not head:
        return ""
    has_landed = row.state == RowState.DONE and row.landing.merged
    base = f"{row.landing.merged}^" if has_landed else rig.rules.tip_of(row.base)
    return session.store.mask(git.patch(f"{base}...{head}", (), MAX_DIFF))


def _head_of(git: Git, row: Row, commit: str | None) -> str | None:
    """Return the commit to show. If the row's own is gone, that is the one as which it landed."""
    revision = commit or row.head
    if not revision and row.branch:
        revision = f"refs/heads/{row.branch}"
    if not revision:
        return None
    head = git.commit(revision)
    if not head and row.landing.merged:
        return git.commit(row.landing.merged)
    return head
