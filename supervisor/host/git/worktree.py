"""A worktree of ours: making and removing it, its sandbox, and which of its files are uncommitted work."""

import json
import shutil
import tempfile
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor.host import files, processes
from supervisor.host.git import line_endings, locate, submodules
from supervisor.host.git.enclosure import Enclosure
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError, Reply
from supervisor.host.sandbox import walls
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import Interrupted

NOT_SPARSE = {"core.sparseCheckout": "false", "index.sparse": "false"}
KEEP_REFLOG = {"core.logAllRefUpdates": "true"}  # Once HEAD has a reflog, git adds to it whatever the user has set.
SUBMODULES_NOTE = "rig-submodules"  # It is there from when an update of the submodules is due until its end.
ONLY_MISSING = "missing"  # The note's text, if that update leaves alone those that are checked out.


class Worktree(Git):
    """See `switching` for moving it to another commit, and `salvage` for what keeps its work from being lost."""

    def __init__(self, repo: str | Path, path: str | Path, label: str, wall: Wall | None = None) -> None:
        super().__init__(path, wall)
        self.repo = Git(repo)
        self.label = label  # Its folder under the salvage refs.

    # Its sandbox.

    @property
    def enclosure(self) -> Enclosure | None:
        """Its sandbox's own git data, if it is sandboxed."""
        if self.path == self.repo.path or not locate.has_enclosure_folder(self.path):
            return None
        enclosure = Enclosure(self.repo, self.path)
        return enclosure if enclosure.exists() else None

    @property
    def wall(self) -> Wall | None:
        enclosure = self.enclosure
        return enclosure.wall() if enclosure else self._wall

    @property
    def outside(self) -> Git:
        """Return the checkout that has the real refs.

        The user's checkout is used only for a sandbox, since its settings may be broken.
        """
        return self.repo if self.enclosure else Git(self.path, self._wall)

    def has_own_refs(self) -> bool:
        return walls.CAN_MOUNT and self.enclosure is not None

    def enclose(self, wall: Wall) -> None:
        """Put it in a sandbox, or bring its sandbox up to date."""
        if not self.enclosure:
            self.update_submodules(only_missing=True)  # While the user's logins can still be used to fetch them.
        Enclosure(self.repo, self.path).build(wall)

    def call(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        feed: bytes | None = None,
    ) -> Reply:
        """Run a command. In a sandbox it sees the user's refs as they are now, and what it commits is copied out."""
        enclosure = self.enclosure
        if not enclosure:
            return super().call(*words, env=env, settings=settings, feed=feed)
        enclosure.exchange()
        env = {name: enclosure.inside(value) for name, value in (env or {}).items()}
        reply = super().call(*map(enclosure.inside, words), env=env, settings=settings, feed=feed)
        enclosure.exchange()
        return reply

    def bring_out(self, commit: str) -> str:
        """Make sure that the user's repository has a commit that was made here, and return that commit."""
        enclosure = self.enclosure
        if enclosure:
            enclosure.bring_out(commit)
        return commit

    def give_branch(self, branch: str | None) -> None:
        """If it is sandboxed, make this the one branch whose commits are copied out."""
        enclosure = self.enclosure
        if enclosure:
            enclosure.give(branch)

    def head(self) -> str:
        return self.bring_out(super().head())

    def make_branch(self, name: str, commit: str) -> None:
        self.outside.make_branch(name, self.bring_out(commit))

    # Making and removing it.

    def exists(self) -> bool:
        return (self.path / ".git").is_file() and locate.git_folder(self.path).is_dir() and not self._is_half_made()

    def _is_half_made(self) -> bool:
        """Say whether `git worktree add` has yet to finish.

        git keeps a new worktree locked until it has written its files, and then its index.
        """
        if not (self.path / ".git").is_file() or self.enclosure:
            return False
        folder = locate.entry_folder(self.path)
        return (folder / "locked").exists() and not (folder / "index").exists()

    def create(self, start: str, branch: str | None = None) -> None:
        """Add the worktree on `branch`, which is cut from `start` if it is new. With no branch, HEAD is detached."""
        self._clear_path()
        if branch:
            try:
                self.repo.make_branch(branch, start)
            except GitError:
                if not self.repo.has_branch(branch):
                    raise
        where = (str(self.path), branch) if branch else ("--detach", str(self.path), start)
        # Worktrees that are added at once trip over each other's half-written files.
        with files.locked(locate.common_folder(self.repo.path)):
            self.repo.run("worktree", "add", "--quiet", "--force", *where, settings=NOT_SPARSE | KEEP_REFLOG)
        line_endings.mark_unchanged(self)

    def _clear_path(self) -> None:
        if self._is_half_made():
            if processes.inside(self.path, "git"):
                raise Interrupted(f"git is still at work in {self.path}")
            self.delete()
        if self.path.is_dir() and any(self.path.iterdir()):
            # git has forgotten it, but the files may be somebody's work.
            self.path.rename(self.path.with_name(f"{self.path.name}.orphaned-{int(time.time())}"))
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    def delete(self) -> None:
        """Delete its files and its git data, and salvage nothing. `switching.remove` is the usual way."""
        with files.locked(locate.common_folder(self.repo.path)):
            folder = locate.entry_folder(self.path)
            files.remove_folder(self.path)
            shutil.rmtree(folder)

    def update_submodules(self, *, only_missing: bool = False) -> None:
        """Check out its submodules. One that cannot be fetched stops no row, since the row may not need it.

        After a full disk or a kill, a note stays behind, so that `git_recovery` finishes the job.
        """
        note = self.note_submodules_due(only_missing=only_missing)
        if not note:
            return
        with files.locked(note):
            errors = submodules.update(self, locate.common_folder(self.path), only_missing=only_missing)
            if errors and (files.full(self.path) or submodules.locks(self)):
                raise GitError("\n".join(errors.values()))
            note.unlink(missing_ok=True)

    def note_submodules_due(self, *, only_missing: bool = False) -> Path | None:
        """Write the note that its submodules need an update, and return it. Return None if it has no submodules."""
        note = locate.git_folder(self.path) / SUBMODULES_NOTE
        if not ((self.path / ".gitmodules").exists() or note.exists()):
            return None
        files.write(note, ONLY_MISSING if only_missing else "", durable=False)
        return note

    # What we remember about it.

    def notes(self) -> dict[str, Any]:
        """Return our notes on it. They are kept with git's own data, so that they go when the worktree does."""
        path = locate.entry_folder(self.path) / "rig.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def note(self, **changes: Any) -> None:
        files.write(locate.entry_folder(self.path) / "rig.json", json.dumps(self.notes() | changes))

    def fixtures(self) -> dict[str, list[int]]:
        """Return the untracked files that are nobody's work, such as those that set-up made, with their signatures."""
        return dict(self.notes().get("fixtures", {}))

    def add_fixtures(self, paths: Sequence[str]) -> None:
        """Stop counting these untracked files as work."""
        if paths:
            self.note(fixtures=self.fixtures() | {path: self.signature(path) for path in paths})

    def signature(self, path: str) -> list[int]:
        """Return a value that changes when a file is saved. A fixture that anybody has saved is work again."""
        is_repository = path.endswith("/")
        if is_repository and (self.path / path / ".git").is_file():  # A submodule, which set-up may patch.
            inner = self.within(path)
            state = [inner.commit("HEAD"), inner.uncommitted(), inner.run("diff", "--no-ext-diff", "HEAD", "--")]
            return [zlib.crc32(ascii(state).encode())]
        try:
            status = (self.path / path).lstat()
        except OSError:
            return [-1]
        return [] if is_repository else [status.st_size, status.st_mtime_ns]

    # Its uncommitted work.

    def status(self) -> list[tuple[str, str]]:
        if not (locate.git_folder(self.path) / "index").exists():
            self.repair_index()
        try:
            return super().status()
        except GitError:
            if not self.repair_index():
                raise
        return super().status()

    def repair_index(self) -> bool:
        """Rebuild an index that is damaged or gone. The files stay as they are, so only the staging is lost."""
        index = locate.git_folder(self.path) / "index"
        if not self.exists():
            return False
        if index.exists():
            if self.call("ls-files", "--unmerged").status == 0:
                return False
            index.replace(index.with_name("index.damaged"))
        self.run("read-tree", "HEAD")
        return True

    def dirty(self) -> list[str]:
        """List the uncommitted files, apart from fixtures. A path that ends in a slash is a repository of its own."""
        entries = self.status() + [("??", f"{path}/") for path in self.changed_submodules()]
        fixtures = self.fixtures() if entries else {}
        return [path for code, path in entries if code != "??" or fixtures.get(path) != self.signature(path)]

    def changed_submodules(self) -> list[str]:
        """List the submodules that have work inside them, or whose new commit is staged."""
        if not (self.path / ".gitmodules").exists():
            return []
        edited = [inner for inner in submodules.checked_out(self) if submodules.has_edits(inner)]
        staged = self.paths("diff-index", "--cached", "--name-only", "--ignore-submodules=none", "HEAD", "--")
        moved = {module.path for module in submodules.declared(self)}.intersection(staged)
        return sorted(moved | {str(inner.path.relative_to(self.path)) for inner in edited})

    def holds_repositories(self) -> bool:
        """Say whether a nested repository or a submodule has work in it, which no salvage ref reaches."""
        return any(path.endswith("/") for path in self.uncommitted()) or submodules.hold_work(self)

    def changed_at(self) -> float:
        """Return when a file was last saved or deleted, or HEAD last moved."""
        times = [0.0]
        for name in self.dirty():
            for path in (self.path / name, *(self.path / name).parents):  # A deletion shows in the nearest folder.
                with suppress(OSError):
                    times.append(path.lstat().st_mtime)
                    break
        with suppress(OSError):
            times.append((locate.git_folder(self.path) / "logs/HEAD").lstat().st_mtime)
        return max(times)

    # Its commits.

    def last_commit_on(self, branch: str) -> str | None:
        """Return the worktree's last commit on a branch that was deleted while checked out.

        The reflog is read as a file, since git will not show it then.
        """
        if not self.exists() or self.branch() != branch:
            return None
        reflog = locate.git_folder(self.path) / "logs/HEAD"
        entries = reflog.read_bytes().splitlines() if reflog.exists() else []
        for entry in reversed(entries[-2:]):
            commit = self.commit(entry.split()[1].decode())
            if commit:
                return commit
        return None

    def only_here(self, commit: str) -> bool:
        """Say whether neither a remote nor a ref of ours reaches a commit."""
        return bool(self.run("rev-list", "-1", commit, "--not", "--remotes", "--glob=refs/rig", "--"))

    def stashes(self) -> list[str]:
        return self.run("stash", "list", "--format=%h %gs").splitlines()

    def holds_line(self, commit: str, line: str) -> bool:
        """Say whether any file of a commit has this text. It may be a secret, so it stays off the command line."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as pattern:
            pattern.write(line)
            pattern.flush()
            return self.outside.maybe("grep", "-qF", "-f", pattern.name, commit, "--") is not None

    def fingerprint(self, paths: Sequence[str]) -> str:
        """Return a text that changes whenever a commit changes one of these files."""
        return self.run("ls-tree", "HEAD", "--", *paths) if paths else ""
