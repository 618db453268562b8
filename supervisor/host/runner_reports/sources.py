"""Finds in the clone the files and the packages that runners name in their output."""

import os
import re
from pathlib import Path

from supervisor.host.runner_reports.survey import Survey, first_bytes

MOST_LOOKS = 200_000  # The output can name any number of files.


class Sources:
    def __init__(self, survey: Survey) -> None:
        self.clone = survey.clone
        self.mentions = survey.mentions
        self.crates = survey.having("Cargo.toml")
        self.has_crates = bool(self.crates)
        self.roots = list(dict.fromkeys([survey.clone, *self.crates, *survey.having("package.json")]))
        self.go_modules = [name for name in map(_module_name, survey.having("go.mod")) if name]
        self.found: dict[tuple[str, str], str] = {}
        self.looks = 0

    def find(self, path: str, near: str = "") -> str:
        """Return the file of the clone that a runner means by a path. Of several, it is the nearest to `near`."""
        if (path, near) not in self.found and self.looks <= MOST_LOOKS:
            candidates = [self._file(root / path) for root in self.roots]
            files = [self.clone / file for file in candidates if file]
            folders = set((self.clone / near / "_").parents)
            nearest = max(files, key=lambda file: len(folders.intersection(file.parents)), default=None)
            self.found[path, near] = str(nearest.relative_to(self.clone)) if nearest else ""
        return self.found.get((path, near), "")

    def source_of(self, program: str, source: str) -> str:
        """Return the main source file of one of cargo's test programs."""
        if self.looks > MOST_LOOKS:
            return source
        for root in sorted(self.crates, key=lambda root: not Path(program).is_relative_to(root / "target")):
            self.looks += 1
            # rustc lists a program's sources beside it, from the workspace's root and with the first one first.
            listing = first_bytes(root / f"{program}.d", 8192).decode(errors="replace")
            first = re.match(r"[^\n]*?\.d: ((?:\\ |\S)+)", listing)
            file = self._file(root / first[1].replace("\\ ", " ")) if first else ""
            if file:
                return file
        return self.find(source) or source

    def _file(self, path: Path) -> str:
        self.looks += 1
        if not os.path.isfile(path):
            return ""
        real = Path(os.path.realpath(path))
        return str(real.relative_to(self.clone)) if real.is_relative_to(self.clone) else ""


def _module_name(folder: Path) -> str:
    match = re.search(r'(?m)^module[ \t]+"?([^\s"]+)', first_bytes(folder / "go.mod", 8192).decode(errors="replace"))
    return match[1] if match else ""
