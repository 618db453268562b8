"""Reading commits, trees and files in bulk, with git's plumbing, so that no setting of the user's hides anything.

GitPython's objects are not used. They cannot hold a SHA-256 id, and read thousands of files one at a time.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError

LINK = "120000"
SUBMODULE = "160000"
MOST_REFLOG = 2000
FIRST_MOVES = ("branch: Created from", "commit (initial)")  # In a reflog. The ref did not exist before.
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
    """Reads one repository. It keeps a git process open, so it is for one thread, and must be closed."""

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        self.git = Git(path)
        self._reader: subprocess.Popen[bytes] | None = None

    def commits(self, heads: Iterable[str], apart_from: Iterable[str], *options: str) -> dict[str, list[str]]:
        """Return each commit with its parents, the oldest first. A commit that this clone lacks is left out."""
        excluded = list(apart_from)
        wanted = [commit for commit in heads if commit not in excluded]
        if not wanted:
            return {}
        names = [*wanted, *(f"^{commit}" for commit in excluded)]
        words = ("rev-list", "--ignore-missing", "--parents", "--topo-order", "--reverse", *options, "--stdin")
        lines = (line.split() for line in self._records(words, names, b"\n"))
        return {commit: parents for commit, *parents in lines}

    def newest(self, commits: Sequence[str]) -> list[str]:
        """Return those commits that none of the others descends from."""
        return self.git.run("merge-base", "--independent", *commits).split() if len(commits) > 1 else list(commits)

    def common_ancestor(self, commits: Sequence[str]) -> str | None:
        return self.git.maybe("merge-base", "--octopus", *commits) if len(set(commits)) > 1 else commits[0]

    def reflog(self, ref: str) -> list[Move]:
        """List where a ref has stood, the newest first."""
        words = ("log", "-g", f"-{MOST_REFLOG}", "--no-show-signature", "--format=%H %gs", ref, "--")
        status, output, _ = self.git.call(*words)
        if status or not output:
            return []
        moves = []
        for line in output.split("\n"):
            commit, _, how = line.partition(" ")
            moves.append(Move(commit, how))
        if moves[-1].how.startswith(FIRST_MOVES):
            return moves
        # The commit before the first move has no reflog line. A clone logs nothing for the refs it makes.
        status, first, _ = self.git.call("rev-parse", "-q", "--verify", f"{ref}@{{1980-01-01}}")
        return moves if status or first == moves[-1].commit else [*moves, Move(first, "")]

    def changes(self, commits: Iterable[str]) -> Iterator[Change]:
        """Yield what each commit changes itself. For a merge, that is what none of its parents has.

        In place of a commit, `COMMIT OTHER` compares those two.
        """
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
        by_path: dict[str, Entry] = {}
        for start in range(0, len(paths), PATHS_AT_ONCE):
            by_path.update(self.tree(commit, *paths[start : start + PATHS_AT_ONCE]))
        return by_path

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        lines = self._records(("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer"), ids, b"\n")
        sizes = {}
        for id, size in map(str.split, lines):
            if not size.isdigit():
                raise GitError(f"{self.git.path} lacks the object {id}. See: git fsck")
            sizes[id] = int(size)
        return sizes

    def read(self, id: str) -> bytes:
        """Return an object's content."""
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
        """Return the text that people wrote in a commit: its author, its committer and its message."""
        headers, _, message = self.read(commit).partition(b"\n\n")
        people = [line for line in headers.split(b"\n") if line.startswith((b"author ", b"committer "))]
        return b"\n".join([*people, message])

    def ever_held(self, commit: str, path: str, id: str) -> bool:
        """Say whether this content was at this path in a commit or in any before it."""
        return bool(
            self.git.run("log", "-1", "--no-show-signature", "--format=%H", f"--find-object={id}", commit, "--", path)
        )

    def occurring(self, texts: Iterable[str], commits: Sequence[str]) -> set[str]:
        """Return those texts that some file of these commits has. Being secrets, they stay off the command line."""
        wanted = {text for text in texts if "\n" not in text}
        if not wanted:
            return set()
        words = ("grep", "-aohF", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
        matches = set(self._records((*words, "-f", "-", *commits, "--"), wanted, b"\n", allowed=1))
        return {text for text in wanted if text in matches or any(text in match for match in matches)}

    def reapplied(self, ours: bytes, before: bytes, after: bytes) -> bytes:
        """Make a change to a text, leaving out those parts of it that conflict."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("ours", "before", "after")]
            for path, data in zip(paths, (ours, before, after), strict=True):
                path.write_bytes(data)
            self.git.run("merge-file", "--quiet", "--ours", *map(str, paths))
            return paths[0].read_bytes()

    def with_attribute(self, commit: str, paths: Sequence[str], name: str, value: str) -> list[str]:
        """List the paths to which the commit's own .gitattributes give an attribute with this value."""
        matching = []
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git.run("-c", "core.sparseCheckout=false", "read-tree", commit, env=env)
            for start in range(0, len(paths), PATHS_AT_ONCE):
                batch = paths[start : start + PATHS_AT_ONCE]
                values = self.git.run("check-attr", "-z", "--cached", name, "--", *batch, env=env).split("\0")[2::3]
                matching += [path for path, its_value in zip(batch, values, strict=True) if its_value == value]
        return matching

    def submodule_urls(self, commit: str) -> dict[str, str]:
        """Return each submodule's address by its path, as the commit's .gitmodules gives it."""
        _, output, _ = self.git.call("config", "-z", "--list", "--no-includes", f"--blob={commit}:.gitmodules")
        settings = {}
        for entry in output.split("\0"):
            key, _, value = entry.partition("\n")
            if key.startswith("submodule."):
                settings[key] = value
        return {
            path: settings.get(f"{key.removesuffix('.path')}.url", "")
            for key, path in settings.items()
            if key.endswith(".path")
        }

    def _start(self, words: Sequence[str], stdin: int | IO[bytes], errors: int | IO[bytes]) -> subprocess.Popen[bytes]:
        # A push sends the commits themselves, whatever `git replace` has put in their place.
        command = ["git", "--no-replace-objects", "--literal-pathspecs", *words]
        env = {**os.environ, "GIT_CEILING_DIRECTORIES": str(self.git.path.parent), "GIT_TERMINAL_PROMPT": "0"}
        return subprocess.Popen(command, cwd=self.git.path, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=errors)

    def _records(
        self, words: Sequence[str], lines: Iterable[str] = (), end: bytes = b"\0", allowed: int = 0
    ) -> Iterator[str]:
        """Yield a command's output as it comes, for these lines of input. `allowed` is a status that is no failure."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as errors:
            stdin.writelines(os.fsencode(line) + b"\n" for line in lines)
            stdin.seek(0)
            with self._start(words, stdin, errors) as process:
                assert process.stdout
                rest = b""
                while chunk := process.stdout.read(1 << 16):
                    *records, rest = (rest + chunk).split(end)
                    yield from map(os.fsdecode, records)
            if process.returncode not in (0, allowed):
                errors.seek(0)
                raise self.git.failure(words[0], os.fsdecode(errors.read()))
