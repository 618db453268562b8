"""Follows tox and nox into the environments that they make, from which they may keep PYTHONPATH."""

from __future__ import annotations

import glob
import os
import shutil
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from supervisor.host.runner_reports.hooks.journal import Journal

PTH = "rig_reports.pth"


def attach(module: Any, journal: Journal) -> None:
    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            try:
                _enter(details[3]["VIRTUAL_ENV"], journal)
            except Exception:
                pass

    sys.addaudithook(hear)
    if module.__name__ == "tox":  # Whose settings may ask whether there is a PYTHONPATH.
        journal.leave_path()


def _enter(environment: str, journal: Journal) -> None:
    for packages in glob.glob(os.path.join(glob.escape(environment), "lib", "*", "site-packages")):
        target = os.path.join(os.path.realpath(packages), PTH)
        if target.startswith(tuple(place + os.sep for place in journal.places)) and not os.path.lexists(target):
            shutil.copyfile(os.path.join(journal.folder, PTH), target)
