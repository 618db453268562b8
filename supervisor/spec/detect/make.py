"""Makefiles. A `test` target is how the authors say to test, so it replaces what a language suggests."""

import re

from supervisor.spec.detect import python
from supervisor.spec.detect.project import Folder, Part, Project

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # In the order in which make looks for them.
# A rule with its recipe, such as `test: build` and the indented lines under it.
RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?![:=])(.*(?:\n\t.*)*)", re.M)


def take_over(project: Project, parts: list[Part]) -> list[Part]:
    """Add each Makefile's check, in place of those of its own folder and of the inner folders that it names."""
    taken: list[Folder] = []
    for folder in project.folders_with(*MAKEFILES):
        if any(_covers(outer, folder) for outer in taken):
            continue
        check = _check(folder, has_other=any(part.check for part in parts if part.folder == folder))
        if not check:
            continue
        if folder.path and any(part.folder == folder and python.makes_environment(part) for part in parts):
            check = f"{python.ACTIVATE} && {check}"  # Only the root's environment is on the PATH already.
        parts = [part._replace(check=None) if _covers(folder, part.folder) else part for part in parts]
        parts.append(Part(folder, check))
        taken.append(folder)
    return parts


def rules(folder: Folder) -> str:
    """Return the text of the folder's Makefile and of the files that it includes by name, without comments."""
    text = "".join(folder.text(name) for name in folder.having(*MAKEFILES)[:1])
    included = [name for line in re.findall(r"^-?include +(.*)", text, re.M) for name in line.split()]
    combined = "\n".join([text, *(folder.text(name.removeprefix("./")) for name in included)])
    return re.sub(r"#.*", "", combined.replace("\\\n", " "))


def _covers(makefile: Folder, folder: Folder) -> bool:
    """Say whether a Makefile's test target tests a folder."""
    if makefile == folder:
        return True
    if not makefile.holds(folder):
        return False
    # What `test` leads to, and the variables, which may list folders. A folder that only `build` enters is not tested.
    text = rules(makefile)
    variables = "\n".join(re.findall(r"^\w+[ \t]*[:?+]?=.*", text, re.M))
    return makefile.names(folder, _reached(_targets(text)) + "\n" + variables)


def _targets(text: str) -> dict[str, str]:
    """Return each target's prerequisites and recipe."""
    targets: dict[str, str] = {}
    for names, body in RULE.findall(text):
        for name in names.split():
            targets[name] = targets.get(name, "") + body + "\n"
    return targets


def _test_target(targets: dict[str, str]) -> str | None:
    return next((name for name in ("test", "tests", "check") if name in targets), None)


def _reached(targets: dict[str, str]) -> str:
    """Return the text of the test target, and of every target that it leads to."""
    waiting = [_test_target(targets) or ""]
    reached: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if name in targets and name not in reached:
            reached[name] = targets[name]
            waiting += targets[name].split()
    return "\n".join(reached.values())


def _check(folder: Folder, has_other: bool) -> str | None:
    targets = _targets(rules(folder))
    target = _test_target(targets)
    if not target:
        return None
    if target == "check" and has_other and "test" not in _reached(targets):
        return None  # It only lints.
    # Beside a folder of the same name, make would call the target up to date, and pass with nothing run.
    shadowed = folder.has_folder(target) or folder.having(target)
    if shadowed and target not in targets.get(".PHONY", "").split():
        return f"make --always-make {target}"
    return f"make {target}"
