"""The one row that takes a mission's branch to the trunk.

It is an ordinary row that starts at review, with all who wrote any of the mission as its authors. It has a branch
of its own, so a rejection, a conflict or a failed check sends it to a builder like any other.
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
from supervisor.model.rows import Part, Row, RowChanges, RowState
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
    """Bring a branch's state up to what has become of its rows. `rows` are the rig's open ones."""
    building = mission_rows.on_branch(branch, rows)
    if branch.state == BranchState.UNCUT or not (
        branch.final_row or (building and branch.state == BranchState.RESTING)
    ):
        return branch
    if branch.state == BranchState.OFFERED and not building and any(row.id == branch.final_row for row in rows):
        return branch
    with store.transaction():
        branch = store.mission_branches.get(branch.id) or branch
        whole = store.rows.get(branch.final_row)
        if whole and whole.state == RowState.DONE and _has_landed(whole):
            return _deliver(store, rig, branch, whole)
        if whole and whole.finished:
            branch = store.mission_branches.update(branch, state=BranchState.RESTING, final_row=None)
        elif whole and (building or branch.state == BranchState.BUILDING) and not whole.landing.sealed:
            _recall(store, rig, whole)
        if building and branch.state != BranchState.BUILDING and not (whole and whole.landing.sealed):
            branch = store.mission_branches.update(branch, state=BranchState.BUILDING)
        return branch


def _has_landed(whole: Row) -> bool:
    """With no merge of ours, it has if the user merged it by hand. It has not if it was found not to be needed."""
    return bool(whole.landing.merged) or whole.current_stage.kind == StageKind.LAND


def _first_review(whole: Row) -> str:
    return next(stage.name for stage in whole.stages if stage.kind == StageKind.REVIEW)


def _recall(store: Store, rig: Rig, whole: Row) -> None:
    """Work was added to its mission, so it goes no further than the queue for review until it has that too."""
    is_waiting = whole.stage == _first_review(whole) and whole.state != RowState.ACTIVE
    if is_waiting or whole.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND):
        return
    ask = store.asks.get(whole.blocked.on_ask)
    if ask and ask.row_id == whole.id:
        asks.close(store, ask, None)
    why = "work was added to its mission"
    move(store, whole, Move.DIVERT, SUPERVISOR, why, to=_first_review(whole), merged=None, checked=None)
    holder = store.seats.get(whole.owner)
    if holder:
        messages.notify(store, rig, holder, "recalled", {"row": whole}, now=True)


def _deliver(store: Store, rig: Rig, branch: MissionBranch, whole: Row) -> MissionBranch:
    rows = mission_rows.on_branch(branch, store.rows.of_mission(rig.name, branch.mission))
    taken = set(whole.after)
    over = [row for row in rows if row.id in taken or (row.finished and not row.landing.merged)]
    _close(store, rig, branch, over, f"with row {whole.id}")
    store.log("mission.landed", whole, mission=branch.mission, branch=branch.name, commit=whole.landing.merged)
    if len(over) == len(rows):
        return branch._replace(state=BranchState.LANDED, last_error="")
    # The others came as it was landing, so they make another whole.
    return store.mission_branches.add(branch._replace(id=0, state=BranchState.BUILDING, final_row=None, last_error=""))


def _close(store: Store, rig: Rig, branch: MissionBranch, rows: Sequence[Row], how: str) -> None:
    """From now on its rows count as the trunk's, so that a revert of one is made there."""
    store.mission_branches.update(branch, state=BranchState.LANDED, last_error="")
    landed = f"landed on {branch.name}, and reached {rig.rules.onto(rig.rules.trunk)} {how}"
    for row in rows:
        part = Part.DELIVERED if row.state == RowState.DONE else Part.NONE
        store.rows.update(row, part=part, base=rig.rules.trunk, reason=landed if row.landing.merged else row.reason)


def is_due(store: Store, rig: Rig, branch: MissionBranch, rows: Sequence[Row]) -> bool:
    """Say whether all of its rows are finished and tried, and no seat is at work on the whole."""
    if branch.state != BranchState.BUILDING or mission_rows.on_branch(branch, rows):
        return False
    whole = next((row for row in rows if row.id == branch.final_row), None)
    if whole:
        is_in_hand = whole.owner or any(not seat.detached for seat in store.seats.at_row(whole.id))
        if is_in_hand or (whole.stage, whole.state) != (_first_review(whole), RowState.QUEUED):
            return False
    return not (rig.rules.witness.on and branch.mission in store.rows.missions_unwitnessed(rig.name))


