"""A plan's files, as the caller has read them. An operation may run where the files are not."""

from pathlib import PurePosixPath

from typing_extensions import TypedDict


class PlanFile(TypedDict):
    name: str  # As the caller would write it.
    path: str  # From the root of its checkout. Absolute outside any checkout, and empty for standard input.
    text: str


class Upload(TypedDict):
    """One plan."""

    name: str
    path: str  # Of the file, or of the folder of a plan that has a file for each task.
    files: list[PlanFile]
    is_whole: bool  # False for one file out of such a folder.
    settings: str  # The text of the tool's own settings, if it has any.
    beside: list[PlanFile]  # The spec, the design and the like.
    checkout: str
    repo: str  # The main checkout of the repository that it is in.


def of_text(text: str, name: str, path: str = "") -> Upload:
    """Make an upload of a text that has nothing beside it."""
    return {
        "name": name,
        "path": path,
        "files": [{"name": name, "path": path, "text": text}],
        "is_whole": True,
        "settings": "",
        "beside": [],
        "checkout": "",
        "repo": "",
    }


def path_of(upload: Upload) -> PurePosixPath:
    return PurePosixPath(upload["path"] or upload["name"])
