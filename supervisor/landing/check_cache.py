"""The latest runs of the check, by the tree that was run, so that none is made twice. Losing them costs only time."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.git import trial_commits
from supervisor.host.git.repository import Git
from supervisor.model.rigs import Rig
from supervisor.rules.checks import Run
from supervisor.seats import local_files
from supervisor.seats.detection import Recipe
from supervisor.store.hiding import each_text
from supervisor.store.tables.layout import decoder_for, plain

MAX_RUNS = 200


class CheckCache:
    def __init__(self, context: Context, rig: Rig) -> None:
        self.context = context
        self.rig = rig
        self.folder = context.home.checks(rig.name) / "runs"

    def path_for(self, commit: str, recipe: Recipe) -> Path:
        """Return the file for a run.

        Its name is a hash of all that the run depends on, including the variables of `rig up` and the copied files.
        """
        rig = self.context.rig(self.rig.name)
        inputs = [
            self.context.home.environment(rig.name),
            *(Path(rig.repo, name) for name in local_files.copied_files(rig)),
        ]
        stamps = [path.stat().st_mtime_ns for path in inputs]
        parts = [trial_commits.tree_of(Git(rig.repo), commit), recipe.setup, recipe.check, rig.excused_tests, stamps]
        return self.folder / f"{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.json"

    def recall(self, path: Path) -> Run | None:
        """Read a stored run, and mark it as recently used."""
        with suppress(OSError, ValueError, TypeError):
            run: Run = decoder_for(Run)(json.loads(path.read_text()))
            os.utime(path)
            return run
        return None

    def keep(self, path: Path, run: Run) -> None:
        """Store a run, and delete the oldest. A run that gave no verdict only removes the earlier one."""
        if not run.judged or run.late:
            path.unlink(missing_ok=True)
            return
        files.write(path, json.dumps(each_text(plain(run), self.context.store.mask)), durable=False)
        with suppress(FileNotFoundError):  # A check that ran beside this one is doing the same.
            for old in sorted(self.folder.glob("*.json"), key=os.path.getmtime)[:-MAX_RUNS]:
                old.unlink()
