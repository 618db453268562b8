"""The user's own commands: set-up and the check."""

import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, processes
from supervisor.model.errors import Interrupted
from supervisor.model.text import age, tail

TAG = "RIG_JOB"


class Result(NamedTuple):
    passed: bool
    output: str  # The end of it, and how it ended if that was badly.
    late: bool = False


def end_leftovers(folder: Path) -> None:
    """What a command in this folder left running, perhaps under a supervisor that was killed."""
    processes.end(processes.family(TAG, str(folder)))


def run(
    command: str, folder: Path, env: Mapping[str, str], log: Path, seconds: float, wanted: Callable[[], bool]
) -> Result:
    """Gives up, raising Interrupted, as soon as the result is no longer `wanted`."""
    import sh  # Late, as `rig up` and `rig done` come through this module.

    end_leftovers(folder)
    log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    deadline = time.monotonic() + seconds
    with log.open("wb") as output:
        # The shell redirects for itself: through sh's pipes, a daemon that it left behind would keep us waiting.
        process = sh.Command("/bin/sh")(
            *("-c", 'exec /bin/sh -c "$1" >>"$2" 2>&1 </dev/null', "sh", command, output.name),
            _cwd=str(folder),
            _env={**env, TAG: str(folder)},
            _tty_out=False,
            _new_session=True,
            _bg=True,
            _bg_exc=False,
        )
    try:
        pause = 0.005
        while process.is_alive() and time.monotonic() < deadline:
            if not wanted():
                raise Interrupted(f"`{command}` was stopped")
            time.sleep(pause := min(pause * 1.5, 0.25))
        late = process.is_alive()
    finally:
        processes.end(processes.family(TAG, str(folder), process.pid if process.is_alive() else None))
        with suppress(sh.ErrorReturnCode):
            process.wait()
    text = tail(files.last_bytes(log, 16 << 10).decode(errors="replace"))
    if not late and process.exit_code == 0:
        return Result(True, text)
    ending = f"was stopped after {age(seconds)}" if late else f"exited with status {process.exit_code}"
    return Result(False, f"`{command}` {ending}" + (f":\n{text}" if text else ""), late)


def version(program: str, flag: str) -> str | None:
    """What it says of itself, or None if it cannot be run."""
    try:
        return subprocess.run([program, flag], capture_output=True, text=True, timeout=30).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return None
