"""git: refs, commits and merges. A failed command is an error, never an empty answer."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from supervisor.host import files
from supervisor.host.git import line_endings, locate, path_case
from supervisor.model.errors import RigError
from supervisor.model.text import tail

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # A missing git is reported when it is needed.
import git

if TYPE_CHECKING:
    from supervisor.host.sandbox.walls import Wall

TIMEOUT = 600
BAD_USAGE = 129
SETTINGS = (
    "core.hooksPath=/dev/null",  # The user's hooks and recorded resolutions are for the user's own commands.
    "rerere.enabled=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",  # Or a switch would discard what is in them before it has been salvaged.
    "core.quotepath=false",  # Or a diff spells a name such as café in octal.
)
IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "rig"), ("EMAIL", "rig@localhost"))
}
# Set when rig is run from inside a git hook, where they would aim every command at the wrong place.
for variable in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"):
    os.environ.pop(variable, None)


class GitError(RigError):
    pass


class Git:
    """Commands in one checkout. It keeps no process open, so any thread may use it."""

    def __init__(self, path: str | Path, wall: "Wall | None" = None) -> None:
        self.path = Path(path)
        self._wall = wall

    @property
    def wall(self) -> "Wall | None":
        """The sandbox that its commands run in. git runs what its settings name, and there agents write those."""
        return self._wall

    def within(self, path: str | Path) -> "Git":
        """A repository inside this checkout."""
        return Git(self.path / path, self.wall)

    @classmethod
    def init(cls, path: Path, branch: str) -> "Git":
        (path / ".git").mkdir()
        made = cls(path)
        made.run("init", "--quiet", f"--initial-branch={branch}")
        return made

    @classmethod
    def begin(cls, path: Path) -> "Git":
        """A repository with a first commit, which takes in none of the files that are there."""
        path.mkdir(parents=True, exist_ok=True)
        made = cls(path) if (path / ".git").exists() else cls.init(path, "main")
        if not made.commit("HEAD"):
            made.run("commit", "--quiet", "--allow-empty", "--only", "-m", "Start", env=made.identity())
        return made

    @classmethod
    def clone(cls, url: str, path: Path, remote: str = "origin", branch: str | None = None) -> None:
        try:
            options = [f"--origin={remote}", *([f"--branch={branch}"] if branch else [])]
            words = ["git", "clone", "--quiet", *options, "--", url, str(path)]
            git.Git().execute(words, env={"GIT_TERMINAL_PROMPT": "0"}, kill_after_timeout=TIMEOUT)
        except git.CommandError as error:
            said = tail(str(error.stderr).strip().removeprefix("stderr: ").strip("'"), 3)
            raise GitError(f"The clone failed: {said}\nCheck the address, and that git is logged in to it.") from None

    def _command(
        self, words: Sequence[str], env: Mapping[str, str] | None, settings: Mapping[str, str] | None
    ) -> tuple[list[str], dict[str, str]]:
        """The whole command, and the variables to add for it."""
        if not (self.path / ".git").exists():  # Or git would carry on in whatever repository encloses the folder.
            raise GitError(f"{self.path} is no longer a git checkout")
        given = [f"{key}={value}" for key, value in (settings or {}).items()]
        options = [word for setting in (*SETTINGS, *given) for word in ("-c", setting)]
        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
        variables = {**quiet, "GIT_CEILING_DIRECTORIES": str(self.path.parent), **(env or {})}
        wall = self.wall
        before = wall.before_own(self.path, variables) if wall else []
        return [*before, "git", *options, *words], variables

    def call(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        feed: bytes | None = None,
    ) -> tuple[int, str, str]:
        command, variables = self._command(words, env, settings)
        how: dict[str, Any] = {} if feed is None else {"istream": subprocess.PIPE}
        try:
            running = git.Git(self.path).execute(command, as_process=True, env=variables, **how)
        except git.GitCommandNotFound as error:
            raise GitError(
                "git is not on the PATH. Install it (sudo apt-get install git, or brew install git)."
            ) from error
        assert running.proc
        try:
            output, errors = running.proc.communicate(feed, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            running.proc.terminate()  # Not a kill, so that it removes its lock files.
            raise GitError(f"`git {words[0]}` in {self.path} took over {TIMEOUT} seconds") from None
        return running.proc.returncode, os.fsdecode(output).removesuffix("\n"), os.fsdecode(errors)

    def pipe(self, source: IO[bytes], target: IO[bytes] | None, *words: str) -> None:
        """For a command that reads or writes more than memory may hold."""
        command, variables = self._command(words, None, None)
        streams: dict[str, Any] = {"stdin": source, "stdout": target or subprocess.DEVNULL, "stderr": subprocess.PIPE}
        try:
            done = subprocess.run(command, cwd=self.path, env=os.environ | variables, timeout=TIMEOUT, **streams)
        except subprocess.TimeoutExpired:
            raise GitError(f"`git {words[0]}` in {self.path} took over {TIMEOUT} seconds") from None
        if done.returncode:
            raise GitError(f"`git {words[0]}` failed in {self.path}: {tail(os.fsdecode(done.stderr), 8)}")

    def run(self, *words: str, env: Mapping[str, str] | None = None, settings: Mapping[str, str] | None = None) -> str:
        status, output, errors = self.call(*words, env=env, settings=settings)
        if status:
            raise GitError(f"`git {words[0]}` failed in {self.path}: {tail(errors or output, 8)}")
        return output

    def maybe(self, *words: str) -> str | None:
        """For commands that answer no with status 1."""
        status, output, errors = self.call(*words)
        if status not in (0, 1):
            raise GitError(f"`git {words[0]}` failed in {self.path}: {tail(errors, 8)}")
        return None if status else output

    def paths(self, *words: str) -> list[str]:
        return [path for path in self.run(words[0], "-z", *words[1:]).split("\0") if path]

    def commit(self, name: str) -> str | None:
        return self.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def tip(self, branch: str) -> str:
        """Of a branch, by its name or by its whole ref."""
        ref = branch if branch.startswith("refs/") else f"refs/heads/{branch}"
        found = locate.loose(self.path, ref) or self.commit(ref)
        if not found:
            raise GitError(f"{self.path} has no branch {branch.removeprefix('refs/heads/')}")
        return found

    def has_branch(self, branch: str) -> bool:
        return self.maybe("show-ref", "-q", "--verify", f"refs/heads/{branch}") is not None

    def branch(self) -> str | None:
        name = locate.head_ref(self.path) or self.maybe("symbolic-ref", "-q", "HEAD")
        return name.removeprefix("refs/heads/") if name and name != "HEAD" else None

    def refs(self, prefix: str, *fields: str) -> list[list[str]]:
        form = "%00".join(f"%({field})" for field in ("refname", *fields))
        return [row.split("\0") for row in self.run("for-each-ref", f"--format={form}", prefix).split("\n") if row]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.maybe("merge-base", "--is-ancestor", commit, of) is not None

    def changed(self, base: str, head: str) -> list[str]:
        """The files that `head` changes since it left `base`. A rename counts at both ends."""
        return self.paths("diff", "--name-only", "--no-renames", f"{base}...{head}", "--")

    def try_merge(self, one: str, other: str, *, unrelated: bool = False) -> tuple[str | None, list[str]]:
        """The tree, which has markers where it conflicts, and those files. No checkout is touched.

        There is no tree for commits with no common history, unless `unrelated` allows that.
        """
        options = ["--write-tree", "--name-only", "--no-messages", "-z", *["--allow-unrelated-histories"] * unrelated]
        status, output, _ = self.call("merge-tree", *options, one, other)
        if status == BAD_USAGE and (unrelated or self.maybe("merge-base", one, other)):
            return self._merge_in_scratch(one, other)
        tree, *paths = output.split("\0") if status in (0, 1) else [""]
        return tree or None, [path for path in paths if path]

    def _merge_in_scratch(self, one: str, other: str) -> tuple[str, list[str]]:
        """Before 2.38 git merges only in a checkout. An empty one will do, and gets just the files that change."""
        with tempfile.TemporaryDirectory(prefix="rig-merge-") as folder:
            Path(folder, "files").mkdir()
            env = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_WORK_TREE": f"{folder}/files", "GIT_LFS_SKIP_SMUDGE": "1"}
            plain = {"core.sparseCheckout": "false", "core.splitIndex": "false", "core.fsmonitor": ""}
            self.run("read-tree", one, env=env, settings=plain)
            status, output, errors = self.call("merge-recursive", "--", one, other, env=env, settings=plain)
            if status not in (0, 1):
                raise GitError(f"`git merge-recursive` failed in {self.path}: {tail(errors or output, 8)}")
            entries = self.run("ls-files", "-z", "--unmerged", env=env, settings=plain).split("\0")
            conflicts = sorted({entry.partition("\t")[2] for entry in entries if entry})
            if conflicts:
                self.run("update-index", "--add", "--remove", "--replace", "--", *conflicts, env=env, settings=plain)
            return self.run("write-tree", env=env, settings=plain), conflicts

    def branches_sharing(self, base: str, head: str) -> set[str]:
        """Those with any commit that `head` adds to `base`. Each such commit descends from one of the first."""
        added = {
            words[0]: words[1:]
            for line in self.run("rev-list", "--parents", f"{base}..{head}", "--").splitlines()
            if (words := line.split())
        }
        first = [f"--contains={commit}" for commit, parents in added.items() if not added.keys() & set(parents)]
        return (
            set(self.run("for-each-ref", "--format=%(refname:lstrip=2)", *first, "refs/heads").split())
            if first
            else set()
        )

    def fork_point(self, one: str, other: str) -> str:
        return self.run("merge-base", one, other)

    def differing(self, one: str, other: str) -> list[str]:
        return self.paths("diff", "--name-only", "--no-renames", one, other, "--")

    def patch(self, span: str, paths: Sequence[str], limit: int, context: int = 3) -> str:
        text = self.run("diff", "--no-color", "--no-ext-diff", f"--unified={context}", span, "--", *paths)
        text = text.encode(errors="replace").decode()
        return text if len(text) <= limit else f"{text[:limit]}\n... (cut short)"

    def holds(self, commit: str, path: str) -> bool:
        return bool(self.run("ls-tree", commit, "--", path))

    def export(self, commit: str, needed: str, folder: Path) -> bool:
        """Write a commit's files into a new folder, if it has the one that is needed."""
        if not self.holds(commit, needed):
            return False
        env = {"GIT_INDEX_FILE": f"{folder}.index"}
        self.run("read-tree", commit, env=env)
        self.run("checkout-index", "--all", f"--prefix={folder}/", env=env)
        return True

    def fetch(self, remote: str, branch: str) -> None:
        self.fetch_ref(remote, f"refs/heads/{branch}", f"refs/remotes/{remote}/{branch}")

    def fetch_ref(self, remote: str, there: str, here: str) -> None:
        with files.locked(locate.common_folder(self.path) / "rig-fetch.lock"):  # Two at once trip over the ref.
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            self.run("fetch", *options, remote, f"+{there}:{here}")

    def remote_tip(self, remote: str, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        found = (line.split("\t") for line in self.run("ls-remote", remote, ref).splitlines())
        return next((commit for commit, name in found if name == ref), None)

    def is_partial(self) -> bool:
        return any((locate.common_folder(self.path) / "objects/pack").glob("*.promisor"))

    def remotes(self) -> list[str]:
        return self.run("remote").split()

    def remote_urls(self) -> list[str]:
        settings = self.maybe("config", "--get-regexp", r"^remote\..*\.(push)?url$") or ""
        return [line.partition(" ")[2] for line in settings.splitlines()]

    def address(self, remote: str) -> str:
        """As it may be shown to other machines."""
        url = re.sub(
            r"^(https?://)[^/]*@|^(\w+://[^/:@]*):[^/]*(@)", r"\1\2\3", self.configured(f"remote.{remote}.url") or ""
        )
        return os.path.normpath(self.path / url) if url and ":" not in url.partition("/")[0] else url

    def same_remote(self, remote: str, url: str) -> bool:
        """Over ssh or https, it is one repository."""
        plain = (
            re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", one).replace(":", "/")
            for one in (url, self.address(remote))
        )
        return len({one.lower() for one in plain}) == 1

    def committed_at(self, commit: str) -> int:
        return int(self.run("log", "-1", "--no-show-signature", "--format=%ct", commit, "--"))

    def messages(self, head: str, *apart_from: str) -> str:
        return self.run("log", "--no-show-signature", "--format=%B", head, "--not", *apart_from, "--")

    def mentions(self, tip: str, line: str) -> bool:
        return self.mentioning(tip, line) is not None

    def mentioning(self, span: str, line: str) -> str | None:
        """Find the latest commit whose message has this line."""
        return self.run("rev-list", "-1", "--basic-regexp", f"--grep=^{line}$", span, "--") or None

    def subjects(self, base: str, head: str) -> list[str]:
        return self.run("log", "--reverse", "--no-show-signature", "--format=%s", f"{base}..{head}", "--").splitlines()

    def history(self, branch: str) -> str:
        return self.run("log", "--topo-order", "--no-color", "--no-show-signature", "--format=%h %s", branch, "--")

    def default_trunk(self) -> str | None:
        remote = self.maybe("symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
        names = (remote.removeprefix("refs/remotes/origin/"), "main", "master", self.branch())
        return next((name for name in names if name and self.has_branch(name)), None)

    def configured(self, key: str) -> str | None:
        """As the user has it, rather than as we set it for our own commands."""
        found = [
            row.split("\t", 1) for row in (self.maybe("config", "--show-scope", "--get-all", key) or "").splitlines()
        ]
        return next((value for scope, value in reversed(found) if scope != "command"), None)

    def configure(self, key: str, value: str) -> None:
        self.run("config", key, value)

    def identity(self) -> Mapping[str, str]:
        """A stand-in for the environment, only where git would refuse to commit."""
        return IDENTITY if self.call("var", "GIT_COMMITTER_IDENT")[0] else {}

    def tracked(self) -> set[str]:
        return set(self.paths("ls-files"))

    def ignores(self, path: str) -> bool:
        """git itself will not look inside a submodule, or behind a link."""
        for folder in reversed(Path(path).parents[:-1]):
            if (self.path / folder).is_symlink():
                return self.ignores(str(folder))
            if (self.path / folder / ".git").is_file():
                return self.within(folder).ignores(str(Path(path).relative_to(folder)))
        return self.call("check-ignore", "-q", "--", path, env={"GIT_LITERAL_PATHSPECS": "0"})[0] == 0

    def status(self) -> list[tuple[str, str]]:
        """List each changed path with its two letters, apart from submodules."""
        options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        entries = [(entry[:2], entry[3:]) for entry in self.paths("status", *options)]
        if not any(code == " M" for code, _ in entries):
            return entries
        untouched = set(line_endings.untouched(self))
        return [(code, path) for code, path in entries if code != " M" or path not in untouched]

    def uncommitted(self) -> list[str]:
        return [path for _, path in self.status()]

    def in_the_way(self, old: str, new: str) -> list[str]:
        """Files that git does not track, ignored ones too, at paths that `new` adds."""
        deleted = self.paths("diff", "--name-only", "--no-renames", "--diff-filter=D", old, new, "--")
        tracked = path_case.Paths(self.path, deleted)
        found = set()
        for added in map(Path, self.paths("diff", "--name-only", "--no-renames", "--diff-filter=A", old, new, "--")):
            for path in (added, *added.parents[:-1]):
                here = self.path / path
                if (here.is_symlink() or here.is_file()) and str(path) not in tracked:
                    found.add(str(path))
        return sorted(found)

    def holder(self, branch: str) -> Path | None:
        """The checkout that has a branch."""
        folder = None
        for row in self.run("worktree", "list", "--porcelain").split("\n"):
            if row.startswith("worktree "):
                folder = Path(row.removeprefix("worktree "))
            elif row == f"branch refs/heads/{branch}":
                return folder
        return None

    def drop_if_merged(self, branch: str, into: str) -> bool:
        """Whether the branch is now gone."""
        tip = self.commit(f"refs/heads/{branch}")
        if not tip:
            return True
        if not self.commit(into) or not self.is_ancestor(tip, self.tip(into)) or self.holder(branch):
            return False
        self.drop_ref(f"refs/heads/{branch}", tip)
        return True

    def make_branch(self, name: str, commit: str) -> None:
        self.run("branch", "--no-track", "--", name, commit)

    def move_ref(self, ref: str, new: str, old: str | None) -> None:
        """Fails unless it is at `old`; with none, unless there is no such ref."""
        self.run("update-ref", ref, new, old or "")

    def drop_ref(self, ref: str, commit: str) -> None:
        """Fails if it has moved."""
        self.run("update-ref", "-d", ref, commit)

    def merge(self, head: str, message: str, *, squash: bool = False) -> Sequence[str]:
        """Merge into the current commit. Returns the files in conflict."""
        before = self.run("rev-parse", "HEAD")
        with path_case.old_names_gone(self, before, head):
            conflicts = self.apply("merge", "--no-ff", "--no-commit", "--no-squash", head)
        if conflicts or not squash:
            return conflicts or self.conclude(message)
        self.run("merge", "--quit")
        author = self.run(
            "log", "-1", "--no-merges", "--no-show-signature", "--format=%an <%ae>", f"{before}..{head}", "--"
        )
        return self.conclude(message, *([f"--author={author}"] if author else []))

    def revert(self, commit: str, message: str, count: int = 1) -> Sequence[str]:
        """Take back so many commits, of which this is the last."""
        what = ["--mainline", "1", commit] if self.commit(f"{commit}^2") else [f"{commit}~{count}..{commit}"]
        with path_case.old_names_gone(self, commit, f"{commit}~{count}"):
            conflicts = self.apply("revert", "--no-commit", *what)
        return conflicts or self.conclude(message)

    def count_replayed(self, head: str, last: str) -> int:
        """Count a branch's commits that a rebase has put in a row, up to `last`. Each keeps its author and date."""
        form = ("log", "--no-show-signature", "--format=%at %ae %s")
        own = self.run(*form, "--no-merges", f"{last}..{head}", "--").splitlines()
        landed = self.run(*form, "--first-parent", f"-{len(own)}", last, "--").splitlines()
        return len(list(takewhile(own.__contains__, landed)))

    def apply(self, *words: str) -> list[str]:
        status, output, errors = self.call(*words, env=self.identity())
        if status and not (conflicts := self.paths("diff", "--name-only", "--diff-filter=U")):
            raise GitError(f"`git {words[0]}` failed in {self.path}: {tail(errors or output, 8)}")
        return conflicts if status else []

    def commit_all(self, message: str, branch: str) -> None:
        """For a scratch repository: on a branch that is cut from here, in our own name and unsigned."""
        self.run("checkout", "--quiet", "-B", branch)
        self.run("add", "--all")
        self.run("-c", "commit.gpgsign=false", "commit", "--quiet", "-m", message, env=IDENTITY)

    def conclude(self, message: str, *options: str) -> list[str]:
        self.run(
            "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", *options, "-m", message, env=self.identity()
        )
        return []
