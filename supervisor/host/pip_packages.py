"""Copies of the packages that pip has put in a virtual environment, from which to begin another.

pip has no cache of unpacked or compiled files, so it does all of that work again for each environment. Given these
copies, it finds the requirements satisfied, and installs only what came from a folder or a URL, such as the project.
"""

import base64
import csv
import hashlib
import os
import subprocess
from pathlib import Path

from supervisor.host import files

ORIGIN = "origin"  # A file that names the environment from which the packages were taken.
RECORDS = "lib*/*/site-packages/*.dist-info/RECORD"


def keep(environment: Path, kept: Path) -> None:
    """Copy the packages that pip took from an index into a new folder."""
    subprocess.run([*files.COPY, environment, kept], check=True, capture_output=True)
    if (kept / "lib64").is_symlink():
        (kept / "lib64").unlink()
    wanted = _files_from_index(kept)
    for folder, _, names in os.walk(kept, topdown=False):
        for name in names:
            path = os.path.join(folder, name)
            if path not in wanted:
                os.unlink(path)
        if folder != str(kept) and not os.listdir(folder):
            os.rmdir(folder)
    (kept / ORIGIN).write_bytes(os.fsencode(environment.resolve()))


def _files_from_index(environment: Path) -> set[str]:
    paths = set()
    for record in environment.glob(RECORDS):
        is_from_pip = files.last_bytes(record.with_name("INSTALLER"), 100).strip() == b"pip"
        if is_from_pip and not record.with_name("direct_url.json").exists():
            entries = csv.reader(record.read_text(encoding="utf-8").splitlines())
            paths |= {os.path.normpath(os.path.join(record.parents[1], entry[0])) for entry in entries if entry}
    return paths


def restore(kept: Path, environment: Path) -> None:
    """Put copies where an environment is about to be made: all of them, or none."""
    unfinished = kept.with_name("unfinished")
    files.remove_folder(unfinished)
    try:
        subprocess.run([*files.COPY, kept, unfinished], check=True, capture_output=True)
        _repoint_scripts(unfinished, (kept / ORIGIN).read_bytes(), os.fsencode(environment.resolve()))
        (unfinished / ORIGIN).unlink()
        (unfinished / ".gitignore").write_text("*\n")
        unfinished.rename(environment)
    finally:
        files.remove_folder(unfinished)


def _repoint_scripts(folder: Path, old_place: bytes, new_place: bytes) -> None:
    """Have each script start the new environment's Python, and correct pip's record of it.

    Compiled modules name the old place too, but Python corrects that as it loads them.
    """
    changes = {}
    for script in folder.glob("bin/*"):
        old = script.read_bytes() if script.is_file() else b""
        if old.startswith(b"#!") and old_place in old:
            new = old.replace(old_place, new_place)
            script.write_bytes(new)
            changes[_as_recorded(old)] = _as_recorded(new)
    for record in folder.glob(RECORDS):
        text = record.read_bytes()
        if b"/bin/" in text:
            for old, new in changes.items():
                text = text.replace(old, new)
            record.write_bytes(text)


def _as_recorded(content: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return b"sha256=%s,%d" % (digest, len(content))
