"""`rig gc`: removing what is provably finished. Anything else is kept, with the reason."""

import filecmp
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from supervisor.host import processes
from supervisor.host.git import switching
from supervisor.host.git.repository import Git
from supervisor.host.git.salvage import SALVAGE
from supervisor.host.git.worktree import Worktree
from supervisor.landing import scripted_rows
from supervisor.landing.fresh_clone import in_each_lane
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import DesiredState
from supervisor.model.text import listed
from supervisor.ops import operation
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.maintenance import CollectedView
from supervisor.work import mission_rows, races, tries


class Candidate(NamedTuple):
    """Something that may be removed. `objection` says why it must be kept, if it must."""

    kind: str
    name: str
    objection: Callable[[], str | None]
    remove: Callable[[], object]


@operation("collect finished work")
def collect(session: Session, rig: str | None, apply: bool) -> list[CollectedView]:
    """List what is finished with, and with `apply` remove it."""
    if rig:
        rigs = [session.require_clone(session.rig(rig))]
    else:
        rigs = [team for team in session.store.rigs.all() if session.context.has_clone(team)]
    # Worktrees come first, because removing one can free its branch.
    sources = {
        "tries": _tries,
        "worktrees": _worktrees,
        "clones": _clones,
        "branches": _branches,
        "missions": _missions,
        "logs": _logs,
    }
    collected: list[CollectedView] = []
    for team in rigs:
        for kind, source in sources.items():
            try:
                candidates = list(source(session, team))
            except (RigError, OSError) as error:
                reason = f"cannot tell: {error}"
                collected.append(
                    {"rig": team.name, "kind": kind, "name": team.repo, "action": "keep", "reason": reason}
                )
                continue
            collected += [_collect_one(team, candidate, apply) for candidate in candidates]
    return collected


def _collect_one(rig: Rig, candidate: Candidate, apply: bool) -> CollectedView:
    try:
        reason = candidate.objection()
        if not reason and apply:
            candidate.remove()
    except (RigError, OSError) as error:
        reason = f"cannot tell: {error}"
    if reason:
        action = "keep"
    elif apply:
        action = "removed"
    else:
        action = "remove"
    return {"rig": rig.name, "kind": candidate.kind, "name": candidate.name, "action": action, "reason": reason}


def _in_use(session: Session, rig: Rig, path: Path) -> bool:
    """Say whether a worktree is in use.

    A stopped seat's worktree is made again when it is launched, and the landing one when it is needed.
    """
    if path == session.home.landing(rig.name):
        return session.context.rig(rig.name).state != RigState.DOWN
    if any(path == session.home.by_hand(row.rig, row.id) for row in session.store.rows.owned_by_user()):
        return True
    if any(path == session.home.trial(trial.rig, trial.slot) for trial in tries.recorded(session.home)):
        return True
    seat = session.store.seats.get(f"{path.name}@{rig.name}")
    return bool(seat and (seat.wanted != DesiredState.DOWN or seat.launch or session.store.rows.owned_by(seat.name)))


def _tries(session: Session, rig: Rig) -> Iterator[Candidate]:
    """Offer what a killed `rig try` has left. The user's work in it is salvaged."""
    for trial in tries.recorded(session.home):
        if trial.rig == rig.name and not tries.is_running(session.home, trial):
            path = session.home.trial(rig.name, trial.slot)
            remove = partial(tries.clear_if_abandoned, session.context, trial.slot)
            yield Candidate("worktree", str(path), lambda: None, remove)


def _worktrees(session: Session, rig: Rig) -> Iterator[Candidate]:
    def remove(tree: Worktree) -> None:
        number = tree.path.name.removeprefix("row_")
        row = session.store.rows.get(int(number)) if number.isdecimal() else None
        if row:  # A seat's worktree was torn down when the seat stopped.
            workspace.tear_down(session.context, rig, workspace.user_as_seat(session.context, rig, row))
        with session.store.transaction():  # So that no `rig up` comes in between.
            if _in_use(session, rig, tree.path):
                raise RigError("it has just come back into use")
            aside = switching.set_aside(tree)
        switching.remove(aside)

    for path in sorted(session.home.landing(rig.name).parent.glob("*")):
        if not _in_use(session, rig, path):
            tree = Worktree(rig.repo, path, f"{rig.name}/{path.name}")
            yield Candidate("worktree", str(path), partial(_unfinished, rig, tree), partial(remove, tree))


def _unfinished(rig: Rig, tree: Worktree) -> str | None:
    """Say why a worktree may still have work in it, if it may."""
    if not tree.exists():
        return "cannot tell: git no longer knows it as a worktree"
    dirty = tree.dirty()
    if dirty:
        return f"not committed: {listed(dirty, 5)}"
    if workspace.has_own_work(rig, tree):
        return f"its commits are not on {rig.rules.trunk}"
    if tree.holds_repositories():
        return "a submodule or another repository in it has work of its own"
    for name in tree.notes().get("copied", ()):
        copy = tree.path / name
        original = Path(rig.repo, name)
        if copy.exists() and not (original.exists() and filecmp.cmp(copy, original, shallow=False)):
            return f"its copy of {name} differs from yours"
    pids = processes.inside(tree.path)
    return f"processes run inside it: {listed(pids)}" if pids else None


