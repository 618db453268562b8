"""The worktrees of `rig try`.

A try has a slot, which gives it its folder and its ports. Its process holds the slot's lock, and writes the slot's
record before it makes anything. So a record whose lock is free was left by a killed try, and anybody may clear it away.
"""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host import files, ports, shell
from supervisor.host.git import merging, salvage, switching, trial_commits
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.model.text import listed
from supervisor.rules import hosts, port_plan
from supervisor.seats import local_files, workspace, worktree_setup
from supervisor.work import row_spans

SLOTS = range(1, port_plan.TRIES + 1)


class Try(NamedTuple):
    slot: int
    rig: str
    row: int
    commit: str
    copied: dict[str, str]  # A digest of each copied file, as set-up left it.
    is_ready: bool = False  # From then on the user may have work in it.


class Result(NamedTuple):
    """What there is to try of a row."""

    commit: str
    description: str


def result_of(context: Context, rig: Rig, row: Row) -> Result:
    """Return the commit as which a row landed, or else merge the row into what its branch is now."""
    git = Git(rig.repo)
    context.sharing.receive(rig, row)
    # A cancelled row may outlast its mission's branch.
    base = row.base if git.commit(rig.rules.tip_of(row.base)) else rig.rules.trunk
    onto = rig.rules.onto(base)
    tip = workspace.fresh_tip(rig, base)
    landing = row_spans.landed(git, rig, row)
    if landing and row.landing.merged:
        return Result(landing.after, f"as it landed, at {landing.after[:12]}")
    if landing:
        return Result(tip, f"on {onto}, which has it")
    span = row_spans.of(git, rig, row)
    if not span or span.before == span.after:
        raise RigError(f"git has no commit of row {row.id}, so there is nothing to try. See: rig queue show {row.id}")
    merge = merging.try_merge(git, tip, span.after)
    if merge.conflicts or not merge.tree:
        where = f" in {listed(merge.conflicts, 40)}" if merge.conflicts else ""
        raise RigError(
            f"Row {row.id} conflicts with {onto}{where}, so there is no merge to try. See: rig diff {row.id}"
        )
    commit = trial_commits.commit(git, merge.tree, [tip, span.after], f"Try row {row.id} on {onto}")
    return Result(commit, f"at {span.after[:12]}, merged into {onto}")


def stand_in(context: Context, trial: Try) -> Seat:
    """Make a seat that stands for a try, so that its worktree is set up as a seat's is. It is never stored."""
    return Seat(
        name=f"try_{trial.slot}@{trial.rig}",  # A real seat's name has a hyphen.
        rig=trial.rig,
        pod="",
        member="",
        role="",
        runtime="",
        family=HUMAN,
        spec=SeatSpec(),
        host=context.host,
        port=port_plan.of_try(trial.slot),
        worktree=str(context.home.trial(trial.rig, trial.slot)),
    )


def _record(home: Home, slot: int) -> Path:
    return home.tries / f"{slot}.json"


def _lock(home: Home, slot: int) -> Path:
    return home.tries / f"{slot}.lock"


def _write(home: Home, trial: Try) -> Try:
    files.write(_record(home, trial.slot), json.dumps(trial._asdict()))
    return trial


def _read(home: Home, slot: int) -> Try | None:
    text = files.last_bytes(_record(home, slot), 1 << 30)
    return Try(**json.loads(text)) if text else None


def recorded(home: Home) -> list[Try]:
    """List the tries that are running, or were killed."""
    slots = sorted(int(path.stem) for path in home.tries.glob("[0-9]*.json"))
    return [trial for trial in (_read(home, slot) for slot in slots) if trial]


def is_running(home: Home, trial: Try) -> bool:
    return files.is_locked(_lock(home, trial.slot))


@contextmanager
def claim(home: Home, row: Row, commit: str) -> Iterator[Try]:
    """Hold a slot that no try has, and whose ports nothing listens on."""
    home.tries.mkdir(mode=0o700, exist_ok=True)
    for slot in SLOTS:
        with files.locked_if_free(_lock(home, slot)) as is_ours:
            own_ports = range(port_plan.of_try(slot), port_plan.of_try(slot) + hosts.PORTS.step)
            if is_ours and not _read(home, slot) and all(map(ports.is_free, own_ports)):
                yield _write(home, Try(slot, row.rig, row.id, commit, {}))
                return
    raise RigError(f"All {len(SLOTS)} places for a try are in use, or their ports are. End one of the others first.")


