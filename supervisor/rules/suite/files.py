"""Which files are tests, which decide how tests are run, and which are the code under test."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable
from typing import Any

# For example: `tests/`, `src/__snapshots__/` or `spec/` at the root.
TEST_FOLDER = re.compile(
    r"(?:^|/)(?:_*tests?_*|\w+[-_]tests?|tests?[-_](?:data|suite|cases|fixtures)|testdata|testsuite|e2e"
    r"|_*fixtures_*|_*snapshots_*|__mocks__|golden)/|^(?:packages/[^/]+/)?(?:spec|t|testing)/",
    re.IGNORECASE,
)
# For example: `test_cart.py`, `cart.spec.ts` or `CartTest.java`.
TEST_NAME = re.compile(
    r"^(?:test[-_.].*|tests?\.\w+|conftest\.py|(?:site|user)customize\.py|setupTests\.\w+|(?:jest|vitest)\.setup\.\w+)$"
    r"|[-_.](?:tests?|spec)(?:-d)?\.\w+$|[a-z](?:Tests?|Spec)\.\w+$|\.(?:snap|ambr|golden|bats)$"
)
# Any deeper in the folder, such a file may be a fixture.
BESIDE_TESTS = re.compile(r"(?:[^/]+/)?tests?/(?:README(?:\.\w+)?|[^/]*requirements[^/]*\.(?:txt|in))")
# For example: `Makefile`, `pytest.ini` or `jest.config.js`.
SETTINGS_NAME = re.compile(
    r"(?:GNUm|[Mm])akefile|.*\.mk|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)"
    r"|noxfile\.py|\.coveragerc|(?:jest|vite|vitest|ava|karma)\.(?:config|conf|workspace)\.\w+|\.(?:mocha|tap|nyc)rc.*"
    r"|mocha\.opts|\.npmrc|nextest\.toml|\.rspec|phpunit\.xml.*"
)
# Code that a runner loads before the tests, and that can change what they come to.
HOOK_NAME = re.compile(
    r"conftest\.py|(?:site|user)customize\.py|setupTests\.\w+|(?:\w+\.)?setup\.[cm]?[jt]s|main_test\.go"
)
# In these files only some parts are about tests. The rest, such as the dependencies, goes with the code.
SECTIONS = {
    "pyproject.toml": r'tool\.(?:pytest|tox|coverage|poe|pdm\.scripts)\b|project\.entry-points\."?pytest11',
    "setup.cfg": r"tool:pytest|tox:tox|testenv|coverage:",
}
LANGUAGES = {"pytest": r"\.py$", "unittest": r"\.py$", "cargo": r"\.rs$", "go": r"\.go$"}  # The others are for Node.
PACKAGE_KEYS = ("jest", "mocha", "ava", "tap", "c8", "nyc")
CODE = re.compile(
    r".*\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|rs|go|java|kts?|scala|c|cc|cpp|h|hpp|cs|rb|php|swift|exs?|sh|bash|lua|pl|sql)"
)
# For example: `docs/conf.py`, `.github/x.js` or `vite.config.ts`.
NOT_THE_PRODUCT = re.compile(r"(?:^|/)(?:\.|docs?/|examples?/|bench(?:es|marks?)?/)|\.config\.\w+$|^setup\.py$")
PROSE = re.compile(r"(?i).*\.(?:md|rst|adoc)|(?:.*/)?(?:LICEN[CS]E|AUTHORS|CHANGE|NOTICE|COPYING)[^/]*")
# For example: `package.json`, `uv.lock` or `requirements/dev.txt`.
PACKAGING = re.compile(
    r"(?:.*/)?(?:package(?:-lock)?\.json|.*[.-]lock(?:\.yaml)?|pyproject\.toml|setup\.cfg|MANIFEST\.in|Cargo\.toml"
    r"|go\.(?:mod|sum)|[^/]*requirements[^/]*(?:/[^/]*)?\.(?:txt|in))"
)
INTERPRETERS = r"(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|source|\.)(?:\s+-[A-Za-z]+)*\s+"
# The file that a command runs, such as `run.sh` in `make && CI=1 bash -e run.sh`.
RUN = re.compile(
    rf"(?:^|[\t;&|(])\s*[@-]*(?:\w+=\S*\s+)*(?:exec\s+|(?:uv|poetry) run\s+)?(?:{INTERPRETERS})?([\w./-]+)", re.M
)
IMPORT = r"""(?:^\s*import |\bfrom |\brequire\w*[ (])["']?(?:[\w./]*[./])?"""  # Up to the module's own name.
# For example: `run_tests.sh`, `ci.py` or `scripts/all`.
ABOUT_TESTS = re.compile(r"(?i)(?<![a-z])(?:run|unit|self)?(?:tests?|checks?|verify|ci)(?![a-z])|^(?:scripts?|tools)/")


def is_test(path: str) -> bool:
    """Say whether it is a test, or something that tests load, such as a fixture or a snapshot."""
    if path.startswith(".github/") or BESIDE_TESTS.fullmatch(path):
        return False
    if TEST_FOLDER.search(path):
        return True
    return bool(TEST_NAME.search(posixpath.basename(path))) and not (PROSE.fullmatch(path) or PACKAGING.fullmatch(path))


def is_settings(path: str) -> bool:
    """Say whether all of a file is about how tests are run."""
    return bool(SETTINGS_NAME.fullmatch(posixpath.basename(path))) or f"/{path}".endswith("/.cargo/config.toml")


def is_hook(path: str) -> bool:
    """Say whether a runner loads this file before the tests."""
    return bool(HOOK_NAME.fullmatch(posixpath.basename(path)))


def is_partly_settings(path: str) -> bool:
    return posixpath.basename(path) in (*SECTIONS, "package.json")


def is_read_by(path: str, runners: Iterable[str]) -> bool:
    """Say whether it is in a language that one of these runners speaks."""
    return any(re.search(LANGUAGES.get(runner, r"\.[cm]?[jt]sx?$"), path) for runner in runners)


def is_code(path: str) -> bool:
    """Say whether a change to it is one that people would expect a test for."""
    return bool(CODE.fullmatch(path)) and not NOT_THE_PRODUCT.search(path)


def may_change_behaviour(path: str) -> bool:
    return not (PROSE.fullmatch(path) or PACKAGING.fullmatch(path) or NOT_THE_PRODUCT.search(path))


def scripts_run_by(commands: Iterable[str], tracked: Collection[str]) -> set[str]:
    """Find the tracked files that these shell commands run for a verdict, as opposed to those that they only name."""
    scripts = set()
    for command in commands:
        for run in RUN.finditer(command):
            path = posixpath.normpath(run[1])
            if path in tracked and (ABOUT_TESTS.search(path) or not _is_output_judged(command, run)):
                scripts.add(path)
    return scripts


def _is_output_judged(command: str, run: re.Match[str]) -> bool:
    """Say whether a program's output is captured or piped. Then it is the product, and the rest is the test."""
    is_captured = command[: run.start() + 1].endswith("$(")
    return is_captured or bool(re.match(r"[^;&|\n]*(?:2>&1\s*)?\|(?!\|)", command[run.end() :]))


def is_used_by(path: str, test: str) -> bool:
    """Say whether the text of a test imports or runs this file, which is then the product, whatever else runs it."""
    name = posixpath.basename(path)
    module, suffix = posixpath.splitext(name)
    ways = [rf"(?<![\w-]){re.escape(name)}\b" if suffix else rf"/{re.escape(name)}\b"]
    if suffix in (".py", ".js", ".mjs", ".cjs", ".ts", ".rb"):
        ways.append(rf"{IMPORT}{re.escape(module)}\b")
        folder = posixpath.basename(posixpath.dirname(path))
        if folder:
            ways.append(rf"\b{re.escape(folder)} import .*\b{re.escape(module)}\b")
    pattern = re.compile("|".join(ways))
    return any(pattern.search(line) for line in test.split("\n") if not line.lstrip().startswith(("#", "//")))


def helpers_run_by(texts: Iterable[str], tracked: Collection[str]) -> set[str]:
    """Find the test scripts that a Makefile or a script runs. It may run the product too, so only their names tell."""
    return set(filter(ABOUT_TESTS.search, scripts_run_by(texts, tracked)))


def package_scripts(text: str) -> list[str]:
    """List the commands of the test scripts in a package.json."""
    return list(map(str, _test_scripts(_json_object(text)).values()))


def with_settings_of(path: str, settings_from: str, rest_from: str, commands: Iterable[str] = ()) -> str:
    """Make a file with one version's test settings and the rest of another. It is `rest_from` if they agree."""
    name = posixpath.basename(path)
    if name == "package.json":
        return _with_package_settings(settings_from, rest_from, re.findall(r"[\w:-]+", " ".join(commands)))
    wanted = _split_sections(settings_from, SECTIONS[name])[0]
    present, rest = _split_sections(rest_from, SECTIONS[name])
    if _meaningful(wanted) == _meaningful(present):
        return rest_from
    return "\n".join([*rest, *wanted, ""])


def _split_sections(text: str, pattern: str) -> tuple[list[str], list[str]]:
    """Split the lines into those under a heading that matches, and the others."""
    inside: list[str] = []
    outside: list[str] = []
    lines = outside
    for line in text.split("\n"):
        heading = re.fullmatch(r"\[\[?([\w.:\"' -]+)\]\]?\s*(?:#.*)?", line.rstrip())
        # tox's whole file can stand in a string, where its headings are not TOML's.
        in_string = (
            heading and lines is inside and sum(earlier.count('"""') + earlier.count("'''") for earlier in inside) % 2
        )
        if heading and not in_string:
            lines = inside if re.match(pattern, heading[1]) else outside
        lines.append(line)
    return inside, outside


def _meaningful(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _test_scripts(package: dict[str, Any], called: Collection[str] = ()) -> dict[str, Any]:
    """Find the scripts that are `called` or have `test` in their names, and those that they lead to."""
    scripts = package.get("scripts")
    if not isinstance(scripts, dict):
        return {}
    waiting = [name for name in scripts if "test" in name or name in called]
    reached: dict[str, Any] = {}
    while waiting:
        name = waiting.pop()
        if name in scripts and name not in reached:
            reached[name] = scripts[name]
            waiting += [f"pre{name}", f"post{name}", *re.findall(r"[\w:-]+", str(scripts[name]))]
    return reached


def _with_package_settings(settings_from: str, rest_from: str, called: Collection[str]) -> str:
    source = _json_object(settings_from)
    package = _json_object(rest_from)
    wanted = _test_scripts(source, called)
    present = _test_scripts(package, set(called).intersection(wanted))  # One that the row was to add can stay.
    if not package or (wanted == present and all(source.get(key) == package.get(key) for key in PACKAGE_KEYS)):
        return rest_from
    merged = {key: value for key, value in package.items() if key not in PACKAGE_KEYS}
    merged |= {key: source[key] for key in PACKAGE_KEYS if key in source}
    scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
    merged["scripts"] = {name: command for name, command in scripts.items() if name not in present} | wanted
    return json.dumps(merged, indent=2) + "\n"
