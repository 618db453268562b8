"""The commands that put a Python project and its test dependencies in `.venv`, with uv, Poetry or pip."""

import re
import shlex
from collections.abc import Iterable

from supervisor.spec.detect import tox
from supervisor.spec.detect.project import Folder, Table, strings, table

ACTIVATE = ". .venv/bin/activate"
NEW_ENVIRONMENT = f"python3 -m venv .venv && echo '*' >.venv/.gitignore && {ACTIVATE}"
# uv is far quicker, but it ignores pip's settings, and would look for a private package on the public index.
PIP_IS_CONFIGURED = "pip config list | grep -qE 'index|links|cert|proxy|constraint'"
PIP = f"$(command -v uv >/dev/null && ! {PIP_IS_CONFIGURED} && echo uv) pip install -q"
PIP_SETUP = f"{NEW_ENVIRONMENT} && {PIP}"  # How the setup begins for a project with neither uv nor Poetry.
FOR_TESTS = ("dev", "develop", "development", "test", "tests", "testing")
REQUIREMENTS = (
    "requirements.txt",
    *(f"requirements{mark}{name}.txt" for name in FOR_TESTS for mark in "-_./"),
    *(f"{name}{mark}requirements.txt" for name in FOR_TESTS for mark in "-_/"),
    *(f"requirements/{name}.txt" for name in ("base", "common", "main", "requirements")),
)
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", *tox.FILES, *REQUIREMENTS)


def uses_uv(folder: Folder) -> bool:
    if folder.having("uv.lock", "poetry.lock"):
        return bool(folder.having("uv.lock"))
    pyproject = folder.toml("pyproject.toml")
    settings = table(pyproject, "tool", "uv")
    return "workspace" in settings or bool(settings and "project" in pyproject)


def uses_poetry(folder: Folder) -> bool:
    return not uses_uv(folder) and bool(folder.having("poetry.lock") or _poetry_settings(folder))


def is_package(folder: Folder) -> bool:
    """Say whether the project itself can be installed.

    An application often only lists what it needs.
    """
    pyproject = folder.toml("pyproject.toml")
    if uses_poetry(folder):
        return _is_poetry_package(folder)
    if uses_uv(folder):
        return bool(table(pyproject, "tool", "uv").get("package", "build-system" in pyproject))
    if "setup(" in folder.text("setup.py") or "name" in table(folder.ini("setup.cfg"), "metadata"):
        return True
    project = table(pyproject, "project")
    builds = "build-system" in pyproject or table(pyproject, "tool", "setuptools") or folder.has_folder("src")
    return bool((project and (builds or {"scripts", "dynamic"} & project.keys())) or table(pyproject, "tool", "flit"))


def setup(folder: Folder, members: list[Folder], runners: list[str]) -> str | None:
    """Return the setup command.

    `runners` are the packages that the check needs, whether or not the project lists them.
    """
    if uses_uv(folder):
        return _with_uv(folder, members, runners)
    if uses_poetry(folder):
        return _with_poetry(folder, runners)
    return _with_pip(folder, runners)


def _with_uv(folder: Folder, members: list[Folder], runners: list[str]) -> str:
    options = ["--frozen"] if folder.having("uv.lock") else []
    if members:
        options.append("--all-packages")
    for package in (folder, *members):
        options += [f"--group {shlex.quote(name)}" for name in _test_groups(package)]
        options += [f"--extra {shlex.quote(name)}" for name in _test_extras(package)]
    # Inexact, or it would remove the uv that has just been installed.
    sync = " ".join(["uv sync -q --inexact", *dict.fromkeys(options)])
    steps = [f"{{ command -v uv >/dev/null || {{ {NEW_ENVIRONMENT} && pip install -q uv; }}; }}", sync]
    if runners:
        # A runner may bring its own version of a locked package, or even of the project. Those must not stay.
        steps += [f"uv pip install -q --python .venv {' '.join(runners)}", sync]
    return " && ".join(steps)


def _with_poetry(folder: Folder, runners: list[str]) -> str:
    groups = table(_poetry_settings(folder), "group")
    options = [f"--with {shlex.quote(name)}" for name in _for_tests(groups) if table(groups, name).get("optional")]
    options += [f"--extras {shlex.quote(name)}" for name in _test_extras(folder)]
    if not is_package(folder):
        options.append("--no-root")
    # Poetry gets an environment of its own, or the project's versions would replace those that it runs on.
    fetch = "python3 -m venv .venv/poetry && .venv/poetry/bin/pip install -q poetry"
    link = "ln -s ../poetry/bin/poetry .venv/bin"
    steps = [NEW_ENVIRONMENT, f"{{ command -v poetry >/dev/null || {{ {fetch} && {link}; }}; }}"]
    if not folder.having("poetry.lock"):
        steps.append("poetry lock -n")  # The one that an earlier setup left may be out of date.
    if runners:  # First, for the same reason as with uv.
        steps.append(f"pip install -q {' '.join(runners)}")
    steps.append(" ".join(["poetry install -n", *options]))
    return " && ".join(steps)


