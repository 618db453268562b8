"""A user who exists for one trial: a home, a state folder and a tmux server, with no login of the real user's."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from supervisor.host import daemon, processes, programs
from supervisor.model.errors import RigError

TAG = "RIG_TRIAL"
PATIENCE = 240
# A version manager's stand-in for a program finds the real one through these, or else through the home.
MANAGERS = {
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
}


class Throwaway:
    def __init__(self, real: Mapping[str, str]) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="rig-trial-")).resolve()
        self.home = self.root / "home"
        self.repo = self.root / "project"
        for folder in (self.home, self.root / "tmp"):
            folder.mkdir()
        self.env = {
            "PATH": real["PATH"],
            "LANG": real["LANG"],
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "RIG_HOME": str(self.root / "state"),
            "RIG_TMUX_SOCKET": str(self.root / "tmux"),
            TAG: os.urandom(8).hex(),
        }
        real_home = Path(real.get("HOME", "/"))
        for name, folder_name in MANAGERS.items():
            if name in real or (real_home / folder_name).is_dir():
                self.env[name] = real.get(name) or str(real_home / folder_name)
        with suppress(FileNotFoundError):
            shutil.copy(real_home / ".tool-versions", self.home)

    def rig(self, *words: str) -> str:
        """Run a command of rig's as this user, and return what it prints."""
        try:
            result = programs.run([*daemon.RIG, *words], seconds=PATIENCE, env=self.env, cwd=self.repo)
        except TimeoutError:
            raise RigError(f"`rig {words[0]}` did not end in time") from None
        if result.status:
            raise RigError(result.errors.rpartition("rig: ")[2].strip())
        return result.output

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        for words in (["down"], ["supervisor", "stop"]):
            with suppress(RigError, OSError):
                self.rig(*words)
        processes.end_family(TAG, self.env[TAG])
        shutil.rmtree(self.root, ignore_errors=True)
