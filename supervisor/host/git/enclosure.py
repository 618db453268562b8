"""The git data of a sandboxed worktree.

git cannot be let write one ref and not the others. So the sandbox has a repository of its own in the place of the
user's, whose objects it borrows. The user's refs are copied in, and the one branch that rig put the worktree on is
copied out. Whatever else is done in there, to refs, objects, settings or hooks, stays there.

All of it is the agent's to write, so rig touches it only with commands that run inside the sandbox too.

macOS cannot put one folder in the place of another. There the sandbox has the user's repository, and may write only
what a commit on one of rig's branches needs.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files
from supervisor.host.git import lfs, locate
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.sandbox import mounts, walls
from supervisor.host.sandbox.mounts import Mount
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import RigError

USERS = Path("/run/rig/git")  # Where the user's repository can be read, inside.
COPIED = ("refs/heads", "refs/tags", "refs/remotes", "refs/rig")
LINKED = ("modules", "shallow", "rig-hooks", "git-crypt", "crypt")
STAYING = (locate.ENCLOSURE, "modules", "rig.json")  # In the worktree's folder of the user's repository.
SAME_TICK = 30_000_000  # Nanoseconds within which a second change may leave a folder's time as it is.
SETTINGS = """[core]
repositoryformatversion = 1
[extensions]
objectformat = {hashes}
[include]
path = {carried}
path = {users}/config
[gc]
auto = 0
[commit]
gpgsign = false
"""


class Ledger(NamedTuple):
    """What has been exchanged between a sandbox and the user's repository."""

    branch: str | None  # The ref that is copied out.
    given: dict[str, str]  # The user's refs, as they were last copied in.
    head: str = ""  # What the user's repository was last told of the worktree's HEAD.


