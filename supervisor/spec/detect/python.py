"""Python projects: where they are, and how their tests are run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from supervisor.spec.detect import python_packages as packages
from supervisor.spec.detect import tox
from supervisor.spec.detect.project import ASIDE, Folder, Part, Project, Table, is_aside, own_files, strings, table

ACTIVATE = packages.ACTIVATE
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements/base.txt", "requirements/dev.txt")
MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py", *REQUIREMENTS, *tox.FILES)
PYTEST_FILES = ("test_*.py", "*_test.py")
OTHER_TEST_FILES = ("test*.py", "*_tests.py")  # pytest runs these only if it is given their names.


def parts(project: Project) -> Iterator[Part]:
    """Yield the parts of each Python project or workspace."""
    folders = _projects(project)
    placed: set[Folder] = set()
    for folder in folders:
        if folder in placed:
            continue
        members = [other for other in folders if folder.lists(other, _workspace_patterns(folder))]
        placed.update(members)
        yield from _workspace(folder, members, folders)


def makes_environment(part: Part) -> bool:
    return ACTIVATE in (part.setup or "")


def _projects(project: Project) -> list[Folder]:
    """List the folders that are Python projects. The root is always one, since tests need no manifest."""
    projects = [Folder(project, "")]
    for folder in project.folders_with(*MARKERS):
        if not folder.path or folder.having("__init__.py"):
            continue
        declared = (
            packages.is_package(folder) or {"project", "dependency-groups"} & folder.toml("pyproject.toml").keys()
        )
        enclosed = any(outer.holds(folder) and outer.having(*packages.MANIFESTS) for outer in projects)
        has_needs = folder.having("uv.lock", "poetry.lock", *REQUIREMENTS) and _tests(folder, folder.files())
        if declared or has_needs or not enclosed:
            projects.append(folder)
    return projects


def _workspace_patterns(folder: Folder) -> list[str]:
    workspace = table(folder.toml("pyproject.toml"), "tool", "uv", "workspace")
    return strings(workspace.get("members")) + [f"!{pattern}" for pattern in strings(workspace.get("exclude"))]


def _workspace(root: Folder, members: list[Folder], folders: list[Folder]) -> Iterator[Part]:
    """Yield the parts of one project and its members, which share its environment.

    Members are tested one by one, because their test modules often have the same names.
    """
    bare = _bare_unittest(root, folders)
    if bare:
        yield Part(root, bare)
        return
    tested_from_root = [member for member in members if _settings_reach(root, member)]
    apart = [other for other in folders if root.holds(other) and other not in tested_from_root]
    member_checks = {}
    for member in members:
        if member not in tested_from_root:
            member_checks[member] = _pytest(member, [other for other in folders if member.holds(other)])
    check = _tox(root) or _django(root) or _pytest(root, apart)
    runners = _runners(root, [check, *member_checks.values()])
    manifests = [f"{root.path_to(member)}/pyproject.toml" for member in members]
    yield Part(
        root,
        check=_run(root, root, check),
        setup=packages.setup(root, members, runners),
        setup_on=(*root.having(*packages.MANIFESTS), *manifests),
    )
    for member, command in member_checks.items():
        yield Part(member, _run(root, member, command))


def _runners(root: Folder, checks: list[str | None]) -> list[str]:
    """Name the packages that these checks need."""
    runners = []
    if any(check and not check.startswith("manage.py") for check in checks):
        runners.append("pytest")
    if _tox(root):
        runners.append("tox")
    return runners


def _run(root: Folder, folder: Folder, arguments: str | None) -> str | None:
    """Return the command that gives these arguments to the Python of the root's environment."""
    if not arguments:
        return None
    variables = _import_path(folder)
    if not folder.path:
        return f"{variables}.venv/bin/python {arguments}"
    # Activated, so that the tests find the project's own programs. The root's are on the PATH already.
    up = "../" * len(root.path_to(folder).split("/")) if folder != root else ""
    return f". {up}.venv/bin/activate && {variables}python {arguments}"


def _import_path(folder: Folder) -> str:
    """Return what goes before a command, so that sources which cannot be installed are found all the same."""
    sources = any(name.startswith("src/") and name.endswith(".py") for name in folder.files())
    return "PYTHONPATH=src " if sources and not packages.is_package(folder) else ""


def _bare_unittest(folder: Folder, folders: list[Folder]) -> str | None:
    """Return the check of a project that needs only the standard library, and so no set-up and no network.

    It is used only where unittest would find every test that pytest would, since it passes when it finds none.
    """
    if folder.having(*packages.MANIFESTS, "manage.py", "pytest.ini", "pytest.toml"):
        return None
    files = own_files(folder, folders)
    tests = _tests(folder, files)
    places = {posixpath.dirname(name) for name in tests}
    if len(places) != 1 or any(_named(name, ("conftest.py",)) for name in files):
        return None
    if not all(_named(name, ("test*.py",)) and _is_for_unittest(folder.text(name)) for name in tests):
        return None
    place = places.pop()
    options = ["-s", f"./{place}"] if place else []
    if place and folder.having(f"{place}/__init__.py"):
        options += ["-t", "."]
    return _import_path(folder) + shlex.join(["python3", "-m", "unittest", "discover", *options])


