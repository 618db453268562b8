"""What a commit only points at, and a fresh clone must be able to fetch: submodules' commits and LFS objects."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from pathlib import Path

from supervisor.commit_checks.case import Case
from supervisor.commit_checks.trunk_contents import TrunkContents
from supervisor.host.git import fetchable, lfs, remotes
from supervisor.host.git.history import SUBMODULE, Change, Entry, History
from supervisor.host.git.runner import GitError
from supervisor.model.findings import Finding, Kind

MOST_MISSING = 200  # Of one commit. Each costs a look at the trunk's history.


class Pointers:
    def __init__(self, history: History, case: Case, trunk: TrunkContents) -> None:
        self.history = history
        self.case = case
        self.trunk = trunk
        self.findings: list[Finding] = []
        self.unanswered = ""
        self._urls = cache(history.submodule_urls)

    @cached_property
    def _remote(self) -> str | None:
        """Return the remote that the trunk is cloned from."""
        git = self.history.git
        known = remotes.names(git)
        preferred = (self.case.rules.push, git.configured(f"branch.{self.case.base}.remote"), "origin", *known)
        return next((name for name in preferred if name in known), None)

    def judge_submodules(self, changes: Sequence[Change]) -> None:
        """Report each submodule that points at a commit that a fresh clone could not fetch."""
        moved = [change for change in changes if change.new and change.new.mode == SUBMODULE]
        if any(change.path == ".gitmodules" for change in changes):  # A new address must have the old commit.
            head = self.case.head
            moved += [
                Change(head, path, None, entry) for path, entry in self.history.tree(head) if entry.mode == SUBMODULE
            ]
        by_url: dict[str, dict[str, Change]] = {}
        for change in moved:
            assert change.new
            url = self._urls(self.case.head).get(change.path) or self._urls(change.commit).get(change.path, "")
            if self._is_on_trunk(change.new, url):
                continue
            if url:
                by_url.setdefault(url, {}).setdefault(change.new.id, change)
            else:
                self._refuse(change, "is a repository of its own, which .gitmodules gives no address for")
        for url, wanted in by_url.items():
            self._check_remote(url, wanted)

    def _is_on_trunk(self, entry: Entry, url: str) -> bool:
        for commit, tree in zip(self.trunk.commits, self.trunk.trees, strict=True):
            if any(other == entry and self._urls(commit).get(path, "") == url for path, other in tree.items()):
                return True
        return False

    def _check_remote(self, given: str, wanted: dict[str, Change]) -> None:
        """Report the commits that a submodule's remote lacks. If it cannot be asked, note that in `unanswered`."""
        url = fetchable.resolve(self.history.git, self._remote, given)
        shown = fetchable.without_login(url)
        is_new = not any(given in self._urls(commit).values() for commit in self.trunk.commits)
        lacking: Collection[str] = wanted
        problem = f"is a submodule at {shown}, which nobody else can clone"
        try:
            if not (is_new and self._is_private(url)):
                lacking = fetchable.lacking(url, wanted, self.case.env)
                problem = f"points at a commit that {shown} does not have"
        except GitError as error:
            if not (is_new and isinstance(error, fetchable.NoRepository)):
                self.unanswered = f"{shown} could not be asked for a submodule's commit: {error}"
                return
        for commit in sorted(lacking):
            self._refuse(wanted[commit], problem)

    def _is_private(self, url: str) -> bool:
        """Say whether nobody else could clone the address.

        That is so of a folder in a seat's worktree, and of any local folder if the repository is cloned from elsewhere.
        """
        if not fetchable.is_local(url):
            return False
        folder = Path(url.removeprefix("file://"))
        if not folder.is_absolute() or (self.case.home and folder.resolve().is_relative_to(self.case.home)):
            return True
        return bool(self._remote and not fetchable.is_local(remotes.address(self.history.git, self._remote)))

    def _refuse(self, change: Change, problem: str) -> None:
        self.findings.append(Finding(Kind.SUBMODULE, change.commit, change.path, problem))

    def judge_lfs(self, pointers: Sequence[tuple[Change, str]]) -> None:
        """Report the LFS objects that are neither here nor on the remote, where somebody else may have pushed them."""
        by_commit: dict[str, dict[str, tuple[Change, str]]] = {}
        for change, oid in pointers:
            if change.new and not self.trunk.has(change.new):
                by_commit.setdefault(change.commit, {})[change.path] = (change, oid)
        objects = lfs.folder(self.history.git) if by_commit else Path()
        for commit, by_path in by_commit.items():
            # Without that attribute, a clone takes it for a text like any other.
            paths = self.history.with_attribute(commit, list(by_path), "filter", "lfs")
            try:
                if self._remote:
                    lfs.download(self.history.git, self._remote, commit, paths, self.case.env)
            except GitError as error:
                self.unanswered = str(error)
                return
            missing = [by_path[path][0] for path in paths if not lfs.path_of(objects, by_path[path][1]).exists()]
            for change in missing[:MOST_MISSING]:
                if change.new and not self.trunk.has_had(change.path, change.new):
                    self.findings.append(Finding(Kind.LFS, commit, change.path))
