"""A repository's refs, commits, settings and changed files, asked through GitPython's `Repo`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from supervisor.host.git import line_endings
from supervisor.host.git.runner import IDENTITY, GitError, Runner, SaidNo, split_entries

# GitPython reads refs from their files, which saves a git process. It raises one of these for a ref that it cannot
# read, as in a repository that uses reftable or SHA-256. Then git is asked.
_UNREADABLE_REF = (ValueError, TypeError, AssertionError, OSError)
# `.gitattributes` can name programs for git to run on a file. These keep a diff to git's own code.
NO_PROGRAMS = ("--no-ext-diff", "--no-textconv", "--submodule=short")


class Git(Runner):
    """One checkout of a repository."""

    @classmethod
    def init(cls, path: Path, branch: str) -> "Git":
        """Make an empty repository. `Repo.init` would expand a `$NAME` in the path."""
        (path / ".git").mkdir()
        git = cls(path)
        git.run("init", "--quiet", f"--initial-branch={branch}")
        return git

    @classmethod
    def init_with_commit(cls, path: Path) -> "Git":
        """Make sure that a folder is a repository with a first commit. That takes in none of the folder's files."""
        path.mkdir(parents=True, exist_ok=True)
        git = cls(path) if (path / ".git").exists() else cls.init(path, "main")
        if not git.commit("HEAD"):
            git.run("commit", "--quiet", "--allow-empty", "--only", "-m", "Start", env=git.identity())
        return git

    @property
    def outside(self) -> "Git":
        """Return the checkout that has the real refs. It differs from this one only for a sandboxed worktree."""
        return self

    def within(self, path: str | Path) -> "Git":
        """Return a repository inside this checkout, such as a submodule."""
        return Git(self.path / path, self.wall)

    # Refs and branches.

    def commit(self, name: str) -> str | None:
        """Return the id of the commit that a name stands for, or None if there is none."""
        with self.open_repo() as repo, suppress(SaidNo):
            return str(repo.git.rev_parse("--end-of-options", f"{name}^{{commit}}", quiet=True, verify=True))
        return None

    def head(self) -> str:
        """Return the commit that is checked out."""
        return self._read_ref_file("HEAD") or self.run("rev-parse", "--verify", "HEAD")

    def tip(self, branch: str) -> str:
        """Return the commit of a branch, given by its name or by its full ref."""
        ref = branch if branch.startswith("refs/") else f"refs/heads/{branch}"
        commit = self._read_ref_file(ref) or self.commit(ref)
        if not commit:
            raise GitError(f"{self.path} has no branch {branch.removeprefix('refs/heads/')}")
        return commit

    def _read_ref_file(self, ref: str) -> str | None:
        """Return the commit of HEAD or of a branch without running git. None means that git must be asked."""
        if self.wall or not ref.startswith(("HEAD", "refs/heads/", "refs/remotes/")):
            return None  # A sandbox has refs of its own, and a tag may name a tag object.
        with self.open_repo() as repo, suppress(*_UNREADABLE_REF):
            return repo.head.dereference_recursive(repo, ref)
        return None

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None if HEAD is detached."""
        with self.open_repo() as repo:
            if not self.wall:
                with suppress(*_UNREADABLE_REF):
                    if repo.head.is_detached:
                        return None
                    if repo.active_branch.is_detached:  # That is, it names a commit and not yet another branch.
                        return str(repo.active_branch.path).removeprefix("refs/heads/")
            with suppress(SaidNo):
                return str(repo.git.symbolic_ref("HEAD", quiet=True)).removeprefix("refs/heads/")
        return None

    def has_branch(self, branch: str) -> bool:
        with self.open_repo() as repo, suppress(SaidNo):
            repo.git.show_ref(f"refs/heads/{branch}", quiet=True, verify=True)
            return True
        return False

    def refs(self, prefix: str, *fields: str) -> list[list[str]]:
        """List the refs under a prefix, each as its name and then these fields of `git for-each-ref`."""
        placeholders = "%00".join(f"%({field})" for field in ("refname", *fields))
        with self.open_repo() as repo:
            listing = repo.git.for_each_ref(prefix, format=placeholders)
        return [line.split("\0") for line in listing.split("\n") if line]

    def default_trunk(self) -> str | None:
        """Guess the trunk: origin's default branch, main, master, or else the branch that is checked out."""
        origins = ""
        with self.open_repo() as repo, suppress(SaidNo):
            origins = repo.git.symbolic_ref("refs/remotes/origin/HEAD", quiet=True)
        for name in (origins.removeprefix("refs/remotes/origin/"), "main", "master", self.branch()):
            if name and self.has_branch(name):
                return name
        return None

    def checkout_of(self, branch: str) -> Path | None:
        """Return the folder in which a branch is checked out."""
        with self.outside.open_repo() as repo:
            listing = repo.git.worktree("list", "--porcelain")
        folder = None
        for line in listing.split("\n"):
            if line.startswith("worktree "):
                folder = Path(line.removeprefix("worktree "))
            elif line == f"branch refs/heads/{branch}":
                return folder
        return None

    def make_branch(self, name: str, commit: str) -> None:
        """Cut a new branch that tracks nothing. Tracking writes the config, where two at once would collide."""
        with self.open_repo() as repo:
            repo.git.branch("--", name, commit, no_track=True)

    def move_ref(self, ref: str, new: str, old: str | None) -> None:
        """Move a ref, provided that it is at `old`. With no `old`, the ref must not exist yet."""
        with self.open_repo() as repo:
            repo.git.update_ref(ref, new, old or "")

    def drop_ref(self, ref: str, commit: str) -> None:
        """Delete a ref, provided that it is at this commit."""
        with self.open_repo() as repo:
            repo.git.update_ref("-d", ref, commit)

    def drop_if_merged(self, branch: str, into: str) -> bool:
        """Delete a branch that is merged and is checked out nowhere. Return whether it is now gone."""
        tip = self.commit(f"refs/heads/{branch}")
        if not tip:
            return True
        if not self.commit(into) or not self.is_ancestor(tip, self.tip(into)) or self.checkout_of(branch):
            return False
        self.drop_ref(f"refs/heads/{branch}", tip)
        return True

    # Commits and their ancestry.

    def is_ancestor(self, commit: str, of: str) -> bool:
        with self.open_repo() as repo:
            return repo.is_ancestor(commit, of)  # type: ignore[arg-type]  # It takes ids as well as objects.

    def fork_point(self, one: str, other: str) -> str:
        """Return the latest commit that both descend from."""
        with self.open_repo() as repo:
            return str(repo.git.merge_base(one, other))

    def branches_sharing(self, base: str, head: str) -> set[str]:
        """Return the branches that have any commit which `head` adds to `base`."""
        with self.open_repo() as repo:
            parents_of = {}
            for line in repo.git.rev_list(f"{base}..{head}", "--", parents=True).splitlines():
                commit, *parents = line.split()
                parents_of[commit] = parents
            # Every added commit descends from one of these.
            first = [commit for commit, parents in parents_of.items() if parents_of.keys().isdisjoint(parents)]
            if not first:
                return set()
            return set(repo.git.for_each_ref("refs/heads", contains=first, format="%(refname:lstrip=2)").split())

    def log(self, placeholders: str, *arguments: str) -> str:
        """Return `git log` in this format."""
        with self.open_repo() as repo:
            return str(repo.git.log(*arguments, "--", no_show_signature=True, no_color=True, format=placeholders))

    def committed_at(self, commit: str) -> int:
        return int(self.log("%ct", "-1", commit))

    def messages(self, head: str, *apart_from: str) -> str:
        return self.log("%B", head, "--not", *apart_from)

    def subjects(self, base: str, head: str) -> list[str]:
        """List the subjects of the commits that `head` adds to `base`, oldest first."""
        return self.log("%s", "--reverse", f"{base}..{head}").splitlines()

    def history(self, branch: str) -> str:
        """Return one line for each commit, for people to read."""
        return self.log("%h %s", "--topo-order", branch)

    def mentions(self, tip: str, line: str) -> bool:
        """Say whether any commit's message has this line."""
        return self.mentioning(tip, line) is not None

    def mentioning(self, span: str, line: str) -> str | None:
        """Find the latest commit whose message has this line."""
        with self.open_repo() as repo:
            return repo.git.rev_list(span, "--", max_count=1, basic_regexp=True, grep=f"^{line}$") or None

    # Files in commits. A rename always counts at both ends.

    def changed(self, base: str, head: str) -> list[str]:
        """List the files that `head` has changed since it left `base`."""
        return self._diff_names(f"{base}...{head}")

    def differing(self, one: str, other: str) -> list[str]:
        """List the files that differ between two commits."""
        return self._diff_names(one, other)

    def added(self, old: str, new: str) -> list[str]:
        return self._diff_names("--diff-filter=A", old, new)

    def deleted(self, old: str, new: str) -> list[str]:
        return self._diff_names("--diff-filter=D", old, new)

    def _diff_names(self, *arguments: str) -> list[str]:
        with self.open_repo() as repo:
            return split_entries(repo.git.diff(*arguments, "--", z=True, name_only=True, no_renames=True))

    def patch(self, span: str, paths: Sequence[str], limit: int, context: int = 3) -> str:
        """Return a diff for people to read, cut short at `limit` characters."""
        with self.open_repo() as repo:
            diff = repo.git.diff(f"--unified={context}", "--no-color", *NO_PROGRAMS, span, "--", *paths)
        text: str = diff.encode(errors="replace").decode()
        return text if len(text) <= limit else f"{text[:limit]}\n... (cut short)"

    def has_path(self, commit: str, path: str) -> bool:
        with self.open_repo() as repo:
            return bool(repo.git.ls_tree(commit, "--", path))

    def export(self, commit: str, needed: str, folder: Path) -> bool:
        """Write a commit's files into a new folder, if it has the one that is needed."""
        if not self.has_path(commit, needed):
            return False
        env = {"GIT_INDEX_FILE": f"{folder}.index"}
        self.run("read-tree", commit, env=env)
        self.run("checkout-index", "--all", f"--prefix={folder}/", env=env)
        return True

    def is_partial(self) -> bool:
        """Say whether this is a partial clone, which fetches objects as it needs them."""
        with self.open_repo() as repo:
            return any(Path(repo.common_dir, "objects/pack").glob("*.promisor"))

    # Settings.

    def configured(self, key: str) -> str | None:
        """Return a setting as the user has it, and not as we set it for our own commands."""
        with self.open_repo() as repo, suppress(SaidNo):
            for line in reversed(repo.git.config(key, show_scope=True, get_all=True).splitlines()):
                scope, value = line.split("\t", 1)
                if scope != "command":
                    return str(value)
        return None

    def configure(self, key: str, value: str) -> None:
        with self.open_repo() as repo:
            repo.git.config(key, value)

    def identity(self) -> Mapping[str, str]:
        """Return variables that name rig as the committer, if git would refuse to commit without them."""
        return IDENTITY if self.call("var", "GIT_COMMITTER_IDENT").status else {}

    # Files in the checkout.

    def tracked(self) -> set[str]:
        return set(self.paths("ls-files"))

    def ignores(self, path: str) -> bool:
        """Say whether git ignores a path. git itself will not look inside a submodule, or behind a link."""
        for folder in reversed(Path(path).parents[:-1]):
            if (self.path / folder).is_symlink():
                return self.ignores(str(folder))
            if (self.path / folder / ".git").is_file():
                return self.within(folder).ignores(str(Path(path).relative_to(folder)))
        return self.call("check-ignore", "-q", "--", path, env={"GIT_LITERAL_PATHSPECS": "0"}).status == 0

    def status(self) -> list[tuple[str, str]]:
        """List each changed path with its two letters from `git status`. Submodules are left out."""
        options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        entries = [(entry[:2], entry[3:]) for entry in self.paths("status", *options)]
        if not any(code == " M" for code, _ in entries):
            return entries
        untouched = set(line_endings.untouched(self))
        return [(code, path) for code, path in entries if code != " M" or path not in untouched]

    def uncommitted(self) -> list[str]:
        return [path for _, path in self.status()]
