"""Carrying a seat over an upgrade of rig, or of its CLI."""

import json
import os
import shutil
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, installation, login
from supervisor.host.home import Home
from supervisor.model.errors import Interrupted
from supervisor.model.seats import LaunchCause, Seat, SeatState
from supervisor.seats import guard_policy, hooks
from supervisor.seats.state import set_state

INSTALL_SECONDS = 120  # For which a CLI may be missing while it is being replaced.
SEARCH_EVERY = 20


class Launched(NamedTuple):
    """What a seat's latest launch was made with."""

    rig: str = ""  # The stamp of the installation.
    program: str = ""  # As the runtime names it.
    file: str = ""  # Where that name led. Empty if it was not found on the user's PATH.

    @classmethod
    def load(cls, home: Home, seat: Seat) -> "Launched":
        try:
            return cls(**json.loads(_record_path(home, seat).read_bytes()))
        except (FileNotFoundError, ValueError):
            return cls()

    def save(self, home: Home, seat: Seat) -> None:
        files.write(_record_path(home, seat), json.dumps(self._asdict()), durable=False)


def _record_path(home: Home, seat: Seat) -> Path:
    return home.seat(seat.name) / "launched.json"


@cache
def running_stamp() -> str:
    """Return the installation's stamp as it was when first asked for, which the supervisor does as it starts."""
    return installation.THIS.stamp()


def program_of(seat: Seat) -> str:
    """Name a seat's program. It is empty under a wrapper, which may have a PATH of its own."""
    if seat.spec.wrap:
        return ""
    return runtimes.of(seat).program or next(iter(seat.spec.command), "")


def _locate(context: Context, seat: Seat) -> str:
    path = shutil.which(program_of(seat), path=context.env(seat.rig, seat.name).get("PATH"))
    return os.path.realpath(path) if path and os.path.isabs(path) else ""


def note_launch(context: Context, seat: Seat) -> None:
    """Write down which rig and which program a launch is made with."""
    before = Launched.load(context.home, seat)
    launched = Launched(running_stamp(), program_of(seat), _locate(context, seat))
    if not launched.file and before.program == launched.program:
        launched = launched._replace(file=before.file)  # So that the next launch looks for it too.
    launched.save(context.home, seat)


def has_lost_program(context: Context, seat: Seat) -> bool:
    """Say whether the program of the seat's last launch is no longer on its PATH."""
    before = Launched.load(context.home, seat)
    return bool(before.file) and before.program == program_of(seat) and not _locate(context, seat)


def search(context: Context, seat: Seat) -> bool:
    """Look for a program that has moved, and return whether it was found."""
    program = program_of(seat)
    return "/" not in program and login.find_moved(context.home, seat.rig, program, context.env(seat.rig))


def await_program(context: Context, seat: Seat, should_continue: Callable[[], bool]) -> None:
    """Before a launch, look for a CLI that has moved, and wait for one that is being replaced."""
    began = time.monotonic()
    searches = 0
    while has_lost_program(context, seat):
        waited = time.monotonic() - began
        if waited >= searches * SEARCH_EVERY:
            searches += 1
            if search(context, seat):
                return
        if waited > INSTALL_SECONDS or context.seat(seat.name).relaunch == LaunchCause.ASKED:
            return  # The launch fails, and says why.
        if not should_continue():
            raise Interrupted("the launch was called off")
        current = context.seat(seat.name)
        reason = f"waiting for {program_of(seat)} to be installed again"
        if current.reason != reason:
            set_state(context.store, current, SeatState.STARTING, reason)
        time.sleep(0.5)


def follow_rig(context: Context, seat: Seat) -> bool:
    """Give a seat that an earlier rig launched the hooks and the guard of this one. Return whether it needed them."""
    before = Launched.load(context.home, seat)
    runtime = runtimes.of(seat)
    folder = context.home.seat(seat.name)
    if before.rig == running_stamp():
        return False
    repeated_role = folder / "role.md" if runtime.keeps_old_role else None
    files.write(folder / "hook.sh", hooks.script(context.home, seat, repeated_role), durable=False)
    guard_policy.write(context, context.rig(seat.rig), seat)
    # Nothing of ours is in the process of a plain command. Any other has our settings, code or mounts.
    if not runtimes.is_custom(seat) or seat.spec.sandbox or seat.spec.headless or seat.spec.mcp:
        _relaunch_between_turns(context, seat)
    Launched(running_stamp(), program_of(seat), before.file or _locate(context, seat)).save(context.home, seat)
    return True


def follow_program(context: Context, seat: Seat) -> None:
    """Relaunch a seat whose CLI has been replaced.

    A CLI that runs on after its files have gone fails when it next needs one, such as its copy of ripgrep.
    """
    file = Launched.load(context.home, seat).file
    if file and not os.path.exists(file) and _locate(context, seat):
        _relaunch_between_turns(context, seat)


def _relaunch_between_turns(context: Context, seat: Seat) -> None:
    with context.store.transaction():
        current = context.seat(seat.name)
        if current.is_agent and current.launch == seat.launch and not current.relaunch:
            context.store.seats.update(current, relaunch=LaunchCause.CHANGED)
