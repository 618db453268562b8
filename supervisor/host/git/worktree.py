"""A worktree of ours. Whatever would be lost by switching or removing it goes to a salvage ref first."""

import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor.host import files, processes
from supervisor.host.git import git_recovery, lfs, line_endings, locate, path_case, submodules
from supervisor.host.git.enclosure import Enclosure
from supervisor.host.git.repository import IDENTITY, Git, GitError
from supervisor.host.sandbox import walls
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import Interrupted

SALVAGE = "refs/rig/salvage"
UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "sequencer": "cherry-pick",
}
NOT_SPARSE = {"core.sparseCheckout": "false", "index.sparse": "false"}
KEEP_REFLOG = {"core.logAllRefUpdates": "true"}  # Once HEAD has one, git adds to it whatever the user has set.
FETCH_BY_NAME = {"protocol.file.allow": "always", "protocol.version": "2"}


class Worktree(Git):
    def __init__(self, repo: str | Path, path: str | Path, label: str, wall: Wall | None = None) -> None:
        super().__init__(path, wall)
        self.repo = Git(repo)
        self.label = label  # Its folder under the salvage refs.

    @property
    def enclosure(self) -> Enclosure | None:
        if self.path == self.repo.path or not (self.path / ".git").is_file():
            return None
        found = Enclosure(self.repo, self.path)
        return found if found.exists() else None

    @property
    def wall(self) -> Wall | None:
        box = self.enclosure
        return box.wall() if box else self._wall

    @property
    def outside(self) -> Git:
        """Where the refs are that count. The user's checkout is used only if need be, as its settings may be broken."""
        return self.repo if self.enclosure else Git(self.path, self._wall)

    def has_own_refs(self) -> bool:
        return walls.CAN_MOUNT and self.enclosure is not None

    def enclose(self, wall: Wall) -> None:
        if not self.enclosure:
            self.update_submodules(only_missing=True)  # While the user's logins can still be used to fetch them.
        Enclosure(self.repo, self.path).build(wall)

    def open_up(self) -> list[str]:
        """Take it out of its sandbox. Returns the salvage refs of what would have been lost with that."""
        box = self.enclosure
        if not box:
            return []
        kept = [self.keep(tip, "left in a sandbox") for tip in box.own_tips() if not self.reached(tip, None)]
        box.remove()
        return kept

    def call(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        feed: bytes | None = None,
    ) -> tuple[int, str, str]:
        """In a sandbox, a command meets the user's refs as they are now, and what it commits is brought out."""
        box = self.enclosure
        if not box:
            return super().call(*words, env=env, settings=settings, feed=feed)
        box.exchange()
        env = {name: box.inside(value) for name, value in (env or {}).items()}
        answer = super().call(*map(box.inside, words), env=env, settings=settings, feed=feed)
        box.exchange()
        return answer

    def _bring_out(self, commit: str) -> str:
        box = self.enclosure
        if box:
            box.bring_out(commit)
        return commit

    def _give(self, branch: str | None) -> None:
        box = self.enclosure
        if box:
            box.give(branch)

    # A sandbox neither knows the other worktrees nor sees our temporary files.

    def holder(self, branch: str) -> Path | None:
        return self.outside.holder(branch)

    def try_merge(self, one: str, other: str, *, unrelated: bool = False) -> tuple[str | None, list[str]]:
        return self.outside.try_merge(one, other, unrelated=unrelated)

    def make_branch(self, name: str, commit: str) -> None:
        self.outside.make_branch(name, self._bring_out(commit))

    def exists(self) -> bool:
        return (self.path / ".git").is_file() and locate.git_folder(self.path).is_dir() and not self.half_made()

    def half_made(self) -> bool:
        """git keeps a new worktree locked until it has written its files, and then its index."""
        folder = locate.entry_folder(self.path) if (self.path / ".git").is_file() else None
        return bool(folder and (folder / "locked").exists() and not (folder / "index").exists())

    def create(self, start: str, branch: str | None = None) -> None:
        """On `branch`, which is cut from `start` if it is new; or detached at `start`."""
        if self.half_made():
            if processes.inside(self.path, "git"):
                raise Interrupted(f"git is still at work in {self.path}")
            self.remove()
        if self.path.is_dir() and any(self.path.iterdir()):
            # git has forgotten it, but the files may be somebody's work.
            self.path.rename(self.path.with_name(f"{self.path.name}.orphaned-{int(time.time())}"))
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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
        line_endings.settle(self)

    def widen(self) -> None:
        """Undo a sparse checkout, which would hide files from the next row."""
        patterns = locate.git_folder(self.path) / "info/sparse-checkout"
        if patterns.exists() and files.is_inside(locate.git_folder(self.path), patterns):
            files.write(patterns, "/*\n", durable=False)
            self.run("read-tree", "-m", "-u", "HEAD", settings=NOT_SPARSE | {"core.sparseCheckout": "true"})
            patterns.unlink()

    def update_submodules(self, *, only_missing: bool = False) -> None:
        """Check them out. One that cannot be fetched stops no row, which may not need it."""
        submodules.update(self, locate.common_folder(self.path), only_missing=only_missing)

    def notes(self) -> dict[str, Any]:
        """What we remember about it, kept with git's own data so that it goes when the worktree does."""
        path = locate.entry_folder(self.path) / "rig.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def note(self, **changes: Any) -> None:
        files.write(locate.entry_folder(self.path) / "rig.json", json.dumps(self.notes() | changes))

    def head(self) -> str:
        if self.enclosure:
            return self._bring_out(self.run("rev-parse", "--verify", "HEAD"))
        ref = locate.head_ref(self.path)
        return (ref and locate.loose(self.path, ref)) or self.run("rev-parse", "--verify", "HEAD")

    def last_commit_on(self, branch: str) -> str | None:
        """Where it stood on a branch that has been deleted under it."""
        log = locate.git_folder(self.path) / "logs/HEAD" if self.exists() and self.branch() == branch else None
        entries = log.read_bytes().splitlines() if log and log.exists() else []
        return next(filter(None, (self.commit(entry.split()[1].decode()) for entry in reversed(entries[-2:]))), None)

    def status(self) -> list[tuple[str, str]]:
        if not (locate.git_folder(self.path) / "index").exists():
            self.mend_index()
        try:
            return super().status()
        except GitError:
            if not self.mend_index():
                raise
        return super().status()

    def mend_index(self) -> bool:
        """Rebuild an index that is damaged or gone. The files stay as they are, so only the staging is lost."""
        index = locate.git_folder(self.path) / "index"
        if not self.exists() or (index.exists() and self.call("ls-files", "--unmerged")[0] == 0):
            return False
        if index.exists():
            index.replace(index.with_name("index.damaged"))
        self.run("read-tree", "HEAD")
        return True

    def dirty(self) -> list[str]:
        """List the uncommitted files, less those that set-up made or that no switch can clear away.

        A path that ends in a slash is a repository of its own.
        """
        entries = self.status() + [("??", f"{path}/") for path in self.changed_submodules()]
        fixtures = self.notes().get("fixtures", {}) if entries else {}
        return [path for code, path in entries if code != "??" or fixtures.get(path, ()) != self.signature(path)]

    def changed_submodules(self) -> list[str]:
        """List those with work inside them, or whose new commit is staged."""
        if not (self.path / ".gitmodules").exists():
            return []
        edited = [inner for inner in submodules.checked_out(self) if submodules.has_edits(inner)]
        staged = self.paths("diff-index", "--cached", "--name-only", "--ignore-submodules=none", "HEAD", "--")
        moved = {module.path for module in submodules.declared(self)}.intersection(staged)
        return sorted(moved | {str(inner.path.relative_to(self.path)) for inner in edited})

    def signature(self, path: str) -> list[int]:
        """A fixture that anybody has saved since is work again."""
        if path.endswith("/") and (self.path / path / ".git").is_file():  # A submodule, which set-up may patch.
            inner = self.within(path)
            state = [inner.commit("HEAD"), inner.uncommitted(), inner.run("diff", "--no-ext-diff", "HEAD", "--")]
            return [zlib.crc32(ascii(state).encode())]
        with suppress(OSError):
            status = (self.path / path).lstat()
            return [] if path.endswith("/") else [status.st_size, status.st_mtime_ns]
        return [-1]

    def changed_at(self) -> float:
        """When a file was last saved or deleted, or HEAD last moved."""
        times = [0.0]
        for path in (*(self.path / name for name in self.dirty()), locate.git_folder(self.path) / "logs/HEAD"):
            for there in (path, *path.parents) if path.is_relative_to(self.path) else (path,):
                with suppress(OSError):
                    times.append(there.lstat().st_mtime)
                    break
        return max(times)

    def adopt(self, paths: Sequence[str]) -> None:
        """Stop counting untracked files as work."""
        if paths:
            self.note(fixtures=self.notes().get("fixtures", {}) | {path: self.signature(path) for path in paths})

    def disown(self, before: set[str]) -> None:
        """What a set-up command left is nobody's work: new files become fixtures, and its edits are undone."""
        left = [path for path in self.dirty() if path not in before]
        if left:
            tracked = self.tracked()
            self.adopt([path for path in left if path not in tracked])
            edited = [path for path in left if path in tracked]
            if edited:
                self.keep(self.snapshot(self.head(), edited, "changed during set-up"), "changed during set-up")
                self.run("checkout", "--quiet", "--", *edited)

    def salvage(self, why: str, also: Sequence[str] = (), *, leaving: str | None = None) -> str | None:
        """Keep uncommitted files, and commits that only HEAD or the branch that we are `leaving` reaches."""
        head = self.head()
        # A repository of its own cannot be added.
        paths = [path for path in (*self.dirty(), *also) if not path.endswith("/")]
        if paths:
            head = self.snapshot(head, paths, why)
        elif self.reached(head, leaving):
            return None
        return self.keep(head, why)

    def salvage_submodules(self, why: str, moving: Sequence[Path]) -> list[str]:
        """Keep the work inside submodules among our own refs, since a submodule's go with the worktree.

        Untracked files are kept only from those that are `moving`, as the others' stay where they are.
        """
        kept = []
        for found in submodules.checked_out(self):
            inner = Worktree(found.path, found.path, self.label, found.wall)
            name = inner.path.relative_to(self.path)
            paths = [path for path in inner.uncommitted() if not path.endswith("/")]
            is_moving = any(inner.path.is_relative_to(folder) for folder in moving)
            if not (submodules.has_edits(inner) or (paths and is_moving)):
                continue
            if self.notes().get("fixtures", {}).get(f"{name}/") == self.signature(f"{name}/"):
                self.note(set_up=None)  # Set-up made those changes, and will again.
                continue
            where = f"{why}, in the submodule {name}"
            commit = inner.snapshot(inner.head(), paths, where) if paths else inner.head()
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            self.run("fetch", *options, str(inner.path), commit, settings=FETCH_BY_NAME)
            kept.append(self.keep(commit, where))
            inner.run("update-ref", kept[-1], commit)  # So that it no longer counts as existing nowhere else.
        return kept

    def submodules_changed_by(self, commit: str) -> dict[Path, str | None]:
        """Find those that a switch would move, each with its new commit, or None if it would go."""
        paths = [module.path for module in submodules.declared(self)]
        wanted = {}
        for entry in self.paths("ls-tree", commit, "--", *paths) if paths else []:
            details, _, path = entry.partition("\t")
            if details.startswith("160000"):
                wanted[path] = details.split()[2]
        present = [self.within(path) for path in paths if (self.path / path / ".git").exists()]
        new = {inner.path: wanted.get(str(inner.path.relative_to(self.path))) for inner in present}
        return {path: commit for path, commit in new.items() if commit != self.within(path).commit("HEAD")}

    def empty_submodule(self, folder: Path) -> None:
        """git would leave its files behind, for `git add` to take. One with a repository inside is moved out."""
        if any(path.is_dir() for path in folder.rglob(".git")):
            folder.rename(self.path.with_name(f"{self.path.name}.{folder.name}.orphaned-{int(time.time())}"))
        else:
            files.remove_folder(folder)
        folder.mkdir()

    def reached(self, commit: str, apart_from: str | None) -> bool:
        excluded = [f"--exclude={apart_from}"] if apart_from else []
        others = ("--not", *excluded, "--branches", f"--glob={SALVAGE}", "--")
        return not self.outside.run("rev-list", "-1", self._bring_out(commit), *others)

    def only_here(self, commit: str) -> bool:
        """Whether neither a remote nor a ref of ours reaches it."""
        return bool(self.run("rev-list", "-1", commit, "--not", "--remotes", "--glob=refs/rig", "--"))

    def stashes(self) -> list[str]:
        return self.run("stash", "list", "--format=%h %gs").splitlines()

    def holds_line(self, commit: str, line: str) -> bool:
        """The line goes in a file, to keep it off the command line."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as pattern:
            pattern.write(line)
            pattern.flush()
            return self.outside.maybe("grep", "-qF", "-f", pattern.name, commit, "--") is not None

    def keep(self, commit: str, why: str) -> str:
        """A switch that fails after this is tried again, and finds the same thing already kept."""
        self._bring_out(commit)
        content = self.outside.run("log", "-1", "--no-show-signature", "--format=%T %P", commit, "--").split()
        for ref, tree, parents in self.outside.refs(f"{SALVAGE}/{self.label}", "tree", "parent")[-1:]:
            if [tree, *parents.split()] == content and len(content) == 2:
                return ref
        ref = f"{SALVAGE}/{self.label}/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{commit[:7]}"
        self.outside.run("update-ref", "--create-reflog", "-m", why, ref, commit)
        return ref

    def snapshot(self, head: str, paths: Sequence[str], why: str, *, staged: bool = True) -> str:
        """A commit of the files as they are, made with an index of its own. A staged version is a second parent."""
        folder = locate.git_folder(self.path)
        index = folder / "rig-index"
        listing = folder / "rig-paths"
        env = {"GIT_INDEX_FILE": str(index), **IDENTITY}
        try:
            self.run("read-tree", head, env=env)
            known = set(self.paths("ls-tree", "-r", "--name-only", head))
            names = [os.fsencode(p) for p in paths if p in known or os.path.lexists(self.path / p)]
            if names:
                files.write(listing, b"\0".join(names), durable=False)
                self.run("add", "--all", "--force", f"--pathspec-from-file={listing}", "--pathspec-file-nul", env=env)
            tree = self.run("write-tree", env=env)
        finally:
            index.unlink(missing_ok=True)
            listing.unlink(missing_ok=True)
        parents = ["-p", head]
        unmerged, indexed, _ = self.call("write-tree") if staged else (1, "", "")
        if not unmerged and indexed not in (tree, self.run("rev-parse", f"{head}^{{tree}}")):
            parents += ["-p", self.run("commit-tree", indexed, "-p", head, "-m", "Staged files", env=IDENTITY)]
        return self._bring_out(self.run("commit-tree", tree, *parents, "-m", f"Uncommitted work: {why}", env=IDENTITY))

    def switch(self, commit: str, branch: str | None, why: str) -> list[str]:
        """Check out `commit`, moving `branch` there if one is given. Returns the salvage refs that this took."""
        holder = branch and self.holder(branch)
        if holder and holder != self.path:
            raise GitError(f"the branch {branch} is checked out in {holder}. Switch that checkout to another branch")
        git_recovery.repair(self)
        git_recovery.clear_locks(self, self.branch(), branch)
        head = self.head()
        dirty = self.dirty()
        moving = self.submodules_changed_by(commit)
        going = [folder for folder, new in moving.items() if new is None]
        in_the_way = [
            path for path in self.in_the_way(head, commit) if not any(map((self.path / path).is_relative_to, going))
        ]
        old_tip = branch and self.commit(f"refs/heads/{branch}")
        leaving = branch if old_tip and old_tip != commit and not self.is_ancestor(old_tip, commit) else None
        kept = [self.salvage(why, in_the_way, leaving=leaving)]
        if leaving and old_tip and not self.reached(old_tip, leaving):
            kept.append(self.keep(old_tip, why))
        kept += self.salvage_submodules(why, list(moving))
        self.abandon_unfinished()
        for folder in going:
            self.empty_submodule(folder)
        if dirty:
            self.discard([*dirty, *in_the_way])
        self.widen()
        line_endings.settle(self)
        # Unforced where it can be, so that a file saved since the salvage stops the switch instead of being lost.
        force = ["--force"] if in_the_way else []
        self._fetch_large_files(commit)
        self._give(branch)
        with git_recovery.moving(self, head, commit):
            where = ["-B", branch] if branch else ["--detach"]
            self.run("checkout", "--quiet", *force, *where, commit, "--", settings=KEEP_REFLOG)
        line_endings.settle(self)
        self.update_submodules()
        return [ref for ref in kept if ref]

    def _fetch_large_files(self, commit: str) -> None:
        """git-lfs would fetch them as it checks them out, but a sandbox has none of the user's logins."""
        if self.enclosure and lfs.in_use(self.repo) and "origin" in self.repo.remotes():
            self.repo.call("lfs", "fetch", "origin", commit)

    def start_branch(self, name: str) -> None:
        """Go on under a new name, with the files and the index as they are."""
        self.make_branch(name, self.head())
        self._give(name)
        self.run("symbolic-ref", "HEAD", f"refs/heads/{name}")

    def follow(self, old: str, new: str) -> None:
        """Move a clean branch. Nothing is put aside: if its agent has just begun something, this fails instead."""
        git_recovery.clear_locks(self, self.branch())
        line_endings.settle(self)
        self.call("update-index", "-q", "--refresh")
        if self.head() != old:
            raise GitError(f"{self.path} has a new commit")
        self._fetch_large_files(new)
        with git_recovery.moving(self, old, new):
            self.run("read-tree", "-m", "-u", old, new)
            self.run("update-ref", "-m", "follow the trunk", "HEAD", new, old)
        line_endings.settle(self)

    def can_follow(self, old: str, new: str) -> bool:
        """Say whether `follow` will do. If not, it takes a switch, which salvages first."""
        if self.in_the_way(old, new):
            return False
        modules = {module.path for module in submodules.declared(self)}
        return not {".gitmodules", *modules}.intersection(self.differing(old, new))

    def abandon_unfinished(self) -> None:
        folder = locate.git_folder(self.path)
        for marker, command in UNFINISHED.items():
            if (folder / marker).exists():
                self.run(command, "--quit")

    def discard(self, salvaged: Sequence[str]) -> None:
        self.run("reset", "--quiet", "--hard")
        remaining = self.dirty()
        for path in set(remaining).intersection(salvaged):
            if not path.endswith("/") and files.is_inside(self.path, path):
                (self.path / path).unlink(missing_ok=True)
        modules = {f"{path}/" for path in self.changed_submodules()}
        self.adopt([path for path in remaining if path.endswith("/") and path not in modules])
        if self.notes().get("fixtures", {}).keys() & {path for path in remaining if not path.endswith("/")}:
            self.note(set_up=None)  # So that it makes them again.

    def reset(self, commit: str) -> None:
        """For the landing worktree, where nobody works."""
        for name in git_recovery.LOCKED:
            (locate.git_folder(self.path) / f"{name}.lock").unlink(missing_ok=True)
        self.mend_index()
        with path_case.old_names_gone(self, "HEAD", commit):
            self.run("checkout", "--quiet", "--force", "--detach", commit, "--")
        self.run("clean", "--quiet", "-ffdx")
        self.widen()
        line_endings.settle(self)

    def restore(self, ref: str) -> bool:
        """Put salvaged files back as uncommitted ones, if the worktree is still at the commit that they came from."""
        if self.commit(f"{ref}^") != self.head():
            return False
        self.run("read-tree", "-m", "-u", "HEAD", ref)
        self.run("reset", "--quiet")
        return True

    def fingerprint(self, paths: Sequence[str]) -> str:
        return self.run("ls-tree", "HEAD", "--", *paths) if paths else ""

    def holds_repositories(self) -> bool:
        """Say whether a nested repository or a submodule has work in it, which no salvage ref reaches."""
        return any(path.endswith("/") for path in self.uncommitted()) or submodules.hold_work(self)

    def set_aside(self) -> "Worktree":
        """Free its path at once, where removing it would be slow. `git worktree move` refuses one with submodules."""
        self.open_up()
        aside = self.path.with_name(f"{self.path.name}.removing-{os.urandom(3).hex()}")
        self.path.rename(aside)
        files.write(locate.entry_folder(aside) / "gitdir", f"{aside}/.git\n", 0o644)
        return Worktree(self.repo.path, aside, self.label)

    def remove(self) -> None:
        self.open_up()
        with files.locked(locate.common_folder(self.repo.path)):
            folder = locate.entry_folder(self.path)
            files.remove_folder(self.path)
            shutil.rmtree(folder)
