"""What still has to work when a machine's own store is damaged or gone. It needs no session, for that reason."""

import os
import shutil
from contextlib import closing, suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.host import backups, daemon, files, processes
from supervisor.host.daemon import Machine
from supervisor.host.git import locate
from supervisor.host.home import Home
from supervisor.host.membership import store_url
from supervisor.host.tmux import Pane, Tmux
from supervisor.model.errors import BadInput, RigError, StoreError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import RigKind, RigState
from supervisor.model.text import listed
from supervisor.opening import open_context
from supervisor.ops import rigs
from supervisor.seats import stopping
from supervisor.session import Session
from supervisor.store.database import Damaged
from supervisor.store.sqlite import SQLite
from supervisor.store.store import Store
from supervisor.views.maintenance import ForcedDownView, RestoredStoreView
from supervisor.work import store_recovery


def _tagged_panes(home: Home) -> tuple[Tmux | None, list[Pane]]:
    """Return the tmux server, and the panes on it that are seats'."""
    machine = Machine.load(home)
    if not machine:
        return None, []
    tmux = Tmux(machine.tmux, machine.socket, home)
    return tmux, [pane for pane in tmux.panes() if pane.launch]


def _rig_of(pane: Pane) -> str:
    return pane.seat.partition("@")[2]


def _require_human(panes: list[Pane], action: str) -> None:
    if os.environ.get("RIG_LAUNCH_ID") or {pane.pid for pane in panes}.intersection(processes.ancestors()):
        raise RigError(f"Only the user may {action}. If it is needed, say what and why with: rig ask")


def _why_store_is_unusable(home: Home) -> str | None:
    try:
        with open_context(home) as context:
            context.store.database.require_sound()
            if context.store.rigs.all() or not any(home.root.glob("rigs/*/environment.json")):
                return None
    except Damaged as error:
        return str(error)
    return f"The store at {home.store} has been emptied or deleted. {backups.remedy(home)}"


def down_without_store(home: Home, rig: str | None, folder: Path | None) -> ForcedDownView | None:
    """Stop a rig's seats by their panes' tags, if the store cannot be used. Return None if it can."""
    if home.offered or store_url(home) or os.environ.get("RIG_LAUNCH_ID"):
        return None
    why = _why_store_is_unusable(home)
    if not why:
        return None

    tmux, panes = _tagged_panes(home)
    _require_human(panes, "stop a team")
    rig = rig or _likely_rig(home, panes, folder)
    daemon.stop(home)  # It may still be able to read enough to start them again.
    tmux, panes = _tagged_panes(home)
    own = [pane for pane in panes if _rig_of(pane) == rig]
    for pane in own:
        assert tmux
        stopping.end_pane(tmux, pane)
    return {"name": rig, "state": RigState.DOWN, "stopped": sorted(pane.seat for pane in own), "warning": why}


def _likely_rig(home: Home, panes: list[Pane], folder: Path | None) -> str | None:
    """Return the one rig that has panes for this repository, or else the one that has any."""
    running = {_rig_of(pane) for pane in panes}
    here = set()
    with suppress(OSError):
        repo = locate.main_checkout(folder) if folder else None
        here = {_rig_of(pane) for pane in panes if locate.main_checkout(home.worktree(pane.seat)) == repo}
    likely = sorted(here or running)
    if len(likely) > 1:
        raise BadInput(f"Which rig? Name one of {listed(likely)}.")
    return likely[0] if likely else None


def restore(home: Home, path: str | None) -> RestoredStoreView:
    """Replace the store with a backup. The backup is checked before anything is stopped or moved."""
    if home.offered or store_url(home):
        raise RigError(
            "The store is on PostgreSQL. Restore into a new RIG_HOME, and go on from there: rig store move URL"
        )
    panes = _tagged_panes(home)[1]
    _require_human(panes, "restore the store")
    home.create()
    staged = home.root / f".{os.urandom(6).hex()}.tmp"
    try:
        source = _copy_backup(home, path, staged)
        with files.locked(home.root / "start.lock"):  # So that no command starts a supervisor meanwhile.
            was_running = daemon.stop(home)
            replaced = _set_aside(home)
            staged.replace(home.store)
            with open_context(home) as context:
                landed = store_recovery.run(context)
                teams = [rig.name for rig in context.store.rigs.all(RigKind.TEAM)]
                _mark_stopped_rigs_down(context, panes)
    finally:
        for leftover in home.root.glob(f"{staged.name}*"):
            leftover.unlink()
    if was_running:
        daemon.start(home, dict)
    return {"path": str(source), "replaced": str(replaced) if replaced else None, "landed": landed, "rigs": teams}


def _mark_stopped_rigs_down(context: Context, panes: list[Pane]) -> None:
    """Bring down each rig that was up in the backup, but has been stopped since."""
    running = {_rig_of(pane) for pane in panes}
    for rig in context.store.rigs.all():
        if rig.state == RigState.UP and rig.name not in running:
            rigs.down(Session(context, None, actor=HUMAN), rig.name)


def _copy_backup(home: Home, path: str | None, staged: Path) -> Path:
    """Copy the given backup, or else the newest sound one, to `staged`. Return which it was."""
    if path:
        source = Path(path).absolute()
        if not source.exists() and (backups.folder(home) / path).exists():
            source = backups.folder(home) / path
        problem = _copy_if_sound(source, staged)
        if problem:
            raise RigError(f"{source} {problem} Nothing was changed. Choose another backup.")
        return source
    for source in backups.newest_first(home):
        if not _copy_if_sound(source, staged):
            return source
    raise RigError(f"{backups.folder(home)} has no sound backup. If you have one elsewhere: rig store restore FILE")


def _copy_if_sound(source: Path, staged: Path) -> str | None:
    """Copy a backup to `staged`, and say what is wrong with it, if anything."""
    if not source.is_file():
        return "is not a file."
    for stale in backups.companions(staged):
        stale.unlink(missing_ok=True)
    shutil.copyfile(source, staged)
    log = backups.companions(source)[0]
    if log.exists():  # A store that was set aside has its last changes there.
        shutil.copyfile(log, backups.companions(staged)[0])
    try:
        with closing(SQLite(str(staged), lambda: None)) as copy:
            copy.require_sound()
            return None if Store(copy).rigs.all() else "holds no rig."
    except Damaged:
        return "is damaged, or is not a store."
    except StoreError as error:
        return f"cannot be used: {error.problem.replace(str(staged), str(source))}"


def _set_aside(home: Home) -> Path | None:
    """Move the store out of the way, with its log, which SQLite would otherwise apply to the backup."""
    aside = backups.folder(home) / f"replaced-{backups.stamp()}-{os.urandom(2).hex()}.store"
    aside.parent.mkdir(mode=0o700, exist_ok=True)
    existed = home.store.exists()
    for old, new in zip(
        (home.store, *backups.companions(home.store)), (aside, *backups.companions(aside)), strict=True
    ):
        with suppress(FileNotFoundError):
            old.rename(new)
    return aside if existed else None
