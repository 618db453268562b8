"""A row's change, as a patch."""

from contextlib import suppress

from typing_extensions import TypedDict

from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rows import Row, RowState
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.work.transitions import find

MAX_DIFF = 400_000


class Diff(TypedDict):
    text: str
    is_cut: bool  # It was longer than MAX_DIFF, so the text is only its start.


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, commit: str | None = None) -> Diff:
    """Return what the row would land or has landed. With `commit`, return the change up to that commit."""
    row = find(session.store, number)
    rig = session.context.rig(row.rig)
    git = Git(rig.repo)
    if not session.context.has_clone(rig):
        return {"text": "", "is_cut": False}
    with suppress(RigError):
        session.context.sharing.receive(rig, row)
    head = _head_of(git, row, commit)
    if not head:
        return {"text": "", "is_cut": False}
    has_landed = row.state == RowState.DONE and row.landing.merged
    base = f"{row.landing.merged}^" if has_landed else rig.rules.tip_of(row.base)
    patch = git.patch(f"{base}...{head}", (), MAX_DIFF)
    return {"text": session.store.mask(patch), "is_cut": len(patch) > MAX_DIFF}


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
