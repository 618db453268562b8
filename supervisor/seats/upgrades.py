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
from supervisor.host import files, installation, login
from supervisor.host.home import Home
from supervisor.model.errors import Interrupted
from supervisor.model.records import Cause, Seat, SeatState
from supervisor.seats import fence, hooks
from supervisor.seats.site import Site
from supervisor.seats.state import set_state

INSTALL_SECONDS = 120  # For which a CLI may be missing while it is being replaced.
SEARCH_EVERY = 20


class Launched(NamedTuple):
    """What a seat's latest launch was made with."""

    rig: str = ""  # The stamp of the installation.
    program: str = ""  # As the runtime names it,
    file: str = ""  # and where that led. Empty if it was not found on the user's PATH.

    @classmethod
    def load(cls, home: Home, seat: Seat) -> "Launched":
        try:
            return cls(**json.loads(_record(home, seat).read_bytes()))
        except (FileNotFoundError, ValueError):
            return cls()

    def save(self, home: Home, seat: Seat) -> None:
        files.write(_record(home, seat), json.dumps(self._asdict()), durable=False)


def _record(home: Home, seat: Seat) -> Path:
    return home.seat(seat.name) / "launched.json"


@cache
def running_stamp() -> str:
    """As it was when first asked for, which the supervisor does as it starts."""
    return installation.THIS.stamp()


def program_of(seat: Seat) -> str:
    """Empty for one that runs under a wrapper, which may have a PATH of its own."""
    return "" if seat.spec.wrap else runtimes.of(seat).program or next(iter(seat.spec.command), "")


def locate(site: Site, seat: Seat) -> str:
    found = shutil.which(program_of(seat), path=site.env(seat.rig, seat.name).get("PATH"))
    return os.path.realpath(found) if found and os.path.isabs(found) else ""


def note_launch(site: Site, seat: Seat) -> None:
    before, now = Launched.load(site.home, seat), Launched(running_stamp(), program_of(seat), locate(site, seat))
    if not now.file and before.program == now.program:
        now = now._replace(file=before.file)  # So that the next launch looks for it too.
    now.save(site.home, seat)


def has_lost_program(site: Site, seat: Seat) -> bool:
    before = Launched.load(site.home, seat)
    return bool(before.file) and before.program == program_of(seat) and not locate(site, seat)


def search(site: Site, seat: Seat) -> bool:
    program = program_of(seat)
    return "/" not in program and login.find_moved(site.home, seat.rig, program, site.env(seat.rig))


def await_program(site: Site, seat: Seat, wanted: Callable[[], bool]) -> None:
    """Before a launch. A CLI that has moved is looked for, and one that is being replaced is waited for."""
    began, searches = time.monotonic(), 0
    while has_lost_program(site, seat):
        waited = time.monotonic() - began
        if waited >= searches * SEARCH_EVERY:
            searches += 1
            if search(site, seat):
                return
        if waited > INSTALL_SECONDS or site.seat(seat.name).relaunch == Cause.ASKED:
            return  # The launch fails, and says why.
        if not wanted():
            raise Interrupted("the launch was called off")
        now = site.seat(seat.name)
        reason = f"waiting for {program_of(seat)} to be installed again"
        if now.reason != reason:
            set_state(site.store, now, SeatState.STARTING, reason)
        time.sleep(0.5)


def follow_rig(site: Site, seat: Seat) -> bool:
    """Give a seat that an earlier rig launched the hooks and the guard of this one. Returns whether it was one."""
    before, runtime, folder = Launched.load(site.home, seat), runtimes.of(seat), site.home.seat(seat.name)
    if before.rig == running_stamp():
        return False
    repeated_role = folder / "role.md" if runtime.keeps_old_role else None
    files.write(folder / "hook.sh", hooks.script(site.home, seat, repeated_role), durable=False)
    fence.raise_fence(site, site.rig(seat.rig), seat)
    # Nothing of ours is in the process of a plain command. Any other has our settings, code or mounts.
    if seat.runtime in runtimes.BUILT_IN or seat.spec.sandbox or seat.spec.headless or seat.spec.mcp:
        _relaunch_between_turns(site, seat)
    Launched(running_stamp(), program_of(seat), before.file or locate(site, seat)).save(site.home, seat)
    return True


def follow_program(site: Site, seat: Seat) -> None:
    """A CLI that runs on after its files have gone fails when it next needs one, such as its copy of ripgrep."""
    file = Launched.load(site.home, seat).file
    if file and not os.path.exists(file) and locate(site, seat):
        _relaunch_between_turns(site, seat)


def _relaunch_between_turns(site: Site, seat: Seat) -> None:
    with site.store.transaction():
        now = site.seat(seat.name)
        if now.is_agent and now.launch == seat.launch and not now.relaunch:
            site.store.seats.update(now, relaunch=Cause.CHANGED)
