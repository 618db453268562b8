"""The repository that is measured on, which is only ever read, and fresh ones that hold a part of its history."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from supervisor.seats.environment import inherited

TRUNK = "main"


class Problem(Exception):
    """Something that the user must put right."""


@contextmanager
def scratch_folder():
    # Not under /tmp, which Codex treats specially; and short, because a socket's path is limited.
    folder = Path(tempfile.mkdtemp(prefix="rig-eval-", dir="/var/tmp")).resolve()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Repository:
    def __init__(self, path, env):
        self.path = path
        self.env = env

    def output(self, *words, input=b""):
        command = ["git", "--literal-pathspecs", "-c", "core.hooksPath=/dev/null", *map(str, words)]
        done = subprocess.run(command, cwd=self.path, env=self.env, input=input, capture_output=True)
        if done.returncode:
            raise Problem(f"git {words[0]} failed in {self.path}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def git(self, *words):
        return self.output(*words).decode(errors="replace").strip()

    def names(self, *words):
        """The file names that a command lists, which must have been given -z."""
        return [os.fsdecode(name) for name in self.output(*words).split(b"\0")[:-1]]

    def on_files(self, names, *words):
        if names:
            listed = b"\0".join(map(os.fsencode, names))
            self.output(*words, "--pathspec-from-file=-", "--pathspec-file-nul", input=listed)

    def text(self, commit, name):
        return self.output("cat-file", "blob", f"{commit}:{name}").decode(errors="replace")


class Source(Repository):
    def __init__(self, given):
        if not Path(given).is_dir():
            raise Problem(f"{given} is not a folder. Clone the repository, and give the clone's path.")
        top = Repository(given, inherited()).git("rev-parse", "--show-toplevel")
        super().__init__(Path(top).resolve(), inherited())
        spellings = {str(self.path), os.path.abspath(given)}
        self._mention = re.compile(rf"(?:{'|'.join(map(re.escape, spellings))})(?![\w.-])")
        self.env = self._without_mentions(self.env)

    def is_named_in(self, text):
        return self._mention.search(text) is not None

    def _without_mentions(self, env):
        """The user's environment has their logins. It must not lead to the source, or to a rig of their own."""
        folders = [folder for folder in env["PATH"].split(os.pathsep) if not self.is_named_in(folder)]
        env = env | {"PATH": os.pathsep.join(folders)}
        return {name: value for name, value in env.items() if not (name.startswith("RIG_") or self.is_named_in(value))}

    def copy_up_to(self, commit, path):
        """Make a repository with this commit and its ancestors, nothing else, and no record of where they came from.

        A fetch sends only the objects that are asked for. A clone of a folder would link or copy all of them.
        """
        path.mkdir()
        fresh = Repository(path, self.env)
        fresh.git(
            "init", "-q", "--template=", f"--object-format={self.git('rev-parse', '--show-object-format')}", "-b", TRUNK
        )
        fresh.git("config", "user.name", "Evaluation")
        fresh.git("config", "user.email", "evaluation@example.invalid")
        fresh.git("config", "commit.gpgsign", "false")
        only_that = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow")
        fresh.git("-c", "protocol.version=2", "fetch", "-q", *only_that, self.path, commit)
        fresh.git("-c", "core.logAllRefUpdates=false", "reset", "-q", "--hard", commit)
        return fresh
