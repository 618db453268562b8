"""The commands that are found for a commit's files."""

import json
import os
import shlex
import subprocess

import pytest

from supervisor.spec import detect
from supervisor.spec.detect import go

PYTEST = ".venv/bin/python -m pytest -q"
NPM = "CI=true npm test"
TESTS = {"tests/test_a.py": ""}
PACKAGE = '[build-system]\n[project]\nname = "till"\n'
UNITTEST = "import unittest, till\nclass T(unittest.TestCase):\n    def test_a(self): assert till.OPEN\n"
CRATE = {"Cargo.toml": "[package]", "src/lib.rs": "#[test]\nfn adds() {}"}
MODULE = {"go.mod": "", "a_test.go": ""}
JAVA = {"src/test/java/ATest.java": ""}


def package(test="jest", **fields):
    return {"package.json": json.dumps({"scripts": {"test": test} if test else {}, **fields})}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def found(files):
    return detect.commands(detect.Project(set(files), files.__getitem__))


def check(files):
    return detect.script(found(files).checks)


def setup(files):
    return detect.script(found(files).setups)


def folders(steps):
    return [step.folder for step in steps]


def installed(files):
    """The arguments of the last `pip install`."""
    return shlex.split(setup(files).rpartition("pip install -q ")[2].removesuffix(")"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (package(), NPM),
        (package("jest --watchAll"), f"{NPM} -- --watchAll=false"),
        (package("ng test"), f"{NPM} -- --watch=false"),
        (package("jest --watch=false"), NPM),
        (package(scripts={"test": "jest --watch", "test:ci": "jest"}), "CI=true npm run test:ci"),
        (package() | {"bun.lock": ""}, "CI=true bun run test"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}\r\n'}, NPM),
        (TESTS, PYTEST),
        (TESTS | {"src/till/__init__.py": ""}, f"PYTHONPATH=src {PYTEST}"),
        (TESTS | {"src/till/__init__.py": "", "pyproject.toml": PACKAGE}, PYTEST),
        (TESTS | {"examples/test_b.py": ""}, f"{PYTEST} --ignore=examples"),
        (TESTS | {".gitmodules": "\tpath = lib\n", "lib": ""}, f"{PYTEST} --ignore=lib"),
        (TESTS | {"pytest.ini": "[pytest]\naddopts = -ra -q"}, ".venv/bin/python -m pytest --verbosity=-1"),
        ({"test_a.py": UNITTEST, "test_b.py": UNITTEST + "def test_b(): pass"}, PYTEST),
        ({"test_a.py": UNITTEST, "tests/test_b.py": UNITTEST}, PYTEST),
        ({"test_a.py": UNITTEST, "requirements.txt": "six"}, PYTEST),
        ({"tests/examples/test_a.py": ""}, PYTEST),
        ({"tests.py": "def test_a(): pass"}, f"{PYTEST} ./tests.py"),
        ({"pytest.ini": "[pytest]\npython_files = check_*.py", "check_a.py": ""}, PYTEST),
        ({"manage.py": "import django", "app/tests.py": "def test_a"}, ".venv/bin/python manage.py test --noinput"),
        (TESTS | {"tox.ini": "[testenv]\ncommands = pytest"}, ".venv/bin/python -m tox -e py"),
        (TESTS | {"tox.toml": '[env_run_base]\ncommands = [["pytest"]]'}, ".venv/bin/python -m tox -e py"),
        (TESTS | {"tox.ini": "[testenv]\ncommands =\n  unit: pytest\n  flake8 ."}, PYTEST),
        (TESTS | {"tox.ini": "[testenv]\ncommands = pytest", "uv.lock": ""}, PYTEST),
        (MODULE, go.CHECK),
        (CRATE, "cargo test --no-fail-fast"),
        (CRATE | {"Cargo.lock": ""}, "cargo test --no-fail-fast --locked"),
        (JAVA | {"pom.xml": ""}, "mvn -B test"),
        (JAVA | {"pom.xml": "", "mvnw": ""}, "sh ./mvnw -B test"),
        (JAVA | {"build.gradle.kts": ""}, "gradle --no-daemon test"),
        (JAVA | {"pom.xml": "", "build.gradle": "", "gradlew": ""}, "sh ./gradlew --no-daemon test"),
        (MODULE | {"Makefile": "test: build\n"}, "make test"),
        ({"Makefile": "all check: build\n"}, "make check"),
        ({"Makefile": "include rules.mk\n", "rules.mk": "test:\n\t./run\n"}, "make test"),
        (MODULE | {"Makefile": "check:\n\tgolint\n"}, go.CHECK),
        (MODULE | {"Makefile": "check: unit\nunit:\n\tgo test -tags all\n"}, "make check"),
    ],
)
def test_the_check(files, expected):
    assert check(files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {},
        package('echo "Error: no test specified" && exit 1'),
        package("echo none yet"),
        {"pyproject.toml": PACKAGE, "tox.ini": "[testenv]\ncommands = pytest", "testing_tools.py": ""},
        {"go.mod": "", "main.go": "", "vendor/x/a_test.go": "", "examples/go.mod": "", "examples/a_test.go": ""},
        {"Cargo.toml": "[package]", "src/main.rs": "fn main() {}"},
        {"pom.xml": "", "src/main/java/A.java": ""},
        {"Makefile": "test := 1\n# test: soon\n"},
    ],
)
def test_a_project_with_no_tests_has_no_check(files):
    assert check(files) is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (package() | {"package-lock.json": ""}, "npm ci"),
        (package(None, dependencies={}), "npm install --no-package-lock"),
        (package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm@8) pnpm install --frozen-lockfile"),
        (package(packageManager="pnpm@9.1.0+sha512.0") | {"yarn.lock": ""}, "pnpm@9.1.0) pnpm install --no-lockfile"),
        (package() | {"yarn.lock": ""}, "yarn@1) yarn install --frozen-lockfile"),
        (package() | {"yarn.lock": "__metadata:\n  version: 8\n"}, "cli-dist@4 yarn install --immutable"),
        ({"uv.lock": "", "pyproject.toml": "[dependency-groups]\ntests = []\ndocs = []"}, "--frozen --group tests)"),
        ({"pyproject.toml": "[tool.poetry.group.test]\noptional = true"}, "poetry install -n --with test --no-root"),
        ({"poetry.lock": "", "pyproject.toml": '[tool.poetry]\nname = "A-b"', "a_b/x.py": ""}, "poetry install -n)"),
        (MODULE | {"go.sum": "a v1 h1:"}, "go mod download"),
        (CRATE | {"Cargo.lock": ""}, "cargo fetch --locked"),
    ],
)
def test_the_setup(files, expected):
    assert expected in setup(files)


