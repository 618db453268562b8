"""Assigning a row to a seat or to the user: reserve it, prepare the worktree, then record it with its brief."""

import time
from contextlib import suppress
from typing import Any

from supervisor.commit_checks import judge
from supervisor.context import Context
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
from supervisor.rules import contract, dispatch, scope, steps
from supervisor.rules.races import is_picking
from supervisor.rules.staffing import FAMILY_WAIVER, barred_families
from supervisor.rules.transitions import Move
from supervisor.rules.waits import Waits
from supervisor.seats import conversations, guard_policy, leftovers, recording, screening, workspace, worktree_setup
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.store.tables.rows import DECIDING
from supervisor.work import conflicts, earlier_work, locked_files, mission_plans, races, row_history, takeover
from supervisor.work.rereview import since_last_verdict
from supervisor.work.transitions import find, move


def free_branch(git: Git, row: Row) -> str:
    """Return an unused name for the row's branch. An earlier rig of the same name may have left work on the first."""
    first = f"rig/{row.rig}/row/{row.id}"
    name = first
    number = 1
    while git.has_branch(name):
        number += 1
        name = f"{first}-{number}"
    return name


def assign_to_seat(
    context: Context, planned: Row, seat: Seat, wanted: workspace.ShouldContinue, *, pulled: bool = False
) -> Row | None:
    """Make the seat the row's owner, and brief it. Return None if the row or the seat has changed meanwhile.

    A seat that `pulled` the row asked for it, and is in a turn.
    """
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
            if not seat.has_unsubmitted_work or pulled:  # It gets some time to submit that.
                store.seats.update(seat, has_unsubmitted_work=True)
                return None
            why = f"not submitted, and the seat was needed for row {planned.id}"
            put_aside = workspace.return_to_own_branch(context, rig, seat, why)
        with store.transaction():
            row = _reserve(context, planned, seat, tree)
            if not row:
                return None
            is_review = row.current_stage.kind == StageKind.REVIEW
            store.seats.update(seat, checkout=row.id, detached=is_review, has_unsubmitted_work=False)
        if not pulled:  # For a prompt that comes before the brief, or in its place.
            news.about_worktree(store, rig, seat, "row", row.id)
        values = prepare(context, rig, seat, tree, row, wanted) | {"put_aside": put_aside}
        commit = tree.head()
        with store.transaction():
            if not is_still_wanted(context, row, seat):
                return None
            row = find(store, row.id)
            brief = _render_brief(context, rig, seat, row, values)
            on_row = steps.for_row(row, context.seat(seat.name))
            row = begin(store, rig, row, on_row, commit, brief, seat.name if pulled else SUPERVISOR)
            guard_policy.write(context, rig, context.seat(seat.name))
            return _send_brief(store, on_row, row, brief, pulled=pulled)


def _send_brief(store: Store, seat: Seat, row: Row, brief: str, *, pulled: bool) -> Row:
    """Choose the row's conversation, and post the brief unless the seat reads it in its present turn."""
    needs_new_conversation = _got_stuck_on(store, row, seat)
    if row.routing.retry_in_new_conversation and row.current_stage.kind != StageKind.REVIEW:
        row = store.rows.update(row, retry_in_new_conversation=False)
        needs_new_conversation = True
    changes_conversation = conversations.take_row(
        store, seat.name, row, seat.choice, anew=needs_new_conversation, in_turn=pulled
    )
    if changes_conversation or not pulled:
        messages.post(store, seat, brief, row_id=row.id, notice=Notice.BRIEF)
    else:
        news.forget_worktree(store, seat.name, salvage_too=False)
    if pulled and seat.checkout:
        leftovers.end_after_turn(store, seat)
    return row


def _got_stuck_on(store: Store, row: Row, seat: Seat) -> bool:
    """Say whether the seat got stuck in its last try at the row. That conversation is better not resumed."""
    tries = [past for past in store.assignments.of(row.id) if past.seat == seat.name and past.ended_at]
    return seat.name in row.routing.avoid and bool(tries) and tries[-1].outcome == Move.RELEASE


def assign_to_user(context: Context, planned: Row) -> Row | None:
    """Make the user the row's owner, and prepare a worktree for them.

    The user has no seat to mark, so the row is theirs before the worktree is made. It is released if that fails.
    """
    store = context.store
    rig = context.rig(planned.rig)
    seat = workspace.user_as_seat(context, rig, planned)
    tree = workspace.of(rig, seat)
    with store.transaction():
        row = _reserve(context, planned, seat, tree)
        if not row:
            return None
        owned = begin(store, rig, row, seat, row.head or "", "", HUMAN)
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
            owned,
            Move.RELEASE,
            HUMAN,
            "its worktree could not be made",
            authors=row.authors,
            author_family=row.routing.author_family,
            checkpoint=row.checkpoint,
        )
        raise
    return owned


