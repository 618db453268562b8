"""Which commits make a task: those whose tests fail before them and pass after."""

from typing import NamedTuple

from supervisor.rules.suite import files, inline

PATCH = (
    "--binary",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)


class Commit(NamedTuple):
    id: str
    message: str
    skipped: str = ""  # Why it makes no task.
    tests_run: int | None = None  # By the real commit, if the check's output says.

    @property
    def subject(self):
        return self.message.partition("\n")[0]


def main_line(source, count):
    """The latest commits, newest first."""
    return source.git("rev-list", "--first-parent", f"--max-count={count}", "HEAD").split()


def examine(source, judge, commit):
    examined = Commit(commit, source.git("log", "-1", "--no-show-signature", "--format=%B", commit))
    why = _unfit(source, judge, examined)
    if why:
        return examined._replace(skipped=why)
    after = judge.verdict(commit, source.output("diff", *PATCH, f"{commit}^", commit))
    if not after.passed:
        return examined._replace(skipped=f"{after.why} after it")
    if judge.verdict(commit, b"").passed:
        return examined._replace(skipped="its tests pass before it")
    if not judge.passes_own_tests(f"{commit}^"):  # A team would have to mend the trunk first.
        return examined._replace(skipped="its parent fails its own tests")
    return examined._replace(tests_run=after.tests_run)


def _unfit(source, judge, commit):
    """Say why a commit makes no task, where that takes no run of the tests."""
    if not source.git("log", "-1", "--no-show-signature", "--format=%P", commit.id):
        return "it has no parent"
    if not commit.message:
        return "it has no message"
    changed = source.names("diff", "--name-only", "--no-renames", "-z", f"{commit.id}^", commit.id)
    if not any(map(files.is_test, changed)) and not _changes_inline_tests(source, commit.id):
        return "it changes no test"
    if all(map(files.is_test, changed)):
        return "it changes only tests"
    return "" if judge.commands(commit.id).check else "no check was detected (give one with --check)"


def _changes_inline_tests(source, commit):
    def tests_in(version, name):
        return inline.tests_in(name, source.text(version, name))

    def rust_files(kinds):
        names = source.names(
            "diff", "--name-only", "--no-renames", f"--diff-filter={kinds}", "-z", f"{commit}^", commit
        )
        return [name for name in names if name.endswith(".rs")]

    is_edited = any(tests_in(commit, name) != tests_in(f"{commit}^", name) for name in rust_files("M"))
    return is_edited or any(tests_in(commit, name) for name in rust_files("A"))