def prepare(context: Context, trial: Try, goes_on: Callable[[], bool], announce: Callable[[str], object]) -> None:
    """Make the worktree, and set it up. `announce` is given the set-up command just before it runs."""
    rig = context.rig(trial.rig)
    seat = stand_in(context, trial)
    tree = workspace.of(rig, seat)
    tree.create(trial.commit)
    if goes_on():
        workspace.run_setup(context, rig, seat, goes_on, announce)
    _write(context.home, trial._replace(is_ready=True, copied=local_files.digests(rig, tree)))


def clear_away(context: Context, slot: int) -> list[str]:
    """End a try, whose lock the caller holds. Return the refs and folders in which the user's work is kept.

    If the work cannot be kept, this raises, and the worktree and the record stay.
    """
    trial = _read(context.home, slot)
    rig = context.store.rigs.get(trial.rig) if trial else None
    kept = []
    if trial and rig:
        seat = stand_in(context, trial)
        tree = workspace.of(rig, seat)
        shell.end_leftovers(tree.path)
        try:
            # Before teardown, which may well delete files.
            kept = _keep_work(context, rig, trial, tree) if trial.is_ready and tree.exists() else []
        finally:
            worktree_setup.tear_down(context, rig, seat, tree)
        kept += _remove(trial, tree)
        files.remove_folder(context.home.seat(seat.name))
    _record(context.home, slot).unlink(missing_ok=True)
    return kept


def clear_if_abandoned(context: Context, slot: int) -> list[str]:
    """Clear away a try that was killed. One that is running is left alone."""
    with files.locked_if_free(_lock(context.home, slot)) as is_ours:
        return clear_away(context, slot) if is_ours else []


def _keep_work(context: Context, rig: Rig, trial: Try, tree: Worktree) -> list[str]:
    why = f"left in a try of row {trial.row}"
    refs: list[str] = []
    if tree.head() != trial.commit or any(not path.endswith("/") for path in tree.dirty()):
        refs += filter(None, [salvage.keep_work(tree, why, tree.dirty())])
    # Commits that the user made and then moved away from. Only this worktree's reflog knows of them.
    for commit in dict.fromkeys(tree.log("%H", "--walk-reflogs", "HEAD").split()):
        if commit != trial.commit and not salvage.is_reachable(tree, commit):
            refs.append(salvage.keep_commit(tree, commit, why))
    refs += salvage.keep_submodules(tree, why, [tree.path])
    kept = [*refs, *_keep_edited_copies(context, rig, trial, tree)]
    for place in kept:
        context.store.log("work.salvaged", rig, ref=place, reason=why)
    return kept


def _keep_edited_copies(context: Context, rig: Rig, trial: Try, tree: Worktree) -> list[str]:
    """Keep edits to the files of `worktree.copy`. They often hold secrets, so they stay out of git."""
    now = local_files.digests(rig, tree)
    edited = [name for name, digest in now.items() if digest != trial.copied.get(name)]
    folder = context.home.tries / "kept" / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{trial.slot}"
    for name in edited:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(tree.path / name, folder / name)
    return [str(folder / name) for name in edited]


def _remove(trial: Try, tree: Worktree) -> list[str]:
    """Remove the worktree. Return the folders that were moved aside instead, since no ref can hold what they have."""
    aside = tree.path.with_name(f"{tree.path.name}.orphaned-{time.time_ns()}")
    if not tree.exists():
        if trial.is_ready and tree.path.exists():
            return [str(tree.path.rename(aside))]
        if (tree.path / ".git").is_file():  # git was stopped as it made it.
            tree.delete()
        files.remove_folder(tree.path)
        return []
    modules = {f"{path}/" for path in tree.changed_submodules()}
    nested = [path for path in tree.dirty() if path.endswith("/") and path not in modules] if trial.is_ready else []
    for path in nested:
        (aside / path).parent.mkdir(parents=True, exist_ok=True)
        (tree.path / path).rename(aside / path)
    switching.remove(tree)
    return [str(aside / path) for path in nested]
