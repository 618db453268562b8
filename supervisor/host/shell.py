"""The user's own commands: set-up, the check and teardown."""

import os
import select
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, processes, programs
from supervisor.host.capped_log import CappedLog
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import Interrupted
from supervisor.model.text import age, tail

TAG = "RIG_JOB"
LOOK_EVERY = 0.25
CHUNK = 1 << 20  # More than a pipe holds.


class Result(NamedTuple):
    passed: bool
    output: str  # The end of it, and how it ended if that was badly.
    late: bool = False  # Whether it was stopped for taking too long.
    status: int = 0
    complete: bool = True  # Whether the log has all of the output.


def _tag(folder: Path, services: bool) -> str:
    return f"services of {folder}" if services else str(folder)


def end_leftovers(folder: Path, *, services: bool = False) -> None:
    """End what a command in this folder left running, perhaps under a supervisor that was killed."""
    processes.end_family(TAG, _tag(folder, services), others=processes.hidden_orphans(folder))


def is_running(folder: Path) -> bool:
    """Say whether a command in this folder still runs, perhaps from a supervisor that was killed."""
    return bool(processes.family(TAG, _tag(folder, services=False)))


def has_services(folder: Path) -> bool:
    return bool(processes.family(TAG, _tag(folder, services=True)) or processes.hidden_orphans(folder))


def run(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    seconds: float,
    wanted: Callable[[], bool],
    *,
    services: bool = False,
    listener: Callable[[bytes], None] | None = None,
    wall: Wall | None = None,
) -> Result:
    """Run a command and then end all that it started, unless those are `services` and it finished by itself.

    It gives up, raising Interrupted, as soon as the result is no longer `wanted`. A `listener` gets all the output.
    """
    import sh  # Late, as `rig up` and `rig done` come through this module.

    tag = _tag(folder, services)
    log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sandbox_prefix = wall.before(folder, lasting=services) if wall else []
    env = {**env, **wall.own_variables()} if wall else env
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe, closing(CappedLog(log, listener)) as capped_log:
        # A pipe of our own: through sh's, a daemon that the command left behind would keep us waiting.
        with open(writing, "wb") as output:
            process = sh.Command("/bin/sh")(
                *("-c", 'exec "$@" 2>&1 </dev/null', "sh", *sandbox_prefix, "/bin/sh", "-c", command),
                _cwd=str(folder),
                _env={**env, TAG: tag},
                _out=output,
                _tty_out=False,
                _err_to_out=True,
                _new_session=True,
                _bg=True,
                _bg_exc=False,
            )
        try:
            _copy_output(pipe.fileno(), capped_log, process.is_alive, time.monotonic() + seconds, wanted)
        finally:
            late = process.is_alive()
            if late or not services:
                processes.end_family(TAG, tag, process.pid if late else None, processes.in_session(process.pid))
            with suppress(sh.ErrorReturnCode):
                process.wait()
        if select.select([pipe], [], [], 0)[0]:
            capped_log.write(os.read(pipe.fileno(), CHUNK))
        if services:
            _discard_rest(pipe.fileno(), env)
    text = tail(files.last_bytes(log, 16 << 10).decode(errors="replace"))
    if not late and process.exit_code == 0:
        return Result(True, text, complete=capped_log.is_complete())
    ending = f"was stopped after {age(seconds)}" if late else f"exited with status {process.exit_code}"
    report = f"`{command}` {ending}:\n{text}" if text else f"`{command}` {ending}"
    return Result(False, report, late, process.exit_code, capped_log.is_complete())


def _copy_output(
    pipe: int, log: CappedLog, is_alive: Callable[[], bool], deadline: float, wanted: Callable[[], bool]
) -> None:
    pause = 0.005
    asked_at = time.monotonic()
    while is_alive() and time.monotonic() < deadline:
        if time.monotonic() - asked_at >= LOOK_EVERY:
            asked_at = time.monotonic()
            if not wanted():
                raise Interrupted("the command was stopped")
        pause = min(pause * 1.5, LOOK_EVERY)
        if select.select([pipe], [], [], pause)[0]:
            data = os.read(pipe, CHUNK)
            log.write(data)
            if not data:
                time.sleep(0.01)  # It has closed its output, and is most likely about to exit.


def _discard_rest(pipe: int, env: Mapping[str, str]) -> None:
    """Give the pipe a reader that lasts as long as the services do, since writing to a closed one would kill them."""
    words = ["/bin/sh", "-c", "exec 3<&0; command -p cat <&3 >/dev/null 2>&1 &"]
    # sh would wait for the reader that this leaves behind.
    subprocess.run(words, stdin=pipe, cwd="/", env=env, start_new_session=True)


def version(program: str, flag: str) -> str | None:
    """Return what a program says of its version, or None if it cannot be run."""
    try:
        return programs.run([program, flag], seconds=30).output.strip()
    except OSError:
        return None