def _reserve(context: Context, planned: Row, seat: Seat, tree: Worktree) -> Row | None:
    """Give the row its branch and its scope, if both are still free. Call it in a transaction."""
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
    """Say whether the plan to give this row to this seat still stands."""
    store = context.store
    row = find(store, planned.id)
    if row.state != RowState.QUEUED or row.changes_to(planned).keys() & {*DECIDING, "offered_to"}:
        return False
    if row.attempts != planned.attempts or _is_scope_taken(store, row):
        return False
    raced = races.root_row(store, row)
    if row.attempt_of and (raced.state != RowState.ACTIVE or raced.hold):
        return False
    if seat.name == HUMAN:
        return True
    current = context.seat(seat.name)
    if context.rig(row.rig).state != RigState.UP:
        return False
    if current.wanted != DesiredState.UP or current.host != seat.host or current.evicted:
        return False
    return not store.rows.owned_by(seat.name)


def _is_scope_taken(store: Store, row: Row) -> bool:
    if not row.scope or not Waits(store.rows.claiming_scope(row.rig)).rivals(row):
        return False
    return bool(Waits(store.rows.open(row.rig)).scope_holders(row))


def prepare(
    context: Context, rig: Rig, seat: Seat, tree: Worktree, row: Row, wanted: workspace.ShouldContinue
) -> dict[str, Any]:
    """Check out the row and run the setup. Return the variables that the brief's template needs."""
    salvage_ref = _check_out(context, rig, seat, tree, row)
    setup_failure = None
    try:
        workspace.run_setup(context, rig, seat, wanted)
    except worktree_setup.SetupFailed as failure:
        setup_failure = str(failure)
    recording.try_to_catch_up(context, seat)  # So that nothing from before is taken for this row's.
    return {"carried": salvage_ref, "setup_failure": setup_failure} | _work_so_far(context, rig, seat, tree, row)


def _work_so_far(context: Context, rig: Rig, seat: Seat, tree: Worktree, row: Row) -> dict[str, Any]:
    """Return the brief's variables about what has been done on the row."""
    store = context.store
    assignments = store.assignments.of(row.id)
    proofs = store.proofs.of(row.id)
    base = tree.tip(rig.rules.tip_of(row.base))
    screened = judge.touched(screening.case_of(context, rig, row, row.head)) if row.head else Screening()
    changed = list(screened.changed)
    # A diff from a trunk that has been rewritten would show what landed earlier as the row's own.
    is_trunk_rewritten = screened.built_on and not tree.is_ancestor(screened.built_on, base)
    merges = [proof for proof in proofs if proof.kind == ProofKind.MERGE and proof.commit == row.head]
    whole = races.root_row(store, row)
    before_race = store.assignments.of(whole.id) if row.attempt_of else []
    values: dict[str, Any] = {
        "mission": mission_plans.for_brief(store, rig, whole),
        "earlier": earlier_work.for_brief(context, whole),
        "plan_file": mission_plans.of_its_file(store, whole),
        "takeover": takeover.last_steps(context, seat, row, assignments),
        "resumed": any(past.stage == row.stage and past.ended_at for past in assignments),
        "conflict": bool(merges and not merges[-1].passed and not merges[-1].code),  # It made no commit.
        "hand_off": _last_hand_off(row, [*before_race, *assignments]),
        "changed": listed(changed, 200),
        "built_on": screened.built_on[:12] if is_trunk_rewritten else None,
        "passing": listed(screened.passing, 50),
        "rendered": listed(scope.matching(rig.rules.visual, changed), 5),
        "since": None,
        "setbacks": [],
    }
    if row.current_stage.kind == StageKind.REVIEW:
        values["since"] = since_last_verdict(store, tree, row, base, changed)
    if row.routing.retry_in_new_conversation or _has_moved_up(seat, row, assignments):
        values["setbacks"] = [proof for proof in proofs if not proof.passed][-8:]
    return values


def _has_moved_up(seat: Seat, row: Row, assignments: list[Assignment]) -> bool:
    """Say whether another model last had this stage, so that nothing of its conversation is known here."""
    last = next((past for past in reversed(assignments) if past.stage == row.stage and past.ended_at), None)
    return last is not None and last.choice != steps.for_row(row, seat).choice


def _last_hand_off(row: Row, assignments: list[Assignment]) -> Assignment | None:
    """Find the latest assignment that submitted work or diverted the row. An approval is neither."""
    working_stages = {stage.name for stage in row.stages if stage.kind != StageKind.REVIEW}
    for past in reversed(assignments):
        has_submitted = past.outcome == Move.ADVANCE and past.stage in working_stages
        if not past.reopened and (has_submitted or past.outcome == Move.DIVERT):
            return past
    return None