def prepare_final_row(context: Context, rig: Rig, branch: MissionBranch, running: Callable[[], bool]) -> None:
    """Make the row for the whole, or give the one that is open the work that has been added."""
    store = context.store
    git = Git(rig.repo)
    began = time.time()
    if not is_due(store, rig, branch, store.rows.open(rig.name)):
        return
    trunk = workspace.fresh_tip(rig, rig.rules.trunk)
    tip = workspace.fresh_tip(rig, branch.name)
    rows = mission_rows.on_branch(branch, store.rows.of_mission(rig.name, branch.mission))
    landed = sorted((row for row in rows if _is_on(git, row, tip)), key=lambda row: row.moved_at)
    old = store.rows.get(branch.final_row)
    if not old and not any(row.part == Part.TASK for row in landed):
        store.mission_branches.update(branch, state=BranchState.RESTING)
        return
    head = _with_rework(context, rig, branch, old, tip, running) if old else tip
    if not head:
        return
    is_empty = not (old or git.changed(trunk, tip))
    is_merged = git.is_ancestor(tip, trunk)
    called_off = _called_off(store, branch)
    fields = _fields(rig, branch, rows, landed, old, called_off)
    success = "\n".join(plan.summary for plan in store.plans.of(rig.name, branch.mission) if plan.summary)
    if success:
        fields["contract"] = (old.contract if old else {}) | {"success": success}
    fields |= {"head": head, "fork": git.fork_point(trunk, head)}
    if called_off and not old:
        fields["holds"] = called_off[-1].holds  # It was begun again, or closed, and nobody lifted them.
    fields["pause"] = _doubts(store, git, branch, rows, trunk, tip) or (old.pause if old else "")
    with store.transaction():
        moved = old and find(store, old.id).moved_at != old.moved_at
        if moved or not is_due(store, rig, branch, store.rows.open(rig.name)):
            raise Interrupted(f"mission {branch.mission} changed")
        if is_empty and is_merged:
            _close(store, rig, branch, rows, "when that was merged by hand")
            return
        if is_empty:  # Its rows undo each other.
            store.mission_branches.update(branch, state=BranchState.RESTING)
            return
        whole = _renew(store, rig, old, head, fields) if old else _make(store, git, rig, branch, head, fields)
        remarks.attach(store, whole, mission_plans.users_words(store, [*landed, *called_off]))
        store.mission_branches.update(branch, state=BranchState.OFFERED, final_row=whole.id, gathered_at=began)
        store.log("mission.offered", whole, mission=branch.mission, branch=branch.name, commit=head)
    context.sharing.publish(rig, whole)


def _is_on(git: Git, row: Row, tip: str) -> bool:
    """With no merge of ours, it may have come in with another row, or have been merged by hand."""
    if row.state != RowState.DONE or not row.lands:
        return False
    return bool(row.landing.merged or (row.head and git.commit(row.head) and git.is_ancestor(row.head, tip)))


def _called_off(store: Store, branch: MissionBranch) -> list[Row]:
    """List the rows for the whole that have ended without landing, since the last one that did land."""
    ended: list[Row] = []
    for row in store.rows.of_mission(branch.rig, branch.mission):
        if row.part == Part.FINAL and row.finished:
            ended = [] if row.state == RowState.DONE and _has_landed(row) else [*ended, row]
    return ended


def _with_rework(
    context: Context, rig: Rig, branch: MissionBranch, whole: Row, tip: str, running: Callable[[], bool]
) -> str | None:
    """Find a head with both the branch and the whole's own rework. If they conflict, it goes to a builder."""
    assert whole.head
    context.sharing.receive(rig, whole)
    store = context.store
    git = Git(rig.repo)
    if git.is_ancestor(tip, whole.head):
        return whole.head
    if git.is_ancestor(whole.head, tip):
        return tip
    tree = Checker(context, rig, running).go_to(whole.head)
    conflicts = merging.merge(tree, tip, f"Merge {branch.name}")
    if not conflicts:
        return tree.head()
    findings = (
        f"Work was added to the mission, and conflicts with this row's own in: {listed(conflicts, 40)}\n"
        f"Run `git merge {rig.rules.onto(branch.name)}`, resolve it so that both changes survive, and commit."
    )
    with store.transaction():
        now = find(store, whole.id)
        if now.moved_at == whole.moved_at:
            send_back(store, now, SUPERVISOR, findings, rig.rules)
    return None


