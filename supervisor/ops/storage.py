"""The store itself: where it is, backing it up, and moving it to PostgreSQL."""

import time
from contextlib import closing, suppress
from pathlib import Path

from supervisor.context import Context, connect
from supervisor.host import backups, daemon, files
from supervisor.model.errors import RigError
from supervisor.ops import OpenTo, operation
from supervisor.rules.hosts import accept_name
from supervisor.session import Session
from supervisor.store import copying
from supervisor.store.store import Store
from supervisor.teams import enrolment
from supervisor.views.maintenance import BackupView, MovedStoreView, StoreView
from supervisor.work import store_copies


@operation(open_to=OpenTo.SEATS)
def status(session: Session) -> StoreView:
    store = session.store
    database = session.store.database
    return {
        "engine": "postgresql" if database.shared else "sqlite",
        "location": database.name,
        "version": database.version(),
        "bytes": database.size(),
        "host": session.context.host or None,
        "counts": {table.name: table.count_all() for table in (store.rigs, store.seats, store.rows, store.events)},
    }


@operation("back up the store")
def backup(session: Session, path: str | None) -> BackupView:
    """Write a backup as a SQLite file, from either engine. It is complete and checked before it gets its name."""
    name = f"store-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.db"
    target = Path(path).absolute() if path else backups.folder(session.home) / name
    target = target / name if target.is_dir() else target
    if target.exists():
        raise RigError(f"{target} is already there. Choose another name.")
    counts = store_copies.write(session.store, target)
    return {"path": str(target), "bytes": target.stat().st_size, "counts": counts}


@operation("move the store")
def move(session: Session, url: str, name: str | None) -> MovedStoreView:
    """Move the store to PostgreSQL.

    Agents go on running. A command that writes meanwhile waits, and is then told to try again.
    """
    home = session.home
    if name:
        name = accept_name(name, "host's name")
    if session.context.url:
        raise RigError(f"The store is already at {session.store.database.name}. To move it on, use PostgreSQL's tools.")
    url = url.strip()
    with closing(connect(home, url)) as database:
        target = Store(database)
        was_running = daemon.stop(home)
        try:
            with session.store.transaction():
                with target.transaction():
                    counts = copying.copy(session.store, target)
                    _prepare_for_sharing(session.context, target, name)
                files.write(home.address, url)
        finally:
            with suppress(RigError):
                if was_running:
                    session.wake()
    return {"location": database.name, "original": str(home.store), "host": database.host, "counts": counts}


def _prepare_for_sharing(context: Context, target: Store, name: str | None) -> None:
    """Add what only a shared store records: which host everything is on, and the proofs' files."""
    original = context.store
    context.store = target
    try:
        target.assign_all_to_host(enrolment.enrol(context, name).name)
    finally:
        context.store = original
    for rig in target.rigs.all():
        for path in context.home.proofs(rig.name).glob("*/*"):
            target.files.keep(rig.name, f"{path.parent.name}/{path.name}", path.read_bytes())
