"""A sandbox to run commands in, enforced by the program that this system has for that."""

import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from supervisor.host import programs
from supervisor.host.sandbox import bubblewrap, seatbelt
from supervisor.host.sandbox.mounts import Mount
from supervisor.model.errors import RigError
from supervisor.model.text import tail

CAN_MOUNT = sys.platform != "darwin"
ENFORCER = bubblewrap if CAN_MOUNT else seatbelt


class Wall(NamedTuple):
    """A sandbox."""

    program: str  # By its full path, since a command's PATH begins in folders that agents write.
    mounts: tuple[Mount, ...]
    env: Mapping[str, str]  # All that rig's own commands get in there. It holds no credential.

    def plus(self, *mounts: Mount) -> "Wall":
        return self._replace(mounts=(*self.mounts, *mounts))

    def own_variables(self) -> dict[str, str]:
        """Return the variables that a command needs in there, beside its own."""
        return {name: value for name, value in self.env.items() if name.startswith("GIT_")}

    def before(self, folder: Path, *, lasting: bool = False, terminal: bool = False) -> list[str]:
        """Return the words to put before a command. What a `lasting` one leaves running goes on."""
        if CAN_MOUNT:
            return [self.program, *bubblewrap.options(self.mounts, folder, lasting=lasting, terminal=terminal)]
        real = [
            mount._replace(source=mount.source.resolve()) if mount.source else Mount(mount.at.resolve())
            for mount in self.mounts
        ]
        return [self.program, "-p", seatbelt.profile(real), *seatbelt.entrance(self.mounts, self.env)]

    def before_own(self, folder: Path, env: Mapping[str, str]) -> list[str]:
        """Return the words to put before a command of rig's. They leave rig's environment outside."""
        settings = (f"{name}={value}" for name, value in {**self.env, **env}.items())
        return ["/usr/bin/env", "-i", *settings, *self.before(folder)]

    def run(self, folder: Path, *words: str) -> None:
        """Run a command of rig's in there, to handle files where an agent may have put a link that leads out."""
        result = programs.run([*self.before_own(folder, {}), *words], seconds=120, cwd=folder)
        if result.status:
            raise RigError(f"`{words[0]}` failed in the sandbox of {folder}: {tail(result.errors, 3)}")

    def to_json(self) -> str:
        return json.dumps(self, default=str)

    @classmethod
    def from_json(cls, text: bytes) -> "Wall":
        program, mounts, env = json.loads(text)
        loaded = [Mount(Path(at), Path(source) if source else None, writable) for at, source, writable in mounts]
        return cls(program, tuple(loaded), env)


def program(env: Mapping[str, str]) -> str:
    path = shutil.which(str(ENFORCER.PROGRAM), path=env.get("PATH", ""))
    if not path:
        raise RigError(ENFORCER.MISSING)
    return path


def problem(env: Mapping[str, str]) -> str | None:
    """Return why no sandbox can be made here, if none can."""
    try:
        trial = [*Wall(program(env), (), {}).before(Path("/")), "/bin/sh", "-c", ":"]
    except RigError as error:
        return str(error)
    result = programs.run(trial, seconds=30, env=env)
    if result.status:
        return f"{ENFORCER.PROGRAM} cannot run here ({tail(result.errors, 1)}). {ENFORCER.ADVICE}"
    return None
