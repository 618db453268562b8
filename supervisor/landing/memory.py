"""The latest runs of the check, by the tree that was run, so that none is made twice. Losing them costs only time."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from supervisor.host import files, variants
from supervisor.host.git import Git
from supervisor.model.checks import Run
from supervisor.model.records import Rig
from supervisor.seats import local_files
from supervisor.seats.detection import Recipe
from supervisor.seats.site import Site
from supervisor.store.hiding import each_text
from supervisor.store.table import plain, reviver

MOST = 200


class Memory:
    def __init__(self, site: Site, rig: Rig) -> None:
        self.site = site
        self.rig = rig
        self.folder = site.home.checks(rig.name) / "runs"

    def place(self, commit: str, recipe: Recipe) -> Path:
        """Name the file for a run by all that it depends on, the variables of `rig up` and the copied files too."""
        rig = self.site.rig(self.rig.name)
        inputs = [
            self.site.home.environment(rig.name),
            *(Path(rig.repo, name) for name in local_files.copied_files(rig)),
        ]
        stamps = [path.stat().st_mtime_ns for path in inputs]
        parts = [variants.tree_of(Git(rig.repo), commit), recipe.setup, recipe.check, rig.excused, stamps]
        return self.folder / f"{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.json"

    def recall(self, place: Path) -> Run | None:
        with suppress(OSError, ValueError, TypeError):
            run: Run = reviver(Run)(json.loads(place.read_text()))
            os.utime(place)
            return run
        return None

    def keep(self, place: Path, run: Run) -> None:
        if not run.judged or run.late:
            place.unlink(missing_ok=True)
            return
        files.write(place, json.dumps(each_text(plain(run), self.site.store.mask)), durable=False)
        for old in sorted(self.folder.glob("*.json"), key=os.path.getmtime)[:-MOST]:
            old.unlink()