def _is_for_unittest(source: str) -> bool:
    # pytest by name, a test function, or a test class with no base class.
    only_pytest_runs = r"pytest|^(async )?def test|^class Test\w*(\((object)?\))?:"
    return "TestCase" in source and not re.search(only_pytest_runs, source, re.M)


def _tox(folder: Folder) -> str | None:
    if packages.uses_uv(folder) or packages.uses_poetry(folder):
        return None
    commands = tox.environment(folder).commands
    only_collects = all(re.search(r"py\.?test|unittest|coverage", command) for command in commands)
    if not commands or (only_collects and not _tests(folder, folder.files())):
        return None
    return "-m tox -e py"


def _django(folder: Folder) -> str | None:
    if "django" not in folder.text("manage.py").lower():
        return None
    if _pytest_settings(folder) or any("pytest" in folder.text(name) for name in folder.having(*packages.MANIFESTS)):
        return None
    return "manage.py test --noinput" if _tests(folder, folder.files()) else None


def _pytest(folder: Folder, apart: list[Folder]) -> str | None:
    tests = _tests(folder, own_files(folder, apart))
    if not tests:
        return None
    settings = _pytest_settings(folder)
    # A second `-q` would hide the summary.
    already_quiet = any(re.fullmatch(r"-[a-z]*q+|--quiet", word) for word in _words(settings.get("addopts")))
    words = ["-m", "pytest", "--verbosity=-1" if already_quiet else "-q"]
    if not _collected(folder, tests):
        return shlex.join([*words, *(f"./{name}" for name in tests)])
    ignored = [] if settings.get("testpaths") else _not_its_own(folder, apart)
    return shlex.join([*words, *(f"--ignore={path}" for path in ignored)])


def _not_its_own(folder: Folder, apart: list[Folder]) -> list[str]:
    """Return the folders where pytest would find tests that need another environment."""
    inner = [folder.path_to(other) for other in apart]
    foreign = set(re.findall(r"^[ \t]*path *= *(.*\S)", folder.text(".gitmodules"), re.M))
    for name in _collected(folder, folder.files()):
        foreign.update(path for path in inner if name.startswith(path + "/"))
        top = name.partition("/")[0]
        if "/" in name and ASIDE.fullmatch(top) and not top.startswith("."):
            foreign.add(top)
    return sorted(foreign)


def _tests(folder: Folder, files: list[str]) -> list[str]:
    """List the test files among these."""
    sources = [name for name in files if name.endswith(".py")]
    # Below a folder of tests, `examples` and the like are only a way to sort them.
    sources = [name for name in sources if not is_aside(re.sub(r"(^|/)tests?/.*", r"\1tests/", name))]
    sources = [name for name in sources if not re.search(r"(^|/)_*(fixtures?|testdata)_*/", name)]
    return _collected(folder, sources) or [
        name for name in sources if _named(name, OTHER_TEST_FILES) and "def test" in folder.text(name)
    ]


def _collected(folder: Folder, files: list[str]) -> list[str]:
    """List those that pytest finds by itself."""
    patterns = tuple(_words(_pytest_settings(folder).get("python_files"))) or PYTEST_FILES
    return [name for name in files if name.endswith(".py") and _named(name, patterns)]


def _named(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(posixpath.basename(path), posixpath.basename(pattern)) for pattern in patterns)


def _settings_reach(root: Folder, member: Folder) -> bool:
    """Say whether the workspace's authors have set pytest up to test this member from the root."""
    settings = _pytest_settings(root)
    paths = _words(settings.get("testpaths"))
    if not paths:
        return bool(settings)
    names = root.path_to(member).split("/")
    return any(all(map(fnmatchcase, names, posixpath.normpath(path).split("/"))) for path in paths)


def _pytest_settings(folder: Folder) -> Table:
    in_pyproject = table(folder.toml("pyproject.toml"), "tool", "pytest")
    return (
        table(folder.toml("pytest.toml"), "pytest")
        or table(folder.ini("pytest.ini"), "pytest")
        or table(in_pyproject, "ini_options")
        or in_pyproject
        or table(folder.ini("tox.ini"), "pytest")
        or table(folder.ini("setup.cfg"), "tool:pytest")
    )


def _words(value: object) -> list[str]:
    return [word for line in strings(value) for word in line.split()]