@pytest.mark.parametrize(("lock", "install"), [("uv.lock", "uv sync"), ("poetry.lock", "poetry install")])
def test_the_project_is_installed_after_a_runner_that_could_replace_it(lock, install):
    command = setup(TESTS | {lock: "", "pyproject.toml": PACKAGE})
    assert 0 < command.rindex(" pytest") < command.rindex(install)


GROUPS = """
[dependency-groups]
Test = [{include-group = "Base_Kit"}, "mock>=5; os_name == 'posix'"]
base-kit = ["six", {include-group = "test"}]
docs = ["sphinx"]
"""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": PACKAGE + GROUPS}, ["-e", ".", "mock>=5; os_name == 'posix'", "six"]),
        ({"pyproject.toml": '[dependency-groups]\nci = ["pytest-cov"]\ndocs = ["sphinx"]'}, ["pytest-cov"]),
        ({"pyproject.toml": PACKAGE + "[project.optional-dependencies]\ntesting = []\ngpu = []"}, ["-e", ".[testing]"]),
        ({"pyproject.toml": '[project]\nname = "app"\ndependencies = ["six"]'}, ["six"]),
        ({"setup.py": "setup(extras_require={'tests': ['six']})"}, ["-e", ".[tests]"]),
        ({"setup.cfg": "[metadata]\nname = a\n[options.extras_require]\ndev = six"}, ["-e", ".[dev]"]),
        ({"requirements/test.txt": "", "requirements/docs.txt": ""}, ["-r", "requirements/test.txt"]),
        ({"requirements.txt": "six==1 --hash=sha256:0", "setup.py": "setup()"}, ["-e", "."]),
        ({"tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/ci.txt\n  six\n  py27: mock"}, ["-r", "ci.txt", "six"]),
    ],
)
def test_what_pip_installs(files, expected):
    assert installed(TESTS | files) == [*expected, "pytest"]


PROJECTS = [
    package(),
    TESTS | {"pyproject.toml": PACKAGE},
    MODULE,
    CRATE,
    JAVA | {"pom.xml": ""},
    {"Makefile": "test:"},
]


@pytest.mark.parametrize("files", PROJECTS)
def test_a_project_is_found_in_a_subfolder(files):
    assert folders(found(under("apps/api", files)).checks) == ["apps/api"]


@pytest.mark.parametrize("folder", ["examples/a", "vendor/a", "docs", "tests/fixtures/a", "a/third_party/b", ".github"])
@pytest.mark.parametrize("files", PROJECTS)
def test_examples_and_the_like_are_passed_over(files, folder):
    assert found(under(folder, files)) == detect.Commands()


