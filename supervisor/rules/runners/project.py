"""What the readers of printed output may ask about the clone."""

from typing import Protocol


class Project(Protocol):
    has_crates: bool
    go_modules: list[str]

    def find(self, path: str, near: str = "") -> str:
        """Give a file's path from the root, or nothing. Of several packages that have one, take the nearest."""

    def source_of(self, program: str, source: str) -> str:
        """Give the path from the root of a Rust test program's source, which Cargo gives from its package."""

    def mentions(self, pattern: str) -> bool:
        """Say whether the check's command, or one of the project's scripts, has this in it."""