def _fields(
    rig: Rig,
    branch: MissionBranch,
    rows: Sequence[Row],
    landed: Sequence[Row],
    old: Row | None,
    called_off: Sequence[Row],
) -> RowChanges:
    """What the whole takes over from its rows."""
    tasks = [row for row in rows if row.part == Part.TASK and row.lands]
    values = {
        "branch": branch,
        "landed": [row for row in landed if row.part == Part.TASK],
        "dropped": [row for row in tasks if row not in landed],
        "called_off": called_off,
        "most": MOST_LISTED,
    }
    authors = [name for row in (*landed, *([old] if old else [])) for name in row.authors]
    # A reviewer can differ from only one family, so it is the one that wrote most.
    families = Counter(row.routing.author_family for row in landed if row.routing.author_family).most_common(1)
    notes = dict(old.notes) if old else {}
    risks = [f"Row {row.id}: {row.notes['blast_radius']}" for row in landed if row.notes.get("blast_radius")]
    if risks:
        news = [risk for risk in risks if risk not in notes.get("blast_radius", "")]
        notes["blast_radius"] = "\n".join([notes.get("blast_radius", ""), *news]).strip()[:MOST_NOTES]
    return {
        "body": prompts.compose(rig, "rows/whole", values),
        "after": tuple(sorted(row.id for row in landed)),
        "authors": tuple(dict.fromkeys(authors)),
        "author_family": families[0][0] if families else None,
        "notes": notes,
        "verify": _commands(landed, old or (called_off[-1] if called_off else None)),
    }


def _commands(landed: Sequence[Row], earlier: Row | None) -> tuple[str, ...]:
    """Gather its tasks' commands. What the user has made of those that an earlier whole had stays so."""
    kept = earlier.verify if earlier else ()
    new = [row for row in landed if not (earlier and row.id in earlier.after)]
    return tuple(dict.fromkeys([*kept, *(command for row in new for command in row.verify)]))


def _doubts(store: Store, git: Git, branch: MissionBranch, rows: Sequence[Row], trunk: str, tip: str) -> str:
    """Say why the user is to be asked first, if it may not be the whole that they approved."""
    doubts = []
    # A row that joins a mission starts it again, and anybody can file one. Only `rig mission land` is the user's word.
    ended = [row.id for row in _called_off(store, branch) if row.moved_at > branch.gathered_at]
    if ended:
        doubts.append(f"it was called off, as row {listed(ended)}")
    tasks = [row for row in rows if row.part == Part.TASK and row.flow != WITNESS]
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
    with History(git.path) as history:
        own = history.commits([tip], [trunk])
    landed = {row.id: row.landing.merged for row in rows if row.state == RowState.DONE and row.landing.merged}
    unseen = {number: commit for number, commit in landed.items() if commit not in own}
    return [number for number, commit in unseen.items() if not (git.commit(commit) and git.is_ancestor(commit, tip))]


def _make(store: Store, git: Git, rig: Rig, branch: MissionBranch, head: str, fields: RowChanges) -> Row:
    stages = flows.from_build(rig.rules.flows[usual_flow(rig.rules)])
    fields = fields | {"mission": branch.mission, "part": Part.FINAL}
    whole = file_row(store, rig, branch.mission, fields["body"], **fields)
    name = free_branch(git, whole)
    git.make_branch(name, head)
    # Rework goes to the builder of the latest row, as if it had built them all.
    holders = {stages[0].name: find(store, whole.after[-1]).routing.stage_owners.get(stages[0].name, whole.authors[-1])}
    lock = store.rows.highest_scope_claim(rig.name) + 1
    return move(
        store,
        whole,
        Move.DIVERT,
        SUPERVISOR,
        to=_first_review(whole),
        branch=name,
        scope_claim=lock,
        stage_owners=holders,
    )


def _renew(store: Store, rig: Rig, whole: Row, head: str, fields: RowChanges) -> Row:
    """Its branch moves with its head, since that is where any rework begins."""
    git = Git(rig.repo)
    ref = f"refs/heads/{whole.branch}"
    old = git.commit(ref)
    if old != head:
        holder = git.checkout_of(whole.branch or "")
        if holder:
            raise RigError(f"the branch of row {whole.id} is checked out in {holder}. Switch that to another branch")
        if old and not git.is_ancestor(old, head):
            why = "committed after it was handed in"
            kept = salvage.keep_commit(Worktree(rig.repo, rig.repo, f"{rig.name}/row-{whole.id}"), old, why)
            store.log("work.salvaged", whole, ref=kept, reason=why)
        git.move_ref(ref, head, old)
    if voiding.asked(whole) != voiding.asked(whole.with_changes(**fields)):
        rewording.void_verdicts(store, whole, SUPERVISOR, "work was added to its mission")
    return store.rows.update(whole, **(fields | {"merged": None, "checked": None}))
