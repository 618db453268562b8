"""Running a source's commands.

They run in a folder of rig's own. In the repository, a row could change a script that is given the user's secrets.
"""

import shlex
import shutil
import time
from collections.abc import Callable, Mapping
from enum import Enum, auto
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files, secrets, shell
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.settings import WorkSource
from supervisor.model.text import age, tail
from supervisor.sources import listing
from supervisor.teams import withholding

TIMEOUT = 120.0
NOT_FOUND = 127


def environment(context: Context, rig: Rig, source: WorkSource) -> dict[str, str]:
    """Return the environment of the rig's last `rig up`, with the source's secrets and no others."""
    if not withholding.has_credentials(rig):
        raise RigError(f"The team file has a credential that this host lacks. Run here: rig up {rig.name}")
    env = secrets.granted(context.home.secrets, context.env(rig.name), source.secrets)
    for name in source.secrets:
        if name not in env:
            raise RigError(f"There is no secret {name}. Run: rig secret set {name}")
    return env


def read(
    context: Context, rig: Rig, source: WorkSource, open_names: list[str], wanted: Callable[[], bool]
) -> listing.Listing:
    """Run the command that lists the items."""
    env = environment(context, rig, source) | {"RIG_ITEMS": "\n".join(open_names)}
    folder = context.home.source(rig.name, source.name) / "listing"
    shell.end_leftovers(folder)
    _empty(folder)
    printed = folder / "printed"
    log = folder / "errors"
    script = f"exec /bin/sh -c {shlex.quote(source.command)} >printed"

    def may_go_on() -> bool:
        if printed.exists() and printed.stat().st_size > listing.MOST_BYTES:
            raise RigError(f"Its command printed more than {listing.MOST_BYTES >> 20} MiB. Have it list less.")
        return wanted()

    result = shell.run(script, folder, env, log, TIMEOUT, may_go_on)
    if result.late:
        raise RigError(f"Its command was stopped after {age(TIMEOUT)}.")
    if not result.passed:
        raise _failure("Its command", result.status, log)
    return listing.read(printed.read_bytes(), source)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)


def _failure(what: str, status: int, log: Path) -> RigError:
    said = tail(files.last_bytes(log, 1000).decode(errors="replace"), 5)
    advice = "It runs outside the repository, so name a script by its full path." if status == NOT_FOUND else ""
    return RigError("\n".join(filter(None, [f"{what} exited with status {status}.", said, advice])))


class Outcome(Enum):
    NOT_BEGUN = auto()
    PASSED = auto()
    FAILED = auto()
    UNKNOWN = auto()  # It was cut short, or it ran on another host.


class ReportRun:
    """One run of a source's `report`. It outlives a supervisor that is killed, and leaves its ending for the next."""

    def __init__(self, context: Context, rig: Rig, source: WorkSource, row: int) -> None:
        self._command = source.report
        self._folder = context.home.source(rig.name, source.name) / f"report-{row}"

    def prepare(self) -> None:
        """Call this before the intent is stored. An empty folder then shows that the command has not begun."""
        _empty(self._folder)

    def run(self, env: Mapping[str, str]) -> None:
        command = f"/bin/sh -c {shlex.quote(self._command)} >said 2>&1"
        script = f": >begun && {{ {command}; echo $? >ending && mv ending status; }}"
        shell.run(script, self._folder, env, self._folder / "log", TIMEOUT, lambda: True)

    def is_running(self) -> bool:
        """Say whether the run that an earlier supervisor began is to be waited for."""
        begun = self._folder / "begun"
        is_late = begun.exists() and time.time() - begun.stat().st_mtime > TIMEOUT
        return not is_late and self._status() is None and shell.is_running(self._folder)

    def outcome(self) -> Outcome:
        shell.end_leftovers(self._folder)
        status = self._status()
        if status is None:
            has_not_begun = self._folder.exists() and not (self._folder / "begun").exists()
            return Outcome.NOT_BEGUN if has_not_begun else Outcome.UNKNOWN
        if status > 128:  # A signal ended it, perhaps after it had done its work.
            return Outcome.UNKNOWN
        return Outcome.FAILED if status else Outcome.PASSED

    def failure(self) -> RigError:
        return _failure("Its report command", self._status() or 0, self._folder / "said")

    def _status(self) -> int | None:
        written = files.last_bytes(self._folder / "status", 10).strip()
        return int(written) if written.isdigit() else None

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
