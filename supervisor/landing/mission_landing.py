"""A mission's final row, which takes its branch to the trunk.

It is an ordinary row that starts at review, with all who wrote any of the mission as its authors. It has a branch of
its own, so a rejection, a conflict or a failed check sends it to a builder like any other.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from supervisor.context import Context
from supervisor.host.git import merging, salvage
from supervisor.host.git.history import History
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import asks, messages
from supervisor.landing.checker import Checker
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.names import SUPERVISOR, WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowChanges, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import flows, voiding
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import mission_plans, mission_rows, remarks, rewording
from supervisor.work.assign import free_branch
from supervisor.work.transitions import file_row, find, move, send_back, usual_flow

MOST_LISTED = 30
MOST_NOTES = 20_000


def follow(store: Store, rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> MissionBranch:
    """Update a branch's state from what has become of its rows. `rows` are the rig's open ones."""
    is_building = bool(mission_rows.on_branch(branch, rows))
    if not _may_have_changed(branch, rows, is_building):
        return branch
    with store.transaction():
        branch = store.mission_branches.get(branch.id) or branch
        final_row = store.rows.get(branch.final_row)
        is_landing = final_row is not None and final_row.landing.sealed
        if final_row:
            if final_row.state == RowState.DONE and _has_landed(final_row):
                return _deliver(store, rig, branch, final_row)
            if final_row.finished:
                branch = store.mission_branches.update(branch, state=BranchState.RESTING, final_row=None)
            elif not is_landing and (is_building or branch.state == BranchState.BUILDING):
                _return_to_review(store, rig, final_row)
        if is_building and branch.state != BranchState.BUILDING and not is_landing:
            branch = store.mission_branches.update(branch, state=BranchState.BUILDING)
        return branch


def _may_have_changed(branch: MissionBranch, rows: Sequence[Row], is_building: bool) -> bool:
    """Say whether the branch's state could be out of date. This spares most sweeps a transaction."""
    if branch.state == BranchState.UNCUT:
        return False
    if not branch.final_row:
        return is_building and branch.state == BranchState.RESTING
    if branch.state == BranchState.OFFERED and not is_building:
        return not any(row.id == branch.final_row for row in rows)
    return True


def _has_landed(final_row: Row) -> bool:
    """Say whether a final row that is done has landed.

    Without a merge of rig's, either the user merged it by hand, or it was found not to be needed.
    """
    return bool(final_row.landing.merged) or final_row.current_stage.kind == StageKind.LAND


def _first_review(final_row: Row) -> str:
    return next(stage.name for stage in final_row.stages if stage.kind == StageKind.REVIEW)


def _return_to_review(store: Store, rig: Rig, final_row: Row) -> None:
    """Put the final row back in the queue for review, to wait for work that was added to its mission."""
    is_waiting = final_row.stage == _first_review(final_row) and final_row.state != RowState.ACTIVE
    if is_waiting or final_row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND):
        return
    ask = store.asks.get(final_row.blocked.on_ask)
    if ask and ask.row_id == final_row.id:
        asks.close(store, ask, None)
    why = "work was added to its mission"
    move(store, final_row, Move.DIVERT, SUPERVISOR, why, to=_first_review(final_row), merged=None, checked=None)
    owner = store.seats.get(final_row.owner)
    if owner:
        messages.notify(store, rig, owner, "recalled", {"row": final_row}, now=True)


def _deliver(store: Store, rig: Rig, branch: MissionBranch, final_row: Row) -> MissionBranch:
    """Close the branch, whose final row has landed. Open it again if rows were added meanwhile."""
    rows = mission_rows.on_branch(branch, store.rows.of_mission(rig.name, branch.mission))
    included = set(final_row.after)
    delivered = [row for row in rows if row.id in included or (row.finished and not row.landing.merged)]
    _close(store, rig, branch, delivered, f"with row {final_row.id}")
    store.log("mission.landed", final_row, mission=branch.mission, branch=branch.name, commit=final_row.landing.merged)
    if len(delivered) == len(rows):
        return branch._replace(state=BranchState.LANDED, last_error="")
    # The others came as it was landing, so they get another final row.
    return store.mission_branches.add(branch._replace(id=0, state=BranchState.BUILDING, final_row=None, last_error=""))


