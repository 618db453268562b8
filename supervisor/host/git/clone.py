"""A new clone of one commit, which shares nothing with the repository but its objects.

A worktree would share refs, settings and ignore rules, through which one check could reach the next, or the user.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import line_endings, locate, remotes, submodules
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import split_entries
from supervisor.host.sandbox.walls import Wall
from supervisor.rules import scope

# How the user reaches their remotes and filters their files. They would have to set these up in any clone.
CARRIED = r"^(filter|lfs|url|credential|http|protocol|user)\.|^core\.sshcommand$|^(remote|submodule)\..*\.url$"
FILTERS_KEYS = ("git-crypt", "crypt")  # Where git-crypt and transcrypt keep theirs.


class Clone(Git):
    def __init__(self, repo: str | Path, path: Path) -> None:
        super().__init__(path)
        self.repo = Git(repo)
        self.index = {"GIT_INDEX_FILE": str(path / ".git/rig-index")}  # No `git add` or commit there changes it.

    def create(self, commit: str, branch: str) -> None:
        """Make the clone, with a commit checked out on a branch.

        It is built by hand, since `git clone --shared` copies all of a shallow repository, and only its branches.
        """
        source = locate.common_folder(self.repo.path)
        git_folder = self.path / ".git"
        self._wall = None
        git_folder.mkdir(parents=True)
        object_format = "sha1" if len(commit) == 40 else "sha256"
        self.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        (git_folder / "hooks").mkdir()
        files.write(git_folder / "objects/info/alternates", f"{source / 'objects'}\n", durable=False)
        if (source / "shallow").exists():
            shutil.copyfile(source / "shallow", git_folder / "shallow")
        refs = self.repo.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/tags")
        if "origin" not in remotes.names(self.repo):  # Then the user's repository is what a clone's origin would be.
            form = "--format=%(objectname) refs/remotes/origin/%(refname:lstrip=2)"
            refs = f"{self.repo.run('for-each-ref', form, 'refs/heads')}\n{refs}".strip()
        for name in FILTERS_KEYS:
            if (source / name).exists():
                (git_folder / name).symlink_to(source / name)
        if refs:
            files.write(git_folder / "packed-refs", f"{refs}\n", durable=False)
        self._carry_settings(source)
        self.run("checkout", "--quiet", "-B", branch, commit, "--")

    def _carry_settings(self, source: Path) -> None:
        settings = {"lfs.storage": str(source / "lfs"), "remote.origin.url": str(self.repo.path)}
        listing = self.repo.maybe("config", "-z", "--local", "--get-regexp", CARRIED) or ""
        for entry in split_entries(listing):
            key, has_value, value = entry.partition("\n")
            settings[key] = value if has_value else "true"
        if settings["remote.origin.url"].startswith("."):
            # It was relative to the user's checkout.
            settings["remote.origin.url"] = remotes.address(self.repo, "origin")
        for key, value in settings.items():
            self.configure(key, value)

    def add_submodules(self) -> dict[Path, str]:
        """Check out the submodules, and return what went wrong with any."""
        return submodules.update(self, locate.common_folder(self.repo.path))

    def confine(self, wall: Wall) -> None:
        """Run its later commands in a sandbox, since from here on agents' code can write its settings."""
        self.call("config", "--unset", "lfs.storage")  # It then reads the user's objects by way of the borrowed ones.
        self._wall = wall

    def put(self, name: str, content: bytes) -> None:
        """Replace a tracked file's content, whatever set-up has left in its place."""
        if files.is_inside(self.path, name):
            files.write(self.path / name, content, (self.path / name).stat().st_mode & 0o777, durable=False)

    def lay_over(self, commit: str, paths: Sequence[str]) -> None:
        """Make these files as they are in another commit."""
        in_commit = set(self.paths("ls-tree", "-r", "--name-only", commit))
        absent = sorted(set(paths) - in_commit)
        if absent:
            self.run("rm", "--quiet", "--force", "--ignore-unmatch", "--", *absent)
        present = sorted(in_commit.intersection(paths))
        if present:
            self.run("checkout", "--quiet", commit, "--", *present)

    def untracked_matching(self, patterns: Sequence[str]) -> list[str]:
        """List the untracked files and folders that patterns, as in .gitignore, name."""
        options = [f"--exclude={pattern}" for pattern in patterns]
        listing = self.run("ls-files", "-z", "--others", "--ignored", "--directory", *options, env=self.index)
        names = scope.matching(patterns, sorted(split_entries(listing)))
        names = [name for name in names if files.is_inside(self.path, name)]
        folders = [name for name in names if name.endswith("/")]
        return [name for name in names if not any(name != folder and name.startswith(folder) for folder in folders)]

    def remember_files(self) -> None:
        """Note how the tracked files are now, for `rewritten`."""
        if self.wall:
            self.wall.run(self.path, "/bin/cp", "-p", ".git/index", self.index["GIT_INDEX_FILE"])
        else:
            shutil.copy2(self.path / ".git/index", self.index["GIT_INDEX_FILE"])

    def rewritten(self) -> list[str]:
        """List the tracked files that differ from when they were remembered."""
        options = ("-z", "--name-only", "--no-renames", "--ignore-submodules=all")
        # `chmod +x` before running a script, as is usual for gradlew, changes nothing that is tested.
        listing = self.run("diff", *options, env=self.index, settings={"core.fileMode": "false"})
        names = set(split_entries(listing))
        return sorted(names - set(line_endings.untouched(self, self.index))) if names else []

    def undo_rewrites(self) -> None:
        for name in self.rewritten():
            self.run("checkout-index", "--force", "--", name, env=self.index)

    def submodule_states(self) -> dict[str, str]:
        """Describe each one's commit and edits, by its path."""
        return {
            os.path.relpath(inner.path, self.path): inner.run("diff", "--no-ext-diff", submodules.GIVEN, "--")
            for inner in submodules.checked_out(self)
            if inner.commit(submodules.GIVEN)
        }