def _with_pip(folder: Folder, runners: list[str]) -> str | None:
    pyproject = folder.toml("pyproject.toml")
    files = folder.having(*REQUIREMENTS)
    # One hash makes pip demand a hash for everything in that command.
    hashed = [f"-r {name}" for name in files if "--hash" in folder.text(name)]
    wanted = [f"-r {name}" for name in files] + tox.environment(folder).packages
    extras = _test_extras(folder)
    listed = _expand(_groups(folder), _test_groups(folder)) + _listed_for_other_tools(pyproject)
    if is_package(folder):
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    else:
        listed += strings(table(pyproject, "project").get("dependencies"))
        listed += [line for name in extras for line in strings(_extras(folder)[name])]
    wanted += [shlex.quote(line) for line in listed] + runners
    plain = [argument for argument in dict.fromkeys(wanted) if argument not in hashed]
    installs = [f"{PIP} {' '.join(arguments)}" for arguments in (hashed, plain) if arguments]
    return " && ".join([NEW_ENVIRONMENT, *installs]) if installs else None


def _poetry_settings(folder: Folder) -> Table:
    return table(folder.toml("pyproject.toml"), "tool", "poetry")


def _is_poetry_package(folder: Folder) -> bool:
    settings = _poetry_settings(folder)
    if settings.get("package-mode") is False:
        return False
    name = settings.get("name") or table(folder.toml("pyproject.toml"), "project").get("name")
    module = _normal(str(name)).replace("-", "_")
    has_module = any(folder.has_folder(path) or folder.having(f"{path}.py") for path in (module, f"src/{module}"))
    backend = str(table(folder.toml("pyproject.toml"), "build-system").get("build-backend", "poetry"))
    return has_module or "packages" in settings or "poetry" not in backend


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _for_tests(lists: Table, also: Iterable[str] = ()) -> list[str]:
    """Return the names of the dependency lists that are for tests.

    If none has a usual name, take the first that has pytest.
    """
    wanted = {*FOR_TESTS, *map(_normal, also)}
    names = [name for name in lists if _normal(name) in wanted]
    return names or [name for name in lists if "'pytest" in repr(lists[name])][:1]


def _groups(folder: Folder) -> Table:
    return table(folder.toml("pyproject.toml"), "dependency-groups")


def _test_groups(folder: Folder) -> list[str]:
    return _for_tests(_groups(folder), tox.environment(folder).groups)


def _expand(groups: Table, names: list[str]) -> list[str]:
    """Return the requirements of these groups and of those that they include. pip before 25.1 cannot read groups
    itself.
    """
    by_name = {_normal(name): entries for name, entries in groups.items() if isinstance(entries, list)}
    waiting = [_normal(name) for name in names]
    requirements = []
    while waiting:
        entries = by_name.pop(waiting.pop(0), [])
        requirements += strings(entries)
        waiting += [_normal(str(entry.get("include-group"))) for entry in entries if isinstance(entry, dict)]
    return requirements


def _extras(folder: Folder) -> Table:
    # Keys such as `"test":` after `extras_require`.
    in_setup_py = re.findall(r"""["'](\w+)["']\s*[:\]]""", folder.text("setup.py").partition("extras")[2])
    return (
        table(folder.toml("pyproject.toml"), "project", "optional-dependencies")
        or table(_poetry_settings(folder), "extras")
        or table(folder.ini("setup.cfg"), "options.extras_require")
        or dict.fromkeys(in_setup_py)
    )


def _test_extras(folder: Folder) -> list[str]:
    return _for_tests(_extras(folder), tox.environment(folder).extras)


def _listed_for_other_tools(pyproject: Table) -> list[str]:
    """Return the test dependencies in PDM's and Hatch's own tables."""
    pdm = table(pyproject, "tool", "pdm", "dev-dependencies")
    requirements = [line for name in _for_tests(pdm) for line in strings(pdm[name])]
    for name in ("default", "test", "hatch-test"):
        hatch = table(pyproject, "tool", "hatch", "envs", name)
        requirements += strings(hatch.get("dependencies")) + strings(hatch.get("extra-dependencies"))
    return [line for line in requirements if "{" not in line]
