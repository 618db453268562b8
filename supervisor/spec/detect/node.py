"""Node's packages and workspaces, with npm, pnpm, Yarn or Bun."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from supervisor.spec.detect.project import Folder, Part, Project, Table, strings, table

LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
# The newest release that reads each version of its lock file.
PNPM_FOR_LOCK = {"5": "7", "6": "8", "9": "10"}
YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
# With CI set, runners do not watch or write snapshots, and pnpm asks no questions.
UNATTENDED = "CI=true"
# A script that never ends, such as `jest --watchAll` or `ng test`.
WATCHES = re.compile(r"--watch(All)?(?![\w=-])|\bng test\b(?!.*watch)|\bvitest (watch|dev)\b")
# Options and programs that go through a workspace's members, or that find the tests of a whole tree.
REACHES_MEMBERS = re.compile(
    r"(?<!\S)(-r|-ws?|-F|--recursive|--filter|--workspaces?|workspaces?)\b"
    r"|\b(turbo|nx|lerna|wireit|jest|vitest)\b|\bbun test\b|\bnode --test *($|&)",
    re.M,
)


class Manager(NamedTuple):
    """A package manager, and how to run it."""

    name: str
    program: str  # The words that start it.
    install: str


def parts(project: Project) -> Iterator[Part]:
    """Yield the parts of each Node package or workspace."""
    folders = project.folders_with("package.json", "pnpm-workspace.yaml")
    placed: set[Folder] = set()
    for folder in folders:
        if folder in placed:
            continue
        patterns = _workspace_patterns(folder)
        members = [other for other in folders if other not in placed and folder.lists(other, patterns)]
        placed.update(members)
        yield from _workspace(folder, members, folders)


def _workspace(root: Folder, members: list[Folder], folders: list[Folder]) -> Iterator[Part]:
    """Yield the parts of one package and its members, if it has any."""
    manager = _manager(root)
    dependency_keys = {"dependencies", "devDependencies", "optionalDependencies"} & _package(root).keys()
    locks = root.having(*LOCKS)
    manifests = [f"{root.path_to(member)}/package.json" for member in members]
    run_from_outside = any(outer.holds(root) and outer.names(root, _test_scripts(outer)) for outer in folders)
    setup_on = locks or (*root.having("package.json"), *manifests)
    yield Part(
        root,
        check=None if run_from_outside else _check(root, manager),
        setup=manager.install if dependency_keys or locks or members else None,
        setup_on=setup_on,
    )
    scripts = _test_scripts(root)
    if REACHES_MEMBERS.search(scripts):
        return
    for member in members:
        if root.names(member, scripts):
            continue
        check = _check(member, manager)
        if check:
            yield Part(member, check)


def _package(folder: Folder) -> Table:
    try:
        return table(json.loads(folder.text("package.json") or "{}"))
    except (ValueError, RecursionError):
        # Were it passed over, a change that broke this file would do away with the check that should catch it.
        return {"scripts": {"test": "unreadable"}}


def _scripts(folder: Folder) -> dict[str, str]:
    return {name: text for name, text in table(_package(folder), "scripts").items() if isinstance(text, str)}


def _test_scripts(folder: Folder) -> str:
    """Return the text of the `test` script, and of those that it runs in turn."""
    scripts = _scripts(folder)
    waiting = ["test"]
    reached: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if name in scripts and name not in reached:
            reached[name] = scripts[name]
            waiting += scripts[name].split()
    return "\n".join(reached.values())


def _workspace_patterns(folder: Folder) -> list[str]:
    try:
        patterns = strings(table(yaml.safe_load(folder.text("pnpm-workspace.yaml"))).get("packages"))
    except (yaml.YAMLError, ValueError, RecursionError):
        patterns = []
    workspaces = _package(folder).get("workspaces")
    return patterns or strings(workspaces) or strings(table(workspaces).get("packages"))


def _check(folder: Folder, manager: Manager) -> str | None:
    scripts = _scripts(folder)
    test = scripts.get("test", "")
    # A script that tests nothing, such as npm's `echo "Error: no test specified" && exit 1`.
    if not test.strip() or re.fullmatch(r"\s*(echo [^&|;]*(&& *exit \d)?|exit \d|true)\s*", test):
        return None
    run = f"{UNATTENDED} {manager.program}"
    plain = f"{run} run test" if manager.name == "bun" else f"{run} test"
    watching = WATCHES.search(test)
    if not watching:
        return plain
    for name in ("test:ci", "test:run", "test:once"):
        if name in scripts:
            return f"{run} run {name}"
    separator = " --" if manager.name == "npm" else ""
    return f"{plain}{separator} --watch{watching[1] or ''}=false"


def _manager(folder: Folder) -> Manager:
    # For example: `pnpm@9.1.0`.
    pinned = re.match(r"(npm|pnpm|yarn|bun)@(\d+(?:\.\d+)*(?:-[\w.]+)?)", str(_package(folder).get("packageManager")))
    locked = [LOCKS[name] for name in folder.having(*LOCKS)]
    if pinned:
        name, version = pinned.groups()
    elif locked:
        name = locked[0]
        version = ""
    else:
        name = "pnpm" if folder.having("pnpm-workspace.yaml") else "npm"
        version = ""

    if name == "pnpm":
        return _pnpm(folder, version)
    if name == "yarn":
        return _yarn(folder, version)
    if name == "bun":
        return Manager(name, name, "bun install " + ("--frozen-lockfile" if name in locked else "--no-save"))
    install = "npm ci" if name in locked else "npm install --no-package-lock"
    return Manager(name, name, f"{install} --no-audit --no-fund")


def _pnpm(folder: Folder, version: str) -> Manager:
    if not version:
        lock = re.match(r"lockfileVersion: ['\"]?(\d+)", folder.text("pnpm-lock.yaml"))
        version = PNPM_FOR_LOCK.get(lock[1], "latest") if lock else "10"
    program = _installed_or_fetched("pnpm", version)
    option = "--frozen-lockfile" if folder.having("pnpm-lock.yaml") else "--no-lockfile"
    return Manager("pnpm", program, f"{UNATTENDED} {program} install {option}")


def _yarn(folder: Folder, version: str) -> Manager:
    if not version:
        lock = re.search(r"^__metadata:\n +version: (\d+)", folder.text("yarn.lock"), re.M)
        version = YARN_FOR_LOCK.get(lock[1], "4") if lock else "1"
    locked = folder.having("yarn.lock")
    if version.partition(".")[0] == "1":
        program = _installed_or_fetched("yarn", version)
        return Manager("yarn", program, f"{program} install " + ("--frozen-lockfile" if locked else "--no-lockfile"))
    if "yarnPath:" in folder.text(".yarnrc.yml"):
        program = _installed_or_fetched("yarn", "1")  # Any Yarn hands over to the one that the repository holds.
    else:
        program = f"npx -y -p @yarnpkg/cli-dist@{version} yarn"  # An installed one is likely to be Yarn 1.
    return Manager("yarn", program, f"{program} install " + ("--immutable" if locked else "--no-immutable"))


def _installed_or_fetched(name: str, version: str) -> str:
    """Return a command that runs a program, through npx if it is not installed.

    Unlike Corepack, npx also puts the program on the PATH of the scripts that it runs, which often call it.
    """
    return f"$(command -v {name} >/dev/null || echo npx -y -p {name}@{version}) {name}"
