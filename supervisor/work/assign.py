"""Handing a row to a seat, or to the human: reserve it, set the worktree, then record it with its brief."""

import itertools
import time
from contextlib import suppress
from typing import Any

from supervisor.context import Context
from supervisor.history import judge
from supervisor.host.git import salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import messages, news
from supervisor.model.findings import Screening
from supervisor.model.messages import Notice
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Assignment, Row, RowChanges, RowState
from supervisor.model.seats import DesiredState, Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import contract, dispatch, scope
from supervisor.rules.gate import FAMILY_WAIVER, needs_other_family
from supervisor.rules.transitions import Move
from supervisor.rules.waits import Waits
from supervisor.seats import conversations, guard_policy, leftovers, recording, screening, workspace, worktree_setup
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.store.tables.rows import DECIDING
from supervisor.work import conflicts, locked_files, mission_plans, row_history, takeover
from supervisor.work.rereview import since_last_verdict
from supervisor.work.transitions import find, move


def free_branch(git: Git, row: Row) -> str:
    """An earlier rig of the same name may have left a branch behind, with work on it."""
    names = (f"rig/{row.rig}/row/{row.id}" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(name for name in names if not git.has_branch(name))


def assign_to_seat(
    context: Context, planned: Row, seat: Seat, wanted: workspace.ShouldContinue, *, pulled: bool = False
) -> Row | None:
    """None if the world has moved since it was planned. A seat that `pulled` it is in a turn."""
    store = context.store
    rig = context.rig(seat.rig)
    if conflicts.return_if_conflicting(context, rig, planned):
        return None
    with workspace.lock(context, seat):
        seat = context.seat(seat.name)
        if store.rows.owned_by(seat.name) or not context.runs(seat):
            return None
        tree = workspace.ensure(context, rig, seat)
        put_aside = []
        if seat.checkout and not pulled:
            leftovers.end(context, seat)
        if seat.checkout is None and workspace.has_own_work(rig, tree):
            if not seat.has_unsubmitted_work or pulled:  # It gets its time to hand that in.
                store.seats.update(seat, has_unsubmitted_work=True)
                return None
            put_aside = workspace.return_to_own_branch(
                context, rig, seat, f"not handed in, and the seat was needed for row {planned.id}"
            )
        with store.transaction():
            row = _reserve(context, planned, seat, tree)
            if not row:
                return None
            store.seats.update(
                seat, checkout=row.id, detached=row.current_stage.kind == StageKind.REVIEW, has_unsubmitted_work=False
            )
        if not pulled:  # For a prompt that comes before the brief, or in its place.
            news.about_worktree(store, rig, seat, "row", row.id)
        values = prepare(context, rig, seat, tree, row, wanted) | {"put_aside": put_aside}
        commit = tree.head()
        with store.transaction():
            if not is_still_wanted(context, row, seat):
                return None
            row = find(store, row.id)
            brief = _render_brief(context, rig, seat, row, values)
            row = begin(store, rig, row, seat, commit, brief, seat.name if pulled else SUPERVISOR)
            guard_policy.write(context, rig, seat)
            anew = _got_stuck_on(store, row, seat)
            if row.routing.retry_in_new_conversation and row.current_stage.kind != StageKind.REVIEW:
                row = store.rows.update(row, retry_in_new_conversation=False)
                anew = True
            moves_on = conversations.take_row(store, seat.name, row, anew=anew, in_turn=pulled)
            if moves_on or not pulled:
                messages.post(store, seat, brief, row_id=row.id, notice=Notice.BRIEF)
            else:
                news.forget_worktree(store, seat.name, salvage_too=False)
            if pulled and seat.checkout:
                leftovers.end_after_turn(store, seat)
            return row


def _got_stuck_on(store: Store, row: Row, seat: Seat) -> bool:
    """Whether that is how the seat's last try ended, so that the conversation is better not resumed."""
    tries = [past for past in store.assignments.of(row.id) if past.seat == seat.name and past.ended_at]
    return seat.name in row.routing.avoid and bool(tries) and tries[-1].outcome == Move.RELEASE


def assign_to_user(context: Context, planned: Row) -> Row | None:
    """The human has no seat to mark, so the row is theirs before the worktree is made, and given back if that fails."""
    store = context.store
    rig = context.rig(planned.rig)
    seat = workspace.user_as_seat(context, rig, planned)
    tree = workspace.of(rig, seat)
    with store.transaction():
        row = _reserve(context, planned, seat, tree)
        if not row:
            return None
        held = begin(store, rig, row, seat, row.head or "", "", HUMAN)
    try:
        if not tree.exists():
            tree.create(workspace.trunk_tip(rig))
        brief = _render_brief(
            context, rig, seat, row, prepare(context, rig, seat, tree, row, lambda: True) | {"put_aside": ()}
        )
        assignment = store.assignments.current(row.id)
        if assignment:
            store.assignments.update(assignment, brief=brief, commit=tree.head())
    except BaseException:
        move(
            store,
            held,
            Move.RELEASE,
            HUMAN,
            "its worktree could not be made",
            authors=row.authors,
            author_family=row.routing.author_family,
            checkpoint=row.checkpoint,
        )
        raise
    return held


def _reserve(context: Context, planned: Row, seat: Seat, tree: Worktree) -> Row | None:
    """In a transaction: give the row its branch and its scope, if both can still be had."""
    store = context.store
    if not is_still_wanted(context, planned, seat):
        return None
    row = find(store, planned.id)
    if dispatch.on_its_branch(row, seat.name, store.seats.at_row(row.id)):
        return None
    return store.rows.update(
        row, branch=row.branch or free_branch(tree.repo, row), scope_claim=store.rows.highest_scope_claim(row.rig) + 1
    )


def is_still_wanted(context: Context, planned: Row, seat: Seat) -> bool:
    store = context.store
    row = find(context.store, planned.id)
    if row.state != RowState.QUEUED or row.changes_to(planned).keys() & {*DECIDING, "offered_to"}:
        return False
    if (
        row.scope
        and Waits(store.rows.claiming_scope(row.rig)).rivals(row)
        and Waits(store.rows.open(row.rig)).scope_holders(row)
    ):
        return False
    if seat.name == HUMAN:
        return True
    now = context.seat(seat.name)
    running = context.rig(row.rig).state == RigState.UP and (now.wanted, now.host, now.evicted) == (
        DesiredState.UP,
        seat.host,
        False,
    )
    return running and not store.rows.owned_by(seat.name)


def prepare(
    context: Context, rig: Rig, seat: Seat, tree: Worktree, row: Row, wanted: workspace.ShouldContinue
) -> dict[str, Any]:
    """Set the worktree for the row. Returns what the brief must say about it."""
    carried = _check_out(context, rig, seat, tree, row)
    setup_failure = None
    try:
        workspace.run_setup(context, rig, seat, wanted)
    except worktree_setup.SetupFailed as failure:
        setup_failure = str(failure)
    recording.try_to_catch_up(context, seat)  # So that nothing from before is taken for this row's.
    history = context.store.assignments.of(row.id)
    proofs = context.store.proofs.of(row.id)
    base = tree.tip(rig.rules.tip_of(row.base))
    found = judge.touched(screening.case_of(context, rig, row, row.head)) if row.head else Screening()
    changed = list(found.changed)
    # A diff from a trunk that has been rewritten would show what landed earlier as the row's own.
    outdated = found.built_on and not tree.is_ancestor(found.built_on, base)
    merge = [proof for proof in proofs if (proof.kind, proof.commit) == (ProofKind.MERGE, row.head)]
    made = {stage.name for stage in row.stages if stage.kind != StageKind.REVIEW}
    handed = [past for past in history if past.outcome in (Move.ADVANCE, Move.DIVERT) and not past.reopened]
    return {
        "carried": carried,
        "mission": mission_plans.for_brief(context.store, rig, row),
        "takeover": takeover.last_steps(context, seat, row, history),
        "setup_failure": setup_failure,
        "resumed": any(past.stage == row.stage and past.ended_at for past in history),
        "conflict": bool(merge and not merge[-1].passed and not merge[-1].code),
        "hand_off": next(
            (past for past in reversed(handed) if past.stage in made or past.outcome == Move.DIVERT), None
        ),
        "changed": listed(changed, 200),
        "built_on": found.built_on[:12] if outdated else None,
        "passing": listed(found.passing, 50),
        "rendered": listed(scope.matching(rig.rules.visual, changed), 5),
        "since": since_last_verdict(context.store, tree, row, base, changed)
        if row.current_stage.kind == StageKind.REVIEW
        else None,
        "setbacks": [proof for proof in proofs if not proof.passed][-8:]
        if row.routing.retry_in_new_conversation
        else [],
    }


def _render_brief(context: Context, rig: Rig, seat: Seat, row: Row, values: dict[str, Any]) -> str:
    required = rig.rules.notes if row.current_stage.kind == StageKind.BUILD else ()
    given = {name: text for name, text in row.contract.items() if contract.says_something(text)}
    fixed: dict[str, Any] = {"row": row, "stage": row.current_stage, "contract": given, "notes": required}
    fixed["onto"] = rig.rules.onto(row.base)
    fixed |= row_history.of(context, seat, row) | {"built": locked_files.is_built(row)}
    return prompts.render(
        "briefs/confirm" if row.exit else f"briefs/{row.current_stage.kind}", rig, seat, **fixed, **values
    )


def _check_out(context: Context, rig: Rig, seat: Seat, tree: Worktree, row: Row) -> str | None:
    """Returns the ref of the row's uncommitted files, if they could not be put back."""
    why = f"left over before row {row.id}"
    foreign = context.sharing.is_elsewhere(rig, row) and row.checkpoint.tip
    context.sharing.receive(rig, row)
    if row.exit:
        workspace.switch(context, rig, seat, workspace.fresh_tip(rig, row.base), None, why)
        return None
    if row.current_stage.kind == StageKind.REVIEW:
        assert row.head
        context.sharing.receive_base(rig, row)
        workspace.switch(context, rig, seat, row.head, None, why)
        return None
    tip = workspace.fresh_tip(rig, row.base)
    if tree.branch() == row.branch and not foreign:
        return row.salvage_ref
    if seat.name != HUMAN:
        workspace.take_from_human(context, rig, row)
    start = foreign or tree.commit(f"refs/heads/{row.branch}") or row.head or tip
    if not row.landing.fork:
        context.store.rows.update(row, fork=tree.fork_point(tip, start))
    workspace.switch(context, rig, seat, start, row.branch, why)
    carried = None if foreign else find(context.store, row.id).salvage_ref or row.salvage_ref
    carried = carried or row.checkpoint.files
    with suppress(GitError):  # The brief then names the ref.
        if carried and salvage.restore(tree, carried):
            return None
    return carried


def begin(store: Store, rig: Rig, row: Row, seat: Seat, commit: str, brief: str, actor: str) -> Row:
    changes: RowChanges = {
        "owner": seat.name,
        "assignee": None,
        "stage_owners": row.routing.stage_owners | {row.stage: seat.name},
    }
    if row.current_stage.kind != StageKind.REVIEW:
        authors = (*(name for name in row.authors if name != seat.name), seat.name)
        changes |= {"authors": authors, "author_family": seat.family, "salvage_ref": None}
        changes["checkpoint"] = row.checkpoint._replace(host=store.database.host)
    elif seat.family == row.routing.author_family and needs_other_family(
        row, seat.role, store.seats.all(rig.name), rig.rules
    ):
        changes["waived"] = (*row.landing.waived, FAMILY_WAIVER)  # Dispatch does this only with the human's leave.
    row = move(store, row, Move.START, actor, **changes)
    now = time.time()
    store.assignments.add(Assignment(row.id, seat.name, seat.family, row.stage, commit, brief, now))
    rig = store.rigs.get(rig.name) or rig
    store.rigs.update(rig, last_started_at=rig.last_started_at | {dispatch.lane(row): now})
    return row
