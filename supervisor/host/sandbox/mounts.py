"""What a sandbox shows of the files, whichever program enforces it."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple


class Mount(NamedTuple):
    """One place in a sandbox. A deeper one shows through a shallower one. Of two at one place, the later counts."""

    at: Path
    source: Path | None = None  # Without one, what is there is hidden.
    writable: bool = False


def readable(*paths: Path) -> list[Mount]:
    return [Mount(path, path) for path in paths]


def writable(*paths: Path) -> list[Mount]:
    return [Mount(path, path, True) for path in paths]


def in_order(mounts: Iterable[Mount]) -> list[Mount]:
    """Sort mounts from the shallowest to the deepest, keeping only the last one for each place."""
    return sorted({mount.at: mount for mount in mounts}.values(), key=lambda mount: len(mount.at.parts))


def programs(names: Iterable[str], env: Mapping[str, str]) -> Iterator[Path]:
    """Yield the folders from which the PATH's programs run, which are often under the user's home."""
    for folder in (Path(entry) for entry in env.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)):
        yield folder
        if folder.name == "bin":
            yield from (folder.with_name(name) for name in ("lib", "lib64", "libexec", "pyvenv.cfg"))
    for program in filter(None, (shutil.which(name, path=env.get("PATH", "")) for name in names)):
        for _ in range(40):  # Each link on the way must be there too.
            path = Path(program)
            yield next((above for above in reversed(path.parents) if above.name == "node_modules"), path.parent)
            if not path.is_symlink():
                break
            program = os.path.normpath(path.parent.resolve() / path.readlink())
