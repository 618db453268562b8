"""Checking the queue against git, and fixing what can be fixed without guessing.

Any other fault blocks the row, with a code. Its last owner is asked to fix it, and the second time the user is.
"""

from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.inbox import messages
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.rules import staffing
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work import branch_renames, draft_rows, lost_landings
from supervisor.work.transitions import block_on_ask, find, move
from supervisor.work.wakeups import is_stranded


class Problem(NamedTuple):
    code: Fault
    description: str


def run(context: Context, rig: Rig, found_at: dict[int, str]) -> None:
    """Audit a rig's open and landed rows.

    `found_at` is kept between runs. For each landed row, it has the commit of its base that was last judged.
    """
    branch_renames.follow(context, rig.name)
    rig = context.rig(rig.name)
    store = context.store
    git = Git(rig.repo)
    for row in store.rows.open(rig.name):
        if is_stranded(store, row):
            _unblock_if_stranded(store, row)
        elif _can_be_audited(store, row):
            _audit_row(context, rig, git, row)
    lost_landings.look_for(context, rig, found_at)


def _unblock_if_stranded(store: Store, row: Row) -> None:
    with store.transaction():
        row = find(store, row.id)
        if is_stranded(store, row):
            store.log("row.mended", row, code="no-wake-up")
            move(store, row, Move.UNBLOCK, SUPERVISOR)


def _can_be_audited(store: Store, row: Row) -> bool:
    """Say whether the row has been started, and is not landing, racing, waiting on an ask or being claimed."""
    if not row.routing.stage_owners or row.landing.sealed or row.blocked.on_ask or row.race.is_on:
        return False
    # The user owns a row before its branch is created, and gets its brief after.
    claim = store.assignments.current(row.id) if row.owner == HUMAN else None
    return claim is None or bool(claim.brief)


def _audit_row(context: Context, rig: Rig, git: Git, row: Row) -> None:
    store = context.store
    try:
        problem = _find_problem(context, rig, git, row)
    except GitError:
        return  # Such as a remote that is out of reach, which is no fault of the row's.
    with store.transaction():
        current = find(store, row.id)
        if current.moved_at == row.moved_at and current.base == row.base:
            act_on_problem(store, rig, row, problem)


def _find_problem(context: Context, rig: Rig, git: Git, row: Row) -> Problem | None:
    """Fix what can be fixed in the row's refs, and return what cannot."""
    context.sharing.receive(rig, row)
    if not git.commit(rig.rules.tip_of(row.base)) and not branch_renames.new_name(rig, row.base):
        return Problem(Fault.BASE_MISSING, f"the branch {row.base}, which it is to land on, is gone")
    head = git.commit(row.head) if row.head else None
    if row.head and not head:
        return Problem(Fault.HEAD_MISSING, f"the commit that was submitted, {row.head}, is gone from the repository")
    if not row.branch or context.sharing.is_elsewhere(rig, row):
        return None
    tip = git.commit(f"refs/heads/{row.branch}")
    is_submitted = row.current_stage.kind in (StageKind.REVIEW, StageKind.LAND)
    if not tip:
        return _restore_branch(context, rig, git, row, row.branch, head, is_submitted=is_submitted)
    if head and is_submitted and not git.is_ancestor(head, tip):
        # What lands is the head, so it only needs keeping from git's garbage collection.
        ref = f"refs/rig/heads/{rig.name}/{head}"
        if not git.commit(ref):
            git.move_ref(ref, head, None)
            context.store.log("row.mended", row, code="head-unreferenced", ref=ref)
    return None


def _restore_branch(
    context: Context, rig: Rig, git: Git, row: Row, branch: str, head: str | None, *, is_submitted: bool
) -> Problem | None:
    """Make the row's missing branch again at its last commit, or return the problem if that is not known."""
    last_commit = head
    if not is_submitted and row.stage in row.routing.stage_owners:
        # While it is being built, only its owner's worktree knows the latest commit.
        owner = context.store.seats.get(row.owner)
        last_commit = workspace.of(rig, owner).last_commit_on(branch) if owner else None
    if not last_commit:
        return Problem(Fault.BRANCH_MISSING, f"its branch, {branch}, is gone, and the last commit on it is not known")
    git.make_branch(branch, last_commit)
    context.store.log("row.mended", row, code=Fault.BRANCH_MISSING, commit=last_commit)
    return None


def act_on_problem(store: Store, rig: Rig, row: Row, problem: Problem | None) -> None:
    """Block the row and ask somebody to fix its problem. With none, unblock a row whose fault has gone."""
    is_blocked = row.state == RowState.BLOCKED
    if is_blocked and not row.problems.fault:
        return
    if not problem:
        if is_blocked:
            store.log("row.mended", row, code=row.problems.fault)
            move(store, row, Move.UNBLOCK, SUPERVISOR)
        return
    if is_blocked and draft_rows.is_request_pending(store, row):
        return
    assignments = store.assignments.of(row.id)
    last_owner = store.seats.get(assignments[-1].seat) if assignments else None
    store.log("row.faulted", row, code=problem.code)
    if is_blocked:
        row = move(store, row, Move.UNBLOCK, SUPERVISOR)
    if last_owner and not staffing.away(last_owner) and not row.problems.fault_count:
        _ask_seat(store, rig, row, last_owner, problem)
    else:
        _ask_user(store, rig, row, problem)


def _ask_seat(store: Store, rig: Rig, row: Row, seat: Seat, problem: Problem) -> None:
    code, description = problem
    notice = messages.notify(store, rig, seat, "fault", {"row": row, "code": code, "problem": description})
    reason = f"{code}: {description}. {seat.local_name} has been asked to fix it"
    move(store, row, Move.BLOCK, SUPERVISOR, code, reason=reason, fault=code, fault_count=1, pending_request=notice.id)


def _ask_user(store: Store, rig: Rig, row: Row, problem: Problem) -> None:
    code, description = problem
    text = f"Row {row.id} ({row.summary}) is broken ({code}): {description}. "
    text += "Fix it and answer `retry`, or answer `restart` to begin it again."
    ask = Ask(rig.name, AskKind.FAULT, text, row_id=row.id, options=(Option.RETRY, Option.RESTART))
    row = block_on_ask(store, row, ask, SUPERVISOR)
    reason = f"{code}: {description}. It {row.reason}"
    store.rows.update(row, fault=code, fault_count=row.problems.fault_count + 1, reason=reason)
