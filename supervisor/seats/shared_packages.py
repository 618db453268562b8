"""New worktrees of one commit share pip's work: the first installs, and the others begin with copies of its packages.

Only a worktree in which no agent has worked gives or gets copies. Each still runs the whole setup.
"""

import hashlib
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from supervisor.host import files, pip_packages
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import Interrupted
from supervisor.seats import detection
from supervisor.spec.detect import python_packages

KEPT = 2  # Seats whose variables differ do not share.
LOOK_EVERY = 0.2


def environments(tree: Worktree, command: str) -> list[Path]:
    """List the environments that the setup is about to make and fill with pip.

    Only the detected command counts. Another might do less because it finds a `.venv`, or patch a package twice.
    """
    steps = detection.at(tree.repo, tree.head()).setups
    plain = [step for step in steps if python_packages.PIP_SETUP in step.command and step.command in command]
    places = [tree.path / step.folder / ".venv" for step in plain]
    return [place for place in places if not os.path.lexists(place)]


def run_setup(
    cache: Path, inputs: object, places: Sequence[Path], run: Callable[[], None], should_continue: Callable[[], bool]
) -> None:
    """Run a setup, sharing with those that have the same `inputs`. Seats that start together wait for the first."""
    cache.mkdir(parents=True, exist_ok=True)
    kept = cache / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    with _turn(kept, should_continue):
        if not kept.exists():
            kept.mkdir()  # If this setup fails, the others go on side by side.
            _drop_oldest(cache)
            run()
            _keep(places, kept)
            return
        for number, place in enumerate(places):
            with suppress(OSError, subprocess.CalledProcessError):  # pip then does it all.
                pip_packages.restore(kept / str(number), place)
    run()


@contextmanager
def _turn(kept: Path, should_continue: Callable[[], bool]) -> Iterator[None]:
    while should_continue():
        with files.locked_if_free(kept.with_suffix(".lock")) as is_ours:
            if is_ours:
                yield
                return
        time.sleep(LOOK_EVERY)
    raise Interrupted("the setup was stopped")


def _keep(places: Sequence[Path], kept: Path) -> None:
    """Keep what has just been installed, if the disk has room."""
    unfinished = kept / "unfinished"
    for number, place in enumerate(places):
        with suppress(OSError, ValueError, subprocess.CalledProcessError):
            pip_packages.keep(place, unfinished)
            unfinished.rename(kept / str(number))
        files.remove_folder(unfinished)


def _drop_oldest(cache: Path) -> None:
    with files.locked(cache):
        folders = sorted(filter(Path.is_dir, cache.iterdir()), key=os.path.getmtime, reverse=True)
        for old in folders[KEPT:]:
            with files.locked_if_free(old.with_suffix(".lock")) as is_ours:
                if is_ours:
                    files.remove_folder(old.rename(old.with_suffix(".old")))  # Half must never pass for the whole.
                    old.with_suffix(".lock").unlink()
