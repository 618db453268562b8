"""What tox's default environment installs and runs."""

import re
import shlex
from typing import NamedTuple

from supervisor.spec.detect.project import Folder, Table, parse_ini, strings, table

FILES = ("tox.ini", "tox.toml")
# The start of a line that applies only to some environments, such as `py38,py39: `.
FOR_SOME_FACTORS = re.compile(r"[\w{},.!-]+( *, *[\w{},.!-]+)* *:\s")
LINTS = re.compile(r"(python3? -m )?(flake8|ruff|mypy|black|isort|pylint|pre-commit|sphinx-build)\b")


class Environment(NamedTuple):
    commands: list[str]  # Apart from linters.
    packages: list[str]  # As arguments to pip, quoted.
    extras: list[str]
    groups: list[str]


def environment(folder: Folder) -> Environment:
    """Read tox's default environment from whichever file holds it."""
    settings = _settings(folder)
    commands = settings.get("commands")
    if isinstance(commands, list):
        commands = [" ".join(strings(words)) for words in commands]
    return Environment(
        commands=[line for line in _for_all(commands) if line and not LINTS.match(line)],
        packages=list(filter(None, map(_pip_argument, _for_all(settings.get("deps"))))),
        extras=_names(settings.get("extras")),
        groups=_names(settings.get("dependency_groups")),
    )


def _settings(folder: Folder) -> Table:
    in_pyproject = table(folder.toml("pyproject.toml"), "tool", "tox")
    return (
        table(folder.ini("tox.ini"), "testenv")
        or table(folder.ini("setup.cfg"), "testenv")
        or table(parse_ini(str(in_pyproject.get("legacy_tox_ini", ""))), "testenv")
        or table(in_pyproject, "env_run_base")
        or table(folder.toml("tox.toml"), "env_run_base")
    )


def _for_all(value: object) -> list[str]:
    """Return the lines that hold whatever the environment is called."""
    if isinstance(value, str):
        value = value.replace("\\\n", " ")
    return [line for line in strings(value) if not FOR_SOME_FACTORS.match(line)]


def _names(value: object) -> list[str]:
    return [name.strip() for line in _for_all(value) for name in line.split(",")]


def _pip_argument(line: str) -> str | None:
    line = re.sub(r"\{(toxinidir|tox_root)\}(/|\{/\})", "", line)
    if "{" in line:
        return None  # Only tox can fill it in.
    if line.startswith(("-r", "-c")):
        return f"{line[:2]} {shlex.quote(line[2:].strip())}"
    return None if line.startswith(("-", ".")) else shlex.quote(line)
