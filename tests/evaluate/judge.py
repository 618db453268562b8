"""The hidden judge: a real commit's tests, run on somebody else's code."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import NamedTuple

from supervisor.rules import tally
from supervisor.rules.suite import files, inline
from supervisor.spec import detect
from tests.evaluate.repositories import scratch_folder

MOST_OUTPUT = 4 << 20


class Commands(NamedTuple):
    """Each is None if it is to be detected."""

    setup: str | None
    check: str | None


class Verdict(NamedTuple):
    passed: bool
    why: str = ""
    tests_run: int | None = None
    output: str = ""


class Judge:
    def __init__(self, source, commands, seconds):
        self.source = source
        self.given = commands
        self.seconds = seconds

    def commands(self, commit):
        names = self._files_of(commit)
        found = detect.commands(detect.Project(list(names), lambda name: self.source.text(commit, name)))
        setup = self.given.setup or detect.script(found.setups)
        return Commands(None if setup == "none" else setup, self.given.check or detect.script(found.checks))

    def _files_of(self, commit):
        """Map each file's name to its mode. A submodule is no file."""
        entries = (entry.split("\t", 1) for entry in self.source.names("ls-tree", "-rz", commit))
        return {name: details.split()[0] for details, name in entries if " blob " in details}

    def verdict(self, commit, patch, least_run=None):
        """Run a commit's tests on its parent with a patch. No agent may be running, as this holds the answer."""
        setup, check = self.commands(commit)
        with scratch_folder() as folder:
            tree = self.source.copy_up_to(commit, folder / "judged")
            tree.git("reset", "-q", "--hard", f"{commit}^")
            if patch:
                tree.output("apply", "--index", "--whitespace=nowarn", input=patch)
            self._put_tests_in(tree, commit, check)
            status, output = self._run(setup, check, tree.path)
        counted = tally.count(output)
        run = counted.run if counted else None
        if status is None:
            return Verdict(False, "the tests ran out of time", run, output)
        if status:
            return Verdict(False, "the tests fail", run, output)
        if least_run and (run or 0) < least_run:  # As when the code under test exits with 0.
            return Verdict(False, f"only {run or 0} of the {least_run} tests ran", run, output)
        return Verdict(True, "", run, output)

    def passes_own_tests(self, commit):
        """Say whether a commit passes its check, if it has one."""
        setup, check = self.commands(commit)
        if not check:
            return True
        with scratch_folder() as folder:
            tree = self.source.copy_up_to(self.source.git("rev-parse", commit), folder / "judged")
            return self._run(setup, check, tree.path)[0] == 0

    def _put_tests_in(self, tree, commit, check):
        """Replace the tests, and all that decides how they are run, with the commit's."""
        real = self._files_of(commit)
        scripts = files.scripts_run_by([check], real)

        def judges(name):
            return files.is_test(name) or files.is_settings(name) or name in scripts

        tree.on_files([name for name in tree.names("ls-files", "-z") if judges(name)], "rm", "-qf")
        tree.on_files([name for name in real if judges(name)], "checkout", "-qf", commit)
        for name in tree.names("diff", "--name-only", "--no-renames", "-z", commit):
            if files.is_partly_settings(name) or name.endswith(".rs"):
                theirs = self.source.text(commit, name) if name in real else ""
                _put_test_parts_in(tree.path / name, name, theirs, check)

    def _run(self, setup, check, folder):
        """Return the exit status, or None if time ran out, and the output. Nothing that it started is left running."""
        command = f"({setup or 'true'}\n) && ({check}\n)"
        log = folder.with_name("output")
        env = self.source.env | {"PATH": f"{folder}/.venv/bin{os.pathsep}{self.source.env['PATH']}"}
        with log.open("w+b") as output:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
            with subprocess.Popen(["sh", "-c", command], cwd=folder, env=env, start_new_session=True, **pipes) as run:
                try:
                    status = run.wait(self.seconds)
                except subprocess.TimeoutExpired:
                    status = None
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(run.pid, signal.SIGKILL)
            output.seek(max(0, log.stat().st_size - MOST_OUTPUT))
            return status, output.read().decode(errors="replace")


def _put_test_parts_in(path, name, real, check):
    """Do the same for a file that holds both tests, or their settings, and other things."""
    if path.is_symlink():
        path.unlink()
    answer = path.read_text(errors="replace") if path.is_file() else ""
    if name.endswith(".rs"):
        merged = inline.with_tests_of(name, real, answer)
    else:
        merged = files.with_settings_of(name, real, answer, [check])
    if merged != answer:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(merged)
