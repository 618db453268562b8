"""Writing a checked copy of the store."""

import os
from contextlib import closing
from pathlib import Path

from supervisor.host import backups, files
from supervisor.model.errors import RigError
from supervisor.store import copying
from supervisor.store.sqlite import SQLite
from supervisor.store.store import Store


def write(store: Store, target: Path) -> dict[str, int]:
    """Copy the store to a SQLite file, which is checked before it gets its name. Return each table's count."""
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    files.write(draft, "")
    try:
        source = store.database
        if isinstance(source, SQLite):
            source.backup(str(draft))
        with closing(SQLite(str(draft), lambda: None, remedy=lambda: "Run: rig doctor")) as copy:
            if source.shared:
                with source.snapshot(), copy.transaction():
                    copying.copy(store, Store(copy))
            damage = copy.damage()
            if damage:
                raise RigError(f"The backup would be damaged: {damage[0]}. Run: rig doctor")
            counts = {table.name: table.count_all() for table in Store(copy).tables}
        draft.rename(target)
    finally:
        for path in (draft, Path(f"{draft}.lock"), *backups.companions(draft)):
            path.unlink(missing_ok=True)
    return counts
