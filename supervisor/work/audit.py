"""Checking the board against git, and mending what can be mended without guessing.

Anything else parks the row with a code. Its last owner is asked to mend it, and the second time the human is.
"""

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.inbox import messages
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import staffing
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work import branch_renames, draft_rows, lost_landings
from supervisor.work.transitions import block_on_ask, find, move
from supervisor.work.wakeups import is_stranded


def run(context: Context, rig: Rig, found_at: dict[int, str]) -> None:
    """`found_at` is kept between runs: for each landed row, the commit of its base that was last judged."""
    branch_renames.follow(context, rig.name)
    rig = context.rig(rig.name)
    store = context.store
    git = Git(rig.repo)
    for row in store.rows.open(rig.name):
        if is_stranded(store, row):
            with store.transaction():
                row = find(store, row.id)
                if is_stranded(store, row):
                    store.log("row.mended", row, code="no-wake-up")
                    move(store, row, Move.UNBLOCK, SUPERVISOR)
        elif (
            row.routing.stage_owners
            and not row.landing.sealed
            and not row.blocked.on_ask
            and not _being_claimed(store, row)
        ):
            try:
                found = _examine(context, rig, git, row)
            except GitError:
                continue  # Such as a remote that is out of reach, which is no fault of the row's.
            with store.transaction():
                now = find(store, row.id)
                if (now.moved_at, now.base) == (row.moved_at, row.base):
                    act_on_problem(store, rig, row, found)
    lost_landings.look_for(context, rig, found_at)


def _being_claimed(store: Store, row: Row) -> bool:
    """A row is the human's before its branch is cut, and gets its brief after."""
    held = store.assignments.current(row.id) if row.owner == HUMAN else None
    return held is not None and not held.brief


def _examine(context: Context, rig: Rig, git: Git, row: Row) -> tuple[Fault, str] | None:
    """The code and the description of what is wrong and could not be mended."""
    context.sharing.receive(rig, row)
    if not git.commit(rig.rules.tip_of(row.base)) and not branch_renames.new_name(rig, row.base):
        return Fault.BASE_MISSING, f"the branch {row.base}, which it is to land on, is gone"
    head = row.head and git.commit(row.head)
    if row.head and not head:
        return Fault.HEAD_MISSING, f"the commit that was handed in, {row.head}, is gone from the repository"
    if not row.branch or context.sharing.is_elsewhere(rig, row):
        return None
    tip = git.commit(f"refs/heads/{row.branch}")
    if not tip:
        building = row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)
        owner = context.store.seats.get(row.owner)
        # While it is being built, only its holder's worktree knows the latest commit.
        known = (
            (owner and workspace.of(rig, owner).last_commit_on(row.branch))
            if building and row.stage in row.routing.stage_owners
            else head
        )
        if not known:
            return Fault.BRANCH_MISSING, f"its branch, {row.branch}, is gone, and the last commit on it is not known"
        git.make_branch(row.branch, known)
        context.store.log("row.mended", row, code=Fault.BRANCH_MISSING, commit=known)
    elif head and row.current_stage.kind in (StageKind.REVIEW, StageKind.LAND) and not git.is_ancestor(head, tip):
        # What lands is the head, so it only needs keeping from git's garbage collection.
        ref = f"refs/rig/heads/{rig.name}/{head}"
        if not git.commit(ref):
            git.move_ref(ref, head, None)
            context.store.log("row.mended", row, code="head-unreferenced", ref=ref)
    return None


def act_on_problem(store: Store, rig: Rig, row: Row, found: tuple[Fault, str] | None) -> None:
    parked = row.state == RowState.BLOCKED and bool(row.problems.fault)
    if not found:
        if parked:
            store.log("row.mended", row, code=row.problems.fault)
            move(store, row, Move.UNBLOCK, SUPERVISOR)
        return
    if (parked and draft_rows.is_request_pending(store, row)) or (row.state == RowState.BLOCKED and not parked):
        return
    code, problem = found
    last = store.assignments.of(row.id)[-1:]
    owner = store.seats.get(last[0].seat) if last else None
    store.log("row.faulted", row, code=code)
    if parked:
        row = move(store, row, Move.UNBLOCK, SUPERVISOR)
    if owner and not staffing.away(owner) and not row.problems.fault_count:
        notice = messages.notify(store, rig, owner, "fault", {"row": row, "code": code, "problem": problem})
        reason = f"{code}: {problem}. {owner.local_name} has been asked to mend it"
        move(
            store,
            row,
            Move.BLOCK,
            SUPERVISOR,
            code,
            reason=reason,
            fault=code,
            fault_count=1,
            pending_request=notice.id,
        )
        return
    text = f"Row {row.id} ({row.summary}) is broken ({code}): {problem}. "
    text += "Mend it and answer `retry`, or answer `restart` to begin it again."
    ask = Ask(rig.name, AskKind.FAULT, text, row_id=row.id, options=(Option.RETRY, Option.RESTART))
    row = block_on_ask(store, row, ask, SUPERVISOR)
    store.rows.update(
        row, fault=code, fault_count=row.problems.fault_count + 1, reason=f"{code}: {problem}. It {row.reason}"
    )
