"""bubblewrap, on Linux: a command's own view of the files, built from a list of mounts."""

import os
from collections.abc import Iterable
from pathlib import Path

from supervisor.host.sandbox.mounts import Mount, in_order

PROGRAM = "bwrap"
MISSING = "`sandbox: true` needs bubblewrap. Install it: sudo apt-get install bubblewrap"
ADVICE = "Allow user namespaces"
BASE = (
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
)


def options(mounts: Iterable[Mount], folder: Path, *, lasting: bool, terminal: bool) -> list[str]:
    words = list(BASE)
    if not lasting:
        words.append("--die-with-parent")
    if not terminal:
        words.append("--new-session")
    for at, source, writable in in_order(mount for mount in mounts if (mount.source or mount.at).exists()):
        if source:
            words += ["--bind" if writable else "--ro-bind", str(source), str(at)]
        elif at.is_dir():
            words += ["--tmpfs", str(at)]
        else:
            words += ["--ro-bind", os.devnull, str(at)]
    return [*words, "--chdir", str(folder), "--"]