MEMBERS = under("libs/a", package()) | under("libs/b", package(None))
UV_MEMBER = under("libs/a", TESTS | {"pyproject.toml": PACKAGE})
UV_WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\n'


@pytest.mark.parametrize(
    ("files", "checks", "setups"),
    [
        (MEMBERS | package(None, workspaces=["libs/*"]), ["libs/a"], [""]),
        (MEMBERS | package("turbo test", workspaces={"packages": ["./libs/**"]}), [""], [""]),
        (MEMBERS | package("eslint .", workspaces=["libs/*"]), ["", "libs/a"], [""]),
        (MEMBERS | package("pnpm -r test") | {"pnpm-workspace.yaml": "packages: [libs/*]"}, [""], [""]),
        (package("cd web && npm test") | under("web", package(dependencies={})), [""], ["web"]),
        (package() | under("tools", package(None, dependencies={})), [""], []),
        (UV_MEMBER | {"pyproject.toml": UV_WORKSPACE}, ["libs/a"], [""]),
        (UV_MEMBER | {"pyproject.toml": UV_WORKSPACE + '[tool.pytest]\ntestpaths = ["libs"]'}, [""], [""]),
        (UV_MEMBER | {"pyproject.toml": UV_WORKSPACE, "tools/pyproject.toml": PACKAGE}, ["libs/a"], [""]),
        (UV_MEMBER | TESTS, ["", "libs/a"], ["", "libs/a"]),
        ({"Cargo.toml": '[workspace]\nexclude = ["b"]'} | under("a", CRATE) | under("b", CRATE), ["", "b"], ["", "b"]),
        (MODULE | under("tools", MODULE), ["", "tools"], []),
        ({"pom.xml": "<module>a</module>"} | under("a", JAVA | {"pom.xml": ""}), [""], []),
        ({"settings.gradle": ""} | under("a", JAVA | {"build.gradle": ""}), [""], []),
        ({"Makefile": "test: unit\nunit:\n\tcd libs/a && npm test"} | MEMBERS, [""], []),
        ({"Makefile": "test:\n\t./run\nbuild:\n\tcd libs/a && npm run build"} | MEMBERS, ["", "libs/a"], []),
    ],
)
def test_each_part_is_tested_once(files, checks, setups):
    assert (folders(found(files).checks), folders(found(files).setups)) == (checks, setups)


def test_lock_files_and_caches_are_named_from_the_root():
    commands = found(under("core", CRATE) | under("web", package() | {"yarn.lock": ""}))
    assert commands.setup_on == ("core/Cargo.toml", "web/yarn.lock")
    assert "/core/target/debug/deps/" in commands.caches
    assert "/core/target/" not in commands.caches


@pytest.mark.parametrize(
    "text", ["[not valid", "[]", "null", '{"scripts": 1, "workspaces": 2}', "project = 1", "[" * 9999]
)
def test_a_broken_manifest_does_not_stop_detection(text):
    names = ("package.json", "pnpm-workspace.yaml", "pyproject.toml", "tox.ini", "setup.cfg", "Cargo.toml")
    assert PYTEST in check(TESTS | dict.fromkeys(names, text))


def test_breaking_a_manifest_does_not_do_away_with_the_check():
    assert check({"package.json": '{"scripts": {"test": "jest"},}'}) == NPM


def passes(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(["sh", "-c", check(files)], cwd=folder, env=env, capture_output=True).returncode == 0


@pytest.mark.parametrize("recipe", ["true", "false"])
def test_make_runs_a_target_that_a_folder_is_named_after(recipe, tmp_path):
    assert passes({"Makefile": f"test:\n\t{recipe}\n", "test/a.c": ""}, tmp_path) == (recipe == "true")


@pytest.mark.parametrize("failing", [None, "-a", "b's $(false) c"])
def test_any_part_can_fail_the_check_whatever_its_folder_is_called(failing, tmp_path):
    files = {f"{name}/Makefile": f"test:\n\texit {int(name == failing)}\n" for name in ("-a", "b's $(false) c")}
    assert passes(files, tmp_path) == (failing is None)


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize(
    ("source", "tests"),
    [
        ("till.py", {"test_a.py": UNITTEST}),
        ("src/till.py", {"tests/test_a.py": UNITTEST}),
        ("till.py", {"tests/test_a.py": "from . import *\n" + UNITTEST, "tests/__init__.py": ""}),
    ],
)
def test_the_standard_library_needs_no_setup(source, tests, is_open, tmp_path):
    files = {source: f"OPEN = {is_open}", **tests}
    assert setup(files) is None
    assert passes(files, tmp_path) == is_open
