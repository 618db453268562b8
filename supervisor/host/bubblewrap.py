"""bubblewrap: a command's own view of the files, built from a list of mounts."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from supervisor.model.text import tail

BASE = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc"]
BASE += ["--cap-drop", "ALL", "--die-with-parent"]


class Mount(NamedTuple):
    at: Path
    source: Path | None = None  # Without one, an empty folder hides what is there.
    writable: bool = False


def problem(env: Mapping[str, str]) -> str | None:
    if not (program := shutil.which("bwrap", path=env.get("PATH", ""))):
        return "`sandbox: true` needs bubblewrap, on Linux. Install it: sudo apt-get install bubblewrap"
    done = subprocess.run([program, *BASE, "/bin/true"], env=env, capture_output=True, text=True, timeout=30)
    return f"bubblewrap cannot run here ({tail(done.stderr, 1)}). Allow user namespaces" if done.returncode else None


def command(mounts: Iterable[Mount], folder: Path) -> list[str]:
    """A deeper mount shows through a shallower one. Of two at one place, the later counts."""
    words = ["bwrap", *BASE]
    placed = {mount.at: mount for mount in mounts if (mount.source or mount.at).exists()}
    for at, source, writable in sorted(placed.values(), key=lambda mount: len(mount.at.parts)):
        words += ["--bind" if writable else "--ro-bind", str(source), str(at)] if source else ["--tmpfs", str(at)]
    return [*words, "--chdir", str(folder), "--"]


def programs(names: Iterable[str], env: Mapping[str, str]) -> Iterator[Path]:
    """The folders from which the PATH's programs run, which are often under the user's home."""
    for folder in (Path(entry) for entry in env.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)):
        yield folder
        if folder.name == "bin":
            yield from (folder.with_name(name) for name in ("lib", "lib64", "libexec", "pyvenv.cfg"))
    for found in filter(None, (shutil.which(name, path=env.get("PATH", "")) for name in names)):
        for _ in range(40):  # Each link on the way must be there too.
            path = Path(found)
            yield next((above for above in reversed(path.parents) if above.name == "node_modules"), path.parent)
            if not path.is_symlink():
                break
            found = os.path.normpath(path.parent.resolve() / path.readlink())