def _clones(session: Session, rig: Rig) -> Iterator[Candidate]:
    """Offer the clones in which the check last ran."""
    for latest in in_each_lane(session.context, rig):
        if latest.folder.exists() and session.context.rig(rig.name).state == RigState.DOWN:
            yield Candidate("clone", str(latest.clone.path), lambda: None, latest.clear_away)


def _branches(session: Session, rig: Rig) -> Iterator[Candidate]:
    """Offer rig's own refs that no open row and no seat needs."""
    git = Git(rig.repo)
    needed = {row.branch for row in session.store.rows.open(rig.name)}
    needed |= {workspace.own_branch(seat) for seat in session.store.seats.all(rig.name)}
    prefixes = {
        "branch": f"refs/heads/rig/{rig.name}",
        "salvage": f"{SALVAGE}/{rig.name}",
        "head": f"refs/rig/heads/{rig.name}",
    }
    for kind, prefix in prefixes.items():
        for ref, commit in git.refs(prefix, "objectname"):
            name = ref.removeprefix("refs/heads/")
            if name not in needed:
                objection = partial(_why_keep_ref, session, rig, git, name, commit)
                yield Candidate(kind, name, objection, partial(git.drop_ref, ref, commit))


def _why_keep_ref(session: Session, rig: Rig, git: Git, name: str, commit: str) -> str | None:
    row = session.store.rows.with_branch(rig.name, name)
    base = row.base if row else rig.rules.trunk
    tip = git.tip(rig.rules.tip_of(base))
    landed_as = _landed_as(session, git, row, commit) if row else None
    is_finished_work = row and row.state == RowState.DONE and row.lands and commit == row.head
    is_rehearsal = is_finished_work and scripted_rows.placeholder_in(git, tip, commit)
    if not is_rehearsal and not git.is_ancestor(landed_as or commit, tip):
        return f"its commits are not on {base}"
    return _why_checked_out(git, name)


def drop_if_squashed(session: Session, rig: Rig, git: Git, branch: str) -> bool:
    """Delete a row's branch whose work is on the trunk as another commit. Return whether it is now gone."""
    row = session.store.rows.with_branch(rig.name, branch)
    commit = git.tip(f"refs/heads/{branch}")
    landed_as = _landed_as(session, git, row, commit) if row else None
    trunk = git.commit(rig.rules.tip_of(rig.rules.trunk))
    if not (landed_as and trunk and git.commit(landed_as) and git.is_ancestor(landed_as, trunk)):
        return False
    if git.checkout_of(branch):
        return False
    git.drop_ref(f"refs/heads/{branch}", commit)
    return True


def _landed_as(session: Session, git: Git, row: Row, commit: str) -> str | None:
    """Return the commit as which this one landed, by itself or with its mission. A squash makes them differ."""
    if row.attempt_of and row.state == RowState.DONE and row.head and git.commit(row.head):
        # It won, so its files landed with the row that it became.
        return None if git.differing(commit, row.head) else races.root_row(session.store, row).landed_as
    merged = row.landing.merged if row.state == RowState.DONE and commit == row.head else None
    final_row = mission_rows.final_row_of(session.store, row)
    if final_row and final_row.head and (merged or git.is_ancestor(commit, final_row.head)):
        return final_row.landing.merged
    return merged


def _why_checked_out(git: Git, branch: str) -> str | None:
    checkout = git.checkout_of(branch)
    return f"it is checked out in {checkout}" if checkout else None


def _missions(session: Session, rig: Rig) -> Iterator[Candidate]:
    """Offer the branches that rig made here for missions that have landed. One on a remote is the user's to delete."""
    git = Git(rig.repo)
    store = session.store
    needed = {row.base for row in store.rows.open(rig.name)}
    needed |= {branch.name for branch in store.mission_branches.open(rig.name)}

    def objection(name: str, commit: str, final_row: Row) -> str | None:
        tip = git.tip(rig.rules.tip_of(rig.rules.trunk))
        squashed = final_row.landing.merged if final_row.head and git.is_ancestor(commit, final_row.head) else None
        if not git.is_ancestor(squashed or commit, tip):
            return f"its commits are not on {rig.rules.trunk}"
        return _why_checked_out(git, name)

    latest_by_name = {branch.name: branch for branch in store.mission_branches.all(rig.name)}
    for name, branch in latest_by_name.items():
        ref = f"refs/heads/{name}"
        commit = git.commit(ref)
        final_row = store.rows.get(branch.final_row)
        if branch.ours and name not in needed and commit and final_row:
            yield Candidate(
                "branch", name, partial(objection, name, commit, final_row), partial(git.drop_ref, ref, commit)
            )


def _logs(session: Session, rig: Rig) -> Iterator[Candidate]:
    for path in sorted(session.home.checks(rig.name).glob("row-*.log")):
        number = path.stem.removeprefix("row-")
        row = session.store.rows.get(int(number)) if number.isdecimal() else None
        if row and row.finished:
            yield Candidate("log", str(path), lambda: None, path.unlink)