def _render_brief(context: Context, rig: Rig, seat: Seat, row: Row, values: dict[str, Any]) -> str:
    required = rig.rules.notes if row.current_stage.kind == StageKind.BUILD else ()
    filled_in = {name: text for name, text in row.contract.items() if contract.says_something(text)}
    of_row: dict[str, Any] = {"row": row, "stage": row.current_stage, "contract": filled_in, "notes": required}
    of_row["onto"] = rig.rules.onto(row.base)
    of_row |= row_history.of(context, seat, row) | {"built": locked_files.is_built(row)}
    if is_picking(row):
        return prompts.render(
            "briefs/pick", rig, seat, **of_row, **values, **row_history.of_finalists(context, rig, row)
        )
    return prompts.render(
        "briefs/confirm" if row.exit else f"briefs/{row.current_stage.kind}", rig, seat, **of_row, **values
    )


def _check_out(context: Context, rig: Rig, seat: Seat, tree: Worktree, row: Row) -> str | None:
    """Switch the worktree to the row. Return the ref of its uncommitted files, if they could not be put back."""
    why = f"left over before row {row.id}"
    tip_from_other_host = context.sharing.is_elsewhere(rig, row) and row.checkpoint.tip
    context.sharing.receive(rig, row)
    if row.exit or is_picking(row):
        workspace.switch(context, rig, seat, workspace.fresh_tip(rig, row.base), None, why)
        return None
    if row.current_stage.kind == StageKind.REVIEW:
        assert row.head
        context.sharing.receive_base(rig, row)
        workspace.switch(context, rig, seat, row.head, None, why)
        return None
    tip = workspace.fresh_tip(rig, row.base)
    if tree.branch() == row.branch and not tip_from_other_host:
        return row.salvage_ref
    if seat.name != HUMAN:
        workspace.take_from_human(context, rig, row)
    start = tip_from_other_host or tree.commit(f"refs/heads/{row.branch}")
    start = start or _work_before_race(context.store, tree, row) or row.head or tip
    if row.attempt_of and not row.landing.began_on:
        context.store.rows.update(row, began_on=start)
    if not row.landing.fork:
        context.store.rows.update(row, fork=tree.fork_point(tip, start))
    workspace.switch(context, rig, seat, start, row.branch, why)
    salvage_ref = None
    if not tip_from_other_host:
        salvage_ref = find(context.store, row.id).salvage_ref or row.salvage_ref
    salvage_ref = salvage_ref or row.checkpoint.files
    with suppress(GitError):  # The brief then names the ref.
        if salvage_ref and salvage.restore(tree, salvage_ref):
            return None
    return salvage_ref


def _work_before_race(store: Store, tree: Worktree, row: Row) -> str | None:
    """Return the latest commit of the row that an attempt is at, if it had been begun."""
    branch = races.root_row(store, row).race.branch if row.attempt_of else None
    return tree.commit(f"refs/heads/{branch}") if branch else None


def begin(store: Store, rig: Rig, row: Row, seat: Seat, commit: str, brief: str, actor: str) -> Row:
    """Start the row with the seat as its owner, and record the assignment."""
    changes: RowChanges = {
        "owner": seat.name,
        "assignee": None,
        "stage_owners": row.routing.stage_owners | {row.stage: seat.name},
    }
    if row.current_stage.kind != StageKind.REVIEW:
        authors = (*(name for name in row.authors if name != seat.name), seat.name)
        changes |= {"authors": authors, "author_family": seat.family, "salvage_ref": None}
        changes["earlier_families"] = _earlier_families(store, row)
        changes["checkpoint"] = row.checkpoint._replace(host=store.database.host)
        if row.attempt_of:
            races.enter(store, row, seat)
    elif not is_picking(row) and seat.family in barred_families(row, seat.role, store.seats.all(rig.name), rig.rules):
        changes["waived"] = (*row.landing.waived, FAMILY_WAIVER)  # Dispatch does this only if the user allows it.
    row = move(store, row, Move.START, actor, **changes)
    now = time.time()
    store.assignments.add(steps.assignment(row, seat, commit, brief, now))
    rig = store.rigs.get(rig.name) or rig
    store.rigs.update(rig, last_started_at=rig.last_started_at | {dispatch.lane(row): now})
    return row


def _earlier_families(store: Store, row: Row) -> tuple[str, ...]:
    """Name the families whose work at this stage the next owner builds on. A new stage starts the list again."""
    before_race = store.assignments.of(row.attempt_of) if row.attempt_of else []
    built = [
        past
        for past in (*before_race, *store.assignments.of(row.id))
        if past.stage == row.stage and past.seat in row.authors
    ]
    return tuple(sorted({past.family for past in built}))
