"""What is done when a job for a row fails: the row waits where it is, with the reason, and is tried again."""

from contextlib import suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.host.git import checkouts, signing
from supervisor.host.git.advancing import InTheWay
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.errors import Interrupted, explain
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules.transitions import Move
from supervisor.work import branch_renames
from supervisor.work.transitions import find, move
from supervisor.workers import Workers, row_key


def retry_later(workers: Workers, context: Context, row: Row, error: Exception, first_pause: float) -> None:
    """Record a row's error, and leave the row alone for a while. Its seat or repository is free for the next one."""
    if isinstance(error, InTheWay | Interrupted):  # These pass by themselves, and cost little to look at again.
        record(context, row, error)
        workers.rest(row_key(row))
    else:
        workers.errors.report(row_key(row), error)
        record(context, row, error)
        workers.back_off(row_key(row), first_pause)


def record(context: Context, row: Row, error: Exception) -> None:
    """Put a row back in the queue with the error as its reason, unless it has moved on or has an owner."""
    store = context.store
    reason = _diagnose(context, row, error)
    with store.transaction():
        current = find(store, row.id)
        if current.stage == row.stage and current.state == RowState.ACTIVE and not current.owner:
            sealed = current.landing.sealed
            current = move(store, current, Move.RELEASE, SUPERVISOR, reason, last_error=reason, sealed=sealed)
        if current.stage == row.stage and current.state == RowState.QUEUED and current.problems.last_error != reason:
            store.rows.update(current, last_error=reason)


def base_was_renamed(context: Context, row: Row) -> bool:
    """Say whether the row's base was renamed since the row was read. Follow the rename, if nobody has yet."""
    with suppress(GitError):
        branch_renames.follow(context, row.rig)
    return find(context.store, row.id).base != row.base


def _diagnose(context: Context, row: Row, error: Exception) -> str:
    """Return what to tell the user, which may be nothing."""
    if isinstance(error, Interrupted):
        return ""
    if isinstance(error, GitError) and not isinstance(error, InTheWay):
        problem = _repository_problem(context, context.rig(row.rig), error)
        if problem:
            return problem
        if base_was_renamed(context, row):
            return ""
    return explain(error)


def _repository_problem(context: Context, rig: Rig, error: GitError) -> str | None:
    """Look for a change to the repository that explains an error. git's own words rarely name one."""
    if context.has_clone(rig) and not Path(rig.repo, ".git").exists():
        return f"the repository is no longer at {rig.repo}. If you have moved it, run this in it: rig up {rig.name}"
    with suppress(GitError, OSError):
        problem = checkouts.misdirection(Git(rig.repo))
        if problem:
            return problem
        if "failed to write commit object" in str(error):
            return signing.problem(Git(rig.repo), context.env(rig.name))
    return None
