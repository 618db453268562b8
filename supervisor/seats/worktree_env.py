"""What one worktree has to itself: its variables, its ports, a name for its services and its own Python."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files, python_env
from supervisor.model.rigs import Rig
from supervisor.seats import isolation

PYTHON_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile")
VERSION_FILES = (".python-version", ".tool-versions")
# Bun has no setting for this. BUN_OPTIONS would do, but it also reaches the agent CLIs that are built with Bun.
BUN_THAT_COPIES = """#!/bin/sh
for word; do
    case $word in
    -*) continue ;;
    install | i | ci | add | a | update | remove | rm) set -- --backend=copyfile "$@" ;;
    esac
    break
done
exec {bun} "$@"
"""
LONGEST_LABEL = 32  # PostgreSQL's names end at 63 characters, and frameworks add such as `_test_gw0`.


class WorktreeEnv:
    def __init__(self, context: Context, rig: Rig, folder: Path, label: str, port: int, private: Path) -> None:
        self.folder = folder
        self.port = port
        self.private = private
        self.patterns = context.home.rig(rig.name) / "pythons"
        self.python = private / "python"
        self.builds = private / "cargo"
        self.environments = private / "environments"
        self.users_env = context.env(rig.name)
        self.started_at = context.home.environment(rig.name).stat().st_mtime  # The latest `rig up`.
        self.checkouts = isolation.users_checkouts(Path(rig.repo), context.home.root, self.users_env)
        readable = re.sub(r"[^a-z0-9]+", "_", f"rig_{rig.name}_{label}".lower())[:LONGEST_LABEL].rstrip("_")
        digest = hashlib.sha256(f"{context.host}:{folder}".encode()).hexdigest()
        self.name = f"{readable}_{digest[:8]}"
        # These two are kept where no sandbox can write.
        self.shadows = context.home.rig(rig.name) / "stand-ins" / self.name / "bin"
        self.hider = self.shadows.with_name("python")

    def variables(self, given: Mapping[str, str] | None = None) -> dict[str, str]:
        """Make its environment. What the team file has `given` is taken as it is."""
        env = self._isolated()
        if python_env.imports_from(self.checkouts, self._without_own_code(env)):
            python_env.write_hider(self.hider, self.checkouts)
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self.hider), env.get("PYTHONPATH")]))
        self._write_shadows(self._bun_that_copies((env | dict(given or {}))["PATH"]) | self._links(env["PATH"]))
        if isolation.shares_cargo_builds(env, self.folder):
            env["CARGO_TARGET_DIR"] = str(self.builds)
            env["CARGO_BUILD_BUILD_DIR"] = str(self.builds)
        # Poetry and Pipenv name an environment for the project's path, which is the same for every check.
        env["POETRY_VIRTUALENVS_PATH"] = str(self.environments)
        env["WORKON_HOME"] = str(self.environments)
        env |= self._own_packages()
        env |= {"PORT": str(self.port), "COMPOSE_PROJECT_NAME": self.name}
        env |= given or {}
        env |= {"RIG_PORT": str(self.port), "RIG_WORKTREE_NAME": self.name}
        own = (self.folder / ".venv/bin", self.python / "bin", self.shadows)
        env["PATH"] = os.pathsep.join([*map(str, own), env["PATH"]])
        return env

    def _own_packages(self) -> dict[str, str]:
        """Have installers copy from their caches.

        On Linux they would make hard links, and an edit to a package would reach the check and the user's projects.
        """
        if sys.platform == "darwin":
            return {}  # There they clone each file, which is safe.
        env = {"UV_LINK_MODE": "copy"}
        # npm warns of a setting that it does not know, so only a project that uses pnpm has this one.
        if (self.folder / "pnpm-lock.yaml").exists() or any(self.folder.glob("*/pnpm-lock.yaml")):
            env |= {f"{tool}_config_package_import_method": "copy" for tool in ("npm", "pnpm")}
        return env

    def _isolated(self) -> dict[str, str]:
        return isolation.isolated(self.users_env, self.checkouts, self.folder)

    def _without_own_code(self, env: Mapping[str, str]) -> dict[str, str]:
        """Take the worktree's folders off the search paths, for when rig runs Python itself, outside any sandbox."""
        safe_env = dict(env)
        for name, value in env.items():
            if not name.startswith(("PATH", "PY")):
                continue
            entries = [entry for entry in value.split(os.pathsep) if not Path(entry).is_relative_to(self.folder)]
            if name == "PATH":
                entries = [entry for entry in entries if os.path.isabs(entry)]
            safe_env[name] = os.pathsep.join(entries)
        return safe_env

    def give_python(self, setup: str | None) -> bool:
        """Make the Python that stands in for the user's. Return whether it is new."""
        env = self._without_own_code(self._isolated())
        activated = isolation.activated_python(self.users_env)
        python = activated or shutil.which("python3", path=env["PATH"])
        if not python:
            return False
        # With neither an environment nor a setup for Python, what is needed can only be among the system's packages.
        isolated = bool(activated) or self._installs_packages(setup)
        version_files = [files.last_bytes(self.folder / name, 1024) for name in VERSION_FILES]
        # A version manager would run whatever program a path in one of those files leads to.
        names_path = re.search(rb"(?m)^[^#\n]*(path:|\.\./)|^\s*/", b"\n".join(version_files))
        working_folder = Path("/") if names_path else self.folder
        self.patterns.mkdir(parents=True, exist_ok=True)
        pattern = self.patterns / hashlib.sha256(repr([str(python), isolated, version_files]).encode()).hexdigest()[:12]
        with files.locked(self.patterns):
            pip = pattern / "bin/pip3"
            is_complete = pip.exists() and (pattern / "bin/python3").exists()
            if not is_complete or pip.stat().st_mtime < self.started_at:
                python_env.make_pattern(str(python), pattern, working_folder, env, isolated=isolated)
            return python_env.copy(pattern, self.python, self.hider)

    def _bun_that_copies(self, path: str) -> dict[str, str]:
        """Make the script that stands in front of Bun, which also makes hard links on Linux."""
        stand_ins = self.shadows.parents[1]
        folders = [folder for folder in path.split(os.pathsep) if not Path(folder).is_relative_to(stand_ins)]
        bun = shutil.which("bun", path=os.pathsep.join(filter(os.path.isabs, folders)))
        if not bun or sys.platform == "darwin":
            return {}
        return {"bun": BUN_THAT_COPIES.format(bun=shlex.quote(bun))}

    def _links(self, path: str) -> dict[str, str]:
        """Make a script for each program that is a link into the user's checkout, as `npm link` makes."""
        links = isolation.linked_programs(path, self.checkouts)
        return {
            name: f'#!/bin/sh\nexec {shlex.quote(str(self.folder / target))} "$@"\n' for name, target in links.items()
        }

    def _write_shadows(self, scripts: Mapping[str, str]) -> None:
        """Put these scripts in front of the programs of the same names."""
        for old in self.shadows.glob("*"):
            if old.name not in scripts:
                old.unlink(missing_ok=True)
        for name, script in scripts.items():
            files.write(self.shadows / name, script, 0o755, durable=False)

    def _is_python_project(self) -> bool:
        patterns = [*PYTHON_PROJECTS, *(f"*/{name}" for name in PYTHON_PROJECTS)]
        return any(any(self.folder.glob(pattern)) for pattern in patterns)

    def _installs_packages(self, setup: str | None) -> bool:
        if not setup:
            return False
        return bool(re.search(r"\bpip3?\b", setup)) or self._is_python_project()
