"""Where things live under RIG_HOME."""

import os
import sys
import zlib
from functools import lru_cache
from pathlib import Path


@lru_cache(maxsize=4096)
def _in_seat(root: Path, seat: str, *parts: str) -> Path:
    """Return a path in a seat's folder. It is cached, because building these would be a third of a sweep."""
    name, _, rig = seat.partition("@")
    return root.joinpath("rigs", rig, "seats", name, *parts)


def _default_root() -> Path:
    """Return RIG_HOME's default.

    It is the same on macOS as on Linux. macOS's own folder for this has a space in its name, which breaks many a build.
    """
    from platformdirs.unix import Unix  # Late, since RIG_HOME is always set for seats.

    root = Path(Unix("rig").user_state_dir)
    if sys.platform != "darwin" or (os.environ.get("XDG_STATE_HOME") and _is_in_use(root)):
        return root
    earlier = Path.home() / "Library/Application Support/rig"  # Where a release kept it.
    return earlier if _is_in_use(earlier) else root


def _is_in_use(root: Path) -> bool:
    home = Home(root)
    return home.store.exists() or home.address.exists() or home.machine.exists()


class Home:
    def __init__(self, root: Path, offered: str = "") -> None:
        self.root = root
        self.offered = offered  # The store that the environment names.
        self.store = root / "store.db"
        self.bells = root / "bells"
        self.bin = root / "bin"  # Its scripts always lead to the rig that is installed now.
        self.command = self.bin / "rig"
        self.python = self.bin / ".python"
        self.guard = self.bin / ".guard"
        self.installation = root / "installation.json"
        self.agents = root / "ssh"
        self.latest_path = root / "latest-path"
        self.tick_log = root / "tick.log"
        self.machine = root / "machine.json"
        self.tmux_server = root / "tmux.json"
        self.lock = root / "supervisor.lock"
        self.log = root / "supervisor.log"
        self.secrets = root / "secrets"
        self.token = self.secrets / ".api-token"  # The guard keeps seats out of that folder; a dot file is no secret.
        self.address = self.secrets / ".store"  # Of a shared store.
        self.member = root / "host.json"
        self.web = root / "web.json"
        self.web_lock = root / "web.lock"
        self.web_log = root / "web.log"
        self.browsers = root / "browsers"
        self.skills = root / "skills.json"
        self.theme = root / "theme"
        self.tried = root / "tried.json"
        self.desk = root / "operator"  # The repository that the operator's seat needs.
        self.packs = root / "packs"
        self.tries = root / "tries"  # A lock and a record for each `rig try`.

    @classmethod
    def find(cls) -> "Home":
        root = os.environ.get("RIG_HOME") or _default_root()
        return cls(Path(root).expanduser().resolve(), os.environ.get("RIG_STORE", "").strip())

    def create(self) -> None:
        if not self.bells.is_dir():
            self.bells.mkdir(parents=True, exist_ok=True)
            self.root.chmod(0o700)

    def rig(self, rig: str) -> Path:
        return self.root / "rigs" / rig

    def clone(self, rig: str) -> Path:
        return self.root / "clones" / rig

    def plan(self, rig: str) -> Path:
        """Return a planning session's folder. It is outside the rig's own, so that it outlasts the session."""
        return self.root / "plans" / rig

    def screens(self, rig: str) -> Path:
        return self.rig(rig) / "screens"

    def checks(self, rig: str) -> Path:
        return self.rig(rig) / "checks"

    def check_run(self, rig: str) -> Path:
        """Return where the check's clone is made. That avoids a path with a space, under which many a build fails."""
        usual = self.checks(rig) / "run"
        above = next(path for path in (self.root, *self.root.parents) if len(str(path).split()) == 1)
        if above == self.root:
            return usual
        status = above.stat()
        if status.st_uid != os.getuid() or status.st_mode & 0o002:  # Somebody else could write there.
            return usual
        return above / f".rig-check-{zlib.crc32(os.fsencode(usual)):08x}"

    def side_runs(self, rig: str) -> Path:
        """Return the folder for the clones of checks that run beside another."""
        main = self.check_run(rig)
        return main.with_name(f"{main.name}-beside")

    def source(self, rig: str, name: str) -> Path:
        """The folder under which a source's commands run."""
        return self.rig(rig) / "sources" / name

    def proofs(self, rig: str) -> Path:
        return self.rig(rig) / "proofs"

    def environment(self, rig: str) -> Path:
        return self.rig(rig) / "environment.json"

    def found_folders(self, rig: str) -> Path:
        return self.rig(rig) / "found-folders"

    def seat(self, seat: str) -> Path:
        return _in_seat(self.root, seat)

    def spool(self, seat: str) -> Path:
        return _in_seat(self.root, seat, "spool")

    def scratch(self, seat: str) -> Path:
        return self.seat(seat) / "scratch"

    def canary(self, seat: str) -> Path:
        return self.seat(seat) / "canary"

    def transcript(self, seat: str) -> Path:
        return _in_seat(self.root, seat, "transcript")

    def worktree(self, seat: str) -> Path:
        name, _, rig = seat.partition("@")
        return self.root / "worktrees" / rig / name

    def by_hand(self, rig: str, row: int | str) -> Path:
        return self.root / "worktrees" / rig / f"row_{row}"

    def trial(self, rig: str, slot: int) -> Path:
        """Return the worktree of a `rig try`."""
        return self.root / "worktrees" / rig / f"try_{slot}"

    def landing(self, rig: str) -> Path:
        return self.root / "worktrees" / rig / "landing"  # A seat's name always has a hyphen.
