"""A seat's worktree: making it, switching its branch and removing it."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.git import git_recovery, remotes, salvage, switching
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import news
from supervisor.model.errors import Interrupted
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec, StageKind
from supervisor.rules import port_plan
from supervisor.seats import guard_policy, leftovers, sandbox, worktree_setup

ShouldContinue = Callable[[], bool]


def own_branch(seat: Seat) -> str:
    """Name the branch that a seat is on while it owns no row."""
    return f"rig/{seat.rig}/seat/{seat.local_name}"


def of(rig: Rig, seat: Seat) -> Worktree:
    return Worktree(rig.repo, seat.worktree, f"{rig.name}/{seat.local_name}")


def fresh_tip(rig: Rig, base: str) -> str:
    """Return the tip of a branch that rows land on. It is fetched first, if the rig has a remote."""
    git = Git(rig.repo)
    if rig.rules.push:
        remotes.fetch(git, rig.rules.push, base)
    return git.tip(rig.rules.tip_of(base))


def trunk_tip(rig: Rig) -> str:
    """Return the trunk's tip as last fetched."""
    return Git(rig.repo).tip(rig.rules.tip_of(rig.rules.trunk))


def user_as_seat(context: Context, rig: Rig, row: Row) -> Seat:
    """Make a seat that stands for the user as the owner of one row, with a worktree for it. It is never stored."""
    return Seat(
        name=HUMAN,
        rig=rig.name,
        pod="",
        member="",
        role=row.current_stage.role or "",
        runtime="",
        family=HUMAN,
        spec=SeatSpec(),
        host=context.host,
        port=port_plan.of_row_by_hand(row.id),
        worktree=str(context.home.by_hand(rig.name, row.id)),
    )


def take_from_human(context: Context, rig: Rig, row: Row) -> None:
    """Free the row's branch, which the user's worktree may still be on."""
    seat = user_as_seat(context, rig, row)
    tree = of(rig, seat)
    if tree.exists() and tree.branch():
        switch(context, rig, seat, tree.head(), None, f"row {row.id} went on to a seat")
        tear_down(context, rig, seat)


def lock(context: Context, seat: Seat) -> AbstractContextManager[None]:
    """Lock a seat's worktree.

    A seat can claim a row for itself, so the supervisor is not the only one that switches it.
    """
    folder = context.home.seat(f"{seat.local_name}@{seat.rig}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return files.locked(folder)


def ensure(context: Context, rig: Rig, seat: Seat) -> Worktree:
    """Return a seat's worktree, made or repaired if need be."""
    if not context.runs(seat):
        raise Interrupted(f"{seat.name} has moved to {seat.host}")
    tree = of(rig, seat)
    is_new = not tree.exists()
    if is_new:
        _create(rig, seat, tree, context.store.rows.owned_by(seat.name))
    if is_new or not seat.launch:
        sandbox.apply_setting(context, rig, seat, tree)
    git_recovery.repair(tree)
    return tree


def _create(rig: Rig, seat: Seat, tree: Worktree, row: Row | None) -> None:
    """Make a worktree. One that has vanished comes back where the seat was working."""
    if row and (row.exit or row.race.is_on):
        tree.create(trunk_tip(rig))
    elif row and row.head and row.current_stage.kind == StageKind.REVIEW:
        tree.create(row.head)
    else:
        trunk = trunk_tip(rig)
        branch = row.branch if row and row.branch else own_branch(seat)
        tree.create(trunk, branch)
        tree.note(home=trunk)


def run_setup(
    context: Context, rig: Rig, seat: Seat, should_continue: ShouldContinue, announce: Callable[[str], object] = str
) -> None:
    worktree_setup.run_setup(context, rig, seat, of(rig, seat), should_continue, announce)


def tear_down(context: Context, rig: Rig, seat: Seat) -> None:
    worktree_setup.tear_down(context, rig, seat, of(rig, seat))


def switch(context: Context, rig: Rig, seat: Seat, commit: str, branch: str | None, why: str) -> list[str]:
    """Switch a seat's worktree, and return the refs of what was salvaged.

    Files that were left on an unfinished row go on with that row, and their ref is not returned.
    """
    store = context.store
    tree = of(rig, seat)
    leaving = tree.branch()
    context.sharing.before_switch(rig, tree)
    kept, has_files = switching.switch(tree, commit, branch, why)
    with store.transaction():
        for ref in kept:
            store.log("work.salvaged", seat, ref=ref, reason=why)
        row = store.rows.worked_on_branch(rig.name, leaving) if has_files else None
        if row and (row.attempt_of or row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)):
            store.rows.update(row, salvage_ref=kept.pop(0))
        news.about_salvage(store, rig, seat, kept)
    return kept