def _close(store: Store, rig: Rig, branch: MissionBranch, rows: Sequence[Row], how: str) -> None:
    """Mark the branch as landed. Its rows then count as the trunk's, so that a revert of one is made there."""
    store.mission_branches.update(branch, state=BranchState.LANDED, last_error="")
    landed = f"landed on {branch.name}, and reached {rig.rules.onto(rig.rules.trunk)} {how}"
    for row in rows:
        part = MissionPart.DELIVERED if row.state == RowState.DONE else MissionPart.NONE
        store.rows.update(row, part=part, base=rig.rules.trunk, reason=landed if row.landing.merged else row.reason)


def is_due(store: Store, rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> bool:
    """Say whether all of a branch's rows are finished and witnessed, and no seat is at work on its final row."""
    if branch.state != BranchState.BUILDING or mission_rows.on_branch(branch, rows):
        return False
    final_row = next((row for row in rows if row.id == branch.final_row), None)
    if final_row:
        is_being_worked_on = final_row.owner or any(not seat.detached for seat in store.seats.at_row(final_row.id))
        if is_being_worked_on or (final_row.stage, final_row.state) != (_first_review(final_row), RowState.QUEUED):
            return False
    return not (rig.rules.witness.on and branch.mission in store.rows.missions_unwitnessed(rig.name))


def prepare_final_row(context: Context, rig: Rig, branch: MissionBranch, running: Callable[[], bool]) -> None:
    """File the mission's final row, or add the new work to the one that is open."""
    store = context.store
    git = Git(rig.repo)
    began = time.time()
    if not is_due(store, rig, branch, store.rows.open(rig.name)):
        return
    trunk = workspace.fresh_tip(rig, rig.rules.trunk)
    tip = workspace.fresh_tip(rig, branch.name)
    rows = mission_rows.on_branch(branch, store.rows.of_mission(rig.name, branch.mission))
    landed = sorted((row for row in rows if _is_on(git, row, tip)), key=lambda row: row.moved_at)
    previous = store.rows.get(branch.final_row)
    if not previous and not any(row.part == MissionPart.TASK for row in landed):
        store.mission_branches.update(branch, state=BranchState.RESTING)
        return
    head = _with_rework(context, rig, branch, previous, tip, running) if previous else tip
    if not head:
        return
    is_empty = not (previous or git.changed(trunk, tip))
    is_merged = git.is_ancestor(tip, trunk)
    called_off = _called_off(store, branch)
    fields = _inherited_fields(rig, branch, rows, landed, previous, called_off)
    _add_success_criteria(store, branch, previous, fields)
    fields |= {"head": head, "fork": git.fork_point(trunk, head)}
    _add_holds_and_pause(fields, previous, called_off, _doubts(store, git, branch, rows, trunk, tip))
    with store.transaction():
        _require_unchanged(store, rig, branch, previous)
        if is_empty and is_merged:
            _close(store, rig, branch, rows, "when that was merged by hand")
            return
        if is_empty:  # Its rows undo each other.
            store.mission_branches.update(branch, state=BranchState.RESTING)
            return
        final_row = (
            _update_final_row(store, rig, previous, head, fields)
            if previous
            else _file_final_row(store, git, rig, branch, head, fields)
        )
        remarks.attach(store, final_row, mission_plans.users_words(store, [*landed, *called_off]))
        store.mission_branches.update(branch, state=BranchState.OFFERED, final_row=final_row.id, gathered_at=began)
        store.log("mission.offered", final_row, mission=branch.mission, branch=branch.name, commit=head)
    context.sharing.publish(rig, final_row)


def _require_unchanged(store: Store, rig: Rig, branch: MissionBranch, previous: Row | None) -> None:
    """Raise Interrupted if the final row has moved, or is no longer due."""
    moved = previous and find(store, previous.id).moved_at != previous.moved_at
    if moved or not is_due(store, rig, branch, store.rows.open(rig.name)):
        raise Interrupted(f"mission {branch.mission} changed")


def _add_holds_and_pause(fields: RowChanges, previous: Row | None, called_off: Sequence[Row], doubts: str) -> None:
    """Add what keeps the final row from landing: a cancelled one's holds, and new or earlier doubts."""
    if called_off and not previous:
        fields["holds"] = called_off[-1].holds  # It was begun again, or closed, and nobody lifted them.
    fields["pause"] = doubts
    if previous and not doubts:
        fields["pause"] = previous.pause


def _add_success_criteria(store: Store, branch: MissionBranch, previous: Row | None, fields: RowChanges) -> None:
    """Put what the mission's plans call success into the final row's contract."""
    success = "\n".join(plan.summary for plan in store.plans.of(branch.rig, branch.mission) if plan.summary)
    if success:
        contract = previous.contract if previous else {}
        fields["contract"] = contract | {"success": success}


def _is_on(git: Git, row: Row, tip: str) -> bool:
    """Say whether a row's work is on the branch. It may have come in with another row, or been merged by hand."""
    if row.state != RowState.DONE or not row.lands:
        return False
    return bool(row.landing.merged or (row.head and git.commit(row.head) and git.is_ancestor(row.head, tip)))


def _called_off(store: Store, branch: MissionBranch) -> list[Row]:
    """List the final rows that have ended without landing, since the last one that did land."""
    ended: list[Row] = []
    for row in store.rows.of_mission(branch.rig, branch.mission):
        if row.part != MissionPart.FINAL or not row.finished:
            continue
        if row.state == RowState.DONE and _has_landed(row):
            ended = []
        else:
            ended.append(row)
    return ended


def _with_rework(
    context: Context, rig: Rig, branch: MissionBranch, final_row: Row, tip: str, running: Callable[[], bool]
) -> str | None:
    """Return a head with both the branch and the final row's rework. If they conflict, send it to a builder."""
    assert final_row.head
    context.sharing.receive(rig, final_row)
    store = context.store
    git = Git(rig.repo)
    if git.is_ancestor(tip, final_row.head):
        return final_row.head
    if git.is_ancestor(final_row.head, tip):
        return tip
    tree = Checker(context, rig, running).go_to(final_row.head)
    conflicts = merging.merge(tree, tip, f"Merge {branch.name}")
    if not conflicts:
        return tree.head()
    findings = (
        f"Work was added to the mission, and conflicts with this row's own in: {listed(conflicts, 40)}\n"
        f"Run `git merge {rig.rules.onto(branch.name)}`, resolve it so that both changes survive, and commit."
    )
    with store.transaction():
        current = find(store, final_row.id)
        if current.moved_at == final_row.moved_at:
            send_back(store, current, SUPERVISOR, findings, rig.rules)
    return None


def _inherited_fields(
    rig: Rig,
    branch: MissionBranch,
    rows: Sequence[Row],
    landed: Sequence[Row],
    previous: Row | None,
    called_off: Sequence[Row],
) -> RowChanges:
    """Return the fields that the final row takes over from the mission's rows."""
    tasks = [row for row in rows if row.part == MissionPart.TASK and row.lands]
    values = {
        "branch": branch,
        "landed": [row for row in landed if row.part == MissionPart.TASK],
        "dropped": [row for row in tasks if row not in landed],
        "called_off": called_off,
        "most": MOST_LISTED,
    }
    authors = [name for row in landed for name in row.authors]
    earlier = called_off[-1] if called_off else None
    if previous:
        authors += previous.authors
        earlier = previous
    notes = _with_risks(previous.notes if previous else {}, landed)
    return {
        "body": prompts.compose(rig, "rows/whole", values),
        "after": tuple(sorted(row.id for row in landed)),
        "authors": tuple(dict.fromkeys(authors)),
        "author_family": _main_author_family(landed),
        "notes": notes,
        "verify": _commands(landed, earlier),
    }


def _main_author_family(landed: Sequence[Row]) -> str | None:
    """Return the model family that wrote the most rows, since a reviewer can differ from only one."""
    families = Counter(row.routing.author_family for row in landed if row.routing.author_family).most_common(1)
    return families[0][0] if families else None


def _with_risks(notes: dict[str, str], landed: Sequence[Row]) -> dict[str, str]:
    """Return the notes with each row's blast radius added, unless it is there already."""
    risks = [f"Row {row.id}: {row.notes['blast_radius']}" for row in landed if row.notes.get("blast_radius")]
    if not risks:
        return dict(notes)
    known = notes.get("blast_radius", "")
    new_risks = [risk for risk in risks if risk not in known]
    return notes | {"blast_radius": "\n".join([known, *new_risks]).strip()[:MOST_NOTES]}


def _commands(landed: Sequence[Row], earlier: Row | None) -> tuple[str, ...]:
    """Gather the tasks' verify commands. The user's edits to those of an earlier final row are kept."""
    kept = earlier.verify if earlier else ()
    new = [row for row in landed if not (earlier and row.id in earlier.after)]
    return tuple(dict.fromkeys([*kept, *(command for row in new for command in row.verify)]))


def _doubts(store: Store, git: Git, branch: MissionBranch, rows: Sequence[Row], trunk: str, tip: str) -> str:
    """Say why the user must be asked first, if the mission may no longer be what they approved."""
    doubts = []
    # A row that joins a mission starts it again, and anybody can file one. Only `rig mission land` is the user's word.
    ended = [row.id for row in _called_off(store, branch) if row.moved_at > branch.gathered_at]
    if ended:
        doubts.append(f"it was called off, as row {listed(ended)}")
    tasks = [row for row in rows if row.part == MissionPart.TASK and row.flow != WITNESS]
    # Whoever cancels the rest of a mission does not expect the first half to land.
    cancelled = [row.id for row in tasks if row.state == RowState.CANCELLED and row.moved_at > branch.gathered_at]
    if cancelled:
        doubts.append(f"row {listed(cancelled)} was cancelled")
    lost = _lost(git, tasks, trunk, tip)
    if lost:
        doubts.append(f"{branch.name} was rewritten, and no longer has the commit of row {listed(lost)}")
    proof = store.proofs.last_witnessed(branch.rig, branch.mission)
    if proof and not proof.passed and proof.created_at > branch.gathered_at:
        doubts.append("its witness failed it")
    return f"{branch.mission} is ready to be reviewed and landed, but {'; and '.join(doubts)}" if doubts else ""


def _lost(git: Git, rows: Sequence[Row], trunk: str, tip: str) -> list[int]:
    """List the rows whose merges the branch no longer has."""
    with History(git.path) as history:
        own = history.commits([tip], [trunk])
    landed = {row.id: row.landing.merged for row in rows if row.state == RowState.DONE and row.landing.merged}
    unseen = {number: commit for number, commit in landed.items() if commit not in own}
    return [number for number, commit in unseen.items() if not (git.commit(commit) and git.is_ancestor(commit, tip))]


def _file_final_row(store: Store, git: Git, rig: Rig, branch: MissionBranch, head: str, fields: RowChanges) -> Row:
    stages = flows.from_build(rig.rules.flows[usual_flow(rig.rules)])
    fields = fields | {"mission": branch.mission, "part": MissionPart.FINAL}
    final_row = file_row(store, rig, branch.mission, fields["body"], **fields)
    name = free_branch(git, final_row)
    git.make_branch(name, head)
    # Rework goes to the builder of the latest row, as if it had built them all.
    stage_owners = {
        stages[0].name: find(store, final_row.after[-1]).routing.stage_owners.get(stages[0].name, final_row.authors[-1])
    }
    scope_claim = store.rows.highest_scope_claim(rig.name) + 1
    return move(
        store,
        final_row,
        Move.DIVERT,
        SUPERVISOR,
        to=_first_review(final_row),
        branch=name,
        scope_claim=scope_claim,
        stage_owners=stage_owners,
    )


def _update_final_row(store: Store, rig: Rig, final_row: Row, head: str, fields: RowChanges) -> Row:
    """Give the open final row a new head. Its branch moves too, since that is where any rework begins."""
    git = Git(rig.repo)
    ref = f"refs/heads/{final_row.branch}"
    old_tip = git.commit(ref)
    if old_tip != head:
        checkout = git.checkout_of(final_row.branch or "")
        if checkout:
            raise RigError(
                f"the branch of row {final_row.id} is checked out in {checkout}. Switch that to another branch"
            )
        if old_tip and not git.is_ancestor(old_tip, head):
            why = "committed after it was submitted"
            salvage_ref = salvage.keep_commit(
                Worktree(rig.repo, rig.repo, f"{rig.name}/row-{final_row.id}"), old_tip, why
            )
            store.log("work.salvaged", final_row, ref=salvage_ref, reason=why)
        git.move_ref(ref, head, old_tip)
    if voiding.asked(final_row) != voiding.asked(final_row.with_changes(**fields)):
        rewording.void_verdicts(store, final_row, SUPERVISOR, "work was added to its mission")
    return store.rows.update(final_row, **(fields | {"merged": None, "checked": None}))
