"""Reading commits, trees and files in bulk, with git's plumbing, so that no setting of the user's hides anything."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.text import tail

LINK = "120000"
SUBMODULE = "160000"
MOST_REFLOG = 2000
PATHS_AT_ONCE = 200
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (LINK, SUBMODULE)


class Change(NamedTuple):
    commit: str
    path: str
    old: Entry | None  # In the first parent.
    new: Entry | None


class Move(NamedTuple):
    """A line of a reflog."""

    commit: str
    how: str


class History(ExitStack):
    """One repository, for one thread."""

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        self.git = Git(path)
        self._reader: subprocess.Popen[bytes] | None = None

    def commits(self, heads: Iterable[str], apart_from: Iterable[str], *options: str) -> dict[str, list[str]]:
        """Each with its parents, the oldest first. A commit that this clone lacks is left out."""
        names = [*heads, *(f"^{commit}" for commit in apart_from)]
        words = ("rev-list", "--ignore-missing", "--parents", "--topo-order", "--reverse", *options, "--stdin")
        lines = (line.split() for line in self._records(words, names, b"\n"))
        return {commit: parents for commit, *parents in lines}

    def newest(self, commits: Sequence[str]) -> list[str]:
        """Those that none of the others descends from."""
        return self.git.run("merge-base", "--independent", *commits).split() if commits[1:] else list(commits)

    def common_ancestor(self, commits: Sequence[str]) -> str | None:
        return self.git.maybe("merge-base", "--octopus", *commits) if commits[1:] else commits[0]

    def reflog(self, ref: str) -> list[Move]:
        """The newest first."""
        words = ("log", "-g", f"-{MOST_REFLOG}", "--no-show-signature", "--format=%H %gs", ref, "--")
        status, output, _ = self.git.call(*words)
        if status or not output:
            return []
        moves = [Move(*line.partition(" ")[::2]) for line in output.split("\n")]
        # Where it stood before its first move is in no line of its own. A clone logs nothing for the refs it makes.
        status, first, _ = self.git.call("rev-parse", "-q", "--verify", f"{ref}@{{1980-01-01}}")
        return moves if status or first == moves[-1].commit else [*moves, Move(first, "")]

    def changes(self, commits: Iterable[str]) -> Iterator[Change]:
        """What each commit does itself: for a merge, what is in none of its parents. `COMMIT OTHER` compares two."""
        records = self._records(("diff-tree", "--stdin", "--root", "-c", *_RAW), commits)
        commit = ""
        for record in records:
            if not record.startswith(":"):
                commit = record
                continue
            fields = record.lstrip(":").split()
            count = len(fields) // 2
            sides = [
                Entry(mode, id) if int(mode) else None
                for mode, id in zip(fields[:count], fields[count:-1], strict=True)
            ]
            yield Change(commit, next(records), sides[0], sides[-1])

    def difference(self, old: str, new: str) -> dict[str, Change]:
        return {change.path: change for change in self.changes([f"{new} {old}"])}

    def tree(self, commit: str, *paths: str) -> Iterator[tuple[str, Entry]]:
        for record in self._records(("ls-tree", "-r", "-z", commit, "--", *paths)):
            details, _, path = record.partition("\t")
            mode, _, id = details.split()
            yield path, Entry(mode, id)

    def entries(self, commit: str, paths: Sequence[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for start in range(0, len(paths), PATHS_AT_ONCE):
            found.update(self.tree(commit, *paths[start : start + PATHS_AT_ONCE]))
        return found

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        lines = self._records(("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer"), ids, b"\n")
        sizes = {}
        for id, size in map(str.split, lines):
            if not size.isdigit():
                raise GitError(f"{self.git.path} lacks the object {id}. See: git fsck")
            sizes[id] = int(size)
        return sizes

    def read(self, id: str) -> bytes:
        if not self._reader:
            self._reader = self.enter_context(self._start(("cat-file", "--batch"), subprocess.PIPE, subprocess.DEVNULL))
        assert self._reader.stdin
        assert self._reader.stdout
        self._reader.stdin.write(f"{id}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if len(header) != 3:
            raise GitError(f"{self.git.path} lacks the object {id}. See: git fsck")
        data = self._reader.stdout.read(int(header[2]))
        self._reader.stdout.read(1)
        return data

    def message(self, commit: str) -> str:
        return self.read(commit).partition(b"\n\n")[2].decode(errors="replace")

    def words(self, commit: str) -> bytes:
        """All that somebody wrote in a commit itself: its message, and who made it."""
        headers, _, message = self.read(commit).partition(b"\n\n")
        people = [line for line in headers.split(b"\n") if line.startswith((b"author ", b"committer "))]
        return b"\n".join([*people, message])

    def ever_held(self, commit: str, path: str, id: str) -> bool:
        """Whether this content was at this path in a commit or in any before it."""
        return bool(
            self.git.run("log", "-1", "--no-show-signature", "--format=%H", f"--find-object={id}", commit, "--", path)
        )

    def occurring(self, texts: Iterable[str], commits: Sequence[str]) -> set[str]:
        """Those texts that some file of these commits holds. They stay off the command line, being secrets."""
        wanted = {text for text in texts if "\n" not in text}
        if not wanted:
            return set()
        words = ("grep", "-aohF", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
        matches = set(self._records((*words, "-f", "-", *commits, "--"), wanted, b"\n", allowed=1))
        return {text for text in wanted if text in matches or any(text in match for match in matches)}

    def reapplied(self, ours: bytes, before: bytes, after: bytes) -> bytes:
        """A text with those parts of a change made to it that it does not conflict with."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("ours", "before", "after")]
            for path, data in zip(paths, (ours, before, after), strict=True):
                path.write_bytes(data)
            self.git.run("merge-file", "--quiet", "--ours", *map(str, paths))
            return paths[0].read_bytes()

    def with_attribute(self, commit: str, paths: Sequence[str], name: str, value: str) -> list[str]:
        """Those paths to which the commit's own .gitattributes give it."""
        found = []
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git.run("-c", "core.sparseCheckout=false", "read-tree", commit, env=env)
            for start in range(0, len(paths), PATHS_AT_ONCE):
                some = paths[start : start + PATHS_AT_ONCE]
                values = self.git.run("check-attr", "-z", "--cached", name, "--", *some, env=env).split("\0")[2::3]
                found += [path for path, given in zip(some, values, strict=True) if given == value]
        return found

    def submodule_urls(self, commit: str) -> dict[str, str]:
        """By path, as the commit's .gitmodules gives them."""
        _, output, _ = self.git.call("config", "-z", "--list", "--no-includes", f"--blob={commit}:.gitmodules")
        settings = dict(line.partition("\n")[::2] for line in output.split("\0") if line.startswith("submodule."))
        return {
            path: settings.get(f"{key.removesuffix('.path')}.url", "")
            for key, path in settings.items()
            if key.endswith(".path")
        }

    def _start(self, words: Sequence[str], given: int | IO[bytes], errors: int | IO[bytes]) -> subprocess.Popen[bytes]:
        # A push sends the commits themselves, whatever `git replace` has put in their place.
        command = ["git", "--no-replace-objects", "--literal-pathspecs", *words]
        env = {**os.environ, "GIT_CEILING_DIRECTORIES": str(self.git.path.parent), "GIT_TERMINAL_PROMPT": "0"}
        return subprocess.Popen(command, cwd=self.git.path, env=env, stdin=given, stdout=subprocess.PIPE, stderr=errors)

    def _records(
        self, words: Sequence[str], lines: Iterable[str] = (), end: bytes = b"\0", allowed: int = 0
    ) -> Iterator[str]:
        """A command's output as it comes, for these lines of input."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.writelines(os.fsencode(line) + b"\n" for line in lines)
            given.seek(0)
            with self._start(words, given, errors) as process:
                assert process.stdout
                rest = b""
                while chunk := process.stdout.read(1 << 16):
                    *whole, rest = (rest + chunk).split(end)
                    yield from map(os.fsdecode, whole)
            if process.returncode not in (0, allowed):
                errors.seek(0)
                raise GitError(f"`git {words[0]}` failed in {self.git.path}: {tail(os.fsdecode(errors.read()), 8)}")
