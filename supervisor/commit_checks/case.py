"""What is to be judged, and by which rules."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from supervisor.model.settings import RigSettings


class Case(NamedTuple):
    repo: str
    rules: RigSettings
    base: str  # The branch that it is to land on.
    tip: str  # The latest commit of that branch.
    head: str
    fork: str | None = None  # The latest commit of the trunk that it was known to be built on.
    branch: str | None = None  # Its reflog tells how the head came about.
    reused: bool = False  # The branch is a seat's own, which has held other work before `fork`.
    secrets: Mapping[str, str] = {}  # Values, each with what to call it.
    copied: frozenset[str] = frozenset()  # The user's files that are copied into worktrees.
    env: Mapping[str, str] = {}  # For asking remotes.
    home: Path | None = None  # rig's own folder.
    upstream: tuple[str, ...] = ()  # The trunk's tip, for a row that merges it into a mission's branch.
    included: Mapping[str, int] = {}  # Heads of other open rows that it has merged, with their numbers.