class Enclosure:
    def __init__(self, repo: Git, worktree: Path) -> None:
        self.repo = repo
        self.worktree = worktree
        self.common = locate.common_folder(worktree)
        self.entry = locate.entry_folder(worktree)
        self.folder = self.entry / locate.ENCLOSURE
        self.data = self.folder / "git"
        self.own = self.folder / "own"

    def exists(self) -> bool:
        return (self.folder / "wall.json").exists()

    def build(self, wall: Wall) -> None:
        """Make it, or bring it up to date. Nothing may be running in the worktree."""
        (self.entry / "modules").mkdir(exist_ok=True)
        if walls.CAN_MOUNT and not self.own.exists():
            self._start_repository(wall)
        files.write(self.folder / "wall.json", wall.to_json())
        if walls.CAN_MOUNT:
            users = [str(USERS / name) for name in ("hooks", "info") if (self.common / name).is_dir()]
            if users:
                self.wall().run(self.worktree, "cp", "-Rup", *users, str(self.common))

    def _start_repository(self, wall: Wall) -> None:
        if (self.common / "reftable").exists():
            raise RigError("`sandbox: true` cannot work with reftable. Convert the repository with: git refs migrate")
        files.remove_folder(self.folder)
        given = _refs(self.repo)
        outside = Git(self.worktree)
        object_format = "sha1" if len(outside.run("rev-parse", "HEAD")) == 40 else "sha256"
        carried = json.dumps(wall.env["GIT_CONFIG_SYSTEM"], ensure_ascii=False)  # git before 2.32 lacks the variable.
        contents = {
            "config": SETTINGS.format(hashes=object_format, users=USERS, carried=carried),
            "HEAD": (self.common / "HEAD").read_text(),
            "packed-refs": "".join(f"{commit} {ref}\n" for ref, commit in given.items()),
            "objects/info/alternates": f"{USERS}/objects\n",
        }
        for name, text in contents.items():
            files.write(self.data / name, text)
        for name in ("refs/heads", "refs/tags", "objects/pack", "hooks", "worktrees"):
            (self.data / name).mkdir(parents=True)
        for name in LINKED:
            if name in ("modules", "rig-hooks") or (self.common / name).exists():
                (self.data / name).symlink_to(USERS / name)
        branch = outside.branch()
        self._save(Ledger(f"refs/heads/{branch}" if branch and branch.startswith("rig/") else None, given))
        draft = self.folder / "draft"
        shutil.copytree(self.entry, draft, symlinks=True, ignore=shutil.ignore_patterns(*STAYING))
        files.write(draft / "commondir", "../..\n")
        draft.rename(self.own)

    def remove(self) -> None:
        """Put the worktree back on the user's repository. Only what was staged is lost."""
        self.exchange()
        files.remove_folder(self.folder)

    def wall(self) -> Wall:
        """Return the worktree's sandbox. Its places are worked out each time, as the repository may have moved."""
        common = self.common
        entry = self.entry
        wall = Wall.from_json((self.folder / "wall.json").read_bytes())
        wall = wall.plus(*mounts.writable(self.worktree), *mounts.readable(self.worktree / ".git", *lenders(common)))
        if walls.CAN_MOUNT:
            return wall.plus(
                Mount(USERS, common),
                Mount(common, self.data, writable=True),
                Mount(common / "worktrees"),
                Mount(entry, self.own, writable=True),
                *mounts.writable(entry / "modules"),
                Mount(USERS / "worktrees"),
            )
        for_commits = ("objects", "lfs", "refs/heads/rig", "logs/refs/heads/rig", "packed-refs.lock")
        fixed = (locate.ENCLOSURE, "rig.json", "commondir", "gitdir", "config.worktree")
        return wall.plus(
            *mounts.readable(common, common / "objects/info/alternates", *(entry / name for name in fixed)),
            *mounts.writable(entry, *(common / name for name in for_commits)),
        )

    def inside(self, text: str) -> str:
        """Name the worktree's own git data as the sandbox sees it."""
        return text.replace(str(self.own), str(self.entry))

    def give(self, branch: str | None) -> None:
        """Make this the branch that is copied out, from now on."""
        if walls.CAN_MOUNT:
            self.exchange()
            with files.locked(self.folder):
                self._save(self._load()._replace(branch=f"refs/heads/{branch}" if branch else None))

    def is_behind(self) -> bool:
        """Say from the files' times alone whether `exchange` may have something to do."""
        return walls.CAN_MOUNT and files.last_bytes(self.folder / "stamp", 100) != self._stamp()[0]

    def exchange(self) -> None:
        """Copy the worktree's branch out of the sandbox, and the user's refs in."""
        if not self.is_behind():
            return
        with files.locked(self.folder):
            stamp, is_settled = self._stamp()
            git = Git(self.worktree, self.wall())
            ledger = self._load()
            user_refs = _refs(self.repo)
            sandbox_refs = _refs(git)
            branch = ledger.branch or ""
            tip = sandbox_refs.get(branch)
            if tip and tip not in (ledger.given.get(branch), user_refs.get(branch)):
                self.bring_out(tip)
                self.repo.move_ref(branch, tip, user_refs.get(branch))
                user_refs[branch] = tip
            given = self._copy_in(git, ledger, user_refs, sandbox_refs)
            self._save(Ledger(ledger.branch, given, self._show_head(git, ledger)))
            files.write(self.folder / "stamp", stamp if is_settled else b"", durable=False)

    def _copy_in(self, git: Git, ledger: Ledger, users: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        """Copy the user's refs in, and return them as they were given.

        A branch is always put back. Any other ref that the agent has fetched stays until the user's moves.
        """
        changes = {ref: f"delete {ref}\n" for ref in ledger.given if ref in own and ref not in users}
        for ref, commit in users.items():
            if own.get(ref) != commit and (ref.startswith("refs/heads/") or ledger.given.get(ref) != commit):
                changes[ref] = f"update {ref} {commit} {own.get(ref) or '0' * len(commit)}\n"
        given = dict(users)
        update = ("update-ref", "--no-deref", "--stdin")
        if changes and git.call(*update, feed=os.fsencode("".join(changes.values()))).status:
            for ref, change in changes.items():  # One that is locked, or whose name is taken, waits for the next time.
                if git.call(*update, feed=os.fsencode(change)).status:
                    given.pop(ref, None)
                    if ref in ledger.given:
                        given[ref] = ledger.given[ref]
        if ledger.branch in changes and ledger.branch == f"refs/heads/{git.branch()}":
            git.call("reset", "--quiet")  # The user has committed in the worktree, from outside.
        return given

    def _show_head(self, git: Git, ledger: Ledger) -> str:
        """Tell the user's git which branch is taken and where HEAD is, so that it shows the worktree as it is."""
        commit = git.commit("HEAD")
        if not commit:
            return ledger.head
        head = f"ref: {ledger.branch}" if ledger.branch == f"refs/heads/{git.branch()}" else commit
        state = f"{head} {commit}"
        if state != ledger.head:
            self.bring_out(commit)
            files.write(self.entry / "HEAD", f"{head}\n", 0o644)
            self.repo.call("read-tree", commit, env={"GIT_INDEX_FILE": str(self.entry / "index")})
        return state

    def bring_out(self, commit: str) -> None:
        """Copy a commit's objects to the user's repository, which names each by its content."""
        has_all_objects = (
            "rev-list",
            "--objects",
            "--quiet",
            "--missing=allow-promisor",
            commit,
            "--not",
            "--branches",
            "--",
        )
        if not walls.CAN_MOUNT or self.repo.call(*has_all_objects).status == 0:
            return
        known = {fields[1] for fields in self.repo.refs("refs/heads", "objectname")}
        with tempfile.TemporaryFile() as wanted, tempfile.TemporaryFile() as pack:
            wanted.write("".join([f"{commit}\n", *(f"^{tip}\n" for tip in known)]).encode())
            wanted.seek(0)
            Git(self.worktree, self.wall()).pipe(
                wanted, pack, "pack-objects", "--quiet", "--revs", "--local", "--stdout"
            )
            pack.seek(0)
            self._bring_out_large_files()
            self.repo.pipe(pack, None, "unpack-objects", "-q")
        if self.repo.call(*has_all_objects).status:
            raise GitError(f"the commit {commit[:12]} in {self.worktree} lacks some of its objects")

    def _bring_out_large_files(self) -> None:
        for path in self.data.glob("lfs/objects/??/??/*"):
            target = lfs.path_of(lfs.folder(self.repo), path.name)
            if len(path.name) == 64 and path.is_file() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = Path(shutil.copyfile(path, target.with_name(f"{os.urandom(6).hex()}.tmp")))
                with draft.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() == path.name:
                        draft.rename(target)
                draft.unlink(missing_ok=True)

    def own_tips(self) -> list[str]:
        """List what only the sandbox has: the agent's own branches, and its stashes."""
        if not walls.CAN_MOUNT:
            return []
        git = Git(self.worktree, self.wall())
        given = self._load().given
        branches = [commit for ref, commit in git.refs("refs/heads", "objectname") if ref not in given]
        return [*branches, *git.run("stash", "list", "--format=%H").split()]

    def _stamp(self) -> tuple[bytes, bool]:
        """Return a digest of the refs' times, and whether those are old enough to be relied on."""
        times = []
        places = [*_ref_places(self.common), *_ref_places(self.data), self.own / "HEAD", self.folder / "ledger.json"]
        for path in places:
            with suppress(OSError):
                times.append(os.lstat(path).st_mtime_ns)
        now = time.time_ns()
        return hashlib.sha256(repr(times).encode()).hexdigest().encode(), all(
            abs(now - changed_at) > SAME_TICK for changed_at in times
        )

    def _load(self) -> Ledger:
        return Ledger(*json.loads((self.folder / "ledger.json").read_bytes()))

    def _save(self, ledger: Ledger) -> None:
        if not (self.folder / "ledger.json").exists() or ledger != self._load():
            files.write(self.folder / "ledger.json", json.dumps(ledger))


def _refs(git: Git) -> dict[str, str]:
    """Return the refs that are copied, less those that only name another, such as origin/HEAD."""
    lines = git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *COPIED).splitlines()
    refs = {}
    for line in lines:
        ref, commit, target = line.split(" ")
        if not target:
            refs[ref] = commit
    return refs


def _ref_places(data: Path) -> Iterator[str | Path]:
    """Yield the paths whose times change when a ref moves. git renames a ref into its folder."""
    yield data / "packed-refs"
    yield from (folder for folder, _, _ in os.walk(data / "refs"))


def lenders(common: Path) -> list[Path]:
    """Find the folders from which a repository borrows objects, as after `git clone --reference`."""
    lines = os.fsdecode(files.last_bytes(common / "objects/info/alternates", 1 << 16)).splitlines()
    return [Path(line) for line in lines if line.startswith("/")]