def has_own_work(rig: Rig, tree: Worktree) -> bool:
    """Say whether a worktree has uncommitted files, or commits that the trunk lacks."""
    return bool(tree.dirty()) or has_own_commits(rig, tree)


def has_own_commits(rig: Rig, tree: Worktree) -> bool:
    """Say whether a worktree has commits that the trunk lacks.

    The commit that we put it on does not count, even if the trunk has since been rewritten.
    """
    head = tree.head()
    return not (head == tree.notes().get("home") or tree.is_ancestor(head, trunk_tip(rig)))


def return_to_own_branch(context: Context, rig: Rig, seat: Seat, why: str) -> list[str]:
    """Put a seat's worktree on its own branch, at the trunk. Return the refs of anything that was salvaged."""
    tree = of(rig, seat)
    trunk = trunk_tip(rig)
    is_free = seat.checkout is None and not seat.has_unsubmitted_work
    is_there = is_free and tree.head() == trunk and tree.branch() == own_branch(seat)
    kept = []
    if not is_there:
        kept = switch(context, rig, seat, trunk, own_branch(seat), why)
        news.about_worktree(context.store, rig, seat, "left" if seat.checkout else "followed", seat.checkout)
    _note_on_own_branch(context, seat, tree, trunk)
    return kept


def _note_on_own_branch(context: Context, seat: Seat, tree: Worktree, trunk: str) -> None:
    if tree.notes().get("home") != trunk:
        tree.note(home=trunk)
    if seat.checkout or seat.has_unsubmitted_work:
        context.store.seats.update(seat, checkout=None, has_unsubmitted_work=False)


def tidy(context: Context, name: str, should_continue: ShouldContinue) -> None:
    """Have a seat that owns no row leave its last row's branch, or follow the trunk. It must be between turns."""
    with lock(context, context.seat(name)):
        seat = context.seat(name)
        rig = context.rig(seat.rig)
        if context.store.rows.owned_by(name) or seat.evicted or not context.runs(seat):
            return
        tree = ensure(context, rig, seat)
        head = tree.head()  # Before it is found to have no work, since a turn may begin at any moment.
        if seat.checkout:
            leftovers.end(context, seat)
            guard_policy.write(context, rig, seat)
        # A planner submits nothing, so whatever it changed is salvaged at once.
        if seat.checkout is None and rig.kind != RigKind.COUNCIL and has_own_work(rig, tree):
            if not seat.has_unsubmitted_work:
                context.store.seats.update(seat, has_unsubmitted_work=True)
            return
        _bring_to_trunk(context, rig, seat, tree, head)
    if seat.launch:
        try:
            run_setup(context, rig, seat, should_continue)
        except worktree_setup.SetupFailed as failure:  # It is tried again for the next row, whose brief will say so.
            context.store.log("seat.setup_failed", seat, output=str(failure))


def _bring_to_trunk(context: Context, rig: Rig, seat: Seat, tree: Worktree, head: str) -> None:
    """Move the seat's own branch forward if that is all that is needed, and otherwise switch the worktree."""
    trunk = trunk_tip(rig)
    must_switch = seat.checkout or rig.kind == RigKind.COUNCIL or tree.branch() != own_branch(seat)
    if must_switch or (head != trunk and not switching.can_follow(tree, head, trunk)):
        why = f"left over from row {seat.checkout}" if seat.checkout else "following the trunk"
        return_to_own_branch(context, rig, seat, why)
        return
    if head != trunk:
        switching.follow(tree, head, trunk)
        news.about_worktree(context.store, rig, seat, "followed")
    _note_on_own_branch(context, seat, tree, trunk)


def remove(context: Context, rig: Rig, seat: Seat) -> list[str]:
    """Remove a stopped seat's worktree. Return what had to be kept: refs, branches, or the folder itself."""
    tree = of(rig, seat)
    branch = own_branch(seat)
    kept = []
    tear_down(context, rig, seat)
    if tree.exists():
        kept += switch(context, rig, seat, tree.head(), None, "the seat was removed")
        if tree.holds_repositories():
            kept.append(seat.worktree)
        else:
            kept += salvage.leave_sandbox(tree)
            switching.remove(tree)
    elif tree.path.exists():
        kept.append(seat.worktree)
    if (tree.repo.path / ".git").exists() and not tree.repo.drop_if_merged(branch, rig.rules.tip_of(rig.rules.trunk)):
        kept.append(branch)
    return kept
