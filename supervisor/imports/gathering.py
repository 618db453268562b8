"""Finding the plans in a file or a folder, and the documents beside each."""

import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.host.git import locate
from supervisor.imports import backlog
from supervisor.imports.item import require_few_enough
from supervisor.imports.upload import PlanFile, Upload
from supervisor.model.errors import BadInput
from supervisor.model.text import MAX_TEXT, decode

MAX_BYTES = 64 << 20  # Of all that one import reads.
MAX_PLANS = 500
MOST_BESIDE = 40
# A folder that has one of these is one plan.
OWN_FILES = ("tasks.md", "prd.json", "tasks.json", "tasks/tasks.json")
# Where a folder that holds several plans has them. Finished ones are deeper down, in an `archive`.
COLLECTIONS = (
    "*/tasks.md",
    "specs/*/tasks.md",
    "changes/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    ".taskmaster/tasks/tasks.json",
    "scripts/ralph/prd.json",
    "ralph/prd.json",
)
DOCUMENTS = ("spec.md", "proposal.md", "requirements.md", "bugfix.md", "plan.md", "design.md")
MORE_DOCUMENTS = ("*.md", "contracts/**/*", "specs/**/*.md")


def gather(name: str) -> list[Upload]:
    """Read the plan in a file, or each of the plans in a folder."""
    path = Path(name)
    reader = _Reader()
    if not path.is_dir():
        return [reader.upload_of_file(path)]
    own = next((path / file for file in OWN_FILES if (path / file).is_file()), None)
    if own:
        return [reader.upload_of_file(own)]
    files = sorted({file for pattern in COLLECTIONS for file in path.glob(pattern) if file.parent.name != "archive"})
    if len(files) > MAX_PLANS:
        raise BadInput(f"{name} has more plans than the limit of {MAX_PLANS}. Name the folder of one.")
    uploads = [reader.upload_of_file(file) for file in files]
    folders = (path, path / "backlog", path / ".backlog")
    uploads += [reader.upload_of_backlog(folder) for folder in map(_backlog_at, folders) if folder][:1]
    if not uploads:
        raise BadInput(f"{name} has no tasks.md, tasks.json, prd.json or backlog in it. Name the plan's file.")
    return uploads


def _backlog_at(folder: Path) -> Path | None:
    """Return the folder of Backlog.md that this is, or whose `tasks` this is."""
    for tasks in (folder / "tasks", folder):
        if any(backlog.is_its(_start_of(file)) for file in sorted(tasks.glob("*.md"))[:20]):
            return tasks
    return None


def _start_of(file: Path) -> str:
    with open(file, encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(backlog.LONGEST_FRONT_MATTER)


def _checkout_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / ".git").exists()), None)


class _Reader:
    def __init__(self) -> None:
        self._room = MAX_BYTES

    def upload_of_file(self, path: Path) -> Upload:
        file = self._read(path)
        if backlog.is_its(file["text"]):
            upload = self._upload(path.parent, [file])
            return {**upload, "name": str(path), "is_whole": False, "settings": _backlog_settings(path.parent)}
        upload = self._upload(path, [file])
        upload["beside"] = [self._read_beside(document) for document in _documents_beside(path.resolve())]
        if path.name == "tasks.json":
            upload["settings"] = _text_if_there(path.resolve().parent.parent / "state.json")
        return upload

    def upload_of_backlog(self, tasks: Path) -> Upload:
        paths = sorted(tasks.glob("*.md"))
        if tasks.resolve().name == "tasks":
            paths += sorted(tasks.resolve().parent.glob("completed/*.md"))
        require_few_enough(len(paths), str(tasks))
        upload = self._upload(tasks, [self._read(path) for path in paths])
        upload["settings"] = _backlog_settings(tasks)
        return upload

    def _upload(self, path: Path, files: list[PlanFile]) -> Upload:
        checkout = _checkout_of(path.resolve()) if path.is_file() or path.is_dir() else None
        return {
            "name": str(path),
            "path": _path_of(path),
            "files": files,
            "is_whole": True,
            "settings": "",
            "beside": [],
            "checkout": str(checkout or ""),
            "repo": str(locate.main_checkout(checkout)) if checkout else "",
        }

    def _read(self, path: Path) -> PlanFile:
        try:
            with open(path, "rb") as stream:
                data = stream.read(self._room + 1)
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
        self._room -= len(data)
        if self._room < 0:
            raise BadInput(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for one import. Split it.")
        return {"name": str(path), "path": _path_of(path), "text": decode(data, str(path), MAX_BYTES)}

    def _read_beside(self, path: Path) -> PlanFile:
        text = _text_if_there(path)
        self._room -= len(text)
        return {"name": path.name, "path": _path_of(path), "text": text if self._room > 0 else ""}


def _path_of(path: Path) -> str:
    """Return a path from the root of its checkout. A pipe, such as a shell's `<(...)`, has none."""
    if not (path.is_file() or path.is_dir()):
        return ""
    resolved = path.resolve()
    checkout = _checkout_of(resolved)
    return resolved.relative_to(checkout).as_posix() if checkout else str(resolved)


def _text_if_there(path: Path) -> str:
    if not path.is_file():
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(MAX_TEXT)


def _backlog_settings(tasks: Path) -> str:
    folder = tasks.resolve().parent
    places = (folder / "config.yml", folder / "config.yaml", folder.parent / "backlog.config.yml")
    return next(filter(None, map(_text_if_there, places)), "")


def _documents_beside(plan: Path) -> list[Path]:
    """List the files that give a plan's tasks their meaning. A link is left out, as it could lead to a secret."""
    found = dict.fromkeys(_candidates(plan))
    readable = [path for path in found if path.is_file() and path == path.resolve() and os.access(path, os.R_OK)]
    return [path for path in readable if path != plan][:MOST_BESIDE]


def _candidates(plan: Path) -> Iterator[Path]:
    folder = plan.parent
    if plan.name == "tasks.json":
        yield from sorted(folder.parent.glob("docs/*[pP][rR][dD]*")) if folder.parent.name == ".taskmaster" else ()
    elif plan.suffix == ".json":
        yield from (folder / "progress.txt", plan.with_suffix(".md"))
    else:
        known = [path for path in sorted(folder.glob("*.md")) if path.name.lower() in DOCUMENTS and path != plan]
        yield from sorted(known, key=lambda path: DOCUMENTS.index(path.name.lower()))
        if known and plan.name == "tasks.md" and not (folder / ".git").exists():
            for pattern in MORE_DOCUMENTS:
                yield from sorted(folder.glob(pattern))
            yield from _rules_of_project(folder)


def _rules_of_project(folder: Path) -> Iterator[Path]:
    """Yield the documents in which a tool keeps what holds for every plan."""
    home = folder.parent.parent
    if home.name == ".kiro":
        yield from sorted(home.glob("steering/*.md"))
    elif home.name == "openspec":
        yield home / "project.md"
    else:
        yield home / ".specify/memory/constitution.md"
