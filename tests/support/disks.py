"""Real disks: one that ignores case, and one that can be filled."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

SIZE = 64 << 20
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def output(*words):
    return subprocess.run(
        list(map(str, words)), env={"PATH": PATH}, capture_output=True, text=True, check=True
    ).stdout.strip()


@contextmanager
def ignoring_case(folder):
    """Make a new folder that does. A Mac's own disk will do; on Linux it is exFAT, which takes root."""
    folder.mkdir(parents=True)
    if folder.with_name(folder.name.swapcase()).exists():
        yield
        return
    if os.geteuid() or not (shutil.which("mount.exfat-fuse", path=PATH) and os.path.exists("/dev/fuse")):
        pytest.skip("needs root, exfat-fuse and exfatprogs")
    image = folder.with_suffix(".img")
    with image.open("wb") as file:
        file.truncate(SIZE)
    output("mkfs.exfat", image)
    with ExitStack() as undo:
        device = output("losetup", "--find", "--show", image)
        undo.callback(output, "losetup", "--detach", device)
        output("mount.exfat-fuse", device, folder)
        undo.callback(output, "umount", "--lazy", folder)
        yield


@contextmanager
def small(folder):
    """Mount a small disk on a new folder."""
    folder.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs root, to mount a tmpfs")
    try:
        yield
    finally:
        output("umount", "--lazy", folder)


@contextmanager
def filled(folder):
    filler = folder / "filler"
    with suppress(OSError):
        filler.write_bytes(bytes(SIZE))
    try:
        yield
    finally:
        filler.unlink()
