"""A row's locked tests: which files have them, and whether a commit has left them alone."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from supervisor.host.git import replaying
from supervisor.host.git.history import Entry, History
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.model.examinations import Tampering
from supervisor.model.rows import Assignment, Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import contents, exits

MAX_SOURCE_SIZE = 512 << 10  # A larger file is locked whole.
MOST_HOMES = 20  # Files that are searched for tests that the trunk has moved.


def tampered(git: Git, row: Row, base: str, head: str) -> list[Tampering]:
    """List what has been done to the locked tests."""
    if not row.locked_tests.commit:
        return []
    differing = sorted(set(git.differing(row.locked_tests.commit, head)).intersection(row.locked_tests.files))
    if not differing:
        return []
    changes = []
    with History(git.path) as history:
        comparison = Comparison(history, row.locked_tests.commit, base, head)
        for path in differing:
            home, problems = comparison.follow(path)
            changes += [Tampering(home, problem) for problem in problems]
    return changes


class Comparison:
    """Compares the locked tests as they were written with a later head, allowing for what the trunk has changed."""

    def __init__(self, history: History, tests: str, base: str, head: str) -> None:
        self.history = history
        self.git = history.git
        self.before = self.git.fork_point(base, tests)
        self.tests = tests
        self.trunk = self.git.fork_point(base, head)
        self.head = head

    def follow(self, path: str) -> tuple[str, list[str]]:
        """Return the file that now has the tests that were written in `path`, and what is wrong with them."""
        problems = {path: self.problems(path, path)}
        if problems[path]:
            problems |= {home: self.problems(path, home) for home in self._new_homes(path)}

        def badness(home: str) -> tuple[bool, bool, int]:
            is_gone = not self._entry(self.head, home)
            return bool(problems[home]), is_gone, len(problems[home])

        best = min(problems, key=badness)
        return best, problems[best]

    def _new_homes(self, path: str) -> list[str]:
        """List where the tests may have gone, if the trunk has renamed or split their file or moved its folder."""
        old = PurePosixPath(path)
        moved = set(self.git.differing(self.before, self.trunk))
        ours = [PurePosixPath(name) for name in self.git.differing(self.trunk, self.head) if name != path]
        if path in moved:
            homes = [new for new in ours if str(new) in moved]
        elif self.git.has_path(self.before, str(old.parent)) and not self.git.has_path(self.trunk, str(old.parent)):
            homes = [new for new in ours if new.name == old.name and self.git.has_path(self.trunk, str(new.parent))]
        else:
            homes = []
        return [str(new) for new in sorted(homes, key=lambda new: new.suffix != old.suffix)[:MOST_HOMES]]

    def problems(self, path: str, home: str) -> list[str]:
        """List what the head has done to the tests that were written in `path`, taking them to be in `home` now."""
        from supervisor.rules import locked_text  # Late, as it loads Pygments.

        before = self._entry(self.before, path)
        tests = self._entry(self.tests, path)
        trunk = self._entry(self.trunk, home)
        head = self._entry(self.head, home)
        if head == tests:
            return []
        if not tests:
            return ["the tests stage deleted it, and it is back"]
        if not head:
            return ["it is gone"]
        if head.mode != tests.mode and not (before and trunk and before.mode != trunk.mode == head.mode):
            return ["its mode is changed"]
        versions = [_text(self.history, entry) for entry in (before, tests, trunk, head)]
        texts = [text for text in versions if text is not None]
        if len(texts) == 4:
            return locked_text.problems(home, locked_text.Versions(*texts))
        merged, conflicts = replaying.three_way(self.git, self.before, self.tests, self.trunk)
        if home not in conflicts and self._entry(merged, home) == head:
            return []
        return [f"it is changed. All of it is locked, as it is not text or is over {MAX_SOURCE_SIZE >> 10} KiB"]

    def _entry(self, commit: str, path: str) -> Entry | None:
        return self.history.entries(commit, [path]).get(path)


def _text(history: History, entry: Entry | None) -> str | None:
    """Read a file as source. It is empty if there is no file, and None if it is too large or not text."""
    if not entry:
        return ""
    if not entry.is_file or history.sizes([entry.id])[entry.id] > MAX_SOURCE_SIZE:
        return None
    data = history.read(entry.id)
    return data.decode(errors="surrogateescape") if contents.is_text(data) else None


def advice(git: Git, row: Row, base: str, changes: Sequence[Tampering]) -> str:
    """Tell a builder what it has changed of the locked tests, and how to put that right."""
    assert row.locked_tests.commit
    tests = row.locked_tests.commit[:12]
    before = git.fork_point(base, row.locked_tests.commit)[:12]
    sends_back = [name for name, to in row.current_stage.outcomes.items() if is_tests_stage(row, to)]
    way_out = f"rig done --outcome {sends_back[0] if sends_back else exits.CONTRADICTS_TESTS}"
    lines = [
        "What the tests stage wrote is locked, and this changes it:",
        *(f"- {what}".encode(errors="replace").decode() for what in changes[:20]),
        f"See what it wrote with: git diff {before} {tests} -- {shlex.join(row.locked_tests.files[:20])}",
        "Put those lines back as they were, each test in one piece, and commit. The trunk's tests and your own may "
        "stand before or after them.",
        f"Only if a locked test is itself wrong or out of date, say why with: {way_out} --summary-file -",
    ]
    return "\n".join(lines)


def is_tests_stage(row: Row, name: str | None) -> bool:
    return any(stage.name == name and stage.kind == StageKind.TESTS for stage in row.stages)


def require_committed(tree: Worktree) -> None:
    """Refuse to send a row back to its tests with uncommitted files. Their author would commit and so lock them."""
    dirty = tree.dirty()
    if dirty:
        raise RigError(
            f"These files are not committed: {listed(dirty, 30)}. Commit what you have, even if it is unfinished, or "
            "leave a merge with `git merge --abort`. Then run the same command again."
        )


def is_built(row: Row) -> bool:
    """Say whether a seat has ever started to build the row."""
    return any(stage.kind == StageKind.BUILD and stage.name in row.routing.stage_owners for stage in row.stages)


def files_to_lock(
    git: Git, row: Row, assignments: Sequence[Assignment], base: str, head: str, changed: Sequence[str]
) -> tuple[str, ...]:
    """List the files that submitted tests lock. After a build, only those that this stage has changed are tests."""
    if not (row.locked_tests.commit and is_built(row)):
        return tuple(sorted(changed))
    start = head
    for assignment in reversed(assignments):
        if assignment.stage != row.stage:
            break
        start = assignment.commit
    carried, conflicts = replaying.three_way(git, git.fork_point(base, start), start, git.fork_point(base, head))
    written = set(git.differing(carried, head)).difference(conflicts)
    with History(git.path) as history:
        comparison = Comparison(history, row.locked_tests.commit, base, head)
        earlier = {path if path in changed else comparison.follow(path)[0] for path in row.locked_tests.files}
    return tuple(sorted((written | earlier).intersection(changed)))


def only_tests(git: Git, row: Row, assignments: Sequence[Assignment], head: str, changed: Sequence[str]) -> bool:
    """Say whether a build has added nothing to its tests. The code can be in the same file as they are."""
    if not row.locked_tests.commit or set(changed).difference(row.locked_tests.files):
        return False
    from supervisor.rules import locked_text  # Late, as it loads Pygments.

    is_first = sum(past.stage == row.stage for past in assignments) == 1
    return all(map(locked_text.is_test_file, changed)) or (
        is_first and not git.differing(row.locked_tests.commit, head)
    )


def without_build(git: Git, row: Row, start: str) -> Mapping[str, bytes]:
    """Return the locked files that hold code as well as tests, with the code put back as it is in `start`."""
    if not (row.locked_tests.commit and is_built(row)):
        return {}
    from supervisor.rules import locked_text, outline  # Late, as they load Pygments.

    contents_by_path = {}
    with History(git.path) as history:
        for path in row.locked_tests.files:
            if locked_text.is_test_file(path):
                continue
            old = _text(history, history.entries(start, [path]).get(path))
            new = _text(history, history.entries(row.locked_tests.commit, [path]).get(path))
            if not old or not new:
                continue
            _, tests = outline.split_tests(path, new)
            if tests:
                code, _ = outline.split_tests(path, old)
                contents_by_path[path] = f"{code}\n{tests}".encode(errors="surrogateescape")
    return contents_by_path
