"""Stands in for npm during a worktree's setup, so that `npm ci` copies the packages that another worktree has fetched.

Only what `npm ci --ignore-scripts` leaves is kept, which follows from the lock file and npm's settings alone. Each
worktree gets a copy of its own, never a link, and runs every install script itself.

usage: python -m supervisor.host.npm_ci CACHE NPM_ARGUMENTS...
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.host import files

# With any other option, such as --workspace, npm itself does the work.
KNOWN_OPTION = (
    r"--(no-audit|no-fund|no-progress|prefer-offline|silent|quiet|legacy-peer-deps|ignore-scripts)"
    r"|--(loglevel|omit|include)=\w+"
)
KEPT = 2  # Installs of each project: the trunk's, and that of a row which changes it.
MODULES = "node_modules"


class Install(NamedTuple):
    project: str
    digest: str
    folders: list[Path]  # Each node_modules that it may have. A workspace has several.
    to_build: list[str]  # The packages that have scripts to run.
    own_scripts: list[str]  # The project's, in the order in which to give them to `npm run`.


def write_stand_in(cache: Path, python: Path) -> Path:
    """Write the program called npm. Return its folder, for the front of the PATH."""
    command = shlex.join([str(python), "-EP", "-m", __name__, str(cache)])
    files.write(cache / "bin/npm", f'#!/bin/sh\nexec {command} "$@"\n', 0o755, durable=False)
    return cache / "bin"


def _describe(options: Sequence[str]) -> Install | None:
    """Work out what `npm ci` would install here. None if that depends on more than can be told."""
    if not all(re.fullmatch(KNOWN_OPTION, option) for option in options) or Path("npm-shrinkwrap.json").exists():
        return None
    lock = Path("package-lock.json").read_bytes()
    packages: dict[str, dict[str, Any]] = json.loads(lock)["packages"]
    projects = [Path(place) for place in packages if MODULES not in Path(place).parts]
    is_from_registry = all(_is_plain(package) for package in packages.values())
    if not is_from_registry or not all(project.resolve().is_relative_to(Path.cwd()) for project in projects):
        return None
    manifests = {project: json.loads((project / "package.json").read_bytes()) for project in projects}
    if any("prepare" in manifests[project].get("scripts", ()) for project in projects if project != Path()):
        return None  # npm runs that script of a workspace's member even with --ignore-scripts.
    listed = subprocess.run(["npm", "config", "list", "--json", *options], capture_output=True, check=True).stdout
    settings = json.loads(listed)  # They have the versions of npm and Node, and the platform.
    manifest = manifests[Path()]
    runs_scripts = not settings["ignore-scripts"]
    return Install(
        project=_digest(str(manifest.get("name"))),
        digest=_digest([lock, manifests, listed]),
        folders=[project / MODULES for project in projects],
        to_build=_with_scripts(packages) if runs_scripts else [],
        own_scripts=_own_scripts(manifest.get("scripts") or {}) if runs_scripts else [],
    )


def _is_plain(package: dict[str, Any]) -> bool:
    """Say whether a package is only unpacked or linked. One from git is built as it is fetched."""
    return bool(package.get("link")) or package.get("resolved", "http").startswith("http")


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _with_scripts(packages: dict[str, dict[str, Any]]) -> list[str]:
    names = []
    for place, package in packages.items():
        if MODULES in Path(place).parts and (package.get("hasInstallScript") or package.get("link")):
            names.append(place.rpartition(f"{MODULES}/")[2])
    return sorted(set(names))


def _own_scripts(scripts: dict[str, str]) -> list[str]:
    """List the scripts that `npm ci` runs. `npm run` adds a script's pre and post by itself."""

    def around(name: str) -> list[str]:
        return [name] if name in scripts else [other for other in (f"pre{name}", f"post{name}") if other in scripts]

    return [*around("install"), *(["prepublish"] if "prepublish" in scripts else []), *around("prepare")]


def _copy(folders: Sequence[Path], source: Path, target: Path) -> None:
    for folder in folders:
        if (target / folder).is_symlink():
            (target / folder).unlink()
        files.remove_folder(target / folder)
        if (source / folder).is_dir():
            (target / folder).parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([*files.COPY, source / folder, target / folder], check=True)


def _fetch(cache: Path, install: Install, options: Sequence[str]) -> int:
    """Put the packages in place, and return npm's status. Seats that start together wait for the first."""
    project = cache / install.project
    kept = project / install.digest
    project.mkdir(parents=True, exist_ok=True)
    with files.locked(project):
        if kept.is_dir():
            kept.touch()
            _copy(install.folders, kept, Path.cwd())
            print("rig has copied the packages of an earlier `npm ci` with the same lock file.", flush=True)
            return 0
        status = subprocess.call(["npm", "ci", *options, "--ignore-scripts"])
        if not status:
            _keep(install, kept)
        return status


def _keep(install: Install, kept: Path) -> None:
    """Keep what has just been installed, if the disk has room."""
    unfinished = kept.with_name("unfinished")
    files.remove_folder(unfinished)
    for old in sorted(kept.parent.iterdir(), key=os.path.getmtime, reverse=True)[KEPT - 1 :]:
        files.remove_folder(old.rename(unfinished))  # Half of one must never pass for the whole.
    with suppress(OSError, subprocess.CalledProcessError):
        unfinished.mkdir()
        _copy(install.folders, Path.cwd(), unfinished)
        unfinished.rename(kept)
    files.remove_folder(unfinished)


def _install(cache: Path, options: Sequence[str]) -> int | None:
    """Do what `npm ci` does, and return its status. None leaves it to npm, which also words any error best."""
    try:
        install = _describe(options)
        if not install:
            return None
        status = _fetch(cache, install, options)
        if status:
            return status
        if install.to_build:  # If this fails, the package may be one that `npm ci` would go on without.
            subprocess.run(["npm", "rebuild", *options, *install.to_build], check=True)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, subprocess.CalledProcessError):
        return None
    for script in install.own_scripts:
        status = subprocess.call(["npm", "run", script])
        if status:
            return status
    return 0


def main() -> None:
    cache = Path(sys.argv[1])
    arguments = sys.argv[2:]
    folders = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(folder for folder in folders if folder != str(cache / "bin"))
    status = _install(cache, arguments[1:]) if arguments[:1] == ["ci"] else None
    if status is None:
        os.execvp("npm", ["npm", *arguments])
    sys.exit(status)


if __name__ == "__main__":
    main()
