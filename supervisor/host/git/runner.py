"""Running git in one checkout, with rig's settings and a time limit. A failed command is never an empty answer."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, NoReturn

from supervisor.host import programs
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import RigError
from supervisor.model.text import tail

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # A missing git is reported when it is needed.
import git

TIMEOUT = 600
SETTINGS = {
    # The user's hooks and recorded resolutions are for the user's own commands.
    "core.hooksPath": "/dev/null",
    "rerere.enabled": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # Or a switch would discard what is in a submodule before it has been salvaged.
    "submodule.recurse": "false",
    # Or a diff spells a name such as café in octal.
    "core.quotepath": "false",
}
VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
IDENTITY = {
    "GIT_AUTHOR_NAME": "rig",
    "GIT_AUTHOR_EMAIL": "rig@localhost",
    "GIT_COMMITTER_NAME": "rig",
    "GIT_COMMITTER_EMAIL": "rig@localhost",
}
# `git checkout` says this of a file, as on a full disk, and then moves HEAD and exits with 0 all the same.
WRITE_FAILED = r"(?m)^error: unable to (write|create) (file|symlink)"
NOT_INSTALLED = "git is not on the PATH. Install it (sudo apt-get install git, or brew install git)."

# These are set when rig is run from inside a git hook. They would aim every command at the wrong place.
for variable in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"):
    os.environ.pop(variable, None)


class GitError(RigError):
    pass


class GitKilled(GitError):
    """A signal ended git, so it may have stopped halfway."""


class Reply(NamedTuple):
    status: int
    output: str
    errors: str


class Runner:
    """Runs git in one checkout. It keeps no process open, so any thread may use it.

    `open_repo` gives GitPython's `Repo`, for everyday questions about refs, commits, remotes and settings. `call` and
    its helpers are for plumbing that needs an index, variables or settings of its own, or git's exact status.
    """

    def __init__(self, path: str | Path, wall: Wall | None = None) -> None:
        self.path = Path(path)
        self._wall = wall

    @property
    def wall(self) -> Wall | None:
        """The sandbox that its commands run in, if any.

        git runs the programs that its settings name, and in a sandbox agents write those settings.
        """
        return self._wall

    @contextmanager
    def open_repo(self) -> Iterator[git.Repo]:
        """Open GitPython's `Repo` for one block. Do not keep it: shared between threads, it gives wrong answers."""
        self._require_checkout()
        try:
            repo = _Repo(self)
        except (git.InvalidGitRepositoryError, git.NoSuchPathError):
            raise GitError(f"{self.path} is no longer a git checkout: its git data is missing or damaged") from None
        with repo:
            try:
                yield repo
            except _CommandFailed as failure:
                raise failure.error from None

    def call(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        feed: bytes | None = None,
    ) -> Reply:
        """Run a command, and return its status and output. `feed` is its standard input."""
        command, variables = self._build_command(words, env or {}, settings or {})
        stdin = None if feed is None else subprocess.PIPE
        try:
            running = git.Git(self.path).execute(command, stdin, as_process=True, env=variables)
        except git.GitCommandNotFound as error:
            raise GitError(NOT_INSTALLED) from error
        assert running.proc
        try:
            output, errors = running.proc.communicate(feed, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            # GitPython's own time limit kills git, which then leaves its lock files behind.
            running.proc.terminate()
            raise self._timed_out(words[0]) from None
        return Reply(running.proc.returncode, os.fsdecode(output).removesuffix("\n"), os.fsdecode(errors))

    def run(self, *words: str, env: Mapping[str, str] | None = None, settings: Mapping[str, str] | None = None) -> str:
        """Run a command that must succeed, and return its output."""
        status, output, errors = self.call(*words, env=env, settings=settings)
        if status or re.search(WRITE_FAILED, errors):
            raise self.failure(words[0], errors or output)
        return output

    def maybe(self, *words: str) -> str | None:
        """Run a command that says no by exiting with status 1. Return None for that, or else its output."""
        status, output, errors = self.call(*words)
        if status not in (0, 1):
            raise self.failure(words[0], errors)
        return None if status else output

    def paths(self, *words: str) -> list[str]:
        """Run a command with `-z`, and return the entries that it lists."""
        return split_entries(self.run(words[0], "-z", *words[1:]))

    def pipe(self, source: IO[bytes], target: IO[bytes] | None, *words: str) -> None:
        """Run a command from one file into another, for data that memory may not hold."""
        command, variables = self._build_command(words, {}, {})
        env = os.environ | variables
        try:
            result = programs.run(command, seconds=TIMEOUT, cwd=self.path, env=env, stdin=source, stdout=target)
        except TimeoutError:
            raise self._timed_out(words[0]) from None
        if result.status:
            raise self.failure(words[0], result.errors)

    def failure(self, command: str, message: str) -> GitError:
        """Make the error for a command that has failed here."""
        return GitError(f"`git {command}` failed in {self.path}: {tail(message, 8)}")

    def _timed_out(self, command: str) -> GitError:
        return GitError(f"`git {command}` in {self.path} took over {TIMEOUT} seconds")

    def _require_checkout(self) -> None:
        """Raise GitError if the folder is no longer a checkout.

        Otherwise git would carry on in whatever repository encloses the folder.
        """
        if not (self.path / ".git").exists():
            raise GitError(f"{self.path} is no longer a git checkout")

    def _build_command(
        self, words: Sequence[str], env: Mapping[str, str], settings: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """Return the complete command, and the variables to add for it."""
        self._require_checkout()
        variables = {**VARIABLES, "GIT_CEILING_DIRECTORIES": str(self.path.parent), **env}
        wall = self.wall
        command = wall.before_own(self.path, variables) if wall else []
        command.append("git")
        for key, value in {**SETTINGS, **settings}.items():
            command += ["-c", f"{key}={value}"]
        return [*command, *words], variables


def split_entries(output: str) -> list[str]:
    """Split the output of a command that was run with `-z`."""
    return [entry for entry in output.split("\0") if entry]


class _CommandFailed(git.GitCommandError):
    """A failure in the form that GitPython expects. `open_repo` turns it into our own error."""

    def __init__(self, command: Sequence[str], status: int, error: GitError) -> None:
        super().__init__(list(command), status)
        self.error = error


class SaidNo(_CommandFailed):
    """A command of a `Repo` exited with status 1, which is how many of them say no."""


class _RepoCommands(git.Git):
    """Sends a `Repo`'s commands through a Runner, so that they get its settings, time limit and sandbox."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner.path)
        self._runner = runner

    def execute(self, command: Sequence[str], **options: Any) -> str:  # type: ignore[override]
        if options:
            # `Commit` and the other objects ask for a lasting `git cat-file` this way. They cannot hold a SHA-256 id.
            raise NotImplementedError(f"Use `repo.git` with no options for the process, not {sorted(options)}")
        words = command[1:]
        status, output, errors = self._runner.call(*words)
        if not status:
            return output
        kind = SaidNo if status == 1 else _CommandFailed
        raise kind(command, status, self._runner.failure(words[0], errors or output))


class _Repo(git.Repo):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner.path.absolute(), expand_vars=False)
        self.git = _RepoCommands(runner)
        self.odb = git.GitCmdObjectDB(Path(self.common_dir, "objects"), self.git)

    def config_reader(self, config_level: object = None) -> NoReturn:
        """Refuse to use GitPython's own parser of git's config, which `Repo.remotes` needs too.

        It fails on files that git reads, such as one with a name in Latin-1. It would also read, with no time limit,
        a file that an agent wrote in a sandbox. Without it `Repo` takes every repository to have a checkout.
        """
        raise NotImplementedError("Use `repo.git.config`")
