"""A repository's likely test and setup commands, from the files that it tracks."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.spec.detect import go, java, make, node, python, rust
from supervisor.spec.detect.project import Folder, Part, Project

__all__ = ["Commands", "Project", "Step", "commands", "local_settings", "script"]

LOCAL_SETTINGS = (
    *(".env", ".env.local", ".env.development", ".env.development.local", ".env.test", ".env.test.local"),
    *(".npmrc", ".python-version", "go.work", ".cargo/config.toml", "config.mk", "local.mk", "CLAUDE.local.md"),
)


class Step(NamedTuple):
    folder: str  # The part of the project that it is for: empty for the root.
    command: str  # As run from the root.


class Commands(NamedTuple):
    """The commands that were detected for a repository."""

    checks: tuple[Step, ...] = ()
    setups: tuple[Step, ...] = ()
    setup_on: tuple[str, ...] = ()
    caches: tuple[str, ...] = ()  # Folders whose tool can be trusted to know what is out of date, as in .gitignore.


def script(steps: Sequence[Step]) -> str | None:
    """Join steps into one shell command. Return None if there are none."""
    return " && ".join(step.command for step in steps) or None


def commands(project: Project) -> Commands:
    """Detect the check, the setup and the caches of every part of a project."""
    parts = [part for language in (node, python, go, rust, java) for part in language.parts(project)]
    parts = [part for part in parts if not _is_accessory(part, parts)]
    parts = sorted(make.take_over(project, parts), key=lambda part: part.folder.path)
    return Commands(
        checks=tuple(_step(part.folder, part.check) for part in parts if part.check),
        setups=tuple(_step(part.folder, part.setup) for part in parts if part.setup),
        setup_on=tuple(dict.fromkeys(part.folder.full(name) for part in parts if part.setup for name in part.setup_on)),
        caches=(
            *(f"/{part.folder.full(name)}/" for part in parts for name in part.caches),
            *(f"!/{part.folder.full(name)}/" for part in parts for name in part.uncached),
        ),
    )


def local_settings(repo: Path, ignored: Callable[[str], bool]) -> tuple[str, ...]:
    """List the files of local settings, such as `.env`, that exist and that git ignores."""
    return tuple(name for name in LOCAL_SETTINGS if (repo / name).is_file() and ignored(name))


def _is_accessory(part: Part, parts: list[Part]) -> bool:
    """Say whether it lies inside a tested project, with no tests of its own and no build file that names it.

    Setting it up would slow every check, and could fail one for no reason.
    """
    if part.check or any(other.check for other in parts if part.folder.holds(other.folder)):
        return False
    tested = [other.folder for other in parts if other.check]
    enclosing = [
        other.folder
        for other in parts
        if other.folder.holds(part.folder) and (other.check or (other.setup and any(map(other.folder.holds, tested))))
    ]
    if not enclosing:
        return False
    return not any(outer.names(part.folder, make.rules(outer) + outer.text("package.json")) for outer in enclosing)


def _step(folder: Folder, command: str) -> Step:
    """Return a command as it is run from the root.

    A command that moves or activates does so in a shell of its own, so that the next is not affected.
    """
    if folder.path:
        # With `./`, `cd` does not search CDPATH.
        return Step(folder.path, f"(cd {shlex.quote('./' + folder.path)} && {command})")
    return Step("", f"({command})" if python.ACTIVATE in command else command)
