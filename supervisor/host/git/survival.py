"""Whether a change is still in a branch's history after a rebase, a squash or an amend has replaced its commits."""

import re

from supervisor.host.git import branches, merging
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import IDENTITY

COMMITS_TRIED = 20  # At each end of the new history, of those that touch the change's files.
PATHS_GIVEN = 200
# So that a trial commit is the same object each time.
FIXED = {**IDENTITY, "GIT_AUTHOR_DATE": "@1000000000 +0000", "GIT_COMMITTER_DATE": "@1000000000 +0000"}


class Survival:
    """Questions about one branch as it stands now. Rows that were rewritten together share most of the answers."""

    def __init__(self, git: Git, ref: str, tip: str) -> None:
        self.git = git
        self.ref = ref
        self.tip = tip
        self._abandoned: list[str] | None = None
        self._held: dict[tuple[str, str, str], bool] = {}
        self._trials: dict[tuple[str, str | None], str] = {}
        self._reached: dict[tuple[str, str], bool] = {}

    def reaches(self, commit: str, tip: str | None = None) -> bool:
        """Say whether the branch, or another tip, descends from a commit."""
        key = (commit, tip or self.tip)
        if key not in self._reached:
            self._reached[key] = self.git.call("merge-base", "--is-ancestor", *key).status == 0
        return self._reached[key]

    def has(self, commit: str, trailer: str) -> bool:
        """Say whether the branch has what the commit added to its first parent, or had it before a later edit."""
        if not self.git.commit(f"{commit}^"):
            return self.git.mentions(self.tip, trailer)
        if self._abandoned is None:
            self._abandoned = branches.abandoned_tips(self.git, self.ref, self.tip)
        return self._has(commit, trailer, self.tip, self._abandoned)

    def _has(self, commit: str, trailer: str, tip: str, abandoned: list[str]) -> bool:
        if self.reaches(commit, tip) or self.git.mentions(f"{commit}..{tip}", trailer):
            return True
        if self._ever_held(f"{commit}^", commit, tip) or self._was_edited(commit, tip):
            return True
        # A squash leaves no trace of lines that were edited again before it. But it keeps all that the branch had.
        for position, old in enumerate(abandoned):
            fork = self.git.maybe("merge-base", old, tip) or self._empty()
            kept_all = self._ever_held(fork, old, tip) or self._was_amended(old, tip)
            if kept_all and self._has(commit, trailer, old, abandoned[position + 1 :]):
                return True
        return False

    def _ever_held(self, before: str, after: str, tip: str) -> bool:
        """Say whether the tip, or a commit made since `after` was dropped, has the change between the two."""
        key = (before, after, tip)
        if key not in self._held:
            paths = self.git.differing(before, after)
            touching = self.git.run("rev-list", "--reverse", f"{after}..{tip}", "--", *paths[:PATHS_GIVEN]).split()
            tried = dict.fromkeys([tip, *touching[:COMMITS_TRIED], *touching[-COMMITS_TRIED:]])
            self._held[key] = any(not self._lacking(before, after, commit)[0] for commit in tried)
        return self._held[key]

    def _lacking(self, before: str, after: str, commit: str) -> tuple[set[str], set[str]]:
        """Return the files that making the change on top of a commit would alter, and those that conflict."""
        base = self._trial(before)
        tree, conflicts = merging.try_merge(self.git, self._trial(commit, base), self._trial(after, base))
        if tree:
            return {*self.git.differing(commit, tree), *conflicts}, set(conflicts)
        # git could not try the merge, so whole files are compared.
        differing = set(self.git.differing(before, after)).intersection(self.git.differing(after, commit))
        return differing, differing.intersection(self.git.differing(before, commit))

    def _trial(self, commit: str, parent: str | None = None) -> str:
        """Return a commit's files with another history. git before 2.40 cannot be told a merge's base."""
        if (commit, parent) not in self._trials:
            options = ["--no-gpg-sign", "-m", "Trial"]
            if parent:
                options += ["-p", parent]
            self._trials[commit, parent] = self.git.run("commit-tree", *options, f"{commit}^{{tree}}", env=FIXED)
        return self._trials[commit, parent]

    def _empty(self) -> str:
        return self.git.run("hash-object", "-t", "tree", "/dev/null")

    def _was_amended(self, commit: str, tip: str) -> bool:
        """Say whether the tip has an amended form of a commit. That keeps its parents, author and date."""
        (origin,) = self._log("%P %at %ae", "-1", commit)
        amends = self._log("%H %P %at %ae", "--walk-reflogs", "--grep-reflog=commit (amend)", "-F", self.ref)
        return any(line.partition(" ")[2] == origin and self.reaches(line.split()[0], tip) for line in amends)

    def _was_edited(self, commit: str, tip: str) -> bool:
        """Say whether a commit's lines were changed on their way into the new history, as in a conflict."""
        lacking, conflicts = self._lacking(f"{commit}^", commit, tip)
        if lacking - conflicts:
            return False
        original_commits = set(self._log("%at %ae %s", "--no-merges", f"{commit}^..{commit}"))
        if original_commits and original_commits <= set(self._log("%at %ae %s", "--no-merges", f"{commit}..{tip}")):
            return True
        paths = sorted(conflicts)[:PATHS_GIVEN]
        fork = self.git.maybe("merge-base", commit, tip) or self._empty()
        written = self._new_words(f"{commit}^", commit, paths)
        return 2 * len(written & self._new_words(fork, tip, paths)) > len(written)

    def _log(self, placeholders: str, *arguments: str) -> list[str]:
        return self.git.log(placeholders, *arguments).splitlines()

    def _new_words(self, before: str, after: str, paths: list[str]) -> set[str]:
        options = ("--no-color", "--no-ext-diff", "--unified=0", "--output-indicator-new=>", "--output-indicator-old=<")
        words: dict[str, set[str]] = {">": set(), "<": set()}
        for line in self.git.run("diff", *options, before, after, "--", *paths).split("\n"):
            if line[:1] in words:
                words[line[0]].update(re.findall(r"\w+", line))
        return words[">"] - words["<"]
