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
from supervisor.rules import hosts
from supervisor.seats import leftovers, sandbox, worktree_setup

ShouldContinue = Callable[[], bool]
PORTS_BY_HAND = 50


def own_branch(seat: Seat) -> str:
    return f"rig/{seat.rig}/seat/{seat.local_name}"


def of(rig: Rig, seat: Seat) -> Worktree:
    return Worktree(rig.repo, seat.worktree, f"{rig.name}/{seat.local_name}")


def fresh_tip(rig: Rig, base: str) -> str:
    """Where a row is cut from or lands."""
    git = Git(rig.repo)
    if rig.rules.push:
        remotes.fetch(git, rig.rules.push, base)
    return git.tip(rig.rules.tip_of(base))


def trunk_tip(rig: Rig) -> str:
    """As last fetched."""
    return Git(rig.repo).tip(rig.rules.tip_of(rig.rules.trunk))


def user_as_seat(context: Context, rig: Rig, row: Row) -> Seat:
    """The human, as the holder of one row, with a worktree for it."""
    path = context.home.by_hand(rig.name, row.id)
    port = hosts.PORTS[-1 - row.id % PORTS_BY_HAND]  # Seats get theirs from the other end.
    return Seat(
        HUMAN, rig.name, "", "", row.current_stage.role or "", "", HUMAN, SeatSpec(), context.host, port, str(path)
    )


def take_from_human(context: Context, rig: Rig, row: Row) -> None:
    """Free the row's branch, which the human's worktree may still be on."""
    seat = user_as_seat(context, rig, row)
    tree = of(rig, seat)
    if tree.exists() and tree.branch():
        switch(context, rig, seat, tree.head(), None, f"row {row.id} went on to a seat")
        tear_down(context, rig, seat)


def lock(context: Context, seat: Seat) -> AbstractContextManager[None]:
    """A seat can claim a row for itself, so the supervisor is not the only one that switches its worktree."""
    folder = context.home.seat(f"{seat.local_name}@{seat.rig}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return files.locked(folder)


def ensure(context: Context, rig: Rig, seat: Seat) -> Worktree:
    """A worktree that has vanished comes back on the branch that the seat was working on."""
    if not context.runs(seat):
        raise Interrupted(f"{seat.name} has moved to {seat.host}")
    tree = of(rig, seat)
    is_new = not tree.exists()
    if is_new:
        row = context.store.rows.owned_by(seat.name)
        if row and row.exit:
            tree.create(trunk_tip(rig))
        elif row and row.head and row.current_stage.kind == StageKind.REVIEW:
            tree.create(row.head)
        else:
            trunk = trunk_tip(rig)
            tree.create(trunk, (row and row.branch) or own_branch(seat))
            tree.note(home=trunk)
    if is_new or not seat.launch:
        sandbox.apply_setting(context, rig, seat, tree)
    git_recovery.repair(tree)
    return tree


def run_setup(
    context: Context, rig: Rig, seat: Seat, wanted: ShouldContinue, starts: Callable[[str], object] = str
) -> None:
    worktree_setup.run_setup(context, rig, seat, of(rig, seat), wanted, starts)


def tear_down(context: Context, rig: Rig, seat: Seat) -> None:
    worktree_setup.tear_down(context, rig, seat, of(rig, seat))


def switch(context: Context, rig: Rig, seat: Seat, commit: str, branch: str | None, why: str) -> list[str]:
    """Switch a seat's worktree. Files left on a row that nobody finished go on with that row."""
    store = context.store
    tree = of(rig, seat)
    leaving = tree.branch()
    had_files = bool(tree.dirty())
    context.sharing.before_switch(rig, tree)
    kept = switching.switch(tree, commit, branch, why)
    with store.transaction():
        for ref in kept:
            store.log("work.salvaged", seat, ref=ref, reason=why)
        row = store.rows.on_branch(rig.name, leaving) if had_files and kept else None
        if row and row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND):
            store.rows.update(row, salvage_ref=kept.pop(0))
        news.about_salvage(store, rig, seat, kept)
    return kept


def has_own_work(rig: Rig, tree: Worktree) -> bool:
    return bool(tree.dirty()) or has_own_commits(rig, tree)


def has_own_commits(rig: Rig, tree: Worktree) -> bool:
    """The commit that we put it on is not its own, even if the trunk has since been rewritten."""
    head = tree.head()
    return not (head == tree.notes().get("home") or tree.is_ancestor(head, trunk_tip(rig)))


def return_to_own_branch(context: Context, rig: Rig, seat: Seat, why: str) -> list[str]:
    """Back to the seat's own branch, at the trunk."""
    tree = of(rig, seat)
    trunk = trunk_tip(rig)
    there = (
        seat.checkout is None
        and not seat.has_unsubmitted_work
        and (tree.head(), tree.branch()) == (trunk, own_branch(seat))
    )
    kept = []
    if not there:
        kept = switch(context, rig, seat, trunk, own_branch(seat), why)
        news.about_worktree(context.store, rig, seat, "left" if seat.checkout else "followed", seat.checkout)
    _at_home(context, seat, tree, trunk)
    return kept


def _at_home(context: Context, seat: Seat, tree: Worktree, trunk: str) -> None:
    if tree.notes().get("home") != trunk:
        tree.note(home=trunk)
    if seat.checkout or seat.has_unsubmitted_work:
        context.store.seats.update(seat, checkout=None, has_unsubmitted_work=False)


def tidy(context: Context, name: str, wanted: ShouldContinue) -> None:
    """Between turns, for a seat that holds no row: leave the last row's branch, or follow the trunk."""
    from supervisor.seats import guard_policy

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
        # A planner hands nothing in, so whatever it changed is salvaged at once.
        if seat.checkout is None and rig.kind != RigKind.COUNCIL and has_own_work(rig, tree):
            if not seat.has_unsubmitted_work:
                context.store.seats.update(seat, has_unsubmitted_work=True)
            return
        trunk = trunk_tip(rig)
        astray = seat.checkout or rig.kind == RigKind.COUNCIL or tree.branch() != own_branch(seat)
        if astray or (head != trunk and not switching.can_follow(tree, head, trunk)):
            return_to_own_branch(
                context, rig, seat, f"left over from row {seat.checkout}" if seat.checkout else "following the trunk"
            )
        else:
            if head != trunk:
                switching.follow(tree, head, trunk)
                news.about_worktree(context.store, rig, seat, "followed")
            _at_home(context, seat, tree, trunk)
    if seat.launch:
        try:
            run_setup(context, rig, seat, wanted)
        except worktree_setup.SetupFailed as failure:  # It is tried again for the next row, whose brief will say so.
            context.store.log("seat.setup_failed", seat, output=str(failure))


def remove(context: Context, rig: Rig, seat: Seat) -> list[str]:
    """Remove a stopped seat's worktree. Returns what had to be kept: refs, branches, or the folder itself."""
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
